//! Builds: what is packed, what is refused, and who gets the outputs.
#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::gates::{assert_statuses, plan, planning, project, step};
use crate::support::{BINARY, CONFIG_PATH, Run, Scratch, sha256_hex};

pub(crate) const MAKE_SITE: &str = "umask 077; rm -rf dist; mkdir -p dist/bin dist/empty
printf page >'dist/página 1.html'; printf tool >dist/bin/tool; chmod 4700 dist/bin/tool
ln -s ../bin/tool dist/bin/alias; touch -d \"@$$\" dist/bin/tool; echo scrap >leftover";

#[test]
fn outputs_are_listed_by_hash_and_packed_the_same_every_time() {
    let scratch = project("builds: {site: {argv: [./make], outputs: [dist]}}", &[("make", MAKE_SITE)]);
    let output = step(plan(&scratch).exits(0), "site")["output"].clone();
    let files = json!([
        {"path": "dist/bin/alias", "mode": "120000", "sha256": sha256_hex("../bin/tool")},
        {"path": "dist/bin/tool", "mode": "100755", "sha256": sha256_hex("tool")},
        {"path": "dist/página 1.html", "mode": "100644", "sha256": sha256_hex("page")},
    ]);
    assert_eq!(output["files"], files);
    let archive = fs::read(scratch.outside("handover/build-site.tar")).unwrap();
    assert_eq!(
        output["archive"],
        json!({"file": "build-site.tar", "sha256": sha256_hex(&archive), "bytes": archive.len()})
    );
    assert_eq!(step(&plan(&scratch), "site")["output"], output);
}

#[test]
fn only_those_that_need_a_build_get_its_outputs_and_nothing_else_of_it() {
    let sections = "gates:
  smoke: {argv: [./smoke], needs: [site]}
  apart: {argv: [test, '!', -e, dist/bin], needs: [smoke]}
builds:
  site: {argv: [./make], outputs: [dist]}
  bundle: {workdir: src, argv: [cp, ../dist/bin/tool, bundle], outputs: [bundle], needs: [site]}";
    let smoke =
        "test -x dist/bin/alias; test -d dist/empty; test ! -e leftover; test ! -e dist/stale; echo x >dist/bin/tool";
    let scratch = project(sections, &[("make", MAKE_SITE), ("smoke", smoke), ("dist/stale", "")]);
    let run = plan(&scratch);
    assert_statuses(&run, &["smoke", "apart", "site", "bundle"].map(|name| (name, "passed")));
    let bundle = json!([{"path": "src/bundle", "mode": "100755", "sha256": sha256_hex("tool")}]);
    assert_eq!(step(&run, "bundle")["output"]["files"], bundle);
}

#[test]
fn outputs_that_are_missing_or_lead_outside_fail_the_build() {
    let cases = [
        ("absent", "true", "left no file at `absent/out`"),
        ("empty", "mkdir -p empty/out", "left no file at `empty/out`"),
        ("absolute", "mkdir -p absolute/out; ln -s \"$OUTSIDE/out/file\" absolute/out/link", "leaves the tree"),
        ("climbing", "mkdir -p climbing/out; ln -s ../../../x climbing/out/link", "leaves the tree"),
        ("chained", "mkdir -p chained/out; cd chained/out; ln -s ../.. up; ln -s up/.. link", "leaves the tree"),
        ("root", "mkdir root; ln -s \"$OUTSIDE/out\" root/out", "is a symbolic link"),
        ("behind", "ln -s \"$OUTSIDE\" behind", "behind a symbolic link"),
        ("bytes", "mkdir -p bytes/out; touch \"bytes/out/$(printf '\\377')\"", "not UTF-8"),
    ];
    let build = |(name, ..): &(&str, _, _)| {
        format!("  {name}: {{argv: [./make-{name}], outputs: [{name}/out], vars: [OUTSIDE]}}\n")
    };
    let names = cases.map(|(name, ..)| format!("make-{name}"));
    let scripts: Vec<_> = names.iter().zip(&cases).map(|(name, (_, script, _))| (name.as_str(), *script)).collect();
    let scratch = project(&format!("builds:\n{}", cases.iter().map(build).collect::<String>()), &scripts);
    fs::create_dir_all(scratch.outside("private/out")).unwrap();
    fs::write(scratch.outside("private/out/file"), "private").unwrap();
    let run = Run::of(planning(&scratch).env("OUTSIDE", scratch.outside("private")));
    assert_eq!(run.exits(1).json()["reason"], "build_failed");
    for (name, _, why) in cases {
        let build = step(&run, name);
        assert!(build["status"] == "failed" && build["detail"].as_str().unwrap().contains(why), "{build}");
        assert!(build["output"].is_null() && !scratch.outside(&format!("handover/build-{name}.tar")).exists());
    }
}

const LINK_AS_PNPM_DOES: &str = "mkdir -p node_modules/.pnpm/left-pad web/node_modules
echo code >node_modules/.pnpm/left-pad/index.js
ln -s ../../node_modules/.pnpm/left-pad web/node_modules/left-pad
ln -s ../../src web/node_modules/workspace-package";

#[test]
fn a_link_to_something_that_is_not_kept_fails_the_build() {
    let scratch = project("builds: {web: {argv: [./make], outputs: [web]}}", &[("make", LINK_AS_PNPM_DOES)]);
    let run = plan(&scratch);
    assert_statuses(run.exits(1), &[("web", "failed")]);
    run.says("web/node_modules/left-pad").says("node_modules/.pnpm/left-pad").says("add it to `outputs`");
}

#[test]
fn a_link_to_another_output_or_a_committed_path_works() {
    let sections = "builds: {web: {argv: [./make], outputs: [web, node_modules]}}
gates: {read: {needs: [web], workdir: web/node_modules, argv: [cat, left-pad/index.js, workspace-package/change.txt]}}";
    let scratch = project(sections, &[("make", LINK_AS_PNPM_DOES)]);
    assert_statuses(plan(&scratch).exits(0), &[("web", "passed"), ("read", "passed")]);

    // A `directory` step takes the one folder, so there the same links would dangle.
    let config = scratch.read(CONFIG_PATH).replace("{argv: [\"true\"]}", "{directory: /srv/web, from: web}");
    plan(scratch.write(CONFIG_PATH, config)).exits(1).says("the folder that a `directory` step copies");
}

#[test]
fn an_output_over_the_limit_is_refused_before_it_is_read() {
    let scratch = project("builds: {huge: {argv: [truncate, -s, 11G, out], outputs: [out]}}", &[]);
    let run = plan(&scratch);
    assert_eq!(run.exits(1).json()["reason"], "build_failed");
    // The whole size can be named only by adding it up, since reading stops at the limit.
    run.says("11264 MiB is over the limit of 10 GiB");
}

/// Plans with a disk of 8 MiB at the folder `small`, beside the repository. Only that process sees the mount.
fn plan_with_small_disk(scratch: &Scratch, temporary: &str, handover: &str) -> Run {
    for folder in ["small", temporary] {
        fs::create_dir_all(scratch.outside(folder)).unwrap();
    }
    let script = "mount -t tmpfs -o size=8m small \"$1\" && exec \"$0\" plan --base main --json --handover \"$2\"";
    let mut command = scratch.command("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", script, BINARY]);
    Run::of(
        command.args(["small", handover].map(|name| scratch.outside(name))).env("TMPDIR", scratch.outside(temporary)),
    )
}

#[test]
#[ignore = "needs a mount namespace"]
fn a_full_disk_is_the_machines_failure_wherever_it_strikes() {
    let filling = |size: &str| format!("[dd, if=/dev/zero, of=out, count=1, bs={size}]");
    let building = |keys: String| project(&format!("builds: {{big: {{{keys}, outputs: [out]}}}}"), &[]);
    let large_source = building(format!("argv: {}", filling("1")));
    large_source.write("large", vec![b'x'; 5 << 20]).commit("Grow");
    for (moment, scratch, temporary, handover) in [
        ("unpacking the source", large_source, "small", "handover"),
        ("in setup", building(format!("setup: [{}], argv: ['true']", filling("9M"))), "small", "handover"),
        ("in the command", building(format!("argv: {}", filling("9M"))), "small", "handover"),
        ("collecting", building(format!("argv: {}", filling("5M"))), "small", "handover"),
        ("writing the handover", building(format!("argv: {}", filling("9M"))), "roomy", "small/handover"),
    ] {
        let run = plan_with_small_disk(&scratch, temporary, handover);
        assert_eq!(run.json()["reason"], "io_failed", "{moment}: {}", run.output());
    }
    let run = plan_with_small_disk(&building("argv: ['false']".into()), "small", "handover");
    assert_eq!(run.json()["reason"], "build_failed");
}

#[test]
#[ignore = "needs Docker"]
fn a_container_and_the_host_pack_the_same_bytes() {
    let archives = ["", "image: sentinel-test/base, "].map(|image| {
        let scratch =
            project(&format!("builds: {{site: {{{image}argv: [./make], outputs: [dist]}}}}"), &[("make", MAKE_SITE)]);
        step(plan(&scratch).exits(0), "site")["output"]["archive"].clone()
    });
    assert_eq!(archives[0], archives[1]);
}

#[test]
#[ignore = "needs Docker"]
fn a_dockerfile_build_saves_its_image_into_the_handover() {
    let builds = "builds:
  page: {argv: [cp, src/change.txt, src/built.txt], outputs: [src/built.txt]}
  api: {dockerfile: docker/api, context: src, args: {COMMIT: $(SENTINEL_COMMIT)}, needs: [page]}";
    let scratch = project(builds, &[]);
    let dockerfile = "FROM sentinel-test/base\nARG COMMIT\nCOPY . /app\nRUN echo $COMMIT $(ls -A /app) >/made\n";
    scratch.write("docker/api", dockerfile).write("src/.dockerignore", "*.env\n").write("src/private.env", "");
    let commit = scratch.commit("Add an image");
    let output = step(plan(&scratch).exits(0), "api")["output"].clone();
    let archive = scratch.outside("handover/build-api.tar");
    assert_eq!(output["archive"]["sha256"], sha256_hex(fs::read(&archive).unwrap()));

    let docker = |arguments: &[&str]| Run::of(Command::new("docker").args(arguments));
    docker(&["image", "inspect", output["image_id"].as_str().unwrap()]).exits(1);
    let loaded = docker(&["load", "--quiet", "--input", archive.to_str().unwrap()]);
    let id = loaded.exits(0).stdout.trim().strip_prefix("Loaded image ID: ").unwrap();
    let made = docker(&["run", "--rm", "--network=none", id, "cat", "/made"]);
    docker(&["image", "rm", id]);
    assert_eq!(made.stdout, format!("{commit} .dockerignore built.txt change.txt\n"));
}

#[test]
#[ignore = "needs Docker"]
fn a_dockerfile_that_fails_hangs_or_is_a_link_to_elsewhere_blocks() {
    let builds = "builds:
  fails: {dockerfile: fails}
  hangs: {dockerfile: hangs, timeout_seconds: 3}
  absent: {dockerfile: absent}
  linked: {dockerfile: linked}";
    let scratch = project(builds, &[]);
    let sleepers = crate::gates::Sleepers::new();
    fs::write(scratch.outside("private"), "private-words").unwrap();
    scratch.switch("main").link("linked", scratch.outside("private")).commit("Link");
    scratch.switch("change").git(&["merge", "--quiet", "--no-edit", "main"]);
    scratch.write("fails", "FROM sentinel-test/base\nRUN echo it broke && false\n");
    scratch.write("hangs", format!("FROM sentinel-test/base\nRUN sleep {}\n", sleepers.0)).commit("Add images");
    let run = plan(&scratch);
    run.exits(1).says("fails | it broke").says("leads out of the repository").never_says("private-words");
    assert_statuses(&run, &[("fails", "failed"), ("hangs", "timed_out"), ("absent", "could_not_start")]);
    crate::gates::wait_until("the build has stopped", || sleepers.alive() == 0);
}
