//! Lists of path patterns.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;

use globset::{Candidate, Glob, GlobSet};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::glob_syntax::{Reading, compile, refuse_foreign_syntax};

/// What a match does. It decides which way a list errs on a pattern that tools read differently.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ListPurpose {
    /// A match picks files, as a component's `paths` do. Every pattern has its narrow reading.
    Select,
    /// A match stops a release or warns of it, so the list errs toward matching.
    Guard,
    /// A match waives a release or a check, so the list errs toward not matching.
    Exempt,
}

impl ListPurpose {
    fn reading(self, is_exclusion: bool) -> Reading {
        match self {
            Self::Guard if !is_exclusion => Reading::Wide,
            Self::Exempt if is_exclusion => Reading::Wide,
            _ => Reading::Narrow,
        }
    }
}

/// A list of path patterns. `*` stops at `/`, `**` does not, and a leading `!` excludes.
#[derive(Debug, Clone, Default)]
pub struct Globs {
    patterns: Vec<String>,
    roots: Vec<String>,
    includes: RankedGlobs,
    excludes: RankedGlobs,
}

/// Globs with a rank each. Where an inclusion and an exclusion both match, the higher rank wins.
#[derive(Debug, Clone, Default)]
struct RankedGlobs {
    set: GlobSet,
    ranks: Vec<usize>,
}

impl RankedGlobs {
    fn new(ranked: &[(Glob, usize)]) -> Result<Self, String> {
        let set = GlobSet::new(ranked.iter().map(|(glob, _)| glob)).map_err(|error| format!("bad globs: {error}"))?;
        Ok(Self { set, ranks: ranked.iter().map(|(_, rank)| *rank).collect() })
    }

    fn highest_match(&self, path: &Candidate) -> Option<usize> {
        self.set.matches_candidate(path).into_iter().map(|index| self.ranks[index]).max()
    }
}

impl Globs {
    /// Makes a list that picks files.
    pub fn new<S: Into<String>>(patterns: impl IntoIterator<Item = S>) -> Result<Self, String> {
        Self::for_purpose(patterns.into_iter().map(Into::into).collect(), ListPurpose::Select)
    }

    fn for_purpose(patterns: Vec<String>, purpose: ListPurpose) -> Result<Self, String> {
        let mut includes = Vec::new();
        let mut excludes = Vec::new();
        for (position, written) in patterns.iter().enumerate() {
            let bad = |cause| format!("bad glob {written:?}: {cause}");
            let exclusion = written.strip_prefix('!');
            let reading = purpose.reading(exclusion.is_some());
            if purpose == ListPurpose::Guard || reading == Reading::Wide {
                refuse_foreign_syntax(written).map_err(bad)?;
            }
            let globs = compile(exclusion.unwrap_or(written), reading).map_err(bad)?.into_iter();
            if exclusion.is_none() {
                includes.extend(globs.map(|glob| (glob, position)));
            } else if purpose == ListPurpose::Guard && !includes.is_empty() {
                // As in .gitignore, a later pattern takes back what an exclusion let through.
                excludes.extend(globs.map(|glob| (glob, position)));
            } else {
                excludes.extend(globs.map(|glob| (glob, usize::MAX)));
            }
        }
        if includes.is_empty() && !excludes.is_empty() {
            return Err(
                "these globs only exclude, so they match nothing; add one to exclude from, such as \"**\"".into()
            );
        }
        let roots = includes.iter().map(|(glob, _)| root_of(glob.glob()).to_owned()).collect();
        Ok(Self { roots, includes: RankedGlobs::new(&includes)?, excludes: RankedGlobs::new(&excludes)?, patterns })
    }

    /// Deserialises a list whose matches stop a release or warn of it.
    pub(super) fn guarding<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(ListPurpose::Guard)
    }

    /// Deserialises a list whose matches waive a release or a check.
    pub(super) fn exempting<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(ListPurpose::Exempt)
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        !self.is_empty() && self.matches_candidate(&Self::candidate(path))
    }

    /// Prepares a path once, to be tried against many lists.
    pub fn candidate(path: &[u8]) -> Candidate<'_> {
        Candidate::new(OsStr::from_bytes(path))
    }

    pub fn matches_candidate(&self, path: &Candidate) -> bool {
        self.includes.set.is_match_candidate(path)
            && (!self.excludes.set.is_match_candidate(path)
                || self.includes.highest_match(path) > self.excludes.highest_match(path))
    }

    /// Says whether the list names the inside of `folder`, for a submodule or link whose files cannot be listed.
    pub fn reaches_into(&self, folder: &[u8]) -> bool {
        let folder = [folder, b"/"].concat();
        // No file has this name, so only a pattern for everything in the folder matches it.
        let any_file = [&folder[..], b"\0"].concat();
        self.matches(&any_file) || self.roots.iter().any(|root| root.as_bytes().starts_with(&folder))
    }

    /// Every path that matches starts with one of these. Each is empty, or is folders and ends in `/`.
    pub fn roots(&self) -> &[String] {
        &self.roots
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// The patterns as they were written.
    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }
}

fn root_of(glob: &str) -> &str {
    let literal = glob.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
    literal.rfind('/').map_or("", |slash| &literal[..=slash])
}

impl PartialEq for Globs {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl Serialize for Globs {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        self.patterns.serialize(output)
    }
}

impl<'de> Deserialize<'de> for Globs {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(ListPurpose::Select)
    }
}

impl<'de> Visitor<'de> for ListPurpose {
    type Value = Globs;
    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list of globs, such as [\"docs/**\"]")
    }
    fn visit_unit<E>(self) -> Result<Globs, E> {
        Ok(Globs::default())
    }
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Globs, A::Error> {
        let mut patterns = Vec::new();
        while let Some(pattern) = items.next_element::<String>()? {
            patterns.push(pattern);
        }
        Globs::for_purpose(patterns, self).map_err(de::Error::custom)
    }
}

impl schemars::JsonSchema for Globs {
    fn inline_schema() -> bool {
        true
    }
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Globs".into()
    }
    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": ["array", "null"], "items": {"type": "string"}})
    }
}
