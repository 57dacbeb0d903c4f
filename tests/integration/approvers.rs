//! Who may approve a branch's release, once others have approved its changes.
//!
//! Each situation has an author of its own, so that one plan shows the answer to many.

use evals::github::Trigger;
use evals::story::{CONFIG_PATH, Commit, Effect, Environment, Fault, Merge, NewPull, Pr, Run, WORKFLOW_PATH, World};

use crate::support::BINARY;

const CONFIG: &str = r#"
version: 1
ignore: ["docs/**", "tools/**"]
environments:
  sandbox:
    deploy: [{argv: [./tools/deploy]}]
  production:
    requires: sandbox
    deploy: [{argv: [./tools/deploy, production]}]
"#;
const LIST: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// Returns a world in which `main` is live in these environments. Their reviewers are a team, so anyone may be asked.
fn world(environments: &[&str]) -> World {
    let files = Commit::from([(CONFIG_PATH, CONFIG), ("tools/deploy", "#!/bin/sh\n"), ("app/list", LIST)]);
    let world = World::builder(BINARY).only(files.symlink("app/help", "../docs/help")).build();
    for environment in environments {
        world.protect(environment, &["acme/everyone"]);
        world.push_run("main").to(environment).approved().release().assert_outcome("released");
    }
    world
}

fn page(author: &str, text: &str) -> Commit {
    Commit::new().file(format!("app/{author}"), text).by(author)
}

fn open(world: &World, author: &str) -> Pr {
    world.open_pr(page(author, "as reviewed"))
}

fn reviewed(world: &World, commit: Commit) -> Pr {
    let pr = world.open_pr(commit);
    pr.review("rita", "APPROVED");
    pr
}

fn release_approved_by(run: &Run, login: &str) {
    run.plan().assert_outcome("awaiting_approval");
    run.approve_as(login, "");
    run.release().assert_outcome("released");
}

fn push_by(world: &World, actor: &str) -> Run {
    world.start(&Trigger::Push("main".into()), Some(actor))
}

/// Plans, and returns those whom the plan names as unable to approve.
fn barred(run: &Run) -> Vec<String> {
    run.plan().assert_outcome("awaiting_approval");
    serde_json::from_value::<Option<_>>(run.plan_json()["cannot_approve"].clone()).unwrap().unwrap_or_default()
}

/// Returns the message of the plan's finding that an author may approve, if it has one.
fn author_warning(run: &Run) -> Option<String> {
    let plan = run.plan_json();
    let finding = plan["findings"].as_array()?.iter().find(|finding| finding["rule"] == "author_may_approve")?;
    Some(finding["message"].as_str().unwrap().to_owned())
}

#[test]
fn two_people_who_approved_each_other_s_pull_requests_for_sandbox_may_approve_production() {
    let world = world(&["sandbox", "production"]);
    world.protect("production", &["alice", "bob"]);
    for (author, reviewer, how) in [("alice", "bob", Merge::Squash), ("bob", "alice", Merge::Commit)] {
        let pr = open(&world, author);
        release_approved_by(&pr.run(), reviewer);
        pr.push([("docs/note", author)]);
        pr.merge(how);
    }

    let run = push_by(&world, "bob").to("production");
    assert_eq!(barred(&run), [""; 0]);
    assert!(!run.plan_json()["findings"].to_string().contains("no_eligible_reviewer"));
    run.approve_as("bob", "");
    run.release().assert_outcome("released");
    world.assert_ledger_verifies();
}

#[test]
fn a_review_counts_however_the_pull_request_is_merged_and_whoever_merges_it() {
    let world = world(&["sandbox"]);
    world.github().approvals_follow_head = true;
    let edit = |author: &str, line: &str| Commit::new().file("app/list", LIST.replace(line, author)).by(author);
    let same_file = [reviewed(&world, edit("first", "1")), reviewed(&world, edit("last", "9"))];
    let updated = reviewed(&world, page("updated", "text"));
    let rebased = reviewed(&world, page("rebased", "text"));
    for (author, how) in [("merged", Merge::Commit), ("squashed", Merge::Squash), ("replayed", Merge::Rebase)] {
        let pr = open(&world, author);
        pr.push(page(author, "a second commit").co_authored_by("helper"));
        pr.review("rita", "APPROVED");
        pr.review("rita", "COMMENTED");
        pr.merge_as("rita", how);
    }
    updated.update_branch("rita");
    rebased.force_push(page("rebased", "text"));
    for pr in same_file.iter().chain([&updated, &rebased]) {
        pr.merge_as("rita", Merge::Commit);
    }

    let run = push_by(&world, "rita");
    assert_eq!(barred(&run), [""; 0]);
    run.approve_as("replayed", "");
    run.release().assert_outcome("released");
}

#[test]
fn a_review_covers_only_the_content_that_it_saw() {
    let world = world(&["sandbox"]);
    world.github().approvals_follow_head = true;
    reviewed(&world, page("innocent", "text")).merge(Merge::Squash);

    let pr = reviewed(&world, page("pushed-later", "text"));
    pr.push(page("pushed-later", "more"));
    pr.merge(Merge::Commit);

    let pr = reviewed(&world, page("rewrote", "text"));
    pr.force_push(page("rewrote", "other text"));
    pr.merge(Merge::Rebase);

    let pr = reviewed(&world, page("dropped-a-part", "text").file("app/guard", "text"));
    pr.push(Commit::new().remove("app/guard"));
    pr.merge(Merge::Squash);

    let pr = open(&world, "old-page");
    let shown = pr.head();
    pr.push(page("old-page", "more"));
    pr.review_commit("rita", "APPROVED", &shown);
    pr.merge(Merge::Squash);

    let pr = reviewed(&world, page("retargeted", "text"));
    pr.retarget("main");
    pr.merge(Merge::Squash);

    let pr = reviewed(&world, page("overruled", "text"));
    let (tip, altered) = (world.branch("main").unwrap(), page("overruled", "altered").committed_by("merger"));
    let landed = world.github().commit_onto(Some(&tip), altered).unwrap();
    world.github().land_pull(pr.number, vec![landed], "merger").unwrap();

    world.commit("main", page("direct", "text"));

    let run = push_by(&world, "starter");
    let expected = [
        "direct",
        "dropped-a-part",
        "merger",
        "old-page",
        "overruled",
        "pushed-later",
        "retargeted",
        "rewrote",
        "starter",
    ];
    assert_eq!(barred(&run), expected);
    run.forge_plan(|plan| plan["cannot_approve"] = serde_json::json!([]));
    run.approve_as("pushed-later", "");
    run.release().assert_outcome("refused").assert_reason("self_approval");
}

#[test]
fn whoever_pushed_a_commit_that_names_no_account_may_not_approve_its_pull_request() {
    let world = world(&["sandbox"]);
    let pr = open(&world, "alice");
    pr.push(page("bob@laptop.invalid", "with an address that GitHub does not know"));
    world.github().set_last_pusher("bob");
    pr.push(page("alice", "pushed last"));
    let run = pr.run();
    run.plan().assert_outcome("awaiting_approval");
    run.approve_as("bob", "");
    run.release().assert_outcome("refused").assert_reason("self_approval");

    pr.push(page("alice", "once more"));
    let run = pr.run();
    world.inject(Fault::on("/activity", Effect::Status(404)).times(1));
    run.plan().assert_reason("authors_unknown");
    release_approved_by(&pr.run(), "rita");
}

#[test]
fn only_a_standing_approval_by_another_person_with_write_access_counts() {
    let world = world(&["sandbox"]);
    world.github().readers.push("visitor".into());
    type Reviewing = fn(&World, &Pr);
    let situations: [(&str, Reviewing); 7] = [
        ("a-bot", |_, pr| pr.review("helper[bot]", "APPROVED")),
        ("a-comment", |_, pr| pr.review("rita", "COMMENTED")),
        ("a-reader", |_, pr| pr.review("visitor", "APPROVED")),
        ("co-written", |_, pr| {
            pr.push(page("co-written", "together").co_authored_by("rita"));
            pr.review("rita", "APPROVED");
        }),
        ("dismissed", |_, pr| {
            pr.review("rita", "APPROVED");
            pr.dismiss_reviews();
        }),
        ("impersonated", |world, pr| {
            pr.push(page("impersonated", "by the reviewer"));
            world.github().set_last_pusher("rita");
            pr.review("rita", "APPROVED");
        }),
        ("withdrawn", |_, pr| {
            pr.review("rita", "APPROVED");
            pr.review("rita", "CHANGES_REQUESTED");
        }),
    ];
    for (author, review) in situations {
        let pr = open(&world, author);
        review(&world, &pr);
        pr.merge(Merge::Squash);
    }
    assert_eq!(barred(&push_by(&world, "withdrawn")), situations.map(|(author, _)| author));
}

#[test]
fn work_that_alters_nothing_deployed_bars_nobody() {
    let world = world(&["sandbox"]);
    let gated = format!("{CONFIG}    freeze: [{{from: Mon, until: Sun}}]\ngates: {{lint: {{argv: ['true']}}}}\n");
    let changes = [
        ("documented", "docs/guide", "text".to_owned()),
        ("gated", CONFIG_PATH, gated.clone()),
        ("linked", "docs/help", "text".into()),
        ("scripted", "tools/deploy", "#!/bin/sh\ntrue\n".into()),
        ("stepped", CONFIG_PATH, gated.replace("[./tools/deploy]", "[./tools/deploy, all]")),
    ];
    for (author, path, text) in changes {
        world.open_pr(Commit::new().file(path, text).by(author)).merge(Merge::Squash);
    }
    assert_eq!(barred(&push_by(&world, "stepped")), ["linked", "scripted", "stepped"]);
}

#[test]
fn a_release_to_sandbox_covers_only_what_it_carried() {
    let world = world(&["sandbox", "production"]);
    world.commit("main", page("carried", "text"));
    release_approved_by(&push_by(&world, "carried"), "rita");

    // The reviewer of a pull request is not shown what its base already has.
    world.commit("main", page("beneath", "text"));
    let pr = open(&world, "on-top");
    release_approved_by(&pr.run(), "rita");
    let last = pr.merge(Merge::Squash);

    assert_eq!(barred(&push_by(&world, "starter").to("production")), ["beneath", "starter"]);
    let summary = world.checks(&last).pop().unwrap().summary.unwrap();
    assert!(summary.contains("**Cannot approve:** `beneath`, `starter`"), "{summary}");
}

#[test]
fn an_author_s_own_approval_for_sandbox_does_not_count() {
    let world = world(&["sandbox", "production"]);
    world.commit(
        "main",
        [(CONFIG_PATH, CONFIG.replace("  sandbox:\n", "  sandbox:\n    approval: {allow_self: true}\n"))],
    );
    let pr = open(&world, "bob");
    release_approved_by(&pr.run(), "bob");
    pr.merge(Merge::Squash);

    // Sandbox has that work already, so the reviewer of its next release is not shown it.
    open(&world, "carol").merge(Merge::Squash);
    release_approved_by(&push_by(&world, "carol"), "rita");
    assert_eq!(barred(&push_by(&world, "bob").to("production")), ["bob"]);
}

#[test]
fn whoever_starts_a_run_by_hand_overrides_a_freeze_or_is_stopped_by_github_cannot_approve() {
    let world = world(&["sandbox"]);
    reviewed(&world, page("alice", "text")).merge(Merge::Squash);
    let by_hand = world.start(&Trigger::WorkflowDispatch("main".into()), Some("bob"));
    assert_eq!(barred(&by_hand), ["bob"]);
    by_hand.approve_as("bob", "");
    by_hand.release().assert_reason("self_approval");

    let freeze = "  sandbox:\n    freeze: [{from: Mon, until: Sun, overridable: true}]\n";
    world.commit("main", [(CONFIG_PATH, CONFIG.replace("  sandbox:\n", freeze))]);
    let overriding = push_by(&world, "bob").with_input("override", "Checkout is down");
    assert_eq!(barred(&overriding), ["bob"]);
    overriding.approve_as("bob", "");
    overriding.release().assert_reason("self_approval");
    world.commit("main", [(CONFIG_PATH, CONFIG)]);

    let strict = Environment { prevent_self_review: true, ..Environment::new("sandbox", &["alice", "bob"]) };
    world.github().set_environment(strict);
    assert_eq!(barred(&push_by(&world, "bob")), ["bob"]);
}

#[test]
fn a_fork_a_rewritten_branch_and_an_outage_leave_authors_barred() {
    let world = world(&["sandbox"]);
    let fork = world.open_pr_with(NewPull { fork: true, ..NewPull::default() }, page("outsider", "text"));
    fork.review("rita", "APPROVED");
    let before = fork.merge(Merge::Squash);
    reviewed(&world, page("alice", "text")).merge(Merge::Squash);
    let run = push_by(&world, "outsider");
    assert_eq!(barred(&run), ["outsider"]);

    world.inject(Fault::on("GET .*/activity", Effect::Status(403)));
    run.approve_as("alice", "");
    run.release().assert_outcome("error");
    let run = push_by(&world, "outsider");
    assert_eq!(barred(&run), ["alice", "outsider"]);
    run.approve();
    run.release().assert_outcome("released");
    world.clear_faults();

    world.github().set_branch("main", &before).unwrap();
    world.commit("main", Commit::new().file("docs/note", "text").by("rewinder"));
    assert_eq!(barred(&push_by(&world, "rewinder")), ["rewinder"]);
}

#[test]
fn a_release_covers_only_what_it_ran() {
    let world = world(&["sandbox"]);
    let config = format!(
        "{}components: {{app: {{paths: [app]}}, dns: {{paths: [dns]}}}}\n",
        CONFIG
            .replace("[./tools/deploy]}", "[./tools/deploy], components: [app]}")
            .replace("production]}", "tools/live], components: [app]}, {argv: ['true'], components: [dns]}")
    );
    world.commit("main", [(CONFIG_PATH, config.as_str()), ("dns/zone", "first")]);
    world.protect("production", &["acme/everyone"]);
    for environment in ["sandbox", "production"] {
        world.push_run("main").to(environment).approved().release().assert_outcome("released");
    }

    let with_argument = |word: &str| config.replace("tools/live]", &format!("tools/live, {word}]"));
    let changes = [
        ("shared-script", "tools/deploy", "#!/bin/sh\ntrue\n".to_owned()),
        ("own-script", "tools/live", "text".into()),
        ("own-component", "dns/zone", "second".into()),
        ("own-step", CONFIG_PATH, with_argument("one")),
        ("workflow", WORKFLOW_PATH, "name: Release\n".into()),
    ];
    for (author, path, text) in changes {
        let pr = world.open_pr(page(author, "text").file(path, text));
        release_approved_by(&pr.run(), "rita");
        pr.merge(Merge::Squash);
    }
    reviewed(&world, page("reviewed-step", "text").file(CONFIG_PATH, with_argument("two"))).merge(Merge::Squash);
    world.commit("main", page("pushed-step", "text").file(CONFIG_PATH, with_argument("three")));
    release_approved_by(&push_by(&world, "pushed-step"), "rita");

    let run = push_by(&world, "workflow").to("production");
    assert_eq!(barred(&run), ["own-component", "own-script", "own-step", "pushed-step", "workflow"]);
    run.approve_as("own-step", "");
    run.release().assert_reason("self_approval");
}

#[test]
fn a_pull_request_s_release_does_not_cover_the_step_that_it_adds() {
    let world = world(&["sandbox"]);
    let config = CONFIG.replace("[./tools/deploy]", "[./tools/deploy, all]");
    let pr = world.open_pr(page("alice", "text").file(CONFIG_PATH, config));
    release_approved_by(&pr.run(), "rita");
    pr.merge(Merge::Squash);
    assert_eq!(barred(&push_by(&world, "alice")), ["alice"]);
}

fn restore(world: &World, environment: &str, digest: &str) {
    world.restore_run(environment, digest).approved().release().assert_outcome("released");
}

#[test]
fn a_restore_outweighs_the_earlier_approvals_of_what_it_took_out() {
    let world = world(&["sandbox"]);
    let kept = open(&world, "kept");
    let good = kept.run();
    release_approved_by(&good, "rita");
    kept.merge(Merge::Squash);
    let never_live = reviewed(&world, page("never-live", "text"));
    reviewed(&world, page("reviewed", "bad")).merge(Merge::Commit);
    reviewed(&world, page("reverted", "bad")).merge(Merge::Squash);
    let released = open(&world, "released");
    release_approved_by(&released.run(), "rita");
    released.merge(Merge::Squash);
    restore(&world, "sandbox", &good.digest());

    never_live.merge(Merge::Squash);
    reviewed(&world, Commit::new().remove("app/reverted").by("reverted")).merge(Merge::Squash);
    let run = push_by(&world, "released");
    assert_eq!(barred(&run), ["released", "reviewed"]);
    run.approve_as("reviewed", "");
    run.release().assert_reason("self_approval");
    release_approved_by(&push_by(&world, "released"), "reverted");
}

#[test]
fn a_restore_of_production_outweighs_an_approval_for_sandbox_until_there_is_a_newer_one() {
    let world = world(&["sandbox", "production"]);
    let receipts = world.receipts();
    let first_release = |environment: &str| {
        receipts.iter().find(|receipt| receipt["environment"] == environment).unwrap()["digest"].as_str().unwrap()
    };
    let pr = open(&world, "bob");
    release_approved_by(&pr.run(), "rita");
    pr.merge(Merge::Squash);
    release_approved_by(&push_by(&world, "bob").to("production"), "bob");
    restore(&world, "production", first_release("production"));
    assert_eq!(barred(&push_by(&world, "bob").to("production")), ["bob"]);

    restore(&world, "sandbox", first_release("sandbox"));
    release_approved_by(&push_by(&world, "bob"), "rita");
    release_approved_by(&push_by(&world, "bob").to("production"), "bob");
}

#[test]
fn a_first_release_bars_every_recent_author_or_else_those_of_unapproved_work_since_the_configuration() {
    let world = World::builder(BINARY).only(page("founder", "from before any rule")).build();
    world.commit("main", Commit::from([(CONFIG_PATH, CONFIG), ("tools/deploy", "#!/bin/sh\n")]).by("adopter"));
    reviewed(&world, page("dora", "reviewed")).merge(Merge::Squash);
    for author in ["bob", "carol"] {
        world.commit("main", page(author, "never reviewed"));
    }
    world.protect("sandbox", &["bob", "carol", "dora", "founder", "rita"]);
    let run = push_by(&world, "carol");
    assert_eq!(barred(&run), ["bob", "carol", "dora", "founder"]);
    assert_eq!(author_warning(&run), None);
    run.approve_as("dora", "");
    run.release().assert_reason("self_approval");

    world.protect("sandbox", &["acme/everyone"]);
    let run = push_by(&world, "carol");
    assert_eq!(barred(&run), ["adopter", "bob", "carol"]);
    run.approve_as("bob", "");
    run.release().assert_reason("self_approval");

    world.protect("sandbox", &["bob", "carol", "founder"]);
    let run = push_by(&world, "carol");
    assert_eq!(barred(&run), ["bob", "carol"]);
    assert!(author_warning(&run).unwrap().ends_with(": `founder`."));
    run.approve_as("founder", "");
    run.release().assert_outcome("released");
}

#[test]
fn unapproved_work_since_the_configuration_bars_its_author_from_a_first_release_however_old_it_is() {
    let world = World::builder(BINARY).only(page("founder", "from before any rule")).build();
    let other_spelling = CONFIG_PATH.replace(".yml", ".yaml");
    let adoption = Commit::new().file(&other_spelling, CONFIG).file("tools/deploy", "#!/bin/sh\n");
    world.open_pr(adoption.by("adopter")).merge(Merge::Commit);
    world.commit("main", page("long-ago", "never reviewed"));
    world.commit("main", Commit::new().remove(&other_spelling).file(CONFIG_PATH, CONFIG).by("renamer"));
    for number in 0..105 {
        let author = if number < 60 { "earlier-writer" } else { "later-writer" };
        world.commit("main", Commit::new().file("docs/note", number.to_string()).by(author));
    }
    reviewed(&world, page("dora", "reviewed")).merge(Merge::Squash);

    world.protect("sandbox", &["long-ago", "rita"]);
    world.inject(Fault::on("/compare/", Effect::Status(404)));
    push_by(&world, "starter").plan().assert_reason("authors_unknown");
    world.clear_faults();
    assert_eq!(barred(&push_by(&world, "starter")), ["long-ago"]);

    world.protect("sandbox", &["acme/everyone"]);
    let run = push_by(&world, "starter");
    assert_eq!(barred(&run), ["adopter", "earlier-writer", "long-ago", "renamer", "starter"]);
    run.approve_as("long-ago", "");
    run.release().assert_reason("self_approval");
    release_approved_by(&push_by(&world, "starter"), "dora");
}

#[test]
fn after_a_merge_whoever_pushed_work_that_names_no_account_is_still_its_author() {
    let world = world(&["sandbox"]);
    for (pusher, how) in [("merged", Merge::Commit), ("replayed", Merge::Rebase)] {
        let pr = world.open_pr(page("alice", pusher));
        pr.push(page(&format!("{pusher}@laptop.invalid"), "text"));
        world.github().set_last_pusher(pusher);
        pr.merge_as("alice", how);
        world.commit(&pr.edit(|pull| pull.branch.clone()), page("came-later", "to the same branch"));
    }
    for (pusher, co_author) in [("squashed", "squashed@laptop.invalid"), ("only-updated", "noreply@tool.invalid")] {
        let pr = world.open_pr(page("alice", pusher));
        world.github().set_last_pusher(pusher);
        let (tip, squash) = (world.branch("main").unwrap(), page("alice", pusher).co_authored_by(co_author));
        let landed = world.github().commit_onto(Some(&tip), squash).unwrap();
        world.github().land_pull(pr.number, vec![landed], "alice").unwrap();
    }
    world.commit("main", page("direct@laptop.invalid", "text"));
    world.github().set_last_pusher("direct");
    world.commit("main", page("alice", "later"));

    let run = push_by(&world, "alice");
    assert_eq!(barred(&run), ["alice", "direct", "merged", "replayed", "squashed"]);
    assert_eq!(author_warning(&run), None);
    run.approve_as("squashed", "");
    run.release().assert_reason("self_approval");

    world.inject(Fault::on("/activity", Effect::Status(404)));
    let run = push_by(&world, "alice");
    assert_eq!(barred(&run), ["alice"]);
    assert!(author_warning(&run).unwrap().contains("does not show everyone who pushed it"));
}

#[test]
fn merged_work_from_a_fork_that_names_no_account_is_pointed_out() {
    let world = world(&["sandbox"]);
    let from_fork = NewPull { fork: true, ..NewPull::default() };
    world.open_pr_with(from_fork, page("someone@laptop.invalid", "text")).merge_as("alice", Merge::Commit);
    let run = push_by(&world, "alice");
    run.plan().assert_outcome("awaiting_approval");
    assert!(author_warning(&run).unwrap().contains("does not show everyone who pushed it"));
}

#[test]
fn a_pull_request_s_author_is_barred_though_no_commit_names_them() {
    let world = world(&["sandbox"]);
    let by_rita = NewPull { author: Some("rita".into()), ..NewPull::default() };
    let unlinked = Commit::new().file("app/page", "text").by("someone@laptop.example");
    world.open_pr_with(by_rita, unlinked).merge_as("alice", Merge::Rebase);

    let run = push_by(&world, "alice");
    assert_eq!(barred(&run), ["alice", "rita"]);
    run.approve_as("rita", "");
    run.release().assert_reason("self_approval");

    world.inject(Fault::on("POST .*graphql", Effect::Status(403)));
    let run = push_by(&world, "alice");
    assert_eq!(barred(&run), ["alice", "rita"]);
    run.approve_as("rita", "");
    // She is still known to be an author, and whether anyone approved her change is not known.
    run.release().assert_outcome("error").assert_reason("github_unavailable");
}

#[test]
fn nobody_is_asked_to_approve_a_change_whose_authors_are_not_all_known() {
    let world = world(&["sandbox"]);
    let crowd = String::from_iter((0..100).map(|index| format!("\nCo-authored-by: Helper <{index}@example.com>")));
    let pr = world.open_pr(page("alice", "text").message(&format!("Work together\n{crowd}")));
    let run = pr.run();
    run.plan().assert_outcome("refused").assert_reason("authors_unknown");
    run.record().assert_outcome("refused").assert_reason("authors_unknown");

    let lenient = CONFIG.replace("  sandbox:\n", "  sandbox:\n    approval: {allow_self: true}\n");
    world.commit("main", [(CONFIG_PATH, lenient)]);
    pr.run().approved().release().assert_outcome("released");
}

#[test]
fn a_branch_that_shares_no_commit_with_the_live_one_bars_the_authors_of_its_earlier_commits_too() {
    let world = world(&["sandbox"]);
    let files = Commit::from([(CONFIG_PATH, CONFIG), ("tools/deploy", "#!/bin/sh\n")]);
    let root = world.github().commit_onto(None, files.by("rewriter")).unwrap();
    world.github().set_branch("main", &root).unwrap();
    for author in ["alice", "bob"] {
        world.commit("main", page(author, "never reviewed"));
    }
    let run = push_by(&world, "bob");
    assert_eq!(barred(&run), ["alice", "bob", "rewriter"]);
    run.approve_as("alice", "");
    run.release().assert_reason("self_approval");
}
