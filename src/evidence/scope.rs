//! What a change touches.

use std::borrow::Cow;
use std::fmt::{self, Write};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::CommitId;

/// A path as git stores it. As text, a byte that is not UTF-8 is written `\xNN`, and a credential `***`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoPath(pub Vec<u8>);

impl RepoPath {
    pub fn text(&self) -> Cow<'_, str> {
        super::without_credentials(self.escaped())
    }

    fn escaped(&self) -> Cow<'_, str> {
        if let Ok(text) = std::str::from_utf8(&self.0) {
            return text.into();
        }
        let mut text = String::new();
        for chunk in self.0.utf8_chunks() {
            text.push_str(&chunk.valid().replace('\\', "\\\\"));
            for byte in chunk.invalid() {
                let _ = write!(text, "\\x{byte:02x}");
            }
        }
        text.into()
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text())
    }
}

impl Serialize for RepoPath {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(&self.text())
    }
}

/// A path that was read back is for showing and for comparing as text; git is asked again for the bytes.
impl<'de> Deserialize<'de> for RepoPath {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input).map(|text| Self(text.into_bytes()))
    }
}

/// What happened to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
    Renamed,
    TypeChanged,
}

/// One file that differs between two commits.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: RepoPath,
    /// Set for a rename.
    pub old_path: Option<RepoPath>,
    pub status: ChangeKind,
    /// As git writes it, such as `100644`; `000000` where the file does not exist.
    pub old_mode: String,
    pub mode: String,
    pub old_blob: String,
    pub blob: String,
    /// Every path of this change matches `ignore`.
    pub ignored: bool,
}

/// The files that a change touches, and the components that they select.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    /// What the head is compared with. None when there is nothing, as for the first release of a branch.
    #[serde(with = "super::ids::optional_commit")]
    pub merge_base: Option<CommitId>,
    pub files: Vec<FileChange>,
    /// The components that the files select, dependants included, sorted by name.
    pub components: Vec<String>,
}
