//! The policy rules, through `plan`.

mod credentials;
mod globs;
mod history;

use serde_json::Value;

use crate::support::{CONFIG_PATH, MINIMAL_CONFIG, Run, Scratch};

fn forked(sections: &str, prepare: impl FnOnce(&Scratch)) -> Scratch {
    Scratch::on_branch(&format!("{MINIMAL_CONFIG}{sections}\n"), prepare)
}

fn plan(repo: &Scratch) -> Run {
    repo.run(&["plan", "--base", "main", "--json"])
}

/// Each finding as `VERDICT rule path:line`. The outcome must follow from them.
#[track_caller]
fn listed(ran: &Run) -> Vec<String> {
    let plan = ran.json();
    let describe = |finding: &Value| {
        let text = |key: &str| finding[key].as_str().unwrap_or_default();
        assert!(!text("message").is_empty() && !text("remedy").is_empty(), "{finding}");
        let line = finding["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
        format!("{} {} {}{line}", text("verdict"), text("rule"), text("path")).trim_end().to_owned()
    };
    let findings = Vec::from_iter(plan["findings"].as_array().expect(&ran.stderr).iter().map(describe));
    let blocks = findings.iter().any(|finding| finding.starts_with("BLOCK"));
    assert_eq!((ran.code, plan["reason"].as_str()), if blocks { (1, Some("policy_blocked")) } else { (0, None) });
    assert_eq!(plan["outcome"] == "blocked", blocks);
    findings
}

/// Commits the working tree and plans it.
#[track_caller]
fn findings(repo: &Scratch) -> Vec<String> {
    repo.commit("Change");
    listed(&plan(repo))
}

const NONE: [&str; 0] = [];

#[test]
fn an_ordinary_change_is_allowed() {
    let repo = forked("", |repo| _ = repo.write("code", "1").write("logo.png", b"\0old").write_executable("tool", "1"));
    repo.write("code", "2")
        .write("logo.png", b"\0new")
        .write_executable("tool", "2")
        .write("ledgers/a", "")
        .link("alias", "code");
    assert_eq!(findings(&repo), NONE);
    assert_eq!(plan(&repo).json()["verdict"], "ALLOW");
}

#[test]
fn listed_paths_block_or_ask_for_review_and_ignore_hides_neither() {
    let sections = "ignore: [\"**\"]\npolicy: {block: [\"prod/**\", \"!prod/notes\"], review: [\"**/migrations\"]}";
    let repo = forked(sections, |repo| _ = repo.write("prod/edited", "a\nb\nc\n").write("prod/moved", "moved"));
    repo.write("prod/edited", "a\nb\nC\n").rename("prod/moved", "elsewhere").write("prod/notes", "1");
    repo.write("app/migrations/1.sql", "2").write("prod/.line\nbreak", "3");
    assert_eq!(
        findings(&repo),
        [
            "BLOCK blocked_path prod/moved",
            "BLOCK blocked_path prod/.line\nbreak:1",
            "BLOCK blocked_path prod/edited:3",
            "REVIEW review_path app/migrations/1.sql:1"
        ]
    );
}

#[test]
fn size_limits_block_only_when_passed() {
    let repo = forked("policy: {max_files: 4, max_lines: 6, max_file_bytes: 20}", |repo| {
        repo.write("edited", "a\n-- b\n").write("old.bin", b"\0\n\n\n\n").write("moved", "x\n".repeat(50));
    });
    repo.write(".git/info/attributes", "* -diff\n").remove("old.bin").rename("moved", "here");
    repo.write("edited", "a\n++ c\n").write("new", "1234\n".repeat(4));
    assert_eq!(findings(&repo), NONE);
    repo.write("new", "1234\n".repeat(4) + "5").write("empty", "");
    assert_eq!(findings(&repo), ["BLOCK too_many_files", "BLOCK too_many_lines", "BLOCK file_too_large new:1"]);
    plan(&repo).says("7 lines changed, and `policy.max_lines` allows 6");
}

#[test]
fn the_ledger_the_workflow_and_the_configuration_are_watched() {
    let repo = forked("ledger: {path: audit/log}", |_| {});
    repo.write("audit/log/head.json", "{}").write("audit/logo", "").write(".github/workflows/ci.yml", "on: push");
    repo.write(CONFIG_PATH, repo.read(CONFIG_PATH) + "# edited\n").write(".github/CODEOWNERS", "*");
    assert_eq!(
        findings(&repo),
        [
            "BLOCK ledger_changed audit/log/head.json:1",
            "REVIEW workflow_changed .github/workflows/ci.yml:1",
            "REVIEW config_changed .github/release-sentinel.yml:4"
        ]
    );
}

#[test]
fn every_file_that_a_step_names_is_watched() {
    let config = "version: 1
components: {idle: {paths: [idle]}, rest: {paths: [\"**\"]}}
gates:
  a: {components: [idle], workdir: app, setup: [[./1-setup]], argv: [make, --file=../2-option, ., src], env: {A: 3-env}}
builds:
  b: {components: [idle], argv: [python3, 4-build], outputs: [dist]}
  c: {components: [idle], dockerfile: 5-Dockerfile}
environments:
  sandbox: {deploy: [{argv: [./6-deploy], undo: [curl, -d, \"@7-undo\"]}]}
  other: {deploy: [{argv: [npm, run, deploy], workdir: \"9\"}], verify: {health: [{argv: [sh, 8-probe]}]}}
";
    let repo = Scratch::on_branch(config, |_| {});
    let named = [
        "2-option",
        "4-build",
        "5-Dockerfile",
        "6-deploy",
        "7-undo",
        "8-probe",
        "9/package.json",
        "app/1-setup",
        "app/3-env",
    ];
    for path in named.iter().chain(&["1-setup", "app/make", "app/Makefile", "app/src/code"]) {
        repo.write(path, path);
    }
    assert_eq!(findings(&repo), named.map(|path| format!("REVIEW step_file_changed {path}:1")));
    plan(&repo).says("a step uses it (environments.other.verify.health");
}

#[test]
fn tests_that_go_away_are_shown() {
    let repo = forked("", |repo| {
        repo.write("a/gone_test.go", "func TestA() {}")
            .write("a/test_hidden.py", "hidden")
            .write("a/x.test.js", "moved");
        repo.write("src/lib.rs", "fn code() {}\n#[test]\nfn a() {}\n  #[tokio::test]\nfn b() {}\n")
            .write("contest.py", "no test");
        repo.write("tests/test_more.py", "def test_a(): pass\n");
    });
    repo.remove("a/gone_test.go").rename("a/test_hidden.py", "tests/hidden.py").rename("a/x.test.js", "b/x.test.js");
    repo.write("src/lib.rs", "fn code() {}\n#[test]\nfn a() {}\nfn b() {}\n").remove("contest.py");
    repo.write("tests/test_more.py", "def test_b(): pass\ndef test_c(): pass\n");
    let expected = ["a/gone_test.go", "src/lib.rs:4", "a/test_hidden.py"];
    assert_eq!(findings(&repo), expected.map(|place| format!("REVIEW tests_deleted {place}")));
}

#[test]
fn what_a_diff_does_not_show_is_reviewed() {
    let repo =
        forked("", |repo| _ = repo.write("script", "run").write("was-text", "text").write("Cargo.lock", "a\nb\n"));
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9\n", "a".repeat(64));
    repo.write("Cargo.lock", "a\nc\n").write("web/package-lock.json", "{}").write("model.bin", pointer);
    repo.write("blob", b"\x7fELF\0").write("was-text", b"te\0xt").write_executable("script", "run");
    repo.write(".gitattributes", "blob diff\n*.json binary\n").commit("Files");
    repo.commit_submodule("sub", &"1".repeat(40));
    let ran = plan(&repo);
    let expected = [
        "lock_file_changed Cargo.lock:2",
        "lock_file_changed web/package-lock.json:1",
        "submodule_changed sub",
        "lfs_file_changed model.bin:1",
        "new_binary blob:1",
        "new_binary was-text:1",
        "new_executable script:1",
    ];
    assert_eq!(listed(&ran), expected.map(|finding| format!("REVIEW {finding}")));
    assert_eq!(ran.says("only its pointer").json()["verdict"], "REVIEW");
}

#[test]
fn a_head_behind_its_base_is_reviewed() {
    let repo = forked("", |_| {});
    repo.extend("main", 3);
    assert_eq!(findings(repo.write("code", "1")), ["REVIEW behind_base"]);
    plan(&repo).says("3 commits behind");
}

#[test]
fn links_that_leave_the_tree_block() {
    let repo =
        forked("", |repo| _ = repo.link("old", "../elsewhere").link("a/b/root", "../..").link("a/moved", "../file"));
    repo.link("absolute", "/somewhere").link("a/up", "../../x").link("back-in", "../repository/file");
    repo.link("chained", "a/b/root/..").link("through-old", "old/x").rename("a/moved", "moved");
    repo.link("a/inside", "b/root/a/../file").link("circle", "circle/x").link("dangling", "no/such/../file");
    let expected = ["a/up", "absolute", "back-in", "chained", "moved", "through-old"];
    assert_eq!(findings(&repo), expected.map(|path| format!("BLOCK escaping_symlink {path}:1")));
}

#[test]
fn a_link_that_another_change_turns_outward_blocks() {
    let prepare = |repo: &Scratch| _ = repo.link("hop", "a/b").link("link", "hop/../..");
    assert_eq!(findings(forked("", prepare).link("hop", "a")), ["BLOCK escaping_symlink link:1"]);
    assert_eq!(findings(forked("", prepare).remove("hop")), ["BLOCK escaping_symlink link:1"]);
}

#[test]
fn a_default_rule_can_be_turned_off() {
    let repo = forked("policy: {disable: [new_executable, ledger_changed]}", |_| {});
    assert_eq!(findings(repo.write_executable("ledger/tool", b"\0")), ["REVIEW new_binary ledger/tool:1"]);
}

#[test]
fn a_flood_of_findings_is_counted_and_hides_no_block() {
    let repo = forked("policy: {review: [many], block: [zzz]}", |_| {});
    (0..120).for_each(|number| _ = repo.write(format!("many/{number}"), ""));
    let found = findings(repo.write("zzz", "1"));
    assert_eq!((found.len(), &found[0][..], &found[51][..]), (52, "BLOCK blocked_path zzz:1", "REVIEW review_path"));
    plan(&repo).says("70 more findings");
}

#[test]
fn a_file_that_cannot_be_read_is_an_error() {
    let repo = forked("", |_| {});
    repo.write("code", "1").commit("Change");
    let blob = repo.git(&["rev-parse", "HEAD:code"]);
    plan(repo.remove(format!(".git/objects/{}/{}", &blob[..2], &blob[2..]))).exits(3).says("git_failed");
}
