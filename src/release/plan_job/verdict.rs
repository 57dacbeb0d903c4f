//! Works out again, for the record job, a green outcome that no release job has checked.
//!
//! The plan job ran a pull request's code, so only the results of its gates and builds are taken from its plan.

use super::input::PlanInput;
use super::quiet_push::QuietPush;
use super::{open, selection};
use crate::evidence::{Failure, Intent, Plan, Reason, Result, Verdict};
use crate::release::actions::JobContext;
use crate::release::assessment::Assessment;
use crate::release::live::Goal;
use crate::release::reuse::{self, Tested};
use crate::release::{restore, values};
use crate::stages::checks;

/// Returns the plan with the outcome that this job derives for it, or refuses a plan that has not earned a green one.
pub async fn derive_verdict(context: &JobContext, plan: &Plan) -> Result<Plan> {
    let mut context = context.clone();
    // A workflow need not repeat the `restore` input in this job.
    if let Intent::Restore { digest, .. } = &plan.intent {
        if !restore::was_asked_for(&context.job.trigger, context.inputs.restore.as_deref(), digest) {
            return Err(unearned(plan, true, "this run did not ask for its restore"));
        }
        context.inputs.restore = Some(digest.to_string());
    }
    // Nor need it repeat `values`. The plan's own are then held against their patterns, as the input would be.
    context.inputs.values.get_or_insert_with(|| values::as_input(&plan.values));
    let (input, actions) = open::in_actions(context, plan.ledger_commit.as_ref()).await?;
    if let Some(fault) = &actions.tag_fault {
        return Err(fault.clone());
    }
    let has_same_rules = plan.config.sha256 == input.settings.stamp.sha256;
    let refuse = |cause: &str| Err(unearned(plan, has_same_rules, cause));
    if plan.subject.commit != input.subject.commit || plan.subject.tag != input.subject.tag {
        return refuse("it is for another commit or tag");
    }

    let assessment = input.assess().await?;
    let goal = selection::goal(&input, Some(&actions), &assessment).await?;
    let (changed, left_live, assessment) = match QuietPush::find(&input, &actions, &assessment, &goal).await? {
        Some(push) => (Vec::new(), push.left_live, push.assessment),
        None => {
            let changed = selection::changed_components(&input, &assessment, &goal);
            (Vec::from_iter(changed.into_keys()), Vec::new(), assessment)
        }
    };
    if let Some(finding) = assessment.findings.iter().find(|finding| finding.verdict == Verdict::Block) {
        return refuse(&format!("the policy rule `{}` blocks the change", finding.rule));
    }

    if input.own_copy_fault().is_some() {
        return refuse("the change's own copy of the configuration does not pass");
    }

    let deploys = changed.iter().any(|name| goal.deploys(name));
    let already_released =
        if deploys { selection::already_released(&input, &actions, &assessment, &goal).await? } else { None };
    let Some(outcome) = selection::green_outcome(&input, deploys, already_released.as_ref()) else {
        return refuse(&format!("[{}] must be released", changed.join(", ")));
    };

    let (components, must_pass_checks) = match &already_released {
        Some(release) => (&assessment.scope.components, !release.has_tested_head),
        None => (&changed, !changed.is_empty() && restore::runs_steps(&plan.intent)),
    };
    let needed = checks::selection(&input.settings.config, components);
    if must_pass_checks && let Some(need) = needed.iter().find(|need| !plan.has_passed(need)) {
        return refuse(&format!("`{need}` has not passed"));
    }
    if let Some(gate) = falsely_reused_gate(plan, &input, &assessment, &goal).await? {
        return refuse(&format!("the ledger does not confirm the result that it reuses for the gate `{gate}`"));
    }
    Ok(Plan { outcome, failure: None, check_only: input.check_only, already_released, left_live, ..plan.clone() })
}

/// Returns the name of a gate whose result the plan should not have reused.
async fn falsely_reused_gate(
    plan: &Plan,
    input: &PlanInput,
    assessment: &Assessment,
    goal: &Goal,
) -> Result<Option<String>> {
    let Some(ledger) = &input.ledger else {
        return Ok(plan.gates.iter().find(|gate| gate.reused_from.is_some()).map(|gate| gate.step.name.clone()));
    };
    let values = reuse::step_values(&input.subject, &goal.values, &goal.environment);
    let tested = Tested::new(&input.settings, &input.change.repo, &input.subject, assessment, values);
    reuse::false_claim(plan, &tested, &ledger.archive, &ledger.view).await
}

/// Returns the refusal of a green outcome, with the button that makes a new plan.
fn unearned(plan: &Plan, has_same_rules: bool, cause: &str) -> Failure {
    let (reason, change) = if has_same_rules {
        (Reason::PlanMismatch, "What is live may have changed since it was made.")
    } else {
        (Reason::ConfigChanged, "The configuration has changed since it was made.")
    };
    // A branch's run that is run again is refused once a newer run has deployed.
    let remedy = match plan.subject.pull_request {
        Some(_) => "Re-run all jobs.",
        None => "Start a new run: press Run workflow, or push to the branch.",
    };
    reason.because(format!("The plan ends `{}`, but {cause}. {change} {remedy}", plan.outcome))
}
