//! The version of a toolchain that a project asks for.

use super::dockerfile;
use super::tree::Folder;

/// The names under which a toolchain's version is pinned.
pub(super) struct Toolchain {
    /// Files that hold nothing but the version.
    pub(super) files: &'static [&'static str],
    /// Its names in `.tool-versions`, in `mise.toml` and as a Dockerfile's base image.
    pub(super) names: &'static [&'static str],
}

impl Toolchain {
    /// Returns the version that the folder pins, or else the nearest folder around it.
    pub(super) fn pinned(&self, folder: Folder) -> Option<String> {
        folder.and_parents().find_map(|folder| {
            let in_own_file = self.files.iter().find_map(|file| leading_version(&folder.text(file)));
            in_own_file.or_else(|| self.names.iter().find_map(|name| pinned_by_name(folder, name)))
        })
    }
}

fn pinned_by_name(folder: Folder, name: &str) -> Option<String> {
    let by_asdf = || {
        let text = folder.text(".tool-versions");
        text.lines().find_map(|line| leading_version(line.strip_prefix(name)?.strip_prefix([' ', '\t'])?))
    };
    let by_mise = |file: &&str| leading_version(folder.data(file)["tools"][name].as_str()?);
    let by_dockerfile = || {
        let images = dockerfile::base_images(folder);
        images
            .iter()
            .find_map(|image| leading_version(image.rsplit('/').next()?.strip_prefix(name)?.strip_prefix(':')?))
    };
    by_asdf().or_else(|| ["mise.toml", ".mise.toml"].iter().find_map(by_mise)).or_else(by_dockerfile)
}

/// Returns the numbers that a text starts with: `22.1` for `v22.1-slim`, and none for `lts/jod`.
pub(super) fn leading_version(text: &str) -> Option<String> {
    let text = text.trim().trim_start_matches('v');
    let numbers = text.split(|letter: char| !letter.is_ascii_digit() && letter != '.').next()?.trim_end_matches('.');
    numbers.starts_with(|first: char| first.is_ascii_digit()).then(|| numbers.to_owned())
}

/// Returns the release nearest to `preferred` that a range such as `>=20 <23` or `^3.10` allows. A release is the number
/// that follows `series` in a version: Node has no series, and Python's is 3.
pub(super) fn nearest_allowed(range: &str, series: &[u32], preferred: u32) -> u32 {
    let choices = range.split("||").map(|bounds| nearest_within(bounds, series, preferred));
    choices.min_by_key(|release| release.abs_diff(preferred)).unwrap_or(preferred)
}

fn nearest_within(bounds: &str, series: &[u32], preferred: u32) -> u32 {
    let mut release = preferred;
    let mut operator = String::new();
    for word in bounds.split([',', ' ']) {
        let (signs, version) = word.split_at(word.find(char::is_alphanumeric).unwrap_or(word.len()));
        operator.push_str(signs);
        if version.is_empty() {
            continue;
        }
        let numbers = Vec::from_iter(version.split('.').map_while(|number| number.parse::<u32>().ok()));
        if let Some(&[bound, ref later_numbers @ ..]) = numbers.strip_prefix(series) {
            release = match operator.as_str() {
                "!=" => release,
                "<" if later_numbers.iter().all(|number| *number == 0) => release.min(bound.saturating_sub(1)),
                "<" | "<=" => release.min(bound),
                ">" | ">=" => release.max(bound),
                "^" if !series.is_empty() => release.max(bound),
                "~=" if later_numbers.is_empty() => release.max(bound),
                _ => bound,
            };
        }
        operator.clear();
    }
    release
}
