//! `scope`: which files and components a change touches.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::{MINIMAL_CONFIG, Run, Scratch};

const COMPONENTS: &str = r#"
ignore: ["docs/**", "**/*.md", "!docs/api.json"]
components:
  lib: {paths: ["lib/**", "!lib/generated/**"]}
  api: {paths: ["!api/vendor/**", "api/**"], needs: [lib]}
  web: {paths: [web], needs: [api]}
  tool: {paths: ["tool/*"]}
"#;

fn scope(repo: &Scratch) -> Value {
    repo.run(&["scope", "--base", "main", "--json"]).exits(0).json()
}

fn paths(scope: &Value) -> Vec<&str> {
    scope["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap()).collect()
}

fn forked() -> Scratch {
    Scratch::on_branch(MINIMAL_CONFIG, |repo| _ = repo.write("kept", "kept\n"))
}

fn many_lines(word: &str) -> String {
    (0..40).map(|line| format!("{word} {line}\n")).collect()
}

#[test]
fn it_works_without_a_configuration_and_from_a_subfolder() {
    let repo = Scratch::new();
    let start = repo.write("a", "1").commit("Start");
    repo.branch("change").write("deep/b", "2").commit("Add");
    let found =
        Run::of(repo.sentinel(&["scope", "--base", "main", "--json"]).current_dir(repo.path().join("deep"))).json();
    assert_eq!(
        (paths(&found), &found["merge_base"], &found["components"]),
        (vec!["deep/b"], &json!(start), &json!(["all"]))
    );
    repo.run(&["scope", "--base", "main"]).exits(0).says("added        deep/b").says("components: all");
    repo.run(&["scope", "--base", "HEAD"]).exits(0).says("files: 0").says("components: none");
}

#[test]
fn a_base_that_moved_on_or_was_merged_in_adds_nothing() {
    let repo = forked();
    repo.write("mine", "1").commit("Mine");
    let moved = repo.switch("main").write("theirs", "1").commit("Theirs");
    assert_eq!(paths(&scope(repo.switch("change"))), ["mine"]);
    repo.git(&["merge", "--quiet", "--no-edit", "main"]);
    let found = scope(&repo);
    assert_eq!((paths(&found), &found["merge_base"]), (vec!["mine"], &json!(moved)));
}

#[test]
fn a_fork_point_thousands_of_commits_back_is_found() {
    let repo = forked();
    let fork = repo.git(&["rev-parse", "main"]);
    repo.write("mine", "1").commit("Mine");
    repo.extend("main", 3000);
    let found = scope(&repo);
    assert_eq!((paths(&found), &found["merge_base"]), (vec!["mine"], &json!(fork)));
}

#[test]
fn after_criss_cross_merges_a_revert_of_either_side_shows() {
    for undone in ["left", "right"] {
        let repo = Scratch::on_branch(MINIMAL_CONFIG, |repo| _ = repo.write("left", "0").write("right", "0"));
        let right = repo.write("right", "1").commit("Right");
        let left = repo.switch("main").write("left", "1").commit("Left");
        repo.git(&["merge", "--quiet", "--no-edit", &right]);
        repo.write("later", "1").commit("Later");
        repo.switch("change").git(&["merge", "--quiet", "--no-edit", &left]);
        repo.write(undone, "0").commit("Undo");
        assert_eq!(repo.git(&["merge-base", "--all", "main", "HEAD"]).lines().count(), 2);

        let found = scope(&repo);
        assert_eq!(found["merge_base"], repo.git(&["merge-base", "main", "HEAD"]));
        assert!(paths(&found).contains(&undone) && !paths(&found).contains(&"later"), "{found}");
    }
}

#[test]
fn more_than_3000_files_are_all_listed() {
    let repo = forked();
    let files: String = (0..3500).map(|number| format!("M 100644 inline many/{number}\ndata 1\nx\n")).collect();
    repo.import(&format!("{}from refs/heads/change^0\n{files}", Scratch::import_header("change", 1)));
    assert_eq!(paths(&scope(&repo)).len(), 3500);
}

#[test]
fn every_kind_of_change_is_listed() {
    let repo = Scratch::on_branch(MINIMAL_CONFIG, |repo| {
        repo.write("gone", "gone").write("mode", "mode").write("old", many_lines("moved")).write("type", "type");
        repo.write(".gitmodules", "[submodule \"sub\"]\npath = sub\nurl = ../sub\nignore = all\n");
    });
    repo.remove("gone").write_executable("mode", "mode").remove("old").write("new", many_lines("moved") + "more\n");
    repo.remove("type")
        .link("type", "mode")
        .write("lfs.bin", "version https://git-lfs.github.com/spec/v1\n")
        .commit("Change");
    repo.commit_submodule("sub", &"1".repeat(40));
    let found = scope(&repo);
    let row = |file: &Value| json!([file["path"], file["old_path"], file["status"], file["mode"]]);
    assert_eq!(
        Value::from_iter(found["files"].as_array().unwrap().iter().map(row)),
        json!([
            ["gone", null, "deleted", "000000"],
            ["lfs.bin", null, "added", "100644"],
            ["mode", null, "modified", "100755"],
            ["new", "old", "renamed", "100644"],
            ["sub", null, "added", "160000"],
            ["type", null, "type_changed", "120000"],
        ])
    );
}

#[test]
fn odd_names_arrive_whole_and_select_their_component() {
    let repo = Scratch::on_branch(&format!("{MINIMAL_CONFIG}{COMPONENTS}"), |_| {});
    let names = ["tool/\"quoted\"", "tool/-rf", "tool/a b", "tool/café", "tool/line\n::error::x", "tool/日本語"];
    for name in names {
        repo.write(name, name);
    }
    repo.write(OsStr::from_bytes(b"tool/\xff\xfe"), "bytes").commit("Names");
    let found = scope(&repo);
    assert_eq!(paths(&found), [&names[..], &["tool/\\xff\\xfe"]].concat());
    assert_eq!(found["components"], json!(["tool"]));
    repo.run(&["scope", "--base", "main"]).says("tool/café").never_says("\n::error");
}

#[test]
fn paths_select_components() {
    let everything = json!(["api", "lib", "tool", "web"]);
    let repo = Scratch::on_branch(&format!("{MINIMAL_CONFIG}{COMPONENTS}"), |_| {});
    for (path, expected) in [
        ("web/index.html", json!(["web"])),
        ("api/.env/.hidden", json!(["api", "web"])),
        ("lib/code", json!(["api", "lib", "web"])),
        ("Makefile", everything.clone()),
        ("tool/nested/file", everything.clone()),
        ("lib/generated/code", everything.clone()),
        ("api/vendor/code", everything.clone()),
        ("docs/api.json", everything),
        ("docs/guide.txt", json!([])),
        ("lib/README.md", json!([])),
    ] {
        repo.write(path, "x").commit(path);
        let found = scope(&repo);
        assert_eq!(found["components"], expected, "{path}");
        assert_eq!(found["files"][0]["ignored"], expected == json!([]), "{path}");
        repo.git(&["reset", "--quiet", "--hard", "main"]);
    }
}

#[test]
fn both_paths_of_a_rename_count() {
    for (to, expected) in [("web/file", json!(["tool", "web"])), ("docs/file", json!(["tool"]))] {
        let repo =
            Scratch::on_branch(&format!("{MINIMAL_CONFIG}{COMPONENTS}"), |repo| _ = repo.write("tool/file", "x"));
        repo.rename("tool/file", to).commit("Move");
        let found = scope(&repo);
        assert_eq!((&found["components"], &found["files"][0]["ignored"]), (&expected, &json!(false)));
    }
}

#[test]
fn an_error_is_never_an_empty_scope() {
    let repo = forked();
    repo.write("folder/mine", "1").commit("Mine");
    let fails = |base: &str, code, words| {
        let ran = repo.run(&["scope", &format!("--base={base}"), "--json"]);
        assert_eq!(
            (&ran.exits(code).says(words).json()["outcome"], &ran.json()["files"]),
            (&json!("error"), &Value::Null)
        );
    };
    for base in ["mian", "--all", "", "main\nHEAD", "main..HEAD"] {
        fails(base, 2, "names no commit");
    }
    let unrelated = repo.git(&["commit-tree", "-m", "Apart", "HEAD^{tree}"]);
    fails(&unrelated, 3, "share no history");

    let tree = repo.git(&["rev-parse", "HEAD:folder"]);
    repo.remove(format!(".git/objects/{}/{}", &tree[..2], &tree[2..]));
    fails("main", 3, &tree);
    repo.write(crate::support::CONFIG_PATH, "version: 1\nignor: []\n");
    fails("main", 2, "did you mean `ignore`");

    let mut elsewhere = repo.sentinel(&["scope", "--base", "main"]);
    Run::of(elsewhere.current_dir(repo.outside(""))).exits(2).says("not in a git repository");
}

#[test]
fn a_shallow_clone_answers_only_when_it_is_certain() {
    let repo = forked();
    repo.write("mine", "1").commit("Mine");
    repo.extend("main", 5);
    let in_clone = |depth: &str| {
        let (url, clone) = (format!("file://{}", repo.path().display()), repo.outside(depth));
        repo.git(&["clone", "--quiet", "--no-single-branch", "--depth", depth, &url, clone.to_str().unwrap()]);
        Run::of(repo.sentinel(&["scope", "--base", "origin/main", "--json"]).current_dir(clone))
    };
    in_clone("2").exits(3).says("git fetch --unshallow");
    assert_eq!(paths(&in_clone("6").exits(0).json()), ["mine"]);
}

#[test]
fn nothing_on_the_machine_or_in_the_checkout_alters_the_answer() {
    let repo = Scratch::on_branch(MINIMAL_CONFIG, |repo| _ = repo.write("old", many_lines("moved")));
    repo.rename("old", "new").write("a", "1").write(".gitattributes", "* -diff diff=spy export-ignore\n").commit("One");
    let head = repo.write("z", "1").commit("Two");
    let expected = scope(&repo);
    assert_eq!(paths(&expected), [".gitattributes", "a", "new", "z"]);

    let (spy, trace) = (repo.outside("spy"), repo.outside("trace"));
    repo.write_executable(&spy, format!("#!/bin/sh\ntouch {}\n", trace.display()));
    repo.git(&["replace", &head, &repo.git(&["rev-parse", "HEAD~1"])]);
    repo.write(".git/info/grafts", format!("{head}\n")).write(repo.outside("order"), "z\n");
    let settings = format!(
        "[diff]\nrenames = false\nrenameLimit = 1\nrelative = true\norderFile = {}\nexternal = {spy}\n\
         [diff \"spy\"]\ntextconv = {spy}\ncommand = {spy}\n[core]\nfsmonitor = {spy}\nabbrev = 7\n[color]\nui = always\n",
        repo.outside("order").display(),
        spy = spy.display()
    );
    repo.write(".git/config", repo.read(".git/config") + &settings).write(repo.outside(".gitconfig"), "[broken");
    let other = forked();
    let mut command = repo.sentinel(&["scope", "--base", "main", "--json"]);
    command.env("GIT_DIR", other.path().join(".git")).env("GIT_OBJECT_DIRECTORY", other.path().join(".git/objects"));
    command
        .env("GIT_EXTERNAL_DIFF", &spy)
        .env("GIT_CONFIG_GLOBAL", repo.outside(".gitconfig"))
        .env("HOME", repo.outside(""));
    assert_eq!(Run::of(&mut command).exits(0).json(), expected);
    assert!(!trace.exists());
}

#[test]
fn a_linked_worktree_has_its_own_head() {
    let repo = forked();
    repo.write("mine", "1").commit("Mine");
    let worktree = repo.switch("main").outside("linked");
    repo.git(&["worktree", "add", "--quiet", worktree.to_str().unwrap(), "change"]);
    let found = Run::of(repo.sentinel(&["scope", "--base", "main", "--json"]).current_dir(worktree)).exits(0).json();
    assert_eq!(paths(&found), ["mine"]);
}

/// Which branch it is on, whether it merges an earlier commit, and its edits: what, where and with which content.
type RandomCommit = (bool, Option<usize>, Vec<(u8, usize, usize)>);

fn history(commits: &[RandomCommit]) -> String {
    const NAMES: [&str; 9] = ["a", "b c", "-d", "é", "x", "x/1", "x/2", "y/z/.3", "y/語"];
    let mut script = Scratch::import_header("main", 1) + "reset refs/heads/change\nfrom :1\n";
    for (index, (on_main, merged, edits)) in commits.iter().enumerate() {
        script += &Scratch::import_header(if *on_main { "main" } else { "change" }, index + 2);
        script.extend(merged.map(|earlier| format!("merge :{}\n", index + 1 - earlier % (index + 1))));
        for (kind, name, content) in edits {
            let (name, text) =
                (NAMES[name % NAMES.len()], many_lines(&(content % 4).to_string()) + &content.to_string());
            let _ = match ["100644", "100644", "100755", "120000"].get(usize::from(*kind)) {
                Some(mode) => writeln!(script, "M {mode} inline {name}\ndata {}\n{text}", text.len()),
                None => writeln!(script, "D {name}"),
            };
        }
    }
    script
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(3), failure_persistence: None, max_shrink_iters: 64, ..Config::default() })]

    #[test]
    fn it_agrees_with_git_diff_on_random_histories(
        commits in prop::collection::vec(
            (any::<bool>(), prop::option::of(0..4_usize), prop::collection::vec((0..7_u8, 0..9_usize, 0..8_usize), 0..5)),
            1..16,
        )
    ) {
        let repo = Scratch::new();
        repo.import(&history(&commits)).git(&["symbolic-ref", "HEAD", "refs/heads/change"]);
        let differing = |range: &str| -> BTreeSet<String> {
            let names = repo.git(&["diff", "--name-only", "--no-renames", "-z", range]);
            names.split_terminator('\0').map(str::to_owned).collect()
        };
        let mut expected = differing("main...HEAD");
        for other in repo.git(&["merge-base", "--all", "main", "HEAD"]).lines() {
            expected.extend(&differing(&format!("{other}..HEAD")) & &differing("main..HEAD"));
        }
        let found = scope(&repo);
        let listed = found["files"].as_array().unwrap().iter().flat_map(|file| [&file["path"], &file["old_path"]]);
        prop_assert_eq!(listed.filter_map(Value::as_str).map(str::to_owned).collect::<BTreeSet<_>>(), expected);
        prop_assert_eq!(&found["merge_base"], &json!(repo.git(&["merge-base", "main", "HEAD"])));
    }
}
