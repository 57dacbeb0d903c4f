//! Git LFS files: their content is released, or nothing is.

use std::process::Command;

use evals::story::{Commit, Effect, Fault, World};

use super::{LFS_ATTRIBUTES, deployed, film, gitmodules, host, library, public, server_of, theme_at, world};
use crate::support::{MINIMAL_CONFIG, Run, Scratch};

fn lfs_requests(world: &World, method: &str) -> usize {
    world.requests().iter().filter(|request| request.method == method && request.path.contains("/lfs/")).count()
}

#[test]
fn only_pointers_with_the_attribute_are_replaced_and_each_object_is_fetched_once() {
    let world = world("gates: {film: {argv: [grep, frames, public/film.bin]}}\n");
    let pointer = world.github().add_lfs_object("frames");
    let mut change = film(&world, "frames")
        .file("public/copy.bin", pointer.replace('\n', "\r\n"))
        .file("public/whole.bin", "committed whole")
        .file("public/empty.bin", "")
        .file("sample.bin", &pointer);
    for number in 0..100 {
        change = change.file(format!("public/{number}.bin"), world.github().add_lfs_object(number.to_string()));
    }
    world.ship(change);
    for (path, content) in
        [("film", "frames"), ("copy", "frames"), ("whole", "committed whole"), ("empty", ""), ("99", "99")]
    {
        assert_eq!(deployed(&world, &format!("public/{path}.bin")), content.as_bytes());
    }
    assert_eq!(deployed(&world, "sample.bin"), pointer.as_bytes());
    assert_eq!([lfs_requests(&world, "POST"), lfs_requests(&world, "GET")], [2 * 2, 2 * 101]);
}

#[test]
fn content_that_is_missing_or_not_the_pointer_s_stops_a_plan_that_has_no_gates() {
    let world = world("");
    let change = film(&world, "frames");
    let blocks = |change: Commit, cause: &str| {
        let plan = world.open_pr(change).run().plan();
        plan.assert_outcome("blocked")
            .assert_reason("checkout_failed")
            .assert_log("`public/film.bin`")
            .assert_log(cause);
    };
    for (content, cause) in [("framez", "does not match"), ("frame", "does not match"), ("frames!", "more than the 6")]
    {
        world.github().lfs_objects.insert(evals::sha256("frames"), content.into());
        blocks(change.clone(), cause);
    }
    world.github().lfs_objects.clear();
    blocks(change.clone(), "Object does not exist");
    blocks(change.clone().file(".lfsconfig", "[lfs]\nurl = file:///srv/objects\n"), "`.lfsconfig`");
    blocks(
        change.file("public/film.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:../x\nsize 1\n"),
        "damaged",
    );
}

#[test]
fn a_pointer_that_loses_its_attribute_is_not_released() {
    let world = world("");
    world.commit("main", film(&world, "frames"));
    let untracked = Commit::new().remove("public/.gitattributes");
    let moved = Commit::new().remove("public/film.bin").file("film.bin", world.github().add_lfs_object("frames"));
    let overruled = Commit::new().file("public/.gitattributes", format!("{LFS_ATTRIBUTES}film.bin -filter\n"));
    for change in [untracked.clone(), moved, overruled] {
        world.open_pr(change).run().plan().assert_reason("policy_blocked").assert_log("lfs_attribute_lost");
    }
    world.ship(untracked.file("public/film.bin", "committed whole"));
    assert_eq!(deployed(&world, "public/film.bin"), b"committed whole");
}

#[test]
fn a_first_release_shows_its_reviewer_an_old_pointer_without_the_attribute() {
    let world = world("");
    let pointer = world.github().add_lfs_object("frames");
    world.commit("main", [("film.bin", pointer)]);
    world.commit("main", [("page", "new")]);
    world.push_run("main").plan().assert_log("lfs_attribute_lost film.bin").assert_log("verdict REVIEW");
    world.commit("main", [(".gitattributes", LFS_ATTRIBUTES)]);
    let run = world.push_run("main");
    run.approved();
    assert!(!run.plan_json()["findings"].to_string().contains("lfs_attribute_lost"));
}

#[test]
fn files_that_add_up_to_more_than_the_limit_are_not_asked_for() {
    let world = world("");
    let pointer =
        |size: u64| format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {size}\n", "a".repeat(64));
    let refuses = |change: Commit| {
        let change = change.file(".gitattributes", LFS_ATTRIBUTES);
        world.open_pr(change).run().plan().assert_reason("checkout_failed").assert_log("limit of 10 GiB");
    };
    for size in [6 << 30, u64::MAX] {
        refuses(Commit::new().file("film.bin", pointer(size)).file("copy.bin", pointer(size)));
    }
    assert_eq!(lfs_requests(&world, "POST"), 0);

    let (theme, _) = library(".gitattributes", LFS_ATTRIBUTES);
    let commit = theme.write("film.bin", pointer(10 << 30)).commit("Add a film");
    host(&world, "acme/theme", public(&theme));
    let small = world.github().add_lfs_object("frames");
    refuses(theme_at("../theme", &commit).file("small.bin", small));
    assert_eq!(lfs_requests(&world, "POST"), 1);
}

#[test]
fn a_passing_fault_of_the_lfs_server_is_tried_again() {
    let world = world("");
    world.inject(Fault::on("POST .*/objects/batch", Effect::Status(503)).times(1));
    world.inject(Fault::on("GET /lfs/", Effect::LoseReply).times(1));
    world.ship(film(&world, "frames"));
    assert_eq!(deployed(&world, "public/film.bin"), b"frames");
}

#[test]
fn with_lfs_turned_off_pointers_are_released_and_nothing_is_asked() {
    let world = world("checkout: {lfs: false}\npolicy: {disable: [content_not_fetched]}\n");
    world.ship(film(&world, "frames"));
    assert!(deployed(&world, "public/film.bin").starts_with(b"version "));
    assert_eq!(lfs_requests(&world, "POST"), 0);
}

#[test]
#[ignore = "needs git-lfs"]
fn what_git_lfs_pushed_is_deployed_as_git_lfs_checks_it_out() {
    let world = world("");
    let (theme, theme_commit) = library("layout", "wide");
    host(&world, "acme/theme", public(&theme));
    let token = world.github().user_token("alice");
    let origin = format!("{}/acme/shop.git", server_of(&world)).replace("://", &format!("://x-access-token:{token}@"));
    let clone = || {
        let clone = Scratch::new();
        clone.git(&["lfs", "install", "--local"]);
        clone.git(&["remote", "add", "origin", &origin]);
        clone.git(&["pull", "--quiet", "origin", "main"]);
        clone
    };
    let author = clone();
    author.write("public/a film.bin", Vec::from_iter((0..=255).cycle().take(3 << 20))).write("run.bat", "a\nb\n");
    Run::of(author.command("git").current_dir(author.path().join("public")).args(["lfs", "track", "*.bin"])).exits(0);
    author.write(".gitattributes", "*.bat text eol=crlf\n").write(".gitmodules", gitmodules("theme", "../theme"));
    author.commit("Add a film");
    author.commit_submodule("theme", &theme_commit);
    author.git(&["push", "--quiet", "origin", "main"]);
    assert_eq!(world.github().lfs_objects.len(), 1);

    world.push_run("main").approved().release().assert_outcome("released");
    let real = clone();
    real.git(&["submodule", "--quiet", "update", "--init"]);
    let site = world.target_dir().join("site");
    Run::of(Command::new("diff").args(["--recursive", "--exclude=.git"]).arg(real.path()).arg(site)).exits(0);
    assert_eq!(deployed(&world, "public/a film.bin").len(), 3 << 20);
}

#[test]
#[ignore = "needs git-lfs"]
fn a_local_plan_takes_objects_from_the_clone_and_checks_them() {
    let gate = "gates: {film: {argv: [grep, frames, film.bin]}}\n";
    let repo = Scratch::on_branch(&format!("{MINIMAL_CONFIG}{gate}"), |_| {});
    repo.git(&["lfs", "install", "--local"]);
    repo.write(".gitattributes", LFS_ATTRIBUTES).write("film.bin", "frames").commit("Add a film");
    repo.run(&["plan"]).exits(0);

    let oid = evals::sha256("frames");
    repo.write(format!(".git/lfs/objects/{}/{}/{oid}", &oid[..2], &oid[2..4]), "frames, edited");
    repo.run(&["plan"]).exits(1).says("git lfs fetch");
}
