//! The documented workflows, fitted to a repository.

use std::fs;
use std::path::Path;

use super::yaml::scalar;
use super::{Args, ENVIRONMENT};
use crate::config::{ApprovalBy, Config};
use crate::github::WorkflowYaml;

pub(super) const ACTION: &str = "OWNER/release-sentinel";
pub(super) const FOLDER: &str = ".github/workflows";
const PLAN_AND_RELEASE: &str = include_str!("workflow.yml");
const PLAN_ONLY: &str = include_str!("plan_only.yml");
const TRUSTED: &str = include_str!("approve.yml");
const TEARDOWN: &str = include_str!("teardown.yml");

/// What a workflow is for.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// It plans each pull request, and releases it where that run may.
    Planning,
    /// It releases the plans that comments or rules have granted.
    Trusted,
    Teardown,
}

impl Kind {
    /// Returns the `step` by which such a workflow is recognised, and the name of its file.
    fn step_and_name(self) -> (&'static str, &'static str) {
        match self {
            Self::Planning => ("plan", "release"),
            Self::Trusted => ("resume", "approve"),
            Self::Teardown => ("teardown", "teardown"),
        }
    }
}

/// Lists the workflows that a configuration needs.
pub(super) fn needed(config: &Config) -> Vec<Kind> {
    let mut kinds = vec![Kind::Planning];
    if config.environments.values().any(|environment| !environment.approval.by.is_environment()) {
        kinds.push(Kind::Trusted);
    }
    if previews(config).is_some() {
        kinds.push(Kind::Teardown);
    }
    kinds
}

/// Returns the text of a workflow. `environment` is the one that pull requests are released to.
pub(super) fn text(args: &Args, config: &Config, environment: &str, kind: Kind) -> String {
    let folder = if args.host || config.has_host_steps() { "/host" } else { "" };
    let version = args.pin.as_ref().map_or("v1".into(), |commit| format!("{commit} # v1"));
    let (workflow, environment) = match kind {
        Kind::Planning => (planning(config, environment), environment),
        Kind::Trusted => (TRUSTED.to_owned(), environment),
        Kind::Teardown => (TEARDOWN.to_owned(), previews(config).unwrap_or(environment)),
    };
    workflow
        .replace("@v1\n", &format!("@{version}\n"))
        .replace(&format!("uses: {ACTION}"), &format!("uses: {}{folder}", args.action))
        .replace(&format!(": {ENVIRONMENT}"), &format!(": {}", scalar(environment)))
}

fn planning(config: &Config, environment: &str) -> String {
    let approval = config.environment(environment).map(|(_, it)| it.approval.clone()).unwrap_or_default();
    match approval.by {
        ApprovalBy::Environment => PLAN_AND_RELEASE.to_owned(),
        ApprovalBy::Rules if approval.allow_unprotected => PLAN_AND_RELEASE
            .replace("'awaiting_approval'", "'approved'")
            .replace("only after a reviewer approves", "only for a plan that the rules grant"),
        ApprovalBy::Comment | ApprovalBy::Rules => PLAN_ONLY.to_owned(),
    }
}

/// Returns the first environment whose previews are torn down.
fn previews(config: &Config) -> Option<&str> {
    config.environments.iter().find(|(_, environment)| !environment.teardown.is_empty()).map(|(name, _)| name.as_str())
}

/// Finds a workflow of this kind, whatever the action's repository is called.
pub(super) fn existing(root: &Path, kind: Kind) -> Option<String> {
    let files = fs::read_dir(root.join(FOLDER)).ok()?.flatten();
    let (step, _) = kind.step_and_name();
    let is_ours = |bytes: Vec<u8>| WorkflowYaml::parse(&bytes).is_ok_and(|workflow| workflow.has_step(step));
    let ours = files.filter(|file| fs::read(file.path()).is_ok_and(is_ours));
    ours.map(|file| format!("{FOLDER}/{}", file.file_name().display())).min()
}

/// Returns a path for a new workflow that is not taken. Many repositories have a `release.yml` of their own.
pub(super) fn free_path(root: &Path, kind: Kind) -> String {
    let (_, name) = kind.step_and_name();
    let is_taken = |ending| root.join(FOLDER).join(format!("{name}.{ending}")).symlink_metadata().is_ok();
    let suffix = if is_taken("yml") || is_taken("yaml") { "-sentinel" } else { "" };
    format!("{FOLDER}/{name}{suffix}.yml")
}

/// Returns the file name that the workflow which plans has, or will get.
pub(super) fn planning_file(root: &Path) -> String {
    let path = existing(root, Kind::Planning).unwrap_or_else(|| free_path(root, Kind::Planning));
    path.trim_start_matches(FOLDER).trim_start_matches('/').to_owned()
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
