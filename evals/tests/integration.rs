//! `evals serve`, used from another process.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

#[tokio::test]
async fn serve_lets_another_process_open_review_and_read_a_pull_request() {
    let (output, input) = std::io::pipe().unwrap();
    let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_evals"));
    command.args(["serve", "--seed", concat!(env!("CARGO_MANIFEST_DIR"), "/sample")]);
    let _server = command.stdin(Stdio::null()).stdout(input).kill_on_drop(true).spawn().unwrap();
    drop(command);
    let addresses: Value = serde_json::from_str(&BufReader::new(output).lines().next().unwrap().unwrap()).unwrap();
    let client = reqwest::Client::builder().user_agent("test").no_proxy().tls_certs_only([]).build().unwrap();
    let call = async |token: &Value, path: &str, body: Option<Value>| -> Value {
        let url = format!("{}{path}", addresses["server_url"].as_str().unwrap());
        let request = body.map_or(client.get(&url), |body| client.post(&url).json(&body));
        let reply = request.bearer_auth(token.as_str().unwrap_or_default()).send().await.unwrap();
        reply.error_for_status().unwrap().json().await.unwrap()
    };
    let control = async |path: &str, body| call(&Value::Null, &format!("/_control{path}"), body).await;

    let commit = control("/commits", Some(json!({"branch": "change", "files": {"app/index.html": "second"}}))).await;
    let pull = control("/pulls", Some(json!({"branch": "change"}))).await;
    let run = control("/runs", Some(json!({"on": {"pull_request": pull["number"]}, "review_when_asked": {}}))).await;
    assert_eq!(run["event"]["pull_request"]["head"]["sha"], commit["sha"]);
    let token = &control(&format!("/runs/{}/jobs", run["id"]), Some(json!({"name": "Plan"}))).await["token"];
    assert_eq!(call(token, "/repos/acme/shop/contents/app/index.html", None).await["content"], "Zmlyc3QK\n");

    let approvals = format!("/repos/acme/shop/actions/runs/{}/approvals", run["id"]);
    assert_eq!(call(token, &approvals, None).await, json!([]));
    let check = json!({"name": "Approval", "head_sha": commit["sha"], "conclusion": "action_required"});
    call(token, "/repos/acme/shop/check-runs", Some(check)).await;
    assert_eq!(call(token, &approvals, None).await[0]["user"]["login"], "rita");
    assert_eq!(control("/checks", None).await[0]["name"], "Approval");
}
