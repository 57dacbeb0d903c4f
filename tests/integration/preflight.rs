//! What would fail after the review is found before it.

use evals::story::{Commit, Report};

use crate::deploy::world;
use crate::live::raises;

const PAGE: [(&str, &str); 1] = [("app/index.html", "new")];

fn plan(sandbox: &str, change: impl Into<Commit>) -> Report {
    world(sandbox, &[]).open_pr(change).run().plan()
}

#[test]
fn a_program_that_the_release_lacks_blocks_the_plan() {
    for (sandbox, says) in [
        ("deploy: [{argv: [./note]}, {argv: [./pubish]}]", "`deploy 2` runs `./pubish`, which is in neither"),
        ("deploy: [{argv: [python3, scripts/publish.py]}]", "runs `scripts/publish.py`"),
        ("deploy: [{argv: [./note], workdir: app}]", "runs `./note`"),
        ("deploy: [{argv: [./note], undo: [./take-back]}]", "The `undo` of `deploy 1` runs `./take-back`"),
        ("deploy: [{argv: [./note]}]\nverify: {behaviour: [{argv: [./smoke]}]}", "The behaviour probe runs `./smoke`"),
        ("deploy: [{argv: [dist/index.html]}]", "is not executable"),
        ("deploy: [{directory: __TARGET__/site, from: dist/www}]", "`from: dist/www` is not a folder"),
    ] {
        plan(sandbox, PAGE).assert_outcome("blocked").assert_reason("deploy_cannot_run").assert_log(says);
    }
}

#[test]
fn removing_a_step_s_program_names_the_two_pull_requests() {
    let report = plan("deploy: [{setup: [['true']], argv: [./note]}]", Commit::from(PAGE).remove("note"));
    report.assert_reason("deploy_cannot_run").assert_log("two pull requests");
}

#[test]
fn a_program_that_a_build_or_an_earlier_command_makes_is_released() {
    let install = "#!/bin/sh\nmkdir -p bin\ncp note bin/to''ol\ncp note fetched\n";
    let sandbox = "
deploy:
  - {argv: [dist/built, one]}
  - {setup: [[./install]], argv: [bin/tool, two]}
  - {argv: [./fetched, three]}
  - {setup: [[cp, note, copied]], argv: [./copied, four]}
  - {argv: [../note, five], workdir: app}";
    let world = world(sandbox, &[("install", install)]);
    let run = world.open_pr([("app/built", "#!/bin/sh\n./note $1\n")]).run();
    assert!(!raises(&run.plan(), "step_program_missing"));
    run.approve();
    run.release().assert_outcome("released");
    assert_eq!(world.live("notes").unwrap(), "one\ntwo\nthree\nfour\nfive");
}

#[test]
fn a_program_that_an_unreadable_command_might_make_is_shown_to_the_reviewer() {
    let report = plan("deploy: [{setup: [[make]], argv: [./tool]}]", PAGE);
    assert!(raises(report.assert_outcome("awaiting_approval"), "step_program_missing"));
}

#[test]
fn a_wildcard_that_no_shell_will_expand_is_found() {
    for argv in ["[cp, -R, 'dist/*', /srv]", "[rsync, --delete, 'dist/*', 'host:/srv']", "[rm, -rf, '/srv/none/*']"] {
        let report = plan(&format!("deploy: [{{argv: {argv}}}]"), PAGE);
        report.assert_outcome("blocked").assert_reason("deploy_cannot_run").assert_log("no shell will expand it");
    }
    let report = plan("deploy: [{argv: [./note, 'dist/*.html']}]", PAGE);
    assert!(raises(report.assert_outcome("awaiting_approval"), "wildcard_in_argv"));
}

#[test]
fn a_pattern_that_its_program_reads_is_no_fault() {
    let sandbox = "
deploy:
  - {argv: [aws, s3, sync, dist, 's3://site', --exclude, '*', --include, '*.html']}
  - {argv: [aws, cloudfront, create-invalidation, --paths, '/*']}
  - {argv: [rsync, -a, '--exclude=*.map', -f, '+ */', dist/, 'host:/srv']}
  - {argv: [python3, -m, twine, upload, 'dist/*']}
  - {argv: [./note, '*.example.com']}";
    assert!(!raises(plan(sandbox, PAGE).assert_outcome("awaiting_approval"), "wildcard_in_argv"));
}

#[test]
fn a_saved_plan_that_no_deploy_step_would_get_blocks_the_plan() {
    let changes = "{argv: [echo, -chdir=app, plan, -out=saved.tfplan]}";
    for (step, script, is_blocked) in [
        ("{argv: [make, deploy]}", "", true),
        ("{argv: [make, deploy], env: {PLAN: saved.tfplan}}", "", false),
        ("{argv: [make, tf-apply]}", "", false),
        ("{argv: [sh, app/up-$(SENTINEL_ENVIRONMENT)]}", "", false),
        ("{argv: [make, apply]}, {argv: [tofu, plan, -out, saved.tfplan]}, {argv: [make, deploy]}", "", true),
        ("{argv: [aws, s3, sync, ., 's3://apply.example.com']}", "", true),
        ("{argv: [sh, app/up]}", "echo tofu apply comes next\n./nested", true),
        ("{argv: [sh, app/up]}", "echo yes | tofu apply \"$FILE\"", false),
    ] {
        let report = plan(&format!("changes: [{changes}]\ndeploy: [{step}]"), [("app/up", script)]);
        if is_blocked {
            report.assert_reason("deploy_cannot_run").assert_log("`env: {PLAN: saved.tfplan}`");
        } else {
            report.assert_outcome("awaiting_approval");
        }
    }
}
