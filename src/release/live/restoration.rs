//! The goal of a restore: the built files that were live after an earlier release, and the steps that can deploy them.

use std::collections::{BTreeMap, BTreeSet};

use super::goal::{Goal, RestoreTerms, WantedComponent};
use super::values;
use crate::config::{BuildKind, Config, DeployStep, Environment, builds_of, inside_path, is_within};
use crate::evidence::{BuildOutput, Deployed, Failure, LiveBuild, Reason, Receipt, Result};
use crate::release::restore::RestorePoint;
use crate::stages::scope::Sources;

/// Stands for the definitions of builds that the ledger does not record. It equals no real hash.
const UNKNOWN_RECIPE: &str = "unknown";

/// The output of each build, by its name, with the release that deployed it.
type Outputs<'a> = BTreeMap<String, (&'a Receipt, &'a BuildOutput)>;

/// What was live after the release that a restore goes back to.
pub(super) struct Restoration<'a> {
    pub(super) point: &'a RestorePoint,
    /// The receipts of the releases that were live then, oldest first.
    pub(super) receipts: &'a [Receipt],
}

impl Restoration<'_> {
    /// Returns the restore's goal. `renamed_file` is a file that today's steps name and the restored commit lacks.
    pub(super) fn goal(
        &self,
        config: &Config,
        today: &Environment,
        sources: &Sources,
        renamed_file: Option<&str>,
    ) -> Result<Goal> {
        let receipt = &self.point.receipt;
        let live = receipt.after();
        let outputs = self.outputs();
        let values = values::restored(&live, self.receipts);
        let misfit = match renamed_file {
            Some(file) => Some(format!("today's deploy steps need `{file}`, which that commit does not have")),
            None => misfit_build(config, today, &outputs).or_else(|| {
                let name = today.clone().with_values(&values).missing_value()?.clone();
                Some(format!("today's deploy steps need the value `{name}`, which that release was not given"))
            }),
        };
        let mut goal = match (&misfit, &receipt.target) {
            (Some(_), Some(own)) => {
                let own = own.clone().over(today).map_err(|cause| Reason::LedgerInvalid.because(cause))?;
                with_own_steps(own.with_values(&values), &live)
            }
            _ => with_todays_steps(Goal::with_values(config, today.clone(), sources, &values), config, &live, &outputs),
        };
        if let Some(obstacle) = misfit.as_deref().and_then(|cause| self.obstacle(cause, &goal.environment, today)) {
            for wanted in goal.components.values_mut() {
                wanted.obstacle = Some(obstacle.clone());
            }
        }
        goal.values = values;
        let has_other_steps = goal.environment.deploy != today.deploy || goal.environment.changes != today.changes;
        for (name, (holder, output)) in &outputs {
            let recorded =
                holder.effect.iter().flat_map(|effect| effect.versions.values()).filter_map(|it| it.builds.get(name));
            let inputs =
                recorded.filter(|build| build.release == holder.digest).map(|build| build.inputs.clone()).next();
            let release = holder.digest.clone();
            let build = LiveBuild { release, output: output.identity().into(), inputs: inputs.unwrap_or_default() };
            goal.reused.insert(name.clone(), build);
        }
        // A `once` step does not run again, so a component that only such steps serve stays as it is.
        let runnable = Vec::from_iter(goal.environment.deploy.iter().filter(|step| !step.once));
        goal.components.retain(|name, _| runnable.iter().any(|step| step.serves(name)));
        goal.restore = Some(RestoreTerms {
            intent: self.point.intent(),
            values: self.receipts.iter().flat_map(Receipt::values).collect(),
            own_steps_because: if has_other_steps { misfit } else { None },
        });
        Ok(goal)
    }

    /// Returns why the earlier release cannot be restored with its `own` deploy steps, if there is a reason. `misfit` says
    /// why today's steps cannot be used for it.
    fn obstacle(&self, misfit: &str, own: &Environment, today: &Environment) -> Option<Failure> {
        let deploys_nothing = |environment: &Environment| environment.deploy.iter().all(DeployStep::only_prints);
        if self.point.receipt.target.is_none() {
            Some(Reason::EarlierBuildUnavailable.because(format!(
                "That release cannot be restored: {misfit}, and its receipt does not hold its own steps. Revert the \
                 change, and plan a new release."
            )))
        } else if deploys_nothing(own) && !deploys_nothing(today) {
            Some(Reason::RestoreInvalid.because(format!(
                "That release cannot be restored: {misfit}, and its own steps were a placeholder that deploys nothing. \
                 Choose a later release, or revert the change and release that."
            )))
        } else {
            None
        }
    }

    /// Returns the output of each build that was live, with the newest release that deployed it.
    fn outputs(&self) -> Outputs<'_> {
        let mut outputs = BTreeMap::new();
        for receipt in self.receipts {
            outputs.extend(
                receipt
                    .deployed_builds()
                    .filter_map(|build| Some((build.step.name.clone(), (receipt, build.output.as_ref()?)))),
            );
        }
        outputs
    }
}

/// Returns the goal of putting back the very components that were live, with the steps that deployed them then.
fn with_own_steps(environment: Environment, live: &BTreeMap<String, Deployed>) -> Goal {
    let components = live.iter().filter_map(|(name, then)| {
        let version = then.version.as_ref()?;
        let wanted = WantedComponent::new(
            then.content.clone(),
            version.recipe.clone(),
            version.builds.keys().cloned().collect(),
        );
        Some((name.clone(), WantedComponent { earlier_builds: version.builds.clone(), ..wanted }))
    });
    Goal::of_components(environment, components.collect())
}

/// Gives each of today's components the builds that were live, in place of those that today's configuration makes.
fn with_todays_steps(mut goal: Goal, config: &Config, live: &BTreeMap<String, Deployed>, outputs: &Outputs) -> Goal {
    for (name, wanted) in &mut goal.components {
        wanted.builds.retain(|build| outputs.contains_key(build));
        wanted.recipe.builds = UNKNOWN_RECIPE.into();
        match live.get(name).and_then(|then| then.version.as_ref()) {
            Some(then) => {
                wanted.builds.extend(then.builds.keys().cloned());
                wanted.earlier_builds = then.builds.clone();
                if wanted.builds.len() == then.builds.len() {
                    wanted.recipe.builds = then.recipe.builds.clone();
                }
            }
            // It is not known which builds served this component, so it also gets those that no longer exist.
            None => wanted.builds.extend(outputs.keys().filter(|build| !config.builds.contains_key(*build)).cloned()),
        }
    }
    goal
}

/// Says which of today's builds has no earlier output that today's steps could deploy, if one has none.
fn misfit_build(config: &Config, today: &Environment, outputs: &Outputs) -> Option<String> {
    let deployed = config.components.keys().filter(|name| today.deploy.iter().any(|step| step.serves(name)));
    let needed: BTreeSet<String> = deployed.flat_map(|name| builds_of(config, name)).collect();
    needed.into_iter().find_map(|name| {
        let Some((_, output)) = outputs.get(&name) else {
            return Some(format!("it never made the build `{name}`"));
        };
        let fits = match &config.builds[&name].kind {
            BuildKind::Image { .. } => output.image_id.is_some(),
            BuildKind::Run { outputs: folders, .. } | BuildKind::Artifact { outputs: folders, .. } => {
                let is_declared = |path: &str| folders.iter().any(|folder| is_within(path, folder));
                output.image_id.is_none() && output.files.iter().all(|file| is_declared(&file.path))
            }
        };
        (!fits).then(|| format!("its build `{name}` had other outputs than today's"))
    })
}

/// Returns each step's `workdir`, and each word of its commands that could be the path of a file in the repository.
pub(super) fn possible_files(environment: &Environment) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    for step in environment.steps() {
        paths.insert(step.workdir.clone());
        let words = step.commands().flat_map(|argv| argv.iter()).filter(|word| !word.starts_with('/'));
        paths.extend(words.filter_map(|word| inside_path("argv", &format!("{}/{word}", step.workdir)).ok()));
    }
    paths.retain(|path| path != "." && !path.contains('\n'));
    paths
}
