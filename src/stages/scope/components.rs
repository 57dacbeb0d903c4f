//! Which components own a path, and which depend on which.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use crate::config::{Component, Config, DEFAULT_COMPONENT, Globs};

/// The `ignore` and `components` sections. The default has one component, which owns every path.
#[derive(Debug, Clone, Copy, Default)]
pub struct Ownership<'a> {
    config: Option<(&'a Globs, &'a IndexMap<String, Component>)>,
}

impl<'a> Ownership<'a> {
    pub fn of(config: &'a Config) -> Self {
        Self { config: Some((&config.ignore, &config.components)) }
    }

    pub(super) fn ignores(&self, path: &[u8]) -> bool {
        self.config.is_some_and(|(ignore, _)| ignore.matches(path))
    }

    /// The owners of these paths and their dependants, by name. A path without an owner selects every component.
    pub(super) fn selected_by<'p>(&self, paths: impl Iterator<Item = &'p [u8]>) -> Vec<String> {
        let mut paths = paths.filter(|path| !self.ignores(path));
        let Some((_, components)) = self.config else {
            return paths.next().map(|_| DEFAULT_COMPONENT.to_owned()).into_iter().collect();
        };
        let mut touched = BTreeSet::new();
        for path in paths {
            let mut owners = owners(components, path).peekable();
            match owners.peek() {
                Some(_) => touched.extend(owners),
                None => touched.extend(0..components.len()),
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

pub(super) fn owners(components: &IndexMap<String, Component>, path: &[u8]) -> impl Iterator<Item = usize> {
    let path = Globs::candidate(path);
    components.values().enumerate().filter(move |(_, it)| it.paths.matches_candidate(&path)).map(|(index, _)| index)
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
