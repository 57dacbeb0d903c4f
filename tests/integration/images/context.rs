//! The files that an image build gets.

use std::collections::BTreeSet;
use std::process::Command;

use super::{Engine, project_with};
use crate::gates::{assert_statuses, log};
use crate::support::Run;

const FILES: [&str; 22] = [
    "# notes",
    ".env",
    "README.md",
    "NOTES.md",
    "a",
    "b",
    "{a,b}",
    "[id].js",
    "i.js",
    "x.tmp",
    "naïve.txt",
    "dist/app.js",
    "dist-old/app.js",
    "docs/keep/page.md",
    "docs/other.md",
    "lib/.tmp",
    "lib/y.tmp",
    "lib/a.log",
    "lib/deep/z",
    "lib/z",
    "lib/node_modules/p/index.js",
    "lib-x/z",
];

const RULES: [&str; 6] = [
    "\u{feff}/dist/\r\n# notes\r\n*.md\r\n! README.md \r\n**/node_modules\r\n./lib/../b\r\n",
    "**.t?p\ndist**\n[!a]\n{a,b}\n\\[id\\].js\nlib/**/z\nna?ve.*",
    "*\n!docs/keep\n!**/*.js\n!lib/deep/",
    "docs\n!docs/keep/*.md\n**.tmp\n[^a-c]\n # notes\n.\nlib/**",
    // The third line is not tried on `lib`, which the first ignores already, so it does not hold for what is below.
    "lib\n!lib/z\nli?",
    "**\n!**/\nlib/*/*\n../a\n.*",
];

/// Lists the context, on lines that start with a mark.
const LIST: &str = "find . -mindepth 1 -printf '> %y %m %P %l\\n'";

fn listed(output: &str) -> BTreeSet<&str> {
    output.lines().filter(|line| line.starts_with("> ")).map(str::trim_end).collect()
}

#[test]
#[ignore = "needs .ci/engines"]
fn the_context_is_what_dockers_own_client_sends() {
    let names = Vec::from_iter((0..=RULES.len()).map(|number| format!("image{number}")));
    let builds = names.iter().map(|name| format!("  {name}: {{dockerfile: {name}, context: tree}}\n"));
    let scratch = project_with(&format!("builds:\n{}", String::from_iter(builds)), &[]);
    for file in FILES {
        scratch.write(format!("tree/{file}"), file);
    }
    scratch.write_executable("tree/lib/run", "").link("tree/link", "lib/run");
    let dockerfile = format!(
        "FROM scratch AS files\nCOPY . /\nFROM sentinel-test/base\nRUN --mount=from=files,target=/all cd /all && {LIST}"
    );
    for name in &names {
        scratch.write(name, &dockerfile);
    }
    // A file that is named after the Dockerfile takes the place of the context's, which only the last build goes by.
    for (name, rules) in names.iter().zip(RULES) {
        scratch.write(format!("{name}.dockerignore"), rules);
    }
    scratch.write("tree/.dockerignore", ".env\nlib").commit("Add files");
    // Docker's client keeps the modes that the files have, which depend on this process's umask.
    Run::of(scratch.command("chmod").args(["--recursive", "u=rwX,go=rX", "tree"])).exits(0);

    let run = Engine::Classic.plan(&scratch);
    run.exits(0);
    for name in &names {
        let sent = scratch.outside(name);
        let mut build = Engine::Classic.client();
        build.args(["buildx", "build", "--target=files", "--file", name, "tree", "--output"]).arg(&sent);
        Run::of(build.current_dir(scratch.path())).exits(0);
        let expected = Run::of(Command::new("sh").args(["-c", LIST]).current_dir(sent)).stdout;
        assert!(!listed(&expected).is_empty());
        assert_eq!(listed(&log(&scratch, &run, name)), listed(&expected), "{name}");
    }
}

#[test]
#[ignore = "needs .ci/engines"]
fn an_ignore_file_that_would_let_files_through_stops_the_build() {
    let builds = "builds: {broken: {dockerfile: broken}, wide: {dockerfile: wide}}";
    let dockerfile = "FROM scratch\nCOPY . /";
    let files = [
        ("broken", dockerfile),
        ("broken.dockerignore", "fine\n[secret"),
        ("wide", dockerfile),
        ("wide.dockerignore", ".\0e\0n\0v\0"),
    ];
    let run = Engine::Classic.plan(&project_with(builds, &files));
    assert_statuses(
        run.says("line 2").says("not in UTF-8"),
        &[("broken", "could_not_start"), ("wide", "could_not_start")],
    );
}

#[test]
#[ignore = "needs .ci/engines"]
fn an_edited_page_of_the_same_size_has_its_commits_time() {
    let builds = "builds:
  built: {argv: [cp, page, built], outputs: [built]}
  site: {dockerfile: Dockerfile, needs: [built], layer_cache: true}";
    let dockerfile = "FROM sentinel-test/base AS full\nCOPY page built /\nRUN echo $(cat /page) $(stat -c %Y /page /built) | tee /seen
FROM scratch\nCOPY --from=full /seen /";
    for engine in Engine::BOTH {
        let scratch = project_with(builds, &[]);
        // With the comment, the engine's own cache has no such `RUN` from an earlier run of this test.
        scratch.write("Dockerfile", dockerfile.replacen("/seen", &format!("/seen # {}", scratch.path().display()), 1));
        for (page, time) in [("one", 1_700_000_000), ("two", 1_700_000_060)] {
            scratch.write("page", page).git(&["add", "--all"]);
            let mut commit = scratch.command("git");
            Run::of(commit.args(["commit", "--message=Edit"]).env("GIT_COMMITTER_DATE", format!("{time} +0000")))
                .exits(0);
            engine.plan(&scratch).exits(0).says(&format!("site | {page} {time} {time}"));
        }
    }
}

#[test]
#[ignore = "needs .ci/engines"]
fn many_files_and_a_large_one_arrive_whole() {
    let builds = "builds:
  files: {argv: [./make], outputs: [many]}
  api: {dockerfile: Dockerfile, context: many, needs: [files]}";
    let sum = "echo sum $(find . -type f | LC_ALL=C sort | xargs cat | sha256sum)";
    let dockerfile = format!(
        "FROM sentinel-test/base AS full\nRUN --mount=target=/many cd /many && {sum} | tee /sum\nFROM scratch\nCOPY --from=full /sum /"
    );
    let scratch = project_with(builds, &[("Dockerfile", &dockerfile)]);
    let make =
        format!("#!/bin/sh\nmkdir many; cd many; seq 5000 | split -l 1 -a 4; seq 2000000 >large; : >empty; {sum}");
    scratch.write_executable("make", make).commit("Make files");
    let run = Engine::Containerd.plan(&scratch);
    run.exits(0).says(&format!("api | {}", log(&scratch, &run, "files").lines().last().unwrap()));
}
