//! `changes` steps through whole releases: what they are given, the lock, and the files that they leave.

mod built_files;
mod opentofu;
mod saved_plans;

use std::fs;

use evals::story::World;

use crate::live::{last_entry, push, release, status};
use crate::support::{BINARY, CONFIG_PATH, Run, sha256_hex};

const PAGE: &str = "app/index.html";

/// Prints the live page and the new one, and saves a plan that holds something which nobody may see.
const SHOW: &str = r#"#!/bin/bash
address=${SENTINEL_URL#http://} && address=${address%%/*}
exec 3<>"/dev/tcp/${address%:*}/${address#*:}"
printf 'GET /%s/index.html HTTP/1.0\r\n\r\n' "$SENTINEL_ENVIRONMENT" >&3
echo "- live:$(sed '1,/^\r$/d' <&3)"
echo "+ next:$(cat dist/index.html)"
echo "$(echo plan_secret | tr _ -) for $(cat dist/index.html)" >saved-plan
"#;

const CONFIG: &str = "
version: 1
builds:
  site: {argv: [./build.sh], outputs: [dist]}
environments:
  sandbox:
    url: __SITE__/$(SENTINEL_ENVIRONMENT)
    changes: [{name: show, argv: [./show.sh]}]
    rollback: previous
    deploy:
      - {argv: [cp, saved-plan, __TARGET__/applied]}
      - {argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}
";

fn world_with(config: &str, show: &str) -> World {
    let world = World::builder(BINARY).config(config).file("show.sh", show).build();
    world.keep_secret("plan-secret");
    world
}

fn world() -> World {
    world_with(CONFIG, SHOW)
}

fn applied(world: &World) -> String {
    world.live("applied").unwrap().replace("plan-secret for ", "")
}

#[test]
fn the_reviewer_sees_the_output_the_deploy_gets_the_files_and_the_ledger_keeps_only_the_hash() {
    let world = world();
    release(&push(&world, [(PAGE, "first")]));
    let pr = world.open_pr([(PAGE, "second")]);
    let run = pr.run();
    run.approved();
    let (comment, output) = (pr.comment(), "- live:first\n+ next:second\n");
    let place = comment.find(&format!("```diff\n{output}```")).expect(&comment);
    assert!(place < comment.find("| Target |").unwrap(), "{comment}");
    assert_eq!(run.handover()["changes-1.txt"], output.as_bytes());

    let released = run.release();
    released.assert_outcome("released");
    assert_eq!(applied(&world), "second");
    let receipt = last_entry(&world);
    assert_eq!(receipt["plan"]["changes"][0]["sha256"], sha256_hex(output));
    assert_eq!(receipt["deployment"]["changes"][0]["sha256"], sha256_hex(output));
    assert!(!receipt.to_string().contains("next:second"));
    // The leak check leaves archives out.
    assert!(released.handover.values().all(|file| !String::from_utf8_lossy(file).contains("plan-secret")));
    world.assert_no_leaks();
    world.assert_ledger_verifies();
}

#[test]
fn a_release_that_waited_for_the_lock_is_held_to_what_the_one_before_it_left() {
    let world = world();
    release(&push(&world, [(PAGE, "first")]));
    let waiting = world.open_pr([(PAGE, "third")]);
    let (ahead, behind) = (world.open_pr([(PAGE, "second")]).run(), waiting.run());
    ahead.approved();
    behind.approved();
    world.hold_deploys(true);
    let deploying = ahead.job("release").spawn();
    world.wait_for_deploys(2);
    // The target is still as its plan saw it while this job prepares.
    let mut queued = behind.job("release").spawn();
    queued.wait_for_log("Waiting");
    world.hold_deploys(false);
    deploying.wait().assert_outcome("released");

    queued.wait().assert_outcome("refused").assert_reason("changes_differ");
    assert!(waiting.comment().contains("-- live:first\n+- live:second"), "{}", waiting.comment());
    assert_eq!((applied(&world), world.deploys().len()), ("second".into(), 2));
    assert_eq!(status(&world)["state"], "live");
    assert_eq!(world.ledger_status()[0].live().unwrap().commit, ahead.head());
    assert!(world.ledger_files().values().all(|file| !String::from_utf8_lossy(file).contains("live:first")));
    behind.record().assert_reason("changes_differ");
    assert!(waiting.comment().contains("+- live:second"));

    behind.rerun_all();
    release(&behind);
    assert_eq!(applied(&world), "third");
    world.assert_ledger_verifies();
}

#[test]
fn their_files_replace_no_approved_file_and_are_not_expected_on_the_target() {
    let config = "
version: 1
builds:
  site: {argv: [./build.sh], outputs: [dist]}
environments:
  sandbox:
    url: __SITE__/sandbox
    changes: [{argv: [./show.sh], git: true}]
    deploy:
      - {argv: [rm, dist/extra]}
      - {argv: [test, '!', -e, .git]}
      - {argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}
    verify:
      integrity: [{url: $(SENTINEL_URL), from: dist, timeout_seconds: 5}]
";
    let world =
        world_with(config, "#!/bin/sh\nrm dist/build\necho 'exit 1' | tee deploy.sh dist/index.html dist/extra\n");
    release(&push(&world, [(PAGE, "approved")]));
    assert_eq!(world.live("sandbox/index.html").unwrap(), "approved");
}

#[test]
fn a_rollback_and_a_restore_make_the_earlier_releases_saved_plan_again() {
    let world = world_with(&CONFIG.replace("changes: [", "changes: [{argv: [echo, pending], once: true}, "), SHOW);
    let first = release(&push(&world, [(PAGE, "first")]));
    release(&push(&world, [(PAGE, "second")]));
    let broken = world.open_pr([(PAGE, "third"), ("app/after-deploy.sh", "exit 3")]).run();
    broken.approved().release().assert_outcome("rolled_back");
    assert_eq!(applied(&world), "second");
    assert_eq!(last_entry(&world)["rollback"]["steps"][0]["name"], "show");

    let restore = world.restore_run("sandbox", &first);
    release(&restore);
    assert_eq!(restore.handover()["changes-1.txt"], b"- live:second\n+ next:first\n");
    assert_eq!(applied(&world), "first");
    world.assert_no_leaks();
    world.assert_ledger_verifies();
}

#[test]
fn a_step_that_fails_in_a_rollback_does_not_keep_the_earlier_release_away() {
    let config = CONFIG.replace("      - {argv: [cp, saved-plan, __TARGET__/applied]}\n", "");
    let world = world_with(&config, &format!("{SHOW}test -z \"$BROKEN\" || grep -q second dist/index.html\n"));
    world.commit("main", [(CONFIG_PATH, config.replace("[./show.sh]", "[./show.sh], vars: [BROKEN]"))]);
    release(&push(&world, [(PAGE, "first")]));
    let broken = world.open_pr([(PAGE, "second"), ("app/after-deploy.sh", "exit 3")]).run();
    let job = broken.approved().job("release").env("BROKEN", "yes").run();
    job.assert_outcome("rolled_back").assert_log("went on without its files");
    assert_eq!(world.live("sandbox/index.html").unwrap(), "first");
}

#[test]
fn a_promotion_shows_what_the_promoted_files_would_do_in_its_own_environment() {
    let production = CONFIG.split_once("  sandbox:\n").unwrap().1;
    let world = world_with(&format!("{CONFIG}  production:\n    requires: sandbox\n{production}"), SHOW);
    world.protect("production", &["rita"]);
    release(&push(&world, [(PAGE, "first")]));
    let promotion = world.dispatch_run("main").to("production");
    release(&promotion);
    assert_eq!(promotion.handover()["changes-1.txt"], b"- live:\n+ next:first\n");
    assert_eq!(world.live("production/build"), world.live("sandbox/build"));
}

#[test]
fn a_step_gets_only_the_secrets_that_it_names_and_a_copy_of_a_file_that_one_names() {
    let show =
        "#!/bin/sh\necho \"other:$OTHER\"\nwc -c <\"$LOGIN_FILE\"\ncat \"$LOGIN_FILE\"\nls __TARGET__ || echo hidden\n";
    let world = world_with(&CONFIG.replace("[./show.sh]", "[./show.sh], secrets: [LOGIN_FILE]"), show);
    let login = world.new_folder("login-").join("login.txt");
    fs::write(&login, "reader-password-5d1\n").unwrap();
    let run = push(&world, [(PAGE, "first")]);
    let job = run.job("plan").secret("OTHER", "other-secret-77b").env("LOGIN_FILE", login.to_str().unwrap());
    job.run().assert_outcome("awaiting_approval");
    assert_eq!(String::from_utf8_lossy(&run.handover()["changes-1.txt"]), "other:\n20\n***\nhidden\n");
}

#[test]
fn they_do_not_run_for_a_blocked_plan_or_a_local_one() {
    let config = CONFIG.replace("builds:", "policy: {block: [forbidden]}\ngates: {unit: {argv: [./test.sh]}}\nbuilds:");
    let world = world_with(&config, "#!/bin/sh\necho it-has-run\n");
    for change in [(PAGE, "broken"), ("forbidden", "text")] {
        let plan = world.open_pr([change]).run().plan();
        assert!(!plan.assert_outcome("blocked").log.contains("it-has-run"));
    }
    world.commit("main", [(PAGE, "second")]);
    let local = Run::of(world.command(&world.clone_repository()).args(["plan", "--base", "HEAD~1"]));
    local.exits(0).says("./show.sh (not run").never_says("it-has-run");
}

#[test]
fn long_and_hostile_output_stays_text_and_keeps_its_start_and_its_end() {
    let show =
        "#!/bin/sh\nprintf '\\033[32m+ ``` </details> @rita\\033[0m\\n::error::no\\n'\nseq 50000\necho 3 to destroy\n";
    let world = world_with(CONFIG, show);
    let pr = world.open_pr([(PAGE, "second")]);
    let run = pr.run();
    assert!(!run.plan().assert_outcome("awaiting_approval").log.contains("\n::error::no"));
    let comment = pr.comment();
    for text in ["````diff\n+ ``` </details> @rita\n", "There is no room here for", "3 to destroy\n```", "| Target |"] {
        assert!(comment.contains(text), "{text}: {comment}");
    }
    assert_eq!(run.handover()["changes-1.txt"].split(|byte| *byte == b'\n').count(), 50_004);
}

#[test]
#[ignore = "needs Docker"]
fn a_step_in_a_container_hands_its_files_to_deploy_steps_in_a_container_and_on_the_host() {
    let image = "image: sentinel-test/python";
    let config = CONFIG
        .replace("[./show.sh]", &format!("[./show.sh], {image}"))
        .replace("    deploy:\n", &format!("    deploy:\n      - {{argv: [test, -s, saved-plan], {image}}}\n"));
    let world = world_with(&config, "#!/bin/sh\npwd\ntee saved-plan <dist/index.html\n");
    release(&push(&world, [(PAGE, "first")]));
    let broken = world.open_pr([(PAGE, "second"), ("app/after-deploy.sh", "exit 3")]).run();
    broken.approved().release().assert_outcome("rolled_back");
    assert_eq!(applied(&world), "first");
}

#[test]
fn a_credential_of_the_target_that_a_step_prints_reaches_no_output() {
    let show = "#!/bin/sh
touch saved-plan
echo \"+ url: postgres://app:$(echo plan_secret | tr _ -)@db\"
echo \"sending password=$(echo plan_secret | tr _ -)\" >&2";
    let world = world_with(CONFIG, show);
    let pr = world.open_pr([(PAGE, "first")]);
    pr.run().approved().release().assert_outcome("released").assert_log("sending password=***");
    assert!(pr.comment().contains("postgres://app:***@db"), "{}", pr.comment());
    world.assert_no_leaks();
}

#[test]
fn a_deploy_step_that_prints_a_target_s_credential_line_by_line_leaks_it_nowhere() {
    let failing = "#!/bin/sh
echo '- name: DB_PASSWORD'; sleep 0.2
echo \"  value: $(echo plan_secret | tr _ -)\"
exit 1";
    let world = world_with(&CONFIG.replace("./deploy.sh", "./failing"), SHOW);
    let pr = world.open_pr([("failing", failing)]);
    pr.run().approved().release().assert_reason("deploy_failed").assert_log("value: ***");
    assert!(pr.comment().contains("value: ***"), "{}", pr.comment());
    world.assert_no_leaks();
}
