//! Steps, and the gates and builds that are made of them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Argv, Globs, template, yaml};

/// One command with its surroundings. Gates, builds, deploys and probes all run as this.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// None runs on the host.
    pub image: Option<String>,
    pub setup: Vec<Argv>,
    pub argv: Argv,
    /// Relative to the repository's root, which is `.`.
    pub workdir: String,
    pub env: BTreeMap<String, String>,
    pub secrets: Vec<String>,
    pub setup_secrets: Vec<String>,
    pub vars: Vec<String>,
    /// Whether `argv` has the network. `setup` always has.
    pub network: bool,
    /// Covers `setup` and `argv` together.
    pub timeout_seconds: u64,
    pub memory_mb: Option<u64>,
    pub max_processes: Option<u64>,
    /// Whether the step's files include a repository, with history and tags.
    #[serde(default)]
    pub git: bool,
}

/// Something that must pass before a gate or build starts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub enum Need {
    Gate(String),
    /// Its outputs are laid over the dependant's copy of the source.
    Build(String),
}

/// A check that must pass before anyone is asked to approve.
#[derive(Debug, Clone, Serialize)]
pub struct Gate {
    pub version: String,
    pub components: Vec<String>,
    pub needs: Vec<Need>,
    pub kind: GateKind,
}

/// How a gate gets its result.
#[derive(Debug, Clone, Serialize)]
pub enum GateKind {
    Run(Box<GateRun>),
    /// A check run on the commit that something else posts.
    Check {
        name: String,
        timeout_seconds: u64,
    },
}

/// A gate that runs a command.
#[derive(Debug, Clone, Serialize)]
pub struct GateRun {
    pub step: Step,
    pub skip_exit_codes: Vec<i64>,
    /// JUnit XML files, relative to the step's `workdir`.
    pub junit: Globs,
    /// Folders relative to the step's `workdir`, or to its home when they start with `~/`.
    pub cache: Vec<String>,
    pub services: BTreeMap<String, Service>,
    /// Set by `reuse: false`. It is left out of the definition's hash otherwise, so earlier hashes still hold.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub always_runs: bool,
}

/// A container that runs beside a gate and is reached by its name.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Service {
    /// The image, which runs its own entry point.
    pub image: String,
    /// Takes the place of the image's default command, as the words after the image in `docker run` do.
    pub args: Option<Argv>,
    /// Variables for the service.
    #[serde(default, deserialize_with = "yaml::or_default")]
    #[schemars(with = "BTreeMap<String, yaml::Scalar>")]
    pub env: BTreeMap<String, String>,
    /// Run inside the service, again and again, until it exits 0.
    pub ready: Option<Argv>,
}

/// Something that is built once, before the approval.
#[derive(Debug, Clone, Serialize)]
pub struct Build {
    pub components: Vec<String>,
    pub needs: Vec<Need>,
    /// Whether each environment builds its own output, which is then never promoted.
    pub per_environment: bool,
    /// Whether anyone may have the output, even if the build reads something private.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub public_output: bool,
    pub kind: BuildKind,
}

/// What a build makes: files from a command or from another job, or an image from a Dockerfile.
#[derive(Debug, Clone, Serialize)]
pub enum BuildKind {
    /// `outputs` are relative to the repository's root; `cache` is as for a gate.
    Run { step: Box<Step>, outputs: Vec<String>, cache: Vec<String> },
    /// What another job of the run uploaded. `name` may hold `$(NAME)`, and `outputs` is the one folder for its files.
    Artifact { name: String, outputs: Vec<String>, executable: Globs },
    /// Both paths are relative to the repository's root. `args` may hold `$(NAME)`.
    Image {
        dockerfile: String,
        context: String,
        args: BTreeMap<String, String>,
        /// The stage to build. None is the last.
        target: Option<String>,
        /// Empty for the engine's own platform.
        platforms: Vec<String>,
        setup_secrets: Vec<String>,
        layer_cache: bool,
        /// Whether the files that the context is taken from include a repository.
        git: bool,
        timeout_seconds: u64,
    },
}

impl Step {
    /// Lists the `setup` commands, and then `argv`.
    pub fn commands(&self) -> impl Iterator<Item = &Argv> {
        self.setup.iter().chain([&self.argv])
    }

    /// Returns the names of the job's variables that the step gets.
    pub fn job_variables(&self) -> impl Iterator<Item = &String> {
        self.secrets.iter().chain(&self.setup_secrets).chain(&self.vars)
    }

    /// Tells whether any of the step's commands has the network. Every `setup` command has it.
    pub fn ever_has_network(&self) -> bool {
        self.network || !self.setup.is_empty()
    }
}

impl Gate {
    pub fn step(&self) -> Option<&Step> {
        match &self.kind {
            GateKind::Run(run) => Some(&run.step),
            GateKind::Check { .. } => None,
        }
    }

    /// Returns the gate's command, if an earlier result may stand in for a run of it.
    pub fn reusable_run(&self) -> Option<&GateRun> {
        match &self.kind {
            GateKind::Run(run) if !run.always_runs && !run.step.network => Some(run),
            _ => None,
        }
    }
}

impl GateRun {
    /// Returns the gate's own image, and those of its services.
    pub fn images(&self) -> impl Iterator<Item = &String> {
        self.step.image.iter().chain(self.services.values().map(|service| &service.image))
    }
}

impl Build {
    pub fn is_image(&self) -> bool {
        matches!(self.kind, BuildKind::Image { .. })
    }

    /// Tells whether another job of the run makes the build.
    pub fn is_artifact(&self) -> bool {
        matches!(self.kind, BuildKind::Artifact { .. })
    }

    /// Tells whether the build's files include a repository.
    pub fn needs_git(&self) -> bool {
        match &self.kind {
            BuildKind::Run { step, .. } => step.git,
            BuildKind::Image { git, .. } => *git,
            BuildKind::Artifact { .. } => false,
        }
    }

    pub fn step(&self) -> Option<&Step> {
        match &self.kind {
            BuildKind::Run { step, .. } => Some(step),
            BuildKind::Image { .. } | BuildKind::Artifact { .. } => None,
        }
    }

    /// Returns the names of the secrets with which the build installs its packages.
    pub fn setup_secrets(&self) -> &[String] {
        match &self.kind {
            BuildKind::Run { step, .. } => &step.setup_secrets,
            BuildKind::Image { setup_secrets, .. } => setup_secrets,
            BuildKind::Artifact { .. } => &[],
        }
    }

    /// Returns the names of the job's variables that the build gets.
    pub fn job_variables(&self) -> Vec<&String> {
        match &self.kind {
            BuildKind::Run { step, .. } => step.job_variables().collect(),
            BuildKind::Image { setup_secrets, .. } => setup_secrets.iter().collect(),
            BuildKind::Artifact { .. } => Vec::new(),
        }
    }
}

impl Need {
    pub fn name(&self) -> &str {
        match self {
            Self::Gate(name) | Self::Build(name) => name,
        }
    }
}

/// Its key in the file, such as `gates.lint`.
impl std::fmt::Display for Need {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Gate(name) => write!(out, "gates.{name}"),
            Self::Build(name) => write!(out, "builds.{name}"),
        }
    }
}

impl BuildKind {
    /// Tells whether the definition has `$(NAME)` for any of these names.
    pub fn uses_any(&self, names: &[&str]) -> bool {
        let texts: Vec<&String> = match self {
            Self::Image { args, .. } => args.values().collect(),
            Self::Artifact { name, .. } => vec![name],
            Self::Run { step, .. } => step.commands().flat_map(|argv| argv.iter()).chain(step.env.values()).collect(),
        };
        let other_value = |name: &str| (!names.contains(&name)).then_some("");
        texts.into_iter().any(|text| template::expand(text, other_value).is_err())
    }
}
