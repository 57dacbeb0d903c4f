//! The documented workflow, fitted to a repository.

use std::fs;
use std::path::Path;

use super::Args;
use super::yaml::scalar;
use crate::config::Config;

pub(super) const ACTION: &str = "OWNER/release-sentinel";
pub(super) const ENVIRONMENT: &str = "sandbox";
pub(super) const FOLDER: &str = ".github/workflows";
const TEMPLATE: &str = include_str!("workflow.yml");
const PLAN_STEP: &str = "      - id: plan\n";
/// Keeps the caches of gates and builds from one run to the next. A key can be saved only once, so each run has its own.
const CACHE_STEP: &str = "      - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: .sentinel-cache
          key: sentinel-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: sentinel-
";

pub(super) fn text(args: &Args, config: &Config, environment: &str) -> String {
    let cache_step = if config.gates.is_empty() && config.builds.is_empty() { "" } else { CACHE_STEP };
    let folder = if args.host { "/host" } else { "" };
    let version = args.pin.as_ref().map_or("v1".into(), |commit| format!("{commit} # v1"));
    // The first line tells a reader of the docs where to save it.
    let workflow = TEMPLATE.split_once('\n').map_or(TEMPLATE, |(_, rest)| rest);
    workflow
        .replace(PLAN_STEP, &format!("{cache_step}{PLAN_STEP}"))
        .replace(&format!(": {ENVIRONMENT}\n"), &format!(": {}\n", scalar(environment)))
        .replace(&format!("{ACTION}@v1"), &format!("{}{folder}@{version}", args.action))
}

/// Finds a workflow that already has our plan job, whatever the action's repository is called.
pub(super) fn existing(root: &Path) -> Option<String> {
    let files = fs::read_dir(root.join(FOLDER)).ok()?.flatten();
    let is_ours = |text: String| text.contains("step: plan") && text.contains("step: record");
    let ours = files.filter(|file| fs::read_to_string(file.path()).is_ok_and(is_ours));
    ours.map(|file| format!("{FOLDER}/{}", file.file_name().display())).min()
}

/// Returns a path for the new workflow that is not taken. Many repositories have a `release.yml` of their own.
pub(super) fn free_path(root: &Path) -> String {
    let is_taken = |name| root.join(FOLDER).join(name).symlink_metadata().is_ok();
    let name = if is_taken("release.yml") || is_taken("release.yaml") { "release-sentinel" } else { "release" };
    format!("{FOLDER}/{name}.yml")
}

pub(super) fn commit_id(text: &str) -> Result<String, &'static str> {
    let commit = crate::evidence::CommitId::parse(text).filter(|commit| commit.len() == 40);
    commit.map(|commit| commit.to_string()).ok_or("give all 40 hex digits of the commit; a tag can be moved")
}

pub(super) fn repository(text: &str) -> Result<String, &'static str> {
    let is_name = |name: &str| {
        !name.trim_matches('.').is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
    };
    let is_valid = text.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name));
    is_valid.then(|| text.to_owned()).ok_or("write it as OWNER/REPO, without a version")
}
