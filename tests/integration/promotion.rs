//! From a pull request to production, and back.

use evals::story::{CONFIG_PATH, Merge, Pr, SAMPLE_CONFIG, World};

use crate::support::BINARY;

const PRODUCTION: &str = r#"
  production:
    url: __SITE__/production
    requires: sandbox
    deploy:
      - {argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}
    verify:
      integrity: [{url: "$(SENTINEL_URL)", from: dist}]
"#;
const FREEZE: &str = "    freeze: [{from: Mon, until: Sun, reason: the sale}]\n";

fn world() -> World {
    let world = World::builder(BINARY).config(&format!("{SAMPLE_CONFIG}{PRODUCTION}")).build();
    world.protect("production", &["rita"]);
    world
}

/// Returns the pull request and its production digest.
fn carry_to_production(world: &World, page: &str) -> (Pr, String) {
    let (pr, _) = world.ship([("app/index.html", page)]);
    pr.merge(Merge::Squash);
    let run = world.push_run("main").to("production");
    run.approved().release().assert_outcome("released");
    (pr, run.digest())
}

#[test]
fn a_change_goes_from_pull_request_through_sandbox_to_production_with_the_same_built_files() {
    let world = world();
    let (pr, digest) = carry_to_production(&world, "second");

    assert_eq!(world.live("production/index.html").unwrap(), "second");
    assert_eq!(world.live("production/build").unwrap(), world.live("sandbox/build").unwrap());
    let receipts = world.receipts();
    let of = |environment: &str| receipts.iter().find(|receipt| receipt["environment"] == environment).unwrap();
    let (sandbox, production) = (of("sandbox"), of("production"));
    assert_ne!(sandbox["commit"], production["commit"]);
    assert_ne!(sandbox["digest"], digest);
    assert_eq!(production["plan"]["intent"]["digest"], sandbox["digest"]);
    let comments = pr.comments();
    assert_eq!(comments.len(), 2);
    assert!(comments[1].contains("Released") && comments[1].contains(&digest) && comments[1].contains("Promotes"));

    world.push_run("main").to("production").plan().assert_outcome("nothing_to_release");
    world.assert_ledger_verifies();
}

#[test]
fn the_release_before_is_restored_during_a_freeze() {
    let world = world();
    let (_, good) = carry_to_production(&world, "good");
    let good_build = world.live("production/build");
    carry_to_production(&world, "bad");
    world.commit("main", [(CONFIG_PATH, format!("{SAMPLE_CONFIG}{PRODUCTION}{FREEZE}").as_str())]);
    world.ship([("app/index.html", "held")]).0.merge(Merge::Squash);
    world.dispatch_run("main").to("production").plan().assert_reason("frozen").assert_log("the sale");

    let unapproved = world.dispatch_run("main").to("production").with_input("restore", &good[..12]);
    unapproved.plan().assert_outcome("awaiting_approval");
    unapproved.release().assert_reason("approval_missing");
    let restore = world.dispatch_run("main").to("production").with_input("restore", &good);
    restore.approved().release().assert_outcome("released");
    restore.record().assert_outcome("released").assert_exit(0);

    assert_eq!(world.live("production/index.html").unwrap(), "good");
    assert_eq!(world.live("production/build"), good_build);
    assert_eq!(world.receipts().iter().filter(|receipt| receipt["plan"]["intent"]["digest"] == good).count(), 2);
    world.assert_ledger_verifies();
}

#[test]
fn a_branch_is_scoped_against_what_is_live_and_an_older_run_never_overwrites_a_newer() {
    let world = World::new(BINARY);
    world.push_run("main").approved().release().assert_outcome("released");
    world.commit("main", [("app/a.html", "a")]);
    let older = world.push_run("main");
    world.commit("main", [("app/b.html", "b")]);
    let newer = world.push_run("main");
    older.approved();
    newer.approved();
    let paths: Vec<_> =
        newer.plan_json()["scope"]["files"].as_array().unwrap().iter().map(|file| file["path"].clone()).collect();
    assert_eq!(paths, ["app/a.html", "app/b.html"]);

    newer.release().assert_outcome("released");
    older.release().assert_outcome("refused").assert_reason("superseded");
    assert_eq!(world.live("sandbox/b.html").unwrap(), "b");
}

#[test]
fn two_pushes_that_wait_together_are_released_in_order() {
    let world = World::new(BINARY);
    world.push_run("main").approved().release().assert_outcome("released");
    let runs = ["a", "b"].map(|page| {
        world.commit("main", [("app/index.html", page)]);
        let run = world.push_run("main");
        run.approved();
        run
    });
    for run in &runs {
        run.release().assert_outcome("released");
    }
    assert_eq!(world.live("sandbox/index.html").unwrap(), "b");
}

#[test]
fn a_change_to_ignored_paths_needs_no_second_release_before_a_promotion() {
    let world = world();
    world.ship([("app/index.html", "second")]).0.merge(Merge::Commit);
    world.commit("main", [("docs/note.md", "later")]);
    world.push_run("main").plan().assert_outcome("nothing_to_release");
    world.dispatch_run("main").plan().assert_outcome("nothing_to_release");
    world.push_run("main").to("production").approved().release().assert_outcome("released");
    assert_eq!(world.live("production/build"), world.live("sandbox/build"));
}

#[test]
fn built_files_that_are_gone_are_made_again_in_sandbox_and_never_for_production() {
    let world = world();
    world.ship([("app/index.html", "second")]).0.merge(Merge::Squash);
    world.github().artifacts.clear();
    world.push_run("main").to("production").plan().assert_reason("earlier_build_unavailable");

    world.dispatch_run("main").approved().release().assert_outcome("released");
    world.dispatch_run("main").to("production").approved().release().assert_outcome("released");
    assert_eq!(world.live("production/build").unwrap(), world.live("sandbox/build").unwrap());
}

#[test]
fn a_build_that_was_made_with_another_value_of_a_variable_is_not_promoted() {
    let config = SAMPLE_CONFIG.replace("[./build.sh]", "[./build.sh], vars: [API_URL, GITHUB_RUN_ID, FTP_PROXY]");
    let world = World::builder(BINARY).config(&format!("{config}{PRODUCTION}")).build();
    world.protect("production", &["rita"]);
    let pr = world.open_pr([("app/index.html", "second")]);
    let proxy = "http://user:guessable@127.0.0.1:9";
    pr.run()
        .with_env("API_URL", "https://test.example")
        .with_env("FTP_PROXY", proxy)
        .approved()
        .release()
        .assert_outcome("released");
    pr.merge(Merge::Squash);

    let promotion = || world.push_run("main").to("production");
    let differing = promotion().with_env("API_URL", "https://live.example");
    differing
        .plan()
        .assert_outcome("blocked")
        .assert_reason("promotion_missing")
        .assert_log("another value of `API_URL`");
    differing.record().assert_outcome("blocked");
    promotion().with_env("API_URL", "https://test.example").plan().assert_outcome("awaiting_approval");
    // A job that builds nothing need not have the variable.
    promotion().plan().assert_outcome("awaiting_approval");
    for private in ["test.example", &evals::sha256(proxy)] {
        assert!(!world.ledger_files().values().any(|file| String::from_utf8_lossy(file).contains(private)));
    }
}

#[test]
fn promoting_the_same_files_again_is_not_proved_by_the_commit_that_they_were_built_from() {
    let probe = "identity: [{url: $(SENTINEL_URL)/built-from, timeout_seconds: 5}]";
    let production = PRODUCTION.replace(r#"integrity: [{url: "$(SENTINEL_URL)", from: dist}]"#, probe);
    let build = "#!/bin/sh\ncp -R app dist\necho $SENTINEL_COMMIT >dist/built-from\n";
    let world = World::builder(BINARY).config(&format!("{SAMPLE_CONFIG}{production}")).file("build.sh", build).build();
    world.protect("production", &["rita"]);
    let (_, first) = carry_to_production(&world, "second");
    let again = world.dispatch_run("main").to("production").with_input("redeploy", "true");
    again.approved().release().assert_outcome("released").assert_log("identity not checked");

    let checked = |digest: &str| {
        let receipt = world.receipts().into_iter().find(|receipt| receipt["digest"] == digest).unwrap();
        receipt["verification"]["checked"].clone()
    };
    assert_eq!([checked(&first), checked(&again.digest())], [1, 0]);
}
