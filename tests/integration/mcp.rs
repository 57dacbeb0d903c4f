//! `release-sentinel mcp`, over its real standard input and output.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use evals::story::wait_until;
use serde_json::{Value, json};

use crate::support::{BINARY, MINIMAL_CONFIG, Run, Scratch, project_path};

const NOISY_GATE: &str = "#!/bin/sh\ncat\necho noise\necho more noise >&2\n! grep broken page\n";

fn project(gate: &str, more: &str) -> Scratch {
    let config = format!("{MINIMAL_CONFIG}gates: {{unit: {{argv: [./test.sh]}}}}\n{more}");
    let scratch = Scratch::on_branch(&config, |scratch| _ = scratch.write_executable("test.sh", gate));
    scratch.write("page", "fine").commit("Add a page");
    scratch
}

struct Client {
    server: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Client {
    fn connect(scratch: &Scratch) -> Self {
        let mut command = scratch.sentinel(&["mcp", "--base", "main", "--handover"]);
        command.arg(scratch.outside("handover"));
        let log = std::fs::File::create(scratch.outside("log")).unwrap();
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut client = Self { lines: BufReader::new(server.stdout.take().unwrap()).lines(), server };
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        assert_eq!(client.request("initialize", hello)["serverInfo"]["name"], "release-sentinel");
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.exchange(method, params)["result"].take()
    }

    /// The very next line of standard output must be the answer.
    fn exchange(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap()
    }

    fn call(&mut self, name: &str) -> Result<String, String> {
        let result = self.request("tools/call", json!({"name": name}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    /// What `evaluate_release_policy` says.
    fn plan(&mut self) -> String {
        let tools =
            ["inspect_release_scope", "run_release_gates", "build_release_candidate", "evaluate_release_policy"];
        tools.map(|tool| self.call(tool).unwrap())[3].clone()
    }

    fn leave(mut self) -> Vec<String> {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success());
        self.lines.map(Result::unwrap).collect()
    }
}

#[test]
fn a_client_can_plan_and_gets_nothing_more() {
    let scratch = project(NOISY_GATE, "");
    let mut client = Client::connect(&scratch);
    assert_eq!(client.request("tools/list", json!({}))["tools"].as_array().unwrap().len(), 10);
    assert!(client.call("deploy_release").unwrap_err().contains("policy has not been evaluated"));
    assert!(client.call("consume_human_grant").unwrap_err().contains("Denied by order"));
    assert!(client.plan().contains(r#""outcome":"checked""#));
    for tool in ["inspect_release_scope", "request_human_approval", "consume_human_grant", "deploy_release"] {
        assert!(client.call(tool).unwrap_err().contains("the release is over"), "{tool}");
    }
    assert_eq!(client.leave(), [""; 0]);
}

#[test]
fn an_unknown_tool_is_an_error_of_the_protocol_and_is_recorded() {
    let scratch = project(NOISY_GATE, "");
    let mut client = Client::connect(&scratch);
    let unknown = [("run_shell", "forbidden"), ("make_coffee", "no such tool")];
    for (name, words) in unknown {
        let answer = client.exchange("tools/call", json!({"name": name}));
        assert_eq!((&answer["error"]["code"], answer.get("result")), (&json!(-32602), None));
        assert!(answer["error"]["message"].as_str().unwrap().contains(words), "{answer}");
    }
    let bad_arguments = client.request("tools/call", json!({"name": "summarise_release", "arguments": {"x": 1}}));
    assert_eq!(bad_arguments["isError"], true);
    client.plan();
    client.leave();

    let plan: Value = serde_json::from_slice(&std::fs::read(scratch.outside("handover/plan.json")).unwrap()).unwrap();
    for (index, (name, _)) in unknown.into_iter().enumerate() {
        let entry = &plan["audit"][index];
        assert_eq!([&entry["tool"], &entry["handler"], &entry["decision"]], [name, "guard", "deny"]);
    }
}

#[test]
fn a_new_commit_starts_a_new_release() {
    let scratch = project(NOISY_GATE, "");
    let mut client = Client::connect(&scratch);
    scratch.write("page", "broken").commit("Break it");
    assert!(client.plan().contains("gate_failed"));
    scratch.write("page", "mended").commit("Mend it");
    assert!(client.call("summarise_release").unwrap().ends_with("earlier commit.\nCall inspect_release_scope."));
    assert!(client.plan().contains(r#""outcome":"checked""#));
    client.leave();
}

#[test]
fn interventions_bind_a_client_and_never_read_its_stream() {
    let scratch = project(NOISY_GATE, "agent: {interventions: [p.cedar, ask]}");
    scratch.write("p.cedar", r#"permit(principal == Driver::"mcp", action == Action::"summarise_release", resource);"#);
    let mut client = Client::connect(&scratch);
    assert!(client.call("inspect_release_scope").unwrap_err().contains("Denied by cedar"));
    assert!(client.call("summarise_release").unwrap_err().contains("no terminal"));
    client.leave();
}

#[test]
fn a_client_that_leaves_stops_its_gate() {
    let scratch = project("#!/bin/sh\necho under way\nsleep 3600\n", "");
    let mut client = Client::connect(&scratch);
    client.call("inspect_release_scope").unwrap();
    client.send(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "run_release_gates"}}));
    wait_until("the gate runs", || std::fs::read_to_string(scratch.outside("log")).unwrap().contains("under way"));
    assert!(client.leave().iter().all(|line| !line.contains("passed")));
}

#[test]
fn a_set_up_error_stays_off_standard_output() {
    let ran = project(NOISY_GATE, "agent: {interventions: gone.cedar}").run(&["mcp", "--json"]);
    assert_eq!(ran.exits(2).says("gone.cedar").stdout, "");
}

#[test]
#[ignore = "needs the Python package mcp"]
fn the_official_python_client_plans_a_change() {
    let scratch = project(NOISY_GATE, "");
    let ran = Run::of(scratch.command("python3").arg(project_path("tests/integration/mcp_client.py")).arg(BINARY));
    let seen = ran.exits(0).json();
    assert_eq!(seen["tools"].as_array().unwrap().len(), 10);
    assert_eq!(seen["read_only"], json!(["summarise_release"]));
    assert_eq!(seen["denied"], json!(["deploy_release"]));
    assert_eq!(seen["unknown_tool_code"], -32602);
    assert_eq!(seen["summary"]["outcome"], "checked");
}
