//! Deploy steps and rollbacks. The failures that a short story covers are in evals/cases/deployment.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use evals::story::{Commit, DEPLOY_TOKEN, Merge, Run, World};
use serde_json::Value;

use crate::support::BINARY;

/// Appends its arguments to the target's `notes`, and fails if the first is `exit`.
const NOTE: &str = "#!/bin/sh\necho \"$*\" >>__TARGET__/notes\n[ \"$1\" != exit ]\n";

/// The sample project with this environment, and with `files` added.
pub(crate) fn world(sandbox: &str, files: &[(&str, &str)]) -> World {
    let config = format!(
        "version: 1\nbuilds: {{site: {{argv: [./build.sh], outputs: [dist]}}}}\nenvironments:\n  sandbox:\n    {}\n",
        sandbox.trim().lines().collect::<Vec<_>>().join("\n    ")
    );
    let builder = World::builder(BINARY).config(&config).file("note", NOTE);
    files.iter().fold(builder, |builder, (path, text)| builder.file(path, text)).build()
}

pub(crate) fn approved(world: &World, commit: impl Into<Commit>) -> Run {
    let run = world.open_pr(commit).run();
    run.approved();
    run
}

pub(crate) fn receipt(world: &World, run: &Run) -> Value {
    let found = world.receipts().into_iter().find(|receipt| receipt["digest"] == run.digest());
    found.unwrap_or_else(|| panic!("the ledger has no receipt for {}", run.digest()))
}

/// One field of each item, with spaces between.
pub(crate) fn each(list: &Value, field: &str) -> String {
    let items = list.as_array().into_iter().flatten();
    items.map(|item| item[field].as_str().unwrap_or("?")).collect::<Vec<_>>().join(" ")
}

fn notes(world: &World) -> String {
    world.live("notes").unwrap_or_default()
}

fn is_unknown(world: &World) -> bool {
    String::from_utf8_lossy(&world.ledger(&["status"]).stdout).to_lowercase().contains("unknown")
}

#[test]
fn a_captured_url_reaches_later_steps_and_probes_and_is_never_expanded() {
    let sandbox = r#"
url: __SITE__/$(PREVIEW)
deploy:
  - {argv: [./preview], capture: {PREVIEW: '^preview: (\S+)$', ODD: 'odd: (.*)'}}
  - {argv: [./note, $(SENTINEL_URL), $(ODD), $(SENTINEL_PR)]}
verify: {identity: [{url: $(SENTINEL_URL)/version}]}"#;
    let preview = "#!/bin/sh\nmkdir __TARGET__/p-$$\necho $SENTINEL_DIGEST >__TARGET__/p-$$/version\n\
        echo \"preview: p-$$\"\necho 'odd: $(SENTINEL_COMMIT); `id`' >&2\n";
    let world = world(sandbox, &[("preview", preview)]);
    let run = approved(&world, [("app/index.html", "second")]);
    let report = run.release();
    let url = report.assert_outcome("released").output("url");
    assert!(url.starts_with(&format!("{}/p-", world.site_url())), "{url}");
    assert_eq!(notes(&world), format!("{url} $(SENTINEL_COMMIT); `id` 1"));
    let receipt = receipt(&world, &run);
    assert_eq!(receipt["deployment"]["steps"][1]["argv"][1], url);
    assert_eq!(receipt["verification"]["checked"], 1);
}

#[test]
fn a_captured_token_reaches_the_next_step_and_not_the_ledger() {
    let sandbox = r#"
deploy:
  - {argv: [./sign-in], capture: {SESSION: 'session: (\S+)'}}
  - {argv: [./note, $(SESSION)]}"#;
    let body = "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8aB3dE5gH7";
    let world = world(sandbox, &[("sign-in", &format!("#!/bin/sh\nkind=ghp\necho \"session: ${{kind}}_{body}\"\n"))]);
    approved(&world, [("app/index.html", "second")]).release().assert_outcome("released");
    assert_eq!(notes(&world), format!("ghp_{body}"));
    assert!(!world.ledger_files().values().any(|file| String::from_utf8_lossy(file).contains(body)));
}

#[test]
fn a_capture_that_holds_a_secret_is_refused() {
    let sandbox = r#"
deploy:
  - {argv: [printenv, DEPLOY_TOKEN], secrets: [DEPLOY_TOKEN], capture: {PART: 'secret-(\w+)'}}
  - {argv: [./note, $(PART)]}"#;
    let world = world(sandbox, &[]);
    let report = approved(&world, [("app/index.html", "second")]).release();
    report.assert_reason("capture_missing").assert_log("holds a secret");
    assert_eq!(notes(&world), "");
    world.keep_secret(DEPLOY_TOKEN.rsplit('-').next().unwrap());
    world.assert_no_leaks();
}

#[test]
fn a_value_from_a_step_outside_the_release_stops_the_plan() {
    let config = "version: 1
components: {a: {paths: [a]}, b: {paths: [b]}}
environments:
  sandbox:
    deploy:
      - {argv: [echo, id], capture: {ID: id}, components: [a]}
      - {argv: [echo, $(ID)], components: [b]}";
    let world = World::builder(BINARY).config(config).build();
    world.ship([("a/file", "1"), ("b/file", "1")]).0.merge(Merge::Squash);
    let report = world.open_pr([("b/file", "2")]).run().plan();
    report.assert_reason("config_invalid").assert_log("`$(ID)` has no value");
}

#[test]
fn a_step_gets_the_variables_that_it_names_and_no_others() {
    let sandbox = "deploy: [{argv: [./show], secrets: [DEPLOY_TOKEN], vars: [REGION]}]";
    let world = world(sandbox, &[("show", "#!/bin/sh\nenv >__TARGET__/env\n")]);
    let run = approved(&world, [("app/index.html", "second")]);
    run.job("release").env("REGION", "north").secret("OTHER", "not-for-this-step").run().assert_outcome("released");
    let seen = world.live("env").unwrap();
    for line in [&format!("DEPLOY_TOKEN={DEPLOY_TOKEN}"), "REGION=north", &format!("SENTINEL_COMMIT={}", run.head())] {
        assert!(seen.lines().any(|found| found == line), "{line} is not in:\n{seen}");
    }
    assert!(!["OTHER", "GITHUB_", "INPUT_", "ACTIONS_"].iter().any(|name| seen.contains(name)), "{seen}");
}

#[test]
fn the_secret_of_a_probe_is_missed_before_the_grant_is_spent() {
    let sandbox = "
deploy: [{argv: [./note, deployed]}]
verify: {health: [{url: __SITE__/notes, headers: {Authorization: $(PROBE_KEY)}, secrets: [PROBE_KEY]}]}";
    let world = world(sandbox, &[]);
    let run = approved(&world, [("app/index.html", "second")]);
    run.release().assert_outcome("refused").assert_reason("secret_missing").assert_log("PROBE_KEY");
    assert_eq!((notes(&world).as_str(), &receipt(&world, &run)["started"]), ("", &Value::Null));
}

#[test]
fn when_the_third_of_five_fails_all_are_shown_and_only_those_that_started_are_undone() {
    let sandbox = r#"
rollback: none
deploy:
  - {argv: [./note, one], undo: [./note, undo, one]}
  - {argv: [./note, two]}
  - {argv: [./third], capture: {MADE: 'made (\d+)'}, undo: [./note, undo, $(MADE)]}
  - {argv: [./note, four, $(SENTINEL_ENVIRONMENT)], undo: [./note, undo, four]}
  - {argv: [./note, five]}"#;
    let world = world(sandbox, &[("third", "#!/bin/sh\necho made 33, as-its-output-says\nexit 1\n")]);
    let run = approved(&world, [("app/index.html", "second")]);
    run.release().assert_outcome("failed").assert_reason("deploy_failed");
    assert_eq!(notes(&world), "one\ntwo\nundo 33\nundo one");
    let receipt = receipt(&world, &run);
    assert_eq!(each(&receipt["deployment"]["steps"], "status"), "passed passed failed not_run not_run");
    assert_eq!(receipt["deployment"]["steps"][3]["argv"][2], "sandbox");
    assert!(!receipt.to_string().contains("as-its-output-says"), "the receipt holds a step's output");
}

const UNDONE: &str = "
url: __SITE__/sandbox
deploy:
  - {argv: [./upgrade], undo: [./downgrade]}
verify:
  identity: [{url: $(SENTINEL_URL)/version}]
  integrity: [{url: $(SENTINEL_URL), from: dist}]";

const KEEPS_ITS_OWN_HISTORY: [(&str, &str); 2] = [
    (
        "upgrade",
        "#!/bin/sh\n./note upgrade\nmv __TARGET__/sandbox __TARGET__/before\ncp -R dist __TARGET__/sandbox\n\
         echo $SENTINEL_COMMIT >__TARGET__/sandbox/version\n[ ! -e app/fails ]\n",
    ),
    ("downgrade", "#!/bin/sh\n./note downgrade\nrm -r __TARGET__/sandbox\nmv __TARGET__/before __TARGET__/sandbox\n"),
];

#[test]
fn undo_runs_in_place_of_a_second_deploy_even_once_the_earlier_build_has_expired() {
    let world = world(UNDONE, &KEEPS_ITS_OWN_HISTORY);
    world.ship([("app/index.html", "good")]);
    for (promise, integrity) in [("previous", "passed"), ("earlier_build_expired", "not_checked")] {
        let run = approved(&world, [("app/fails", integrity)]);
        assert_eq!(run.plan_json()["rollback"], promise);
        run.release().assert_outcome("rolled_back").assert_exit(1);
        let rollback = &receipt(&world, &run)["rollback"];
        assert_eq!(rollback["verifications"][0]["dimensions"][1]["status"], integrity);
        assert_eq!(rollback["detail"].to_string().contains("expired"), integrity == "not_checked");
        world.github().artifacts.iter_mut().for_each(|artifact| artifact.expired = true);
    }
    assert_eq!(notes(&world), "upgrade\nupgrade\ndowngrade\nupgrade\ndowngrade");
    assert_eq!(world.live("sandbox/index.html").unwrap(), "good");
}

#[test]
fn running_a_placeholder_again_is_no_rollback_of_the_first_real_deploy() {
    let world = world("deploy: [{name: Placeholder, argv: [echo, nothing]}]", &[]);
    world.ship([("app/index.html", "good")]).0.merge(Merge::Squash);
    let deploy_with = |steps: &str| {
        let config = format!("version: 1\nenvironments: {{sandbox: {{deploy: {steps}}}}}\n");
        world.commit("main", [(evals::story::CONFIG_PATH, config)]);
    };
    // The real step has kept the placeholder's name.
    deploy_with("[{name: Placeholder, argv: [./note, exit]}]");
    let run = approved(&world, [("app/index.html", "broken")]);
    assert_eq!(run.plan_json()["rollback"], "earlier_steps_cannot_run");
    run.release().assert_outcome("failed").assert_log("deployed the component `all` with other commands");
    assert!(is_unknown(&world));

    // Two scripts are other commands, although one shell runs both.
    deploy_with("[{argv: [sh, /dev/null]}]");
    world.ship([("app/index.html", "by another script")]).0.merge(Merge::Squash);
    deploy_with("[{argv: [sh, note, exit]}]");
    let run = approved(&world, [("app/index.html", "broken by a script")]);
    run.release().assert_outcome("failed").assert_log("deployed the component `all` with other commands");

    // A step that only gets other arguments is still taken to overwrite its own work.
    deploy_with("[{argv: [./note, upload]}]");
    world.ship([("app/index.html", "better")]).0.merge(Merge::Squash);
    deploy_with("[{argv: [./note, exit]}]");
    let run = approved(&world, [("app/index.html", "broken again")]);
    assert_eq!(run.plan_json()["rollback"], "previous");
    run.release().assert_outcome("rolled_back");
}

#[test]
fn a_new_step_is_rolled_back_only_if_it_is_undone_or_a_probe_finds_the_earlier_release() {
    let identity = "verify: {identity: [{argv: [cat, __TARGET__/version]}]}";
    for (new_step, verify, promise, outcome) in [
        ("{argv: [./note, exit]}", "", "earlier_steps_cannot_run", "failed"),
        ("{argv: [./stamp, elsewhere]}, {argv: [./stamp, fail]}", "", "earlier_steps_cannot_run", "failed"),
        ("{argv: [./note, exit], undo: [./note, back]}", "", "previous", "rolled_back"),
        ("{argv: [./note, exit]}", identity, "previous", "rolled_back"),
    ] {
        let stamp = ("stamp", "#!/bin/sh\necho $SENTINEL_COMMIT >__TARGET__/version\n[ \"$1\" != fail ]\n");
        let world = world(&format!("deploy: [{{argv: [./stamp]}}]\n{verify}"), &[stamp]);
        world.ship([("app/index.html", "good")]).0.merge(Merge::Squash);
        let config =
            format!("version: 1\nenvironments: {{sandbox: {{deploy: [{{argv: [./stamp]}}, {new_step}], {verify}}}}}");
        world.commit("main", [(evals::story::CONFIG_PATH, config)]);

        let run = approved(&world, [("app/index.html", "broken")]);
        assert_eq!(run.plan_json()["rollback"], promise, "{new_step} {verify}");
        run.release().assert_outcome(outcome);
        assert_eq!(is_unknown(&world), outcome == "failed");
    }
}

#[test]
fn an_identity_probe_promises_no_rollback_of_a_new_step_to_a_release_of_the_same_commit() {
    let identity = "verify: {identity: [{argv: [cat, __TARGET__/version]}]}";
    let stamp = ("stamp", "#!/bin/sh\necho $SENTINEL_COMMIT >__TARGET__/version\n");
    let world = world(&format!("deploy: [{{argv: [./stamp]}}]\n{identity}"), &[stamp]);
    let (pr, _) = world.ship([("app/index.html", "good")]);
    let steps = "deploy: [{argv: [./stamp]}, {argv: [./note, exit]}]";
    let config = format!("version: 1\nenvironments: {{sandbox: {{{steps}, {identity}}}}}");
    world.commit("main", [(evals::story::CONFIG_PATH, config)]);

    let run = pr.run();
    run.approved();
    assert_eq!(run.plan_json()["rollback"], "earlier_steps_cannot_run");
    run.release().assert_outcome("failed");
}

#[test]
fn no_rollback_is_promised_that_needs_a_value_which_the_receipt_does_not_keep() {
    for (name, promise) in [("DATABASE", "previous"), ("DATABASE_PASSWORD", "earlier_steps_cannot_run")] {
        let sandbox = format!(
            "deploy: [{{argv: [echo, made-4711], capture: {{{name}: .+}}, once: true}}, {{argv: [./note, $({name})]}}]"
        );
        let world = world(&sandbox, &[]);
        world.ship([("app/index.html", "good")]);
        assert_eq!(approved(&world, [("app/index.html", "next")]).plan_json()["rollback"], promise);
    }
}

#[test]
fn an_edit_of_an_ignored_script_that_a_deploy_step_runs_is_released() {
    let world =
        world("deploy: [{argv: [tools/sandbox]}]", &[("tools/sandbox", "#!/bin/sh\n"), ("tools/lint", "#!/bin/sh\n")]);
    let config = "version: 1
ignore: [tools/**]
gates: {lint: {argv: [tools/lint]}}
environments: {sandbox: {deploy: [{argv: [sh, tools/$(SENTINEL_ENVIRONMENT), --exclude, tools/lint]}]}}";
    world.commit("main", [(evals::story::CONFIG_PATH, config)]);
    world.ship([("app/index.html", "good")]).0.merge(Merge::Squash);
    world.open_pr([("tools/lint", "#!/bin/sh\ntrue\n")]).run().plan().assert_outcome("nothing_to_release");

    let edit = [("tools/sandbox", "#!/bin/sh\n./note edited\n")];
    world.open_pr(edit).run().plan().assert_outcome("awaiting_approval");
    world.commit("main", edit);
    world.push_run("main").approved().release().assert_outcome("released");
    assert_eq!(notes(&world), "edited");
}

#[test]
fn a_step_that_is_neither_undone_nor_verified_is_no_rollback() {
    let sandbox = "
rollback: none
deploy:
  - {name: migrate, argv: [./note, migrate]}
  - {argv: [test, '!', -e, app/fails], undo: [./note, undone]}";
    let world = world(sandbox, &[]);
    world.ship([("app/index.html", "good")]);
    let report = approved(&world, [("app/fails", "")]).release();
    report.assert_outcome("failed").assert_log("What `migrate` did was not undone");
    assert_eq!(notes(&world), "migrate\nmigrate\nundone");
}

#[test]
fn components_go_back_to_their_own_releases_with_the_very_same_builds() {
    let config = "version: 1
components: {a: {paths: [a]}, b: {paths: [b]}, plain: {paths: [plain]}}
builds:
  a: {argv: [./make, a], outputs: [out/a], components: [a]}
  b: {argv: [./make, b], outputs: [out/b], components: [b]}
environments:
  sandbox:
    deploy:
      - {argv: [./put, .github]}
      - {argv: [./put, plain], components: [plain]}
      - {argv: [./put, out/a], components: [a]}
      - {argv: [./put, out/b], components: [b]}
    verify:
      identity:
        - {url: __SITE__/.github/stamp}
        - {url: __SITE__/out/a/stamp, components: [a]}
        - {url: __SITE__/out/b/stamp, components: [b]}
      integrity: [{url: __SITE__/out/a, from: out/a, components: [a]}]
      behaviour: [{argv: [test, '!', -e, b/fails]}]";
    let put = "#!/bin/sh\nmkdir -p __TARGET__/$1\ncp -R $1/. __TARGET__/$1\n\
        echo $SENTINEL_COMMIT $SENTINEL_DIGEST $SENTINEL_PR >__TARGET__/$1/stamp\n";
    let make = "#!/bin/sh\nmkdir -p out/$1\nod -An -N16 -tx1 /dev/urandom >out/$1/build\n";
    let world = World::builder(BINARY).config(config).file("put", put).file("make", make).build();
    world.ship([("a/file", "1"), ("b/file", "1"), ("plain/file", "1")]).0.merge(Merge::Squash);
    world.ship([("plain/file", "2")]).0.merge(Merge::Squash);
    world.ship([("b/file", "3")]).0.merge(Merge::Squash);
    let paths =
        [".github/stamp", "plain/stamp", "plain/file", "out/a/stamp", "out/a/build", "out/b/stamp", "out/b/build"];
    let before = paths.map(|path| world.live(path).unwrap());
    assert!(before[3].ends_with(" 1") && before[1].ends_with(" 2") && before[5].ends_with(" 3"), "{before:?}");

    let run = approved(&world, [("a/file", "4"), ("b/fails", ""), ("plain/file", "4")]);
    run.release().assert_outcome("rolled_back").assert_reason("behaviour_failed");
    assert_eq!(paths.map(|path| world.live(path).unwrap()), before);
    assert_eq!(receipt(&world, &run)["rollback"]["verifications"].as_array().unwrap().len(), 3);
    world.assert_ledger_verifies();
}

#[test]
fn the_environment_is_unknown_from_a_failure_until_a_release_verifies() {
    let world = World::new(BINARY);
    approved(&world, [("app/after-deploy.sh", "exit 3")]).release().assert_outcome("failed");
    assert!(is_unknown(&world));
    world.ship([("app/index.html", "good")]);
    assert!(!is_unknown(&world));
}

#[test]
fn the_plan_names_what_it_replaces_and_whose_work_it_takes_away() {
    let world = World::new(BINARY);
    let (first, live) = world.ship([("app/one.html", "one")]);
    let second = world.open_pr([("app/two.html", "two")]);
    let run = second.run();
    run.plan().assert_outcome("awaiting_approval");
    let comment = second.comment();
    assert!(comment.contains(&live.digest()[..12]) && comment.contains("displaces_pull_request"), "{comment}");
    let plan = run.plan_json();
    assert_eq!((&plan["verdict"], &plan["rollback"]), (&"REVIEW".into(), &"previous".into()));
    assert_eq!(plan["displaces"][0]["pull_request"], first.number);

    first.close();
    let run = second.run();
    run.plan().assert_outcome("awaiting_approval");
    assert_eq!(run.plan_json()["verdict"], "ALLOW");
}

#[test]
fn directory_switches_a_link_to_the_approved_files_and_keeps_a_few_releases() {
    let sandbox = "
deploy:
  - {argv: [rm, dist/index.html]}
  - {directory: __TARGET__/site, from: dist, keep: 2}";
    let world = world(sandbox, &[("app/tool", "#!/bin/sh\n")]);
    let site = world.target_dir().join("site");
    fs::create_dir_all(site.join("releases/0-by-hand")).unwrap();
    for text in ["one", "two", "three"] {
        let (_, run) = world.ship(Commit::new().file("app/index.html", text).symlink("app/home.html", "index.html"));
        assert_eq!(world.live("site/current/home.html").unwrap(), text);
        assert!(fs::read_link(site.join("current")).unwrap().to_string_lossy().ends_with(&run.digest()[..12]));
        assert_eq!(receipt(&world, &run)["verification"]["dimensions"][1]["status"], "passed");
    }
    let mut kept: Vec<_> = fs::read_dir(site.join("releases")).unwrap().map(|found| found.unwrap().path()).collect();
    kept.sort();
    let texts = kept.iter().map(|folder| fs::read_to_string(folder.join("index.html")).unwrap_or_default());
    assert_eq!(texts.collect::<Vec<_>>(), ["", "two", "three"]);
    let mode = |name| fs::metadata(site.join("current").join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!([".", "tool", "index.html"].map(mode), [0o755, 0o755, 0o644]);
}

#[test]
fn an_extra_file_in_a_directory_fails_integrity_and_is_rolled_back() {
    let sandbox = "deploy: [{directory: __TARGET__/site, from: dist}, {argv: [./meddle]}]";
    let world =
        world(sandbox, &[("meddle", "#!/bin/sh\n[ ! -e app/meddles ] || touch __TARGET__/site/current/extra\n")]);
    world.ship([("app/index.html", "good")]);
    let build = world.live("site/current/build").unwrap();
    let report = approved(&world, [("app/meddles", "")]).release();
    report.assert_outcome("rolled_back").assert_reason("integrity_failed").assert_log("\"extra\" is not part of");
    assert_eq!((world.live("site/current/build"), world.live("site/current/extra")), (Some(build), None));
}

#[test]
fn a_link_that_leads_to_no_folder_is_missed_before_the_grant_is_spent() {
    let world = world("deploy: [{argv: [./note, ran]}, {directory: __TARGET__/site, from: app/www}]", &[]);
    let run = approved(&world, Commit::new().symlink("app/www", "index.html"));
    run.release().assert_reason("config_invalid").assert_log("`from: app/www` is not a folder");
    assert_eq!(notes(&world), "");
    assert!(world.receipts().iter().all(|receipt| receipt["started"].is_null()));
}

#[test]
#[ignore = "needs Docker"]
fn exported_credentials_and_the_working_folder_reach_container_steps() {
    let sandbox = "
deploy:
  - {image: sentinel-test/base, argv: [./sign-in], secrets: [CLOUD_KEY_FILE, DEPLOY_TOKEN], vars: [REGION, TOOL_CONFIG]}
  - {argv: [cp, seen, __TARGET__/seen]}
verify: {behaviour: [{image: sentinel-test/base, argv: [test, -s, seen, -a, -s, dist/build]}]}";
    let sign_in =
        "#!/bin/sh\necho \"$(cat \"$CLOUD_KEY_FILE\") $DEPLOY_TOKEN $REGION $(ls \"$TOOL_CONFIG\")\" | tee seen\n";
    let world = world(sandbox, &[("sign-in", sign_in)]);
    let (key, file) = ("key-from-an-earlier-step-77e1", world.new_folder("login-").join("credentials.json"));
    fs::write(&file, key).unwrap();
    world.keep_secret(key);
    let job = approved(&world, [("app/index.html", "second")]).job("release");
    let job = job.env("TOOL_CONFIG", file.parent().unwrap().to_str().unwrap());
    job.env("CLOUD_KEY_FILE", file.to_str().unwrap()).env("REGION", "north").run().assert_outcome("released");
    assert_eq!(world.live("seen").unwrap(), format!("{key} {DEPLOY_TOKEN} north credentials.json"));
    world.assert_no_leaks();
}

#[test]
fn a_step_whose_setup_failed_is_not_undone() {
    let sandbox = "
deploy:
  - {setup: [[test, '!', -e, app/unready]], argv: [touch, __TARGET__/deployed], undo: [touch, __TARGET__/undone]}";
    let world = world(sandbox, &[]);
    approved(&world, [("app/index.html", "good")]).release().assert_outcome("released");
    let run = approved(&world, [("app/unready", "")]);
    run.release().assert_reason("deploy_failed");
    assert_eq!(each(&receipt(&world, &run)["rollback"]["steps"], "name"), "");
}

#[test]
fn the_project_in_a_credentials_file_may_be_captured_and_its_key_stays_masked() {
    let sandbox = r"
url: $(SITE)
deploy: [{argv: [./publish], secrets: [CLOUD_KEY], capture: {SITE: 'https://\S+'}}]";
    let world = world(
        sandbox,
        &[("publish", "#!/bin/sh\necho https://acme-sandbox-123456.example.com key-0123456789abcdef\n")],
    );
    let key = r#"{"project_id": "acme-sandbox-123456", "private_key_id": "key-0123456789abcdef"}"#;
    let released = approved(&world, [("app/index.html", "second")]).job("release").secret("CLOUD_KEY", key).run();
    assert_eq!(released.assert_outcome("released").output("url"), "https://acme-sandbox-123456.example.com");
    assert!(!released.log.contains("key-0123456789abcdef"));
}

#[test]
fn a_probe_that_is_newer_than_the_earlier_release_does_not_stop_its_return() {
    let deploy = "deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]";
    let world = world(deploy, &[]);
    approved(&world, [("app/index.html", "good")]).release().assert_outcome("released");
    let config = format!(
        "version: 1\nbuilds: {{site: {{argv: [./build.sh], outputs: [dist]}}}}\nenvironments:\n  sandbox:\n    {deploy}\n    \
         verify: {{integrity: [{{url: '__SITE__/nowhere', from: assets, timeout_seconds: 1}}]}}\n"
    );
    world.commit("main", [(evals::story::CONFIG_PATH, config.as_str())]);
    approved(&world, [("app/index.html", "bad"), ("assets/logo", "new")]).release().assert_outcome("rolled_back");
    assert_eq!(world.live("sandbox/index.html").unwrap(), "good");
}

#[test]
fn a_rollback_runs_the_shared_step_that_prepares_for_a_component_s_own_step() {
    let config = "version: 1
components: {api: {paths: [api]}, web: {paths: [web]}}
environments:
  sandbox:
    deploy:
      - {argv: [./prepare]}
      - {argv: [./upload, api], components: [api]}
      - {argv: [./upload, web], components: [web]}";
    let files = Commit::from([
        (evals::story::CONFIG_PATH, config),
        ("prepare", "#!/bin/sh\necho prepared >settings\ncat web/page >__TARGET__/shared\n"),
        ("upload", "#!/bin/sh\nset -e\ncat settings $1/page >__TARGET__/$1\n! grep -q bad $1/page\n"),
        ("api/page", "first"),
        ("web/page", "first"),
    ]);
    let world = World::builder(BINARY).only(files).build();
    for change in [("api/page", "newer api"), ("web/page", "newer web")] {
        world.ship([change]).0.merge(Merge::Squash);
    }
    approved(&world, [("api/page", "bad")]).release().assert_outcome("rolled_back");
    assert_eq!(world.live("api").unwrap(), "prepared\nnewer api");
    assert_eq!(world.live("shared").unwrap(), "newer web");
}
