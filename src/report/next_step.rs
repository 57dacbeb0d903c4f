//! What to check after a failure, and which of GitHub's buttons to press.
//!
//! *Re-run failed jobs* leaves out a plan job that succeeded, so the release job gets a plan from an earlier attempt and
//! refuses it. *Re-run all jobs* makes a new plan under today's configuration, but with the run's first commit, inputs
//! and workflow file.

use super::Report;
use crate::evidence::{Family, GrantRoute, Outcome, Reason};

const MERGE_FIX_FIRST: &str = "If the change is at fault, push a fix. If the configuration is, first merge a pull \
     request that corrects only that. ";

/// Returns what to do about a failure, in Markdown.
pub(super) fn advice(report: &Report<'_>, reason: Reason) -> String {
    let run = format!("[the run]({})", report.run_url);
    let mut press = format!("press **Re-run all jobs** on {run}.");
    // When the plan job itself failed, both buttons run it again.
    if report.plan.is_none_or(|plan| plan.outcome == Outcome::AwaitingApproval) {
        press += " *Re-run failed jobs* keeps the old plan, which is then refused.";
    }
    let new_run = match report.subject.pull_request {
        Some(_) => "push to this pull request",
        None if report.subject.tag.is_some() && !report.is_restore() => {
            "press **Run workflow** and choose the tag, or push a new tag"
        }
        None => "press **Run workflow** on the workflow's page, or push to the branch",
    };
    if report.subject.pull_request.is_none() {
        press += &format!(" If a newer run has deployed since, a re-run is refused; then {new_run}.");
    }
    match reason {
        // The newer run may be a pull request's, which does not release this branch.
        Reason::Superseded if report.subject.pull_request.is_none() => format!("Do not re-run this one: {new_run}."),
        Reason::GateFailed | Reason::GateTimedOut | Reason::GateCouldNotStart | Reason::BuildFailed => {
            format!("If it failed by chance, {press}")
        }
        Reason::ChangesDiffer => format!("To review what a deploy would do now, {press}"),
        Reason::DeployCannotRun => {
            format!("Push a fix. If it is corrected on the default branch instead, {press}")
        }
        Reason::EnvironmentUnprotected | Reason::LedgerUnwritable => format!("Once that is corrected, {press}"),
        Reason::PolicyBlocked => format!("Push a fix. If the rule is changed on the default branch instead, {press}"),
        Reason::ConfigInvalid if report.ending.outcome == Outcome::Blocked => "Push a fix.".into(),
        Reason::Frozen => format!("Once the freeze is over, {press}"),
        Reason::PromotionSoaking => format!("Once the time is up, {press}"),
        Reason::PromotionMissing | Reason::PromotionFailed => {
            format!("Once the earlier environment has released this, {press}")
        }
        Reason::ApprovalRejected => format!("To ask again for the same change, {press}"),
        Reason::SelfApproval => format!(
            "Find a reviewer who may approve. If you work alone, set `allow_self` in a pull request that changes only \
             the configuration. Then {press}"
        ),
        Reason::HeadMoved | Reason::Superseded | Reason::ChangeReverted | Reason::BaseChanged => {
            format!("Do not re-run this one. Go to the newest run; if there is none, {new_run}.")
        }
        Reason::TagInvalid | Reason::TagMoved | Reason::TagDeleted => "Do not re-run this one. Push a new tag.".into(),
        Reason::TagNotOnBranch => format!("Once a release branch has the commit, {press}"),
        Reason::TagAlreadyReleased => format!("Nothing is needed. To turn this run green, {press}"),
        Reason::PullRequestClosed => "Do not re-run this one. Reopening the pull request starts a new run.".into(),
        Reason::AuthorsUnknown => format!("Once that is settled, {new_run}."),
        Reason::RestoreInvalid => {
            "Press **Run workflow** with another digest. A re-run keeps this run's inputs.".into()
        }
        Reason::OidcMissing | Reason::OidcMismatch | Reason::PermissionMissing | Reason::PlanNotReleasable => {
            format!("Correct the workflow, and {new_run}. A re-run keeps the old workflow file.")
        }
        Reason::SecretMissing if is_in_trusted_workflow(report) => format!(
            "If the workflow that has `step: resume` does not pass it on, correct that file on the default branch. \
             Once \
             the secret is passed on and set, {press}"
        ),
        Reason::SecretMissing => {
            format!("If the workflow does not pass it on, correct that and {new_run}. If it was only unset, {press}")
        }
        Reason::ReceiptNotCommitted => format!(
            "Wait for the verdict job. If it fails too, open it on {run} and press **Re-run this job**. Re-running \
             other jobs can lose the receipt."
        ),
        _ => {
            let has_deployed = report.receipt.is_some_and(|receipt| receipt.started.is_some());
            let purpose = if has_deployed { "To deploy the same change again" } else { "To try again" };
            let check = what_to_check(reason).map(|check| format!("{check} ")).unwrap_or_default();
            let may_be_configured = matches!(reason.family(), Family::Deployment | Family::Verification);
            let fix = if has_deployed && may_be_configured { MERGE_FIX_FIRST } else { "" };
            format!("{check}{fix}{purpose}, {press}")
        }
    }
}

/// Tells whether the plan has gone on to the trusted workflow, whose file a push to the pull request does not change.
fn is_in_trusted_workflow(report: &Report<'_>) -> bool {
    report.plan.is_some_and(|plan| matches!(plan.grant_route, GrantRoute::Comment | GrantRoute::RulesInTrustedRun))
}

/// Returns where to look for the cause, for the reasons whose messages only quote a probe or the operating system.
pub fn what_to_check(reason: Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::IntegrityFailed => {
            "Check that the probe's address is right and answers, that the deploy uploads every file, and that no cache \
             serves older ones."
        }
        Reason::IdentityFailed => {
            "Check that the deploy took effect, and that the identity probe's answer has the commit that deploy steps \
             get as `SENTINEL_COMMIT`."
        }
        Reason::HealthFailed | Reason::StabilityFailed => "Look for the cause in the logs of the deployed service.",
        Reason::BehaviourFailed => "Check whether the change or the `behaviour` probe is at fault.",
        Reason::IoFailed => "Check that the disk has room, and that this user may read and write any path named above.",
        _ => return None,
    })
}
