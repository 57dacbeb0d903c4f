//! The main workflow under act, in which the plan action carries the caches and the handover.

use std::fs;
use std::path::Path;

use evals::story::World;

use super::{act, build_image, caches_of};
use crate::actions::pinned_actions;
use crate::support::{BINARY, project_path};

/// Its gate prints the pages that its cache has seen, adds its own, and fails for a page that says so.
const CONFIG: &str = r#"
version: 1
gates:
  pages: {IMAGE argv: [./check-page], cache: [kept]}
environments:
  sandbox:
    deploy: [{IMAGE argv: [cat, app/index.html], secrets: [DEPLOY_TOKEN]}]
"#;
const CHECK_PAGE: &str = "#!/bin/sh
mkdir -p kept && touch kept/pages
echo \"found [$(cat kept/pages)]\"
cat app/index.html >> kept/pages
! grep -q broken app/index.html
";

/// Plays a push that a gate blocks, the push that fixes it, a run that has nothing to do, and another push.
fn block_and_release(world: &World, our_action: &str, actions: &Path, platform: &str) {
    let workflow = world.new_folder("workflow-").join("release.yml");
    let text = fs::read_to_string(project_path("examples/workflow.yml")).unwrap();
    fs::write(&workflow, text.replace("OWNER/release-sentinel", our_action)).unwrap();
    let pr = world.open_pr([("app/index.html", "broken")]);
    let play = || act(world, &pr, &workflow, actions, platform).ran;
    let saved_caches = || fs::read_dir(caches_of(world)).unwrap().count();

    play().exits(1).says("found []").says("outcome=blocked");
    pr.push([("app/index.html", "mended")]);
    play()
        .exits(0)
        .says("found []")
        .says("its cache is not used")
        .says("Fetching the artifact")
        .says("outcome=released");
    assert_eq!(saved_caches(), 2);
    play().exits(0).says("outcome=already_released");
    assert_eq!(saved_caches(), 2, "a plan that ran no gate saved the caches again");
    pr.push([("app/index.html", "improved")]);
    play().exits(0).says("found [mended]").says("outcome=released");

    let receipts = world.receipts();
    assert_eq!(Vec::from_iter(receipts.iter().map(|receipt| &receipt["outcome"])), ["blocked", "released", "released"]);
    assert_eq!(receipts[2]["commit"], pr.head());
    world.assert_no_leaks();
    world.assert_ledger_verifies();
}

fn world(image_key: &str) -> World {
    World::builder(BINARY).config(&CONFIG.replace("IMAGE", image_key)).file("check-page", CHECK_PAGE).build()
}

#[test]
#[ignore = "needs Docker and act"]
fn the_container_actions_release_a_blocked_plan_s_fix_and_keep_its_caches() {
    let world = world("image: sentinel-test/base,");
    let actions = pinned_actions(&world, build_image(), Path::new("/dev/null"));
    block_and_release(&world, "OWNER/release-sentinel", &actions, "sentinel-test/base");
}

#[test]
#[ignore = "needs act"]
fn the_host_actions_release_a_blocked_plan_s_fix_and_keep_its_caches() {
    let world = world("");
    let actions = pinned_actions(&world, "unused", Path::new(BINARY));
    block_and_release(&world, "OWNER/release-sentinel/host", &actions, "-self-hosted");
}
