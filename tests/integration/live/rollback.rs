//! A rollback returns the target to its state just before the release, or says that it could not.

use std::path::PathBuf;
use std::process::Command;

use evals::story::{CONFIG_PATH, Commit, Report, World};

use super::{
    FAILS_LATE, SHARED_STEP, assert_pages_are_live, push, release, renamed_script, sample_with, status, two_components,
};
use crate::support::{BINARY, Run};

/// Keeps numbered revisions as Helm does. An `invalid` page fails before it makes one, and `rollback` goes to the
/// revision before the newest, whether or not the failed upgrade made any.
const REVISIONS: &str = r#"#!/bin/sh
set -eu
mkdir -p __TARGET__/revisions __TARGET__/sandbox
newest=$(ls __TARGET__/revisions | wc -l)
next=__TARGET__/revisions/$((newest + 1))
if [ "$1" = upgrade ]; then
  if grep invalid app/index.html; then exit 1; fi
  echo "$(cat app/index.html) $SENTINEL_COMMIT" >"$next"
else
  cp "__TARGET__/revisions/$((newest - 1))" "$next"
fi
cp "$next" __TARGET__/sandbox/index.html
! grep failing "$next"
"#;
const IDENTITY: &str = "identity: [{url: __SITE__/sandbox/index.html, timeout_seconds: 2}]";
const HEALTH: &str = "health: [{url: __SITE__/sandbox/index.html, successes: 1}]";

/// Notes each run, and refuses to take the schema back, as migration tools do.
const MIGRATE: &str = r#"#!/bin/sh
set -eu
wanted=$(cat app/schema)
echo "$wanted" >>__TARGET__/migrations.log
[ "$wanted" -ge "$(sort -n __TARGET__/migrations.log | tail -n 1)" ]
"#;

#[test]
fn a_shared_step_goes_back_to_the_newest_release_that_ran_it() {
    let world = two_components(SHARED_STEP);
    release(&world.push_run("main"));
    release(&push(&world, [("a/page", "a1")]));
    release(&push(&world, [("b/page", "b1")]));

    push(&world, [("a/page", "failing")]).approved().release().assert_outcome("rolled_back");
    assert_pages_are_live(&world, ["a1", "b1"]);
}

/// Returns a world that has released `first` and then `second` with a step that has an `undo`.
fn world_with_revisions(probe: &str) -> World {
    let step = "{argv: [./revisions, upgrade], undo: [./revisions, rollback]}";
    let config = format!("version: 1\nenvironments: {{sandbox: {{deploy: [{step}], verify: {{{probe}}}}}}}\n");
    let world = World::builder(BINARY).config(&config).file("revisions", REVISIONS).build();
    for page in ["first", "second"] {
        release(&push(&world, [("app/index.html", page)]));
    }
    world
}

#[test]
fn an_undo_that_goes_back_too_far_is_followed_by_the_last_verified_release() {
    for probe in [HEALTH, IDENTITY] {
        let world = world_with_revisions(probe);
        let verified = world.live("sandbox/index.html");
        push(&world, [("app/index.html", "invalid")]).approved().release().assert_outcome("rolled_back");
        assert_eq!(world.live("sandbox/index.html"), verified, "with {probe}");
        assert_eq!(status(&world)["state"], "live");
    }
}

#[test]
fn an_undo_is_enough_once_identity_finds_the_earlier_release() {
    let world = world_with_revisions(IDENTITY);
    let verified = world.live("sandbox/index.html");
    push(&world, [("app/index.html", "failing")]).approved().release().assert_outcome("rolled_back");
    assert_eq!(world.live("revisions/4"), verified);
    assert_eq!(world.live("revisions/5"), None);
}

#[test]
fn an_undo_that_nothing_confirms_is_a_failure_when_the_earlier_files_are_gone() {
    let identity = r#"identity: [{url: "$(SENTINEL_URL)/version", timeout_seconds: 5}]"#;
    let config = sample_with(&[("argv: [./deploy.sh]", "argv: [./deploy.sh], undo: ['true']"), (identity, HEALTH)]);
    let world = World::builder(BINARY).config(&config).build();
    release(&world.push_run("main"));
    world.github().artifacts.clear();

    push(&world, [FAILS_LATE]).approved().release().assert_outcome("failed");
    assert_eq!(status(&world)["state"], "unknown");
}

#[test]
fn a_rollback_uses_the_earlier_release_s_own_steps_and_builds() {
    let add_a_build = |_: &World| {
        let build = "builds:\n  manual: {argv: [cp, -R, app, manual], outputs: [manual]}\n";
        let step = "    deploy:\n      - {argv: [cp, -R, manual, __TARGET__]}\n";
        Commit::new().file(CONFIG_PATH, sample_with(&[("builds:\n", build), ("    deploy:\n", step)]))
    };
    let changes: [&dyn Fn(&World) -> Commit; 2] = [&renamed_script, &add_a_build];
    for change in changes {
        let world = World::new(BINARY);
        release(&world.push_run("main"));
        let before = [world.live("sandbox/version"), world.live("sandbox/build")];

        let run = push(&world, change(&world).file(FAILS_LATE.0, FAILS_LATE.1));
        run.approved().release().assert_outcome("rolled_back");
        assert_eq!([world.live("sandbox/version"), world.live("sandbox/build")], before);
    }
}

/// Releases schema 1, and then fails the deploy that follows the migration to schema 2.
fn fail_after_a_migration(migration: &str) -> (World, Report) {
    let config = sample_with(&[("    deploy:\n", &format!("    deploy:\n      - {migration}\n"))]);
    let world = World::builder(BINARY).config(&config).file("migrate", MIGRATE).file("app/schema", "1").build();
    release(&world.push_run("main"));
    let failed = push(&world, [("app/schema", "2"), FAILS_LATE]).approved().release();
    (world, failed)
}

#[test]
fn a_step_that_refuses_to_run_again_gets_a_message_that_names_once() {
    let (world, failed) = fail_after_a_migration("{argv: [./migrate]}");
    failed.assert_outcome("failed").assert_log("once: true");
    assert_eq!(status(&world)["state"], "unknown");
}

#[test]
fn a_once_step_is_left_out_of_a_rollback() {
    let (world, failed) = fail_after_a_migration("{argv: [./migrate], once: true}");
    failed.assert_outcome("rolled_back");
    assert_eq!(world.live("migrations.log").unwrap(), "1\n2");
    assert_eq!(world.live("sandbox/schema").unwrap(), "1");
}

/// A tmpfs that is unmounted with the test.
struct SmallDisk(PathBuf);

impl SmallDisk {
    fn mount(folder: PathBuf, size: &str) -> Self {
        let size = format!("size={size}");
        Run::of(Command::new("mount").args(["-t", "tmpfs", "-o", &size, "tmpfs"]).arg(&folder)).exits(0);
        Self(folder)
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).output();
    }
}

#[test]
#[ignore = "needs root, to mount a small disk"]
fn a_disk_without_room_for_the_earlier_files_refuses_before_the_grant_is_spent() {
    // These files take 2 MB in their archive, which fits, and 8 MB once they are unpacked, which does not.
    let many_files =
        "#!/bin/sh\ncp -R app dist\nfor name in $(seq \"$(cat app/count)\"); do echo >\"dist/$name\"; done\n";
    let world = World::builder(BINARY).file("build.sh", many_files).build();
    release(&push(&world, [("app/count", "2000")]));
    let disk = SmallDisk::mount(world.new_folder("disk-"), "6m");
    let scratch = disk.0.to_str().unwrap();

    let run = push(&world, [("app/count", "1"), FAILS_LATE]);
    let refused = run.approved().job("release").env("RUNNER_TEMP", scratch).env("TMPDIR", scratch).run();
    refused.assert_outcome("refused").assert_reason("rollback_unavailable");
    let labels = Vec::from_iter(world.ledger_entries().iter().map(|entry| entry.label()));
    assert_eq!(labels, ["started", "released", "refused"]);
    assert_eq!(world.deploys().len(), 1);
}
