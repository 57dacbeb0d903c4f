//! `init` and `completions`.

mod ecosystems;
mod real_tools;

use serde_json::{Value, json};

use crate::support::{CONFIG_PATH, Run, Scratch};

const WORKFLOW: &str = ".github/workflows/release.yml";
const PIN: &str = "0123456789abcdef0123456789abcdef01234567";

fn holding(files: &[(&str, &str)]) -> Scratch {
    let repo = Scratch::new();
    files.iter().for_each(|(path, content)| _ = repo.write(path, content));
    repo
}

/// What `validate` makes of the configuration that `init` writes.
fn initialised(repo: &Scratch, options: &[&str]) -> Value {
    repo.run(&[&["init"], options].concat()).exits(0);
    repo.run(&["validate", "--json"]).exits(0).json()
}

#[test]
fn only_the_notes_about_a_project_are_ignored_and_none_where_they_are_pages_of_a_site() {
    let markdown = [("README.md", ""), ("CODE_OF_CONDUCT.md", ""), ("prompt.md", ""), ("docs/README.md", "")];
    let (project, site) = (holding(&markdown), holding(&markdown));
    site.write("_config.yml", "theme: minima");
    for (repo, expected) in [(project, "\nignore: [CODE_OF_CONDUCT.md, README.md]\n"), (site, "\nignore: []\n")] {
        initialised(&repo, &[]);
        assert!(repo.read(CONFIG_PATH).contains(expected), "{}", repo.read(CONFIG_PATH));
    }
}

#[test]
fn a_note_that_a_page_includes_is_not_ignored() {
    let repo = holding(&[
        ("README.md", "See `CHANGELOG.md`."),
        ("CHANGELOG.md", ""),
        ("SECURITY.md", ""),
        ("docs/security.md", "--8<-- \"SECURITY.md\""),
        ("src/changes.astro", "import { Content } from '../CHANGELOG.md'; // README.md says more."),
        ("pyproject.toml", "[project]\nreadme = \"README.md\""),
    ]);
    initialised(&repo, &[]);
    assert!(repo.read(CONFIG_PATH).contains("\nignore: [README.md]\n"), "{}", repo.read(CONFIG_PATH));
}

#[test]
fn a_monorepo_gets_components_that_follow_its_dependencies() {
    let repo = holding(&[
        ("package.json", r#"{"workspaces": ["packages/*"]}"#),
        ("packages/ui/package.json", r#"{"name": "@acme/ui", "scripts": {"test": "x"}}"#),
        (
            "packages/web/package.json",
            r#"{"name": "web", "scripts": {"test": "x"}, "dependencies": {"@acme/ui": "*"}}"#,
        ),
        ("rust/Cargo.toml", "[workspace]"),
        ("rust/cli/Cargo.toml", "[package]\nname = \"cli\"\n[dependencies]\ncore.workspace = true"),
        ("rust/core/Cargo.toml", "[package]\nname = \"core\"\n[dev-dependencies]\ncli = {path = \"../cli\"}"),
        ("services/web/go.mod", "module example.com/web"),
        ("services/web/main.go", ""),
        ("services/日本 [v2]: #1/pyproject.toml", "[tool.pytest]"),
    ]);
    let found = initialised(&repo, &[]);
    assert_eq!(found["components"], json!(["ui", "web", "rust", "cli", "core", "web-2", "v2-1"]));
    assert_eq!(
        found["gates"],
        json!(["ui-npm-test", "web-npm-test", "rust-cargo-test", "web-2-go-test", "v2-1-pytest"])
    );
    assert!(repo.read(CONFIG_PATH).contains("argv: [npm, --workspace, ./packages/ui, run, test]"));
    repo.commit("Start");
    for (path, expected) in [("packages/ui/a", json!(["ui", "web"])), ("services/日本 [v2]: #1/a", json!(["v2-1"]))] {
        repo.write(path, "1").commit("Change");
        assert_eq!(repo.run(&["scope", "--base", "HEAD~", "--json"]).json()["components"], expected);
    }
}

#[test]
fn what_is_commented_out_is_valid_too() {
    let repo = holding(&[("requirements.txt", ""), ("package.json", r#"{"scripts": {"test": "playwright test"}}"#)]);
    assert_eq!(initialised(&repo, &[])["gates"], json!([]));
    let is_prose = |comment: &str| comment.starts_with(|first: char| first.is_uppercase() || first == '`');
    let uncommented = |line: &str| match line.split_once("# ") {
        Some((indent, rest)) if indent.trim().is_empty() && !is_prose(rest) => format!("{indent}{rest}\n"),
        _ => format!("{line}\n"),
    };
    repo.write(CONFIG_PATH, repo.read(CONFIG_PATH).lines().map(uncommented).collect::<String>());
    let found = repo.run(&["validate", "--json"]).exits(0).json();
    assert_eq!((found["gates"].as_array().unwrap().len(), &found["builds"]), (2, &json!(["app"])));
}

#[test]
fn the_workflow_is_the_documented_one() {
    let documented = include_str!("../../examples/workflow.yml");
    assert_eq!(include_str!("../../src/cli/init/workflow.yml"), documented, "copy examples/workflow.yml there");
    let repo = Scratch::new();
    repo.run(&["init"]).exits(0).says("Found no project").says("replace OWNER/release-sentinel");
    assert_eq!(repo.read(WORKFLOW), documented);
    assert!(repo.read(WORKFLOW).lines().any(|line| line.contains("types:") && line.contains("edited")));
}

#[test]
fn a_broken_manifest_is_named_and_an_ignored_one_is_passed_over() {
    let repo = holding(&[
        ("package.json", "not JSON"),
        ("Cargo.toml", "\u{feff}[lints.clippy]\r\n"),
        (".gitignore", "/downloaded"),
        ("downloaded/Cargo.toml", "[workspace]"),
        ("ledger/code", ""),
    ]);
    repo.run(&["init"]).exits(0).says("Could not read package.json").never_says("Cargo.toml").never_says("downloaded");
    assert_eq!(repo.run(&["validate", "--json"]).json()["gates"], json!(["cargo-test", "cargo-clippy"]));
    assert!(repo.read(CONFIG_PATH).contains("ledger: {path: release-ledger}"));
}

#[test]
fn options_choose_the_action() {
    let repo = holding(&[("Cargo.toml", "")]);
    initialised(&repo, &["--host", "--pin", PIN, "--action", "acme/sentinel"]);
    let workflow = repo.read(WORKFLOW);
    assert_eq!(workflow.matches(&format!("uses: acme/sentinel/host@{PIN} # v1\n")).count(), 2);
    assert_eq!(workflow.matches(&format!("uses: acme/sentinel/host/plan@{PIN} # v1\n")).count(), 1);
    assert!(!workflow.contains("OWNER") && !repo.read(CONFIG_PATH).contains("image:"));
    for (option, value) in [("--pin", "v1"), ("--action", "acme"), ("--action", "a/b@v1"), ("--action", "a/b\nrun: x")]
    {
        let repo = Scratch::new();
        repo.run(&["init", option, value]).exits(2).says(option);
        assert!(!repo.path().join(".github").exists());
    }
}

#[test]
fn a_configuration_without_images_gets_the_host_action() {
    let config = "version: 1\nenvironments: {sandbox: {deploy: [{argv: [./deploy]}]}}\n";
    let repo = holding(&[(".github/release-sentinel.yml", config)]);
    initialised(&repo, &[]);
    let workflow = repo.read(".github/workflows/release.yml");
    assert!(
        workflow.contains("release-sentinel/host/plan@v1") && !workflow.contains("release-sentinel@v1"),
        "{workflow}"
    );
}

#[test]
fn nothing_is_overwritten() {
    let mine = "version: 1\nenvironments: {\"Bob's\": {deploy: [{argv: [x]}]}}\nledger: {branch: audit}\n";
    let repo = holding(&[(".github/release-sentinel.yaml", mine), (WORKFLOW, "name: Mine")]);
    let first = repo.run(&["init", "--json"]).exits(0).json();
    assert_eq!(first["written"], json!([".github/workflows/release-sentinel.yml"]));
    assert!(repo.read(".github/workflows/release-sentinel.yml").contains("environment: \"Bob's\"}\n"));
    assert_eq!((repo.read(WORKFLOW), repo.read(".github/release-sentinel.yaml")), ("name: Mine".into(), mine.into()));
    repo.commit("Start");
    repo.run(&["init", "--host"]).exits(0).says("Kept").never_says("Wrote").says("/Bob%27s'").says("refs/heads/audit");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");

    let repo = Scratch::new();
    repo.link(CONFIG_PATH, repo.outside("target")).run(&["init"]).exits(3).says("cannot create");
    assert!(!repo.outside("target").exists());
}

#[test]
fn the_printed_commands_reach_gh_as_meant() {
    let repo = Scratch::new();
    let gh = "#!/bin/sh\ncase $2 in users/*) echo 7 ;; *) echo \"$@\"; cat ;; esac\n";
    let commands = repo.run(&["init", "--json"]).exits(0).json()["commands"].clone();
    let script = Vec::from_iter(commands.as_array().unwrap().iter().filter_map(Value::as_str)).join("\n");
    repo.write_executable(repo.outside("bin/gh"), gh).write("script", script);
    let path = format!("{}:{}", repo.outside("bin").display(), std::env::var("PATH").unwrap());
    let ran = Run::of(repo.command("sh").arg("script").env("PATH", path));
    ran.exits(0).says("PUT repos/{owner}/{repo}/environments/sandbox").says("reviewers[][id]=7");
    let ruleset: Value = serde_json::from_str(ran.stdout.lines().last().unwrap()).unwrap();
    assert_eq!(ruleset["conditions"]["ref_name"]["include"], json!(["refs/heads/sentinel/ledger"]));
    assert_eq!(ruleset["rules"], json!([{"type": "deletion"}, {"type": "non_fast_forward"}]));
}

#[test]
#[ignore = "needs actionlint and zizmor"]
fn the_linters_find_nothing_but_our_tag() {
    for (options, unpinned) in [(&[][..], 3), (&["--host"], 3), (&["--pin", PIN], 0), (&["--host", "--pin", PIN], 0)] {
        let repo = holding(&[("Cargo.toml", "")]);
        initialised(&repo, options);
        Run::of(repo.command("actionlint").arg(WORKFLOW)).exits(0);
        let findings = Run::of(repo.command("zizmor").args(["--offline", "--format", "json", WORKFLOW])).json();
        let rules =
            Vec::from_iter(findings.as_array().unwrap().iter().map(|finding| finding["ident"].as_str().unwrap()));
        assert_eq!(rules, vec!["unpinned-uses"; unpinned], "{options:?}");
    }
}

#[test]
fn completions_know_the_commands() {
    let repo = Scratch::new();
    for shell in ["bash", "zsh", "fish"] {
        repo.run(&["completions", shell]).exits(0).says("release-sentinel").says("validate").says("pin");
    }
    repo.run(&["completions", "dos"]).exits(2).says("bash");
}
