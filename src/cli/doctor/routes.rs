//! Whether the workflows that an environment's grants and previews rely on are all there.

use super::our_steps::OurStep;
use super::{Check, Question, Status};
use crate::config::{ApprovalBy, Config, Environment};

pub(super) fn check(steps: &[OurStep<'_>], config: &Config) -> Vec<Check> {
    let mut checks = Vec::new();
    for (name, environment) in &config.environments {
        let serving = Vec::from_iter(steps.iter().filter(|ours| ours.role == "resume" || ours.may_serve(name)));
        if !environment.approval.by.is_environment() {
            checks.push(check_trusted_workflow(name, environment, &serving));
            checks.extend(check_planning_workflows(name, environment, &serving));
        }
        if !environment.teardown.is_empty() {
            checks.push(check_teardown(name, &serving));
        }
    }
    for resume in steps.iter().filter(|ours| ours.role == "resume") {
        checks.push(check_resume_job(resume));
    }
    checks
}

fn check_trusted_workflow(name: &str, environment: &Environment, serving: &[&OurStep<'_>]) -> Check {
    let question = Question::new("trusted_workflow", name);
    let Some(release) = serving.iter().find(|ours| ours.releases() && ours.file.is_trusted()) else {
        let message = "No workflow has `step: resume` and a job that releases after it, so a comment would do nothing.";
        return question.answer(Status::Problem, message, "Run `release-sentinel init`, which writes approve.yml.");
    };
    let (file, workflow) = (&release.file.name, &release.file.yaml);
    let is_left_to_workflow_run =
        environment.approval.by == ApprovalBy::Rules && !environment.approval.allow_unprotected;
    if !workflow.runs_on("issue_comment") {
        question.answer(Status::Problem, format!("No comment starts {file}."), "Add `issue_comment` under its `on`.")
    } else if !release.file.yaml.has_step("record") {
        let message = format!(
            "{file} has no `step: record`, so the pull request's verdict job would stay red after the release."
        );
        question.answer(Status::Problem, message, "Add a last job with `step: record` and `if: always()`.")
    } else if is_left_to_workflow_run && !workflow.runs_on("workflow_run") {
        let message = format!("Nothing starts {file} for a pull request that `by: rules` approves automatically.");
        question.answer(Status::Problem, message, "Add `workflow_run` under its `on`, for the workflow that plans.")
    } else {
        question.ok(format!("{file} releases the plans that are approved."))
    }
}

/// Finds a workflow whose plans would never be released.
fn check_planning_workflows(name: &str, environment: &Environment, serving: &[&OurStep<'_>]) -> Vec<Check> {
    let approval = &environment.approval;
    let mut checks = Vec::new();
    for plan in serving.iter().filter(|ours| ours.role == "plan" && !ours.has_computed_environment()) {
        let question = Question::new("trusted_workflow", &plan.subject);
        let file = &plan.file.name;
        if !approval.accepts_plans_of(&format!(".github/workflows/{file}")) {
            let message = format!("The workflow with `step: resume` would refuse this file's plans for `{name}`.");
            checks.push(question.answer(Status::Problem, message, format!("List {file} in `approval.workflows`.")));
        }
        let is_admitted = approval.allow_unprotected || plan.file.runs_without_pull_request();
        let releases_when_approved = |ours: &&OurStep<'_>| {
            ours.releases() && ours.file.name == *file && ours.job.condition().contains("'approved'")
        };
        if approval.by == ApprovalBy::Rules && is_admitted && !serving.iter().any(releases_when_approved) {
            let message = format!(
                "When `by: rules` approves a plan for `{name}`, this workflow must deploy it, and none of its jobs \
                 does."
            );
            let fix = "Give the file a release job with `if: needs.plan.outputs.outcome == 'approved'`. Or delete \
                       it, and `release-sentinel init` writes one that has that job.";
            checks.push(question.answer(Status::Problem, message, fix));
        }
    }
    checks
}

fn check_resume_job(resume: &OurStep<'_>) -> Check {
    let question = Question::new("resume_job", &resume.subject);
    if resume.job.environment.is_some() || resume.job.steps.iter().any(|step| step.mentions("secrets.")) {
        let message = "Anyone who can comment starts this job, and it has an environment or a secret.";
        return question.answer(Status::Warning, message, "Give those to the release job alone.");
    }
    question.ok("A stranger's comment reaches no secret.")
}

fn check_teardown(name: &str, serving: &[&OurStep<'_>]) -> Check {
    let question = Question::new("teardown", name);
    let teardowns = Vec::from_iter(serving.iter().filter(|ours| ours.role == "teardown"));
    if teardowns.is_empty() {
        let message = "No workflow has `step: teardown`, so previews would never be removed.";
        question.answer(Status::Problem, message, "Run `release-sentinel init`, which writes teardown.yml.")
    } else if !teardowns.iter().any(|ours| ours.file.yaml.runs_on("schedule")) {
        let message = "A preview whose teardown failed stays until the next pull request closes.";
        question.answer(Status::Warning, message, "Add `schedule` under the `on` of the workflow that tears down.")
    } else {
        question.ok("The previews of closed pull requests are removed.")
    }
}
