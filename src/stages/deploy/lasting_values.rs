//! Works out which components a captured value holds for, since a shared step can move them all to a new address.

use std::collections::BTreeSet;

use super::rollout::Rollout;
use crate::config::DeployStep;
use crate::evidence::Capture;
use crate::step::Values;

impl Rollout {
    /// Returns the values that `steps` have captured and that the receipt may keep. Those are the ones named in `kept`, and
    /// any that a component's address uses.
    ///
    /// `following` holds this release's steps. In a rollback it also holds the steps of the newer releases, which run next.
    pub(super) fn captures_of<'a>(
        &self,
        steps: impl Iterator<Item = &'a DeployStep>,
        kept: &Values,
        following: &[&DeployStep],
    ) -> Vec<Capture> {
        let withheld = self.withheld_values();
        let value_of = |name: &String| {
            let value = self.values.get(name)?;
            let is_address = self.whole_environment().is_some_and(|whole| whole.shows_in_address(name, value));
            let is_kept = is_address || (kept.contains_key(name) && !withheld.contains_key(name));
            let has_no_secret = self.runner.console().recordable(value) == *value;
            (is_kept && has_no_secret).then(|| (name.clone(), value.clone()))
        };
        let capture_of = |step: &DeployStep| Capture {
            components: self.components_moved_by(step, following),
            values: step.captured_names().filter_map(value_of).collect(),
        };
        steps.map(capture_of).filter(|capture| !capture.values.is_empty()).collect()
    }

    /// Takes the values that have been captured for this release's components, the newest last.
    pub(super) fn take_captures(&mut self, captures: &[Capture]) {
        let own = &self.candidate.components;
        for capture in captures.iter().filter(|capture| capture.components.iter().any(|name| own.contains(name))) {
            self.values.extend(capture.values.clone());
        }
        self.resolve_url();
    }

    /// Lists the components for which a step's newly captured values replace the older ones.
    ///
    /// A component keeps its older values if one of its later steps does not run this time, because that step's files are
    /// still at the older address. `following` holds the steps that do run.
    fn components_moved_by(&self, step: &DeployStep, following: &[&DeployStep]) -> Vec<String> {
        let captures_the_same = |other: &DeployStep| other.captured_names().eq(step.captured_names());
        let all_steps = self.whole_environment().map_or(&[][..], |whole| &whole.deploy);
        let later_steps = all_steps.iter().skip_while(|other| !captures_the_same(other)).skip(1);
        let runs = |later: &DeployStep| following.iter().any(|other| other.components == later.components);
        let not_run = Vec::from_iter(later_steps.filter(|later| !runs(later)));
        let is_moved = |name: &&String| step.serves(name) && !not_run.iter().any(|later| later.serves(name));
        let components = BTreeSet::from_iter(self.config.components.keys().chain(&self.candidate.components));
        components.into_iter().filter(is_moved).cloned().collect()
    }
}
