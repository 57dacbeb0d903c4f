//! Finds import circles between the files and folders that share a parent.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::{is_test, sources};
use crate::support::project_path;

/// Every path that each module names, such as `crate::step::Runner`, by the module's own path.
struct Imports(BTreeMap<String, Vec<String>>);

impl Imports {
    /// Reads modules, given as their paths and their source.
    fn of(modules: impl IntoIterator<Item = (String, String)>) -> Self {
        let comment = Regex::new(r"(?m)^\s*//.*$").unwrap();
        let naming = Regex::new(r"\buse ([\w:{},*\s]+);|\b((?:super|crate)(?:::\w+)+)").unwrap();
        let read = |(module, source): (String, String)| {
            let before_tests = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let code = comment.replace_all(before_tests, "");
            let trees = naming.captures_iter(&code).map(|found| found.get(1).or(found.get(2)).unwrap().as_str());
            let paths = trees.flat_map(flatten).map(|path| absolute(&module, &path)).collect();
            (module, paths)
        };
        Self(modules.into_iter().map(read).collect())
    }

    /// Returns the child of `parent` that a path leads to, whether directly or through the parent's own `use`.
    fn child_behind<'a>(&'a self, parent: &str, path: &'a str) -> Option<&'a str> {
        let is_child = |name: &&str| self.0.contains_key(&format!("{parent}::{name}"));
        let name = first_below(parent, path)?;
        if is_child(&name) {
            return Some(name);
        }
        let reexports = self.0[parent].iter().filter(|path| path.rsplit("::").next() == Some(name));
        reexports.filter_map(|path| first_below(parent, path)).find(is_child)
    }

    /// Describes each import between siblings that lies on a circle.
    fn circles(&self) -> Vec<String> {
        let mut found = Vec::new();
        for parent in self.0.keys() {
            let mut edges = BTreeSet::new();
            for (module, paths) in &self.0 {
                let Some(from) = first_below(parent, module) else { continue };
                let siblings = paths.iter().filter_map(|path| self.child_behind(parent, path));
                edges.extend(siblings.filter(|to| *to != from).map(|to| (from, to)));
            }
            let on_circle = edges.iter().filter(|(from, to)| reaches(&edges, to, from));
            found.extend(on_circle.map(|(from, to)| format!("{parent}::{from} imports {to}")));
        }
        found
    }
}

/// Turns `a::{b, c::{d, e as f}}` into `a::b`, `a::c::d` and `a::c::e`.
fn flatten(tree: &str) -> Vec<String> {
    let mut prefixes = Vec::new();
    let mut paths = Vec::new();
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let text = piece.trim_end_matches(['{', '}', ',']).split_whitespace().next().unwrap_or_default();
        if piece.ends_with('{') {
            prefixes.push(text);
        } else if !text.is_empty() {
            paths.push(prefixes.concat() + text);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

/// Spells a path from the crate's root. Another crate's path ends up below `module`, where it matches no child.
fn absolute(module: &str, path: &str) -> String {
    match path.split_once("::") {
        Some(("crate", _)) => path.to_owned(),
        Some(("self", rest)) => absolute(module, rest),
        Some(("super", rest)) => absolute(module.rsplit_once("::").map_or(module, |(parent, _)| parent), rest),
        _ => format!("{module}::{path}"),
    }
}

fn first_below<'a>(parent: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(parent)?.strip_prefix("::")?.split("::").next()
}

fn reaches(edges: &BTreeSet<(&str, &str)>, start: &str, goal: &str) -> bool {
    let mut seen = BTreeSet::from([start]);
    let mut waiting = vec![start];
    while let Some(here) = waiting.pop() {
        let next = edges.iter().filter(|(from, _)| *from == here).map(|(_, to)| *to);
        waiting.extend(next.filter(|to| seen.insert(to)));
    }
    seen.contains(goal)
}

#[test]
fn no_sibling_files_import_each_other_in_a_circle() {
    let modules = sources("src").filter(|(file, _)| !is_test(file)).map(|(file, source)| {
        let path = file.strip_prefix(project_path("src")).unwrap().with_extension("");
        let module = path.to_str().unwrap().trim_end_matches("/mod").replace('/', "::");
        (format!("crate::{module}"), source)
    });
    assert_eq!(Imports::of(modules).circles(), [""; 0]);
}

#[test]
fn a_circle_is_found_through_reexports_groups_folders_and_inline_paths() {
    let modules = [
        ("crate::top", "pub use b::{Bee, Other};"),
        ("crate::top::a", "use super::{d::Dee, Bee as Insect};"),
        ("crate::top::b", "fn f() { crate::top::c::go() }"),
        ("crate::top::c", ""),
        ("crate::top::c::inner", "use super::super::a;"),
        ("crate::top::d", "/// See [`super::a`].\n#[cfg(test)]\nmod tests { use crate::top::a; }"),
    ];
    let found = Imports::of(modules.map(|(module, source)| (module.to_owned(), source.to_owned()))).circles();
    assert_eq!(found, ["crate::top::a imports b", "crate::top::b imports c", "crate::top::c imports a"]);
}
