//! What the workflow files give each of our jobs: its GitHub environment and its secrets.

use std::collections::BTreeSet;

use super::our_steps::OurStep;
use super::{Check, Question, Status, changes, external, permissions};
use crate::config::{Config, Environment, same_name};
use crate::github::StepYaml;

pub(super) fn check(steps: &[OurStep<'_>], config: &Config) -> Vec<Check> {
    let mut checks = Vec::new();
    // A `finish` shares its job with `begin`, and is checked along with it.
    for ours in steps.iter().filter(|ours| ours.role != "finish") {
        checks.push(permissions::check(ours, config));
        if ours.releases() || ours.role == "teardown" {
            checks.push(check_job(ours, config));
        }
        checks.extend(check_secrets(ours, config));
    }
    checks.extend(external::check(steps, config));
    checks.extend(check_has_jobs(steps));
    checks
}

/// Reports the first of a release's three jobs that no workflow has.
fn check_has_jobs(steps: &[OurStep<'_>]) -> Option<Check> {
    let lacks = |role: &str| steps.iter().all(|ours| ours.role != role);
    let missing = if !steps.iter().any(OurStep::releases) {
        "`step: release` or `step: begin`"
    } else if lacks("plan") {
        "`step: plan`"
    } else if lacks("record") {
        "`step: record`"
    } else {
        return None;
    };
    let message = format!("No workflow has a job with {missing}.");
    let fix = "Run `release-sentinel init` to write a workflow, or copy that job from the one that it writes.";
    Some(Question::new("workflow", ".github/workflows").answer(Status::Problem, message, fix))
}

/// Checks a job that changes the target.
fn check_job(ours: &OurStep<'_>, config: &Config) -> Check {
    let question = Question::new("release_job", &ours.subject);
    let environment = ours.environment();
    let served = ours.environments(config);
    let named = ours.job.environment.as_ref().and_then(|value| value.as_str().or_else(|| value["name"].as_str()));
    let may_have_none = !served.is_empty() && served.iter().all(|(_, it)| it.approval.allow_unprotected);
    if !named.map_or(may_have_none, |named| same_name(named, environment)) {
        let message = format!(
            "The job does not run in the environment `{environment}`, so it gets neither its protection nor its secrets."
        );
        let mut fix = format!("Give the job `environment: {environment}`.");
        if served.iter().any(|(_, it)| !it.approval.by.is_environment()) {
            fix += " On GitHub Free, which has no environments, add `allow_unprotected: true` to `approval` instead.";
        }
        question.answer(Status::Problem, message, fix)
    } else if !ours.has_computed_environment() && served.is_empty() {
        let message = format!("The configuration has no environment `{environment}`.");
        question.answer(Status::Problem, message, "Add it under `environments`, or correct the `environment` input.")
    } else if ours.job.concurrency.is_some() || ours.file.yaml.concurrency.is_some() {
        let message = "A job that waits for a review holds its concurrency group, and a cancel cuts a deploy short.";
        question.answer(
            Status::Warning,
            message,
            "Remove `concurrency`; release-sentinel already runs one deploy at a time in each environment.",
        )
    } else {
        question.ok(format!("It is the job for `{environment}`."))
    }
}

/// Checks that our step is given each secret that its work needs. A missing one may otherwise waste an approval.
fn check_secrets(ours: &OurStep<'_>, config: &Config) -> Option<Check> {
    let served = ours.environments(config);
    let named_by = |names_of: fn(&Environment) -> BTreeSet<&str>| {
        BTreeSet::from_iter(served.iter().flat_map(|(_, environment)| names_of(environment)))
    };
    let (work, mut secrets) = match ours.role {
        "plan" => ("plan", named_by(changes::secrets_of)),
        "release" | "begin" => ("deploy", named_by(Environment::secret_names)),
        "teardown" => ("teardown", named_by(secrets_of_teardown)),
        _ => return None,
    };
    if ours.releases() {
        secrets.extend(config.checkout.credentials.iter().map(|it| it.password_secret.as_str()));
    }
    if served.is_empty() || secrets.is_empty() && !ours.releases() {
        return None;
    }

    let question = Question::new("secrets", &ours.subject);
    let missing = Vec::from_iter(secrets.into_iter().filter(|name| !ours.is_given(name)));
    let Some(first) = missing.first() else {
        return Some(question.ok(format!("The step passes on every secret that the {work} names.")));
    };
    let is_download =
        |step: &StepYaml| step.uses().is_some_and(|action| action.starts_with("actions/download-artifact@"));
    let (status, doubt) = if ours.earlier.iter().all(is_download) {
        (Status::Problem, "")
    } else {
        (Status::Warning, ", unless an earlier step exports them")
    };
    let message = format!("The {work} will not get these secrets{doubt}: {}.", missing.join(", "));
    let fix = format!("Add each under the step's `env`, as `{first}: ${{{{ secrets.{first} }}}}`.");
    Some(question.answer(status, message, fix))
}

fn secrets_of_teardown(environment: &Environment) -> BTreeSet<&str> {
    let of_steps = environment.teardown_steps().flat_map(|step| step.secrets.iter().chain(&step.setup_secrets));
    of_steps.chain(&environment.signing_key).map(String::as_str).collect()
}
