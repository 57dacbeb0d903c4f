//! A tag's release to an environment that requires another.

use evals::story::World;

use super::{NOTE_TAG, deployed_tags, push_tag, world_with};
use crate::live::release;

const PRODUCTION: &str =
    "  production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}\n";
const BUILD: &str =
    "#!/bin/sh\ncp -R app dist\ndate +%s%N >dist/build\nprintf %s \"${SENTINEL_TAG-unset}\" >dist/tag\n";

fn world(build_argv: &str) -> World {
    let world = world_with(&[("[./build.sh]", build_argv)], PRODUCTION);
    world.commit("main", [("build.sh", BUILD)]);
    world.protect("production", &["rita"]);
    world
}

#[test]
fn a_build_that_does_not_name_the_tag_cannot_see_it_and_is_promoted_under_any() {
    let world = world("[./build.sh]");
    release(&push_tag(&world, "v1-rc", "main"));
    release(&push_tag(&world, "v1", "main").to("production"));
    assert_eq!(world.live("production/build").unwrap(), world.live("sandbox/build").unwrap());
    assert_eq!(world.live("production/tag").unwrap(), "unset");
    assert_eq!(deployed_tags(&world, "production"), "[v1]");
}

#[test]
fn a_build_that_names_the_tag_is_promoted_only_under_that_tag() {
    let world = world("[./build.sh, $(SENTINEL_TAG)]");
    release(&push_tag(&world, "v1-rc", "main"));
    let run = push_tag(&world, "v1", "main");
    run.to("production").plan().assert_outcome("blocked").assert_reason("promotion_missing");

    release(&run);
    release(&run.to("production"));
    assert_eq!(world.live("production/build").unwrap(), world.live("sandbox/build").unwrap());
    assert_eq!(world.live("production/tag").unwrap(), "v1");
    world.assert_ledger_verifies();
}

#[test]
fn a_build_that_can_ask_git_for_its_version_is_promoted_only_under_the_same_tag() {
    let world = world("[./build.sh], git: true");
    release(&push_tag(&world, "v1-rc", "main"));
    let run = push_tag(&world, "v1", "main");
    run.to("production").plan().assert_outcome("blocked").assert_reason("promotion_missing");

    release(&run);
    release(&run.to("production"));
    assert_eq!(world.live("production/build").unwrap(), world.live("sandbox/build").unwrap());
}

#[test]
fn a_gate_whose_pass_could_be_reused_for_another_tag_cannot_see_this_one() {
    let world = world_with(&[("[./test.sh]", "[./peek]")], "");
    world.commit("main", [(NOTE_TAG.0, "")]);
    world.commit("main", [("peek", "#!/bin/sh\nwhat=TAG\necho \"sees [$(printenv SENTINEL_$what)]\"\n")]);
    push_tag(&world, "v1", "main")
        .plan()
        .assert_outcome("awaiting_approval")
        .assert_log("sees []")
        .assert_log("runs without SENTINEL_TAG");
    world.commit("main", [("peek", "#!/bin/sh\necho \"sees [$SENTINEL_TAG]\"\n")]);
    push_tag(&world, "v2", "main").plan().assert_outcome("awaiting_approval").assert_log("sees [v2]");
}
