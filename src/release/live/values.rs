//! The part that a plan's values have in a component's recipe, in a promotion and in a restore.

use std::collections::{BTreeMap, BTreeSet};
use std::slice;

use super::recipe::steps_of;
use crate::config::{Config, DeployAction, Environment, applies, names_in};
use crate::evidence::{Deployed, Finding, Receipt, Recipe, Verdict};
use crate::step::Values;

/// Returns those of the given values that a component's builds and deploy steps get.
pub(super) fn of_component(
    config: &Config,
    environment: &Environment,
    component: &String,
    builds: &BTreeSet<String>,
    given: &Values,
) -> Values {
    if given.is_empty() {
        return Values::new();
    }
    let builds = Vec::from_iter(builds.iter().map(|name| &config.builds[name]));
    let steps = Vec::from_iter(steps_of(environment, component));
    // A `changes` step can leave the very file that a deploy step applies, and a teardown takes its values from here.
    let changes = environment.changes.iter().filter(|step| applies(&step.components, slice::from_ref(component)));
    let named = names_in(&(builds, &steps, Vec::from_iter(changes), &environment.teardown));
    // The workflow's own steps are told every value of the environment.
    let is_external = steps.iter().any(|step| matches!(step.action, DeployAction::External { .. }));
    let is_shared = |name: &String| environment.values.get(name).is_some_and(|value| value.is_shared || is_external);
    let mut values = given.clone();
    values.retain(|name, _| named.contains(name) || is_shared(name));
    values
}

/// Returns those of the given values that a build names.
pub(super) fn of_build(config: &Config, build: &str, given: &Values) -> Values {
    let mut values = given.clone();
    if !values.is_empty() {
        let named = names_in(&config.builds.get(build));
        values.retain(|name, _| named.contains(name));
    }
    values
}

/// Tells whether a wanted value differs from the live one. A value that a run was not given asks for no release.
pub(super) fn differ(wanted: &Recipe, live: &Recipe) -> bool {
    wanted.values.iter().any(|(name, text)| live.values.get(name) != Some(text))
}

/// Returns a finding for each value that the required environment `first` released otherwise.
///
/// A region is meant to differ and an image's digest is not, and only a person can tell which this is.
pub(super) fn not_promoted(wanted: &Recipe, tried: &Recipe, first: &str) -> Vec<Finding> {
    let finding = |(name, text): (&String, &String)| {
        let earlier = tried.values.get(name).filter(|earlier| *earlier != text)?;
        Some(Finding::new(
            "value_not_promoted",
            Verdict::Review,
            format!("The value `{name}` is not the one that was released to `{first}`, which was `{earlier}`."),
            "Approve only if it is meant to differ between the environments. Otherwise start a new run with that \
             value.",
        ))
    };
    wanted.values.iter().filter_map(finding).collect()
}

/// Returns the values that were live, given the components' releases and their receipts, oldest first.
pub(super) fn restored(live: &BTreeMap<String, Deployed>, receipts: &[Receipt]) -> Values {
    // The receipts add the values that only probes used.
    let mut values: Values = receipts.iter().flat_map(Receipt::given_values).collect();
    let mut releases = Vec::from_iter(live.values());
    releases.sort_by_key(|release| release.started);
    for version in releases.into_iter().filter_map(|release| release.version.as_ref()) {
        values.extend(version.recipe.values.clone());
    }
    values
}
