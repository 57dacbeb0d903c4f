//! What steps get of a commit: submodules, Git LFS content, converted files and a repository.

mod credentials;
mod lfs;
mod repository;
mod submodules;

use evals::github::Neighbour;
use evals::story::{Commit, World};

use crate::support::{BINARY, MINIMAL_CONFIG, Scratch};

/// Deploys the whole working folder, and fails afterwards if that holds a file named `fails`.
const COPY_ALL: &str = "#!/bin/sh\nrm -rf __TARGET__/site\ncp -R . __TARGET__/site\n! test -e fails\n";
const DEPLOY: &str = "version: 1\nenvironments: {sandbox: {deploy: [{argv: [./copy-all]}]}}\n";
const LFS_ATTRIBUTES: &str = "*.bin filter=lfs diff=lfs merge=lfs -text\n";

/// Returns a world whose deploy copies every file to `site`. `more` is added to its configuration.
fn world(more: &str) -> World {
    World::builder(BINARY).config(&format!("{DEPLOY}{more}")).file("copy-all", COPY_ALL).build()
}

/// Makes a repository with one file, and returns it with its commit.
fn library(file: &str, text: &str) -> (Scratch, String) {
    let library = Scratch::new();
    let commit = library.write(file, text).commit("Start");
    (library, commit)
}

fn host(world: &World, name: &str, neighbour: Neighbour) {
    world.github().neighbours.insert(name.into(), neighbour);
}

fn public(library: &Scratch) -> Neighbour {
    Neighbour::Public(library.path().join(".git"))
}

fn server_of(world: &World) -> String {
    world.github().urls.server.clone()
}

fn gitmodules(path: &str, url: &str) -> String {
    format!("[submodule \"{path}\"]\n\tpath = {path}\n\turl = {url}\n")
}

/// Returns the change that makes `theme` the only submodule.
fn theme_at(url: &str, commit: &str) -> Commit {
    Commit::new().file(".gitmodules", gitmodules("theme", url)).entry("theme", "160000", commit)
}

/// Returns the change that makes `public/film.bin` an LFS file, whose content `server` holds.
fn film(server: &World, content: &str) -> Commit {
    let pointer = server.github().add_lfs_object(content);
    Commit::new().file("public/.gitattributes", LFS_ATTRIBUTES).file("public/film.bin", pointer)
}

fn deployed(world: &World, path: &str) -> Vec<u8> {
    std::fs::read(world.target_dir().join("site").join(path)).unwrap()
}

#[test]
fn gates_builds_and_the_deploy_get_the_line_endings_that_the_attributes_ask_for() {
    let world = world(
        "gates: {crlf: {argv: [grep, -P, '\\r$', run.bat]}}\n\
         builds: {copy: {argv: [cp, run.bat, built], outputs: [built]}}\n",
    );
    let attributes = "* text=auto\n*.bat text eol=crlf\n*.ps1 working-tree-encoding=UTF-16LE-BOM\nstamp ident\n";
    world.ship([
        (".gitattributes", attributes),
        ("run.bat", "a\nb\n"),
        ("run.sh", "a\nb\n"),
        ("unix/.gitattributes", "*.bat -text\n"),
        ("unix/run.bat", "a\nb\n"),
        ("run.ps1", "a"),
        ("stamp", "$Id$"),
    ]);
    assert_eq!([deployed(&world, "run.bat"), deployed(&world, "built")], [b"a\r\nb\r\n"; 2]);
    assert_eq!([deployed(&world, "run.sh"), deployed(&world, "unix/run.bat")], [b"a\nb\n"; 2]);
    assert_eq!(deployed(&world, "run.ps1"), b"\xff\xfea\0");
    assert!(deployed(&world, "stamp").starts_with(b"$Id: "));
}

#[test]
fn a_file_that_cannot_be_encoded_stops_the_plan() {
    let change = [(".gitattributes", "page working-tree-encoding=no-such\n"), ("page", "text")];
    world("").open_pr(change).run().plan().assert_reason("checkout_failed").assert_log("no-such");
    world("checkout: {convert: false}\n").open_pr(change).run().plan().assert_outcome("awaiting_approval");
}

#[test]
fn ignored_attributes_that_change_a_component_s_bytes_release_it() {
    let world = world("ignore: ['**/.git*']\n");
    world.commit("main", [("run.bat", "a\n")]);
    world.push_run("main").approved().release().assert_outcome("released");

    world.commit("main", [(".gitattributes", "*.bat linguist-vendored\n")]);
    assert_ne!(world.push_run("main").plan().output("outcome"), "awaiting_approval");
    world.ship([(".gitattributes", "*.bat eol=crlf\n")]);
    assert_eq!(deployed(&world, "run.bat"), b"a\r\n");
}

#[test]
fn a_local_plan_runs_no_filter_and_reads_no_attributes_but_the_commit_s() {
    let gate = "gates: {bytes: {argv: [cmp, a.bat, b.txt]}}\n";
    let repo = Scratch::on_branch(&format!("{MINIMAL_CONFIG}{gate}"), |_| {});
    repo.write(".gitattributes", "*.bat eol=crlf filter=mark\n").write("a.bat", "a\n").write("b.txt", "a\r\n");
    repo.commit("Files");
    repo.git(&["config", "filter.mark.smudge", &format!("tee {}", repo.outside("ran").display())]);
    repo.write(".git/info/attributes", "*.bat -text\n").write(".gitattributes", "");
    repo.run(&["plan"]).exits(0);
    assert!(!repo.outside("ran").exists());
}

#[test]
#[ignore = "needs Docker"]
fn an_image_s_context_and_a_container_have_the_checkout_and_its_repository() {
    let world = world(
        "gates: {git: {image: sentinel-test/base, git: true, argv: [ls, .git/refs/heads, theme/layout]}}\n\
         builds: {image: {dockerfile: Dockerfile, git: true}}\n",
    );
    let (theme, commit) = library("layout", "wide");
    host(&world, "acme/theme", public(&theme));
    world.commit("main", film(&world, "frames"));
    let dockerfile = "FROM sentinel-test/base\nCOPY . /source\nWORKDIR /source\n\
                      RUN grep wide theme/layout && grep frames public/film.bin && test -f .git/HEAD\n";
    let change = theme_at("../theme", &commit).file("Dockerfile", dockerfile);
    world.open_pr(change).run().plan().assert_outcome("awaiting_approval");
}
