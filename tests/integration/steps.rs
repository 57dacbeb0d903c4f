//! Steps as the action runs them: the job's log, required checks, private images, and what deploy steps share.
#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use evals::story::{Commit, PLAN_ENGINE, World};
use serde_json::json;

use crate::containers::{TestImage, docker};
use crate::examples::{REGISTRY_PASSWORD, free_ports, start_registry};
use crate::gates::wait_until;
use crate::support::{BINARY, CONFIG_PATH, MINIMAL_CONFIG, Run};

fn world(config: &str, scripts: &[(&str, &str)]) -> World {
    let files = Commit::new().file(CONFIG_PATH, config);
    let files =
        scripts.iter().fold(files, |files, (name, text)| files.file(name, format!("#!/bin/sh\nset -eu\n{text}\n")));
    World::builder(BINARY).only(files).build()
}

#[test]
fn parallel_gates_print_into_their_own_groups_and_give_the_runner_no_command() {
    let talk = r#"for n in 1 2 3; do echo "$1 $n"; printf '::error::forged\r::endgroup::\n##[error]forged\n'; sleep 0.4; done"#;
    let gates = "gates: {a: {argv: [./talk, a]}, b: {argv: [./talk, b]}}";
    let log = world(&format!("{MINIMAL_CONFIG}{gates}"), &[("talk", talk)]).open_pr([("x", "")]).run().plan().log;
    let mut group = None;
    for line in log.split(['\n', '\r']) {
        match (line.strip_prefix("::group::"), line.split_once(" | ")) {
            (Some(name), _) => assert_eq!(group.replace(name), None, "{log}"),
            (None, Some((gate, _))) => assert_eq!(group, Some(gate), "{log}"),
            (None, None) if line == "::endgroup::" => assert!(group.take().is_some(), "{log}"),
            (None, None) => assert!(!line.contains("forged"), "{log}"),
        }
    }
    assert!(group.is_none() && log.contains("a | a 3") && log.contains("b | b 3") && !log.contains("##["), "{log}");
}

#[test]
fn a_gate_can_require_a_check_that_something_else_posts() {
    let gates = "gates:
  good: {check: good}
  late: {check: late}
  bad: {check: bad}
  neutral: {check: neutral}
  running: {check: running, timeout_seconds: 1}
  absent: {check: absent, timeout_seconds: 1}";
    let world = world(&format!("{MINIMAL_CONFIG}{gates}"), &[]);
    let run = world.open_pr([("x", "")]).run();
    let head = run.head();
    for (name, end) in
        [("good", Some("success")), ("bad", Some("failure")), ("neutral", Some("neutral")), ("running", None)]
    {
        world.github().add_check(&head, name, end);
    }
    let mut job = run.job("plan").spawn();
    job.wait_for_log("had not appeared");
    world.github().add_check(&head, "late", Some("success"));
    job.wait().assert_outcome("blocked").assert_reason("gate_failed");
    let plan = run.plan_json();
    let statuses: Vec<_> = plan["gates"].as_array().unwrap().iter().map(|gate| &gate["status"]).collect();
    assert_eq!(statuses, ["passed", "passed", "failed", "skipped", "timed_out", "timed_out"]);
}

#[test]
fn the_container_action_refuses_a_gate_without_an_image() {
    let config = "version: 1\ngates: {lint: {argv: ['true']}}\nenvironments: {sandbox: {deploy: [{image: any, argv: ['true']}]}}";
    let report = world(config, &[]).open_pr([("x", "")]).run().job("plan").env("SENTINEL_RUNTIME", "container").run();
    report.assert_reason("config_invalid").assert_log("gates.lint has no `image`");
}

#[test]
fn a_service_that_a_deploy_starts_on_the_host_outlives_the_job_and_can_still_log() {
    let config =
        "version: 1\nenvironments: {sandbox: {deploy: [{argv: [./deploy], vars: [FOLDER], timeout_seconds: 60}]}}";
    let deploy = "cd \"$FOLDER\"; (for n in $(seq 900); do test -e go && break; sleep 0.1; done; echo log; echo log >&2; touch alive) &";
    let world = world(config, &[("deploy", deploy)]);
    let folder = world.new_folder("service");
    let run = world.open_pr([("x", "")]).run();
    run.approved().job("release").env("FOLDER", folder.to_str().unwrap()).run().assert_outcome("released");
    std::fs::write(folder.join("go"), "").unwrap();
    wait_until("the service has logged", || folder.join("alive").exists());
}

#[test]
#[ignore = "needs Docker"]
fn deploy_steps_share_their_folder_and_home_wherever_and_as_whoever_they_run() {
    let user = TestImage::build("sentinel-test/deployer", "FROM sentinel-test/base\nUSER nobody");
    // The image is in no registry, and has another id on the plan's engine if that has the other image store.
    if let Ok(host) = std::env::var(PLAN_ENGINE) {
        let copy = r#"docker save "$0" | docker --host "$1" load"#;
        Run::of(Command::new("sh").args(["-c", copy, &user.0, &host])).exits(0);
    }
    let config = format!(
        "version: 1
environments:
  sandbox:
    deploy:
      - {{argv: [./sign, host]}}
      - {{argv: [./sign, root], image: sentinel-test/base}}
      - {{argv: [./sign, user], image: '{}', secrets: [KEY_FILE]}}
      - {{argv: [./sign, host]}}
      - {{argv: [./sign, last], image: sentinel-test/base}}",
        user.0
    );
    let sign = "echo $1 >>book; echo $1 >>~/book; echo signed $(cat book ~/book)
echo key $(cat /dev/null /.sentinel-credentials/*/* 2>/dev/null | wc -c) for $1; grep -h secret ${KEY_FILE:-/dev/null} || true";
    let world = world(&config, &[("sign", sign)]);
    let key = world.new_folder("keys").join("credentials");
    std::fs::write(&key, "[default]\nsecret = a-key-of-some-length\n").unwrap();
    world.keep_secret("a-key-of-some-length");
    let report =
        world.open_pr([("x", "")]).run().approved().job("release").env("KEY_FILE", key.to_str().unwrap()).run();
    report.assert_outcome("released").assert_log("signed host root user host last host root user host last");
    report.assert_log("key 40 for user").assert_log("key 0 for last").assert_log("| ***");
    world.assert_no_leaks();
}

#[test]
#[ignore = "needs Docker and docker-registry"]
fn a_private_image_is_pinned_by_the_plan_and_the_release_runs_that_digest() {
    let (storage, [port]) = (tempfile::tempdir().unwrap(), free_ports());
    let _registry = start_registry(storage.path(), port);
    let registry = format!("127.0.0.1:{port}");
    let auths = json!({"auths": {&registry: {"auth": STANDARD.encode(format!("deployer:{REGISTRY_PASSWORD}"))}}});
    std::fs::write(storage.path().join("config.json"), auths.to_string()).unwrap();
    let name = format!("{registry}/tool:test-{}", std::process::id());
    // Leaves the image in the registry only. Each version has its program in another folder.
    let publish = |version: &str| {
        let dockerfile = format!(
            "FROM sentinel-test/base AS full\nFROM scratch\nCOPY --from=full /sbin/ldconfig /{version}/tool\nENV PATH=/{version}"
        );
        let image = TestImage::build(&format!("{registry}/tool"), &dockerfile);
        Run::of(Command::new("docker").env("DOCKER_CONFIG", storage.path()).args(["push", &image.0])).exits(0);
        docker(&["image", "inspect", "--format={{index .RepoDigests 0}}", &image.0])
    };
    let config = format!(
        "version: 1
registries: {{'{registry}': {{username: deployer, password_secret: PASSWORD}}}}
gates: {{check: {{image: '{name}', argv: [tool, --version]}}}}
environments: {{sandbox: {{deploy: [{{image: '{name}', argv: [/first/tool, --version]}}]}}}}"
    );
    let world = world(&config, &[]);
    let first = publish("first");
    let refused = world.open_pr([("y", "")]).run().job("plan").secret("PASSWORD", "a-wrong-password").run();
    refused.assert_log("cannot be pulled");
    world.open_pr([("z", "")]).run().plan().assert_log("it was tried without signing in. The secret PASSWORD");

    let run = world.open_pr([("x", "")]).run();
    run.job("plan").secret("PASSWORD", REGISTRY_PASSWORD).run().assert_outcome("awaiting_approval");
    assert_eq!([&run.plan_json()["images"][&name], &run.plan_json()["gates"][0]["image"]], [&first, &first]);
    drop(TestImage(name));
    assert_ne!(publish("second"), first);
    run.approve();
    let _pulled = TestImage(first);
    run.job("release").secret("PASSWORD", REGISTRY_PASSWORD).run().assert_outcome("released");
    world.assert_no_leaks();
}
