//! `redeploy` on an engine that outlives its jobs, and so still has yesterday's images.

use evals::story::{Commit, Report, World};
use tempfile::TempDir;

use super::Engine;
use crate::containers::TestImage;
use crate::examples::{free_ports, serve_registry};
use crate::support::{BINARY, CONFIG_PATH, MINIMAL_CONFIG};

#[test]
#[ignore = "needs .ci/engines and docker-registry"]
fn a_redeploy_pulls_a_patched_base_image_and_a_patched_step_image_and_fails_without_the_registry() {
    let (folder, [port]) = (TempDir::new().unwrap(), free_ports());
    let registry = serve_registry(folder.path(), port, false);
    let publish = |repository: &str, patch: &str| {
        let dockerfile = format!(
            "FROM sentinel-test/base AS full\nFROM scratch\nCOPY --from=full /sbin/ldconfig /{patch}\nENV NAME={repository}"
        );
        let image = TestImage::build(&format!("127.0.0.1:{port}/{repository}"), &dockerfile);
        Engine::Containerd.docker(&["push", &image.0]);
        image.0.clone()
    };
    let mut worlds = Vec::new();
    for (round, engine) in Engine::BOTH.into_iter().enumerate() {
        let [base, step] = ["base", "step"].map(|name| {
            let repository = format!("{name}-{round}");
            let image = publish(&repository, "old");
            let pinned = engine.docker(&["pull", &image]);
            let digest = pinned.lines().find_map(|line| line.strip_prefix("Digest: ")).unwrap().to_owned();
            publish(&repository, "patched");
            // Publishing moved the tag on one of the engines, so it is put back on the old image.
            let old = format!("127.0.0.1:{port}/{repository}@{digest}");
            engine.docker(&["pull", &old]);
            engine.docker(&["tag", &old, &image]);
            image
        });
        let config = format!(
            "{MINIMAL_CONFIG}gates: {{scan: {{image: '{step}', argv: [/patched, --version]}}}}
builds: {{api: {{dockerfile: Dockerfile}}}}"
        );
        let dockerfile = format!("FROM {base}\nRUN [\"/patched\", \"--version\"]");
        let world =
            World::builder(BINARY).only(Commit::new().file(CONFIG_PATH, config).file("Dockerfile", dockerfile)).build();
        plan(&world, engine, "false").assert_outcome("blocked");
        let renewed = plan(&world, engine, "true");
        renewed.assert_outcome("awaiting_approval").assert_log("scan | ldconfig").assert_log("api | ldconfig");
        worlds.push((world, engine));
    }

    let unpublished = TestImage::build(&format!("127.0.0.1:{port}/unpublished"), "FROM sentinel-test/base\nENV A=b");
    let config = format!("{MINIMAL_CONFIG}gates: {{scan: {{image: '{}', argv: ['true']}}}}", unpublished.0);
    let world = World::builder(BINARY).only(Commit::new().file(CONFIG_PATH, config).file("page", "")).build();
    plan(&world, Engine::Containerd, "true").assert_outcome("awaiting_approval").assert_log("is in no registry");

    // This is how a copy looks once the registry has pruned its digest, and the tag has moved on.
    publish("unpublished", "newer");
    let _forgotten = TestImage::build(&format!("127.0.0.1:{port}/unpublished"), "FROM sentinel-test/base\nENV A=b");
    plan(&world, Engine::Containerd, "true").assert_outcome("blocked").assert_log("docker image rm");

    drop(registry);
    for (world, engine) in worlds {
        plan(&world, engine, "false").assert_outcome("awaiting_approval");
        plan(&world, engine, "true").assert_outcome("blocked").assert_log("`redeploy`");
    }
}

fn plan(world: &World, engine: Engine, redeploy: &str) -> Report {
    world.dispatch_run("main").job("plan").env("DOCKER_HOST", &engine.host()).input("redeploy", redeploy).run()
}
