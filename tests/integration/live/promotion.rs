//! Production gets what sandbox verified, with today's builds, once it has really been live there.

use evals::story::{CONFIG_PATH, Merge, Report, Run, SAMPLE_CONFIG, World};

use super::clock::shift_ledger;
use super::{push, release, restore, sample_with};
use crate::support::BINARY;

const PRODUCTION: &str = "  production:
    requires: sandbox
    deploy:
      - {argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}
";
const SOAK: &str = "    soak_minutes: 1\n";
/// Writes its argument, or else the variable, to the file `baked`.
const BUILD: &str =
    "#!/bin/sh\ncp -R app dist\necho $$ >dist/build\necho \"${1-${SENTINEL_ENVIRONMENT-unset}}\" >dist/baked\n";

fn world_with(config: &str) -> World {
    let world = World::builder(BINARY).config(config).file("build.sh", BUILD).build();
    world.protect("production", &["rita"]);
    world
}

fn to_production(world: &World) -> Run {
    world.dispatch_run("main").to("production")
}

#[track_caller]
fn assert_not_promoted(plan: &Report) {
    plan.assert_outcome("blocked");
    assert!(plan.output("reason").starts_with("promotion_"), "{plan}");
}

#[test]
fn changed_builds_and_steps_go_through_sandbox_first() {
    let config = |mode: &str| {
        let build = format!("argv: [./build-in-mode], env: {{MODE: {mode}}}");
        // No source changes, not even if the configuration were counted as source.
        sample_with(&[("argv: [./build.sh]", &build), ("docs/**", ".github/**")]) + PRODUCTION
    };
    let world = world_with(&config("debug"));
    let scripts = [
        ("build-in-mode", "#!/bin/sh\n./build.sh \"$MODE\"\n"),
        ("migrate", "#!/bin/sh\necho \"$SENTINEL_ENVIRONMENT\" >>__TARGET__/migrations.log\n"),
    ];
    release(&push(&world, scripts));

    let with_migration = config("optimised").replace("    deploy:\n", "    deploy:\n      - {argv: [./migrate]}\n");
    let merged = push(&world, [(CONFIG_PATH, with_migration)]);
    assert_not_promoted(&to_production(&world).plan());
    release(&merged);
    release(&to_production(&world));
    assert_eq!(world.live("production/baked").unwrap(), "optimised");
    assert_eq!(world.live("migrations.log").unwrap(), "sandbox\nproduction");
}

#[test]
fn an_ignored_change_that_is_merged_in_between_does_not_stop_a_promotion() {
    for how in [Merge::Commit, Merge::Squash] {
        let world = world_with(&format!("{SAMPLE_CONFIG}{PRODUCTION}"));
        let (pull_request, _) = world.ship([("app/index.html", "second")]);
        world.open_pr([("docs/README.md", "Read me")]).merge(how);
        pull_request.merge(how);

        release(&world.push_run("main").to("production"));
        assert_eq!(world.live("production/build").unwrap(), world.live("sandbox/build").unwrap());
    }
}

#[test]
fn a_release_that_stays_live_has_soaked_once_the_time_is_up() {
    let world = world_with(&format!("{SAMPLE_CONFIG}{PRODUCTION}    soak_minutes: 60\n"));
    release(&world.push_run("main"));
    to_production(&world).plan().assert_reason("promotion_soaking");
    shift_ledger(&world, -61);
    release(&to_production(&world));
    world.assert_ledger_verifies();
}

#[test]
fn a_release_that_was_replaced_at_once_has_not_soaked() {
    let world = world_with(&format!("{SAMPLE_CONFIG}{PRODUCTION}{SOAK}"));
    release(&world.push_run("main"));
    world.ship([("app/index.html", "an open pull request")]);
    shift_ledger(&world, -61);
    assert_not_promoted(&to_production(&world).plan());
}

#[test]
fn a_release_that_was_restored_away_is_not_promoted() {
    for soak in [SOAK, ""] {
        let world = world_with(&format!("{SAMPLE_CONFIG}{PRODUCTION}{soak}"));
        let good = release(&world.push_run("main"));
        release(&push(&world, [("app/index.html", "bad")]));
        release(&restore(&world, &good));
        shift_ledger(&world, -61);
        assert_not_promoted(&to_production(&world).plan());
    }
}

#[test]
fn the_newer_build_is_promoted_though_the_older_ran_on_a_fast_clock() {
    let components = "components: {a: {paths: [app/a/**]}, b: {paths: [app/b/**]}}\n";
    let world = world_with(&format!("{SAMPLE_CONFIG}{PRODUCTION}{components}"));
    release(&push(&world, [("app/a/page", "a0"), ("app/b/page", "b0")]));
    shift_ledger(&world, 2);
    release(&push(&world, [("app/a/page", "a1")]));

    release(&to_production(&world));
    assert_eq!(world.live("production/a/page").unwrap(), "a1");
    assert_eq!(world.live("production/build").unwrap(), world.live("sandbox/build").unwrap());
}

/// Takes `main` through both environments with this build, and returns what each got as `baked`.
fn baked_by(build: &str) -> [String; 2] {
    let world = world_with(&(sample_with(&[("argv: [./build.sh]", build)]) + PRODUCTION));
    release(&world.push_run("main"));
    release(&to_production(&world));
    to_production(&world).plan().assert_outcome("nothing_to_release");
    ["sandbox", "production"].map(|environment| world.live(&format!("{environment}/baked")).unwrap())
}

#[test]
fn a_build_that_names_the_environment_is_made_for_each() {
    assert_eq!(baked_by("argv: [./build.sh, $(SENTINEL_ENVIRONMENT)]"), ["sandbox", "production"]);
}

#[test]
fn a_build_with_per_environment_is_made_for_each() {
    assert_eq!(baked_by("argv: [./build.sh], per_environment: true"), ["sandbox", "production"]);
}

#[test]
fn a_build_that_is_promoted_cannot_see_the_environment() {
    assert_eq!(baked_by("argv: [./build.sh]"), ["unset", "unset"]);
}
