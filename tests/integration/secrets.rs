//! Secrets in a job: how they are masked, what a capture may hold, and what is left on the machine afterwards.

mod logins;

use std::fs;
use std::path::Path;
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use evals::story::World;
use rustix::process::Signal;

use crate::deploy::{approved, receipt, world};
use crate::gates::{planning, project};
use crate::isolation::Machine;
use crate::support::BINARY;
use crate::support::Run;

const CHANGE: [(&str, &str); 1] = [("app/index.html", "second")];

/// A project whose one deploy step runs `script` with the secret `KEY`, and captures the environment's address.
fn publishing(script: &str) -> World {
    let sandbox = r"
url: $(SITE)
deploy: [{argv: [./publish], secrets: [KEY], capture: {SITE: 'https://\S+'}}]";
    world(sandbox, &[("publish", &format!("#!/bin/bash\nset -eu\n{script}\n"))])
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn an_address_that_holds_an_escaped_secret_is_masked_and_not_captured() {
    let world = publishing("echo 'https://app.example/?key=Tr0ub4dor%40horse!battery'");
    world.keep_secret("Tr0ub4dor");
    let report = approved(&world, CHANGE).job("release").secret("KEY", "Tr0ub4dor@horse!battery").run();
    report.assert_reason("capture_missing").assert_log("https://app.example/?key=***").assert_log("holds a secret");
    world.assert_no_leaks();
}

#[test]
fn a_secret_is_masked_in_a_shells_trace_and_the_password_in_a_url_is_masked_alone() {
    let world = publishing(
        r#"set -x; : "$KEY"; set +x; printf 'quoted %q\n' "$KEY"
echo "failed for Tr0ub4dor'@horse at db.example"; echo https://db.example"#,
    );
    world.keep_secret("Tr0ub4dor");
    let key = "postgres://shop:Tr0ub4dor'%40horse@db.example/shop";
    let report = approved(&world, CHANGE).job("release").secret("KEY", key).run();
    report.assert_outcome("released").assert_log("+ : '***'").assert_log("quoted ***");
    report.assert_log("failed for *** at db.example");
    assert_eq!(report.output("url"), "https://db.example");
    world.assert_no_leaks();
}

#[test]
#[ignore = "needs Node and Python"]
fn a_secret_is_masked_as_node_and_python_print_it() {
    let print = r#"node -e 'k = process.env.KEY
for (const write of [encodeURIComponent, encodeURI, JSON.stringify, util.inspect]) console.log("got", write(k))'
python3 -c 'import html, json, os, shlex, urllib.parse as url
for write in json.dumps, repr, html.escape, shlex.quote, url.quote, url.quote_plus: print("got", write(os.environ["KEY"]))'"#;
    let scratch =
        project("gates: {print: {setup_secrets: [KEY], setup: [[./print]], argv: ['true']}}", &[("print", print)]);
    let run = Run::of(planning(&scratch).env("KEY", "first <&> '\"ö\\ %41/!😀 last"));
    run.exits(0).never_says("first").never_says("last");
    let masked = run.stderr.lines().filter(|line| line.replace(['"', '\'', '`'], "").ends_with("got ***"));
    assert_eq!(masked.count(), 10, "{}", run.stderr);
}

#[test]
fn a_very_short_secret_does_not_stop_a_capture_that_holds_it_by_chance() {
    let world = publishing("echo port $KEY; echo https://d1229f.example");
    let run = approved(&world, CHANGE);
    let report = run.job("release").secret("KEY", "22").run();
    report.assert_outcome("released").assert_log("port ***");
    assert_eq!(report.output("url"), "https://d1229f.example");
    assert_eq!(receipt(&world, &run)["deployment"]["url"], "https://d1229f.example");
}

#[test]
fn a_short_secret_inside_a_captured_value_stays_out_of_the_ledger() {
    let sandbox = r"
url: $(SITE)
deploy:
  - {argv: [./publish], secrets: [KEY], capture: {SITE: 'https://\S+'}}
  - {argv: [./note, $(SITE)]}";
    let world = world(sandbox, &[("publish", "#!/bin/sh\necho https://app.example/$KEY/home\n")]);
    let report = approved(&world, CHANGE).job("release").secret("KEY", "zq7wxk").run();
    assert_eq!(report.assert_outcome("released").output("url"), "https://app.example/***/home");
    assert_eq!(world.live("notes").unwrap(), "https://app.example/zq7wxk/home");
    let ledger = world.ledger_files();
    assert!(ledger.iter().all(|(_, bytes)| !String::from_utf8_lossy(bytes).contains("zq7wxk")));
}

#[test]
fn a_captured_value_that_no_later_job_needs_or_that_looks_secret_stays_out_of_the_ledger() {
    for (name, value, verify) in [
        ("HANDLE", "zq7wxk-41c9", ""),
        ("SESSION", "zq7wxk-41c9", "verify: {behaviour: [{argv: [./note, $(SESSION)]}]}"),
        ("DATABASE", "postgres://app:zq7wxk@db/shop", "verify: {behaviour: [{argv: [./note, $(DATABASE)]}]}"),
    ] {
        let sandbox = format!(
            "deploy:
  - {{argv: [./sign-in], capture: {{{name}: 'key: (.+)'}}}}
  - {{argv: [./note, '--key=$({name})'], undo: [./note, back, $({name})]}}
  - {{argv: [sh, app/last]}}
{verify}"
        );
        let world = world(&sandbox, &[("sign-in", &format!("#!/bin/sh\necho 'key: {value}'\n"))]);
        let first = approved(&world, [("app/last", "true")]);
        first.release().assert_outcome("released");
        assert!(world.live("notes").unwrap().starts_with(&format!("--key={value}")));
        assert_eq!(receipt(&world, &first)["deployment"]["steps"][1]["argv"][1], format!("--key=$({name})"));

        approved(&world, [("app/last", "false")]).release().assert_outcome("rolled_back");
        for (path, bytes) in world.ledger_files() {
            assert!(!String::from_utf8_lossy(&bytes).contains("zq7wxk"), "{name} is in {path}");
        }
    }
}

#[test]
fn a_captured_password_in_an_address_stays_out_of_the_ledger_and_the_comment() {
    for (printed, address) in [
        ("zq7wxk-41c9", "http://ci:$(LOGIN)@HOST"),
        ("http://ci:zq7wxk-41c9@HOST", "$(LOGIN)"),
        ("http://zq7wxk-41c9@HOST", "$(LOGIN)"),
        ("ci:zq7wxk-41c9@HOST", "http://$(LOGIN)"),
    ] {
        let sandbox = format!(
            "url: '{address}'
deploy: [{{argv: [./sign-in], capture: {{LOGIN: 'login: (.+)'}}}}, {{argv: [./note, $(SENTINEL_URL)]}}]
verify: {{health: [{{url: '{address}/page', successes: 1}}]}}"
        );
        let site = World::builder(BINARY).build();
        fs::write(site.target_dir().join("page"), "up").unwrap();
        let host = site.site_url().replace("http://", "");
        let sign_in = format!("#!/bin/sh\necho 'login: {printed}'\n").replace("HOST", &host);
        let world = world(&sandbox.replace("HOST", &host), &[("sign-in", &sign_in)]);
        let pr = world.open_pr([("app/index.html", "new")]);
        let report = pr.run().approved().release();
        assert_eq!(report.assert_outcome("released").output("url"), format!("http://{host}"));
        assert!(world.live("notes").unwrap().contains("zq7wxk-41c9@"));
        assert!(!pr.comment().contains("zq7wxk"));
        for (path, bytes) in world.ledger_files() {
            assert!(!String::from_utf8_lossy(&bytes).contains("zq7wxk"), "{address} is in {path}");
        }
    }
}

#[test]
fn no_rollback_is_promised_whose_address_needs_a_password_that_a_once_step_captured() {
    let sandbox = "url: 'https://ci:$(LOGIN)@example.com'
deploy: [{argv: [./sign-in], once: true, capture: {LOGIN: 'login: (.+)'}}, {argv: [./note, $(SENTINEL_URL)]}]";
    let world = world(sandbox, &[("sign-in", "#!/bin/sh\necho 'login: zq7wxk-41c9'\n")]);
    world.ship([("app/index.html", "first")]);
    let pr = world.open_pr(CHANGE);
    pr.run().plan().assert_outcome("awaiting_approval");
    assert!(pr.comment().contains("which a `once` step captured"), "{}", pr.comment());
    assert!(world.ledger_files().values().all(|bytes| !String::from_utf8_lossy(bytes).contains("zq7wxk")));
}

#[test]
fn an_address_that_is_printed_as_a_terminal_hyperlink_is_captured() {
    let world = publishing(r"printf 'Live at \e]8;;%s\e\\%s\e]8;;\e\\\n' https://app.example https://app.example");
    let report = approved(&world, CHANGE).job("release").secret("KEY", "not-printed").run();
    assert_eq!(report.assert_outcome("released").output("url"), "https://app.example");
}

#[test]
fn a_credentials_file_of_a_megabyte_is_masked_in_under_100_megabytes() {
    let mut state = 1_u64;
    let random = std::iter::repeat_with(|| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        STANDARD.encode(state.to_be_bytes().repeat(6))
    });
    let lines: Vec<String> = random.take(16_000).collect();
    let world = publishing(r#"sed -n 9000p "$KEY"; base64 "$KEY" | sed -n 9000p; echo holding; sleep 300"#);
    let file = world.new_folder("keys").join("bundle.pem");
    fs::write(&file, lines.join("\n")).unwrap();
    let mut job = approved(&world, CHANGE).job("release").env("KEY", file.to_str().unwrap()).spawn();
    job.wait_for_log("holding");
    let status = fs::read_to_string(format!("/proc/{}/status", job.pid())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")).unwrap();
    assert!(peak.parse::<u64>().unwrap() < 100_000, "{peak} kB");
    assert_eq!(job.log().matches("| ***\n").count(), 2, "{}", job.log());
}

#[test]
fn a_credentials_file_that_is_too_large_to_mask_refuses_the_release() {
    let world = publishing("echo https://app.example");
    let file = world.new_folder("keys").join("bundle.pem");
    fs::write(&file, vec![b'k'; (1 << 20) + 1]).unwrap();
    let report = approved(&world, CHANGE).job("release").env("KEY", file.to_str().unwrap()).run();
    report.assert_outcome("refused").assert_reason("secret_missing").assert_log("too large to mask");
}

#[test]
fn the_passwords_in_a_settings_folder_are_masked_and_its_hosts_are_not() {
    let script = "#!/bin/sh\ncat \"$DOCKER_CONFIG/config.json\"; echo; echo signing in with Tr0ub4dor-horse\n";
    let world = world("deploy: [{argv: [./publish], secrets: [DOCKER_CONFIG]}]", &[("publish", script)]);
    let auth = STANDARD.encode("robot:Tr0ub4dor-horse");
    let folder = world.new_folder("docker");
    fs::write(folder.join("config.json"), format!(r#"{{"auths": {{"images.example": {{"auth": "{auth}"}}}}}}"#))
        .unwrap();
    world.keep_secret("Tr0ub4dor");
    world.keep_secret(&auth);
    let report = approved(&world, CHANGE).job("release").env("DOCKER_CONFIG", folder.to_str().unwrap()).run();
    report.assert_outcome("released").assert_log(r#""images.example": {"auth": "***"}"#).assert_log("in with ***");
    world.assert_no_leaks();
}

/// Read-only folders stop only an ordinary user, so as root this shows no more than where the files are.
#[test]
fn what_a_deploy_step_leaves_in_its_home_is_removed_even_from_read_only_folders() {
    let world = publishing(
        "mkdir -p ~/.cloud/keys; echo $KEY >~/.cloud/keys/token; chmod 0 ~/.cloud/keys; chmod 500 ~/.cloud ~
echo home $HOME; echo https://app.example",
    );
    let temp = world.new_folder("runner-temp");
    let job = approved(&world, CHANGE).job("release").secret("KEY", "a-cloud-token");
    let report = job.env("RUNNER_TEMP", temp.to_str().unwrap()).run();
    report.assert_outcome("released").assert_log(&format!("home {}/", temp.canonicalize().unwrap().display()));
    assert_eq!(names_in(&temp), [""; 0]);
}

#[test]
fn a_killed_job_leaves_its_files_only_where_the_runner_removes_them() {
    let world = publishing("echo $KEY >~/token; echo holding; sleep 300");
    let system_temp = world.new_folder("system-temp");
    let runner_temp = world.new_folder("runner-temp");
    let job = approved(&world, CHANGE).job("release").secret("KEY", "a-cloud-token");
    let mut job =
        job.env("TMPDIR", system_temp.to_str().unwrap()).env("RUNNER_TEMP", runner_temp.to_str().unwrap()).spawn();
    job.wait_for_log("holding");
    job.signal(Signal::KILL);
    job.wait();
    assert_eq!(names_in(&system_temp), [""; 0]);
    Run::of(Command::new("grep").args(["-rq", "a-cloud-token"]).arg(&runner_temp)).exits(0);
}

#[test]
fn a_gate_does_not_work_below_settings_that_it_cannot_read() {
    let look = r#"while [ "$PWD" != / ]; do cd ..; [ ! -e .cargo/config.toml ] || cat .cargo/config.toml; done"#;
    let scratch = project("gates: {look: {argv: [./look]}}", &[("look", look)]);
    let home = scratch.outside("home");
    let system_temp = scratch.outside("temp");
    for folder in [home.join(".cargo"), home.join("work/_temp"), system_temp.clone()] {
        fs::create_dir_all(folder).unwrap();
    }
    fs::write(home.join(".cargo/config.toml"), "private-setting").unwrap();
    for machine in [Machine::Complete, Machine::WithoutNamespaces] {
        let mut command = machine.planning(&scratch);
        let run = Run::of(command.env("RUNNER_TEMP", home.join("work/_temp")).env("TMPDIR", &system_temp));
        run.exits(0).never_says("private-setting");
        assert_eq!(names_in(&system_temp), [""; 0]);
    }
}

#[test]
fn invisible_characters_in_a_file_name_are_shown_as_escapes() {
    let hidden = ['\u{61c}', '\u{200b}', '\u{feff}', '\u{2060}', '\u{ad}', '\u{3164}', '\u{e0041}'];
    let name = format!(".github/workflows/a{}b.yml", String::from_iter(hidden));
    let shown = format!("a{}b.yml", String::from_iter(hidden.iter().flat_map(|letter| letter.escape_unicode())));

    let world = publishing("true");
    let pull = world.open_pr([(name.as_str(), "")]);
    let log = pull.run().plan().log;
    // The comment's own text has word joiners, which keep GitHub from reading mentions.
    let is_hidden = |letter| hidden.contains(&letter) && letter != '\u{2060}';
    assert!(pull.comment().contains(&shown) && !pull.comment().contains(is_hidden), "{}", pull.comment());
    assert!(!log.contains(hidden), "{log}");

    let scratch = project("", &[]);
    scratch.write(&name, "").commit("Add a workflow");
    for command in ["scope", "plan"] {
        let run = scratch.run(&[command, "--base", "main"]);
        assert!(!run.says(&shown).output().contains(hidden), "{}", run.output());
    }
}
