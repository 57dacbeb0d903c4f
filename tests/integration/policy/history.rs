//! Credentials that one commit of a change adds and a later one removes.

use evals::story::{Commit, Merge, World};
use serde_json::{Value, json};

use super::credentials::token;
use super::{NONE, findings, forked, plan};
use crate::live::raises;
use crate::support::BINARY;

const RULE: &str = "credential_in_history";

fn in_history(path: &str) -> String {
    format!("REVIEW {RULE} {path}")
}

#[test]
fn one_that_was_removed_is_reported_once_with_its_commit_and_is_never_repeated() {
    let repo = forked("gates: {history: {argv: [git, log, --patch], git: true}}", |_| {});
    let added = repo.write("settings", format!("{}\n{}\n", token(1), token(2))).commit("Add");
    repo.write("settings", format!("# edited\n{}\n", token(1))).commit("Edit");
    repo.rename("settings", "moved").commit("Move");
    assert_eq!(findings(repo.write("moved", "from the environment")), [in_history("settings")]);
    plan(&repo).says(&format!("Commit {} added a credential to this file (a GitHub token, and 1 more)", &added[..12]));
    repo.run(&["plan", "--base", "main"]).never_says(&token(1)[4..]).never_says(&token(2)[4..]);
}

#[test]
fn one_that_the_head_still_has_only_blocks() {
    let repo = forked("", |_| {});
    repo.write("first", token(1)).commit("Add");
    repo.remove("first").write("second", format!("token = {}", token(1)));
    assert_eq!(findings(&repo), ["BLOCK added_credential second:1"]);
}

#[test]
fn one_that_the_base_had_or_that_is_listed_as_test_data_is_not_reported() {
    let old = |note: &str| format!("{}\n{note}\n", token(1));
    let repo = forked("policy: {allow_credentials: [fixtures]}", |repo| {
        repo.write("edited", old("")).write("put-back", token(2));
    });
    repo.write("edited", old("a note")).remove("put-back").write("fixtures/gone", token(3)).commit("First");
    repo.write("put-back", token(2)).write("misplaced", token(4)).commit("Second");
    repo.remove("edited").remove("fixtures/gone").rename("misplaced", "fixtures/placed");
    assert_eq!(findings(&repo), NONE);
}

#[test]
fn a_merge_answers_only_for_what_it_wrote_itself() {
    let repo = forked("", |_| {});
    repo.write("own", "work").commit("Work");
    let branch = repo.git(&["branch", "--show-current"]);
    repo.switch("main").write("theirs", token(1)).commit("Their own");
    repo.switch(branch.trim()).git(&["merge", "--no-commit", "main"]);
    repo.write("slipped-in", token(2)).commit("Merge");
    assert_eq!(findings(repo.remove("theirs").remove("slipped-in")), [in_history("slipped-in")]);
}

#[test]
fn turning_off_either_rule_turns_it_off() {
    for rule in [RULE, "added_credential"] {
        let repo = forked(&format!("policy: {{disable: [{rule}]}}"), |_| {});
        repo.write("settings", token(1)).commit("Add");
        assert_eq!(findings(repo.write("settings", "none")), NONE);
    }
}

#[test]
fn a_blocked_pull_request_that_removes_it_is_released_with_the_finding_which_no_plan_can_hide() {
    let world = World::new(BINARY);
    world.keep_secret(&token(1));
    let pr = world.open_pr([("app/settings", token(1))]);
    pr.run().plan().assert_reason("policy_blocked");
    world.commit("main", [("app/other", "from the base")]);
    pr.update_branch("alice");
    pr.push([("app/settings", "none")]);

    let forged = pr.run();
    assert!(raises(forged.plan().assert_outcome("awaiting_approval"), RULE));
    forged.forge_plan(|plan| plan["findings"] = json!([]));
    forged.approve();
    forged.release().assert_reason("plan_mismatch");

    pr.run().approved().release().assert_outcome("released");
    assert!(pr.comment().contains(RULE));
    pr.merge(Merge::Squash);
}

#[test]
fn the_commits_of_a_push_are_searched_too() {
    let world = World::new(BINARY);
    crate::live::release(&world.push_run("main"));
    world.commit("main", Commit::new().file("app/settings", token(1)));
    world.commit("main", Commit::new().file("app/settings", "none"));
    let run = world.push_run("main");
    run.approved().release().assert_outcome("released");
    let findings = run.plan_json()["findings"].clone();
    let places = Vec::from_iter(findings.as_array().unwrap().iter().map(|it| json!([it["rule"], it["path"]])));
    assert_eq!(Value::from(places), json!([[RULE, "app/settings"]]));
}

#[test]
fn a_merge_of_very_many_branches_is_read() {
    let repo = forked("", |_| {});
    let tip = repo.write("settings", token(1)).commit("Add");
    let tree = format!("{tip}^{{tree}}");
    let side =
        |number: usize| repo.git(&["commit-tree", &tree, "-p", &tip, "-m", &number.to_string()]).trim().to_owned();
    let sides = Vec::from_iter((0..30).map(side));
    let parents = sides.iter().flat_map(|side| ["-p", side]);
    let merge = repo.git(&Vec::from_iter(["commit-tree", &tree, "-m", "Merge"].into_iter().chain(parents)));
    repo.git(&["reset", "--hard", merge.trim()]);
    assert_eq!(findings(repo.write("settings", "none")), [in_history("settings")]);
}

#[test]
fn commits_beyond_the_limit_are_reported_as_not_searched() {
    let repo = forked("policy: {disable: [behind_base]}", |_| {});
    let branch = repo.git(&["branch", "--show-current"]);
    repo.extend(branch.trim(), 1001);
    assert_eq!(super::listed(&plan(&repo)), NONE);
    repo.extend(branch.trim(), 1);
    plan(&repo).says("the older ones were not searched");
}
