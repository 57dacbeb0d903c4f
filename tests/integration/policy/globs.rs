//! Patterns as other tools write them, in the lists where a wrong reading lets something through.

use serde_json::json;

use super::{findings, forked, listed, plan};
use crate::support::{CONFIG_PATH, MINIMAL_CONFIG, Run, Scratch};

const PATHS: [&str; 13] = [
    ".env",
    "app/.env",
    "app/[id]/page.js",
    "app/[id]/view.jsx",
    "app/secrets/key.pem",
    "docs/infra/guide.md",
    "infra/dev/keys.tf",
    "infra/dev/main.tf",
    "infra/main.tf",
    "infra/prod-eu/main.tf",
    "infra/prod-notes",
    "root.tf",
    "v12/api",
];

fn with_every_path() -> Scratch {
    let repo = forked("", |_| {});
    for path in PATHS {
        repo.write(path, path);
    }
    repo.commit("Change");
    repo
}

/// Plans under these sections. Local commands read the configuration from the working tree.
fn plan_under(repo: &Scratch, sections: &str) -> Run {
    plan(repo.write(CONFIG_PATH, format!("{MINIMAL_CONFIG}{sections}\n")))
}

fn blocked_by(repo: &Scratch, patterns: &[&str]) -> Vec<String> {
    let ran = plan_under(repo, &format!("policy: {{block: {}}}", json!(patterns)));
    listed(&ran).iter().map(|finding| finding.replace("BLOCK blocked_path ", "").replace(":1", "")).collect()
}

#[test]
fn block_matches_all_that_gitignore_does() {
    let repo = with_every_path();
    for pattern in
        ["infra/prod-*", "*.tf", ".env", "secrets/", "infra", "/infra", "infra/*", "prod-??", "*/dev", "v[0-9]*"]
    {
        let by_git = repo.git(&["ls-files", "--cached", "--ignored", "--exclude", pattern]);
        assert!(!by_git.is_empty(), "{pattern}");
        assert_eq!(blocked_by(&repo, &[pattern]), Vec::from_iter(by_git.lines()), "{pattern}");
    }
}

#[test]
fn block_matches_what_githubs_filters_and_minimatch_do() {
    let repo = with_every_path();
    let terraform = ["infra/dev/keys.tf", "infra/dev/main.tf", "infra/main.tf", "infra/prod-eu/main.tf", "root.tf"];
    let pages = ["app/[id]/page.js", "app/[id]/view.jsx"];
    let cases: [(&[&str], &[&str]); 11] = [
        (&["**.tf"], &terraform),
        (&["infra/**.tf"], &terraform[..4]),
        (&["{app,infra}/**.{tf,hcl}"], &terraform[..4]),
        (&["/*.tf"], &["root.tf"]),
        (&["*.jsx?"], &pages),
        (&["app/[id]/**"], &pages),
        (&["v[0-9]+/**"], &["v12/api"]),
        (&["infra/*", "!infra/*/**"], &["infra/main.tf", "infra/prod-notes"]),
        (&["infra/dev", "!infra/dev/*.tf", "**/keys.tf"], &["infra/dev/keys.tf"]),
        (&["!infra/dev/main.tf", "infra/dev"], &["infra/dev/keys.tf"]),
        (&["*.tf", "!*.tf"], &terraform[..4]),
    ];
    for (patterns, expected) in cases {
        assert_eq!(blocked_by(&repo, patterns), expected, "{patterns:?}");
    }
}

#[test]
fn syntax_that_would_match_nothing_is_refused_with_the_spelling_that_works() {
    let repo = Scratch::new();
    for (pattern, remedy) in [
        ("infra/@(prod|live)/**", "`{a,b}`"),
        ("!(docs)/**", "`{a,b}`"),
        ("^infra/.*", "regular expression"),
        ("v[[:digit:]]", "`[0-9]`"),
        ("shard-{1..3}", "`{1,2,3}`"),
        ("infra\\*.tf", "separate folders with `/`"),
        ("*.{tf, hcl}", "no spaces"),
        ("infra/ @acme/ops", "no spaces"),
        ("infra/** deploy/**", "an item of its own"),
        ("“infra/**”", "plain quotes"),
        ("infra\u{200b}", "invisible"),
    ] {
        repo.write(CONFIG_PATH, format!("{MINIMAL_CONFIG}policy: {{review: [ok, {}]}}\n", json!(pattern)));
        repo.run(&["validate"]).exits(2).says("line 3").says(remedy);
    }
    let real_names = json!(["app/(admin)", "c++/", "@types", "My Files/*.doc", "app/[[...slug]]", "routes/$id.tsx"]);
    repo.write(CONFIG_PATH, format!("{MINIMAL_CONFIG}policy: {{block: {real_names}}}\n")).run(&["validate"]).exits(0);
}

#[test]
fn ignore_reads_its_patterns_narrowly_and_its_exclusions_widely() {
    let repo = with_every_path();
    let ignored = |patterns: &str| {
        let plan = plan_under(&repo, &format!("ignore: {patterns}")).json();
        let files = plan["scope"]["files"].as_array().unwrap().iter().filter(|file| file["ignored"] == true);
        json!(Vec::from_iter(files.map(|file| &file["path"])))
    };
    assert_eq!(ignored("['*.tf', .env, secrets/, 'infra/prod-*']"), json!([".env", "infra/prod-notes", "root.tf"]));
    assert_eq!(ignored("[infra, '!**.tf', infra/dev]"), json!(["infra/prod-notes"]));
}

#[test]
fn a_submodule_or_link_stands_for_the_paths_below_it() {
    let repo = forked("policy: {block: ['vendor/*/**', 'live/eu/*.tf']}", |_| {});
    assert_eq!(findings(repo.link("live", "staging").link("alias", "staging")), ["BLOCK blocked_path live:1"]);
    repo.commit_submodule("vendor/lib", &"1".repeat(40));
    assert_eq!(listed(&plan(&repo))[..2], ["BLOCK blocked_path live:1", "BLOCK blocked_path vendor/lib"]);
}

#[test]
fn the_longest_list_that_a_file_may_hold_works() {
    let mut patterns = Vec::from_iter((1..5000).map(|number| format!("service-{number}")));
    patterns.push("prod-eu".into());
    let patterns = Vec::from_iter(patterns.iter().map(String::as_str));
    assert_eq!(blocked_by(&with_every_path(), &patterns), ["infra/prod-eu/main.tf"]);
}
