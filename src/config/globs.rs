//! Lists of path patterns.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;

use globset::{Candidate, Glob, GlobBuilder, GlobSet};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Patterns from the repository's root. `*` stops at `/`, `**` does not, and a leading `!` excludes, whatever the order.
#[derive(Debug, Clone, Default)]
pub struct Globs {
    patterns: Vec<String>,
    roots: Vec<String>,
    includes: GlobSet,
    excludes: GlobSet,
}

impl Globs {
    pub fn new<S: Into<String>>(patterns: impl IntoIterator<Item = S>) -> Result<Self, String> {
        let patterns: Vec<String> = patterns.into_iter().map(Into::into).collect();
        let (mut includes, mut excludes) = (Vec::new(), Vec::new());
        for written in &patterns {
            let (list, pattern) = match written.strip_prefix('!') {
                Some(pattern) => (&mut excludes, pattern),
                None => (&mut includes, written.as_str()),
            };
            list.extend(compile(pattern).map_err(|cause| format!("bad glob {written:?}: {cause}"))?);
        }
        if includes.is_empty() && !excludes.is_empty() {
            return Err(
                "these globs only exclude, so they match nothing; add one to exclude from, such as \"**\"".into()
            );
        }
        let set = |list: Vec<Glob>| GlobSet::new(list).map_err(|error| format!("bad globs: {error}"));
        let roots = includes.iter().map(|glob| root_of(glob.glob()).to_owned()).collect();
        Ok(Self { roots, includes: set(includes)?, excludes: set(excludes)?, patterns })
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        !self.is_empty() && self.matches_candidate(&Self::candidate(path))
    }

    /// Prepares a path once, to be tried against many lists.
    pub fn candidate(path: &[u8]) -> Candidate<'_> {
        Candidate::new(OsStr::from_bytes(path))
    }

    pub fn matches_candidate(&self, path: &Candidate) -> bool {
        self.includes.is_match_candidate(path) && !self.excludes.is_match_candidate(path)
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

/// A plain last name stands for the file or the whole folder of that name, as people mean it.
fn compile(pattern: &str) -> Result<Vec<Glob>, String> {
    let rooted = pattern.trim_start_matches("./").trim_start_matches('/');
    let name = rooted.trim_end_matches('/');
    if name.is_empty() || name.split('/').any(|part| matches!(part, "." | ".." | "")) {
        return Err("write a path from the repository's root, or \"**\" for everything".into());
    }
    if name.split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphanumeric) || rest.starts_with("**")) {
        return Err("separate folders with `/`".into());
    }
    let last = name.rsplit('/').next().unwrap_or(name);
    let below = format!("{name}/**");
    let forms = match (name.len() < rooted.len(), last.contains(['*', '?', '['])) {
        (true, _) => vec![below.as_str()],
        (false, true) => vec![name],
        (false, false) => vec![name, &below],
    };
    let build = |form| GlobBuilder::new(form).literal_separator(true).empty_alternates(true).build();
    forms.into_iter().map(|form| build(form).map_err(|error| error.kind().to_string())).collect()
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
        struct Patterns;
        impl<'de> Visitor<'de> for Patterns {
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
                Globs::new(patterns).map_err(de::Error::custom)
            }
        }
        input.deserialize_any(Patterns)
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
