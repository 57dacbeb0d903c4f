//! Whether components can be promoted from the environment that another `requires`, and with which built files.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::goal::{Goal, WantedComponent};
use super::values;
use crate::config::{Config, Promotion};
use crate::evidence::{EnvironmentName, Failure, Intent, LiveBuild, Reason, Result};
use crate::ledger::{Trial, Verified};
use crate::report::count;

/// What became of today's source and builds of each component in the required environment. One that was never deployed
/// there is absent.
pub(super) type Trials = BTreeMap<String, Trial>;

/// The environment that must come first, and what it has tried.
pub(super) struct FirstEnvironment<'a> {
    pub(super) promotion: &'a Promotion,
    /// What that environment would hold if it released the same commit.
    pub(super) goal: &'a Goal,
    pub(super) trials: &'a Trials,
}

impl FirstEnvironment<'_> {
    /// Has `goal` take its built files from this environment, and marks the components that cannot be promoted.
    pub(super) fn promote(&self, goal: &mut Goal, config: &Config, now: Timestamp) {
        let is_promoted = |build: &String| {
            !config.builds[build].per_environment
                && self.goal.components.values().any(|first| first.builds.contains(build))
        };
        let mut makers = BTreeMap::new();
        for build in goal.inputs.keys().filter(|build| is_promoted(build)) {
            if let Some((release, output)) = self.newest_output(build) {
                goal.reused.insert(build.clone(), output.clone());
                makers.insert(build.clone(), release);
            }
        }
        for (name, wanted) in &mut goal.components {
            let mut check = || {
                // Both the component and each of its promoted builds need a verified release in the first environment.
                let mut releases = Vec::from_iter(self.release_of(name, wanted)?);
                wanted.earlier_builds =
                    releases.iter().flat_map(|it| it.release.version.clone()).flat_map(|it| it.builds).collect();
                for version in releases.iter().filter_map(|it| it.release.version.as_ref()) {
                    wanted.other_values =
                        values::not_promoted(&wanted.recipe, &version.recipe, &self.promotion.environment);
                }
                for build in wanted.builds.iter().filter(|build| is_promoted(build)) {
                    releases.push(makers.get(build).ok_or_else(|| self.never_built(build))?);
                }
                let newest = releases.iter().max_by_key(|release| release.order());
                wanted.promoted_by = newest.map(|release| (release.order(), self.intent(release)));
                releases.iter().try_for_each(|release| self.check_soaked(name, release, now))
            };
            wanted.obstacle = check().err();
        }
    }

    /// Returns the release that let a component's source and builds into the first environment, if that deploys it.
    fn release_of(&self, name: &str, wanted: &WantedComponent) -> Result<Option<&Verified>> {
        let Some(first_wanted) = self.goal.components.get(name) else { return Ok(None) };
        let first = &self.promotion.environment;
        let fix = format!("Release this commit to `{first}` first; if nothing differs there, use `redeploy: true`.");
        let failed = |what: &str| Err(Reason::PromotionFailed.because(format!("In `{first}`, `{name}` {what}. {fix}")));
        let release = match self.trials.get(name) {
            None => {
                return Err(Reason::PromotionMissing.because(format!(
                    "`{name}` has never been released to `{first}` with these files and the builds as they are \
                     defined now, and it must go \
                     to `{first}` first. Release the branch as it is now to `{first}`."
                )));
            }
            Some(Trial::Deploying) => return failed("is being deployed with this source, and that has not ended"),
            Some(Trial::Failed) => return failed("failed the last time that this source was deployed"),
            Some(Trial::RestoredAway) => return failed("had this source until a restore took it out"),
            Some(Trial::Released(release)) => release,
        };
        // A step that both environments have is there to be tried in the first one, as a migration is.
        let ran = release.release.version.as_ref().map_or(&[][..], |version| &version.recipe.steps);
        let is_untried = |step: &String| wanted.recipe.steps.contains(step) && !ran.contains(step);
        if first_wanted.recipe.steps.iter().any(is_untried) {
            return Err(Reason::PromotionMissing.because(format!(
                "`{name}` has a deploy step that `{first}` has too and has not run with this source, so it must go to \
                 `{first}` first. Release the branch as it is now to `{first}`."
            )));
        }
        Ok(Some(release))
    }

    /// Finds the newest verified output of a build that was made from today's source of every component that it serves.
    fn newest_output(&self, build: &String) -> Option<(&Verified, &LiveBuild)> {
        let output_for = |component: &String| {
            let Trial::Released(release) = self.trials.get(component)? else { return None };
            Some((&**release, release.release.version.as_ref()?.builds.get(build)?))
        };
        let all_served_have = |output: &LiveBuild| {
            let mut served = self.goal.components.iter().filter(|(_, wanted)| wanted.builds.contains(build));
            served.all(|(name, _)| output_for(name).is_some_and(|(_, theirs)| theirs.output == output.output))
        };
        let is_own = |release: &Verified, output: &LiveBuild| output.release == release.release.digest;
        // A shared step deploys a component's builds again, under another release. That release may have made the build
        // anew, so its output counts only if every component that the build serves was verified with that very output.
        let outputs = self.trials.keys().filter_map(output_for).filter(|(release, output)| {
            Some(&output.inputs) == self.goal.inputs.get(build) && (is_own(release, output) || all_served_have(output))
        });
        outputs.max_by_key(|(release, output)| (is_own(release, output), release.order()))
    }

    fn check_soaked(&self, component: &str, release: &Verified, now: Timestamp) -> Result<()> {
        let Promotion { environment: first, soak_minutes } = self.promotion;
        let lacking = SignedDuration::from_mins((*soak_minutes).into()) - release.time_live(now);
        if lacking <= SignedDuration::ZERO {
            return Ok(());
        }
        let minutes = |number: i64| count(number.try_into().unwrap_or(usize::MAX), "minute");
        let required = minutes((*soak_minutes).into());
        let fix = if release.is_soaking() {
            format!("Re-run all jobs in {}.", minutes(lacking.as_mins() + 1))
        } else {
            format!("It is no longer live there, so release it to `{first}` again.")
        };
        let message = format!("This version of `{component}` must stay in `{first}` for {required} first. {fix}");
        Err(Reason::PromotionSoaking.because(message))
    }

    fn never_built(&self, build: &str) -> Failure {
        let first = &self.promotion.environment;
        Reason::PromotionMissing.because(format!(
            "The build `{build}` must go to `{first}` first. The ledger's latest record of this source there has no \
             verified output of that build with the same values and tag. Release this commit or tag to `{first}`; if \
             nothing differs, use `redeploy: true`."
        ))
    }

    fn intent(&self, release: &Verified) -> Intent {
        Intent::Promote {
            environment: EnvironmentName::new(&self.promotion.environment),
            digest: release.release.digest.clone(),
            receipt: release.receipt.hash.clone(),
        }
    }
}
