//! Going back to a release whose deploy step ran in an image from a registry, which its plan pinned by digest.

use evals::story::World;
use tempfile::TempDir;

use super::Engine;
use crate::containers::TestImage;
use crate::deploy::{approved, receipt};
use crate::examples::{free_ports, serve_registry};
use crate::live::restore;
use crate::support::BINARY;

#[test]
#[ignore = "needs .ci/engines and docker-registry"]
fn a_rollback_runs_the_earlier_step_in_the_image_that_it_was_pinned_to() {
    let (folder, [port]) = (TempDir::new().unwrap(), free_ports());
    let _registry = serve_registry(folder.path(), port, false);
    let publish = |version: &str| {
        let dockerfile = format!("FROM sentinel-test/base\nENV TOOL={version}");
        let image = TestImage::build(&format!("127.0.0.1:{port}/deployer"), &dockerfile);
        Engine::Containerd.docker(&["push", &image.0]);
        Engine::Classic.docker(&["pull", &image.0]);
        image.0.clone()
    };
    let image = publish("old");
    let config =
        format!("version: 1\nenvironments: {{sandbox: {{deploy: [{{image: '{image}', argv: [sh, app/ship]}}]}}}}");
    let world = World::builder(BINARY).config(&config).build();
    let (_, good) = world.ship([("app/ship", "echo shipping the good one with the $TOOL tool")]);

    publish("new");
    let run = approved(&world, [("app/ship", "echo shipping the bad one with the $TOOL tool; false")]);
    assert_eq!(run.plan_json()["rollback"], "previous");
    let report = run.release();
    report.assert_outcome("rolled_back").assert_log("the bad one with the new tool");
    report.assert_log("the good one with the old tool");
    assert!(!receipt(&world, &run)["rollback"]["detail"].as_str().unwrap().contains("is new or changed"));

    world.ship([("app/ship", "echo shipping the next one")]);
    let back = restore(&world, &good.digest());
    assert_eq!(back.approved().plan_json()["rollback"], "previous");
    back.release().assert_outcome("released").assert_log("shipping the good one");
}
