//! The Terraform example, released with OpenTofu to a state server on loopback.

use std::fs;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, Method, StatusCode};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use evals::story::{Commit, Pr, Report, Run, World};
use regex::Regex;
use serde_json::Value;

use crate::live::status;
use crate::support::{BINARY, CONFIG_PATH, project_path};

const EXAMPLE: &str = "examples/terraform";
const MODULE: &str = "infra/main.tf";
const READ_PASSWORD: &str = "read-password-3c9e";
const WRITE_PASSWORD: &str = "write-password-b417";

/// A server for the `http` backend, which lets only `writer` change the state.
struct StateServer {
    url: String,
    state: Arc<Mutex<String>>,
    _runtime: tokio::runtime::Runtime,
}

impl StateServer {
    fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}/state", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(String::new()));
        let shared = state.clone();
        let answer = move |method: Method, headers: HeaderMap, body: String| async move {
            let is = |user: &str, password: &str| {
                let login = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
                headers.get("authorization").is_some_and(|given| given.as_bytes() == login.as_bytes())
            };
            let mut state = shared.lock().unwrap();
            if method == Method::POST && is("writer", WRITE_PASSWORD) {
                *state = body;
                (StatusCode::OK, String::new())
            } else if method == Method::GET && (is("reader", READ_PASSWORD) || is("writer", WRITE_PASSWORD)) {
                (if state.is_empty() { StatusCode::NOT_FOUND } else { StatusCode::OK }, state.clone())
            } else {
                (StatusCode::FORBIDDEN, String::new())
            }
        };
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        Self { url, state, _runtime: runtime }
    }

    /// Returns the queue's `retention_days`, and the number of resources.
    fn holds(&self) -> (u64, usize) {
        let state: Value = serde_json::from_str(&self.state.lock().unwrap()).unwrap();
        let resources = state["resources"].as_array().unwrap();
        let queue = resources.iter().find(|resource| resource["name"] == "queue").unwrap();
        (queue["instances"][0]["attributes"]["input"]["value"]["retention_days"].as_u64().unwrap(), resources.len())
    }

    fn approved(&self, pr: &Pr) -> Run {
        let run = pr.run().with_env("TF_HTTP_ADDRESS", &self.url);
        plan_and_approve(&run);
        run
    }
}

fn plan_and_approve(run: &Run) {
    run.job("plan").secret("STATE_READ_PASSWORD", READ_PASSWORD).run().assert_outcome("awaiting_approval");
    run.approve();
}

fn release(run: &Run) -> Report {
    run.job("release").secret("STATE_READ_PASSWORD", READ_PASSWORD).secret("STATE_WRITE_PASSWORD", WRITE_PASSWORD).run()
}

fn example_file(path: &str) -> String {
    fs::read_to_string(project_path(EXAMPLE).join(path)).unwrap()
}

#[test]
#[ignore = "needs OpenTofu"]
fn a_plan_is_shown_and_applied_refused_once_the_state_has_changed_and_never_applied_unread() {
    let server = StateServer::start();
    // This runner has OpenTofu itself.
    let config = Regex::new(r"image: .*").unwrap().replace_all(&example_file(CONFIG_PATH), "git: false").into_owned();
    let files = Commit::of_folder(&project_path(EXAMPLE)).unwrap().file(CONFIG_PATH, config);
    let world = World::builder(BINARY).only(files).build();
    let keeping = |days: u32| example_file(MODULE).replace("= 7", &format!("= {days}"));

    let pr = world.open_pr([(MODULE, keeping(14))]);
    let run = server.approved(&pr);
    for text in ["\n+   resource \"terraform_data\" \"queue\" {", "Plan: 1 to add, 0 to change, 0 to destroy."] {
        assert!(pr.comment().contains(text), "{}", pr.comment());
    }
    let released = release(&run);
    released.assert_outcome("released").assert_log("infra/saved.tfplan is a saved plan");
    assert_eq!(server.holds(), (14, 1));
    assert!(released.handover.keys().all(|name| !name.contains("tfplan")));

    let pr = world.open_pr([(MODULE, keeping(30))]);
    let run = server.approved(&pr);
    assert!(pr.comment().contains("retention_days = 14 -> 30"), "{}", pr.comment());
    {
        let mut state = server.state.lock().unwrap();
        *state =
            Regex::new(r#""retention_days":\s*14"#).unwrap().replace_all(&state, r#""retention_days":90"#).into_owned();
    }
    release(&run).assert_outcome("refused").assert_reason("changes_differ");
    assert!(pr.comment().contains("retention_days = 90 -> 30"), "{}", pr.comment());
    assert_eq!(server.holds(), (90, 1));

    run.rerun_all();
    plan_and_approve(&run);
    release(&run).assert_outcome("released");
    assert_eq!(server.holds(), (30, 1));

    let failing =
        "resource \"terraform_data\" \"job\" {\n  provisioner \"local-exec\" {\n    command = \"exit 1\"\n  }\n}\n";
    let run = server.approved(&world.open_pr([(MODULE, keeping(60) + failing)]));
    release(&run).assert_outcome("failed").assert_reason("deploy_failed");
    assert_eq!(server.holds().1, 2, "the resource that the failed release created is kept");
    assert_eq!(status(&world)["state"], "unknown");
    world.assert_ledger_verifies();
    world.assert_no_leaks();
}
