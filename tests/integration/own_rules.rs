//! A change's own copy of the configuration is checked, and no merged copy can lock a repository out.

mod left_behind;
mod rules_changed;
mod withdrawal;

use evals::story::{CONFIG_PATH, Commit, Merge, NewPull, Report, SAMPLE_CONFIG, World};
use serde_json::json;

use crate::live::{raises, renamed_script, sample_with};
use crate::support::BINARY;

const PAGE: (&str, &str) = ("app/index.html", "second");
const UNIT_GATE: &str = "  unit: {argv: [./test.sh]}\n";
const FREEZE: &str = "    freeze: [{from: Mon, until: Sun}]\n";

fn config(text: &str) -> Commit {
    Commit::new().file(CONFIG_PATH, text)
}

fn misspelt() -> String {
    sample_with(&[("gates:", "gatse:")])
}

/// Returns the sample's configuration with one more gate, `extra`.
fn with_gate(definition: &str) -> String {
    sample_with(&[(UNIT_GATE, &format!("{UNIT_GATE}  extra: {definition}\n"))])
}

fn with_page(commit: Commit) -> Commit {
    commit.file(PAGE.0, PAGE.1)
}

/// Runs the plan and record jobs of a new pull request, which must both end with this outcome.
#[track_caller]
fn ends(world: &World, change: Commit, outcome: &str) -> Report {
    let run = world.open_pr(change).run();
    let plan = run.plan();
    plan.assert_outcome(outcome);
    run.record().assert_outcome(outcome).assert_exit(i32::from(outcome != "checked"));
    plan
}

#[test]
fn a_check_whose_job_runs_only_for_a_released_component_is_not_waited_for() {
    let merged =
        "version: 1\ncomponents: {api: {paths: [app]}}\nenvironments: {sandbox: {deploy: [{argv: ['true']}]}}\n";
    let world = World::builder(BINARY).config(merged).build();
    let own = config(&format!("{merged}gates: {{tests: {{check: Test api, components: [api], timeout_seconds: 1}}}}"));
    assert!(raises(&ends(&world, own.clone(), "checked"), "step_not_tried"));
    ends(&world, with_page(own), "blocked").assert_reason("gate_timed_out");
}

#[test]
fn an_invalid_copy_is_blocked_with_or_without_other_files() {
    let world = World::new(BINARY);
    for change in [config(&misspelt()), with_page(config(&misspelt()))] {
        ends(&world, change, "blocked").assert_reason("config_invalid").assert_log("did you mean `gates`?");
    }
    let cedar =
        config(&format!("{SAMPLE_CONFIG}agent: {{interventions: rules.cedar}}\n")).file("rules.cedar", "permit(");
    ends(&world, cedar, "blocked").assert_log("this is not Cedar");
}

#[test]
fn a_copy_that_the_workflow_still_needs_cannot_be_deleted_or_lose_its_environment() {
    let world = World::new(BINARY);
    ends(&world, Commit::new().remove(CONFIG_PATH), "blocked").assert_log("which the workflow still reads");
    let renamed = sample_with(&[("  sandbox:", "  staging:")]);
    ends(&world, config(&renamed), "blocked").assert_log("Renaming it needs two pull requests");

    let with_workflow = world.open_pr(config(&renamed).file(".github/workflows/release.yml", "name: Staging"));
    with_workflow.run().to("staging").plan().assert_outcome("error").assert_log("needs two pull requests");
    let respelt = Commit::new().remove(CONFIG_PATH).file(".github/release-sentinel.yaml", SAMPLE_CONFIG);
    ends(&world, respelt, "checked");
}

#[test]
fn an_added_or_altered_gate_or_build_must_pass() {
    let world = World::new(BINARY);
    let failing_gate = with_gate("{argv: [cat, absent-file]}");
    for change in [config(&failing_gate), with_page(config(&failing_gate))] {
        let plan = ends(&world, change, "blocked");
        plan.assert_reason("gate_failed").assert_log("own copy of the configuration does not pass");
        assert!(plan.summary.contains("cat: absent-file"), "{}", plan.summary);
    }
    ends(&world, config(&sample_with(&[("[dist]", "[public]")])), "blocked").assert_reason("build_failed");
    ends(&world, config(&with_gate("{argv: [test, -f, dist/build], needs: [site]}")), "checked");
}

#[test]
fn a_change_is_released_under_the_merged_copy_and_never_with_what_its_own_built() {
    let world = World::new(BINARY);
    let own = sample_with(&[("[./build.sh]", "[cp, -R, other, dist]")]);
    let run = world.open_pr(with_page(config(&own)).file("other/index.html", "from the own copy")).run();
    run.approved().release().assert_outcome("released");
    assert_eq!(world.live("sandbox/index.html").unwrap(), PAGE.1);
    let tried = &run.plan_json()["builds"][1];
    assert_eq!(
        [&tried["name"], &tried["status"], &tried["output"]],
        [&json!("site (as changed)"), &json!("passed"), &json!(null)]
    );
}

#[test]
fn a_change_of_only_the_configuration_repairs_any_merged_copy() {
    let broken_gate = with_gate("{argv: [./absent]}");
    let frozen = format!("{SAMPLE_CONFIG}{FREEZE}");
    let tiny_limit = format!("{SAMPLE_CONFIG}policy: {{max_lines: 0}}\n");
    let denies_all = format!("{SAMPLE_CONFIG}agent: {{interventions: none.cedar}}\n");
    let other_environment = sample_with(&[("  sandbox:", "  sandbx:")]);
    let world = World::builder(BINARY).file("none.cedar", "forbid(principal, action, resource);").build();
    for merged in [&misspelt(), "version: [", &broken_gate, &frozen, &tiny_limit, &denies_all, &other_environment] {
        world.commit("main", config(merged));
        ends(&world, config(SAMPLE_CONFIG), "checked");
    }
    world.commit("main", Commit::new().remove(CONFIG_PATH));
    ends(&world, config(SAMPLE_CONFIG), "checked");
    assert!(world.deploys().is_empty() && world.ledger_entries().is_empty());
}

#[test]
fn a_repository_with_an_invalid_copy_releases_again_after_the_repair() {
    let world = World::builder(BINARY).config(&misspelt()).build();
    let advice = "Repair it in a pull request that changes only that file";
    world.open_pr([PAGE]).run().plan().assert_reason("config_invalid").assert_log(advice);
    world.open_pr(with_page(config(SAMPLE_CONFIG))).run().plan().assert_reason("config_invalid").assert_log(advice);

    let from_fork = world.open_pr_with(NewPull { fork: true, ..NewPull::default() }, config(SAMPLE_CONFIG));
    let repair = world.open_pr(config(SAMPLE_CONFIG).file("docs/notes.md", "ignored"));
    for run in [from_fork.run(), repair.run(), repair.enqueue()] {
        run.plan().assert_outcome("checked");
        run.record().assert_outcome("checked").assert_exit(0);
    }
    assert!(repair.comment().contains("changes only the release rules"), "{}", repair.comment());
    repair.merge(Merge::Squash);
    world.ship([PAGE]);
}

#[test]
fn a_readable_block_list_holds_while_the_rest_is_invalid() {
    let world = World::new(BINARY);
    for merged in [SAMPLE_CONFIG, &misspelt()] {
        world.commit("main", config(&format!("{merged}policy: {{block: [.github]}}\n")));
        ends(&world, config(SAMPLE_CONFIG), "blocked").assert_reason("policy_blocked");
    }
}

#[test]
fn only_the_merged_copy_says_which_files_are_ignored() {
    let linked = Commit::new().symlink("app/about.html", "../docs/about.html").file("docs/about.html", "first");
    let world = World::new(BINARY);
    world.commit("main", linked);
    let commented = format!("{SAMPLE_CONFIG}# edited\n");
    ends(&world, config(&commented).file("docs/notes.md", "ignored"), "checked");

    let ignores_all = sample_with(&[("docs/**", "**")]);
    world.open_pr(with_page(config(&ignores_all))).run().plan().assert_outcome("awaiting_approval");
    let behind_a_link = world.open_pr(config(&commented).file("docs/about.html", "second")).run();
    assert_ne!(behind_a_link.plan().output("outcome"), "checked");
}

#[test]
fn a_change_that_is_only_behind_is_not_held_to_its_old_copy() {
    let world = World::builder(BINARY).config(&with_gate("{argv: [./absent]}")).build();
    let untouched = world.open_pr([PAGE]);
    let commented = world.open_pr(config(&format!("# edited\n{}", with_gate("{argv: [./absent]}"))));
    world.commit("main", config(SAMPLE_CONFIG));
    untouched.run().plan().assert_outcome("awaiting_approval");
    commented.run().plan().assert_outcome("checked");
}

#[test]
fn a_step_of_the_own_copy_gets_no_secret_or_variable_that_the_merged_copy_withholds() {
    let world = World::new(BINARY);
    for (keys, needed) in [
        ("vars: [PRIVATE]", "variable PRIVATE"),
        ("setup: [[printenv, PRIVATE]], setup_secrets: [PRIVATE]", "secret PRIVATE"),
    ] {
        let run = world.open_pr(config(&with_gate(&format!("{{argv: [./absent], {keys}}}")))).run();
        let plan = run.job("plan").secret("PRIVATE", "value-for-the-workflow-alone").run();
        plan.assert_outcome("checked").assert_log(needed);
        assert!(raises(&plan, "step_not_tried"), "{plan}");
    }
    let model = "agent: {model: m, provider: openai, base_url: \"__SITE__/v1\", key_secret: PRIVATE}\n";
    let run = world.open_pr(config(&format!("{SAMPLE_CONFIG}{model}"))).run();
    run.job("plan").secret("PRIVATE", "value-for-the-workflow-alone").run().assert_outcome("checked");
    world.assert_no_leaks();
}

#[test]
fn a_step_of_the_own_copy_is_tried_with_the_network() {
    let world = World::new(BINARY);
    // The stand-in answers this address with an error, which curl takes as success.
    let reach = format!("[curl, --silent, --noproxy, '*', '{}/from-the-own-copy']", world.github().urls.server);
    for keys in [format!("setup: [{reach}], argv: ['true']"), format!("network: true, argv: {reach}")] {
        let plan = ends(&world, config(&with_gate(&format!("{{{keys}}}"))), "checked");
        assert!(!raises(&plan, "step_not_tried"), "{plan}");
    }
    assert_eq!(world.requests().iter().filter(|request| request.path == "/from-the-own-copy").count(), 2);
    ends(&world, config(&with_gate("{setup: [['true']], argv: ['false']}")), "blocked").assert_reason("gate_failed");
}

#[test]
fn an_image_build_of_the_own_copy_gets_no_secret() {
    let world = World::new(BINARY);
    let own = sample_with(&[("builds:\n", "builds:\n  api: {dockerfile: Dockerfile, setup_secrets: [PRIVATE]}\n")]);
    let run = world.open_pr(config(&own)).run();
    let plan = run.job("plan").secret("PRIVATE", "value-for-the-workflow-alone").run();
    plan.assert_outcome("checked").assert_log("the secret PRIVATE");
    world.assert_no_leaks();
}

#[test]
fn the_steps_of_every_environment_that_the_own_copy_alters_must_be_able_to_run() {
    let world = World::new(BINARY);
    let with_production = |step: &str| format!("{SAMPLE_CONFIG}  production: {{deploy: [{step}]}}\n");
    let misspelt = sample_with(&[("./deploy.sh", "./depoly.sh")]);
    for (change, environment) in [
        (config(&misspelt), "sandbox"),
        (with_page(config(&misspelt)), "sandbox"),
        (config(&with_production("{argv: [./depoly.sh]}")), "production"),
    ] {
        let plan = ends(&world, change, "blocked");
        plan.assert_reason("deploy_cannot_run").assert_log(&format!("`{environment}` in this change's own copy"));
    }
    let forged = world.open_pr(config(&misspelt)).run();
    forged.plan();
    forged.forge_plan(|plan| plan["outcome"] = json!("checked"));
    forged.record().assert_exit(1);

    let runs_an_output = with_production("{argv: [./dist/bin/publish]}");
    ends(&world, config(&runs_an_output), "checked");
    world.commit("main", config(&runs_an_output));
    ends(&world, config(&runs_an_output.replace("[dist]", "[public]")), "blocked").assert_reason("deploy_cannot_run");

    // A fault that the default branch already has does not stop an edit of something else.
    let broken = with_production("{argv: [./depoly.sh]}");
    world.commit("main", config(&broken));
    ends(&world, config(&format!("{broken}# edited\n")), "checked");
}

#[test]
fn naming_a_source_file_as_the_cedar_file_does_not_exempt_its_change() {
    let permits = "permit(principal, action, resource);";
    let naming = |path: &str| config(&format!("{SAMPLE_CONFIG}agent: {{interventions: {path}}}\n"));
    let world = World::builder(BINARY).file("app/rules.cedar", permits).build();
    let edited = format!("// edited\n{permits}");
    let with_source = world.open_pr(naming("app/rules.cedar").file("app/rules.cedar", &edited));
    with_source.run().plan().assert_outcome("awaiting_approval");
    ends(&world, naming("app/rules.cedar"), "checked");
    ends(&world, naming("new.cedar").file("new.cedar", permits), "checked");

    world.commit("main", naming("app/rules.cedar"));
    ends(&world, Commit::new().file("app/rules.cedar", &edited), "checked");
}

#[test]
fn a_step_of_the_own_copy_leaves_no_cache() {
    let world = World::new(BINARY);
    let plan = ends(&world, config(&with_gate("{argv: [mkdir, kept], cache: [kept]}")), "checked");
    assert!(!plan.workspace.join(".sentinel-cache/gates.extra").exists());
}

#[test]
fn renaming_a_gate_s_script_takes_two_pull_requests_and_says_so() {
    let world = World::new(BINARY);
    let script = world.github().files("main").unwrap()["test.sh"].clone();
    let first = || config(&sample_with(&[("./test.sh", "./check.sh")])).file("check.sh", script.clone());
    let at_once = ends(&world, first().remove("test.sh"), "blocked");
    at_once
        .assert_reason("gate_could_not_start")
        .assert_log("edits `gates.unit`")
        .assert_log("needs two pull requests");

    world.ship(first()).0.merge(Merge::Squash);
    world.ship(Commit::new().remove("test.sh"));
}

#[test]
fn renaming_the_deploy_script_is_explained_before_the_review() {
    let world = World::new(BINARY);
    let plan = world.open_pr(renamed_script(&world)).run().plan();
    plan.assert_outcome("blocked").assert_log("edits `environments.sandbox`").assert_log("To rename a script");
}

#[test]
fn lifting_a_freeze_or_a_block_for_the_same_change_takes_two_pull_requests() {
    let world = World::new(BINARY);
    for (merged, key) in [(FREEZE, "environments.sandbox"), ("policy: {block: [app]}\n", "policy")] {
        world.commit("main", config(&format!("{SAMPLE_CONFIG}{merged}")));
        let plan = world.open_pr(with_page(config(SAMPLE_CONFIG))).run().plan();
        plan.assert_outcome("blocked").assert_log(&format!("edits `{key}`")).assert_log("needs two pull requests");
    }
}

#[test]
fn a_forged_plan_neither_passes_an_invalid_copy_nor_deploys_a_change_of_the_rules() {
    let world = World::new(BINARY);
    let forge = |change: Commit, outcome: &str| {
        let run = world.open_pr(change).run();
        run.plan();
        run.forge_plan(|plan| {
            plan["outcome"] = json!(outcome);
            plan["failure"] = json!(null);
            plan["verdict"] = json!("REVIEW");
        });
        run
    };
    forge(config(&misspelt()), "checked").record().assert_exit(1);
    for change in [with_page(config(&misspelt())), config(&format!("{SAMPLE_CONFIG}# edited\n"))] {
        let run = forge(change, "awaiting_approval");
        run.approve();
        run.release().assert_outcome("refused");
    }
    assert!(world.deploys().is_empty());
}
