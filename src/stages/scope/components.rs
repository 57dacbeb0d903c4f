//! Which components own a path, and which depend on which.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;

use crate::config::{Component, Config, DEFAULT_COMPONENT, Globs};

/// Which paths a configuration ignores, and who owns the rest. The default has one component, which owns every path.
#[derive(Debug, Clone, Copy, Default)]
pub struct Ownership<'a> {
    config: Option<&'a Config>,
}

impl<'a> Ownership<'a> {
    pub fn of(config: &'a Config) -> Self {
        Self { config: Some(config) }
    }

    /// Tells whether some paths select other components than the rest do, or none.
    pub(super) fn is_divided(&self) -> bool {
        self.config.is_some_and(|config| !config.ignore.is_empty() || config.components.len() > 1)
    }

    pub(super) fn ignores(&self, path: &[u8]) -> bool {
        let serves_releases =
            |config: &Config| config.is_serving_workflow(path) || config.release_files.contains_key(path);
        self.config.is_some_and(|config| config.ignore.matches(path) && !serves_releases(config))
    }

    /// The owners of these paths and their dependants, by name. A path without an owner selects every component.
    ///
    /// Each of `submodules` also selects the components whose paths lie inside it.
    pub(super) fn selected_by<'p>(&self, paths: impl Iterator<Item = &'p [u8]>, submodules: &[Vec<u8>]) -> Vec<String> {
        let mut paths = paths.filter(|path| !self.ignores(path));
        let Some(config) = self.config else {
            return paths.next().map(|_| DEFAULT_COMPONENT.to_owned()).into_iter().collect();
        };
        let (components, served) = (&config.components, config.served_by_workflows());
        let (owners, mut touched) = (Owners::among(components), BTreeSet::new());
        for submodule in submodules.iter().filter(|path| !self.ignores(path)) {
            touched.extend(owners.inside(submodule));
        }
        for path in paths {
            if config.is_serving_workflow(path) {
                touched.extend(&served);
            }
            touched.extend(config.release_files.get(path).into_iter().flatten());
            match owners.of(path) {
                _ if config.ignore.matches(path) => {}
                none if none.is_empty() => touched.extend(0..components.len()),
                owners => touched.extend(owners),
            }
            if touched.len() == components.len() {
                break;
            }
        }
        let is_selected =
            |index: &usize| touched.contains(index) || !with_needs(components, *index).is_disjoint(&touched);
        let selected = components.keys().enumerate().filter(|(index, _)| is_selected(index));
        selected.map(|(_, name)| name.clone()).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// Finds a path's owners without trying every component's patterns.
pub(super) struct Owners<'a> {
    components: &'a IndexMap<String, Component>,
    by_root: HashMap<&'a [u8], BTreeSet<usize>>,
    longest_root: usize,
}

impl<'a> Owners<'a> {
    pub(super) fn among(components: &'a IndexMap<String, Component>) -> Self {
        let mut by_root = HashMap::<_, BTreeSet<_>>::new();
        for (index, component) in components.values().enumerate() {
            for root in component.paths.roots() {
                by_root.entry(root.as_bytes()).or_default().insert(index);
            }
        }
        Self { components, longest_root: by_root.keys().map(|root| root.len()).max().unwrap_or_default(), by_root }
    }

    /// Returns the components whose paths name the inside of a submodule.
    pub(super) fn inside(&self, submodule: &[u8]) -> impl Iterator<Item = usize> {
        (0..self.components.len()).filter(|index| self.components[*index].paths.reaches_into(submodule))
    }

    pub(super) fn of(&self, path: &[u8]) -> BTreeSet<usize> {
        let ends = memchr::memchr_iter(b'/', path).map(|slash| slash + 1).take_while(|end| *end <= self.longest_root);
        let possible = std::iter::once(0).chain(ends).filter_map(|end| self.by_root.get(&path[..end])).flatten();
        let path = Globs::candidate(path);
        possible.copied().filter(|index| self.components[*index].paths.matches_candidate(&path)).collect()
    }
}

/// A component and all that it needs, however indirectly.
pub(super) fn with_needs(components: &IndexMap<String, Component>, start: usize) -> BTreeSet<usize> {
    let mut reached = BTreeSet::from([start]);
    let mut waiting = vec![start];
    while let Some(index) = waiting.pop() {
        let needs = components[index].needs.iter().filter_map(|name| components.get_index_of(name));
        waiting.extend(needs.filter(|need| reached.insert(*need)));
    }
    reached
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_owners_are_those_whose_patterns_match() {
        let patterns = [
            "**",
            "*",
            "a",
            "a/",
            "/a/b",
            "./a/**",
            "a/*",
            "a/**/c",
            "**/c",
            "a*/b/**",
            "a/{b,c}/**",
            "{a/b,b}/c",
            "a/[bc]/c",
            "a/?/c",
            "a/\\*/c",
            "a/b/c",
            "a{,/b}/c",
        ];
        let components = patterns.iter().enumerate().map(|(nth, it)| format!("  c{nth}: {{paths: ['{it}', b/b]}}\n"));
        let rest = "version: 1\nenvironments: {sandbox: {deploy: [{argv: [up]}]}}\ncomponents:\n";
        let config = Config::parse((rest.to_owned() + &components.collect::<String>()).as_bytes()).unwrap();
        let owners = Owners::among(&config.components);
        for path in ["a", "c", "a/b", "a/c", "ab/b/c", "a/b/c", "a/b/c/d", "a/*/c", "b/c", "b/b/c", "c/a/b"] {
            let matches = |index: &usize| config.components[*index].paths.matches(path.as_bytes());
            assert_eq!(owners.of(path.as_bytes()), (0..patterns.len()).filter(matches).collect(), "{path}");
        }
    }
}
