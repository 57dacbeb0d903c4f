//! `git: true`, which gives a step a repository with history and tags.

use std::process::Command;

use evals::github::git;
use evals::story::{CONFIG_PATH, World};

use super::{film, host, library, public, server_of, theme_at, world};
use crate::support::{MINIMAL_CONFIG, Run, Scratch};

fn tag_main(world: &World, name: &str) {
    let mut tag = git(&world.git_dir());
    tag.args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "tag", "--message=Release", name, "main"]);
    Run::of(&mut tag).exits(0);
}

#[test]
fn only_steps_that_ask_get_a_clean_repository_with_history_tags_and_no_credential() {
    let world = world("");
    let config = "
version: 1
gates:
  without: {argv: [test, '!', -e, .git]}
  clean: {git: true, argv: [./is-clean]}
builds:
  version: {git: true, argv: [./describe], outputs: [version]}
environments:
  sandbox:
    deploy: [{argv: [./copy-all], git: true}, {directory: __TARGET__/published, from: .}]
";
    let (theme, commit) = library("layout", "wide");
    theme.git(&["tag", "theme-2"]);
    host(&world, "acme/theme", public(&theme));
    world.commit(
        "main",
        [
            (CONFIG_PATH, config),
            ("is-clean", "#!/bin/sh\ngit status --porcelain >.git/status && ! grep . .git/status\n"),
            ("describe", "#!/bin/sh\ngit describe --dirty >version\n"),
        ],
    );
    tag_main(&world, "v1.2.0");
    world.commit("main", film(&world, "frames").file(".gitattributes", "*.bat text eol=crlf\n").file("a.bat", "a\n"));
    let (pull_request, _) = world.ship(theme_at("../theme", &commit));

    let head = pull_request.head();
    assert_eq!(world.live("site/version").unwrap(), format!("v1.2.0-2-g{}", &head[..7]));
    let site = world.target_dir().join("site");
    let ask = |arguments: &[&str]| Run::of(git(&site).args(arguments)).exits(0).stdout.trim_end().to_owned();
    assert_eq!(ask(&["submodule", "status"]), format!(" {commit} theme (theme-2)"));
    assert_eq!(ask(&["remote", "get-url", "origin"]), format!("{}/acme/shop.git", server_of(&world)));
    Run::of(Command::new("grep").args(["-rilE", "extraheader|x-access-token|ghs_"]).arg(&site)).exits(1);
    assert!(world.live("published/current/version").is_some());
    assert!(!world.target_dir().join("published/current/.git").exists());
}

/// Returns a world with this configuration whose `main` has the submodule `theme`, and that submodule's repository.
fn world_with_theme(config: &str) -> (World, Scratch) {
    let world = world("");
    let (theme, commit) = library("layout", "wide");
    host(&world, "acme/theme", public(&theme));
    world.commit("main", theme_at("../theme", &commit).file(CONFIG_PATH, config));
    (world, theme)
}

#[test]
fn diff_index_finds_a_fresh_checkout_unchanged_and_an_edit_changed() {
    let (world, _theme) = world_with_theme(
        "
version: 1
gates:
  fresh: {git: true, setup: [[./is-unchanged]], argv: [./is-unchanged]}
  edited: {git: true, argv: [./sees-edit]}
environments:
  sandbox:
    deploy: [{argv: [./is-unchanged], git: true}]
",
    );
    let is_unchanged = "#!/bin/sh\ngit -C theme diff-index --quiet HEAD -- && git diff-index --quiet HEAD --\n";
    let sees_edit = "#!/bin/sh\nprintf b >page && ! git diff-index --quiet HEAD --\n";
    let change = film(&world, "frames").file(".gitattributes", "*.bat text eol=crlf\n").file("a.bat", "a\n");
    let change = change.file("page", "a").file("is-unchanged", is_unchanged).file("sees-edit", sees_edit);
    let (_, run) = world.ship(change);
    assert!(run.plan_json()["gates"].as_array().unwrap().iter().all(|gate| gate["status"] == "passed"));
}

#[test]
fn only_the_deploy_steps_that_ask_have_the_repository_and_they_share_it() {
    let (world, _theme) = world_with_theme(
        "
version: 1
environments:
  sandbox:
    deploy:
      - {name: before, argv: [test, '!', -e, .git]}
      - {name: mark, argv: [git, -C, theme, tag, marked], git: true}
      - {name: copy, argv: [./copy-all]}
      - {name: own, argv: [git, init, --quiet, --initial-branch=pages]}
      - {name: marked, argv: [git, -C, theme, rev-parse, marked], git: true}
      - {name: history, argv: [git, rev-parse, --verify, HEAD], git: true}
      - {name: own-again, argv: [grep, pages, .git/HEAD]}
",
    );
    world.ship([("page", "new")]);
    assert_eq!(world.live("site/theme/layout").unwrap(), "wide");
    assert!(["site/.git", "site/theme/.git"].iter().all(|path| !world.target_dir().join(path).exists()));
}

#[test]
#[ignore = "needs Docker"]
fn the_repository_follows_the_steps_that_ask_between_containers_and_the_host() {
    let (world, _theme) = world_with_theme(
        "
version: 1
environments:
  sandbox:
    deploy:
      - {name: a, image: sentinel-test/base, argv: [touch, .git/mark, theme/.git/mark], git: true}
      - {name: b, image: sentinel-test/base, argv: [test, '!', -e, .git]}
      - {name: c, image: sentinel-test/base, argv: [ls, .git/mark], git: true}
      - {name: d, argv: [./copy-all]}
      - {name: e, image: sentinel-test/base, argv: [ls, theme/.git/mark], git: true}
      - {name: f, argv: [git, diff-index, --quiet, HEAD], git: true}
",
    );
    world.ship([("page", "new")]);
    assert!(world.live("site/page").is_some() && !world.target_dir().join("site/.git").exists());
}

#[test]
fn a_deploy_sees_the_tags_of_its_plan_or_spends_no_grant() {
    let (world, theme) =
        world_with_theme("version: 1\nenvironments: {sandbox: {deploy: [{argv: [./copy-all], git: true}]}}\n");
    let tag = |arguments: &[&str]| _ = Run::of(git(&world.git_dir()).arg("tag").args(arguments)).exits(0);
    let refuses_after = |page: &str, change_tags: &dyn Fn()| {
        let run = world.open_pr([("page", page)]).run();
        run.approved();
        change_tags();
        run.release().assert_reason("plan_outdated").assert_log("A tag");
    };
    tag(&["v1", "main~1"]);
    refuses_after("added", &|| tag_main(&world, "v2"));
    refuses_after("moved", &|| tag(&["--force", "v1", "main"]));
    refuses_after("deleted", &|| tag(&["--delete", "v2"]));
    refuses_after("in a submodule", &|| _ = theme.git(&["tag", "theme-2"]));
    assert!(world.ledger_entries().iter().all(|entry| entry.label() != "started"));

    let elsewhere = world.open_pr([("other", "work")]).head();
    let run = world.open_pr([("page", "new")]).run();
    run.approved();
    tag(&["v9", &elsewhere]);
    tag(&["tree", "main^{tree}"]);
    run.release().assert_outcome("released");
    assert_eq!(Run::of(git(&world.target_dir().join("site")).arg("tag")).exits(0).stdout, "v1\n");
}

#[test]
fn a_local_plan_s_repository_has_the_clone_s_tags_and_none_of_its_settings() {
    let script =
        "#!/bin/sh\ngit describe --tags | grep v3-1-g && ! grep -r hunter2 .git && git config remote.origin.url";
    let config = format!("{MINIMAL_CONFIG}gates: {{version: {{git: true, argv: [./check]}}}}\n");
    let repo = Scratch::on_branch(&config, |repo| _ = repo.write_executable("check", script));
    repo.git(&["tag", "v3"]);
    repo.git(&["remote", "add", "origin", "http://alice:hunter2@127.0.0.1/acme/shop.git"]);
    repo.git(&["config", "http.extraHeader", "Authorization: hunter2"]);
    repo.write("page", "new").commit("Edit");
    repo.run(&["plan"]).exits(0);
}

#[test]
#[ignore = "needs setuptools-scm"]
fn setuptools_scm_finds_the_version() {
    let world = world("builds: {version: {git: true, argv: [./describe], outputs: [version]}}");
    world.commit(
        "main",
        [("pyproject.toml", "[project]\nname = 'shop'\ndynamic = ['version']\n[tool.setuptools_scm]\n")],
    );
    world.commit("main", [("describe", "#!/bin/sh\npython3 -m setuptools_scm >version\n")]);
    tag_main(&world, "v2.5.0");
    world.push_run("main").approved().release().assert_outcome("released");
    assert_eq!(world.live("site/version").unwrap(), "2.5.0");
}
