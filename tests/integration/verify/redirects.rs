//! Which redirects leave a probe's answer worth something.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};

use super::server::Server;

/// Starts a site that sends every path to one page.
fn catch_all(landing: &'static str) -> Server {
    Server::start(move |path, _| {
        if path.starts_with(landing) {
            return "Enter your token".into_response();
        }
        Redirect::to(&format!("{landing}?next=words-of-the-query")).into_response()
    })
}

#[test]
fn a_site_that_sends_every_path_to_one_page_fails_and_the_page_is_named() {
    for (landing, dimension, probe) in [
        ("/login", "health", "url: $(SENTINEL_URL)/healthz"),
        ("/login", "health", "url: $(SENTINEL_URL)"),
        ("/maintenance", "behaviour", "url: $(SENTINEL_URL)/orders, status: 200, contains: ok"),
        ("/maintenance", "containment", "url: $(SENTINEL_URL)/neighbour"),
        ("/maintenance", "integrity", "url: $(SENTINEL_URL), from: dist"),
    ] {
        let (report, receipt) =
            catch_all(landing).release(&format!("{{{dimension}: [{{{probe}, timeout_seconds: 3}}]}}"));
        report.assert_reason(&format!("{dimension}_failed")).assert_log(&format!(" to {landing},"));
        assert!(!receipt.to_string().contains("words-of-the-query"));
    }
}

#[test]
fn a_health_page_behind_a_sign_in_fails_even_where_other_paths_are_not_found() {
    let server = Server::start(|path, _| match path {
        "/healthz" => Redirect::to("/users/sign_in").into_response(),
        "/users/sign_in" => "Welcome".into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    });
    let (report, _) = server.release("{health: [{url: $(SENTINEL_URL)/healthz, timeout_seconds: 3}]}");
    report.assert_reason("health_failed").assert_log("redirects to /users/sign_in, which is a sign-in page");
}

#[test]
fn the_redirects_of_an_ordinary_site_pass() {
    let server = Server::start(|path, _| match path {
        "/" => Redirect::to("/en/").into_response(),
        "/docs" => Redirect::permanent("/docs/").into_response(),
        "/about.html" => Redirect::permanent("/about").into_response(),
        "/health" => Redirect::permanent("/api/status").into_response(),
        "/en/" | "/docs/" | "/about" | "/api/status" => "ok".into_response(),
        _ => Redirect::to("/").into_response(),
    });
    let probes =
        ["", "docs", "about.html", "health"].map(|path| format!("{{url: $(SENTINEL_URL)/{path}, interval_ms: 10}}"));
    server.release(&format!("{{health: [{}]}}", probes.join(", "))).0.assert_outcome("released");
    // Only the two redirects to another page needed the question, and each needed it once.
    assert_eq!(server.count("/release-sentinel-no-such-page"), 2);
}

#[test]
fn a_sign_in_page_passes_where_the_probe_asks_for_it() {
    let probes = "{url: $(SENTINEL_URL)/login}, {url: $(SENTINEL_URL), contains: Enter your}, \
                  {url: $(SENTINEL_URL)/admin, status: 303}";
    catch_all("/login").release(&format!("{{behaviour: [{probes}]}}")).0.assert_outcome("released");
}
