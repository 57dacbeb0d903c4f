//! The configuration: its types, its file format and its validation.

mod agent;
mod approval;
mod argv;
mod builtin;
mod captures;
mod changes;
mod checkout;
mod environment;
mod file;
mod freeze;
mod glob_syntax;
mod globs;
mod launchers;
mod logins;
mod named_files;
mod policy;
mod previews;
mod ref_patterns;
mod references;
mod remnant;
mod saved_plans;
mod serving;
mod step;
mod store;
pub mod template;
mod values;
mod yaml;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use agent::{Agent, AgentFile, CEDAR_HANDLER, HUMAN_HANDLER, Model, Oversight, Provider};
pub use approval::{Approval, ApprovalBy, WORKFLOW_FOLDER};
pub use argv::{Argv, shortened};
pub use changes::ChangesStep;
pub use checkout::{AddressPrefix, CheckoutSettings, Contents, TOKEN_USER};
pub use environment::{
    DeployAction, DeployStep, Dimension, Environment, EnvironmentValue, Probe, ProbeTarget, Promotion, RollbackMode,
    UrlProbe,
};
pub use freeze::Freeze;
pub use globs::Globs;
pub use logins::without_login;
pub use named_files::{named_files, task_files};
pub use policy::{DefaultRule, Policy};
pub use ref_patterns::RefPatterns;
pub use remnant::Remnant;
pub use saved_plans::{plan_saved_by, uses_plan};
pub use serving::{LOCAL_ACTIONS_FOLDER, builds_of, is_workflow_file, needed_builds};
pub use step::{Build, BuildKind, Gate, GateKind, GateRun, Need, Service, Step};
pub use store::StoreSetting;
pub use values::{DeclaredValue, names_in};
pub use yaml::{read as read_yaml, write as write_yaml};

/// Where the configuration lives unless the `config` input says otherwise.
pub const DEFAULT_PATH: &str = ".github/release-sentinel.yml";

/// The name of the one component of a configuration that lists none.
pub const DEFAULT_COMPONENT: &str = "all";

/// A configuration that passed validation. Its serialised form is what tells whether an edit concerns a plan, so no
/// field may be left out of that.
#[derive(Debug, Clone, Serialize)]
pub struct Config {
    /// Empty means the default branch.
    pub release_from: RefPatterns,
    /// Empty means that no tag is released.
    #[serde(skip_serializing_if = "RefPatterns::is_empty")]
    pub release_tags: RefPatterns,
    pub ignore: Globs,
    /// The ignored files that a release's own commands name. They follow from the other fields, so they are not serialised.
    #[serde(skip)]
    pub release_files: named_files::ReleaseFiles,
    /// Never empty, and free of cycles.
    pub components: IndexMap<String, Component>,
    pub policy: Policy,
    pub gates: IndexMap<String, Gate>,
    pub builds: IndexMap<String, Build>,
    pub environments: IndexMap<String, Environment>,
    /// By registry host, such as `ghcr.io`.
    pub registries: BTreeMap<String, Registry>,
    pub store: StoreSetting,
    pub checkout: CheckoutSettings,
    pub ledger: LedgerLocation,
    pub agent: Agent,
    /// What the workflow may pass in, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, DeclaredValue>,
}

/// A part of the repository that is tested and deployed on its own.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Component {
    /// The paths that it owns.
    pub paths: Globs,
    /// Components whose changes also select this one.
    #[serde(default, deserialize_with = "yaml::or_default")]
    pub needs: Vec<String>,
}

/// Credentials for one image registry.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Registry {
    /// The user to sign in as.
    pub username: String,
    /// The name of the job's variable that holds the password or token.
    pub password_secret: String,
}

/// Where the record of every release is kept.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LedgerLocation {
    /// The branch. It is created on first use.
    pub branch: String,
    /// The folder on that branch.
    pub path: String,
}

impl Default for LedgerLocation {
    fn default() -> Self {
        Self { branch: "sentinel/ledger".into(), path: "ledger".into() }
    }
}

/// Why a configuration cannot be used: the place, the cause and the remedy.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl Config {
    pub fn parse(bytes: &[u8]) -> Result<Self, ConfigError> {
        let mut config = yaml::read::<file::ConfigFile>(bytes).and_then(Self::try_from).map_err(ConfigError)?;
        references::follow_builds(&mut config);
        references::spread_per_environment(&mut config);
        values::declare(&mut config).map_err(ConfigError)?;
        references::check(&config).map_err(ConfigError)?;
        previews::check(&config).map_err(ConfigError)?;
        agent::refuse_shared_key(&config).map_err(ConfigError)?;
        config.release_files = named_files::ignored_release_files(&config);
        Ok(config)
    }

    /// The JSON Schema of the configuration file.
    pub fn schema() -> schemars::Schema {
        schemars::schema_for!(file::ConfigFile)
    }

    /// Finds an environment as GitHub does, whatever its letter case.
    pub fn environment(&self, name: &str) -> Option<(&str, &Environment)> {
        let (name, environment) = self.environments.iter().find(|(known, _)| same_name(known, name))?;
        Some((name, environment))
    }

    /// Tells whether some step has no `image`, and so needs the host action.
    pub fn has_host_steps(&self) -> bool {
        let gates = self.gates.values().filter_map(Gate::step);
        let builds = self.builds.values().filter_map(Build::step);
        let deploys = self.environments.values().flat_map(Environment::steps);
        let teardowns = self.environments.values().flat_map(|it| &it.teardown).filter_map(DeployStep::step);
        gates.chain(builds).chain(deploys).chain(teardowns).any(|step| step.image.is_none())
    }

    /// Tells whether a branch's changes may be released.
    pub fn releases_from(&self, branch: &str, default_branch: &str) -> bool {
        if self.release_from.is_empty() { branch == default_branch } else { self.release_from.matches(branch) }
    }

    /// Tells whether another environment `requires` this one.
    pub fn is_required(&self, environment: &str) -> bool {
        self.environments
            .values()
            .flat_map(|later| &later.requires)
            .any(|first| same_name(&first.environment, environment))
    }

    /// Tells whether built files are promoted to this environment, or from it.
    pub fn promotes(&self, environment: &str) -> bool {
        self.is_required(environment) || self.environment(environment).is_some_and(|(_, own)| own.requires.is_some())
    }

    /// The build that produces `from`: an output folder, something inside one, or an image build's name.
    pub fn build_of(&self, from: &str) -> Option<(&str, &Build)> {
        let produces = |name: &str, build: &Build| match &build.kind {
            BuildKind::Image { .. } => name == from,
            BuildKind::Run { outputs, .. } | BuildKind::Artifact { outputs, .. } => {
                outputs.iter().any(|output| is_within(from, output))
            }
        };
        self.builds.iter().find(|(name, build)| produces(name, build)).map(|(name, build)| (name.as_str(), build))
    }
}

/// The paths to try for a configured path: itself, then its other YAML spelling.
pub fn spellings(path: &str) -> Vec<String> {
    let other = match path.rsplit_once('.') {
        Some((stem, "yml")) => Some(format!("{stem}.yaml")),
        Some((stem, "yaml")) => Some(format!("{stem}.yml")),
        _ => None,
    };
    std::iter::once(path.to_owned()).chain(other).collect()
}

/// Whether something limited to `components` takes part in a release of `selected`. No limit means always.
pub fn applies(components: &[String], selected: &[String]) -> bool {
    components.is_empty() || components.iter().any(|name| selected.contains(name))
}

/// GitHub compares environment and repository names without regard to letter case.
pub fn same_name(left: &str, right: &str) -> bool {
    left.to_lowercase() == right.to_lowercase()
}

/// Whether the relative `path` is `folder` or lies below it.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder == "." || std::path::Path::new(path).starts_with(folder)
}

/// Normalises a path that must stay inside the repository. The root is `.`.
pub fn inside_path(key: &str, path: &str) -> Result<String, String> {
    let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty() && *part != ".").collect();
    if path.is_empty() || path.starts_with('/') || parts.contains(&"..") || path.contains(['\0', '\\']) {
        return Err(format!("`{key}` is {path:?}; write a path inside the repository, with `/` and without `..`"));
    }
    Ok(if parts.is_empty() { ".".into() } else { parts.join("/") })
}

/// Resolves `path` from `workdir` to a path from the repository's root, unless it lies outside the repository.
pub fn path_from_root(workdir: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in workdir.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            name => parts.push(name),
        }
    }
    (!path.is_empty() && !path.starts_with('/')).then(|| parts.join("/"))
}
