//! Container gates and Dockerfile builds that a pull request's own copy of the configuration adds.

use evals::story::{CONFIG_PATH, Commit, Report, World};

use crate::live::raises;
use crate::support::BINARY;

const SECRET: &str = "value-for-the-workflow-alone";
const GATE: &str = "old: {image: sentinel-test/base, argv: ['true']}";
const BUILD: &str = "old: {dockerfile: Dockerfile}";
const DOCKERFILE: &str = r#"FROM sentinel-test/base AS broken
RUN false

FROM sentinel-test/base AS sound
RUN --mount=type=secret,id=PRIVATE echo "secrets [$(cat /run/secrets/PRIVATE 2>/dev/null)]"
"#;

/// Returns a configuration with one container gate and one image build, and these beside them.
fn config_with(gate: &str, build: &str) -> String {
    format!(
        "version: 1\ngates: {{{GATE}, {gate}}}\nbuilds: {{{BUILD}, {build}}}\n\
         environments: {{sandbox: {{deploy: [{{argv: ['true']}}]}}}}\n"
    )
}

fn world() -> World {
    World::builder(BINARY).config(&config_with("", "")).file("Dockerfile", DOCKERFILE).build()
}

/// Plans a pull request that adds these, in a job that has the secret `PRIVATE`.
fn plan(world: &World, gate: &str, build: &str) -> Report {
    let run = world.open_pr(Commit::new().file(CONFIG_PATH, config_with(gate, build))).run();
    run.job("plan").secret("PRIVATE", SECRET).run()
}

#[test]
#[ignore = "needs Docker"]
fn a_container_gate_is_tried_with_its_setup_and_services_and_gets_no_secret_or_cache() {
    let world = world();
    let failing = "new: {image: sentinel-test/base, setup: [['true']], argv: [cat, absent-file]}";
    plan(&world, failing, "").assert_outcome("blocked").assert_reason("gate_failed").assert_log("cat: absent-file");

    // The service is ready only if it has neither the job's variable nor its value.
    let ready = r#"[awk, 'BEGIN { exit ("PRIVATE" in ENVIRON) || ENVIRON["COPY"] ~ /workflow/ }']"#;
    let service = format!("{{image: sentinel-test/base, args: [sleep, 600], env: {{COPY: $PRIVATE}}, ready: {ready}}}");
    let passing = format!(
        "new: {{image: sentinel-test/base, setup: [[mkdir, kept]], argv: [getent, hosts, db], cache: [kept], \
         timeout_seconds: 120, services: {{db: {service}}}}}"
    );
    let tried = plan(&world, &passing, "");
    tried.assert_outcome("checked").assert_log(" db");
    assert!(!raises(&tried, "step_not_tried"), "{tried}");
    assert!(!tried.workspace.join(".sentinel-cache/gates.new").exists());
    world.assert_no_leaks();
}

#[test]
#[ignore = "needs .ci/engines"]
fn a_dockerfile_build_is_tried_and_gets_no_secret_or_layer_cache() {
    let world = world();
    let failing = plan(&world, "", "new: {dockerfile: Dockerfile, target: broken}");
    failing.assert_outcome("blocked").assert_reason("build_failed").assert_log("own copy");

    let tried = plan(&world, "", "new: {dockerfile: Dockerfile, layer_cache: true}");
    tried.assert_outcome("checked").assert_log("| secrets []");
    assert!(!tried.workspace.join(".sentinel-cache/builds.new").exists());

    let withheld = plan(&world, "", "new: {dockerfile: Dockerfile, setup_secrets: [PRIVATE]}");
    withheld.assert_outcome("checked").assert_log("it needs the secret PRIVATE");
    assert!(!withheld.log.contains("| secrets ["), "{withheld}");
    world.assert_no_leaks();
}
