//! Reads the tables of the manual. The crate's unit tests include this file too.

use std::collections::BTreeSet;
use std::fs;

use super::project_path;

pub(crate) fn read(path: &str) -> String {
    fs::read_to_string(project_path(path)).unwrap()
}

/// The cells of each row that starts with code, between a heading and the next.
pub(crate) fn rows(page: &str, heading: &str) -> Vec<Vec<String>> {
    let section = page.split_once(&format!("# {heading}\n")).unwrap().1.split("\n## ").next().unwrap();
    let cells =
        |line: &str| line.trim_matches('|').split('|').map(|cell| cell.trim().trim_matches('`').to_owned()).collect();
    section.lines().filter(|line| line.starts_with("| `")).map(cells).collect()
}

pub(crate) fn names(page: &str, heading: &str) -> BTreeSet<String> {
    rows(page, heading).into_iter().map(|row| row[0].clone()).collect()
}
