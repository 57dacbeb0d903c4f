//! Which parts of the configuration concern one plan, so that an edit of any other part does not void it.
//!
//! This starts from the whole configuration and takes out only what is known not to matter. A key that is added later
//! therefore concerns every plan until this file says otherwise.

use serde_json::{Value, json};

use super::settings::Settings;
use crate::config::{Config, Need};
use crate::evidence::ConfigStamp;
use crate::stages::checks;
use crate::support::sha256_hex;

/// The keys of a required environment that say only when a release may go there, and not what that release proves.
const ADMISSION_KEYS: [&str; 3] = ["approval", "freeze", "lock_wait_seconds"];

/// Returns the configuration's stamp for a plan that releases `components` to `environment`.
pub(super) fn stamp_for(settings: &Settings, environment: &str, components: &[String]) -> ConfigStamp {
    let rules = json!([rules_for(&settings.config, environment, components), settings.policies]);
    ConfigStamp { concerning: Some(sha256_hex(rules.to_string())), ..settings.stamp.clone() }
}

/// Returns the part of the configuration that concerns a plan which releases `components` to `environment`.
pub(super) fn rules_for(config: &Config, environment: &str, components: &[String]) -> Value {
    let mut rules = json!(config);
    rules["gates"] = checks_for(config, components);
    rules["environments"] = environments_for(config, environment);
    rules
}

/// Hashes the definitions of the gates and builds that a release of `components` must pass.
pub(super) fn checks_hash(config: &Config, components: &[String]) -> String {
    sha256_hex(checks_for(config, components).to_string())
}

fn checks_for(config: &Config, components: &[String]) -> Value {
    let definition = |need: &Need| match need {
        Need::Gate(name) => json!([need.to_string(), config.gates.get(name)]),
        Need::Build(name) => json!([need.to_string(), config.builds.get(name)]),
    };
    checks::selection(config, components).iter().map(definition).collect()
}

/// Returns an environment, and what others mean for it: the one that it requires, and whether any requires it.
fn environments_for(config: &Config, name: &str) -> Value {
    let own = config.environment(name);
    let promotion = own.and_then(|(_, environment)| environment.requires.as_ref());
    let mut required = json!(promotion.and_then(|first| config.environment(&first.environment)).map(|(_, it)| it));
    if let Some(keys) = required.as_object_mut() {
        keys.retain(|key, _| !ADMISSION_KEYS.contains(&key.as_str()));
    }
    // Builds that are promoted are not told which environment they are for.
    json!({"own": own, "required": required, "promotes": config.promotes(name)})
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIG: &str = "
version: 1
components: {api: {paths: [api]}, web: {paths: [web]}}
gates:
  lint: {argv: [./lint], components: [web], env: {PYTHON: 3.10}}
  unit: {argv: [./unit], components: [api]}
builds:
  site: {argv: [./build], outputs: [dist], components: [web]}
environments:
  sandbox:
    deploy: [{argv: [./try]}]
  production:
    requires: sandbox
    deploy: [{argv: [./ship]}]
";

    /// Tells whether an edit concerns a plan for `web`, in the sandbox and in production.
    fn concerns(from: &str, to: &str) -> [bool; 2] {
        assert!(CONFIG.contains(from));
        let rules = |text: &str, environment: &str| {
            rules_for(&Config::parse(text.as_bytes()).unwrap(), environment, &["web".into()]).to_string()
        };
        ["sandbox", "production"].map(|name| rules(CONFIG, name) != rules(&CONFIG.replace(from, to), name))
    }

    #[test]
    fn layout_and_what_the_plan_does_not_run_concern_no_plan() {
        assert_eq!(concerns("version: 1", "# The rules.\nversion: '1'"), [false, false]);
        assert_eq!(concerns("[./unit]", "[./unit, --all]"), [false, false]);
        assert_eq!(concerns("environments:", "environments:\n  demo: {deploy: [{argv: [./show]}]}"), [false, false]);
    }

    #[test]
    fn an_environment_concerns_its_own_plans_and_its_steps_those_that_are_promoted_from_it() {
        let freeze = "    freeze: [{from: Sat, until: Sun}]\n";
        assert_eq!(concerns("  production:\n", &format!("  production:\n{freeze}")), [false, true]);
        assert_eq!(concerns("  sandbox:\n", &format!("  sandbox:\n{freeze}")), [true, false]);
        assert_eq!(concerns("[./ship]", "[./ship, --fast]"), [false, true]);
        assert_eq!(concerns("[./try]", "[./try, --fast]"), [true, true]);
        assert_eq!(concerns("    requires: sandbox\n", ""), [true, true]);
    }

    #[test]
    fn everything_else_concerns_every_plan() {
        assert_eq!(concerns("3.10", "3.1"), [true, true]);
        assert_eq!(concerns("[./unit], components: [api]", "[./unit]"), [true, true]);
        assert_eq!(concerns("[./build]", "[./build, --fast]"), [true, true]);
        assert_eq!(concerns("paths: [api]", "paths: [api, lib]"), [true, true]);
        for key in [
            "release_from: [main]",
            "ignore: [docs]",
            "policy: {max_files: 9}",
            "registries: {ghcr.io: {username: bot, password_secret: PASSWORD}}",
            "store: none",
            "ledger: {path: audit}",
            "agent: {interventions: rules.cedar}",
        ] {
            assert_eq!(concerns("version: 1", &format!("version: 1\n{key}")), [true, true], "{key}");
        }
    }
}
