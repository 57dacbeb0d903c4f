//! Submodules: where they are fetched from, and what happens when one cannot be had.

use evals::story::{CONFIG_PATH, Commit, Merge};

use super::{DEPLOY, film, gitmodules, host, library, public, server_of, theme_at, world};
use crate::support::{MINIMAL_CONFIG, Scratch};

#[test]
fn every_step_gets_nested_submodules_at_their_pinned_commits() {
    let world = world(
        "gates: {theme: {argv: [grep, round, theme/icons/set]}}\n\
         builds: {page: {argv: [cp, theme/layout.bat, page], outputs: [page]}}\n",
    );
    let (icons, icons_commit) = library("set", "round");
    let (theme, _) = library("layout.bat", "wide\n");
    theme.write(".gitmodules", gitmodules("icons", "../icons.git")).write(".gitattributes", "*.bat eol=crlf\n");
    theme.commit("Name the icons");
    let pinned = theme.commit_submodule("icons", &icons_commit);
    theme.write("layout.bat", "newer than the pin").commit("Go on");
    host(&world, "design/theme", public(&theme));
    host(&world, "design/icons", public(&icons));

    world.ship(theme_at("git@127.0.0.1:design/theme.git", &pinned));
    assert_eq!(super::deployed(&world, "page"), b"wide\r\n");
    assert_eq!(world.live("site/theme/icons/set").unwrap(), "round");
    assert!(!world.target_dir().join("site/theme/.git").exists());
    world.assert_no_leaks();
}

#[test]
fn a_rollback_and_a_restore_get_the_earlier_commit_s_content() {
    let world = world("");
    let (theme, first) = library("layout", "first");
    let second = theme.write("layout", "second").commit("Second");
    host(&world, "acme/theme", public(&theme));
    let live = || ["site/theme/layout", "site/public/film.bin"].map(|path| world.live(path).unwrap());
    world.commit("main", film(&world, "first"));
    let (pull_request, run) = world.ship(theme_at("../theme", &first));
    pull_request.merge(Merge::Commit);

    let change = film(&world, "second").entry("theme", "160000", &second);
    world.open_pr(change.clone().file("fails", "")).run().approved().release().assert_outcome("rolled_back");
    assert_eq!(live(), ["first"; 2]);
    world.ship(change);
    assert_eq!(live(), ["second"; 2]);
    world.restore_run("sandbox", &run.digest()).approved().release().assert_outcome("released");
    assert_eq!(live(), ["first"; 2]);
}

#[test]
fn a_submodule_that_goes_missing_after_the_review_spends_no_grant() {
    let world = world("");
    let (theme, commit) = library("layout", "wide");
    host(&world, "acme/theme", public(&theme));
    let run = world.open_pr(theme_at("../theme", &commit)).run();
    run.approved();
    world.github().neighbours.clear();
    run.release().assert_reason("checkout_failed").assert_log("`theme`");
    assert!(world.ledger_entries().iter().all(|entry| entry.label() != "started"));
    assert!(!world.target_dir().join("site").exists());
}

#[test]
fn no_rollback_is_promised_to_a_release_whose_submodule_is_gone() {
    let world = world("");
    let (theme, commit) = library("layout", "wide");
    host(&world, "acme/theme", public(&theme));
    world.ship(theme_at("../theme", &commit)).0.merge(Merge::Commit);
    world.github().neighbours.clear();

    let (_, run) = world.ship(Commit::new().remove("theme").remove(".gitmodules"));
    assert_eq!(run.plan_json()["rollback"], "earlier_checkout_failed");
}

#[test]
fn turning_submodules_on_releases_them_and_a_rollback_turns_them_off_again() {
    let world = world("checkout: {submodules: false}\n");
    let (theme, commit) = library("layout", "wide");
    world.commit("main", theme_at("../theme", &commit));
    world.push_run("main").approved().release().assert_outcome("released");
    host(&world, "acme/theme", public(&theme));
    world.commit("main", [(CONFIG_PATH, DEPLOY)]);

    world.open_pr([("fails", "")]).run().approved().release().assert_outcome("rolled_back");
    assert_eq!(world.live("site/theme/layout"), None);
    world.push_run("main").approved().release().assert_outcome("released");
    assert_eq!(world.live("site/theme/layout").unwrap(), "wide");
}

#[test]
fn gitmodules_cannot_name_the_runner_s_files_or_a_program() {
    let world = world("");
    let (on_runner, commit) = library("layout", "wide");
    let (folder, ran) = (on_runner.path().display(), on_runner.outside("ran"));
    let included = on_runner.outside("included");
    host(&world, "acme/theme", public(&on_runner));
    std::fs::write(&included, gitmodules("theme", "../theme")).unwrap();
    for (text, cause) in [
        (gitmodules("theme", &folder.to_string()), "not that of a server"),
        (gitmodules("theme", &format!("file://{folder}")), "not that of a server"),
        (gitmodules("theme", &format!("ext::touch {}", ran.display())), "not that of a server"),
        (format!("[include]\npath = {}\n", included.display()), "gives it no `url`"),
    ] {
        let change = theme_at("", &commit).file(".gitmodules", text);
        world.open_pr(change).run().plan().assert_reason("checkout_failed").assert_log(cause);
    }
    let with_command = format!("{}update = !touch {}\n", gitmodules("theme", "../theme"), ran.display());
    world.open_pr(theme_at("", &commit).file(".gitmodules", with_command)).run().approved();
    assert!(!ran.exists());
}

#[test]
fn a_submodule_that_git_skips_stays_empty() {
    let world = world("");
    let text = format!("\u{feff}{}\tupdate = none\n", gitmodules("theme", "../gone")).replace('\n', "\r\n");
    world.ship(theme_at("", &"1".repeat(40)).file(".gitmodules", text));
    assert_eq!(std::fs::read_dir(world.target_dir().join("site/theme")).unwrap().count(), 0);
}

#[test]
fn a_submodule_s_links_must_stay_in_the_checkout() {
    let world = world("");
    let (theme, _) = library("layout", "wide");
    let inside = theme.link("root", "..").commit("Link to the site");
    let outside = theme.link("beyond", "../..").commit("Link out");
    host(&world, "acme/theme", public(&theme));
    let plan = |change: Commit| world.open_pr(change).run().plan();
    plan(theme_at("../theme", &inside)).assert_outcome("awaiting_approval");
    plan(theme_at("../theme", &outside)).assert_reason("checkout_failed").assert_log("`theme/beyond`");
    plan(theme_at("../theme", &inside).symlink("way", "theme/root/..")).assert_reason("checkout_failed");
}

#[test]
fn a_local_plan_takes_a_submodule_from_the_clone_or_else_from_its_server() {
    let (world, (theme, commit)) = (world(""), library("layout", "wide"));
    let repo =
        Scratch::on_branch(&format!("{MINIMAL_CONFIG}gates: {{theme: {{argv: [grep, wide, theme/layout]}}}}"), |_| {});
    repo.write(".gitmodules", gitmodules("theme", "../theme")).commit("Name the theme");
    repo.commit_submodule("theme", &commit);
    repo.run(&["plan"]).exits(1).says("has no `origin`");

    host(&world, "acme/theme", public(&theme));
    repo.git(&["remote", "add", "origin", &format!("{}/acme/shop.git", server_of(&world))]);
    repo.run(&["plan"]).exits(0);

    repo.git(&["submodule", "--quiet", "update", "--init"]);
    repo.write("theme/layout", "not committed");
    world.github().neighbours.clear();
    repo.run(&["plan"]).exits(0);
}
