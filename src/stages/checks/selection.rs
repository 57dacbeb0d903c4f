//! Which gates and builds a release of some components needs.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::{Config, Need, applies};

/// What a release of `components` must run, `needs` included.
pub fn selection(config: &Config, components: &[String]) -> BTreeSet<Need> {
    explained(config, components).into_keys().collect()
}

/// The same, each with its reason.
pub(super) fn explained(config: &Config, components: &[String]) -> BTreeMap<Need, String> {
    let gates = config.gates.iter().map(|(name, gate)| (Need::Gate(name.clone()), &gate.components));
    let builds = config.builds.iter().map(|(name, build)| (Need::Build(name.clone()), &build.components));
    let mut selected = BTreeMap::new();
    for (id, limit) in gates.chain(builds).filter(|(_, limit)| applies(limit, components)) {
        let shared: Vec<&str> = limit.iter().filter(|name| components.contains(name)).map(String::as_str).collect();
        let why = if shared.is_empty() {
            "it runs for every release".into()
        } else {
            format!("the release includes {}", shared.join(", "))
        };
        selected.insert(id, why);
    }
    let mut pending: Vec<Need> = selected.keys().cloned().collect();
    while let Some(id) = pending.pop() {
        for need in needs_of(config, &id) {
            selected.entry(need.clone()).or_insert_with(|| {
                pending.push(need.clone());
                format!("{id} needs it")
            });
        }
    }
    selected
}

/// Returns what must pass before a gate or build starts.
pub fn needs_of<'a>(config: &'a Config, id: &Need) -> &'a [Need] {
    match id {
        Need::Gate(name) => config.gates.get(name).map_or(&[], |gate| &gate.needs),
        Need::Build(name) => config.builds.get(name).map_or(&[], |build| &build.needs),
    }
}
