//! Whether a workflow's own deploy steps lie between `begin` and `finish`.

use super::our_steps::OurStep;
use super::{Check, Question, Status};
use crate::config::Config;
use crate::github::{Demands, OwnSteps, StepYaml};

const CHECK: &str = "own_steps";
/// The actions that only prepare a job or sign it in, by the start of their names.
const PREPARING_ACTIONS: [&str; 8] = [
    "actions/checkout@",
    "actions/setup-",
    "actions/cache",
    "actions/download-artifact@",
    "aws-actions/configure-aws-credentials@",
    "azure/login@",
    "docker/login-action@",
    "google-github-actions/auth@",
];

pub(super) fn check(steps: &[OurStep<'_>], config: &Config) -> Vec<Check> {
    let mut checks = Vec::new();
    for ours in steps {
        let question = Question::new(CHECK, &ours.subject);
        match (ours.role, OwnSteps::of(ours.job)) {
            ("release", _) => checks.extend(check_release(&question, ours, config)),
            ("begin", Some(own)) => checks.extend(check_halves(&question, ours, &own, config)),
            ("finish", _) if !ours.earlier.iter().any(|step| step.role() == Some("begin")) => {
                let message = "No `step: begin` comes before this `finish`, so nothing checks the approval.";
                checks.push(question.answer(Status::Problem, message, "Add one before the steps that deploy."));
            }
            _ => {}
        }
    }
    checks
}

/// Finds a `release` step for an environment whose deploy it cannot run.
fn check_release(question: &Question<'_>, ours: &OurStep<'_>, config: &Config) -> Option<Check> {
    // In the trusted workflow, the job's `if` may leave that environment to a job that has `begin`.
    if ours.has_computed_environment() && ours.file.yaml.has_step("begin") {
        return None;
    }
    let (name, _) = ours.environments(config).into_iter().find(|(_, it)| it.external_step().is_some())?;
    Some(question.answer(
        Status::Problem,
        format!("`{name}` has an `external` deploy step, which `step: release` cannot run."),
        "Put `step: begin` before the steps that deploy, and `step: finish` after them.",
    ))
}

fn check_halves(question: &Question<'_>, ours: &OurStep<'_>, own: &OwnSteps<'_>, config: &Config) -> Vec<Check> {
    let served = ours.environments(config);
    let mut faults: Vec<String> = served.iter().flat_map(|(_, it)| own.faults(Demands::of(it))).collect();
    if served.is_empty() {
        faults =
            own.faults(Demands { folder: None, may_be_left_out: false, is_rolled_back: false, is_recognised: true });
    }
    faults.sort();
    faults.dedup();
    let wrongly_wired = "The steps between `begin` and `finish` are wired wrongly.";
    let mut checks = Vec::from_iter(faults.into_iter().map(|fix| question.answer(Status::Problem, wrongly_wired, fix)));
    checks.extend(own.before.iter().filter_map(|step| check_early_step(question, step, own)));
    if checks.is_empty() {
        checks.push(question.ok("The steps that deploy lie between `begin` and `finish`."));
    }
    checks
}

/// Judges a step that runs before `begin`. What a step does cannot be seen, so this goes by what it is given and named.
fn check_early_step(question: &Question<'_>, step: &StepYaml, own: &OwnSteps<'_>) -> Option<Check> {
    let action = step.uses().unwrap_or_default();
    if PREPARING_ACTIONS.iter().any(|start| action.starts_with(start)) {
        return None;
    }
    let deploying = own.deploy.iter().flat_map(|deploy| deploy.steps);
    let is_repeated_later = !action.is_empty() && deploying.filter_map(StepYaml::uses).any(|later| later == action);
    let label = step.label();
    let fix = "Move it after `begin`, which checks the approval and takes the lock.";
    if is_repeated_later || is_named_as_deploy(step) {
        Some(question.answer(Status::Problem, format!("`{label}` seems to deploy, and runs before `begin`."), fix))
    } else if step.mentions("secrets.") {
        Some(question.answer(
            Status::Warning,
            format!("`{label}` gets a secret before `begin`, and could deploy."),
            fix,
        ))
    } else {
        None
    }
}

/// Tells whether a step's name starts with a word for deploying, or its action's name holds one.
fn is_named_as_deploy(step: &StepYaml) -> bool {
    let label = step.label().to_lowercase();
    let action = step.uses().unwrap_or_default().to_lowercase();
    ["deploy", "publish"].iter().any(|word| label.trim_start_matches("./").starts_with(word) || action.contains(word))
}
