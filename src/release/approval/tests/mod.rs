//! Each clause at its edges. The eval cases show the same clauses through the real binary.

mod clauses;
mod reviews;

use serde_json::json;

use crate::config::Config;
use crate::evidence::{Plan, Reason, Result, StepRecord, User};
use crate::github::PullRequest;

const DIGEST: &str = "d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1d1";
const HEAD: &str = "c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0c0";
const CONFIG: &str = "
version: 1
components: {web: {paths: [web]}, api: {paths: [api]}}
gates: {unit: {argv: [./test]}, other: {argv: [./test], components: [api]}}
builds:
  site: {argv: [./build], outputs: [out/dist]}
  image: {dockerfile: Dockerfile, components: [api]}
environments:
  sandbox:
    freeze: [{from: 2027-12-20, until: 2027-12-21}]
    deploy: [{argv: [./deploy], image: tools}, {argv: [./deploy-api], components: [api]}]
";

pub fn config() -> Config {
    Config::parse(CONFIG.as_bytes()).unwrap()
}

fn user(login: &str, id: u64) -> User {
    User { login: login.into(), id, kind: "User".into() }
}

fn pull_request() -> PullRequest {
    let side = |branch, sha| json!({"ref": branch, "sha": sha, "repo": {"full_name": "acme/shop"}});
    let (head, base) = (side("change", HEAD), side("main", "ba5e"));
    serde_json::from_value(json!({"number": 7, "state": "open", "user": user("alice", 1), "head": head, "base": base}))
        .unwrap()
}

/// A good plan for the component `web`.
pub fn plan() -> Plan {
    let passed = |name: &str, more: serde_json::Value| {
        let mut result = json!(StepRecord::not_run(name, Vec::new()));
        let common = json!({"status": "passed", "selected": true, "why": "", "version": "1"});
        result
            .as_object_mut()
            .unwrap()
            .extend([common, more].into_iter().flat_map(|fields| fields.as_object().unwrap().clone()));
        result
    };
    let output = json!({"archive": {"file": "build-site.tar", "sha256": "", "bytes": 0}, "commit": HEAD, "files": []});
    serde_json::from_value(json!({
        "format": 2, "created_at": "2027-06-01T00:00:00Z", "repository": "acme/shop", "event": "pull_request",
        "pull_request": 7, "branch": "main", "run_id": 100, "run_attempt": 2, "environment": "sandbox", "commit": HEAD,
        "author": "alice", "outcome": "awaiting_approval", "intent": {"kind": "release"}, "tree": "7".repeat(40),
        "base_commit": "ba5e".repeat(10), "config": {"path": "config.yml", "sha256": "c0f1"},
        "scope": {"merge_base": "f0".repeat(20), "files": [], "components": ["web"]},
        "components": [{"name": "web", "content": "w1", "why": ""}], "verdict": "ALLOW", "findings": [],
        "gates": [passed("unit", json!({}))], "builds": [passed("site", json!({"output": output}))],
        "images": {"tools": "tools@sha256:0"}, "target": config().environments["sandbox"].for_components(&["web".into()]),
        "rollback": "previous", "replaces": {}, "displaces": [], "reviews_before": [], "audit": [],
    }))
    .unwrap()
}

pub fn changed<T>(mut value: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut value);
    value
}

/// None is a pass.
pub fn reason<T>(checked: Result<T>) -> Option<Reason> {
    checked.err().map(|failure| failure.reason)
}
