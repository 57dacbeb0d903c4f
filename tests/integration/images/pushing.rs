//! Images that one engine builds and another pushes.

use aws_lc_rs::signature::Ed25519KeyPair;
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use evals::story::{Commit, Report, Run, World};
use serde_json::{Value, json};

use super::{Engine, PrivateRegistry};
use crate::examples::{REGISTRY_PASSWORD, free_ports};
use crate::support::{BINARY, CONFIG_PATH};

const DOCKERFILE: &str = "FROM --platform=$BUILDPLATFORM sentinel-test/base AS build
ARG TARGETARCH
RUN echo $TARGETARCH >/architecture
FROM scratch
COPY --from=build /architecture /
COPY page /";
const BOTH_WAYS: [(Engine, Engine); 2] = [(Engine::Classic, Engine::Containerd), (Engine::Containerd, Engine::Classic)];
const TWO_PLATFORMS: &str = ", platforms: [linux/amd64, linux/arm64]";

/// Returns a project that pushes its image to `destination`. `keys` continues the build's definition.
fn world(sections: &str, keys: &str, destination: &str) -> World {
    let config = format!(
        "version: 1\n{sections}builds: {{api: {{dockerfile: Dockerfile{keys}}}}}
environments: {{sandbox: {{signing_key: SIGNING_KEY, deploy: [{{push: '{destination}', from: api}}]}}}}"
    );
    World::builder(BINARY).only(Commit::new().file(CONFIG_PATH, config).file("Dockerfile", DOCKERFILE)).build()
}

fn planned(world: &World, engine: Engine) -> Run {
    let run = world.open_pr([("page", format!("planned on {engine:?}"))]).run();
    run.job("plan").env("DOCKER_HOST", &engine.host()).run().assert_outcome("awaiting_approval");
    run
}

fn release(run: &Run, engine: Engine, (name, value): (&str, &str)) -> Report {
    let key = Ed25519KeyPair::generate().unwrap().to_pkcs8v1().unwrap();
    let key = pem::encode(&pem::Pem::new("PRIVATE KEY", key.as_ref()));
    run.approve();
    run.job("release").env("DOCKER_HOST", &engine.host()).env(name, value).secret("SIGNING_KEY", &key).run()
}

/// Returns `repository@sha256:…` of the image that the last receipt names, having checked that its signature does too.
fn signed_image(world: &World) -> String {
    let receipt = world.ledger_entries().pop().unwrap().body;
    let pushed = receipt["deployment"]["pushed"][0].as_str().unwrap();
    let (repository, sha256) = pushed.split_once("@sha256:").unwrap();
    let statement = STANDARD.decode(receipt["attestation"]["payload"].as_str().unwrap()).unwrap();
    let subjects = serde_json::from_slice::<Value>(&statement).unwrap()["subject"].take();
    assert!(
        subjects.as_array().unwrap().contains(&json!({"name": repository, "digest": {"sha256": sha256}})),
        "{subjects}"
    );
    pushed.to_owned()
}

/// Pulls an image, and returns one of its files and its id on the classic store.
fn pull_file(registry: &PrivateRegistry, image: &str, platform: &[&str], path: &str) -> (String, String) {
    let engine = Engine::Classic;
    let container = registry.docker(engine, &[&["create", "--pull=always"], platform, &[image, "none"]].concat());
    let copy = registry.folder.path().join("copy");
    engine.docker(&["cp", &format!("{container}:{path}"), copy.to_str().unwrap()]);
    let id = engine.docker(&["inspect", "--format={{.Image}}", &container]);
    engine.docker(&["rm", &container]);
    engine.docker(&["image", "rm", "--force", &id]);
    (std::fs::read_to_string(copy).unwrap(), id)
}

#[test]
#[ignore = "needs .ci/engines and docker-registry"]
fn an_image_moves_between_the_stores_and_the_signed_receipt_names_its_digest() {
    let registry = PrivateRegistry::start();
    let world = world(&registry.section(), "", &format!("{}/api", registry.host));
    world.keep_secret(REGISTRY_PASSWORD);
    for (builder, pusher) in BOTH_WAYS {
        let run = planned(&world, builder);
        release(&run, pusher, ("PASSWORD", REGISTRY_PASSWORD)).assert_outcome("released");
        assert_eq!(pusher.docker(&["images", "--quiet", &format!("{}/api", registry.host)]), "");
        let (page, id) = pull_file(&registry, &signed_image(&world), &[], "/page");
        assert_eq!(page, format!("planned on {builder:?}"));
        assert_eq!(run.plan_json()["builds"][0]["output"]["image_id"], id);
    }
    world.assert_ledger_verifies();
    world.assert_no_leaks();
}

#[test]
#[ignore = "needs .ci/engines and docker-registry"]
fn an_image_for_two_platforms_is_pushed_under_one_tag_with_the_runners_sign_in() {
    let registry = PrivateRegistry::start();
    let tagged = format!("{}/api:stable", registry.host);
    let world = world("", TWO_PLATFORMS, &tagged);
    world.keep_secret(REGISTRY_PASSWORD);
    for (builder, pusher) in BOTH_WAYS {
        let settings = ("DOCKER_CONFIG", registry.folder.path().to_str().unwrap());
        release(&planned(&world, builder), pusher, settings).assert_outcome("released");
        for (image, architecture) in [(&tagged, "amd64"), (&signed_image(&world), "arm64")] {
            let platform = format!("--platform=linux/{architecture}");
            assert_eq!(pull_file(&registry, image, &[&platform], "/architecture").0.trim(), architecture);
        }
    }
    world.assert_no_leaks();
}

#[test]
#[ignore = "needs .ci/engines"]
fn a_push_that_cannot_work_is_refused_before_the_grant_is_spent() {
    let [closed] = free_ports();
    let world = world("", TWO_PLATFORMS, &format!("127.0.0.1:{closed}/api"));
    let unreachable = release(&planned(&world, Engine::Classic), Engine::Classic, ("UNUSED", ""));
    unreachable.assert_reason("image_unavailable").assert_log("must itself reach the registry");

    let run = planned(&world, Engine::Containerd);
    run.forge_plan(|plan| plan["builds"][0]["output"]["image_id"] = format!("sha256:{}", "0".repeat(64)).into());
    release(&run, Engine::Classic, ("UNUSED", "")).assert_reason("build_differs");
    assert!(world.ledger_entries().iter().all(|entry| entry.kind != "started"));
}
