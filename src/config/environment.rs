//! An environment: who may approve, how to deploy, and how to tell that it worked.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::launchers::tool_of;
use super::{Approval, Argv, ChangesStep, Contents, Freeze, Globs, Step, applies};

/// A target to release to, with its rules, deploy steps and probes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Environment {
    /// May hold `$(NAME)`, captured values included.
    pub url: Option<String>,
    pub approval: Approval,
    /// The steps that print what a deploy would do.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<ChangesStep>,
    pub deploy: Vec<DeployStep>,
    pub rollback: RollbackMode,
    /// Only the dimensions that have probes.
    pub verify: BTreeMap<Dimension, Vec<Probe>>,
    pub requires: Option<Promotion>,
    pub freeze: Vec<Freeze>,
    pub lock_wait_seconds: u64,
    /// The name of the job's variable that holds the key.
    pub signing_key: Option<String>,
    /// What its deploy gets beyond the committed bytes. This is the top-level `checkout`, or an earlier release's own.
    #[serde(default)]
    pub checkout: Contents,
    /// Whether each pull request has a target of its own here, which is called its preview.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub per_pull_request: bool,
    /// The commands that remove a preview.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub teardown: Vec<DeployStep>,
    /// The workflow's values that its steps get, by name. In an earlier release's steps they are that release's own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, EnvironmentValue>,
}

/// A value that an environment's steps get.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EnvironmentValue {
    /// None until a plan gives it.
    pub text: Option<String>,
    /// Whether every deploy step gets it, and not only those that name it.
    pub is_shared: bool,
}

/// What happens when a deploy or its verification fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RollbackMode {
    /// Deploy the last verified release again, with the very same build.
    Previous,
    /// Run only the steps' own `undo`.
    None,
}

/// The environment that a release must go to first, and for how long.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Promotion {
    pub environment: String,
    pub soak_minutes: u32,
}

/// One step of a deploy, and the components that it serves.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeployStep {
    /// As configured, or `deploy N`.
    pub name: String,
    pub components: Vec<String>,
    /// Whether a rollback or a restore leaves the step out, because it cannot run again for an earlier release.
    #[serde(default)]
    pub once: bool,
    pub action: DeployAction,
}

/// What a deploy step does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeployAction {
    /// `capture` maps a name to a regex that has at most one group.
    Run { step: Box<Step>, capture: BTreeMap<String, String>, undo: Option<Argv> },
    /// `from` names an image build. `repository` may hold `$(NAME)` and a tag.
    Push { repository: String, from: String, timeout_seconds: u64 },
    /// `from` is a folder of the source with the build outputs laid over it.
    Directory { path: String, from: String, keep: u32 },
    /// The workflow's own steps deploy the folder `from`, between `begin` and `finish`.
    External { from: String },
}

/// Declared in the order in which they are checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    Identity,
    Integrity,
    Health,
    #[serde(alias = "behavior")]
    Behaviour,
    Stability,
    Containment,
}

impl Dimension {
    pub const ALL: [Self; 6] =
        [Self::Identity, Self::Integrity, Self::Health, Self::Behaviour, Self::Stability, Self::Containment];
}

impl fmt::Display for Dimension {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// One check of the target after a deploy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub components: Vec<String>,
    pub target: ProbeTarget,
    /// How long the probe may keep trying.
    pub timeout_seconds: u64,
    /// The pause between tries or samples.
    pub interval_ms: u64,
    /// Integrity: the folder whose files the target must hold.
    pub from: Option<String>,
    /// Integrity: relative to `from`.
    pub exclude: Globs,
    /// Health: good answers in a row.
    pub successes: u32,
    /// Stability: the window.
    pub seconds: u64,
    pub max_error_rate: f64,
    pub max_p95_ms: Option<u64>,
}

/// What a probe reads: an address, or the output of a command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProbeTarget {
    Url(UrlProbe),
    Step(Box<Step>),
}

/// The request that a probe makes, and the answer that it expects.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UrlProbe {
    pub url: String,
    /// Values may hold `$(NAME)` for the probe's `secrets`.
    pub headers: BTreeMap<String, String>,
    pub secrets: Vec<String>,
    pub vars: Vec<String>,
    /// None accepts any 2xx.
    pub status: Option<u16>,
    /// Text that the body must hold.
    pub contains: Option<String>,
    /// Identity and containment: read this response header in place of the body.
    pub header: Option<String>,
}

impl Environment {
    /// Returns the dimensions in which this environment's probes can tell its release of a component from another.
    ///
    /// Two releases of one commit report the same identity. The job reads the folder of a `directory` step itself.
    pub fn telling_dimensions(&self, component: &str, is_other_commit: bool) -> Vec<Dimension> {
        let has_probe = |dimension| {
            self.verify
                .get(&dimension)
                .into_iter()
                .flatten()
                .any(|probe| applies(&probe.components, &[component.into()]))
        };
        let is_read_back =
            |step: &DeployStep| matches!(step.action, DeployAction::Directory { .. }) && step.serves(component);
        let mut dimensions = Vec::new();
        if has_probe(Dimension::Identity) && is_other_commit {
            dimensions.push(Dimension::Identity);
        }
        if has_probe(Dimension::Integrity) || self.deploy.iter().any(is_read_back) {
            dimensions.push(Dimension::Integrity);
        }
        dimensions
    }

    /// Tells whether running `earlier` steps again can be taken to overwrite what this environment's do for a component.
    pub fn is_overwritten_by<'a>(&self, component: &str, earlier: impl IntoIterator<Item = &'a DeployStep>) -> bool {
        let planned = || self.deploy.iter().filter(|step| step.serves(component));
        earlier.into_iter().any(|earlier| planned().any(|step| earlier.resembles(step)))
    }
}

impl DeployStep {
    /// Returns the name of the step at `index` when the configuration gives it none.
    pub fn default_name(index: usize) -> String {
        format!("deploy {}", index + 1)
    }

    /// Tells whether the configuration named this step. A default name only gives its position.
    pub fn has_own_name(&self) -> bool {
        self.name.strip_prefix("deploy ").is_none_or(|position| position.parse::<usize>().is_err())
    }

    /// Tells whether what this step did may still be on the target after `earlier` steps have run again. A `once` step
    /// does not count, since it is meant to last.
    ///
    /// `position` is this step's place in the new deploy. Each earlier step is paired with its own place in the new deploy,
    /// if that still has it. Such a step cannot stand in for this one too.
    pub fn may_outlast<'a>(
        &self,
        position: usize,
        earlier: impl IntoIterator<Item = (&'a DeployStep, &'a Option<usize>)>,
    ) -> bool {
        let mut candidates = earlier.into_iter().filter(|(_, place)| place.is_none_or(|place| place == position));
        !self.once && !self.only_prints() && !candidates.any(|(earlier, _)| earlier.resembles(self))
    }

    /// Tells whether two steps can be taken to write to the same place, so that one overwrites what the other did. They
    /// can if they have the same name, run the same tool, push to the same repository, or are otherwise of the same
    /// built-in kind.
    fn resembles(&self, other: &Self) -> bool {
        let has_same_means = match (&self.action, &other.action) {
            (DeployAction::Run { step: ours, .. }, DeployAction::Run { step: theirs, .. }) => {
                tool_of(&ours.argv) == tool_of(&theirs.argv)
            }
            (DeployAction::Push { repository: ours, .. }, DeployAction::Push { repository: theirs, .. }) => {
                ours == theirs
            }
            (ours, theirs) => std::mem::discriminant(ours) == std::mem::discriminant(theirs),
        };
        let has_same_name = self.has_own_name() && self.name == other.name;
        has_same_means || (has_same_name && !self.only_prints() && !other.only_prints())
    }

    /// Tells whether the step deploys nothing, like the placeholder that `init` writes. A real step that has taken its
    /// place may still have its name.
    pub fn only_prints(&self) -> bool {
        self.step().is_some_and(|step| tool_of(&step.argv) == Some("echo"))
    }

    /// Tells whether the step takes part in a release of this component.
    pub fn serves(&self, component: &str) -> bool {
        self.components.is_empty() || self.components.iter().any(|name| name == component)
    }

    /// Returns the folder that the workflow's own steps deploy, if this is an `external` step.
    pub fn external_folder(&self) -> Option<&str> {
        match &self.action {
            DeployAction::External { from } => Some(from),
            _ => None,
        }
    }

    pub fn undo(&self) -> Option<&Argv> {
        match &self.action {
            DeployAction::Run { undo, .. } => undo.as_ref(),
            _ => None,
        }
    }

    pub fn step(&self) -> Option<&Step> {
        match &self.action {
            DeployAction::Run { step, .. } => Some(step),
            _ => None,
        }
    }
}

impl Probe {
    pub fn step(&self) -> Option<&Step> {
        match &self.target {
            ProbeTarget::Step(step) => Some(step),
            ProbeTarget::Url(_) => None,
        }
    }
}

impl Environment {
    /// Says why a rollback deploys no earlier release here, when `rollback` is `none`.
    pub fn why_no_redeploy(&self) -> &'static str {
        if self.changes.iter().all(|step| step.once) {
            "the environment has `rollback: none`"
        } else {
            "the environment has `rollback: none`, which is the default with `changes` steps"
        }
    }

    /// This environment with only the steps and probes that a release of `selected` runs.
    pub fn for_components(&self, selected: &[String]) -> Self {
        let mut narrowed = self.clone();
        narrowed.changes.retain(|step| applies(&step.components, selected));
        narrowed.deploy.retain(|step| applies(&step.components, selected));
        narrowed.verify.retain(|_, probes| {
            probes.retain(|probe| applies(&probe.components, selected));
            !probes.is_empty()
        });
        narrowed
    }

    /// Returns the step that stands for the workflow's own steps, if there is one.
    pub fn external_step(&self) -> Option<&DeployStep> {
        self.deploy.iter().find(|step| step.external_folder().is_some())
    }

    /// Returns the folder that the workflow's own steps deploy, if there are any.
    pub fn external_folder(&self) -> Option<&str> {
        self.external_step()?.external_folder()
    }

    /// The variables that a release job must have set.
    pub fn secret_names(&self) -> BTreeSet<&str> {
        let of_steps = self.steps().flat_map(|step| step.secrets.iter().chain(&step.setup_secrets));
        let of_urls = self.verify.values().flatten().flat_map(|probe| match &probe.target {
            ProbeTarget::Url(probe) => &probe.secrets[..],
            ProbeTarget::Step(_) => &[],
        });
        of_steps.chain(of_urls).chain(&self.signing_key).map(String::as_str).collect()
    }

    /// As [`Self::steps`], for changing them.
    pub fn steps_mut(&mut self) -> impl Iterator<Item = &mut Step> {
        let deploys = self.deploy.iter_mut().filter_map(|deploy| match &mut deploy.action {
            DeployAction::Run { step, .. } => Some(&mut **step),
            _ => None,
        });
        let probes = self.verify.values_mut().flatten().filter_map(|probe| match &mut probe.target {
            ProbeTarget::Step(step) => Some(&mut **step),
            ProbeTarget::Url(_) => None,
        });
        self.changes.iter_mut().map(|changes| &mut changes.step).chain(deploys).chain(probes)
    }

    /// Tells whether a deploy step or a probe has `git: true`.
    pub fn needs_git(&self) -> bool {
        self.steps().any(|step| step.git)
    }

    pub fn has_commands(&self) -> bool {
        self.steps().next().is_some()
    }

    /// Every command that a `changes` step, a deploy or a probe runs.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        let changes = self.changes.iter().map(|changes| &changes.step);
        changes
            .chain(self.deploy.iter().filter_map(DeployStep::step))
            .chain(self.verify.values().flatten().filter_map(Probe::step))
    }
}
