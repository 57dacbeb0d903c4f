//! Whether a plan has a valid grant. GitHub's review has no commit, attempt or time, so the binding is made here.
//! Every function is pure, and each clause has its own reason code.

mod derived;
mod reviews;

use jiff::{SignedDuration, Timestamp};

use crate::config::same_name;
use crate::evidence::{ConfigStamp, Intent, Plan, Reason, Result, Review, Subject, short};
use crate::github::{Claims, PullRequest, Reviewer};
use crate::ledger::View;
pub(super) use derived::{check_components, check_derived, check_outputs};
pub(super) use reviews::{Authors, approvals, rejection, rejections};

/// What may change while a plan waits, as GitHub has it now.
pub(super) struct Standing {
    pub(super) read_at: Timestamp,
    pub(super) pull_request: Option<PullRequest>,
    /// The base still descends from the tip that was planned against; or the branch still holds the run's commit.
    pub(super) is_branch_intact: bool,
    /// None when the default branch no longer has a usable one.
    pub(super) config: Option<ConfigStamp>,
    pub(super) reviewers: Vec<Reviewer>,
    pub(super) reviews: Vec<Review>,
}

const RERUN: &str = "Re-run all jobs to make a new plan and get a new review.";

pub(super) fn check_attempt(plan: &Subject, attempt: u64) -> Result<()> {
    if plan.run_attempt == attempt {
        return Ok(());
    }
    Err(Reason::AttemptMismatch.because(format!(
        "The plan is from attempt {}, and this is attempt {attempt}. GitHub may pass a re-run job without asking \
         anyone, so an earlier review does not carry over: re-run all jobs.",
        plan.run_attempt
    )))
}

pub(super) fn check_standing(plan: &Plan, standing: &Standing) -> Result<()> {
    let Subject { commit, branch, environment, .. } = &plan.subject;
    let refuse = |reason: Reason, message: String| Err(reason.because(message));
    match &standing.pull_request {
        Some(pull) if !pull.is_open() => {
            return refuse(
                Reason::PullRequestClosed,
                "The pull request is no longer open. Reopen it to release it.".into(),
            );
        }
        Some(pull) if pull.head.sha != *commit => {
            let (planned, now) = (short(commit), short(&pull.head.sha));
            return refuse(
                Reason::HeadMoved,
                format!("The plan is for {planned}, and the head is now {now}. Approve the newest run instead."),
            );
        }
        Some(pull) if pull.base.branch != *branch => {
            let now = &pull.base.branch;
            return refuse(
                Reason::BaseChanged,
                format!("The plan is against `{branch}`, and the base is now `{now}`. Push again to plan against it."),
            );
        }
        Some(_) if !standing.is_branch_intact => {
            return refuse(
                Reason::BaseChanged,
                format!("The history of `{branch}` was rewritten after planning. {RERUN}"),
            );
        }
        None if !standing.is_branch_intact => {
            return refuse(
                Reason::HeadMoved,
                format!("`{branch}` no longer holds this run's commit. Start a new run."),
            );
        }
        _ => {}
    }
    if standing.config.as_ref() != Some(&plan.config) {
        let path = &plan.config.path;
        return refuse(
            Reason::ConfigChanged,
            format!("`{path}` on the default branch is not what the plan was made with. {RERUN}"),
        );
    }
    let hours = plan.target.approval.max_age_hours;
    // A plan dated in the future would otherwise never expire.
    let age = standing.read_at.duration_since(plan.created_at).abs();
    if age >= SignedDuration::from_hours(hours.into()) {
        return refuse(Reason::PlanExpired, format!("The plan is older than {hours} hours (`max_age_hours`). {RERUN}"));
    }
    check_protected(environment, &standing.reviewers)
}

pub(super) fn check_protected(environment: &str, reviewers: &[Reviewer]) -> Result<()> {
    if !reviewers.is_empty() {
        return Ok(());
    }
    Err(Reason::EnvironmentUnprotected.because(format!(
        "The GitHub environment `{environment}` is missing or has no required reviewers, so nobody would be asked. \
         Add them under Settings, Environments (a private repository needs GitHub Enterprise), then re-run all jobs."
    )))
}

/// An incident does not wait for a freeze to end.
pub(super) fn check_freeze(plan: &Plan, now: Timestamp) -> Result<()> {
    let is_restore = matches!(plan.intent, Intent::Restore { .. });
    match plan.target.freeze.iter().find(|freeze| !is_restore && freeze.covers(now)) {
        Some(freeze) => Err(Reason::Frozen
            .because(format!("`{}` is frozen {freeze}. Re-run all jobs afterwards.", plan.subject.environment))),
        None => Ok(()),
    }
}

/// Reviews are listed for the whole run, so with several environments only the token shows which one this job passed.
pub(super) fn check_claims(plan: &Subject, claims: Option<&Claims>, environments: usize) -> Result<()> {
    let Some(claims) = claims else {
        let message = "With several environments, the job must prove which one it runs in. Add `id-token: write` to its `permissions`.";
        return if environments > 1 { Err(Reason::OidcMissing.because(message)) } else { Ok(()) };
    };
    let expected = [
        ("repository", plan.repository.clone()),
        ("run_id", plan.run_id.to_string()),
        ("run_attempt", plan.run_attempt.to_string()),
        ("environment", plan.environment.clone()),
    ];
    expected.iter().try_for_each(|(claim, expected)| match claims.get(*claim).and_then(|value| value.as_str()) {
        Some(found) if same_name(found, expected) => Ok(()),
        found => Err(Reason::OidcMismatch.because(format!(
            "The job's OIDC token has `{}` as its {claim}, and the plan has `{expected}`. The release job needs \
             `environment: {}`, in the plan's own run.",
            found.unwrap_or("nothing"),
            plan.environment
        ))),
    })
}

pub(super) fn check_unspent(plan: &Subject, view: &View) -> Result<()> {
    if let Some(entry) = view.started() {
        let message = format!(
            "A deploy has already started on this plan (ledger entry {}), and a grant is good once. {RERUN}",
            entry.sequence
        );
        return Err(Reason::GrantSpent.because(message));
    }
    match view.state.newer_run(plan) {
        Some(run) => Err(Reason::Superseded.because(format!(
            "The newer run {run} has already deployed to `{}`, and an older one never overwrites it. Start a new run.",
            plan.environment
        ))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests;
