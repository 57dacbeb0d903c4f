//! What the probes of a live release are given when they are asked again.

use std::fs;

use evals::story::{CONFIG_PATH, Commit, Merge, World};

use super::{IDENTITY, change_by_hand, config, recorded, watch};
use crate::support::BINARY;

const TOKEN: &str = "the-probe-s-own-token";
const GUARDED_INTEGRITY: &str = "integrity: [{url: $(SENTINEL_URL), from: dist, timeout_seconds: 2, \
                                 headers: {X-Token: $(PROBE_TOKEN)}, secrets: [PROBE_TOKEN]}]";

fn ship_with_token(dimensions: &[&str]) -> World {
    let world = World::builder(BINARY).config(&config(dimensions)).build();
    let run = world.open_pr([("app/index.html", "approved")]).run();
    run.approved().job("release").secret("PROBE_TOKEN", TOKEN).run().assert_outcome("released");
    world
}

#[test]
fn a_probe_without_its_secret_is_not_checked_and_good_health_alone_is_not_in_sync() {
    let world = ship_with_token(&[GUARDED_INTEGRITY, "health: [{url: $(SENTINEL_URL), successes: 1}]"]);
    let report = watch(&world).run();
    report.assert_outcome("not_checked").assert_reason("nothing_compared").assert_exit(1);
    report.assert_log("integrity 1: not checked; it needs `PROBE_TOKEN`").assert_log("health 1: passed");
    watch(&world).secret("PROBE_TOKEN", TOKEN).run().assert_outcome("in_sync");

    world.commit("main", [(CONFIG_PATH, config(&[IDENTITY]).as_str())]);
    let report = watch(&world).secret("PROBE_TOKEN", TOKEN).run();
    report.assert_outcome("not_checked").assert_log("no probe in today's configuration names");
    world.assert_no_leaks();
}

#[test]
fn only_the_probe_that_found_the_drift_can_clear_it() {
    let world = ship_with_token(&[IDENTITY, GUARDED_INTEGRITY]);
    watch(&world).run().assert_outcome("not_checked").assert_log("identity 1: passed");
    change_by_hand(&world, "index.html", "defaced");
    watch(&world).secret("PROBE_TOKEN", TOKEN).run().assert_outcome("drifted");
    watch(&world).run().assert_outcome("drifted").assert_log("identity 1: passed");
    assert_eq!(recorded(&world), ["drifted"]);
}

#[test]
fn a_probe_is_the_release_s_own_and_gets_what_that_release_captured() {
    let config = config(&["identity: [{url: __SITE__/$(FOLDER)/version, timeout_seconds: 2}]"])
        .replace("secrets: [DEPLOY_TOKEN]}", "secrets: [DEPLOY_TOKEN], capture: {FOLDER: 'folder=(.+)'}}");
    let world = World::builder(BINARY).config(&config).build();
    world.ship([("app/after-deploy.sh", "mv \"$site\" \"$site-4711\" && echo folder=sandbox-4711")]);
    world.commit("main", [(CONFIG_PATH, config.replace("/version", "/moved").as_str())]);
    watch(&world).run().assert_outcome("in_sync").assert_log("/sandbox-4711/version reports the commit");
}

#[test]
fn a_command_runs_as_its_release_had_it_even_after_the_artifact_has_expired() {
    let listing = "#!/bin/sh\ncd __TARGET__/sandbox 2>/dev/null && sha256sum ./*\ntrue\n";
    let config = config(&["integrity: [{argv: [./list], from: dist, timeout_seconds: 3}]"]);
    let world = World::builder(BINARY).config(&config).file("list", listing).build();
    world.ship([("app/index.html", "approved")]);
    world.commit("main", [("list", "#!/bin/sh\nexit 1\n")]);
    world.expire_artifacts();
    watch(&world).run().assert_outcome("in_sync");

    let (site, away) = (world.target_dir().join("sandbox"), world.target_dir().join("away"));
    fs::rename(&site, &away).unwrap();
    watch(&world).run().assert_outcome("unreachable").assert_log("printed nothing");
    fs::rename(&away, &site).unwrap();
    change_by_hand(&world, "index.html", "defaced");
    watch(&world).run().assert_outcome("drifted").assert_log("\"index.html\" differs");
}

#[test]
fn a_command_that_has_found_drift_is_believed_although_its_last_try_is_cut_short() {
    let listing = "#!/bin/sh
cd __TARGET__/sandbox
[ ! -e ../slow ] || exec sleep 60
[ ! -e ../slow-next-time ] || touch ../slow
sha256sum ./*";
    let config = config(&["integrity: [{argv: [./list], from: dist, timeout_seconds: 4, interval_ms: 10}]"]);
    let world = World::builder(BINARY).config(&config).file("list", listing).build();
    world.ship([("app/index.html", "approved")]);
    change_by_hand(&world, "index.html", "defaced");
    change_by_hand(&world, "../slow-next-time", "");
    watch(&world).run().assert_outcome("drifted").assert_log("\"index.html\" differs");
}

#[test]
fn a_directory_step_is_compared_without_a_probe_on_its_own_machine_only() {
    let config = "version: 1\nenvironments: {sandbox: {deploy: [{directory: __TARGET__/sandbox, from: app}]}}\n";
    let world = World::builder(BINARY).config(config).build();
    world.ship([("app/index.html", "approved")]);
    change_by_hand(&world, "current/app.log", "running");
    watch(&world).run().assert_outcome("in_sync").assert_log("and also \"app.log\"");
    change_by_hand(&world, "current/shell.php", "added");
    watch(&world).env("RUNNER_ENVIRONMENT", "github-hosted").run().assert_outcome("not_checked");
    watch(&world).run().assert_outcome("drifted").assert_log("\"shell.php\" is not part of the release");
}

#[test]
fn code_or_settings_that_appear_among_a_service_s_own_files_are_drift_unless_a_deploy_step_wrote_them() {
    let config = "version: 1
components: {app: {paths: [app]}, other: {paths: [other]}}
environments:
  sandbox:
    deploy: [{directory: __TARGET__/sandbox, from: app, components: [app]}, {argv: [./configure]}]";
    let configure = "#!/bin/sh
live=__TARGET__/sandbox/current
mkdir -p $live/generated $live/uploads $live/var/cache
date | tee $live/.env $live/generated/routes.php $live/generated/$SENTINEL_COMMIT.php
[ ! -e other/bad ]";
    let world = World::builder(BINARY).config(config).file("configure", configure).build();
    world.commit("main", [("other/page", "first")]);
    let old_site = world.target_dir().join("old-site");
    fs::create_dir_all(&old_site).unwrap();
    fs::write(old_site.join("admin.php"), "from before any release").unwrap();
    let pr = world.open_pr([("app/index.html", "approved")]);
    pr.run().approved().release().assert_outcome("released");
    pr.merge(Merge::Squash);
    for data in ["uploads/photo.jpg", "var/cache/compiled.php", ".session"] {
        change_by_hand(&world, &format!("current/{data}"), "the service's");
    }
    watch(&world).run().assert_outcome("in_sync");
    world.open_pr([("other/bad", "")]).run().approved().release().assert_outcome("rolled_back");
    watch(&world).run().assert_outcome("in_sync");
    world.ship([("other/page", "second")]);
    watch(&world).run().assert_outcome("in_sync");

    change_by_hand(&world, "current/uploads/early.php", "planted before a later release");
    world.ship([("other/page", "third")]);
    watch(&world).run().assert_outcome("drifted").assert_log("\"uploads/early.php\" was added or edited while no");
    fs::remove_file(world.target_dir().join("sandbox/current/uploads/early.php")).unwrap();
    watch(&world).run().assert_outcome("in_sync");

    let moved = world.target_dir().join("sandbox/current/moved");
    fs::rename(old_site, &moved).unwrap();
    watch(&world).run().assert_outcome("drifted").assert_log("\"moved/admin.php\" was added");
    fs::remove_dir_all(moved).unwrap();

    for planted in [".htaccess", "uploads/shell.PHP", "generated/routes.php"] {
        change_by_hand(&world, &format!("current/{planted}"), "planted");
        watch(&world).run().assert_outcome("drifted").assert_log(&format!("{planted:?} was added or edited while no"));
    }
}

#[test]
fn a_list_that_is_too_long_for_one_request_is_sent_ahead_of_its_entry() {
    let config = "version: 1\nenvironments: {sandbox: {deploy: [{directory: __TARGET__/sandbox, from: app}]}}\n";
    let folder = vec!["long".repeat(50); 12].join("/");
    let files = (0..900).fold(Commit::new(), |commit, index| commit.file(format!("app/{folder}/{index}"), "text"));
    let world = World::builder(BINARY).config(config).build();
    world.commit("main", files);
    world.ship([("app/index.html", "approved")]);
    let requests = world.requests();
    assert_eq!(requests.iter().filter(|it| it.method == "POST" && it.path.ends_with("/git/blobs")).count(), 1);
    watch(&world).run().assert_outcome("in_sync").assert_log("(901 compared)");
    world.assert_ledger_verifies();
}

#[test]
fn after_a_rollback_the_probes_get_the_address_that_the_rollback_captured() {
    let config = "version: 1
environments:
  sandbox:
    url: __SITE__/$(FOLDER)
    deploy: [{argv: [./publish], capture: {FOLDER: 'folder=(.+)'}}]
    verify: {integrity: [{url: $(SENTINEL_URL), from: app, timeout_seconds: 2}]}";
    let publish =
        "#!/bin/sh\nrm -rf __TARGET__/copy-*\ncp -R app __TARGET__/copy-$$\necho folder=copy-$$\n[ ! -e app/bad ]\n";
    let world = World::builder(BINARY).config(config).file("publish", publish).build();
    world.ship([("app/index.html", "approved")]);
    for attempt in ["first", "second"] {
        let report = world.open_pr([("app/bad", attempt)]).run().approved().release();
        let url = report.assert_outcome("rolled_back").output("url");
        assert!(world.target_dir().join(url.rsplit('/').next().unwrap()).is_dir(), "{url}");
        watch(&world).run().assert_outcome("in_sync").assert_log(url);
    }
    world.assert_ledger_verifies();
}
