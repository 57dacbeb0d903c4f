//! The layer cache, which must work from its file alone: a hosted runner's engine is new in every job.

use std::fs;
use std::process::Command;

use evals::story::{Commit, Report, World};

use super::{Engine, project_with};
use crate::support::{BINARY, CONFIG_PATH, MINIMAL_CONFIG, Run};

const DOCKERFILE: &str = r#"FROM sentinel-test/base AS build
COPY lock /
RUN --mount=type=cache,target=/downloads echo "installing $(cat /lock)" && cp /lock /installed
COPY code /
RUN echo "compiling $(cat /code) with $(cat /installed)" | tee /program

FROM build AS packed
COPY --link lock /lock-again
RUN cp /program /packed

FROM scratch
COPY --from=packed /packed /
"#;

#[test]
#[ignore = "needs .ci/engines"]
fn an_earlier_stages_layers_come_from_the_caches_file_unless_it_is_damaged() {
    for engine in Engine::BOTH {
        let builds = "builds: {api: {dockerfile: Dockerfile, layer_cache: true}}";
        let scratch = project_with(builds, &[("Dockerfile", DOCKERFILE), ("lock", "v1")]);
        let plan_on_empty_engine = |code: &str| -> Run {
            scratch.write("code", code).commit("Edit");
            engine.docker(&["builder", "prune", "--all", "--force"]);
            let run = engine.plan(&scratch);
            run.exits(0).says(&format!("| compiling {code} with v1")).never_says("Did not save");
            run
        };
        plan_on_empty_engine("a").says("| installing v1");
        plan_on_empty_engine("b").says("Restored the layer cache").says("(cached)").never_says("| installing");
        plan_on_empty_engine("c").never_says("| installing");

        let tar = scratch.path().join(".git/sentinel-cache/builds.api/layers.tar");
        let mut bytes = fs::read(&tar).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(&tar, bytes).unwrap();
        plan_on_empty_engine("d").says("Dropped the layer cache");
    }
}

#[test]
#[ignore = "needs .ci/engines"]
fn a_stage_that_the_image_does_not_use_cannot_reach_the_cache_under_anothers_name() {
    let dockerfile = "FROM sentinel-test/base AS twice\nRUN echo first >/made\nFROM sentinel-test/python AS twice\n\
                      FROM scratch\nCOPY --from=0 /made /";
    for engine in Engine::BOTH {
        let builds = "builds: {api: {dockerfile: Dockerfile, layer_cache: true}}";
        let scratch = project_with(builds, &[("Dockerfile", dockerfile)]);
        engine.plan(&scratch).exits(0).says("more than one stage is named `twice`");
        assert!(!scratch.path().join(".git/sentinel-cache/builds.api/layers.tar").exists());
    }
}

#[test]
#[ignore = "needs .ci/engines"]
fn a_build_with_secrets_keeps_no_other_stage_and_cache_mounts_start_empty() {
    let dockerfile = r#"FROM sentinel-test/base AS build
COPY code /
RUN --mount=type=secret,id=TOKEN --mount=type=cache,target=/objects \
    cp /run/secrets/TOKEN /.npmrc && echo "found [$(ls /objects)]" | tee /program && touch /objects/left
FROM scratch
COPY --from=build /program /"#;
    let builds = "builds: {api: {dockerfile: Dockerfile, setup_secrets: [TOKEN], layer_cache: true}}";
    let scratch = project_with(builds, &[("Dockerfile", dockerfile)]);
    for code in ["first", "second"] {
        scratch.write("code", format!("{code} in {}", scratch.path().display())).commit("Edit");
        Run::of(Engine::Classic.planning(&scratch).env("TOKEN", "hush-package")).exits(0).says("| found []");
    }
    // The classic store saves layers uncompressed.
    let tar = scratch.path().join(".git/sentinel-cache/builds.api/layers.tar");
    Run::of(Command::new("grep").arg("hush-package").arg(tar)).exits(1);
}

#[test]
#[ignore = "needs .ci/engines"]
fn a_public_repository_keeps_no_layers_of_a_build_that_installs_with_a_secret() {
    let builds =
        "builds: {api: {dockerfile: Dockerfile, setup_secrets: [TOKEN], layer_cache: true, public_output: true}}";
    let files = Commit::new().file(CONFIG_PATH, format!("{MINIMAL_CONFIG}{builds}")).file("Dockerfile", DOCKERFILE);
    let world = World::builder(BINARY).only(files.file("lock", "v3").file("code", "same")).build();
    world.github().private = false;
    let plan = world.dispatch_run("main").job("plan").secret("TOKEN", "for-private-packages").run();
    plan.assert_outcome("awaiting_approval").assert_log("Did not save the layer cache");
    assert!(!plan.workspace.join(".sentinel-cache/builds.api/layers.tar").exists());
}

#[test]
#[ignore = "needs .ci/engines"]
fn a_redeploy_runs_every_instruction_again_and_renews_the_cache() {
    let config = format!("{MINIMAL_CONFIG}builds: {{api: {{dockerfile: Dockerfile, layer_cache: true}}}}");
    let files = Commit::new().file(CONFIG_PATH, config).file("Dockerfile", DOCKERFILE);
    let world = World::builder(BINARY).only(files.file("lock", "v2").file("code", "same")).build();
    // The classic store knows that the base image is its own, and so asks no registry for it.
    let plan = || world.dispatch_run("main").job("plan").env("DOCKER_HOST", &Engine::Classic.host());
    plan().run().assert_outcome("awaiting_approval");
    let redeploy = plan().input("redeploy", "true").run();
    redeploy.assert_outcome("awaiting_approval").assert_log("| installing v2");
    assert!(redeploy.workspace.join(".sentinel-cache/builds.api/layers.tar").is_file());
}

#[test]
#[ignore = "needs .ci/engines"]
fn a_plan_takes_only_the_layers_that_a_release_vouches_for() {
    let config = format!("{MINIMAL_CONFIG}builds: {{api: {{dockerfile: Dockerfile, layer_cache: true}}}}");
    let files = Commit::new().file(CONFIG_PATH, config).file("Dockerfile", DOCKERFILE);
    let world = World::builder(BINARY).only(files.file("lock", "v3")).build();
    let pr = world.open_pr([("code", "a")]);
    let unreviewed = pr.run().plan();
    let push_and_plan = |code: &str, earlier: &Report| {
        pr.push([("code", code)]);
        let run = pr.run();
        let plan = run.job("plan").cache_of(earlier).run();
        plan.assert_outcome("awaiting_approval");
        (run, plan)
    };

    // The engine has the layer too, and is not asked for it.
    let (run, mut earlier) = push_and_plan("b", &unreviewed);
    earlier.assert_log("no release that counts here saved").assert_log("| installing v3");
    run.approve();
    run.release().assert_outcome("released");
    for code in ["c", "d"] {
        earlier = push_and_plan(code, &earlier).1;
        assert!(!earlier.assert_log("Restored the layer cache").log.contains("| installing"), "{earlier}");
    }
}
