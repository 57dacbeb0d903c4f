//! The documented workflow on GitHub: what its verdict lets be merged, and what its artifacts keep.

use evals::github::{JobSpec, Permissions};
use evals::story::{NewPull, World};
use regex::Regex;

use crate::support::{BINARY, project_path};

const REQUIRED: &str = "Release verdict";
const PULL_REQUEST_WORKFLOWS: [&str; 5] = [
    ".github/workflows/release.yml",
    "examples/workflow.yml",
    "examples/container-service/.github/workflows/release.yml",
    "examples/monorepo/.github/workflows/release.yml",
    "examples/static-site/.github/workflows/release.yml",
];

/// Evaluates a job's name, which is plain text or `${{ github.event.PATH && 'this' || 'that' }}`.
fn evaluate(name: &str, event: &serde_json::Value) -> String {
    let choice = Regex::new(r"^\$\{\{ github\.event(\S+) && '(.+)' \|\| '(.+)' \}\}$").unwrap();
    match choice.captures(name).map(|found| found.extract().1) {
        Some([path, this, _]) if event.pointer(&path.replace('.', "/")) == Some(&true.into()) => this.into(),
        Some([_, _, that]) => that.into(),
        None => name.into(),
    }
}

/// Tells whether a pull request can be merged on a green verdict of this name, before any newer run exists.
fn can_merge_on(name: &str, draft: bool) -> bool {
    let world = World::new(BINARY);
    let run = world.open_pr_with(NewPull { draft, ..NewPull::default() }, [("app/index.html", "second")]).run();
    let name = run.edit(|run| evaluate(name, &run.payload));
    let head = run.head();
    let mut github = world.github();
    let verdict = JobSpec { name, environment: None, permissions: Permissions::of_step("record") };
    let job = github.queue_job(run.id, verdict).unwrap();
    github.finish_job(job, "success").unwrap();
    github.passes_required_job(&head, REQUIRED)
}

#[test]
fn a_draft_s_green_verdict_does_not_count_once_it_is_ready() {
    assert!(can_merge_on(REQUIRED, true), "the stand-in must show the fault of a fixed name");
    for path in PULL_REQUEST_WORKFLOWS {
        let workflow: serde_yaml::Value = serde_yaml::from_slice(&std::fs::read(project_path(path)).unwrap()).unwrap();
        let name = workflow["jobs"]["record"]["name"].as_str().unwrap();
        assert!(can_merge_on(name, false), "{path}");
        assert!(!can_merge_on(name, true), "{path}");
    }
}

#[test]
fn no_step_s_log_is_a_hidden_file_that_the_upload_leaves_out() {
    let deploy = "[{name: .NET publish, argv: [echo, first]}, {name: 配置, argv: [./fail.sh]}]";
    let config = format!("version: 1\nenvironments: {{sandbox: {{deploy: {deploy}}}}}\n");
    let world = World::builder(BINARY).config(&config).file("fail.sh", "#!/bin/sh\necho second\nexit 1\n").build();
    let run = world.open_pr([("app/index.html", "second")]).run();
    run.approved().release().assert_reason("deploy_failed");

    let uploaded = world.github().artifacts.last().unwrap().files.clone();
    assert!(uploaded["release-logs/NET-publish.log"].ends_with(b"first\n"));
    assert!(uploaded["release-logs/step.log"].ends_with(b"second\n"));
}
