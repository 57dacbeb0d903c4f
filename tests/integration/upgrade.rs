//! Releases that the first version wrote can still be verified, rolled back to and restored.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use evals::story::{Commit, LEDGER_BRANCH, Run, World};
use serde_json::Value;

use crate::live::{raises, release, restore, status};
use crate::support::{self, BINARY, project_path};

/// The runs of the fixture's two releases.
const FIRST_RUN: u64 = 101;
const LIVE_RUN: u64 = 102;
const FIXTURE_ENTRIES: usize = 4;

fn fixture(path: &str) -> PathBuf {
    project_path("tests/fixtures/handover-format-1").join(path)
}

fn digest_of(run: u64) -> String {
    evals::sha256(fs::read(fixture(&format!("handovers/{run}/plan.json"))).unwrap())
}

/// Returns the mark by which a run's build differs from every other build of the same source.
fn build_of(run: u64) -> String {
    let mut tar = Command::new("tar");
    tar.arg("-xOf").arg(fixture(&format!("handovers/{run}/build-site.tar"))).arg("dist/build");
    support::Run::of(&mut tar).exits(0).stdout.trim_end().to_owned()
}

/// Returns a world with the fixture's history, ledger and artifacts.
fn upgraded_world() -> World {
    let world = World::new(BINARY);
    let mut import = Command::new("git");
    import.arg("--git-dir").arg(world.git_dir()).args(["fast-import", "--quiet", "--force"]);
    support::Run::of(import.stdin(File::open(fixture("main.fast-import")).unwrap())).exits(0);
    world.github().commit(LEDGER_BRANCH, Commit::of_folder(&fixture("ledger-branch")).unwrap()).unwrap();
    for id in [FIRST_RUN, LIVE_RUN] {
        world.push_run("main").edit(|run| run.id = id);
        let read = |name: &str| (name.to_owned(), fs::read(fixture(&format!("handovers/{id}/{name}"))).unwrap());
        let files = ["plan.json", "build-site.tar"].map(read).into();
        world.github().upload_artifact(id, &format!("handover-{}", &digest_of(id)[..12]), files).unwrap();
    }
    world
}

/// Tells the fixture's steps where the target is.
fn with_target(world: &World, run: Run) -> Run {
    let key = aws_lc_rs::signature::Ed25519KeyPair::generate().unwrap().to_pkcs8v1().unwrap();
    let key = pem::encode(&pem::Pem::new("PRIVATE KEY", key.as_ref()));
    run.with_env("TARGET", world.target_dir().to_str().unwrap()).with_env("SIGNING_KEY", &key)
}

#[track_caller]
fn assert_is_live(world: &World, run: u64, page: &str) {
    assert_eq!([world.live("site/a/page").unwrap(), world.live("site/build").unwrap()], [page, &build_of(run)]);
    assert_eq!(status(world)["state"], "live");
    let entries = world.ledger_files().into_iter().filter(|(path, _)| path.contains("/entries/"));
    let formats =
        Vec::from_iter(entries.map(|(_, bytes)| serde_json::from_slice::<Value>(&bytes).unwrap()["format"].take()));
    assert_eq!(formats[..=FIXTURE_ENTRIES], [1, 1, 1, 1, 2]);
    world.assert_ledger_verifies();
}

#[test]
fn the_ledger_verifies_with_its_signatures_and_names_the_handovers() {
    let world = upgraded_world();
    let verified = world.ledger(&["verify", "--json", "--key", fixture("signing-key.pub").to_str().unwrap()]);
    assert!(verified.status.success(), "{verified:?}");
    let report: Value = serde_json::from_slice(&verified.stdout).unwrap();
    assert_eq!([&report["entries"], &report["signatures"]["verified"]], [FIXTURE_ENTRIES, 2]);
    let status = status(&world);
    let live = status["components"].as_array().unwrap().iter().map(|component| &component["last_verified"]["digest"]);
    assert_eq!(Vec::from_iter(live), [&digest_of(LIVE_RUN), &digest_of(FIRST_RUN)]);
}

#[test]
fn a_failed_deploy_rolls_back_to_a_release_of_the_first_version() {
    let world = upgraded_world();
    let run = with_target(&world, world.open_pr([("a/page", "failing")]).run());
    run.approved().release().assert_outcome("rolled_back");
    assert_is_live(&world, LIVE_RUN, "a1");
}

#[test]
fn a_release_of_the_first_version_whose_artifact_is_gone_can_still_be_replaced() {
    let world = upgraded_world();
    world.expire_artifacts();
    let run = with_target(&world, world.open_pr([("a/page", "a2")]).run());
    assert!(raises(&run.plan(), "earlier_build_expired"));
    run.approve();
    run.release().assert_outcome("released");
    assert_eq!(world.live("site/a/page").unwrap(), "a2");
}

#[test]
fn a_release_of_the_first_version_is_restored_at_once() {
    let world = upgraded_world();
    release(&with_target(&world, restore(&world, &digest_of(FIRST_RUN))));
    assert_is_live(&world, FIRST_RUN, "a0");
}

#[test]
fn the_upgrade_costs_one_release_and_the_old_ones_can_be_restored_after_it() {
    let world = upgraded_world();
    release(&with_target(&world, world.dispatch_run("main")));
    assert_ne!(world.live("site/build").unwrap(), build_of(LIVE_RUN));
    world.dispatch_run("main").plan().assert_outcome("nothing_to_release");

    for (run, page) in [(LIVE_RUN, "a1"), (FIRST_RUN, "a0")] {
        release(&with_target(&world, restore(&world, &digest_of(run))));
        assert_is_live(&world, run, page);
    }
}

#[test]
fn a_waiting_plan_of_the_first_version_is_released_although_its_findings_have_other_words() {
    let earlier: Value = serde_json::from_slice(&fs::read(fixture("handovers/102/plan.json")).unwrap()).unwrap();
    let world = World::new(BINARY);
    for (format, reason) in [(2, "plan_mismatch"), (1, "")] {
        let run = world.open_pr([("test.sh", "#!/bin/sh\n")]).run();
        run.plan().assert_outcome("awaiting_approval");
        run.forge_plan(|plan| {
            plan["format"] = format.into();
            assert_eq!(plan["findings"][0]["rule"], earlier["findings"][0]["rule"]);
            for words in ["message", "remedy"] {
                plan["findings"][0][words] = earlier["findings"][0][words].clone();
            }
        });
        run.approve();
        assert_eq!(run.release().output("reason"), reason);
    }
}
