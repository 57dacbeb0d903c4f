//! The `agent:` section.

use crate::config::{Config, Oversight};

use super::memory::configured;

const MODEL: &str = "model: m, provider: openai, base_url: 'http://127.0.0.1:1/v1'";

fn interventions(value: &str) -> Result<(Option<String>, Option<Oversight>), String> {
    configured(&format!("{{{MODEL}, interventions: {value}}}")).map(|agent| (agent.cedar, agent.oversight))
}

#[test]
fn each_value_names_its_handler() {
    for (value, cedar, oversight) in [
        ("off", None, None),
        ("null", None, None),
        ("[]", None, None),
        ("ask", None, Some(Oversight::Ask)),
        ("smart", None, Some(Oversight::Smart(None))),
        ("./rules/p.cedar", Some("rules/p.cedar"), None),
        ("Flag deploys", None, Some(Oversight::Smart(Some("Flag deploys".into())))),
        ("[ask, off, p.cedar]", Some("p.cedar"), Some(Oversight::Ask)),
    ] {
        assert_eq!(interventions(value), Ok((cedar.map(String::from), oversight)), "{value}");
    }
}

#[test]
fn a_mistake_is_a_set_up_error_that_says_what_was_meant() {
    for (value, expected) in [
        ("[ask, ask]", "share the handler `human`"),
        ("[ask, smart]", "share the handler `human`"),
        ("[smart, Flag deploys]", "share the handler `human`"),
        ("[a.cedar, b.cedar]", "share the handler `cedar`"),
        ("123", "invalid type: integer"),
        ("[true]", "invalid type: boolean"),
        ("[[ask]]", "a nested list"),
        ("''", "did you mean `off`?"),
        ("ASK", "did you mean `ask`?"),
        ("' smart'", "did you mean `smart`?"),
        ("P.CEDAR", "ends in `.cedar`?"),
        ("'permit (principal, action, resource);'", "put it in a `.cedar` file"),
        ("../p.cedar", "inside the repository"),
    ] {
        let error = interventions(value).unwrap_err();
        assert!(error.contains(expected) && error.contains("line 3"), "{value}: {error}");
    }
}

#[test]
fn the_model_is_fully_described_or_not_at_all() {
    for (section, expected) in [
        ("{interventions: smart}", "need `model`"),
        ("{max_turns: 3}", "without `model`"),
        ("{model: m}", "`provider` is missing"),
        ("{model: m, provider: anthropic}", "`key_secret` is missing"),
        ("{model: m, provider: bedrock, key_secret: K}", "`base_url` is missing"),
        ("{model: m, provider: openai, key_secret: sk-123}", "it is not the key"),
        ("{model: m, provider: openai, key_secret: K, base_url: 'http://models.example'}", "use https"),
        ("{model: m, provider: openai, base_url: 'https://me:pw@models.example'}", "no user, password"),
        (&format!("{{{MODEL}, max_turns: 0}}"), "from 1 to 100"),
        (&format!("{{{MODEL}, turns: 3}}"), "unknown field"),
    ] {
        let error = configured(section).unwrap_err();
        assert!(error.contains(expected), "{section}: {error}");
    }
}

#[test]
fn nothing_else_may_name_the_models_key() {
    let plain = "environments: {e: {deploy: [{argv: [./d]}]}}";
    for rest in [
        &format!("{plain}\ngates: {{g: {{argv: [./t], vars: [KEY]}}}}"),
        &format!("{plain}\ngates: {{g: {{argv: [./t], setup: [[./s]], setup_secrets: [KEY]}}}}"),
        &format!("{plain}\nbuilds: {{b: {{argv: [./b], outputs: [dist], vars: [KEY]}}}}"),
        &format!("{plain}\nregistries: {{r.example: {{username: u, password_secret: KEY}}}}"),
        "environments: {e: {deploy: [{argv: [./d], secrets: [KEY]}]}}",
        "environments: {e: {deploy: [{argv: [./d]}], verify: {health: [{url: 'https://e.example', secrets: [KEY]}]}}}",
    ] {
        let text = format!("version: 1\nagent: {{{MODEL}, key_secret: KEY}}\n{rest}");
        let error = Config::parse(text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains("`KEY` holds the model's key"), "{rest}: {error}");
    }
}
