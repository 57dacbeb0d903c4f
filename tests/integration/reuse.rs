//! A gate's result is taken from the ledger when its inputs are the same, and only then.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use evals::story::{CONFIG_PATH, Merge, Run, SAMPLE_CONFIG, World};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::BINARY;

const PAGE: (&str, &str) = ("app/page.html", "page");
const SAMPLE_GATE: &str = "  unit: {argv: [./test.sh]}\n";
const PRODUCTION: &str = "  production:
    requires: sandbox
    deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]
";
const COMPONENTS: &str = "components: {app: {paths: [app]}, api: {paths: [api]}}\n";
/// The second gate fails unless the job's variable `LUCK` is set.
const FLAKY: &str = "  unit: {argv: [./test.sh]}\n  flaky: {argv: [printenv, LUCK], vars: [LUCK]}\n";

fn config_with(gates: &str) -> String {
    format!("{}{PRODUCTION}", SAMPLE_CONFIG.replace(SAMPLE_GATE, gates))
}

fn world_of(config: &str, files: &[(&str, &str)]) -> World {
    let builder = World::builder(BINARY).config(config);
    let world = files.iter().fold(builder, |builder, (path, text)| builder.file(path, text)).build();
    world.protect("production", &["rita"]);
    world
}

/// Returns the gates whose results the run's plan took from a receipt.
fn reused(run: &Run) -> Vec<String> {
    let gates = run.plan_json()["gates"].as_array().unwrap().clone();
    let reused = gates.iter().filter(|gate| !gate["reused_from"].is_null());
    reused.map(|gate| gate["name"].as_str().unwrap().to_owned()).collect()
}

/// Releases a pull request to the sandbox, merges it, and returns the run that would promote it.
fn promotion(world: &World) -> Run {
    world.ship([PAGE]).0.merge(Merge::Squash);
    world.push_run("main").to("production")
}

#[test]
fn a_promotion_takes_the_result_from_the_sandboxs_receipt_and_says_so() {
    let world = world_of(&config_with(SAMPLE_GATE), &[]);
    let (pr, sandbox) = world.ship([PAGE]);
    assert!(reused(&sandbox).is_empty());
    pr.merge(Merge::Squash);

    let run = world.push_run("main").to("production");
    run.plan().assert_outcome("awaiting_approval").assert_log("unit: passed earlier with the same inputs (receipt 2)");
    let gate = &run.plan_json()["gates"][0];
    assert_eq!(gate["reused_from"]["digest"], sandbox.digest());
    assert_eq!(gate["reused_from"]["ran_at"], sandbox.plan_json()["created_at"]);
    assert!(!run.handover().keys().any(|path| path.starts_with("logs/")), "no step has run");
    run.approve();
    run.release().assert_outcome("released");

    let comment = pr.comments().pop().unwrap();
    assert!(
        comment.contains("1 reused from an earlier plan") && comment.contains("reused from receipt 2"),
        "{comment}"
    );
    let shown = String::from_utf8(world.ledger(&["show", &run.digest()]).stdout).unwrap();
    assert!(shown.contains("reused from receipt 2"), "{shown}");
    world.assert_ledger_verifies();
}

#[test]
fn a_gate_runs_again_if_it_has_the_network_opts_out_or_could_read_a_value_that_differs() {
    let gates = "  plain: {argv: [./test.sh]}
  online: {argv: [./test.sh], network: true}
  always: {argv: [./test.sh], reuse: false}
  outside: {check: lint}
  history: {argv: [./test.sh], git: true}
  commit: {argv: [echo, $(SENTINEL_COMMIT)]}
  inline: {argv: [printenv, SENTINEL_ENVIRONMENT]}
  script: {argv: [./smoke.sh]}
  variable: {argv: [./test.sh], vars: [FLAVOUR]}
  built: {argv: [./test.sh], needs: [site]}
";
    let world = world_of(&config_with(gates), &[("smoke.sh", "#!/bin/sh\necho \"$SENTINEL_URL\"\n")]);
    let pr = world.open_pr([PAGE]);
    let head = pr.head();
    world.github().add_check(&head, "lint", Some("success"));
    pr.run().approved().release().assert_outcome("released");
    let merged = pr.merge(Merge::Squash);
    world.github().add_check(&merged, "lint", Some("success"));

    let run = world.push_run("main").to("production").with_env("FLAVOUR", "mint");
    run.approved().release().assert_outcome("released");
    assert_eq!(reused(&run), ["plain", "built"]);
}

#[test]
fn a_value_that_a_test_file_reads_ties_the_result_to_it() {
    let checks = "[ \"$SENTINEL_ENVIRONMENT\" != production ]\n";
    // The last of these is a file that a build names too.
    for path in ["tests/checks.sh", "docs/checks.sh", "shared.sh"] {
        let config = config_with(SAMPLE_GATE).replace("[./build.sh]", "[./build.sh, shared.sh]");
        let world = world_of(&config, &[("test.sh", &format!("#!/bin/sh\n. ./{path}\n")), (path, checks)]);
        promotion(&world).plan().assert_reason("gate_failed");
    }
}

#[test]
fn a_gate_whose_pass_could_be_reused_for_another_environment_cannot_see_which_this_is() {
    let gates = "  hidden: {argv: [./peek]}
  named: {argv: [./peek], env: {TARGET: $(SENTINEL_ENVIRONMENT)}}
  always: {argv: [./peek], reuse: false}
  script: {argv: [sh, .github/workflows/peek.sh]}
";
    // No search of the files finds this name, just as none finds one in an image or an installed package.
    let peek = [
        ("peek", "#!/bin/sh\nwhat=ENVIRONMENT\necho \"sees [$(printenv SENTINEL_$what)]\"\n"),
        (".github/workflows/peek.sh", "echo \"sees [$SENTINEL_ENVIRONMENT]\"\n"),
    ];
    let seen = |config: &str| {
        let run = world_of(config, &peek).open_pr([PAGE]).run();
        run.plan().assert_outcome("awaiting_approval");
        let handover = run.handover();
        ["hidden", "named", "always", "script"].map(|gate| {
            let (_, log) = handover.iter().find(|(path, _)| path.starts_with("logs/") && path.contains(gate)).unwrap();
            String::from_utf8_lossy(log).contains("sees [sandbox]")
        })
    };
    assert_eq!(seen(&config_with(gates)), [false, true, true, true]);
    assert_eq!(seen(&SAMPLE_CONFIG.replace(SAMPLE_GATE, gates)), [true; 4], "there is only one environment");
}

#[test]
fn a_workflows_value_counts_although_no_file_names_it() {
    let world = world_of(&format!("values: {{TF_VAR_size: '[a-z]+'}}\n{}", config_with(SAMPLE_GATE)), &[]);
    let pr = world.open_pr([PAGE]);
    pr.run().with_input("values", "TF_VAR_size=small").approved().release().assert_outcome("released");
    pr.merge(Merge::Squash);
    for (size, expected) in [("small", vec!["unit"]), ("large", vec![])] {
        let run = world.push_run("main").to("production").with_input("values", &format!("TF_VAR_size={size}"));
        run.plan().assert_outcome("awaiting_approval");
        assert_eq!(reused(&run), expected);
    }
}

#[test]
fn another_tree_definition_or_toolchain_and_redeploy_each_run_the_gate() {
    let config = config_with(SAMPLE_GATE);
    let world = world_of(&config, &[]);
    let (pr, _) = world.ship([PAGE]);
    let plan_of = |run: Run| {
        run.plan().assert_exit(0);
        assert_eq!(run.plan_json()["gates"][0]["status"], "passed");
        reused(&run)
    };
    pr.push_empty_commits(1);
    assert_eq!(plan_of(pr.run()), ["unit"]);
    assert!(plan_of(pr.run().with_env("ImageVersion", "20270101.1")).is_empty());
    assert!(plan_of(pr.run().with_input("redeploy", "true")).is_empty());

    world.commit("main", [(CONFIG_PATH, config.replace("[./test.sh]", "[./test.sh, --all]"))]);
    assert!(plan_of(pr.run()).is_empty());
    world.commit("main", [(CONFIG_PATH, config)]);
    assert_eq!(plan_of(pr.run()), ["unit"]);
    pr.push([("docs/guide.md", "an ignored file is still part of the tree")]);
    assert!(plan_of(pr.run()).is_empty());
}

#[test]
fn a_gate_with_components_is_reused_until_they_or_its_own_script_change() {
    let gates =
        "  app: {argv: [sh, docs/check.sh], components: [app]}\n  api: {argv: [./test.sh], components: [api]}\n";
    let files = [("docs/check.sh", "true\n"), ("api/main.py", "1")];
    let world = world_of(&format!("{COMPONENTS}{}", config_with(gates)), &files);
    let (pr, _) = world.ship([PAGE, ("api/main.py", "2")]);

    pr.push([("api/main.py", "3")]);
    let run = pr.run();
    run.approved().release().assert_outcome("released");
    assert_eq!(reused(&run), ["app"]);

    pr.push([("docs/check.sh", "false\n")]);
    pr.run().plan().assert_reason("gate_failed");
}

#[test]
fn a_gate_with_components_runs_again_when_a_folder_that_it_names_changes() {
    let gates = "  app: {argv: [ls, api/tests/], components: [app]}\n";
    let world = world_of(&format!("{COMPONENTS}{}", config_with(gates)), &[("api/tests/old.py", "1")]);
    let (pr, _) = world.ship([PAGE, ("api/main.py", "2")]);

    for (path, expected) in [("api/main.py", vec!["app"]), ("api/tests/new.py", vec![])] {
        pr.push([(path, "3")]);
        let run = pr.run();
        run.plan().assert_outcome("awaiting_approval");
        assert_eq!(run.plan_json()["gates"][0]["status"], "passed");
        assert_eq!(reused(&run), expected, "after a change to {path}");
    }
}

#[test]
fn a_rerun_repeats_only_the_flaky_gate_and_its_release_hands_both_results_on() {
    let world = world_of(&config_with(FLAKY), &[]);
    let pr = world.open_pr([PAGE]);
    let run = pr.run();
    run.plan().assert_reason("gate_failed");
    let first_ran_at = run.plan_json()["created_at"].clone();
    run.record().assert_reason("gate_failed");

    // Another run cannot tell that the blocked plan was really made for this commit.
    let other = pr.run();
    other.plan().assert_reason("gate_failed");
    assert!(reused(&other).is_empty());

    run.rerun_all();
    let run = run.with_env("LUCK", "yes");
    run.approved().release().assert_outcome("released");
    assert_eq!(reused(&run), ["unit"]);

    pr.merge(Merge::Squash);
    let promotion = world.push_run("main").to("production").with_env("LUCK", "yes");
    promotion.approved().release().assert_outcome("released");
    assert_eq!(reused(&promotion), ["unit", "flaky"]);
    assert_eq!(promotion.plan_json()["gates"][0]["reused_from"]["ran_at"], first_ran_at);
    world.assert_ledger_verifies();
}

#[test]
fn a_result_is_reused_for_a_day() {
    for (hours, expected) in [(23, vec!["unit"]), (25, vec![])] {
        let world = world_of(&config_with(FLAKY), &[]);
        let run = world.open_pr([PAGE]).run();
        run.plan().assert_reason("gate_failed");
        run.forge_plan(|plan| plan["created_at"] = json!(Timestamp::now() - SignedDuration::from_hours(hours)));
        run.record().assert_reason("gate_failed");
        run.rerun_all();
        run.plan().assert_reason("gate_failed");
        assert_eq!(reused(&run), expected, "after {hours} hours");
    }
}

#[test]
fn a_result_that_turns_a_day_old_while_the_plan_job_runs_still_counts() {
    for (job_hours, is_released) in [(2, true), (8, false)] {
        let world = world_of(&config_with(FLAKY), &[]);
        let run = world.open_pr([PAGE]).run();
        run.plan().assert_reason("gate_failed");
        run.forge_plan(|plan| plan["created_at"] = json!(Timestamp::now() - SignedDuration::from_hours(23)));
        run.record().assert_reason("gate_failed");

        run.rerun_all();
        let run = run.with_env("LUCK", "yes");
        run.plan().assert_outcome("awaiting_approval");
        assert_eq!(reused(&run), ["unit"]);
        run.forge_plan(|plan| plan["created_at"] = json!(Timestamp::now() + SignedDuration::from_hours(job_hours)));
        run.approve();
        if is_released {
            run.release().assert_outcome("released");
        } else {
            run.release().assert_reason("plan_mismatch").assert_log("the result that it reuses for the gate `unit`");
        }
    }
}

#[test]
fn a_release_that_was_rolled_back_hands_nothing_on_to_another_run() {
    let world = world_of(&config_with(SAMPLE_GATE), &[]);
    world.ship([PAGE]).0.merge(Merge::Squash);
    let pr = world.open_pr([("app/after-deploy.sh", "exit 1\n")]);
    pr.run().approved().release().assert_outcome("rolled_back");
    let run = pr.run();
    run.plan().assert_outcome("awaiting_approval");
    assert!(reused(&run).is_empty());
}

#[test]
fn what_nobody_reviewed_counts_in_another_environment_only_for_the_same_tree() {
    let gates = "  app: {argv: [./test.sh], components: [app]}\n";
    let by_rules = "  sandbox:\n    approval: {by: rules, approvers: [rita], allow_unprotected: true}\n";
    let config = format!("{COMPONENTS}{}", config_with(gates).replace("  sandbox:\n", by_rules));
    let world = world_of(&config, &[("api/main.py", "1")]);
    world.protect("sandbox", &[]);
    let pr = world.open_pr([PAGE]);
    let run = pr.run();
    run.plan().assert_outcome("approved");
    run.release().assert_outcome("released");
    pr.merge(Merge::Squash);

    let reused_in_production = || {
        let run = world.push_run("main").to("production");
        run.plan().assert_outcome("awaiting_approval");
        reused(&run)
    };
    assert_eq!(reused_in_production(), ["app"]);
    world.commit("main", [("docs/news.md", "news")]);
    assert!(reused_in_production().is_empty());
}

#[test]
fn the_release_job_refuses_a_reused_result_that_the_ledger_does_not_bear_out() {
    let world = world_of(&config_with(SAMPLE_GATE), &[]);
    let honest = promotion(&world);
    honest.plan().assert_outcome("awaiting_approval");
    let reused_gate = honest.plan_json()["gates"][0].clone();
    let refuses = |run: &Run, forge: &dyn Fn(&mut Value)| {
        run.plan().assert_outcome("awaiting_approval");
        run.forge_plan(|plan| forge(&mut plan["gates"][0]));
        run.approve();
        run.release().assert_reason("plan_mismatch").assert_log("the result that it reuses for the gate `unit`");
    };

    let forgeries: [&dyn Fn(&mut Value); 4] = [
        &|gate| gate["reused_from"]["receipt"]["sequence"] = json!(1),
        &|gate| gate["reused_from"]["receipt"]["sequence"] = json!(99),
        &|gate| gate["reused_from"]["receipt"]["hash"] = json!("0".repeat(64)),
        &|gate| gate["inputs"]["runner"] = json!("0".repeat(64)),
    ];
    for forge in forgeries {
        refuses(&world.dispatch_run("main").to("production"), forge);
    }
    // This result is truly in its receipt, but it is for other files.
    refuses(&world.open_pr([("app/new.html", "new")]).run(), &|gate| *gate = reused_gate.clone());
    assert_eq!(world.deploys().len(), 1);
}

#[test]
fn the_record_job_checks_the_reused_results_of_a_plan_that_deploys_nothing() {
    let world = world_of(&config_with(SAMPLE_GATE), &[]);
    let (pr, _) = world.ship([PAGE]);
    pr.push_empty_commits(1);
    let run = pr.run();
    run.plan().assert_outcome("already_released");
    run.record().assert_outcome("already_released");
    let reused_gate = run.plan_json()["gates"][0].clone();
    assert_eq!(reused(&run), ["unit"]);

    pr.push([("docs/guide.md", "guide")]);
    let run = pr.run();
    run.plan().assert_outcome("already_released");
    run.forge_plan(|plan| plan["gates"][0] = reused_gate);
    run.record().assert_reason("plan_mismatch").assert_log("the result that it reuses for the gate `unit`");
}

#[test]
fn a_gate_that_kept_the_network_for_want_of_namespaces_runs_again() {
    let folder = tempfile::tempdir().unwrap();
    let confined = folder.path().join("confined");
    // The one namespace that is left is used up by becoming an ordinary user. Bash keeps the inputs' variables.
    let inner =
        r#"echo 1 >/proc/sys/user/max_user_namespaces && exec unshare --map-user=1001 --map-group=1001 "$0" "$@""#;
    fs::write(&confined, format!("#!/bin/bash\nexec unshare --map-root-user bash -c '{inner}' '{BINARY}' \"$@\"\n"))
        .unwrap();
    fs::set_permissions(&confined, Permissions::from_mode(0o755)).unwrap();
    let world = World::builder(confined).config(&config_with(SAMPLE_GATE)).build();
    world.protect("production", &["rita"]);

    let run = promotion(&world);
    run.plan().assert_outcome("awaiting_approval");
    assert!(reused(&run).is_empty());
}
