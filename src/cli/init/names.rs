//! Names for the drafted components, gates and builds.

use std::collections::HashSet;

/// The names that are taken.
#[derive(Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    /// Takes a valid name that is close to `wanted` and still free.
    pub(super) fn take(&mut self, wanted: &str) -> String {
        let words = wanted.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem = words.collect::<Vec<_>>().join("-");
        stem.truncate(48);
        let stem = if stem.is_empty() { "part" } else { &stem };
        let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}-{number}")));
        names.find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }
}
