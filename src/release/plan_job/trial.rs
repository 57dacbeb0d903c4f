//! Tries the gates and builds that a change adds or alters, as its own copy of the configuration defines them.
//!
//! They run after the release's own, with no cache and in a folder of their own, so nothing that they make is deployed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::input::PlanInput;
use crate::config::{BuildKind, Config, GateKind, Need};
use crate::evidence::{BuildResult, Failure, Finding, GateResult, Result, StepRecord, Verdict};
use crate::release::proposal::Confinement;
use crate::release::settings::Settings;
use crate::release::values;
use crate::stages::checks::{Checks, ChecksInput, needs_of, refuse_exposure};
use crate::stages::deploy::{self, RunnerKind};
use crate::step;

/// The steps of a change's own copy that are tried, with their results so far.
pub(super) struct Trial {
    checks: Arc<Checks>,
    /// The change's own copy, and those of its steps that it adds or alters.
    own: Arc<Config>,
    steps: BTreeSet<Need>,
    /// The steps that may not start before the change is merged, each with what it needs.
    untried: BTreeMap<Need, String>,
    /// What shows, before any step runs, that the copy cannot work on this runner.
    fault: Option<Failure>,
    /// What a reviewer should know of the copy, apart from its gates and builds.
    findings: Vec<Finding>,
    /// Whether the release's own steps are listed beside these, under the same names.
    is_beside_a_release: bool,
}

impl Trial {
    /// Prepares the trial, if the change has a valid copy of its own. `release` is what the release's own steps run on.
    pub(super) async fn of(input: &PlanInput, release: &ChecksInput, runner: RunnerKind) -> Result<Option<Self>> {
        let Some(proposal) = &input.proposal else { return Ok(None) };
        let Ok(Settings { config: own, .. }) = proposal.own() else { return Ok(None) };
        let folder = input.runner.scratch().join("trial");
        std::fs::create_dir_all(&folder)?;
        let mut given = release.values.clone();
        given.retain(|name, _| !release.config.values.contains_key(name));
        given.extend(input.values.own_copy.clone());
        let checks_of = |steps: &BTreeSet<Need>| {
            Checks::new(ChecksInput {
                config: Arc::new(with_only(steps, own, &release.config)),
                handover: folder.clone(),
                values: given.clone(),
                reused: Vec::new(),
                promotes_builds: own.promotes(&input.subject.environment),
                is_trial: true,
                history: None,
                ..release.clone()
            })
        };
        let steps = proposal.steps_to_try();
        let can_deploy = || proposal.altered_target().map_or(Ok(()), |target| deploy::check_runtime(target, runner));
        // An edit of `checkout` can expose a build that the change leaves alone.
        let exposes_nothing = || refuse_exposure(&input.runner, own, own.builds.keys().map(String::as_str));
        let fault =
            checks_of(&steps).check_runtime().and_then(|()| can_deploy()).and_then(|()| exposes_nothing()).err();
        let machine = Confinement {
            isolates_host_steps: !steps.is_empty() && input.runner.isolates_host_steps().await,
            has_open_engine_port: step::has_open_engine_port(),
        };
        let lacks = |id: &Need| Some(format!("the value {}", values::missing_for(own, id, &given)?));
        let excess = |id: &Need| {
            let needed = proposal.excess(own, id, machine).or_else(|| lacks(id));
            Some((id.clone(), needed.or_else(|| skipped_job(own, id, &release.components))?))
        };
        let untried = with_dependants(steps.iter().filter_map(excess).collect(), own, &steps);
        let tried = steps.iter().filter(|id| !untried.contains_key(*id)).cloned().collect();
        Ok(Some(Self {
            checks: Arc::new(checks_of(&tried)),
            own: own.clone(),
            steps,
            untried,
            fault,
            findings: proposal.findings(),
            is_beside_a_release: !input.changes_only_rules(),
        }))
    }

    pub(super) async fn run(&self) -> Result<()> {
        match self.checks.run_gates(true).await? {
            Some(builds) => builds.finish().await,
            None => Ok(()),
        }
    }

    pub(super) fn failure(&self) -> Option<Failure> {
        let mut failure = self.fault.clone().or_else(|| self.checks.failure())?;
        failure.message.insert_str(0, "This change's own copy of the configuration does not pass. ");
        Some(failure)
    }

    /// Returns the steps that may not start, and those that turned out to need a withheld image.
    fn untried(&self) -> BTreeMap<Need, String> {
        let mut untried = self.untried.clone();
        untried.extend(self.checks.withheld());
        with_dependants(untried, &self.own, &self.steps)
    }

    pub(super) fn findings(&self) -> Vec<Finding> {
        let not_tried = |(id, needed): (&Need, &String)| {
            Finding::new(
                "step_not_tried",
                Verdict::Review,
                format!("`{id}` was not tried as this change defines it, because it needs {needed}."),
                "This run cannot give it that, so the step first runs after the merge. To try a command now, run \
                 `release-sentinel plan` on your own machine.",
            )
        };
        self.untried().iter().map(not_tried).chain(self.checks.findings()).chain(self.findings.clone()).collect()
    }

    pub(super) fn gates(&self) -> Vec<GateResult> {
        let (mut gates, untried) = (self.checks.gates(), self.untried());
        gates.retain(|gate| !untried.contains_key(&Need::Gate(gate.step.name.clone())));
        for gate in &mut gates {
            self.label(&mut gate.step, &mut gate.why);
        }
        gates
    }

    /// Returns the builds' results without their outputs, which are thrown away.
    pub(super) fn builds(&self) -> Vec<BuildResult> {
        let (mut builds, untried) = (self.checks.builds(), self.untried());
        builds.retain(|build| !untried.contains_key(&Need::Build(build.step.name.clone())));
        for build in &mut builds {
            self.label(&mut build.step, &mut build.why);
            build.output = None;
        }
        builds
    }

    /// Marks a result as the trial's. Its log is not in the handover, and only the job's own log has the whole output.
    fn label(&self, step: &mut StepRecord, why: &mut String) {
        if self.is_beside_a_release {
            step.name.push_str(" (as changed)");
        }
        step.log = None;
        *why = "it is tried under this change's own copy of the configuration".into();
    }
}

/// Describes the other job that a `check` gate waits for, if the gate serves none of the `released` components. A workflow
/// that follows the `scope` step does not start such a job.
fn skipped_job(own: &Config, id: &Need, released: &[String]) -> Option<String> {
    let Need::Gate(name) = id else { return None };
    let served = &own.gates.get(name).filter(|gate| matches!(gate.kind, GateKind::Check { .. }))?.components;
    let is_left_out = !served.is_empty() && !served.iter().any(|component| released.contains(component));
    is_left_out.then(|| format!("another job's result for {}, which this run does not release", served.join(", ")))
}

/// Adds to the untried steps those among `steps` that need the output of one.
fn with_dependants(
    mut untried: BTreeMap<Need, String>,
    own: &Config,
    steps: &BTreeSet<Need>,
) -> BTreeMap<Need, String> {
    let mut waiting = Vec::from_iter(untried.keys().filter(|id| matches!(id, Need::Build(_))).cloned());
    while let Some(build) = waiting.pop() {
        for id in steps.iter().filter(|id| needs_of(own, id).contains(&build)) {
            if !untried.contains_key(id) {
                untried.insert(id.clone(), format!("the output of `{build}`"));
                waiting.extend(matches!(id, Need::Build(_)).then(|| id.clone()));
            }
        }
    }
    untried
}

/// Returns the release's configuration with these steps of the own copy in place of its own, and without their caches.
fn with_only(steps: &BTreeSet<Need>, own: &Config, release: &Config) -> Config {
    let mut config = Config {
        gates: own.gates.clone(),
        builds: own.builds.clone(),
        environments: own.environments.clone(),
        values: own.values.clone(),
        ..release.clone()
    };
    config.gates.retain(|name, _| steps.contains(&Need::Gate(name.clone())));
    config.builds.retain(|name, _| steps.contains(&Need::Build(name.clone())));
    for gate in config.gates.values_mut() {
        gate.components.clear();
        gate.needs.retain(|need| steps.contains(need));
        if let GateKind::Run(run) = &mut gate.kind {
            run.cache.clear();
        }
    }
    for build in config.builds.values_mut() {
        build.components.clear();
        build.needs.retain(|need| steps.contains(need));
        match &mut build.kind {
            BuildKind::Run { cache, .. } => cache.clear(),
            BuildKind::Image { layer_cache, .. } => *layer_cache = false,
            BuildKind::Artifact { .. } => {}
        }
    }
    config
}
