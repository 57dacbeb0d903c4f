//! Going back to a release whose deploy step ran in an image from a registry, which its plan pinned by digest.

use std::process::Command;

use evals::story::World;
use tempfile::TempDir;

use super::Engine;
use crate::containers::TestImage;
use crate::deploy::{approved, receipt};
use crate::examples::{Server, free_ports, serve_registry};
use crate::live::restore;
use crate::support::{BINARY, Run};

/// A registry with one tag, which is moved from image to image.
struct Deployers {
    port: u16,
    folder: TempDir,
    _server: Server,
}

impl Deployers {
    fn start() -> Self {
        let (folder, [port]) = (TempDir::new().unwrap(), free_ports());
        Self { _server: serve_registry(folder.path(), port, false), port, folder }
    }

    /// Moves the tag to an image that has `version` in its variable `TOOL`, and returns the image's name.
    fn publish(&self, version: &str) -> String {
        let dockerfile = format!("FROM sentinel-test/base\nENV TOOL={version} REGISTRY={}", self.port);
        let image = TestImage::build(&format!("127.0.0.1:{}/deployer", self.port), &dockerfile);
        Engine::Containerd.docker(&["push", &image.0]);
        Engine::Classic.docker(&["pull", &image.0]);
        image.0.clone()
    }

    /// Returns a project whose one deploy step runs the commit's `app/ship` in the tag's image.
    fn world(&self) -> World {
        let step = format!("{{image: '{}', argv: [sh, app/ship]}}", self.publish("old"));
        World::builder(BINARY).config(&format!("version: 1\nenvironments: {{sandbox: {{deploy: [{step}]}}}}")).build()
    }

    /// Removes an image from the registry, and from the release job's engine.
    fn delete(&self, pin: &str) {
        Engine::Containerd.docker(&["image", "rm", pin]);
        let (_, hash) = pin.split_once("@sha256:").unwrap();
        let mut removal = Command::new("find");
        removal.arg(self.folder.path()).args(["-name", hash, "-prune", "-exec", "rm", "-r", "{}", "+"]);
        Run::of(&mut removal).exits(0);
    }
}

#[test]
#[ignore = "needs .ci/engines and docker-registry"]
fn a_rollback_runs_the_earlier_step_in_the_image_that_it_was_pinned_to() {
    let registry = Deployers::start();
    let world = registry.world();
    let (_, good) = world.ship([("app/ship", "echo shipping the good one with the $TOOL tool")]);

    registry.publish("new");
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

#[test]
#[ignore = "needs .ci/engines and docker-registry"]
fn a_rollback_uses_the_approved_image_once_the_registry_has_deleted_the_earlier_one() {
    let registry = Deployers::start();
    let world = registry.world();
    let (_, good) = world.ship([("app/ship", "echo shipping the good one with the $TOOL tool")]);
    let pin = good.plan_json()["images"].as_object().unwrap().values().next().unwrap().as_str().unwrap().to_owned();
    registry.delete(&pin);

    registry.publish("new");
    let report = approved(&world, [("app/ship", "false")]).release();
    report.assert_outcome("rolled_back").assert_log("the good one with the new tool").assert_log("so today's was used");
}
