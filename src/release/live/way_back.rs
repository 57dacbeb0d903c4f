//! Works out what a rollback runs: which steps of which earlier releases return the target to its state before a deploy.
//!
//! Each step goes back to the newest release that ran it. For a step that several components share, that may be a
//! release of another component than those which are being deployed.

use std::collections::{BTreeMap, BTreeSet};

use super::recipe::step_hash;
use crate::config::{DEFAULT_COMPONENT, DeployAction, DeployStep, Environment, applies};
use crate::evidence::{Digest, Receipt};
use crate::ledger::{EnvironmentState, Verified};

/// The deploy that may have to be taken back.
pub(super) struct PlannedDeploy<'a> {
    pub(super) state: &'a EnvironmentState,
    /// The environment, with only the steps that this deploy runs.
    pub(super) target: &'a Environment,
    /// The components that it is for.
    pub(super) components: Vec<String>,
    /// The components that the ledger has and the configuration no longer deploys.
    pub(super) removed: Vec<String>,
}

/// A live release with its own steps and probes.
pub struct LiveRelease {
    pub(super) receipt: Receipt,
    pub environment: Environment,
}

/// One earlier release's part in a rollback.
pub(super) struct Return {
    pub(super) receipt: Receipt,
    /// The components that it puts back: its own, and those that need nothing but a step which it was the last to run.
    pub(super) components: Vec<String>,
    /// Its own steps that run again, and the probes that then verify it.
    pub(super) target: Environment,
    /// For each of those steps, the position of the same step in the planned deploy, if that has it.
    pub(super) counterparts: Vec<Option<usize>>,
    /// The builds to lay over its commit, each with the release whose files hold it.
    pub(super) builds: BTreeMap<String, Digest>,
    /// Those of the builds that serve its components. The others are laid out only for the sake of a shared step.
    pub(super) own_builds: BTreeSet<String>,
}

impl PlannedDeploy<'_> {
    /// Returns the releases whose receipts [`Self::returns`] needs, oldest first.
    pub(super) fn releases(&self) -> Vec<Digest> {
        let own = self.components_to_put_back().into_iter().filter_map(|name| self.state.verified(&name));
        let shared = self.target.deploy.iter().filter_map(|step| self.last_to_run(step));
        let by_order: BTreeMap<u64, &Digest> =
            own.chain(shared).map(|live| (live.order(), &live.release.digest)).collect();
        by_order.into_values().cloned().collect()
    }

    /// Divides the work of a rollback among those releases.
    pub(super) fn returns(&self, releases: &[LiveRelease]) -> Vec<Return> {
        let put_back = self.components_to_put_back();
        let steps_of = |release: &LiveRelease| {
            let own = release
                .environment
                .for_components(&put_back)
                .for_components(&self.components_of(&release.receipt.digest));
            self.steps_to_run(&release.receipt.digest, &own.deploy)
        };
        let (idle, running): (Vec<&LiveRelease>, Vec<&LiveRelease>) =
            releases.iter().partition(|release| steps_of(release).is_empty());
        let mut without_steps =
            Vec::from_iter(idle.iter().flat_map(|release| self.components_of(&release.receipt.digest)));
        without_steps.retain(|name| put_back.contains(name));

        let mut returns: Vec<Return> = Vec::new();
        for release in running {
            let LiveRelease { receipt, environment } = release;
            let steps = steps_of(release);
            let mut components = self.components_of(&receipt.digest);
            components.extend(without_steps.iter().filter(|name| steps.iter().any(|step| step.serves(name))).cloned());
            let mut target = environment.for_components(&put_back).for_components(&components);
            target.deploy = steps;
            let counterparts: Vec<Option<usize>> = target.deploy.iter().map(|step| self.counterpart(step)).collect();
            // `once` may have been added since that release, after a rollback showed the need for it.
            for (step, counterpart) in target.deploy.iter_mut().zip(&counterparts) {
                step.once |= counterpart.is_some_and(|index| self.target.deploy[index].once);
            }
            // What several releases share ends up as the newest of them left it, so only that one is held to a probe.
            for older in &mut returns {
                older.target.verify.retain(|_, probes| {
                    probes.retain(|probe| !applies(&probe.components, &components));
                    !probes.is_empty()
                });
            }
            let builds = self.builds_for(receipt, &target, releases);
            let serves_its_components = |build: &&String| {
                let mut versions =
                    components.iter().filter_map(|name| self.state.verified(name)).map(|live| &live.release.version);
                versions.any(|version| version.as_ref().is_none_or(|version| version.builds.contains_key(*build)))
            };
            let own_builds = builds.keys().filter(serves_its_components).cloned().collect();
            returns.push(Return { receipt: receipt.clone(), components, target, counterparts, builds, own_builds });
        }
        returns
    }

    /// Returns the planned components that no earlier release can put back.
    pub(super) fn stranded(&self, returns: &[Return]) -> Vec<String> {
        // The default component owned every file, so its release covers whatever components have replaced it.
        if self.removed.iter().any(|name| name == DEFAULT_COMPONENT) && self.state.verified(DEFAULT_COMPONENT).is_some()
        {
            return Vec::new();
        }
        let earlier_steps =
            || returns.iter().flat_map(|earlier| earlier.target.deploy.iter().zip(&earlier.counterparts));
        let was_there_before = |(index, step): (usize, &DeployStep)| {
            earlier_steps().any(|(earlier, counterpart)| {
                *counterpart == Some(index) || step.components.is_empty() && earlier.components.is_empty()
            })
        };
        let is_stranded = |name: &&String| {
            let mut steps = self.target.deploy.iter().enumerate().filter(|(_, step)| step.serves(name));
            self.state.verified(name).is_none() && !steps.all(was_there_before)
        };
        self.components.iter().filter(is_stranded).cloned().collect()
    }

    /// Returns the planned components and, if one of them is new, the removed ones that it may have been made from.
    fn components_to_put_back(&self) -> Vec<String> {
        let mut components = self.components.clone();
        if components.iter().any(|name| self.state.verified(name).is_none()) {
            components.extend(self.removed.iter().cloned());
        }
        components
    }

    /// Returns the components whose live release this is.
    fn components_of(&self, release: &Digest) -> Vec<String> {
        let live = self.state.all_verified().filter(|(_, live)| live.release.digest == *release);
        live.map(|(name, _)| name.clone()).collect()
    }

    /// Returns the newest live release that ran a step.
    fn last_to_run(&self, step: &DeployStep) -> Option<&Verified> {
        let hash = step_hash(step);
        // A step's `components` can have been narrowed since, so each component's own recipe is asked too.
        let ran_it =
            |live: &Verified| live.release.version.as_ref().is_none_or(|version| version.recipe.steps.contains(&hash));
        let served = self.state.all_verified().filter(|(name, live)| step.serves(name) && ran_it(live));
        served.map(|(_, live)| live).max_by_key(|live| live.order())
    }

    /// Keeps the steps that `release` was the last to run, and the commands and pushes before them, which may leave a
    /// login, a file or a value that they need. If a newer release was the last to run such a step, it runs it again later.
    fn steps_to_run(&self, release: &Digest, steps: &[DeployStep]) -> Vec<DeployStep> {
        let ran_last =
            |step: &DeployStep| self.last_to_run(step).is_some_and(|newest| newest.release.digest == *release);
        let in_rollback = self.releases();
        let may_prepare = |step: &DeployStep| {
            // Running a shared step for an older release overwrites a newer release's work. That is safe only if the
            // newer release is in the rollback too, and so runs the step again afterwards.
            let ends_as_it_was =
                self.last_to_run(step).is_none_or(|newest| in_rollback.contains(&newest.release.digest));
            ends_as_it_was && matches!(step.action, DeployAction::Run { .. } | DeployAction::Push { .. })
        };
        let Some(last) = steps.iter().rposition(ran_last) else { return Vec::new() };
        steps[..=last].iter().filter(|step| ran_last(step) || may_prepare(step)).cloned().collect()
    }

    /// Finds an earlier step in the planned deploy: by what it does, or else by the name that the configuration gave it.
    fn counterpart(&self, earlier: &DeployStep) -> Option<usize> {
        let hash = step_hash(earlier);
        let planned = || self.target.deploy.iter();
        let is_same = |step: &DeployStep| step_hash(step) == hash;
        planned()
            .position(|step| is_same(step) && step.components == earlier.components)
            .or_else(|| planned().position(is_same))
            .or_else(|| planned().position(|step| step.name == earlier.name && earlier.has_own_name()))
    }

    /// Returns the release's own builds, and the live ones of the other components that its steps must put back.
    fn builds_for(
        &self,
        receipt: &Receipt,
        target: &Environment,
        releases: &[LiveRelease],
    ) -> BTreeMap<String, Digest> {
        let names_of =
            |holder: &Receipt| BTreeSet::from_iter(holder.deployed_builds().map(|build| build.step.name.clone()));
        let put_back = self.components_to_put_back();
        let is_served = |name: &String| target.deploy.iter().any(|step| step.serves(name));
        let mut served = Vec::from_iter(self.state.all_verified().filter(|(name, _)| is_served(name)));
        served.sort_by_key(|(_, live)| live.order());
        let mut builds = BTreeMap::new();
        for (component, live) in served {
            match &live.release.version {
                Some(version) => {
                    // An image is of use only to a component's own steps.
                    let needs_images = put_back.contains(component) || live.release.digest == receipt.digest;
                    let needed = version.builds.iter().filter(|(_, build)| needs_images || !build.is_image());
                    builds.extend(needed.map(|(name, build)| (name.clone(), build.release.clone())));
                }
                // Format 1 does not say which builds served a component, so it gets all of its release's.
                None => {
                    let holders = releases.iter().filter(|earlier| earlier.receipt.digest == live.release.digest);
                    let names = holders.flat_map(|earlier| names_of(&earlier.receipt));
                    builds.extend(names.map(|name| (name, live.release.digest.clone())));
                }
            }
        }
        let own = names_of(receipt);
        for (_, holder) in builds.iter_mut().filter(|(name, _)| own.contains(*name)) {
            *holder = receipt.digest.clone();
        }
        builds
    }
}
