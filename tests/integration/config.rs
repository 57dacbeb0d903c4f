//! The configuration as people write it, through `validate`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{CONFIG_PATH, MINIMAL_CONFIG, Run, Scratch};

fn validate(config: impl AsRef<[u8]>) -> Run {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("config.yml"), config).unwrap();
    let mut command = std::process::Command::new(crate::support::BINARY);
    Run::of(command.args(["validate", "config.yml", "--json"]).current_dir(&folder))
}

#[track_caller]
fn understood(config: impl AsRef<[u8]>) -> Value {
    validate(config).exits(0).json()
}

#[track_caller]
fn assert_refused(config: &str, words: &[&str]) {
    let ran = validate(config);
    assert_eq!(ran.exits(2).json()["reason"], "config_invalid");
    words.iter().for_each(|word| _ = ran.says(word));
}

/// Its first line is the third.
fn with(sections: &str) -> String {
    format!("{MINIMAL_CONFIG}{sections}\n")
}

fn environment(keys: &str) -> String {
    format!("version: 1\nenvironments:\n  sandbox: {{{keys}}}\n")
}

fn deploying(argv: &str) -> String {
    environment(&format!("deploy: [{{argv: {argv}}}]"))
}

fn first_step(understood: &Value) -> &Value {
    &understood["environments"]["sandbox"]["deploy"][0]["action"]["run"]["step"]
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The fenced YAML blocks of a page that are whole configurations.
fn examples(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let is_whole = |block: &str| block.lines().any(|line| line.starts_with("version:"));
    blocks.filter(|(kind, block)| matches!(*kind, "yaml" | "yml") && is_whole(block)).map(|it| it.1.into()).collect()
}

fn full_example() -> String {
    examples(&in_project("docs/configuration.md")).remove(1)
}

#[test]
fn every_section_is_understood() {
    let found = understood(full_example());
    assert_eq!(found["components"], json!(["shared", "shop", "orders"]));
    assert_eq!((&found["gates"], &found["builds"]), (&json!(["orders-tests", "types"]), &json!(["shop", "orders"])));
    let staging = &found["environments"]["staging"];
    assert_eq!(staging["approval"], json!({"allow_self": false, "require_digest": true, "max_age_hours": 48}));
    assert_eq!(staging["deploy"][0]["action"]["push"]["from"], "orders");
    assert_eq!(
        staging["deploy"][2]["action"]["directory"],
        json!({"path": "/var/www/shop", "from": "public", "keep": 5})
    );
    let users_of_builds = [&staging["deploy"][0], &staging["deploy"][2], &staging["verify"]["integrity"][0]];
    assert_eq!(json!(users_of_builds.map(|it| &it["components"])), json!([["orders"], ["shop"], ["shop"]]));
    assert_refused(&full_example().replace("from: orders}", "from: orders, components: [shop]}"), &["runs only for"]);
    assert_eq!(staging["verify"].as_object().unwrap().len(), 6);
    assert_eq!(staging["verify"]["stability"][0]["max_error_rate"], 0.02);
}

#[test]
fn line_endings_marks_and_spellings_change_nothing() {
    let plain = full_example();
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        plain.replace('\n', "\r\n"),
        format!("\u{feff}{plain}"),
        format!("---\n{plain}...\n"),
        plain.replace("version: 1", "version: \"1\""),
        plain.replace("version: \"2\"", "version: 2"),
        plain.replace("behaviour", "behavior"),
    ];
    let expected = understood(&plain);
    for variant in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(understood(variant), expected);
    }
}

#[test]
fn either_extension_is_found() {
    let repo = Scratch::new();
    repo.run(&["validate"]).exits(2).says("config_missing").says("release-sentinel init");
    repo.write(CONFIG_PATH.replace(".yml", ".yaml"), MINIMAL_CONFIG);
    repo.run(&["validate"]).exits(0).says(".github/release-sentinel.yaml is valid");
}

#[test]
fn unquoted_values_keep_their_spelling() {
    let words = ["./run", "3.10", "010", "0x1F", "1e3", "true", "no", "null", "~", "2027-01-01", "1_000"];
    let found =
        understood(environment(&format!("deploy: [{{argv: [{}], env: {{A: 3.10, B: on}}}}]", words.join(", "))));
    assert_eq!(
        (&first_step(&found)["argv"], &first_step(&found)["env"]),
        (&json!(words), &json!({"A": "3.10", "B": "on"}))
    );
}

#[test]
fn anchors_are_followed() {
    let found =
        understood("version: 1\nenvironments:\n  first: &same {deploy: [{argv: [./run, 3.10]}]}\n  sandbox: *same\n");
    assert_eq!(first_step(&found)["argv"], json!(["./run", "3.10"]));
}

#[test]
fn an_empty_section_is_an_absent_one() {
    let expected = understood(MINIMAL_CONFIG);
    for sections in [
        "release_from:\nignore:\ncomponents:\npolicy:\ngates:\nbuilds:\nregistries:\nledger:",
        "ignore: []\ncomponents: {}\ngates: {}\npolicy:\n  block:\n  review:\n  disable:\n  max_files:",
    ] {
        assert_eq!(understood(with(sections)), expected);
    }
    let keys = "deploy: [{argv: [\"true\"], env: , secrets: }], approval: , freeze: , verify: {health: }";
    assert_eq!(understood(environment(keys)), expected);
}

#[test]
fn a_wrong_key_gets_its_line_and_the_remedy() {
    for (sections, line, remedy) in [
        ("gate: {}", 3, "did you mean `gates`?"),
        ("gates:\n  a:\n    argv: [x]\n    timeout-seconds: 5", 6, "did you mean `timeout_seconds`?"),
        ("policy:\n  zzz: 1", 4, "remove it"),
        ("policy:\n  disable: [new_binaries]", 4, "did you mean `new_binary`?"),
        ("gates:\n  a: {argv: [x]}\n  a: {argv: [y]}", 5, "duplicate key `a`; remove or rename"),
        ("gates:\n  a: &a {argv: [x]}\n  b:\n    <<: *a", 6, "write the keys out"),
        ("gates:\n\ta: {argv: [x]}", 4, "indent with spaces"),
        ("gates:\n  a: {argv: [x], network: yes}", 4, "write true or false"),
        ("gates:\n  a: {argv: [x], timeout_seconds: 5m}", 4, "write a plain number"),
        ("gates:\n  a: {argv: [x], needs: b}", 4, "write a list"),
        ("gates:\n  a: {argv: [x], secrets: [KEY]}", 4, "cannot have `secrets`"),
        ("gates:\n  a: {check: ci, argv: [x]}", 4, "`argv` has no meaning"),
        ("ignore:\n  - **/*.md", 4, "put quotes"),
        ("gates:\u{a0}{}", 3, "no-break space"),
        ("gates:\n\u{a0} a: {argv: [x]}", 4, "no-break space"),
        ("ignore: [@types]", 3, "put quotes"),
        ("ignore:\n  - !docs", 4, "put quotes"),
    ] {
        assert_refused(&with(sections), &[&format!("line {line}"), remedy]);
    }
}

#[test]
fn a_tab_or_a_code_fence_is_named_as_the_cause() {
    for (config, cause) in [
        (full_example().replace("\n  ", "\n\t"), "is indented with a tab"),
        (with("policy:\n  max_files: 5\n\tmax_lines: 5"), "line 5 is indented with a tab"),
        (with("ignore:\n  -\tdocs"), "line 4 is indented with a tab"),
        (format!("\t{MINIMAL_CONFIG}"), "line 1 is indented with a tab"),
        (format!("```yaml\n{MINIMAL_CONFIG}```\n"), "line 1 is a Markdown code fence"),
        (format!("\n~~~\n{MINIMAL_CONFIG}~~~\n"), "line 2 is a Markdown code fence"),
        (format!("  ```yaml\n{MINIMAL_CONFIG}"), "line 1 is a Markdown code fence"),
        (with("```"), "line 3 is a Markdown code fence"),
    ] {
        validate(config).exits(2).says(cause).never_says("any token");
    }
}

#[test]
fn cycles_unknown_names_and_bad_globs_are_errors() {
    for (sections, words) in [
        ("components: {a: {paths: [a], needs: [b]}, b: {paths: [b], needs: [a]}}", "a needs b needs a"),
        ("gates: {a: {argv: [x], needs: [b]}}\nbuilds: {b: {argv: [x], outputs: [o], needs: [a]}}", "a cycle"),
        ("gates: {a: {argv: [x], needs: [a]}}", "a cycle"),
        ("components: {web: {paths: [a], needs: [webb]}}", "unknown component `webb`; did you mean `web`?"),
        ("gates: {a: {argv: [x], components: [api]}}", "unknown component `api`"),
        ("gates: {a: {argv: [x], needs: [zzz]}}", "unknown gate or build `zzz`"),
        ("gates: {a: {uses: pytests}}", "did you mean `pytest`?"),
        ("gates: {a: {argv: [x, $(SENTINEL_DIGEST)]}}", "has no value here"),
        ("gates: {a: {argv: [x], workdir: ../up}}", "inside the repository"),
        ("gates: {../a: {argv: [x]}}", "cannot be a name"),
        ("builds: {a: {argv: [x], outputs: [o, o-2]}, b: {argv: [x], outputs: [o/p]}}", "overlaps"),
        ("ignore: [\"a[\"]", "bad glob \"a[\""),
        ("ignore: ['docs\\guide']", "separate folders with `/`"),
        ("ignore: [\"../x\"]", "bad glob"),
        ("ignore: [\"!x\"]", "only exclude"),
        ("release_from: [refs/heads/main]", "leave out `refs/heads/`"),
        ("release_from: [\"**\"]", "end the list with \"!sentinel/ledger\""),
        ("release_tags: []", "`release_tags` is an empty list"),
        ("ledger: {branch: \"a b\"}", "plain branch name"),
        ("ledger: {path: .}", "must name a folder"),
    ] {
        assert_refused(&with(sections), &[words]);
    }
    for (keys, words) in [
        ("requires: sandbox", "a cycle"),
        ("requires: staging", "unknown environment"),
        ("freeze: [{from: Fri, until: Mon, time_zone: Mars/Base}]", "unknown time zone"),
        ("verify: {health: [{url: $(SENTINEL_URL)/up}]}", "has no value here"),
        ("verify: {health: [{url: \"http://x\", seconds: 5}]}", "`seconds` has no meaning"),
    ] {
        assert_refused(&environment(&format!("deploy: [{{argv: [x]}}], {keys}")), &[words]);
    }
    assert_refused("# nothing\n", &["the file is empty"]);
    assert_refused("version: 1\n", &["`environments`"]);
    assert_refused(&MINIMAL_CONFIG.replace('1', "2"), &["reads version 1"]);
    assert_refused(&with("---\nversion: 1"), &["more than one document"]);
}

#[test]
fn no_step_can_hand_a_shell_a_string() {
    for argv in [
        "[sh, -c, x]",
        "[/bin/bash, -lc, x]",
        "[bash, -euo, pipefail, -c, x]",
        "[bash, --norc, +c, x]",
        "[env, A=1, sh, -c, x]",
        "[env, -S, x y]",
        "[sudo, -u, app, zsh, -c, x]",
        "[sudo, -Ei, x]",
        "[timeout, 5, busybox, ash, -ec, x]",
        "[su, app, -c, x]",
        "[pwsh, -ExecutionPolicy, Bypass, -Command, x]",
    ] {
        assert_refused(&deploying(argv), &["line 3", "checked-in script"]);
    }
    assert_refused(&deploying("npm test"), &["line 3", "never a string"]);
    assert_refused(&deploying("[bash -c, x]"), &["put a comma"]);
    assert_refused(&deploying("[]"), &["needs a program"]);
    assert_refused(&deploying("[x], undo: [sh, -c, x]"), &["checked-in script"]);
    assert_refused(&deploying("[x], setup: [[sh, -c, x]]"), &["checked-in script"]);
    assert_refused(&deploying("[x], setup: [npm, ci]"), &["setup: [[npm, ci]]"]);
    for argv in
        ["[sh, deploy.sh, -c, x]", "[bash, -eu, ./deploy]", "[pwsh, -File, a.ps1, -c]", "[\"./my app\"]", "[cc, -c]"]
    {
        understood(deploying(argv));
    }
}

#[test]
fn limits_are_far_above_real_use_and_are_named_when_passed() {
    let gates =
        |count| with(&(0..count).fold("gates:".to_owned(), |all, it| all + &format!("\n  g{it}: {{argv: [x]}}")));
    assert_eq!(understood(gates(1000))["gates"].as_array().unwrap().len(), 1000);
    assert_refused(&gates(1001), &["limit of 1000 entries"]);
    assert_refused(&with(&format!("ignore: [{}]", "a,".repeat(5001))), &["limit of 5000 items"]);
    assert_refused(&with(&"#".repeat(1 << 20)), &["the limit is"]);
    assert_refused(&with(&format!("ignore: {}", "[".repeat(500_000))), &["nested more than 32", "line 3"]);
    for level in ["[\"]\",", "[ # ]\n"] {
        assert_refused(&with(&format!("ignore: {}", level.repeat(100_000))), &["nested more than 32"]);
    }
    assert_refused(&with(&format!("ignore:\n{}x", "- ".repeat(40))), &["nested more than 32"]);
    let bomb: String =
        (1..20).map(|level| format!("k{level}: &k{level} [{}]\n", format!("*k{}, ", level - 1).repeat(9))).collect();
    assert_refused(&with(&format!("k0: &k0 x\n{bomb}")), &["limit"]);
}

#[test]
fn the_checked_in_schema_is_current_and_the_manual_names_every_key() {
    let schema = Scratch::new().run(&["schema"]).exits(0).json();
    let stored = std::fs::read_to_string(in_project("docs/configuration.schema.json")).unwrap();
    let fix = "run `cargo run -- schema > docs/configuration.schema.json`";
    assert!(serde_json::from_str::<Value>(&stored).unwrap() == schema, "{fix}");

    let read = |page| std::fs::read_to_string(in_project(page)).unwrap_or_default();
    let manual = read("docs/configuration.md") + &read("docs/agent.md");
    for section in schema["$defs"].as_object().unwrap().values().chain([&schema]) {
        for (key, about) in section["properties"].as_object().into_iter().flatten() {
            assert!(about["description"].is_string(), "`{key}` has no description");
            let forms = [format!("`{key}`"), format!("{key}:"), format!(".{key}`")];
            assert!(forms.iter().any(|form| manual.contains(form)), "`{key}` is not in the manual");
        }
    }
}

#[test]
fn every_configuration_in_the_docs_is_valid() {
    let pages = std::fs::read_dir(in_project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.chain([in_project("README.md")]).filter(|page| page.extension() == Some("md".as_ref()));
    let mut count = 0;
    for page in pages.filter(|page| page.exists()) {
        for example in examples(&page) {
            let ran = validate(&example);
            assert_eq!(ran.code, 0, "{}: {}\n{example}", page.display(), ran.stderr);
            count += 1;
        }
    }
    assert!(count >= 2);
}

#[test]
fn an_address_without_a_host_is_refused() {
    assert_refused(
        &environment("url: 'http://:8080/shop', deploy: [{argv: [./deploy]}]"),
        &["no address", "empty host"],
    );
}

#[test]
fn a_saved_plan_and_its_apply_need_the_same_components() {
    let config = |planned: &str, applied: &str| {
        let steps = format!(
            "changes: [{{argv: [tofu, -chdir=infra, plan, -out, saved], components: [{planned}]}}], \
             deploy: [{{argv: [tofu, apply, saved], workdir: infra, components: [{applied}]}}, {{argv: [tofu, apply, saved]}}]"
        );
        format!(
            "{}\ncomponents: {{infra: {{paths: [infra]}}, web: {{paths: [web]}}}}",
            environment(&steps).replace(", components: []", "")
        )
    };
    for (planned, applied) in [("", "infra"), ("infra", ""), ("infra", "infra, web")] {
        assert_refused(&config(planned, applied), &["`deploy 1` applies the plan", "the same `components`"]);
    }
    assert_eq!(understood(config("web, infra", "infra, web"))["valid"], true);
}

#[test]
fn a_component_that_lacks_a_value_when_it_is_released_alone_gets_a_warning() {
    let steps = "url: $(ADDRESS), deploy: [{argv: [x], capture: {ADDRESS: .+}, components: [web]}, {argv: [y, $(SENTINEL_URL)]}]";
    let config = format!("{}\ncomponents: {{api: {{paths: [api]}}, web: {{paths: [web]}}}}", environment(steps));
    let warnings = understood(config)["warnings"].to_string();
    assert!(warnings.contains("a release of only `api`") && !warnings.contains("`web`"), "{warnings}");
}
