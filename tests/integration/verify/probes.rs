//! What probes send, follow, read and repeat.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use evals::story::{DEPLOY_TOKEN, Signal, wait_until};

use super::server::{GZIPPED, Server, after};
use crate::deploy::{approved, each, receipt, world};
use crate::support::Run;

fn endless() -> Response {
    let chunk = Bytes::from(vec![b'x'; 1 << 16]);
    Body::from_stream(futures::stream::repeat_with(move || Ok::<_, std::io::Error>(chunk.clone()))).into_response()
}

#[test]
fn a_secret_header_follows_a_redirect_within_its_origin_and_never_leaves_it() {
    let elsewhere = Server::start(|_, _| "ok".into_response());
    let away = elsewhere.url.clone();
    let server = Server::start(move |path, _| match path {
        "/near" => Redirect::temporary("/here").into_response(),
        "/far" => Redirect::temporary(&away).into_response(),
        _ => "ok".into_response(),
    });
    let key = "headers: {X-Key: key $(DEPLOY_TOKEN)}, secrets: [DEPLOY_TOKEN]";
    let (report, receipt) = server.release(&format!(
        "{{health: [{{url: $(SENTINEL_URL)/near, {key}}}, {{url: $(SENTINEL_URL)/far, status: 307, successes: 1}}], \
         behaviour: [{{url: $(SENTINEL_URL)/far, timeout_seconds: 3, {key}}}]}}"
    ));
    report.assert_reason("behaviour_failed").assert_log("redirects to another origin");
    assert_eq!(receipt["verification"]["dimensions"][2]["status"], "passed");
    assert_eq!(elsewhere.count("/"), 0);
    let headers = &server.requests("/here")[0].headers;
    assert_eq!(headers["x-key"], format!("key {DEPLOY_TOKEN}"));
    assert_eq!(headers["cache-control"], "no-cache");
}

#[test]
fn a_url_that_holds_a_secret_is_in_no_output_and_neither_is_a_body() {
    let server = Server::start(|_, _| (StatusCode::FORBIDDEN, "words-of-the-body").into_response());
    let world =
        server.world("{health: [{url: $(SENTINEL_URL)/$(KEY), vars: [KEY], secrets: [KEY], timeout_seconds: 3}]}");
    let run = approved(&world, [("app/index.html", "second")]);
    let report = run.job("release").secret("KEY", "a key|with-a-telling-end").run();
    report.assert_reason("health_failed").assert_log("the probe `health 1` answered with status 403");
    world.keep_secret("with-a-telling-end");
    world.keep_secret("words-of-the-body");
    world.assert_no_leaks();
}

#[test]
fn integrity_hashes_decoded_bodies_and_waits_out_a_stale_cache() {
    let server = Server::start(|path, before| match (path, before) {
        ("/site/index.html?preview=1", 0..2) => "older".into_response(),
        ("/site/index.html?preview=1", _) => Redirect::permanent("/site/").into_response(),
        ("/site/", _) => ([("content-encoding", "gzip")], GZIPPED).into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    });
    let (report, _) =
        server.release("{integrity: [{url: '$(SENTINEL_URL)/site/?preview=1', from: dist, exclude: [build]}]}");
    report.assert_outcome("released").assert_log("(1 compared)");
    assert_eq!(server.count("/site/index.html?preview=1"), 3);
}

#[test]
fn integrity_never_passes_on_no_files() {
    let server = Server::start(|_, _| "ok".into_response());
    let (report, _) = server.release("{integrity: [{url: $(SENTINEL_URL), from: dist, exclude: ['**']}]}");
    report.assert_reason("integrity_failed").assert_log("no file to compare");
}

#[test]
fn an_endless_body_is_cut_off() {
    let server = Server::start(|_, _| endless());
    let (report, _) = server.release("{health: [{url: $(SENTINEL_URL), timeout_seconds: 5, interval_ms: 5000}]}");
    report.assert_reason("health_failed").assert_log("more than the 16 MiB");
    let (report, _) = server.release("{integrity: [{url: $(SENTINEL_URL), from: dist, timeout_seconds: 3}]}");
    report.assert_reason("integrity_failed").assert_log("\"index.html\" differs");
}

#[test]
fn health_needs_its_good_answers_in_a_row() {
    let status = |is_good| if is_good { StatusCode::OK } else { StatusCode::BAD_GATEWAY }.into_response();
    let server = Server::start(move |path, before| status(if path == "/slow" { before > 3 } else { before % 3 > 0 }));
    let probe = |path| format!("{{url: $(SENTINEL_URL)/{path}, interval_ms: 10, timeout_seconds: 4}}");
    let (report, _) = server.release(&format!("{{health: [{}, {}]}}", probe("slow"), probe("flapping")));
    report.assert_reason("health_failed").assert_log("/flapping answered");
    assert_eq!(server.count("/slow"), 4 + 3);
}

#[test]
fn stability_fails_when_the_identity_in_a_header_flips() {
    let is_watched = Arc::new(AtomicBool::new(false));
    let server = Server::answering(move |asked| {
        let has_flipped = is_watched.fetch_or(asked.path == "/", Ordering::SeqCst);
        let version = if has_flipped { "0ld0ld0" } else { &asked.commit[..7] };
        ([("x-version", version.to_owned())], asked.commit.clone()).into_response()
    });
    let (report, _) = server.release(
        "{identity: [{url: $(SENTINEL_URL)/version, header: X-Version}], \
         stability: [{url: $(SENTINEL_URL), seconds: 60}]}",
    );
    report.assert_reason("stability_failed").assert_log("/version stopped naming this release");
}

#[test]
fn stability_forgives_the_errors_that_it_allows_and_bounds_latency() {
    let server = Server::start(|path, before| match (path, before) {
        ("/flaky", 5) => StatusCode::BAD_GATEWAY.into_response(),
        ("/slow", 5..10) => after(Duration::from_millis(600)),
        _ => "ok".into_response(),
    });
    let verify =
        |path, bound| format!("{{stability: [{{url: $(SENTINEL_URL)/{path}, seconds: 1, interval_ms: 50, {bound}}}]}}");
    server.release(&verify("flaky", "max_error_rate: 0.05")).0.assert_outcome("released").assert_log("failed 1 of 21");
    server.release(&verify("slow", "max_p95_ms: 500")).0.assert_reason("stability_failed").assert_log("p95 latency");
}

#[test]
fn an_unreadable_baseline_stops_the_deploy_before_any_step() {
    let server = Server::start(|_, _| StatusCode::BAD_GATEWAY.into_response());
    let (report, receipt) = server.release("{containment: [{url: $(SENTINEL_URL), timeout_seconds: 1}]}");
    report.assert_reason("containment_failed").assert_log("Nothing was deployed");
    assert_eq!(each(&receipt["deployment"]["steps"], "status"), "not_run");
}

#[test]
fn a_cancelled_verification_ends_at_once_and_is_no_pass() {
    let server = Server::start(|_, _| after(Duration::from_secs(3600)));
    let world = server.world("{health: [{url: $(SENTINEL_URL), timeout_seconds: 3600}]}");
    let run = approved(&world, [("app/index.html", "second")]);
    let mut job = run.job("release").spawn();
    wait_until("the probe waits", || server.count("/") > 0 || job.has_exited());
    job.signal(Signal::TERM);
    job.wait().assert_outcome("interrupted");
    assert_eq!((server.count("/"), &receipt(&world, &run)["verification"]["checked"]), (1, &0.into()));
}

#[test]
fn commands_can_probe_every_dimension_and_only_a_smoke_test_is_never_repeated() {
    let sandbox = "
deploy: [{argv: [./put]}]
verify:
  identity: [{argv: [cat, __TARGET__/version], interval_ms: 500}]
  integrity: [{argv: [./list], from: dist, timeout_seconds: 4}]
  health: [{argv: [./warming], interval_ms: 10}]
  behaviour: [{argv: [./smoke]}]
  stability: [{argv: ['true'], seconds: 1}]
  containment: [{argv: [cat, note]}]";
    let put = "#!/bin/sh\n[ ! -e app/alters ] || echo >>dist/index.html\nrm -rf __TARGET__/site\n\
        cp -R dist __TARGET__/site\necho $SENTINEL_COMMIT >__TARGET__/version\n";
    let files = [
        ("put", put),
        ("list", "#!/bin/sh\ncd __TARGET__/site && find . -type f -exec sha256sum {} +\n"),
        ("warming", "#!/bin/sh\n[ -e warm ] || { touch warm; exit 1; }\n"),
        ("smoke", "#!/bin/sh\n[ ! -e app/fails ] || ./note exit\n"),
    ];
    let world = world(sandbox, &files);
    let (_, good) = world.ship([("app/back\\slash", "listed with an escape")]);
    assert_eq!(receipt(&world, &good)["verification"]["checked"], 6);
    // The working folder is altered too, so only a comparison with the approved files can tell.
    approved(&world, [("app/alters", "")]).release().assert_outcome("rolled_back").assert_reason("integrity_failed");
    approved(&world, [("app/fails", "")]).release().assert_outcome("rolled_back").assert_reason("behaviour_failed");
    assert_eq!(world.live("notes").unwrap(), "exit");
}

#[test]
#[ignore = "needs openssl"]
fn a_private_authority_is_trusted_only_when_it_is_named() {
    struct Stopped(std::process::Child);
    impl Drop for Stopped {
        fn drop(&mut self) {
            let _ = (self.0.kill(), self.0.wait());
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let openssl = |arguments: &str| {
        let mut command = Command::new("openssl");
        command.current_dir(folder.path()).args(arguments.split(' '));
        command
    };
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    Run::of(&mut openssl(&format!("{request} -subj /CN=authority -keyout ca.key -out ca.pem"))).exits(0);
    let leaf = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -CA ca.pem -CAkey ca.key";
    Run::of(&mut openssl(&format!("{request} -subj /CN=site -keyout site.key -out site.pem {leaf}"))).exits(0);
    let serve = "s_server -www -accept 127.0.0.1:0 -cert site.pem -key site.key";
    let mut server = Stopped(openssl(serve).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let address = lines.find_map(|line| Some(line.ok()?.strip_prefix("ACCEPT ")?.to_owned())).unwrap();

    let verify = format!("verify: {{health: [{{url: 'https://{address}', successes: 1, timeout_seconds: 5}}]}}");
    let world = world(&format!("deploy: [{{argv: ['true']}}]\n{verify}"), &[]);
    approved(&world, [("app/index.html", "1")]).release().assert_reason("health_failed").assert_log("UnknownIssuer");
    let job = approved(&world, [("app/index.html", "2")]).job("release");
    job.env("SSL_CERT_FILE", folder.path().join("ca.pem").to_str().unwrap()).run().assert_outcome("released");
}
