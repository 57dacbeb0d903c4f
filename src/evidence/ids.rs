//! The identifiers that releases pass around. Each has its own type, so that one cannot be mistaken for another.
//!
//! All but [`EntryRef`] are plain strings. Reading one back does not check it, because a ledger must open whatever it
//! holds, and that includes the receipt of a forged plan.

use std::fmt;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::same_name;
use crate::support::{is_hex, sha256_hex};

/// How many digits of a hash people quote.
pub const SHORT_DIGITS: usize = 12;

/// Returns the start of a hash, as people quote it.
pub fn short(hash: &str) -> &str {
    hash.get(..SHORT_DIGITS).unwrap_or(hash)
}

/// Tells whether `text` is a whole SHA-256 in lower-case hex.
pub fn is_sha256(text: &str) -> bool {
    text.len() == 64 && is_hex(text)
}

/// Tells whether `text` is the whole id of a git object, in a SHA-1 or a SHA-256 repository.
pub fn is_git_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && is_hex(text)
}

macro_rules! string_id {
    ($(#[$comment:meta])* $name:ident) => {
        $(#[$comment])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[serde(transparent)]
        #[schemars(inline, description = "")]
        pub struct $name(String);

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.pad(&self.0)
            }
        }

        #[cfg(test)]
        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        #[cfg(test)]
        impl PartialEq<String> for $name {
            fn eq(&self, other: &String) -> bool {
                self.0 == *other
            }
        }
    };
}

string_id! {
    /// The SHA-256 of a sealed plan. It names the release from then on, and it is what a reviewer approves.
    Digest
}

string_id! {
    /// The whole id of a git commit.
    CommitId
}

string_id! {
    /// The name of an environment. Compare two with [`EnvironmentName::matches`], since `==` also compares the spelling.
    EnvironmentName
}

impl Digest {
    /// Returns the digest of the bytes of a `plan.json`.
    pub fn of_plan(bytes: &[u8]) -> Self {
        Self(sha256_hex(bytes))
    }

    /// Accepts 64 hex digits in either letter case.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.to_ascii_lowercase();
        is_sha256(&digits).then_some(Self(digits))
    }

    pub fn short(&self) -> &str {
        short(self)
    }
}

impl CommitId {
    /// Accepts a whole commit id in either letter case.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.to_ascii_lowercase();
        is_git_id(&digits).then_some(Self(digits))
    }

    pub fn short(&self) -> &str {
        short(self)
    }
}

impl EnvironmentName {
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    /// Tells whether `other` names the same environment. GitHub ignores letter case.
    pub fn matches(&self, other: &str) -> bool {
        same_name(self, other)
    }
}

/// Stores an absent commit as an empty string, which is how plans and ledgers spell it.
pub(super) mod optional_commit {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::CommitId;

    pub fn serialize<S: Serializer>(commit: &Option<CommitId>, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(commit.as_deref().unwrap_or_default())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Option<CommitId>, D::Error> {
        let commit = CommitId::deserialize(input)?;
        Ok(if commit.is_empty() { None } else { Some(commit) })
    }
}

/// Names one entry of a ledger.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EntryRef {
    pub sequence: u64,
    /// The SHA-256 of the entry's stored bytes.
    pub hash: String,
}
