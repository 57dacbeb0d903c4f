//! Which credential reaches which server. A second stand-in plays the server that is not GitHub.

use evals::github::Neighbour;
use evals::story::{Commit, World};

use super::{film, host, library, public, server_of, theme_at, world};
use crate::support::{Run, Scratch};

const TOKEN: &str = "theme-token-5c1e77a0";

fn private(library: &Scratch) -> Neighbour {
    Neighbour::Private { git_dir: library.path().join(".git"), token: TOKEN.into() }
}

fn lfsconfig(change: Commit, repository: &str) -> Commit {
    change.file(".lfsconfig", format!("[lfs]\n\turl = {repository}.git/info/lfs\n"))
}

#[track_caller]
fn assert_asked_without_a_password(server: &World) {
    let requests = server.requests();
    assert!(!requests.is_empty());
    for request in requests {
        assert!(!request.authorization.unwrap_or_default().starts_with("Basic"), "{}", request.path);
    }
}

#[test]
fn the_job_s_token_goes_to_no_other_server_whether_named_or_redirected_to() {
    let (github, other) = (world(""), world(""));
    let (theme, commit) = library("layout", "wide");
    let elsewhere = format!("{}/else/theme", server_of(&other));
    host(&other, "else/theme", public(&theme));
    host(&github, "acme/moved", Neighbour::Moved(format!("{elsewhere}.git")));
    for address in [elsewhere, format!("{}/acme/moved", server_of(&github))] {
        let change = lfsconfig(film(&other, "frames"), &address);
        github.open_pr(theme_at(&address, &commit)).run().approved();
        github.open_pr(change).run().approved();
    }
    assert_asked_without_a_password(&other);
}

#[test]
fn a_link_from_another_lfs_server_gets_no_token_even_on_github() {
    let (github, other) = (world(""), world(""));
    let (theme, _) = library("layout", "wide");
    host(&other, "else/theme", public(&theme));
    other.github().urls.storage = server_of(&github);
    other.github().lfs_links_have_a_header = false;
    let change = lfsconfig(film(&other, "frames"), &format!("{}/else/theme", server_of(&other)));
    github.open_pr(change).run().plan().assert_reason("checkout_failed");
    let followed = github.requests().into_iter().find(|request| request.path.starts_with("/lfs/"));
    assert_eq!(followed.unwrap().authorization, None);
}

#[test]
fn github_s_link_to_its_storage_gets_no_token() {
    let github = world("");
    github.github().lfs_links_have_a_header = false;
    github.open_pr(film(&github, "frames")).run().approved();
    let followed = github.requests().into_iter().find(|request| request.path.starts_with("/lfs/"));
    assert_eq!(followed.unwrap().authorization, None);
}

#[test]
fn a_private_submodule_s_token_opens_only_the_address_that_it_is_for() {
    let (github, other) = (world(""), world(""));
    let server = server_of(&github);
    let theme = Scratch::new();
    let pointer = github.github().add_lfs_object("frames");
    let commit = theme.write(".gitattributes", super::LFS_ATTRIBUTES).write("film.bin", pointer).commit("Start");
    host(&github, "acme/theme", private(&theme));
    host(&github, "acme/vault", private(&theme));
    let plan = |url: &str| github.open_pr(theme_at(url, &commit)).run().with_env("THEME_TOKEN", TOKEN).plan();
    plan("../theme").assert_reason("checkout_failed").assert_log("checkout.credentials");

    let credentials = format!("checkout: {{credentials: {{'{server}/acme/theme': {{password_secret: THEME_TOKEN}}}}}}");
    github.commit("main", [(evals::story::CONFIG_PATH, format!("{}{credentials}", super::DEPLOY))]);
    github.keep_secret(TOKEN);
    let run = || github.open_pr(theme_at("../theme.git", &commit)).run();
    run().plan().assert_reason("secret_missing").assert_log("THEME_TOKEN");
    run().with_env("THEME_TOKEN", TOKEN).approved().release().assert_outcome("released");
    assert_eq!(github.live("site/theme/film.bin").unwrap(), "frames");
    plan("../vault").assert_reason("checkout_failed");

    host(&github, "acme/theme", Neighbour::Moved(format!("{}/else/theme", server_of(&other))));
    plan("../theme").assert_reason("checkout_failed");
    assert_asked_without_a_password(&other);
    github.assert_no_leaks();
}

#[test]
fn a_credential_that_only_a_change_s_own_copy_names_is_not_used() {
    let (github, other) = (world(""), world(""));
    let (theme, commit) = library("layout", "wide");
    host(&other, "else/theme", private(&theme));
    let address = format!("{}/else/theme", server_of(&other));
    github.commit("main", theme_at(&address, &commit));
    let own = format!(
        "{}gates: {{new: {{argv: [cat, theme/layout]}}}}\n\
         checkout: {{credentials: {{'{address}': {{password_secret: THEME_TOKEN}}}}}}\n",
        super::DEPLOY
    );
    let alone = || Commit::new().file(evals::story::CONFIG_PATH, &own);
    let plan = |change: Commit| github.open_pr(change).run().with_env("THEME_TOKEN", TOKEN).plan();
    plan(alone()).assert_reason("checkout_failed");
    plan(alone().file("page", "new")).assert_reason("checkout_failed");
    github.commit("main", [(evals::story::CONFIG_PATH, format!("{}gatse: {{}}\n", super::DEPLOY))]);
    plan(alone()).assert_reason("checkout_failed");
    assert_asked_without_a_password(&other);
}

#[test]
fn the_runner_s_netrc_does_not_open_a_submodule() {
    let (github, other) = (world(""), world(""));
    let (theme, commit) = library("layout", "wide");
    host(&other, "else/theme", private(&theme));
    let address = format!("{}/else/theme", server_of(&other));
    let server = url::Url::parse(&address).unwrap();
    let home = Scratch::new();
    home.write(".netrc", format!("machine {} login x-access-token password {TOKEN}\n", server.host_str().unwrap()));

    let run = github.open_pr(theme_at(&address, &commit)).run().with_env("HOME", home.path().to_str().unwrap());
    run.plan().assert_reason("checkout_failed").assert_log("refused access");
    assert_asked_without_a_password(&other);
    // The file does open it for a plain git.
    Run::of(home.command("git").env("HOME", home.path()).args(["ls-remote", &address])).exits(0);
}
