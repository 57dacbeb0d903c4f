//! What the target must hold, given what the product has claimed. Each check returns the broken invariant as its error.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use super::SANDBOX;
use super::project::{Configuration, folders_of, source_of};
use super::target::{Deployed, Slot, Snapshot};
use crate::github::Files;
use crate::story::{ComponentStatus, World};

/// A release that `ledger status` has called live.
pub(super) struct Release {
    pub environment: String,
    pub digest: String,
    /// The components that it made live.
    components: Vec<String>,
    /// Its environment just after it.
    left: Snapshot,
}

/// The configurations whose builds and steps a plan may use.
enum Recipe {
    /// The one that was merged when the plan was made.
    Exactly(Configuration),
    /// A restore may use today's steps or the restored release's own.
    AnyOf(Vec<Configuration>),
}

impl Recipe {
    fn configurations(&self) -> &[Configuration] {
        match self {
            Self::Exactly(configuration) => std::slice::from_ref(configuration),
            Self::AnyOf(configurations) => configurations,
        }
    }

    /// The slots of a component that a release by this recipe is sure to write.
    fn slots_of(&self, component: &str) -> Vec<Slot> {
        let is_written =
            |slot: &Slot| self.configurations().iter().all(|one| one.step_of(slot.folder, slot.part).is_some());
        Slot::all_of(folders_of(component)).filter(is_written).collect()
    }
}

/// Everything that the checks remember from one job to the next.
#[derive(Default)]
pub(super) struct Model {
    /// By the plan's digest.
    recipes: HashMap<String, Recipe>,
    /// Oldest first.
    pub releases: Vec<Release>,
    /// What `ledger status` said after the last job.
    pub status: Vec<ComponentStatus>,
}

impl Model {
    /// Notes the configuration that a plan was made under, and the release that it restores, if any.
    pub(super) fn note_plan(&mut self, digest: &str, today: &Configuration, restored: Option<&str>) {
        let recipe = match restored.and_then(|digest| self.recipes.get(digest)) {
            Some(earlier) => Recipe::AnyOf([earlier.configurations(), std::slice::from_ref(today)].concat()),
            None => Recipe::Exactly(today.clone()),
        };
        self.recipes.insert(digest.to_owned(), recipe);
    }

    /// Notes each release that the status calls live for the first time, with what is on the target now.
    pub(super) fn note_releases(&mut self, environment: &str, target: &Snapshot) {
        let known = self.releases.len();
        for component in self.status.iter().filter(|component| component.environment == environment) {
            let Some(live) = component.live() else { continue };
            match self.releases.iter().position(|release| release.digest == live.digest) {
                Some(index) if index < known => {}
                Some(index) => self.releases[index].components.push(component.name.clone()),
                None => self.releases.push(Release {
                    environment: environment.to_owned(),
                    digest: live.digest.clone(),
                    components: vec![component.name.clone()],
                    left: target.clone(),
                }),
            }
        }
    }

    /// The first invariant: whatever `ledger status` calls live is on the target.
    pub(super) fn check_live(&self, world: &World, environment: &str, target: &Snapshot) -> Result<()> {
        for component in self.status.iter().filter(|component| component.environment == environment) {
            let Some(live) = component.live() else { continue };
            let files = world.github().files(&live.commit)?;
            self.check_component(&component.name, &live.digest, &files, target).with_context(|| {
                format!("LIVE: the ledger calls {} live in {environment} by {:.12}", component.name, live.digest)
            })?;
        }
        Ok(())
    }

    fn check_component(&self, component: &str, digest: &str, files: &Files, target: &Snapshot) -> Result<()> {
        let recipe = self.recipe(digest)?;
        let mut steps = Slot::all_of(folders_of(component));
        let is_served =
            steps.any(|slot| recipe.configurations().iter().any(|one| one.step_of(slot.folder, slot.part).is_some()));
        ensure!(is_served, "no step of that release serves it");

        let since: Vec<_> = self.releases.iter().skip_while(|release| release.digest != digest).collect();
        for slot in recipe.slots_of(component) {
            let deployed = check_source(slot, target, files)?;
            if let Recipe::Exactly(configuration) = recipe {
                check_definitions(slot, deployed, configuration)?;
            }
            // A shared step of a later release may have deployed the same source again, from a newer build.
            let in_place = since.iter().filter(|release| release.environment == since[0].environment);
            let verified = in_place.filter_map(|release| release.left.get(&slot)).any(|left| left == deployed);
            ensure!(verified, "{slot} holds {deployed:?}, which neither that release nor a later one left there");
        }
        Ok(())
    }

    /// The second invariant: after `rolled_back`, whatever was live before the job is exactly as it was.
    pub(super) fn check_rollback(&self, environment: &str, before: &Snapshot, after: &Snapshot) -> Result<()> {
        for component in self.status.iter().filter(|component| component.environment == environment) {
            let Some(live) = component.live() else { continue };
            for slot in self.recipe(&live.digest)?.slots_of(&component.name) {
                let (was, is) = (before.get(&slot), after.get(&slot));
                ensure!(was == is, "ROLLED BACK: {slot} in {environment} held {was:?}, and now holds {is:?}");
            }
        }
        Ok(())
    }

    /// The third invariant: after a green verdict on a branch, the target has that commit's source, deployed by today's
    /// builds and steps. Where builds are promoted, they are ones that a release to the sandbox left there.
    pub(super) fn check_green(
        &self,
        environment: &str,
        target: &Snapshot,
        files: &Files,
        today: &Configuration,
    ) -> Result<()> {
        let recipe = Recipe::Exactly(today.clone());
        for slot in today.components.iter().flat_map(|component| recipe.slots_of(component)) {
            let deployed = check_source(slot, target, files)?;
            check_definitions(slot, deployed, today)?;
            if environment != SANDBOX {
                let in_sandbox = self.releases.iter().filter(|release| release.environment == SANDBOX);
                let mut builds = in_sandbox.flat_map(|release| release.left.values());
                ensure!(
                    builds.any(|left| left.stamp == deployed.stamp),
                    "{slot} holds a build that {SANDBOX} never had"
                );
            }
        }
        Ok(())
    }

    /// The third invariant, for a restore: the target has the source that it had after the restored release, and that
    /// release's very builds of the components that it made live.
    pub(super) fn check_restored(&self, digest: &str, target: &Snapshot, today: &Configuration) -> Result<()> {
        let release = self.releases.iter().find(|release| release.digest == digest).context("it was never live")?;
        let then = self.recipe(digest)?;
        let both = Recipe::AnyOf([then.configurations(), std::slice::from_ref(today)].concat());
        for slot in today.components.iter().flat_map(|component| both.slots_of(component)) {
            let Some(was) = release.left.get(&slot) else { continue };
            let is = deployed_in(slot, target)?;
            let is_its_own = release.components.iter().any(|component| folders_of(component).contains(&slot.folder));
            let is_back = was.source == is.source && (was.stamp == is.stamp || !is_its_own);
            ensure!(is_back, "{slot} held {was:?} after the restored release, and now holds {is:?}");
        }
        Ok(())
    }

    /// The fourth invariant: a release that makes a plan `already_released` left this source of the component on the
    /// target, by today's builds and steps.
    pub(super) fn check_released(
        &self,
        digest: &str,
        component: &str,
        files: &Files,
        today: &Configuration,
    ) -> Result<()> {
        let release = self.releases.iter().find(|release| release.digest == digest).context("it was never live")?;
        check_holds(&release.left, component, files, today)
    }

    fn recipe(&self, digest: &str) -> Result<&Recipe> {
        self.recipes.get(digest).context("no plan job gave out that digest")
    }
}

/// Fails unless a target holds a commit's source of a component, deployed by today's builds and steps.
pub(super) fn check_holds(target: &Snapshot, component: &str, files: &Files, today: &Configuration) -> Result<()> {
    let slots = Recipe::Exactly(today.clone()).slots_of(component);
    slots.into_iter().try_for_each(|slot| check_definitions(slot, check_source(slot, target, files)?, today))
}

fn deployed_in(slot: Slot, target: &Snapshot) -> Result<&Deployed> {
    target.get(&slot).with_context(|| format!("{slot} is damaged or missing"))
}

fn check_source<'a>(slot: Slot, target: &'a Snapshot, files: &Files) -> Result<&'a Deployed> {
    let (deployed, source) = (deployed_in(slot, target)?, source_of(files, slot.folder));
    ensure!(deployed.source == source, "{slot} holds the source {}, and the commit has {source}", deployed.source);
    Ok(deployed)
}

fn check_definitions(slot: Slot, deployed: &Deployed, configuration: &Configuration) -> Result<()> {
    let (Some(build), Some(step)) =
        (configuration.build_of(slot.folder), configuration.step_of(slot.folder, slot.part))
    else {
        bail!("the configuration has no build or step for {slot}");
    };
    ensure!(deployed.build == build, "{slot} was built by {}, and the configuration has {build}", deployed.build);
    ensure!(deployed.step == step, "{slot} was deployed by {}, and the configuration has {step}", deployed.step);
    Ok(())
}
