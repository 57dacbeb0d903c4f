//! Which parts of the configuration a change adds or alters.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Proposal;
use crate::config::{Config, Environment, Need, same_name};
use crate::stages::checks::needs_of;

impl Proposal {
    /// Tells whether the change edits one part of the configuration.
    ///
    /// A part that only the default branch has edited since, or that the default branch has edited in the same way, is
    /// not the change's doing.
    pub(super) fn edits(&self, part: impl Fn(&Config) -> Value) -> bool {
        let Ok(own) = &self.own else { return false };
        let proposed = part(&own.config);
        self.start.iter().chain(&self.merged).all(|other| part(other) != proposed)
    }

    /// Tells whether the change adds, alters or removes this gate or build.
    pub(super) fn alters(&self, id: &Need) -> bool {
        self.edits(|config| match id {
            Need::Gate(name) => json!(config.gates.get(name)),
            Need::Build(name) => json!(config.builds.get(name)),
        })
    }

    /// Returns this run's environment in the change's own copy, if the change edits its deploy steps or probes.
    pub(in crate::release) fn altered_target(&self) -> Option<&Environment> {
        let (_, target) = self.own.as_ref().ok()?.config.environment(&self.environment)?;
        self.alters_steps_of(&self.environment).then_some(target)
    }

    /// Tells whether the change edits an environment's deploy steps or probes.
    pub(super) fn alters_steps_of(&self, name: &str) -> bool {
        self.edits(|config| json!(config.environment(name).map(|(_, it)| (&it.changes, &it.deploy, &it.verify))))
    }

    pub(in crate::release) fn moves_ledger(&self) -> bool {
        self.edits(|config| json!(config.ledger))
    }

    /// Tells whether the change edits anything that could stop a release to this run's environment under the merged
    /// copy. A comment, a new gate or build, and another environment cannot.
    pub(in crate::release) fn may_be_a_repair(&self) -> bool {
        let Some(merged) = &self.merged else { return true };
        let in_the_way = |config: &Config| {
            let mut config = config.clone();
            config.gates.retain(|name, _| merged.gates.contains_key(name));
            config.builds.retain(|name, _| merged.builds.contains_key(name));
            config.environments.retain(|name, _| same_name(name, &self.environment));
            json!(config)
        };
        self.edits_policy_file || self.edits(in_the_way)
    }

    /// Returns the gates and builds of the own copy that must be tried: those that the change adds or alters, those
    /// that take the output of such a build, and the builds whose outputs all these need.
    pub(in crate::release) fn steps_to_try(&self) -> BTreeSet<Need> {
        let Ok(own) = &self.own else { return BTreeSet::new() };
        let own = &own.config;
        let gates = own.gates.keys().cloned().map(Need::Gate);
        let all: Vec<Need> = gates.chain(own.builds.keys().cloned().map(Need::Build)).collect();
        let mut chosen: BTreeSet<Need> = all.iter().filter(|id| self.alters(id)).cloned().collect();
        add_reached(&mut chosen, |build| {
            Vec::from_iter(all.iter().filter(|id| takes_output_of(own, id, build)).cloned())
        });
        add_reached(&mut chosen, |id| {
            needs_of(own, id).iter().filter(|need| takes_output_of(own, id, need)).cloned().collect()
        });
        chosen
    }
}

/// Tells whether `need` is a build whose output the step `id` is given.
fn takes_output_of(config: &Config, id: &Need, need: &Need) -> bool {
    matches!(need, Need::Build(_)) && needs_of(config, id).contains(need)
}

/// Adds every step that can be reached from the chosen ones by `next`.
fn add_reached(chosen: &mut BTreeSet<Need>, next: impl Fn(&Need) -> Vec<Need>) {
    let mut waiting = Vec::from_iter(chosen.iter().cloned());
    while let Some(id) = waiting.pop() {
        waiting.extend(next(&id).into_iter().filter(|reached| chosen.insert(reached.clone())));
    }
}
