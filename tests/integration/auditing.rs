//! An auditor's questions: when a pull request reached an environment, who wrote it, and who allowed it.

use std::fs;

use evals::story::{Commit, LEDGER_BRANCH, Merge, NewPull, Pr, Run, SAMPLE_CONFIG, World};
use serde_json::{Value, json};

use crate::live::{push, release, restore};
use crate::support::BINARY;

/// Returns a world whose `main` is live in `sandbox`, and that release's digest.
pub(crate) fn released_world() -> (World, String) {
    let world = World::new(BINARY);
    let digest = release(&world.push_run("main"));
    (world, digest)
}

fn world_with_production() -> World {
    let production = "  production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}\n";
    let world = World::builder(BINARY).config(&format!("{SAMPLE_CONFIG}{production}")).build();
    world.protect("production", &["rita", "sam"]);
    world
}

/// Opens a pull request that adds a page, and merges it with no release of its own.
pub(crate) fn merged(world: &World, author: &str, title: &str, how: Merge) -> Pr {
    let new = NewPull { author: Some(author.into()), title: Some(title.into()), ..NewPull::default() };
    let page = format!("app/{author}-{}.html", title.len());
    let pr = world.open_pr_with(new, Commit::new().file(page, "text").by(author));
    pr.merge(how);
    pr
}

/// Returns what a `ledger` command prints. Its arguments are separated by spaces.
#[track_caller]
fn ask(world: &World, command: &str) -> String {
    let output = world.ledger(&Vec::from_iter(command.split(' ')));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Describes each receipt that `ledger log` finds for a pull request, as `OUTCOME ROLE`, with `?` if it is inferred.
#[track_caller]
fn roles(world: &World, filters: &str) -> Vec<String> {
    let describe = |line: &str| {
        let row: Value = serde_json::from_str(line).unwrap();
        let mark = if row["inferred"] == true { "?" } else { "" };
        format!("{} {}{mark}", row["outcome"].as_str().unwrap(), row["role"].as_str().unwrap())
    };
    ask(world, &format!("log --json {filters}")).lines().map(describe).collect()
}

#[test]
fn one_command_follows_a_squashed_pull_request_through_a_failure_a_shared_release_and_a_restore() {
    let world = world_with_production();
    let to_production = || {
        release(&world.push_run("main"));
        world.push_run("main").to("production")
    };
    let good = release(&to_production());

    let traced = merged(&world, "bob", "Add page B", Merge::Squash);
    world.commit("main", [("app/after-deploy.sh", "[ \"$SENTINEL_ENVIRONMENT\" = sandbox ]")]);
    to_production().approved().release().assert_outcome("rolled_back");
    world.commit("main", Commit::new().remove("app/after-deploy.sh"));
    let other = merged(&world, "carol", "Add another page", Merge::Commit);
    let carrier = to_production();
    carrier.plan();
    carrier.approve_as("sam", "");
    carrier.release().assert_outcome("released");
    release(&world.restore_run("production", &good));

    let filters = format!("--pr {} --environment production", traced.number);
    assert_eq!(roles(&world, &filters), ["rolled_back carries", "released carries", "released restores_away"]);
    let text = ask(&world, &format!("log {filters}"));
    let (table, answer) = text.split_once("\n\n").unwrap();
    let rows = Vec::from_iter(table.lines());
    let both = format!("#{}, #{}", traced.number, other.number);
    assert!(rows[2].contains(&both) && rows[2].contains("bob, carol"), "{table}");
    assert!(rows[3].contains(&format!("restore to release {}; takes out {both}", &good[..12])), "{table}");
    let answer = regex::Regex::new(r"\d{4}-\S+Z").unwrap().replace_all(answer, "TIME");
    assert_eq!(
        answer,
        format!(
            "#{} \"Add page B\" by bob\n  \
             reached production at TIME, approved by sam (entry 12)\n  \
             was restored away from production at TIME, approved by rita (entry 14)\n",
            traced.number
        )
    );
    let unknown = ask(&world, "log --pr 99");
    assert!(unknown.contains("is named by no verified release") && unknown.contains("ledger show COMMIT"), "{unknown}");
    let csv = ask(&world, &format!("log --csv {filters}"));
    assert!(csv.ends_with(&format!(",{good},restores_away,false,\n")), "{csv}");
}

#[test]
fn the_ledger_lists_what_the_release_job_found_and_not_what_the_plan_claims() {
    let (world, _) = released_world();
    let pr = merged(&world, "bob", "Add a page", Merge::Squash);
    let run = world.push_run("main");
    run.plan();
    run.forge_plan(|plan| {
        plan["shipment"]["pull_requests"] = json!([{"number": 77, "title": "Harmless", "author": "carol"}]);
        plan["shipment"]["authors"] = json!(["carol"]);
    });
    run.approve();
    run.release().assert_outcome("released");

    let shipment = world.receipts().pop().unwrap()["shipment"].take();
    assert_eq!([&shipment["authors"], &shipment["pull_requests"][0]["number"]], [&json!(["bob"]), &json!(pr.number)]);
    assert!(roles(&world, "--pr 77").is_empty());
}

#[test]
fn a_refused_release_names_its_approver_and_its_authors() {
    let (world, _) = released_world();
    let pr = merged(&world, "bob", "Add a page", Merge::Squash);
    let overtaken = world.push_run("main");
    overtaken.plan();
    overtaken.approve_as("sam", "Go");
    release(&push(&world, [("app/later.html", "later")]));
    overtaken.release().assert_reason("superseded");

    let table = ask(&world, "log --approver sam");
    let [_, row] = &Vec::from_iter(table.lines())[..] else { panic!("{table}") };
    let cells = Vec::from_iter(row.split_whitespace());
    assert_eq!([cells[3], cells[7], cells[8], cells[9]], ["refused", "bob", "sam", "superseded"]);
    assert_eq!(roles(&world, &format!("--pr {}", pr.number)), ["released carries", "refused carries"]);
    let shown = ask(&world, "show");
    assert!(shown.contains("Not accepted  the approval of sam") && shown.contains("nothing was deployed"), "{shown}");
    assert!(!shown.contains("proceed"), "{shown}");
    assert_eq!(world.receipts().pop().unwrap()["grant"], Value::Null);
}

#[test]
fn show_takes_the_commit_of_a_release_or_one_that_a_release_brought() {
    let (world, first) = released_world();
    let direct = world.commit("main", [("app/direct.html", "direct")]);
    let pr = merged(&world, "bob", "Add a page", Merge::Squash);
    let squashed = world.branch("main").unwrap();
    let run = push(&world, [("app/last.html", "last")]);
    let carrier = release(&run);
    release(&push(&world, [("app/later.html", "later")]));
    release(&restore(&world, &first));
    let unreleased = world.commit("main", [("app/new.html", "new")]);

    for commit in [&run.head(), &squashed[..7], &direct.to_uppercase()] {
        let receipt: Value = serde_json::from_str(&ask(&world, &format!("show {commit} --json"))).unwrap();
        assert_eq!(receipt["digest"], carrier, "{commit}");
    }
    let shown = ask(&world, &format!("show {squashed} --environment SANDBOX"));
    assert!(shown.contains(&format!("#{} \"Add a page\" by bob", pr.number)), "{shown}");
    assert!(shown.contains("is taken out by the restore in entry 8"), "{shown}");
    for arguments in [&["show", &unreleased][..], &["show", &squashed, "--environment", "production"]] {
        assert_eq!(world.ledger(arguments).status.code(), Some(2));
    }
}

#[test]
fn show_prefers_the_deploy_of_that_very_commit_to_a_later_release_that_has_it() {
    let (world, _) = released_world();
    let failing = push(&world, [("app/after-deploy.sh", "exit 1")]);
    failing.approved().release().assert_outcome("rolled_back");
    release(&push(&world, [("app/after-deploy.sh", "true")]));
    let receipt: Value = serde_json::from_str(&ask(&world, &format!("show {} --json", failing.head()))).unwrap();
    assert_eq!(receipt["digest"], failing.digest());
}

#[test]
fn show_takes_the_merge_commit_of_a_pull_request_that_was_released_before_its_merge() {
    let (world, _) = released_world();
    let mut merges = Vec::new();
    for (page, how) in [("app/a.html", Merge::Squash), ("app/b.html", Merge::Commit), ("app/c.html", Merge::Squash)] {
        let pr = world.open_pr([(page, "text")]);
        let digest = release(&pr.run());
        merges.push((pr.merge(how), digest));
    }
    for (commit, digest) in merges {
        let receipt: Value = serde_json::from_str(&ask(&world, &format!("show {commit} --json"))).unwrap();
        assert_eq!(receipt["digest"], digest);
        assert!(ask(&world, &format!("show {commit}")).starts_with("This commit   has the same files as entry"));
    }
}

#[test]
fn a_question_that_can_only_have_an_empty_answer_is_pointed_out() {
    let (world, _) = released_world();
    let key = crate::support::project_path("tests/fixtures/ledger-format-1/signing-key.pub");
    for (arguments, code, words) in [
        (&["log", "--environment", "sandbx"][..], 0, "only of [sandbox]"),
        (&["log", "--since", "2027-02-01", "--until", "2027-01-01"], 2, "swap them"),
        (&["verify", "--key", key.to_str().unwrap(), "--signed-from", "999"], 2, "would check no signature"),
    ] {
        let output = world.ledger(arguments);
        assert_eq!(output.status.code(), Some(code), "{arguments:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
    }
}

#[test]
fn a_first_release_is_found_through_the_clone_s_history() {
    let world = World::new(BINARY);
    let clone = world.clone_repository();
    fs::write(clone.join("app/old.html"), "old").unwrap();
    let git = |arguments: &[&str]| {
        let mut command = std::process::Command::new("git");
        command.current_dir(&clone).args(["-c", "user.name=Bob Byrne", "-c", "user.email=bob@example.com"]);
        assert!(command.args(arguments).status().unwrap().success());
    };
    git(&["add", "app"]);
    git(&["commit", "--quiet", "--message", "Add an old page (#41)"]);
    git(&["push", "--quiet", "origin", "main"]);
    release(&push(&world, [("app/first.html", "first")]));
    release(&push(&world, [("app/second.html", "second")]));

    assert_eq!(roles(&world, "--pr 41"), ["released carries?"]);
    assert!(roles(&world, "--pr 4").is_empty());
    assert!(ask(&world, "log --pr 41").contains("#41 by Bob Byrne (according to git)"));
}

#[test]
fn a_local_ledger_branch_that_a_fetch_left_behind_hides_no_release() {
    let (world, _) = released_world();
    let clone = world.clone_repository();
    let git = |arguments: &[&str]| {
        assert!(std::process::Command::new("git").current_dir(&clone).args(arguments).status().unwrap().success());
    };
    git(&["branch", "--quiet", LEDGER_BRANCH, &format!("origin/{LEDGER_BRANCH}")]);
    let newer = release(&push(&world, [("app/first.html", "first")]));
    git(&["fetch", "--quiet"]);
    let status = world.command(&clone).args(["ledger", "status"]).output().unwrap();
    assert!(String::from_utf8_lossy(&status.stdout).contains(&newer[..12]), "{status:?}");
    assert!(world.command(&clone).args(["ledger", "verify"]).output().unwrap().status.success());
}

/// Without GraphQL a receipt lists no pull requests, as none does in format 1.
#[test]
fn receipts_without_a_list_are_matched_by_a_pull_request_s_files_and_by_their_order() {
    let world = world_with_production();
    let unlisted = |run: Run| release(&run.with_env("GITHUB_GRAPHQL_URL", ""));
    let to_production = || world.push_run("main").to("production");
    release(&world.push_run("main"));
    let good = unlisted(to_production());
    let [squashed, rebased] = [("app/one.html", Merge::Squash), ("app/two.html", Merge::Rebase)].map(|(page, how)| {
        let (pr, _) = world.ship([(page, "text")]);
        pr.merge(how);
        pr
    });
    unlisted(push(&world, [("app/direct.html", "direct")]));
    let both = unlisted(to_production());
    unlisted(world.restore_run("production", &good));
    unlisted(world.restore_run("production", &both));

    for pr in [squashed, rebased] {
        let filters = format!("--pr {} --environment production", pr.number);
        assert_eq!(roles(&world, &filters), ["released carries?", "released restores_away?", "released carries?"]);
        assert!(ask(&world, &format!("log {filters}")).contains(&format!("#{} \"Change number", pr.number)));
    }
}

#[test]
fn restores_are_followed_after_another_pull_request_has_taken_the_environment() {
    let (world, _) = released_world();
    let (first, its_run) = world.ship([("app/a.html", "a")]);
    let (_, other_run) = world.ship([("app/b.html", "b")]);
    release(&restore(&world, &its_run.digest()));
    release(&restore(&world, &other_run.digest()));

    let found = roles(&world, &format!("--pr {}", first.number));
    assert_eq!(found, ["released own", "released carries", "released restores_away"]);
}
