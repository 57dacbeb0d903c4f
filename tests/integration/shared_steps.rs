//! One deploy step for several components, each of which has a build of its own.

use evals::story::{Merge, World};

use crate::live::watch::watch;
use crate::support::BINARY;

const CONFIG: &str = "
version: 1
components: {a: {paths: [a]}, b: {paths: [b]}}
builds:
  a: {argv: [./build, a], outputs: [out/a], components: [a]}
  b: {argv: [./build, b], outputs: [out/b], components: [b]}
environments:
  sandbox:
    deploy: [{argv: [./sync]}]
    verify: {identity: [{url: __SITE__/version, timeout_seconds: 1}]}
";
const BUILD: &str = "#!/bin/sh\nmkdir -p out/$1\ncp $1/page out/$1/\necho $SENTINEL_COMMIT >out/$1/built\n";
/// Replaces the whole site, as `rsync --delete` does. It keeps the old version's name if the page says so.
const SYNC: &str = "#!/bin/sh\nrm -rf __TARGET__/site\ncp -R out __TARGET__/site\n\
                    grep -q stale a/page || echo $SENTINEL_COMMIT >__TARGET__/version\n";

/// Returns a world in which `a1` and then `b1` were released apart.
fn world() -> World {
    world_of(CONFIG, SYNC)
}

/// As [`world`], with another configuration and another shared script.
fn world_of(config: &str, sync: &str) -> World {
    let builder = World::builder(BINARY).config(config).file("build", BUILD).file("sync", sync);
    let world = builder.file("a/page", "a0").file("b/page", "b0").build();
    world.ship([("a/page", "a1")]).0.merge(Merge::Commit);
    world.ship([("b/page", "b1")]).0.merge(Merge::Commit);
    world
}

fn pages(world: &World) -> [Option<String>; 2] {
    ["site/a/page", "site/b/page"].map(|path| world.live(path))
}

#[test]
fn the_step_gets_the_live_files_of_the_components_that_the_release_is_not_for() {
    let world = world();
    assert_eq!(pages(&world), [Some("a1".into()), Some("b1".into())]);
    assert_ne!(world.live("site/a/built"), world.live("site/b/built"), "`a` was built again");
    world.assert_ledger_verifies();
}

#[test]
fn a_component_whose_live_files_are_gone_joins_the_release() {
    let world = world();
    world.github().artifacts.clear();
    world.ship([("a/page", "a2")]);
    assert_eq!(pages(&world), [Some("a2".into()), Some("b1".into())]);
    assert_eq!(world.live("site/a/built"), world.live("site/b/built"));
}

#[test]
fn the_commit_of_a_kept_build_is_not_the_identity_of_the_new_release() {
    let world = world();
    let run = world.open_pr([("a/page", "stale")]).run();
    run.approved().release().assert_outcome("rolled_back").assert_reason("identity_failed");
    assert_eq!(pages(&world), [Some("a1".into()), Some("b1".into())]);
}

#[test]
fn components_that_were_released_apart_through_a_shared_step_are_promoted_together() {
    let config = format!(
        "{CONFIG}  production: {{requires: sandbox, deploy: [{{argv: [cp, -R, out, __TARGET__/production]}}]}}\n"
    );
    let world = world_of(&config, SYNC);
    world.protect("production", &["rita"]);
    world.push_run("main").to("production").approved().release().assert_outcome("released");
    for file in ["a/page", "a/built", "b/page", "b/built"] {
        assert_eq!(world.live(&format!("production/{file}")).unwrap(), world.live(&format!("site/{file}")).unwrap());
    }
    world.assert_ledger_verifies();
}

#[test]
fn every_component_is_probed_at_the_address_that_the_shared_step_captured_last() {
    let steps = "
    url: __SITE__/$(FOLDER)
    deploy: [{argv: ['true'], components: [a]}, {argv: [./sync], capture: {FOLDER: 'folder=(.+)'}}]
    verify:
      integrity:
        - {url: $(SENTINEL_URL)/a, from: out/a, components: [a], timeout_seconds: 1}
        - {url: $(SENTINEL_URL)/b, from: out/b, components: [b], timeout_seconds: 1}
";
    let config = format!("{}{steps}", &CONFIG[..CONFIG.find("\n    deploy:").unwrap()]);
    let moving = "#!/bin/sh\nrm -rf __TARGET__/copy-*\ncp -R out __TARGET__/copy-$$\necho folder=copy-$$\n! grep -q bad a/page\n";
    let world = world_of(&config, moving);
    watch(&world).run().assert_outcome("in_sync");

    let report = world.open_pr([("a/page", "bad")]).run().approved().release();
    let url = report.assert_outcome("rolled_back").output("url");
    assert_eq!(world.live(&format!("{}/a/page", url.rsplit('/').next().unwrap())).unwrap(), "a1");
    watch(&world).run().assert_outcome("in_sync");
    world.assert_ledger_verifies();
}

/// Returns the configuration with these steps, and a probe for each component below the captured folder.
fn with_captured_folder(deploy: &str) -> String {
    let probe = |name: &str| {
        format!("{{url: __SITE__/$(FOLDER)/{name}, from: out/{name}, components: [{name}], timeout_seconds: 1}}")
    };
    let start = &CONFIG[..CONFIG.find("    deploy:").unwrap()];
    format!("{start}    deploy: {deploy}\n    verify: {{integrity: [{}, {}]}}\n", probe("a"), probe("b"))
}

#[test]
fn a_component_keeps_its_address_if_its_own_later_step_did_not_run() {
    let config = with_captured_folder(
        "[{argv: [./sync], capture: {FOLDER: 'folder=(.+)'}}, {argv: [./sync, a], components: [a]}, \
          {argv: [./sync, b], components: [b]}]",
    );
    let script = "#!/bin/sh\n[ -n \"$1\" ] || { mkdir __TARGET__/copy-$$; echo folder=copy-$$; exit; }\n\
                  cp -R out/$1 __TARGET__/$FOLDER/\n! grep -q bad $1/page\n";
    let world = world_of(&config, script);
    watch(&world).run().assert_outcome("in_sync");
    world.open_pr([("a/page", "bad")]).run().approved().release().assert_outcome("rolled_back");
    watch(&world).run().assert_outcome("in_sync");
}

#[test]
fn a_component_follows_an_address_that_only_its_own_probe_uses() {
    let config = with_captured_folder("[{argv: [./sync], capture: {FOLDER: 'folder=(.+)'}}]");
    let config = config.replace("__SITE__/$(FOLDER)/b", "__SITE__/b");
    let script = "#!/bin/sh\nrm -rf __TARGET__/copy-*\ncp -R out __TARGET__/copy-$$\ncp -R out/b __TARGET__\necho folder=copy-$$\n";
    watch(&world_of(&config, script)).run().assert_outcome("in_sync");
}
