//! A gate or build whose result counts starts only from a cache that a release vouches for.

use std::fs;
use std::path::{Path, PathBuf};

use evals::story::{Commit, NewPull, Pr, Report, Run, World};

use crate::live::restore;
use crate::support::{BINARY, CONFIG_PATH};

const CONFIG: &str = "version: 1
builds: {site: {argv: [./build], outputs: [public], cache: [kept]}}
environments:
  sandbox: {deploy: [{argv: ['true']}]}
  staging: {deploy: [{argv: ['true']}]}
";
/// Prints the pages of the builds whose cache it was given, and adds its own.
const BUILD: &str = "#!/bin/sh
mkdir -p kept public && cp page public && touch kept/pages
echo \"found [$(cat kept/pages)]\"
cat page >> kept/pages
";

/// Returns the configuration with the build, and the same with a gate of that name in its place.
fn with_build_and_with_gate() -> [String; 2] {
    [CONFIG.to_owned(), CONFIG.replace("builds:", "gates:").replace(" outputs: [public],", "")]
}

fn worlds() -> [World; 2] {
    with_build_and_with_gate().map(|config| {
        World::builder(BINARY)
            .only(Commit::new().file(CONFIG_PATH, config).file("build", BUILD).file("page", ""))
            .build()
    })
}

/// Pushes a page, and plans it with the cache that an earlier job left.
#[track_caller]
fn push_and_plan(pr: &Pr, page: &str, earlier: &Report, found: &str) -> Report {
    pr.push([("page", page)]);
    let plan = pr.run().job("plan").cache_of(earlier).run();
    plan.assert_outcome("awaiting_approval").assert_log(&format!("| found [{found}]"));
    plan
}

/// Opens a pull request with this page, and releases it. Returns its plan job too.
fn release(world: &World, page: &str) -> (Pr, Report) {
    let pr = world.open_pr([("page", page)]);
    let run = pr.run();
    let plan = run.plan();
    run.approve();
    run.release().assert_outcome("released");
    (pr, plan)
}

fn store(plan: &Report) -> PathBuf {
    entry(&plan.workspace.join(".sentinel-cache"), ".site")
}

/// Returns the one entry of a folder whose name holds `part`.
fn entry(folder: &Path, part: &str) -> PathBuf {
    let mut entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.find(|entry| entry.file_name().to_string_lossy().contains(part)).unwrap().path()
}

#[test]
fn later_pushes_start_from_the_last_released_cache_and_never_from_an_unreviewed_one() {
    for (world, found_in_staging) in worlds().into_iter().zip(["| found []", "| found [ac]"]) {
        let (pr, released) = release(&world, "a");
        let unreviewed = push_and_plan(&pr, "b", &released, "a");

        pr.push([("page", "c")]);
        let run = pr.run();
        let next = run.job("plan").cache_of(&unreviewed).run();
        next.assert_log("| found [a]");
        run.approve();
        run.release().assert_outcome("released");
        // The receipt vouches even when another pull request's release is live.
        release(&world, "other");
        let last = push_and_plan(&pr, "d", &next, "ac");

        world.protect("staging", &["rita"]);
        pr.run().to("staging").job("plan").cache_of(&last).run().assert_log(found_in_staging);
    }
}

#[test]
fn a_cache_that_is_not_the_released_one_is_dropped() {
    for world in worlds() {
        let (pr, released) = release(&world, "a");
        pr.push([("page", "forged")]);
        let run = pr.run();
        let forged = run.job("plan").cache_of(&released).run();
        run.reject("No.");
        run.record().assert_outcome("rejected");

        // The forged files take the released ones' place, beside the name of the released plan.
        let kept = entry(&store(&forged), "released-");
        fs::copy(entry(&store(&forged), ".tar"), entry(&kept, ".tar")).unwrap();
        push_and_plan(&pr, "b", &forged, "").assert_log("no release that counts here saved");
        fs::copy(kept.join("plan"), store(&forged).join("plan")).unwrap();
        push_and_plan(&pr, "c", &forged, "");
    }
}

#[test]
fn a_draft_starts_from_its_own_cache_until_it_can_be_released() {
    for world in worlds() {
        let pr = world.open_pr([("page", "a")]);
        pr.edit(|pull| pull.draft = true);
        let first = pr.run().plan();
        pr.push([("page", "b")]);
        let second = pr.run().job("plan").cache_of(&first).run();
        second.assert_outcome("checked").assert_log("| found [a]");
        pr.edit(|pull| pull.draft = false);
        push_and_plan(&pr, "c", &second, "");
    }
}

#[test]
fn a_release_that_was_restored_away_no_longer_vouches() {
    for world in worlds() {
        let release_main = |run: &Run| {
            let plan = run.plan();
            run.approve();
            run.release().assert_outcome("released");
            plan
        };
        let first = world.push_run("main");
        release_main(&first);
        world.commit("main", [("page", "bad")]);
        let bad = release_main(&world.push_run("main"));
        release_main(&world.restore_run("sandbox", &first.digest()));
        world.commit("main", [("page", "mended")]);
        world.push_run("main").job("plan").cache_of(&bad).run().assert_log("| found []");
    }
}

#[test]
fn a_release_that_nobody_approved_vouches_only_where_builds_are_not_promoted() {
    let unattended =
        CONFIG.replace("sandbox: {", "sandbox: {approval: {by: rules, approvers: [rita], allow_unprotected: true}, ");
    let promoting = unattended.replace("staging: {", "staging: {requires: sandbox, ");
    for (config, found) in [(unattended, "| found [a]"), (promoting, "| found []")] {
        let files = Commit::new().file(CONFIG_PATH, config).file("build", BUILD).file("page", "a");
        let world = World::builder(BINARY).only(files).build();
        world.protect("sandbox", &[]);
        let run = world.push_run("main");
        let plan = run.plan();
        plan.assert_outcome("approved");
        run.release().assert_outcome("released");
        world.commit("main", [("page", "b")]);
        world.push_run("main").job("plan").cache_of(&plan).run().assert_log(found);
    }
}

#[test]
fn a_gate_whose_pass_allows_a_merge_takes_no_cache_of_its_own_pull_request() {
    let [_, world] = worlds();
    let pr = world.open_pr_with(NewPull { fork: true, ..NewPull::default() }, [("page", "a")]);
    let first = pr.run().plan();
    pr.push([("page", "b")]);
    pr.run().job("plan").cache_of(&first).run().assert_outcome("checked").assert_log("| found []");
}

#[test]
fn where_gates_are_promoted_a_release_that_nobody_approved_vouches_for_them_only_once_it_is_merged() {
    let [_, config] = with_build_and_with_gate();
    let config = config
        .replace("sandbox: {", "sandbox: {approval: {by: rules, approvers: [rita], allow_unprotected: true}, ")
        .replace("staging: {", "staging: {requires: sandbox, ");
    let world = World::builder(BINARY).only([(CONFIG_PATH, &*config), ("build", BUILD), ("page", "a")]).build();
    world.protect("sandbox", &[]);
    let run = world.push_run("main");
    let merged = run.plan();
    run.release().assert_outcome("released");

    let pr = world.open_pr([("page", "b")]);
    let run = pr.run();
    let unmerged = run.job("plan").cache_of(&merged).run();
    unmerged.assert_outcome("approved").assert_log("| found [a]");
    run.release().assert_outcome("released");
    pr.push([("page", "c")]);
    pr.run().job("plan").cache_of(&unmerged).run().assert_log("| found [a]");
}

#[test]
fn a_public_repository_caches_nothing_of_a_step_that_installs_with_a_secret() {
    let config = CONFIG
        .replace("cache: [kept]", "cache: [kept], setup: [['true']], setup_secrets: [TOKEN], public_output: true");
    let files = Commit::new().file(CONFIG_PATH, config).file("build", BUILD).file("page", "");
    let world = World::builder(BINARY).only(files).build();
    let tars = |plan: &Report| {
        let entries = fs::read_dir(plan.workspace.join(".sentinel-cache/builds.site"))
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path());
        entries.filter(|path| path.extension().is_some_and(|extension| extension == "tar")).count()
    };
    let job = |page: &str| world.open_pr([("page", page)]).run().job("plan").secret("TOKEN", "for-private-packages");
    let while_private = job("a").run();
    assert_eq!(tars(&while_private), 1);

    world.github().private = false;
    let once_public = job("b").cache_of(&while_private).run();
    once_public.assert_outcome("awaiting_approval").assert_log("Did not save the cache of kept");
    assert_eq!(tars(&once_public), 0);
}

#[test]
fn a_public_repository_makes_no_build_from_private_files_unless_its_output_may_be_public() {
    let with_secret = CONFIG.replace("cache: [kept]", "cache: [kept], setup: [['true']], setup_secrets: [TOKEN]");
    let with_submodule =
        format!("{CONFIG}checkout: {{credentials: {{'http://127.0.0.1/theme': {{password_secret: TOKEN}}}}}}");
    for (config, key) in [(with_secret, "`setup_secrets`"), (with_submodule, "`checkout.credentials`")] {
        let files = Commit::new().file(CONFIG_PATH, &config).file("build", BUILD).file("page", "");
        let world = World::builder(BINARY).only(files).build();
        world.github().private = false;
        let plan = |change: Commit| world.open_pr(change).run().job("plan").secret("TOKEN", "for-private-files").run();
        let refused = plan([("page", "a")].into());
        refused.assert_reason("config_invalid").assert_log(key).assert_log("`public_output: true`");
        assert!(!refused.handover.contains_key("build-site.tar"));

        let accepting = [(CONFIG_PATH, config.replace("cache: [kept]", "cache: [kept], public_output: true"))];
        plan(accepting.clone().into()).assert_outcome("checked");
        world.commit("main", accepting);
        plan([("page", "b")].into()).assert_outcome("awaiting_approval").assert_log("Did not save the cache of kept");
    }
}

#[test]
fn a_repository_that_has_become_public_restores_no_build_that_was_made_from_private_files() {
    let config = CONFIG.replace("cache: [kept]", "setup: [['true']], setup_secrets: [TOKEN]");
    let files = Commit::new().file(CONFIG_PATH, config).file("build", BUILD).file("page", "");
    let world = World::builder(BINARY).only(files).build();
    let [first, _] = ["a", "b"].map(|page| {
        world.commit("main", [("page", page)]);
        let run = world.push_run("main").with_env("TOKEN", "for-private-packages");
        run.approved().release().assert_outcome("released");
        run.digest()
    });
    world.github().private = false;
    let plan = restore(&world, &first).plan();
    plan.assert_reason("config_invalid").assert_log("`public_output: true`");
    assert!(!plan.handover.contains_key("build-site.tar"));
}
