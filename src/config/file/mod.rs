//! The file as it is written: flat structs that keep line numbers and the spelling of numbers.

#[macro_use]
mod step;
mod artifact;
mod changes;
mod environment;
mod gate;
mod probe;
mod teardown;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::checkout::{CheckoutFile, CheckoutSettings};
use super::yaml::{self, Converted};
use super::{
    Agent, AgentFile, Component, Config, DEFAULT_COMPONENT, Environment, Globs, LedgerLocation, Need, Policy,
    RefPatterns, Registry, StoreSetting, inside_path,
};
use environment::EnvironmentFile;
use gate::{BuildFile, GateFile, Unlinked};

/// The configuration of release-sentinel. In GitHub Actions it is read from the default branch.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "release-sentinel configuration")]
pub(super) struct ConfigFile {
    /// The format of this file, which is 1.
    #[schemars(with = "yaml::Scalar", extend("enum" = [1, "1"]))]
    version: String,
    /// Branches whose changes may be released, by name or by pattern. The default is the default branch.
    release_from: Option<Vec<String>>,
    /// Tags that may be released, by name or by pattern. A tag's commit must be on a `release_from` branch.
    release_tags: Option<Vec<String>>,
    /// What the workflow may pass in through the `values` input: each name, with a regular expression for the whole value.
    #[schemars(with = "Option<BTreeMap<String, yaml::Scalar>>")]
    values: Option<BTreeMap<String, String>>,
    /// Paths whose changes need no release. Policy still sees them.
    #[serde(default, deserialize_with = "Globs::exempting")]
    ignore: Globs,
    /// The parts of the repository. The default is one component that owns every path.
    components: Option<IndexMap<String, Component>>,
    /// What blocks a release, and what the reviewer is shown first.
    policy: Option<Policy>,
    /// What the checkout adds to the committed files: submodules, Git LFS content and line endings.
    checkout: Option<Converted<CheckoutFile, CheckoutSettings>>,
    /// What must pass before anyone is asked to approve.
    gates: Option<IndexMap<String, Converted<GateFile, Unlinked<super::Gate>>>>,
    /// What is built, once, before approval.
    builds: Option<IndexMap<String, Converted<BuildFile, Unlinked<super::Build>>>>,
    /// The targets, named as the GitHub environments are.
    environments: IndexMap<String, Converted<EnvironmentFile, Environment>>,
    /// Credentials for private image registries, by host.
    registries: Option<BTreeMap<String, Registry>>,
    /// The registry repository that keeps released builds, or `none`. On github.com the default is the repository's own
    /// space in GitHub's registry.
    store: Option<String>,
    /// Where the record of every release is kept.
    ledger: Option<LedgerLocation>,
    /// The model that may drive a release, and the interventions that bind every driver.
    agent: Option<Converted<AgentFile, Agent>>,
}

impl TryFrom<ConfigFile> for Config {
    type Error = String;

    fn try_from(file: ConfigFile) -> Result<Self, String> {
        if file.version != "1" {
            return Err(format!(
                "`version` is {:?}, and this release-sentinel reads version 1; write `version: 1`, or upgrade it",
                file.version
            ));
        }
        let mut components = file.components.unwrap_or_default();
        if components.is_empty() {
            components.insert(DEFAULT_COMPONENT.into(), Component { paths: Globs::new(["**"])?, needs: Vec::new() });
        }
        let mut ledger = file.ledger.unwrap_or_default();
        ledger.path = inside_path("ledger.path", &ledger.path)?;
        if ledger.path == "." {
            return Err("`ledger.path` must name a folder, such as `ledger`".into());
        }

        let (gates, builds) = (file.gates.unwrap_or_default(), file.builds.unwrap_or_default());
        let known: Vec<Need> =
            gates.keys().cloned().map(Need::Gate).chain(builds.keys().cloned().map(Need::Build)).collect();
        let gates = gates.into_iter().map(|(name, gate)| {
            let Unlinked { mut value, needs } = gate.0;
            value.needs = link(&Need::Gate(name.clone()), &needs, &known)?;
            Ok((name, value))
        });
        let builds = builds.into_iter().map(|(name, build)| {
            let Unlinked { mut value, needs } = build.0;
            value.needs = link(&Need::Build(name.clone()), &needs, &known)?;
            Ok((name, value))
        });
        let checkout = file.checkout.map(|checkout| checkout.0).unwrap_or_default();
        let environments = file
            .environments
            .into_iter()
            .map(|(name, environment)| (name, Environment { checkout: checkout.contents, ..environment.0 }));
        Ok(Self {
            release_from: RefPatterns::read("release_from", file.release_from)?,
            release_tags: RefPatterns::read("release_tags", file.release_tags)?,
            values: super::values::read(file.values.unwrap_or_default())?,
            ignore: file.ignore,
            release_files: Default::default(),
            components,
            policy: file.policy.unwrap_or_default(),
            gates: gates.collect::<Result<_, String>>()?,
            builds: builds.collect::<Result<_, String>>()?,
            environments: environments.collect(),
            registries: file.registries.unwrap_or_default(),
            store: StoreSetting::read(file.store)?,
            checkout,
            ledger,
            agent: file.agent.map(|agent| agent.0).unwrap_or_default(),
        })
    }
}

/// Says for each name in `needs` whether it is a gate or a build.
fn link(owner: &Need, needs: &[String], known: &[Need]) -> Result<Vec<Need>, String> {
    let resolve = |name: &String| {
        let named: Vec<&Need> = known.iter().filter(|need| need.name() == name).collect();
        match named[..] {
            [] => Err(super::references::unknown("gate or build", name, known.iter().map(Need::name))),
            [only] => Ok(only.clone()),
            [first, second] if first == owner => Ok(second.clone()),
            [first, second] if second == owner => Ok(first.clone()),
            _ => Err(format!("`{name}` is both a gate and a build; rename one of them")),
        }
    };
    needs.iter().map(resolve).collect::<Result<_, _>>().map_err(|cause| format!("{owner}.needs: {cause}"))
}
