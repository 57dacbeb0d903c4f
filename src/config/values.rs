//! The values that a workflow may pass in: their patterns, and which steps get each.
//!
//! A value goes to the builds and deploy steps that name it as `$(NAME)`, so that a new value releases only their
//! components. One that nothing names is shared: every deploy step gets it as a variable.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use serde::Serialize;
use serde_json::{Value, json};

use super::{BuildKind, Config, DeployStep, Environment, EnvironmentValue, Gate, ProbeTarget, template};

/// As many as the form of a `workflow_dispatch` has fields. A report shows them all.
const MAX_VALUES: usize = 25;
const MAX_NAME_BYTES: usize = 64;
/// The start of the names that release-sentinel fills in itself.
const OUR_PREFIX: &str = "SENTINEL_";

/// One entry of the top-level `values`.
#[derive(Debug, Clone, Serialize)]
pub struct DeclaredValue {
    /// A regular expression for the whole value.
    pub pattern: String,
    /// Whether steps get it without naming it. That follows from the rest of the configuration.
    #[serde(skip)]
    pub is_shared: bool,
}

impl DeclaredValue {
    /// Tells whether the pattern matches the whole of `text`.
    pub fn accepts(&self, text: &str) -> bool {
        whole(&self.pattern).is_ok_and(|regex| regex.is_match(text))
    }
}

/// Returns each name that a part of the configuration uses as `$(NAME)`, under whichever key.
pub fn names_in(part: &impl Serialize) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let mut pending = vec![json!(part)];
    while let Some(node) = pending.pop() {
        match node {
            Value::String(text) => {
                let _ = template::expand(&text, |name| {
                    names.insert(name.to_owned());
                    Some("")
                });
            }
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.into_values()),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
    names
}

/// Checks the `values` key as it is written.
pub(super) fn read(patterns: BTreeMap<String, String>) -> Result<BTreeMap<String, DeclaredValue>, String> {
    if patterns.len() > MAX_VALUES {
        return Err(format!("`values` has {} entries, and may have {MAX_VALUES}; remove some", patterns.len()));
    }
    let declared = patterns.into_iter().map(|(name, pattern)| {
        if !template::is_variable_name(&name) || name.len() > MAX_NAME_BYTES {
            return Err(format!(
                "values: {name:?} cannot be a name; use up to {MAX_NAME_BYTES} letters, digits and `_`"
            ));
        }
        if name.starts_with(OUR_PREFIX) {
            return Err(format!("values: names that start with `{OUR_PREFIX}` are reserved; rename `{name}`"));
        }
        if ["", "~", "null"].contains(&pattern.as_str()) {
            return Err(format!("values.{name} needs a pattern for the whole value, such as \"eu-[a-z]+\""));
        }
        // The pattern is compiled alone too, since one with a stray `)` could step out of the anchors around it.
        Regex::new(&pattern)
            .and_then(|_| whole(&pattern))
            .map_err(|error| format!("values.{name} is not a regular expression: {error}"))?;
        Ok((name, DeclaredValue { pattern, is_shared: false }))
    });
    declared.collect()
}

/// Works out which values are shared, and gives each environment the names of those that its steps get.
pub(super) fn declare(config: &mut Config) -> Result<(), String> {
    if config.values.is_empty() {
        return Ok(());
    }
    refuse_clash(config)?;
    let named = names_in(&(&config.gates, &config.builds, &config.environments));
    for (name, declared) in &mut config.values {
        declared.is_shared = !named.contains(name);
    }
    for environment in config.environments.values_mut() {
        let (named, in_url) = (environment.named_values(), names_in(&environment.url));
        // The workflow's own steps cannot name a value here, so they get every one.
        let gets_all = environment.external_step().is_some();
        let is_wanted =
            |name: &String, declared: &DeclaredValue| gets_all || declared.is_shared || named.contains(name);
        for (name, declared) in config.values.iter().filter(|(name, declared)| is_wanted(name, declared)) {
            // Every step is told the URL, and so any value in it.
            let is_shared = declared.is_shared || in_url.contains(name);
            environment.values.insert(name.clone(), EnvironmentValue { text: None, is_shared });
        }
    }
    Ok(())
}

/// Refuses a value whose name a step also fills in another way, which would replace what the reviewer saw.
fn refuse_clash(config: &Config) -> Result<(), String> {
    let mut taken = config.secret_names();
    taken.extend(config.commands().flat_map(|step| &step.vars).map(String::as_str));
    for environment in config.environments.values() {
        taken.extend(environment.deploy.iter().flat_map(DeployStep::captured_names).map(String::as_str));
        for probe in environment.verify.values().flatten() {
            if let ProbeTarget::Url(probe) = &probe.target {
                taken.extend(probe.vars.iter().map(String::as_str));
            }
        }
    }
    match config.values.keys().find(|name| taken.contains(name.as_str())) {
        Some(name) => Err(format!(
            "values.{name}: that name is also a secret, a `vars` entry or a capture. Rename one of them; a step uses \
             a value by writing `$({name})`"
        )),
        None => Ok(()),
    }
}

fn whole(pattern: &str) -> Result<Regex, regex::Error> {
    Regex::new(&format!(r"\A(?:{pattern})\z"))
}

impl Config {
    /// Returns the name of every variable that the configuration treats as a secret, in any job.
    pub fn secret_names(&self) -> BTreeSet<&str> {
        let mut names: BTreeSet<&str> = self.environments.values().flat_map(Environment::secret_names).collect();
        names.extend(
            self.commands().flat_map(|step| step.secrets.iter().chain(&step.setup_secrets)).map(String::as_str),
        );
        for build in self.builds.values() {
            if let BuildKind::Image { setup_secrets, .. } = &build.kind {
                names.extend(setup_secrets.iter().map(String::as_str));
            }
        }
        names.extend(self.registries.values().map(|registry| registry.password_secret.as_str()));
        names.extend(self.checkout.credentials.iter().map(|credential| credential.password_secret.as_str()));
        names.extend(self.agent.secret_names());
        names
    }

    /// Returns the commands of every gate, build and environment.
    fn commands(&self) -> impl Iterator<Item = &super::Step> {
        let gates = self.gates.values().filter_map(Gate::step);
        let builds = self.builds.values().filter_map(super::Build::step);
        let deploys = self.environments.values().flat_map(|it| it.steps().chain(it.teardown_steps()));
        gates.chain(builds).chain(deploys)
    }
}

impl Environment {
    /// Returns this environment with those of the given values that its steps get.
    pub fn with_values(mut self, given: &BTreeMap<String, String>) -> Self {
        for (name, value) in &mut self.values {
            value.text = given.get(name).cloned().or(value.text.take());
        }
        self
    }

    /// Returns the values that were given.
    pub fn given_values(&self) -> BTreeMap<String, String> {
        self.values.iter().filter_map(|(name, value)| Some((name.clone(), value.text.clone()?))).collect()
    }

    /// Returns a value that these steps need and that was not given, if there is one.
    pub fn missing_value(&self) -> Option<&String> {
        let mut absent = self.values.iter().filter(|(_, value)| value.text.is_none()).peekable();
        absent.peek()?;
        let named = self.named_values();
        absent.find(|(name, value)| value.is_shared || named.contains(*name)).map(|(name, _)| name)
    }

    /// Takes out of `values` those that are not shared, and that this part of the environment does not name.
    pub fn withhold_values(&self, part: &impl Serialize, values: &mut BTreeMap<String, String>) {
        if self.values.is_empty() {
            return;
        }
        let named = names_in(part);
        values.retain(|name, _| self.values.get(name).is_none_or(|value| value.is_shared || named.contains(name)));
    }

    /// Returns the names that the steps, probes and URL use. The text of a value is never read as a template.
    fn named_values(&self) -> BTreeSet<String> {
        names_in(&Self { values: BTreeMap::new(), ..self.clone() })
    }
}
