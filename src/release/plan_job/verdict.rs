//! Works out again, for the record job, a green outcome that no release job has checked.
//!
//! The plan job ran a pull request's code, so only the results of its gates and builds are taken from its plan.

use super::{open, selection};
use crate::evidence::{Failure, Intent, Outcome, Plan, Reason, Result, Verdict};
use crate::release::actions::JobContext;
use crate::release::restore;
use crate::stages::checks;

/// Returns the plan with the outcome that this job derives for it, or refuses a plan that has not earned a green one.
pub async fn derive_verdict(context: &JobContext, plan: &Plan) -> Result<Plan> {
    let refuse = |cause: &str| Err(unearned(plan, cause));
    let mut context = context.clone();
    // A workflow need not repeat the `restore` input in this job.
    if let Intent::Restore { digest, .. } = &plan.intent {
        if !restore::was_asked_for(&context.job.trigger, context.inputs.restore.as_deref(), digest) {
            return refuse("this run did not ask for its restore");
        }
        context.inputs.restore = Some(digest.to_string());
    }
    let (input, actions) = open::in_actions(context).await?;
    if plan.subject.commit != input.subject.commit {
        return refuse("it is for another commit");
    }

    let assessment = input.assess().await?;
    if let Some(finding) = assessment.findings.iter().find(|finding| finding.verdict == Verdict::Block) {
        return refuse(&format!("the policy rule `{}` blocks the change", finding.rule));
    }

    if input.own_copy_fault().is_some() {
        return refuse("the change's own copy of the configuration is invalid");
    }

    let goal = selection::goal(&input, Some(&actions), &assessment).await?;
    let mut components = Vec::from_iter(selection::changed_components(&input, &assessment, &goal).into_keys());
    let mut must_pass_checks = !components.is_empty() && restore::runs_steps(&plan.intent);
    let mut already_released = None;
    let outcome = if input.changes_only_rules() {
        Outcome::Checked
    } else if !components.iter().any(|name| goal.deploys(name)) {
        Outcome::NothingToRelease
    } else if input.check_only.is_some() {
        Outcome::Checked
    } else if let Some(release) = selection::already_released(&input, &actions, &assessment, &goal).await? {
        components.clone_from(&assessment.scope.components);
        must_pass_checks = !release.has_tested_head;
        already_released = Some(release);
        Outcome::AlreadyReleased
    } else {
        return refuse(&format!("[{}] must be released", components.join(", ")));
    };

    let needed = checks::selection(&input.settings.config, &components);
    if must_pass_checks && let Some(need) = needed.iter().find(|need| !plan.has_passed(need)) {
        return refuse(&format!("`{need}` has not passed"));
    }
    Ok(Plan { outcome, failure: None, check_only: input.check_only, already_released, ..plan.clone() })
}

fn unearned(plan: &Plan, cause: &str) -> Failure {
    Reason::PlanMismatch.because(format!(
        "The plan ends `{}`, but {cause}. The configuration or what is live may have changed since it was made. \
         Re-run all jobs.",
        plan.outcome
    ))
}
