//! What an environment should hold once a commit is released, and how that differs from what is live.

use std::collections::{BTreeMap, BTreeSet};

use super::recipe::{inputs_of, recipe_of, step_hash, steps_of};
use super::values;
use crate::config::{Config, Environment, applies, builds_of};
use crate::evidence::{
    BuildResult, Deployed, Digest, Effect, Failure, Finding, Intent, LiveBuild, Reason, Recipe, Result, Version,
};
use crate::ledger::{ComponentState, EnvironmentState};
use crate::stages::scope::Sources;
use crate::step::Values;

/// The version that each component should have in one environment.
pub struct Goal {
    /// The environment with every step that can deploy those components.
    pub environment: Environment,
    /// The components that some step serves. No other is ever live.
    pub(super) components: BTreeMap<String, WantedComponent>,
    /// What each build would be made from, by the build's name.
    pub(super) inputs: BTreeMap<String, String>,
    /// For a promotion or a restore: the earlier outputs that are deployed in place of building, by the build's name.
    pub(super) reused: BTreeMap<String, LiveBuild>,
    /// The components that the environment has. Any other leaves the ledger's state.
    configured: BTreeSet<String>,
    /// The live outputs of each component that is as it should be, by the component's name and then the build's.
    live_builds: BTreeMap<String, BTreeMap<String, LiveBuild>>,
    /// The tag that is released, if one is.
    pub(super) tag: Option<String>,
    /// The workflow's values that the release is made with.
    pub values: Values,
    /// Set for a restore.
    pub restore: Option<RestoreTerms>,
}

/// The version that one component should have.
pub(super) struct WantedComponent {
    pub(super) source: String,
    pub(super) recipe: Recipe,
    /// The names of the builds that serve it.
    pub(super) builds: BTreeSet<String>,
    /// The outputs that it had in the release which is promoted or restored. A build that it shares may be newer.
    pub(super) earlier_builds: BTreeMap<String, LiveBuild>,
    /// For a promotion: the release that lets it in, with its place in the ledger.
    pub(super) promoted_by: Option<(u64, Intent)>,
    /// For a promotion: a finding for each value that the required environment released otherwise.
    pub(super) other_values: Vec<Finding>,
    /// Why it cannot be promoted or restored, if it cannot.
    pub(super) obstacle: Option<Failure>,
}

/// What a restore deploys with, besides its built files.
pub struct RestoreTerms {
    pub intent: Intent,
    /// The values that the restored release captured, for `once` steps that do not run again.
    pub values: Values,
    /// Why the restored release's own steps are used and not today's, if they are.
    pub own_steps_because: Option<String>,
}

impl WantedComponent {
    pub(super) fn new(source: String, recipe: Recipe, builds: BTreeSet<String>) -> Self {
        Self {
            source,
            recipe,
            builds,
            earlier_builds: BTreeMap::new(),
            promoted_by: None,
            other_values: Vec::new(),
            obstacle: None,
        }
    }
}

impl Goal {
    /// Returns the goal of a release that builds `sources` as today's configuration says.
    pub fn new(config: &Config, environment: Environment, sources: &Sources) -> Self {
        Self::with_values(config, environment, sources, &Values::new())
    }

    /// Returns the goal of such a release that is given the workflow's values.
    pub fn with_values(config: &Config, environment: Environment, sources: &Sources, given: &Values) -> Self {
        let environment = environment.with_values(given);
        let mut components = BTreeMap::new();
        let mut served_by_build = BTreeMap::<String, BTreeSet<&String>>::new();
        for name in config.components.keys() {
            let builds = builds_of(config, name);
            if config.environments.values().any(|any| steps_of(any, name).next().is_some()) {
                for build in &builds {
                    served_by_build.entry(build.clone()).or_default().insert(name);
                }
            }
            let values = values::of_component(config, &environment, name, &builds, given);
            let recipe = Recipe { values, ..recipe_of(config, &environment, name) };
            if !recipe.steps.is_empty() {
                let source = sources.get(name).cloned().unwrap_or_default();
                components.insert(name.clone(), WantedComponent::new(source, recipe, builds));
            }
        }
        let inputs = served_by_build.iter().map(|(build, served)| {
            (build.clone(), inputs_of(config, build, served, sources, &values::of_build(config, build, given)))
        });
        Self { inputs: inputs.collect(), values: given.clone(), ..Self::of_components(environment, components) }
    }

    pub(super) fn of_components(environment: Environment, components: BTreeMap<String, WantedComponent>) -> Self {
        Self {
            environment,
            configured: components.keys().cloned().collect(),
            components,
            inputs: BTreeMap::new(),
            reused: BTreeMap::new(),
            live_builds: BTreeMap::new(),
            tag: None,
            values: Values::new(),
            restore: None,
        }
    }

    /// Tells whether some step deploys this component.
    pub fn deploys(&self, component: &str) -> bool {
        self.components.contains_key(component)
    }

    /// Returns the names of the components that some step deploys.
    pub fn component_names(&self) -> impl Iterator<Item = &String> {
        self.components.keys()
    }

    /// Returns the components that need a release, each with the reason.
    pub fn outdated(&self, state: &EnvironmentState) -> BTreeMap<String, &'static str> {
        let components = self.components.iter();
        let outdated = components
            .filter_map(|(name, wanted)| Some((name.clone(), self.difference(wanted, state.components.get(name))?)));
        outdated.collect()
    }

    fn difference(&self, wanted: &WantedComponent, live: Option<&ComponentState>) -> Option<&'static str> {
        if live.is_some_and(|live| live.drift.is_some()) {
            return Some("a watch found that the target no longer holds its release");
        }
        let Some(live) = live.filter(|live| live.known).and_then(|live| live.verified.as_ref()) else {
            let was_deployed = live.is_some();
            return Some(if was_deployed {
                "its last deploy has not been verified"
            } else {
                "it has never been released here"
            });
        };
        self.difference_from(wanted, &live.release)
    }

    /// Says how a component that a release left differs from the wanted one, if it does.
    pub(super) fn difference_from(&self, wanted: &WantedComponent, release: &Deployed) -> Option<&'static str> {
        let Some(version) = &release.version else {
            return Some(
                "its live release is from an earlier version, which did not record how it was built and deployed",
            );
        };
        let has_other_output = |build: &String| {
            let live_output = version.builds.get(build).map(|live| &live.output);
            let is_live = |earlier: &LiveBuild| Some(&earlier.output) == live_output;
            self.reused.get(build).is_some_and(|reused| !is_live(reused))
                && !wanted.earlier_builds.get(build).is_some_and(is_live)
        };
        // A restore compares the built files themselves, since the ledger may not say how they were built.
        let has_other_builds = self.restore.is_none() && version.recipe.builds != wanted.recipe.builds;
        if release.content != wanted.source {
            Some("its files differ from those that are live")
        } else if has_other_builds
            || version.recipe.steps != wanted.recipe.steps
            || version.recipe.url != wanted.recipe.url
        {
            Some("its builds or deploy steps have changed")
        } else if self.tag.is_some() && release.tag != self.tag {
            Some("it is not live under this tag")
        } else if values::differ(&wanted.recipe, &version.recipe) {
            Some("a value that it uses has changed")
        } else if wanted.builds.iter().any(has_other_output) {
            Some("its built files differ from those that are live")
        } else {
            None
        }
    }

    /// Returns where the built files of a release of `planned` come from, or why they cannot be promoted or restored.
    pub fn intent(&self, planned: &[String]) -> Result<Intent> {
        if let Some(obstacle) = self.wanted(planned).find_map(|(_, wanted)| wanted.obstacle.clone()) {
            return Err(obstacle);
        }
        if let Some(restore) = &self.restore {
            return Ok(restore.intent.clone());
        }
        let promotions = self.wanted(planned).filter_map(|(_, wanted)| wanted.promoted_by.as_ref());
        Ok(promotions.max_by_key(|(order, _)| *order).map_or(Intent::Release, |(_, intent)| intent.clone()))
    }

    /// Returns what the reviewer of a promotion of `planned` must be told of its values.
    pub fn value_findings(&self, planned: &[String]) -> Vec<Finding> {
        self.wanted(planned).flat_map(|(_, wanted)| wanted.other_values.clone()).collect()
    }

    /// Takes out of each recipe the `once` steps that have never run for it, since a restore does not run them either.
    pub(super) fn leave_out_new_once_steps(&mut self, state: &EnvironmentState) {
        let once: Vec<String> = self.environment.deploy.iter().filter(|step| step.once).map(step_hash).collect();
        for (name, wanted) in &mut self.components {
            let live = state.verified(name).and_then(|live| live.release.version.as_ref());
            wanted
                .recipe
                .steps
                .retain(|step| !once.contains(step) || live.is_some_and(|live| live.recipe.steps.contains(step)));
        }
    }

    /// Notes the built files that are live, which a step that several components share is given again.
    pub(super) fn keep_live_builds(&mut self, state: &EnvironmentState) {
        let outdated = self.outdated(state);
        for (name, live) in state.all_verified().filter(|(name, _)| !outdated.contains_key(*name)) {
            let builds = live.release.version.iter().flat_map(|version| version.builds.clone());
            self.live_builds.insert(name.clone(), builds.filter(|(_, build)| !build.is_image()).collect());
        }
    }

    /// Returns the builds that serve the planned components. One that only a gate needs is not among them.
    pub fn own_builds(&self, planned: &[String]) -> BTreeSet<&String> {
        self.wanted(planned).flat_map(|(_, wanted)| &wanted.builds).collect()
    }

    /// Returns, for each component that only shares a step with the planned ones, its live built files.
    ///
    /// That step deploys the component too, and without these files it would take the component off the target.
    pub fn kept_builds(&self, planned: &[String]) -> BTreeMap<&String, BTreeMap<&String, &LiveBuild>> {
        let own = self.own_builds(planned);
        let running = Vec::from_iter(self.environment.deploy.iter().filter(|step| applies(&step.components, planned)));
        let sharing = self.live_builds.iter().filter(|(name, _)| {
            self.deploys(name) && !planned.contains(name) && running.iter().any(|step| step.serves(name))
        });
        sharing
            .map(|(name, builds)| (name, builds.iter().filter(|(build, _)| !own.contains(build)).collect()))
            .collect()
    }

    /// Returns every build whose output a release of `planned` deploys.
    pub fn deployed_builds(&self, planned: &[String]) -> BTreeSet<&String> {
        let kept = self.kept_builds(planned).into_values().flat_map(BTreeMap::into_keys);
        self.own_builds(planned).into_iter().chain(kept).collect()
    }

    /// Returns those of the deployed builds that are taken from an earlier release.
    pub fn reused_builds(&self, planned: &[String]) -> BTreeMap<&String, &LiveBuild> {
        let own = self.own_builds(planned).into_iter().filter_map(|name| Some((name, self.reused.get(name)?)));
        own.chain(self.kept_builds(planned).into_values().flatten()).collect()
    }

    /// Returns the source of each planned component that is deployed.
    pub fn sources(&self, planned: &[String]) -> Sources {
        self.wanted(planned).map(|(name, wanted)| (name.clone(), wanted.source.clone())).collect()
    }

    /// Returns the components that the ledger has and no step serves any longer.
    pub fn removed(&self, state: &EnvironmentState) -> Vec<String> {
        state.components.keys().filter(|name| !self.configured.contains(*name)).cloned().collect()
    }

    /// Works out the versions that the release `digest` leaves, given the results of its builds.
    pub fn effect(
        &self,
        state: &EnvironmentState,
        planned: &[String],
        results: &[BuildResult],
        digest: &Digest,
    ) -> Result<Effect> {
        let reused = self.reused_builds(planned);
        let mut made = BTreeMap::new();
        for name in self.deployed_builds(planned) {
            let output =
                results.iter().find(|result| result.step.name == *name).and_then(|result| result.output.as_ref());
            let missing =
                || Reason::PlanMismatch.because(format!("The plan lacks the build `{name}`. Re-run all jobs."));
            let inputs = reused.get(name).map(|reused| &reused.inputs).or(self.inputs.get(name));
            let build = LiveBuild {
                release: digest.clone(),
                output: output.ok_or_else(missing)?.identity().into(),
                inputs: inputs.cloned().unwrap_or_default(),
            };
            made.insert(name, build);
        }
        let target = self.environment.for_components(planned);
        let mut versions = BTreeMap::new();
        for (name, wanted) in self.components.iter().filter(|(name, _)| steps_of(&target, name).next().is_some()) {
            let live = state.verified(name).and_then(|live| live.release.version.clone());
            let mut version = match live {
                Some(live) if !planned.contains(name) => live,
                _ => Version { recipe: wanted.recipe.clone(), builds: BTreeMap::new() },
            };
            version
                .builds
                .extend(wanted.builds.iter().filter_map(|build| Some((build.clone(), made.get(build)?.clone()))));
            versions.insert(name.clone(), version);
        }
        Ok(Effect {
            versions,
            removed: self.removed(state),
            is_restore: self.restore.is_some(),
            restored_away: Vec::new(),
            checks: None,
            tears_down: None,
            file_lists: BTreeMap::new(),
        })
    }

    fn wanted<'a>(&'a self, planned: &[String]) -> impl Iterator<Item = (&'a String, &'a WantedComponent)> {
        self.components.iter().filter(|(name, _)| planned.contains(name))
    }
}
