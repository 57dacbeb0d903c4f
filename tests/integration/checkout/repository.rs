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
