//! Whether each of our jobs has the permissions that it needs, and no dangerous ones.

use super::our_steps::OurStep;
use super::{Check, Question, Status};
use crate::config::{Config, StoreSetting};

pub(super) fn check(ours: &OurStep<'_>, config: &Config) -> Check {
    let question = Question::new("permissions", &ours.subject);
    let given = ours.job.permissions.as_ref().or(ours.file.yaml.permissions.as_ref());
    let has = |name: &str, level: &str| {
        let given = given
            .and_then(|given| given.as_str().map(|all| all.trim_end_matches("-all")).or_else(|| given[name].as_str()));
        given == Some("write") || given == Some(level)
    };
    let mut needed = if ours.is_app() { Vec::new() } else { needed_by_token(ours, config) };
    if ours.releases() && config.environments.len() > 1 {
        needed.push(("id-token", "write"));
    }
    needed.retain(|(name, level)| !has(name, level));
    if !needed.is_empty() {
        let missing = Vec::from_iter(needed.iter().map(|(name, level)| format!("{name}: {level}"))).join(", ");
        question.answer(
            Status::Problem,
            format!("The job lacks {missing}."),
            format!("Add `{missing}` to its `permissions`."),
        )
    } else if ours.role == "plan" && (has("contents", "write") || has("id-token", "write")) {
        let message = "The job that runs a pull request's code can push, or sign in to a cloud.";
        question.answer(Status::Warning, message, "Give it `contents: read`, and no `id-token`.")
    } else if ours.releases() && !has("id-token", "write") {
        let message = "The job gets no OIDC token, so receipts will lack GitHub's signed statement of which run and \
                       environment deployed.";
        question.answer(Status::Warning, message, "Add `id-token: write` to its `permissions`.")
    } else if ours.releases() && uses_default_store(config) && !has("packages", "write") {
        let message = "The job cannot keep built files in GitHub's registry, so a rollback works only until the run's \
                       artifact expires.";
        question.answer(Status::Warning, message, "Add `packages: write` to its `permissions`, or set `store: none`.")
    } else {
        question.ok(format!("The `{}` step has what it needs.", ours.role))
    }
}

/// Tells whether releases have built files, and keep them in GitHub's registry.
fn uses_default_store(config: &Config) -> bool {
    matches!(config.store, StoreSetting::Default) && !config.builds.is_empty()
}

/// Lists what the workflow's token must be allowed for a step, as pairs of a permission and its level.
fn needed_by_token(ours: &OurStep<'_>, config: &Config) -> Vec<(&'static str, &'static str)> {
    let is_trusted = ours.file.is_trusted();
    let reporting = |actions, contents| {
        vec![("actions", actions), ("checks", "write"), ("contents", contents), ("pull-requests", "write")]
    };
    let mut needed = match ours.role {
        "scope" => return vec![("actions", "read"), ("contents", "read"), ("pull-requests", "read")],
        "watch" => return vec![("actions", "read"), ("contents", "write")],
        "teardown" => return vec![("actions", "read"), ("contents", "write"), ("pull-requests", "write")],
        "resume" => vec![("actions", "read"), ("checks", "read"), ("contents", "read"), ("pull-requests", "write")],
        "plan" => reporting("read", "read"),
        // The trusted workflow runs the plan's verdict job again.
        "record" if is_trusted => reporting("write", "write"),
        _ => reporting("read", "write"),
    };
    // A plan with no pull request asks for its comments in an issue.
    let takes_comments = ours.environments(config).iter().any(|(_, it)| !it.approval.by.is_environment());
    if is_trusted || (takes_comments && !ours.releases() && ours.file.runs_without_pull_request()) {
        needed.push(("issues", "write"));
    }
    needed
}
