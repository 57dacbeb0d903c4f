//! Gates and builds: which of them a release needs, and running them side by side in `needs` order.

mod artifact;
mod artifact_files;
mod build;
mod build_vars;
mod exposure;
mod gate;
mod image_refusals;
mod junit;
mod other_builds;
mod output_links;
mod outputs;
mod schedule;
mod selection;
mod source;
mod verdict;
mod vouched_cache;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use tokio::sync::{OnceCell, Semaphore, watch};

pub use artifact::{FetchedArtifact, RunArtifacts, UploadFault};
pub use exposure::refuse_exposure;
pub use gate::{GateHistory, GateValues};
pub use other_builds::OtherBuilds;
pub use selection::{needs_of, selection};
pub use verdict::not_isolated;
pub use vouched_cache::{CacheRules, Voucher, Vouchers};

use crate::config::{Build, Config, Contents, Gate, Need, Step};
use crate::evidence::{BuildResult, CommitId, Failure, Finding, GateResult, Reason, Result, StepRecord};
use crate::stages::checkout::{Checkout, CommitFiles};
use crate::step::{ImageAccess, Logs, Runner, Values, belongs_to_runner};
use crate::support::locked;
use schedule::{Group, Progress};
use source::SourceTars;

/// Steps often wait more than they compute, so a small machine still runs this many at once.
const MIN_PARALLEL: usize = 8;

/// The check runs that something else posts on the commit.
#[async_trait]
pub trait CheckRuns: Send + Sync {
    async fn state(&self, name: &str) -> Result<CheckState>;
}

/// How far a check that something else posts has got.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CheckState {
    Missing,
    Pending,
    Concluded(String),
}

/// What a release's gates and builds run on.
#[derive(Clone)]
pub struct ChecksInput {
    pub runner: Runner,
    pub config: Arc<Config>,
    pub checkout: Checkout,
    pub commit: CommitId,
    pub contents: Contents,
    pub components: Vec<String>,
    pub values: Values,
    pub gate_values: Arc<dyn GateValues>,
    pub handover: PathBuf,
    /// Without it, a gate that requires a check is skipped.
    pub check_runs: Option<Arc<dyn CheckRuns>>,
    /// Without it, an `artifact` build is skipped.
    pub artifacts: Option<Arc<dyn RunArtifacts>>,
    /// For a promotion or a restore: builds whose archives are already in the handover. These are not built.
    pub reused: Vec<BuildResult>,
    /// Whether outputs go on to other environments, so that only a build for each environment may know which this is.
    pub promotes_builds: bool,
    /// Whether the `redeploy` input is set, which is meant to pick up what has changed outside the commit.
    pub is_redeploy: bool,
    /// False for a restore, which runs no gate and builds nothing.
    pub runs_steps: bool,
    /// The images that a change may read before it is merged. Without it, any.
    pub image_access: Option<Arc<ImageAccess>>,
    /// Whether the steps come from a change's own copy of the configuration.
    pub is_trial: bool,
    /// Without it, a gate or build starts from whatever it saved last.
    pub cache_rules: Option<CacheRules>,
    /// The results of earlier plans' gates. Without it, every gate runs, and no later plan can reuse its result.
    pub history: Option<Arc<dyn GateHistory>>,
}

/// The gates and builds of one release, with their results so far.
pub struct Checks {
    input: ChecksInput,
    logs: Logs,
    /// What this release needs, and why.
    selected: BTreeMap<Need, String>,
    /// Those that are over, or that never will run.
    gates: Mutex<BTreeMap<String, GateResult>>,
    builds: Mutex<BTreeMap<String, BuildResult>>,
    /// The steps of a trial that need an image which only a merge can allow, each with what it needs.
    withheld: Mutex<BTreeMap<Need, String>>,
    /// The commit with its submodules and LFS content, and then as tars. Each is made when it is first needed.
    commit_files: OnceCell<Arc<CommitFiles>>,
    source: OnceCell<SourceTars>,
    /// The workflow files that `artifact` builds are bound to. They are read once, if a build needs them.
    workflow_hashes: OnceCell<BTreeMap<String, String>>,
    slots: Semaphore,
    /// Changes whenever a step ends, which wakes the steps that wait for it.
    progress: watch::Sender<Progress>,
}

impl Checks {
    pub fn new(input: ChecksInput) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            logs: Logs { handover: input.handover.clone(), folder: "logs".into() },
            selected: if input.runs_steps {
                selection::explained(&input.config, &input.components)
            } else {
                BTreeMap::new()
            },
            gates: Mutex::default(),
            builds: Mutex::new(
                input.reused.iter().map(|build| (build.step.name.clone(), build::reused(build))).collect(),
            ),
            withheld: Mutex::default(),
            commit_files: OnceCell::new(),
            source: OnceCell::new(),
            workflow_hashes: OnceCell::new(),
            slots: Semaphore::new(cores.max(MIN_PARALLEL)),
            progress: watch::Sender::default(),
            input,
        }
    }

    /// Refuses steps that cannot, or must not, run on this runner.
    pub fn check_runtime(&self) -> Result<()> {
        for (id, step) in self.steps() {
            if step.image.is_none() && !self.input.runner.host_steps() {
                return Err(Reason::ConfigInvalid.because(format!(
                    "{id} has no `image`, and the container action cannot see the runner's toolchains. Give it an \
                     `image`, or use the `host` action."
                )));
            }
        }
        let builds = self.selected.keys().filter(|id| matches!(id, Need::Build(_)));
        refuse_exposure(&self.input.runner, &self.input.config, builds.map(Need::name))?;
        for id in self.selected.keys() {
            if let Some(name) = self.job_variables(id).into_iter().find(|name| belongs_to_runner(name)) {
                return Err(Reason::ConfigInvalid.because(format!(
                    "{id} names {name}, which belongs to the runner and must not reach a pull request's code. Remove \
                     it; for private packages, pass a read-only token under another name."
                )));
            }
        }
        Ok(())
    }

    /// Runs the selected gates and the builds that they need. An error is the platform's, never a failing gate.
    ///
    /// With `starts_builds`, the other builds start beside them. They are returned, perhaps still running, unless
    /// something did not pass.
    pub async fn run_gates(self: &Arc<Self>, starts_builds: bool) -> Result<Option<OtherBuilds>> {
        self.check_runtime()?;
        // One step's output may quote another's secret. A missing one is reported by the step that names it.
        self.steps().for_each(|(_, step)| drop(self.input.runner.check_variables(step)));
        let config = &self.input.config;
        let gates = self.still_to_run(config.gates.keys().cloned().map(Need::Gate));
        let mut builds = self.still_to_run(config.builds.keys().cloned().map(Need::Build));
        builds.retain(|id| !gates.contains(id));
        let builds = starts_builds.then(|| OtherBuilds::start(self, builds));

        let ended = self.run_group(Group::Gates, &gates).await;
        self.input.runner.end_gates().await;
        let has_failed = ended.is_err() || self.progress.borrow().has_failed(Group::Gates);
        match builds {
            Some(builds) if has_failed => {
                builds.abandon("a gate did not pass").await;
                ended.map(|()| None)
            }
            builds => ended.map(|()| builds),
        }
    }

    /// Every configured gate, in the configuration's order.
    pub fn gates(&self) -> Vec<GateResult> {
        let done = locked(&self.gates);
        let gates = self.input.config.gates.iter();
        gates.map(|(name, gate)| done.get(name).cloned().unwrap_or_else(|| self.gate_not_run(name, gate))).collect()
    }

    /// Every configured build, in the configuration's order, and then the restored ones that it no longer has.
    pub fn builds(&self) -> Vec<BuildResult> {
        let done = locked(&self.builds);
        let builds = self.input.config.builds.iter();
        let configured =
            builds.map(|(name, build)| done.get(name).cloned().unwrap_or_else(|| self.build_not_run(name, build)));
        let dropped = done.values().filter(|build| !self.input.config.builds.contains_key(&build.step.name));
        configured.chain(dropped.cloned()).collect()
    }

    pub fn findings(&self) -> Vec<Finding> {
        verdict::findings(&self.gates(), &self.builds())
    }

    pub fn failure(&self) -> Option<Failure> {
        verdict::failure(&self.gates(), &self.builds()).or_else(|| self.var_not_promoted())
    }

    /// Returns the gates and builds that were started and did not pass.
    pub fn failed(&self) -> Vec<Need> {
        verdict::failed(&self.gates(), &self.builds())
    }

    /// The commands that this release runs.
    fn steps(&self) -> impl Iterator<Item = (&Need, &Step)> {
        let config = &self.input.config;
        self.selected.keys().filter_map(|id| match id {
            Need::Gate(name) => Some((id, config.gates.get(name)?.step()?)),
            Need::Build(_) if self.is_reused(id) => None,
            Need::Build(name) => Some((id, config.builds.get(name)?.step()?)),
        })
    }

    /// Returns the names of the job's variables that a gate or build gets.
    fn job_variables(&self, id: &Need) -> Vec<&String> {
        let config = &self.input.config;
        match id {
            Need::Gate(name) => {
                config.gates.get(name).and_then(Gate::step).into_iter().flat_map(Step::job_variables).collect()
            }
            Need::Build(name) => config.builds.get(name).map(Build::job_variables).unwrap_or_default(),
        }
    }

    fn gate_not_run(&self, name: &str, gate: &Gate) -> GateResult {
        let (step, selected, why) = self.not_run(Need::Gate(name.into()), gate.step(), &gate.components);
        GateResult {
            step,
            version: gate.version.clone(),
            selected,
            why,
            tests: None,
            inputs: None,
            caches: BTreeMap::new(),
            reused_from: None,
        }
    }

    fn build_not_run(&self, name: &str, build: &Build) -> BuildResult {
        let (step, selected, why) = self.not_run(Need::Build(name.into()), build.step(), &build.components);
        BuildResult { step, selected, why, output: None, reused_from: None }
    }

    fn not_run(&self, id: Need, step: Option<&Step>, components: &[String]) -> (StepRecord, bool, String) {
        let mut record = StepRecord::not_run(id.name(), step.map(|step| step.argv.to_vec()).unwrap_or_default());
        record.image = step.and_then(|step| step.image.clone());
        match self.selected.get(&id) {
            Some(why) => (record, true, why.clone()),
            None if matches!(id, Need::Gate(_)) && !self.input.runs_steps => {
                (record, false, "a restore runs no gates".into())
            }
            None if !self.input.runs_steps => (record, false, "a restore builds nothing".into()),
            None => {
                (record, false, format!("it is for {}, which this release does not include", components.join(", ")))
            }
        }
    }
}
