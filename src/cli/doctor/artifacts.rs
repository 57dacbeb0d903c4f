//! Whether the jobs that make `artifact` builds check out the commit that is released, and upload all its files.

use super::our_steps::WorkflowFile;
use super::{Check, Question, Status};
use crate::config::{BuildKind, Config};
use crate::github::JobYaml;

const HEAD: &str = "github.event.pull_request.head.sha";

pub(super) fn check(files: &[WorkflowFile], config: &Config) -> Vec<Check> {
    let artifacts = Vec::from_iter(config.builds.values().filter_map(|build| match &build.kind {
        BuildKind::Artifact { name, .. } => Some(name.as_str()),
        _ => None,
    }));
    let mut checks = Vec::new();
    for file in files.iter().filter(|file| file.yaml.has_step("plan")) {
        for (key, job) in &file.yaml.jobs {
            let uploaded = Vec::from_iter(artifacts.iter().copied().filter(|artifact| job.may_upload(artifact)));
            if uploaded.is_empty() {
                continue;
            }
            // On any other event, the default checkout is the commit that is released.
            if file.yaml.runs_on("pull_request") {
                checks.push(check_checkouts(&file.subject(key), job));
            }
            checks.push(check_uploads(&file.subject(key), job, &uploaded));
        }
    }
    checks
}

fn check_uploads(subject: &str, job: &JobYaml, artifacts: &[&str]) -> Check {
    let question = Question::new("artifact_upload", subject);
    if !artifacts.iter().any(|artifact| job.drops_hidden_files_unasked(artifact)) {
        return question.ok("The job's uploads say whether they include hidden files.");
    }
    question.answer(
        Status::Problem,
        "The job's upload leaves out hidden files by default, such as `.htaccess` or `.well-known`.",
        "Give `actions/upload-artifact` the input `include-hidden-files: true`, or `false` to leave them out.",
    )
}

fn check_checkouts(subject: &str, job: &JobYaml) -> Check {
    let question = Question::new("artifact_checkout", subject);
    if job.checkout_refs().iter().all(|reference| reference.contains(HEAD)) {
        return question.ok("Every checkout of this repository in the job takes the pull request's head.");
    }
    question.answer(
        Status::Problem,
        "The job does not check out the pull request's head, which is the commit that is released. By default it gets \
         GitHub's test merge.",
        format!("Give `actions/checkout` the input `ref: {}`.", JobYaml::RELEASED_REF),
    )
}
