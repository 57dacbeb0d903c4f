//! What GitHub's own settings allow.

use std::path::Path;

use futures::future::join_all;
use tokio_util::sync::CancellationToken;

use super::github_plan::{self, Offer};
use super::our_steps::OurStep;
use super::{Check, Question, Status, approvers};
use crate::config::Environment;
use crate::evidence::{Reason, Result};
use crate::github::{Credentials, GitHub, Protection, Reviewer};
use crate::release::Settings;
use crate::repo::Repo;
use crate::step::Console;

/// A ref like the one by which GitHub matches a pull request's run against an environment's branch patterns.
const PULL_REQUEST_REF: &str = "refs/pull/1/merge";

pub(super) async fn check(
    root: &Path,
    named: Option<String>,
    settings: &Settings,
    steps: &[OurStep<'_>],
    cancel: CancellationToken,
) -> Vec<Check> {
    let releasing_jobs = &Vec::from_iter(steps.iter().filter(|ours| ours.releases()));
    let checked = async {
        let (github, name) = connect(root, named, cancel)?;
        let unseen = || {
            Reason::PermissionMissing.because(format!(
                "The repository `{name}` does not exist, or this token cannot see it. If that name is wrong, give the \
                 right one with `--repository OWNER/NAME`."
            ))
        };
        let repository = github.describe().await?.ok_or_else(unseen)?;
        let config = &settings.config;
        let branches = &if config.release_from.is_empty() {
            vec![repository.default_branch.clone()]
        } else {
            config.release_from.inclusions().map(String::from).collect()
        };
        let environments = config.environments.iter().map(async |(name, environment)| {
            if environment.approval.by.is_environment() {
                check_environment(&github, name, environment, releasing_jobs, branches).await
            } else {
                approvers::check(&github, name, &environment.approval, &repository.default_branch).await
            }
        });
        let (environments, ledger_rules, merged) = tokio::join!(
            join_all(environments),
            github.branch_rules(&config.ledger.branch),
            check_merged(&github, &repository.default_branch, &settings.stamp.path),
        );
        let mut checks: Vec<Check> = environments.into_iter().flatten().collect();
        let offer = if !repository.private {
            Offer::Public
        } else if matches!(ledger_rules, Ok(None)) {
            Offer::Nothing
        } else if checks.iter().any(|check| check.check == "reviewers" && check.status == Status::Ok) {
            Offer::Reviewers
        } else {
            Offer::Environments
        };
        checks.push(check_ledger(&config.ledger.branch, ledger_rules, releasing_jobs));
        checks.extend([merged, github_plan::check(&name, offer, config)]);
        Ok(checks)
    };
    checked.await.unwrap_or_else(|failure| vec![Question::new("github", "settings").unanswered(&failure)])
}

fn connect(root: &Path, named: Option<String>, cancel: CancellationToken) -> Result<(GitHub, String)> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let usage = |message: &str| Reason::UsageInvalid.because(message);
    let token = variable("GH_TOKEN").or_else(|| variable("GITHUB_TOKEN")).ok_or_else(|| {
        usage("Neither GH_TOKEN nor GITHUB_TOKEN is set, so the settings on GitHub were not checked.")
    })?;
    let api_url = variable("GITHUB_API_URL");
    let name = match named.or_else(|| variable("GITHUB_REPOSITORY")) {
        Some(name) => name,
        None => {
            let origin = Repo::open(root)?.git().args(["config", "--get", "remote.origin.url"]).answer()?;
            let origin = origin.ok_or_else(|| usage("There is no remote `origin`; pass --repository OWNER/NAME."))?;
            let mut parts = origin.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':', '@']);
            let (name, owner) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
            // The token is never sent to a host that only a remote names.
            if api_url.is_none() && !parts.any(|part| part == "github.com") {
                return Err(usage(
                    "`origin` is not on github.com; set GITHUB_API_URL, or pass --repository OWNER/NAME.",
                ));
            }
            format!("{owner}/{name}")
        }
    };
    let api_url = api_url.unwrap_or("https://api.github.com".into());
    Ok((GitHub::new(&api_url, &name, Credentials::Token(token.into()), Console::terminal(), cancel)?, name))
}

async fn check_environment(
    github: &GitHub,
    name: &str,
    environment: &Environment,
    releasing_jobs: &[&OurStep<'_>],
    branches: &[String],
) -> Vec<Check> {
    let reviewers = Question::new("reviewers", name);
    let page = format!("Under Settings, Environments, {name},");
    let protection = match github.protection(name).await {
        Ok(Some(protection)) => protection,
        Ok(None) => {
            let message = "The environment does not exist, and GitHub would create it unprotected.";
            return vec![reviewers.answer(
                Status::Problem,
                message,
                format!("Under Settings, Environments, create {name} with required reviewers."),
            )];
        }
        Err(failure) => return vec![reviewers.unanswered(&failure)],
    };
    let allow_self = environment.approval.allow_self;
    let reviewers = match &protection.reviewers()[..] {
        [] => reviewers.answer(
            Status::Problem,
            "It has no required reviewers, so nobody is asked.",
            format!("{page} add required reviewers."),
        ),
        [Reviewer::User(only)] if !allow_self => {
            reviewers.ok(format!("`{}` must approve, and so cannot release their own changes.", only.login))
        }
        listed => reviewers.ok(format!("One of {} listed reviewers must approve.", listed.len())),
    };
    let self_review = Question::new("self_review", name);
    let self_review = match (protection.prevents_self_review(), allow_self) {
        (true, false) => self_review.ok("Authors cannot approve."),
        (true, true) => self_review.answer(
            Status::Warning,
            "`allow_self` is set, but GitHub stops whoever starts a run from approving it.",
            format!("{page} turn off Prevent self-review; or remove `allow_self`."),
        ),
        (false, true) => self_review.answer(
            Status::Warning,
            "Authors may approve their own changes.",
            "Remove `allow_self` once there is a second reviewer.",
        ),
        (false, false) => self_review.answer(
            Status::Warning,
            "An author's approval is refused, but GitHub would already have given the job the environment's secrets.",
            format!("{page} turn on Prevent self-review."),
        ),
    };
    let bypass = Question::new("admin_bypass", name);
    let bypass_fix = format!("{page} turn off Allow administrators to bypass configured protection rules.");
    let bypass = match protection.can_admins_bypass {
        Some(false) => bypass.ok("Administrators need a review too."),
        Some(true) => bypass.answer(
            Status::Warning,
            "An administrator can start the job, with its secrets, without a review.",
            bypass_fix,
        ),
        None => bypass.answer(
            Status::Warning,
            "GitHub does not say whether administrators can bypass the review; by default they can.",
            bypass_fix,
        ),
    };
    let releasing_jobs = Vec::from_iter(releasing_jobs.iter().copied().filter(|job| job.may_serve(name)));
    vec![
        reviewers,
        self_review,
        bypass,
        check_branch_policy(github, name, &protection, &releasing_jobs, branches).await,
    ]
}

async fn check_branch_policy(
    github: &GitHub,
    name: &str,
    protection: &Protection,
    releasing_jobs: &[&OurStep<'_>],
    branches: &[String],
) -> Check {
    let question = Question::new("branch_policy", name);
    let on_pull_request = releasing_jobs.iter().any(|job| job.file.yaml.runs_on("pull_request"));
    let allow = |pattern: &str| {
        format!("Under Settings, Environments, {name}, choose Selected branches and tags, and add `{pattern}`.")
    };
    let patterns = match &protection.deployment_branch_policy {
        None => return question.ok("Every branch, tag and pull request may ask the reviewers for a deploy."),
        Some(policy) if policy.protected_branches && on_pull_request => {
            return question.answer(
                Status::Problem,
                "Only protected branches may deploy, so no pull request can.",
                allow("refs/pull/*/merge"),
            );
        }
        Some(policy) if policy.protected_branches => return question.ok("Only protected branches may deploy."),
        Some(_) => match github.branch_patterns(name).await {
            Ok(patterns) => patterns,
            Err(failure) => return question.unanswered(&failure),
        },
    };
    let is_allowed = |reference: &str| {
        let mut globs =
            patterns.iter().flat_map(|pattern| globset::GlobBuilder::new(pattern).literal_separator(true).build());
        globs.any(|glob| glob.compile_matcher().is_match(reference))
    };
    if on_pull_request && !is_allowed(PULL_REQUEST_REF) {
        return question.answer(
            Status::Problem,
            "The environment's list of branches does not let a pull request's run deploy.",
            allow("refs/pull/*/merge"),
        );
    }
    match branches
        .iter()
        .find(|branch| releasing_jobs.iter().any(|job| job.file.yaml.runs_on_branches()) && !is_allowed(branch))
    {
        Some(branch) => question.answer(
            Status::Problem,
            format!("The environment's list of branches does not let `{branch}` deploy."),
            allow(branch),
        ),
        None => question.ok("The environment's list of branches lets the workflows deploy."),
    }
}

fn check_ledger(branch: &str, rules: Result<Option<Vec<String>>>, releasing_jobs: &[&OurStep<'_>]) -> Check {
    let question = Question::new("ledger", branch);
    let rules = match rules {
        Ok(Some(rules)) => rules,
        Ok(None) => {
            let message =
                "This repository's GitHub plan has no rulesets, so any writer can delete or rewrite the branch.";
            return question.answer(
                Status::Warning,
                message,
                "Move to GitHub Pro or Team. Or keep the hash that a receipt's comment shows, and check later with \
                 `release-sentinel ledger verify --expect HASH` that the ledger still has it.",
            );
        }
        Err(failure) => return question.unanswered(&failure),
    };
    let has = |kind: &str| rules.iter().any(|rule| rule == kind);
    let barriers =
        ["creation", "update", "pull_request", "required_status_checks", "required_deployments", "merge_queue"];
    let needs_workflow_token = releasing_jobs.iter().any(|job| !job.is_app());
    match barriers.into_iter().find(|kind| has(kind)) {
        Some(kind) if needs_workflow_token => question.answer(
            Status::Problem,
            format!("A ruleset's `{kind}` rule keeps the workflow's token from writing receipts."),
            "Exclude the branch from that ruleset, or pass `app-id` and `app-private-key` for an App that may bypass it.",
        ),
        _ if has("deletion") && has("non_fast_forward") => question.ok("It cannot be deleted or rewritten."),
        _ => question.answer(
            Status::Warning,
            "No ruleset keeps the branch from being deleted or rewritten.",
            format!("Under Settings, Rules, add a ruleset for {branch} with Restrict deletions and Block force pushes."),
        ),
    }
}

async fn check_merged(github: &GitHub, default_branch: &str, path: &str) -> Check {
    let question = Question::new("configuration", path);
    match async { github.file(&github.branch_tip(default_branch).await?, path).await }.await {
        Ok(Some(_)) => question.ok(format!("It is on `{default_branch}`.")),
        Ok(None) => question.answer(
            Status::Warning,
            format!("It is not on `{default_branch}` yet, so nothing is released."),
            "Merge the pull request that adds it.",
        ),
        Err(failure) => question.unanswered(&failure),
    }
}
