//! What proves that the target runs this release.

use axum::http::StatusCode;
use axum::response::IntoResponse;

use super::server::{Asked, Server};
use crate::deploy::{approved, receipt, world};

const OLD: &str = "1111111111111111111111111111111111111111";

fn version(asked: &Asked, is_new: bool) -> String {
    if is_new { asked.commit.clone() } else { OLD.into() }
}

#[test]
fn replicas_that_still_run_the_old_version_fail() {
    let is_new: [fn(usize) -> bool; 2] = [|turn| turn % 3 == 0, |turn| turn % 10 != 9];
    for is_new in is_new {
        let server = Server::answering(move |asked| version(asked, is_new(asked.before)).into_response());
        let (report, _) = server.release("{identity: [{url: $(SENTINEL_URL), timeout_seconds: 3}]}");
        report.assert_reason("identity_failed").assert_log("has not settled");
    }
}

#[test]
fn a_rolling_update_passes_once_its_last_old_replica_has_gone() {
    let server = Server::answering(|asked| version(asked, asked.before % 3 == 0 || asked.before > 30).into_response());
    server.release("{identity: [{url: $(SENTINEL_URL), interval_ms: 10}]}").0.assert_outcome("released");
    assert!(server.count("/") >= 30 + 64, "{}", server.count("/"));
}

#[test]
fn a_target_that_is_right_at_once_passes_without_a_pause() {
    let server = Server::answering(|asked| format!("v2.4.0-3-g{}", &asked.commit[..7]).into_response());
    // One pause would outlast the timeout.
    server.release("{identity: [{url: $(SENTINEL_URL), interval_ms: 3600000}]}").0.assert_outcome("released");
    assert_eq!(server.count("/"), 16);
}

#[test]
fn a_page_that_repeats_the_probe_s_url_or_header_proves_nothing_by_that() {
    let probes = [
        "url: '$(SENTINEL_URL)/version?fresh=$(SENTINEL_COMMIT)'",
        "url: $(SENTINEL_URL)/$(SENTINEL_DIGEST)/version, headers: {X-Wanted: $(SENTINEL_COMMIT)}",
    ];
    let site = |is_new| {
        Server::answering(move |asked| {
            let wanted = asked.headers.get("x-wanted");
            format!("page {}, wanted {wanted:?}, running {}", asked.path, version(asked, is_new)).into_response()
        })
    };
    for probe in probes {
        let (report, _) = site(false).release(&format!("{{identity: [{{{probe}, timeout_seconds: 3}}]}}"));
        report.assert_reason("identity_failed").assert_log("only by repeating what the probe sent");
    }
    site(true).release(&format!("{{identity: [{{{}}}]}}", probes.join("}, {"))).0.assert_outcome("released");
}

#[test]
fn an_address_that_only_this_release_has_passes_and_an_error_page_there_does_not() {
    let verify = "{identity: [{url: $(SENTINEL_URL)/$(SENTINEL_COMMIT), timeout_seconds: 5}]}";
    let deployed = Server::answering(|asked| {
        let is_known = asked.path.contains(&asked.commit);
        if is_known { asked.commit.clone() } else { format!("There is no page {}", asked.path) }.into_response()
    });
    deployed.release(verify).0.assert_outcome("released");
    let missing = Server::answering(|asked| (StatusCode::NOT_FOUND, asked.commit.clone()).into_response());
    missing.release(verify).0.assert_reason("identity_failed").assert_log("status 404");
}

#[test]
fn a_command_proves_nothing_by_printing_the_commit_that_it_was_given() {
    let files = [
        ("put", "#!/bin/sh\n[ -e app/stale ] || echo $SENTINEL_COMMIT >__TARGET__/version\n"),
        ("chatty", "#!/bin/sh\necho \"expecting $SENTINEL_COMMIT, or $1\"\necho \"found $(cat __TARGET__/version)\"\n"),
    ];
    let sandbox = "
deploy: [{argv: [./put]}]
verify:
  identity:
    - {argv: [./chatty, $(SENTINEL_DIGEST)], timeout_seconds: 5}
    - {argv: [grep, $(SENTINEL_COMMIT), __TARGET__/version]}";
    let world = world(sandbox, &files);
    world.ship([("app/index.html", "good")]);
    let report = approved(&world, [("app/stale", "")]).release();
    report.assert_outcome("rolled_back").assert_reason("identity_failed").assert_log("only by repeating");
}

#[test]
fn a_command_proves_nothing_by_an_echo_that_comes_before_a_check_of_something_else() {
    let probe = "#!/bin/sh\nset -e\necho \"want $SENTINEL_COMMIT\"\ntest -e image-$SENTINEL_COMMIT\necho running old\n";
    let files = [("put", "#!/bin/sh\ntouch image-$SENTINEL_COMMIT\n"), ("probe", probe)];
    let world = world("deploy: [{argv: [./put]}]\nverify: {identity: [{argv: [./probe], timeout_seconds: 5}]}", &files);
    let report = approved(&world, [("app/index.html", "good")]).release();
    report.assert_reason("identity_failed").assert_log("only by repeating");
}

#[test]
fn a_command_that_waits_for_the_commit_passes() {
    let waits = "#!/bin/sh\nuntil grep $SENTINEL_COMMIT __TARGET__/version; do sleep 1; done\n";
    let files = [("put", "#!/bin/sh\necho $SENTINEL_COMMIT >__TARGET__/version\n"), ("waits", waits)];
    let world = world("deploy: [{argv: [./put]}]\nverify: {identity: [{argv: [./waits]}]}", &files);
    approved(&world, [("app/index.html", "good")]).release().assert_outcome("released");
}

#[test]
fn a_command_that_reaches_old_replicas_fails() {
    let balanced = "#!/bin/sh\necho >>turns\n[ $(($(wc -l <turns) % 3)) = 0 ] || exec echo old\ncat version\n";
    let files = [("put", "#!/bin/sh\necho $SENTINEL_COMMIT >version\n"), ("balanced", balanced)];
    let verify = "{identity: [{argv: [./balanced], interval_ms: 10, timeout_seconds: 3}]}";
    let world = world(&format!("deploy: [{{argv: [./put]}}]\nverify: {verify}"), &files);
    approved(&world, [("app/index.html", "good")]).release().assert_reason("identity_failed");
}

#[test]
fn a_slow_command_that_has_met_an_old_replica_does_not_settle_on_a_few_answers() {
    // The control question is answered at once. The others go to an old replica, four times to a new one, and so on.
    let balanced = "#!/bin/sh\ngrep -q $SENTINEL_COMMIT version || exec echo old\necho >>turns\n\
                    [ $(($(wc -l <turns) % 5)) != 1 ] || exec echo old\n\
                    [ $(wc -l <turns) != 4 ] || sleep 10\ncat version\n";
    let files = [("put", "#!/bin/sh\necho $SENTINEL_COMMIT >version\n"), ("balanced", balanced)];
    let verify = "{identity: [{argv: [./balanced], interval_ms: 10, timeout_seconds: 12}]}";
    let world = world(&format!("deploy: [{{argv: [./put]}}]\nverify: {verify}"), &files);
    approved(&world, [("app/index.html", "good")]).release().assert_reason("identity_failed");
}

#[test]
fn a_commit_that_the_replaced_release_had_too_proves_nothing_and_a_digest_does() {
    let sandbox = "deploy: [{argv: [./publish], vars: [STUCK]}]
rollback: none
verify: {identity: [{url: __SITE__/version, timeout_seconds: 2}]}";
    let identity_after_redeploy = |version: &str, is_stuck: bool| {
        let publish = format!("#!/bin/sh\n[ -n \"$STUCK\" ] || echo {version} >__TARGET__/version\n");
        let world = world(sandbox, &[("publish", &publish)]);
        crate::live::release(&world.push_run("main"));
        let again = world.dispatch_run("main").with_input("redeploy", "true");
        let again = again.with_env("STUCK", if is_stuck { "yes" } else { "" });
        let outcome = again.approved().release().output("outcome").to_owned();
        let receipt = receipt(&world, &again);
        let mut dimensions = receipt["verification"]["dimensions"].as_array().unwrap().iter();
        let identity = dimensions.find(|result| result["dimension"] == "identity").unwrap();
        format!("{outcome}, {}", identity["status"].as_str().unwrap())
    };
    assert_eq!(identity_after_redeploy("$SENTINEL_COMMIT", true), "released, not_checked");
    assert_eq!(identity_after_redeploy("$SENTINEL_COMMIT $SENTINEL_DIGEST", true), "failed, failed");
    assert_eq!(identity_after_redeploy("$SENTINEL_COMMIT $SENTINEL_DIGEST", false), "released, passed");
}

#[test]
fn an_error_is_not_taken_for_a_target_that_reports_no_digest() {
    // Each release's first series has 16 answers, so the 33rd request is the first that asks for the digest.
    let server = Server::answering(|asked| match asked.before {
        32 => StatusCode::BAD_GATEWAY.into_response(),
        _ => asked.commit.clone().into_response(),
    });
    let world = server.world("{identity: [{url: $(SENTINEL_URL), interval_ms: 10}]}");
    server.report_commit(&world.branch("main").unwrap());
    crate::live::release(&world.push_run("main"));
    let again = world.dispatch_run("main").with_input("redeploy", "true");
    again.approved().release().assert_outcome("released").assert_log("identity not checked");
    assert_eq!(server.count("/"), 34);
}
