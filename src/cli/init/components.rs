//! The components of a drafted configuration: one for each folder that holds a project.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::names::Names;
use super::projects::{Ecosystem, Project};
use super::yaml::{list, scalar};
use crate::config::is_within;

struct Component {
    name: String,
    /// The positions of the components that this one needs.
    needs: Vec<usize>,
}

/// The components, by their folders. A repository whose projects are all in one folder needs none.
#[derive(Default)]
pub(super) struct Components<'a>(IndexMap<&'a str, Component>);

impl<'a> Components<'a> {
    pub(super) fn of(projects: &[Project<'a>]) -> Self {
        let mut components = Self::default();
        if projects.iter().all(|project| project.folder.path == projects[0].folder.path) {
            return components;
        }
        let inner = Vec::from_iter(projects.iter().filter(|project| !project.folder.is_root()));
        let mut names = Names::default();
        let mut packages: HashMap<(Ecosystem, &str), Vec<&str>> = HashMap::new();
        for project in &inner {
            let path = project.folder.path;
            let last = path.rsplit('/').next().unwrap_or_default();
            components.0.entry(path).or_insert_with(|| Component { name: names.take(last), needs: Vec::new() });
            if let Some(name) = &project.manifest.name {
                packages.entry((project.kind, name.as_str())).or_default().push(path);
            }
        }
        for user in inner {
            let by_name = user.manifest.names_used.iter().filter_map(|name| packages.get(&(user.kind, name.as_str())));
            let by_path = user.manifest.folders_used.iter().map(String::as_str);
            for needed in by_name.flatten().copied().chain(by_path) {
                components.link(user.folder.path, needed);
            }
        }
        components
    }

    /// Makes the component at `user` need the innermost one that holds `needed`, unless that would close a circle.
    /// Packages may depend on each other for their tests, but components cannot.
    fn link(&mut self, user: &str, needed: &str) {
        let owner = std::path::Path::new(needed).ancestors().find_map(|path| self.0.get_index_of(path.to_str()?));
        if let (Some(from), Some(to)) = (self.0.get_index_of(user), owner)
            && !self.reaches(to, from, &mut HashSet::new())
            && !self.0[from].needs.contains(&to)
        {
            self.0[from].needs.push(to);
        }
    }

    /// Tells whether `from` needs `to`, directly or not.
    fn reaches(&self, from: usize, to: usize, seen: &mut HashSet<usize>) -> bool {
        from == to || seen.insert(from) && self.0[from].needs.iter().any(|next| self.reaches(*next, to, seen))
    }

    pub(super) fn name_of(&self, folder: &str) -> Option<&str> {
        self.0.get(folder).map(|component| component.name.as_str())
    }

    /// Returns the components that a step on `folder` serves: that folder's, and those inside it. There are none if the
    /// folder is no component, since such a step takes part in every release.
    pub(super) fn served_from(&self, folder: &str) -> Vec<&str> {
        if !self.0.contains_key(folder) {
            return Vec::new();
        }
        let inside = self.0.iter().filter(|(path, _)| is_within(path, folder));
        inside.map(|(_, component)| component.name.as_str()).collect()
    }

    /// Returns the entries of the section `components`.
    pub(super) fn lines(&self) -> Vec<String> {
        let line = |(folder, Component { name, needs }): (&&str, &Component)| {
            let paths = list([format!("{}/**", globset::escape(folder))]);
            let names = list(needs.iter().map(|index| &self.0[*index].name));
            let needs = if needs.is_empty() { String::new() } else { format!(", needs: {names}") };
            format!("  {}: {{paths: {paths}{needs}}}", scalar(name))
        };
        self.0.iter().map(line).collect()
    }
}
