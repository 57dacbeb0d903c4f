//! Works out which probe of which release speaks for each component, as a pure function of the ledger.
//!
//! Components may be live from different releases. Each is held to the probes that its own release had. What several
//! share is as the newest of them left it, so only that release is held to a shared probe.

use std::collections::BTreeSet;

use crate::config::{DeployAction, DeployStep, Dimension, Probe, applies, template};
use crate::evidence::{CommitId, Digest, EntryRef, Reason, Receipt, Result};
use crate::ledger::EnvironmentState;
use crate::step::Values;

/// The dimensions that are watched. The others may change the target, take long, or need a reading from before a deploy.
const WATCHED: [Dimension; 3] = [Dimension::Identity, Dimension::Integrity, Dimension::Health];

/// A release that is the last verified one of some components.
pub(super) struct LiveRelease {
    pub(super) entry: EntryRef,
    pub(super) receipt: Receipt,
    pub(super) components: Vec<String>,
}

/// How a check looks at the target.
pub(super) enum Look {
    Probe(Box<Probe>),
    /// It reads the folder at `path`, which a `directory` step filled from the release's folder `from`.
    Directory {
        path: String,
        from: String,
    },
}

/// One probe to ask, and what its answer is held to.
pub(super) struct Check<'a> {
    pub(super) name: String,
    pub(super) dimension: Dimension,
    pub(super) look: Look,
    pub(super) release: &'a LiveRelease,
    /// The components that the answer speaks for.
    pub(super) components: Vec<String>,
    /// The releases that may rightly have left what the probe sees, newest first. `release` is among them.
    accepted: Vec<&'a Receipt>,
    /// Whether a deploy that did not verify may have changed what the probe sees.
    pub(super) is_unsettled: bool,
}

/// One way in which a release can be looked at.
struct NamedLook {
    name: String,
    dimension: Dimension,
    /// The components that its probe or step lists.
    served: Vec<String>,
    look: Look,
}

/// Returns the checks of a target. `releases` are newest first.
pub(super) fn of<'a>(state: &EnvironmentState, releases: &'a [LiveRelease]) -> Result<Vec<Check<'a>>> {
    let unsettled = state.unsettled();
    let mut checks = Vec::new();
    let mut of_newer_releases = Vec::new();
    for release in releases {
        for NamedLook { name, dimension, served, look } in looks(&release.receipt)? {
            let serves_any = |components: &[String]| !components.is_empty() && applies(&served, components);
            if !serves_any(&release.components) || serves_any(&of_newer_releases) {
                continue;
            }
            let live = state.all_verified().map(|(component, _)| component.clone());
            let components = Vec::from_iter(live.filter(|component| serves_any(std::slice::from_ref(component))));
            let accepted = accepted_releases(state, releases, release, &components);
            checks.push(Check {
                name,
                dimension,
                look,
                release,
                components,
                accepted,
                is_unsettled: serves_any(&unsettled),
            });
        }
        of_newer_releases.extend(release.components.iter().cloned());
    }
    Ok(checks)
}

/// Returns each way in which a release can be looked at.
fn looks(receipt: &Receipt) -> Result<Vec<NamedLook>> {
    let Some(target) = &receipt.target else { return Ok(Vec::new()) };
    let unusable = |cause: String| {
        Reason::LedgerInvalid
            .because(format!("The probes of release {} cannot be used: {cause}", receipt.digest.short()))
    };
    let mut probes = target.probes().map_err(unusable)?;
    let mut looks = Vec::new();
    for dimension in WATCHED {
        for (index, probe) in probes.remove(&dimension).into_iter().flatten().enumerate() {
            let name = format!("{dimension} {}", index + 1);
            looks.push(NamedLook {
                name,
                dimension,
                served: probe.components.clone(),
                look: Look::Probe(Box::new(probe)),
            });
        }
    }
    for step in target.deploy_steps().map_err(unusable)? {
        if let DeployAction::Directory { path, from, .. } = step.action {
            let name = format!("integrity of {}", step.name);
            let look = Look::Directory { path, from };
            looks.push(NamedLook { name, dimension: Dimension::Integrity, served: step.components, look });
        }
    }
    Ok(looks)
}

/// Returns `own`, and each other release that has deployed one of the components since.
///
/// A newer release has if it ran a step that they share. An older one has if a rollback went back to it.
fn accepted_releases<'a>(
    state: &EnvironmentState,
    releases: &'a [LiveRelease],
    own: &LiveRelease,
    components: &[String],
) -> Vec<&'a Receipt> {
    let rolled_back_to = state.rolled_back_to(components, own.entry.sequence);
    let is_accepted = |release: &&LiveRelease| {
        let mut deployed = release.receipt.effect.iter().flat_map(|effect| effect.versions.keys());
        let is_newer = release.entry.sequence > own.entry.sequence;
        release.entry == own.entry
            || rolled_back_to.iter().any(|verified| verified.receipt == release.entry)
            || (is_newer && deployed.any(|component| components.contains(component)))
    };
    releases.iter().filter(is_accepted).map(|release| &release.receipt).collect()
}

impl Check<'_> {
    /// Returns the commits that the target may name: those of the releases, and those that their files were built from.
    pub(super) fn commits(&self) -> Vec<CommitId> {
        let mut commits = Vec::new();
        for receipt in &self.accepted {
            commits.push(receipt.subject.commit.clone());
            // A build that only a shared step took along is of another release, and its commit says nothing of this one.
            let planned = receipt.plan.iter().flat_map(|plan| &plan.components);
            let versions = planned.filter_map(|component| receipt.effect.as_ref()?.versions.get(&component.name));
            let own: BTreeSet<&String> = versions.flat_map(|version| version.builds.keys()).collect();
            let builds = receipt.deployed_builds().filter(|build| own.contains(&build.step.name));
            commits.extend(builds.filter_map(|build| Some(build.output.as_ref()?.commit.clone())));
        }
        commits
    }

    pub(super) fn digests(&self) -> Vec<Digest> {
        self.accepted.iter().map(|receipt| receipt.digest.clone()).collect()
    }

    /// Returns the hashes of the file lists that the target may match.
    pub(super) fn list_hashes(&self) -> Vec<&String> {
        let (from, receipts) = match &self.look {
            Look::Probe(probe) => (probe.from.as_ref(), self.accepted.clone()),
            // Only its own step fills such a folder, so there is no doubt whose files it holds.
            Look::Directory { from, .. } => (Some(from), vec![&self.release.receipt]),
        };
        let mut seen = BTreeSet::new();
        let hashes = receipts.into_iter().filter_map(|receipt| receipt.effect.as_ref()?.file_lists.get(from?));
        hashes.filter(|hash| seen.insert(*hash)).collect()
    }
}

impl LiveRelease {
    /// Returns the `$(NAME)` values that the release's probes had, as far as its receipt keeps them.
    pub(super) fn values(&self) -> Values {
        let Receipt { subject, digest, target, .. } = &self.receipt;
        let mut values = self.receipt.values();
        values.extend(self.receipt.given_values());
        values.extend(subject.values());
        values.insert(template::DIGEST.into(), digest.to_string());
        let url = target.as_ref().and_then(|target| template::expand(target.url()?, |name| values.get(name)).ok());
        values.extend(url.map(|url| (template::URL.into(), url)));
        values
    }

    /// Returns a value that one of the release's steps captured and that its receipt does not keep, if there is one.
    pub(super) fn lost_capture(&self) -> Option<String> {
        let kept = self.receipt.values();
        let steps = self.receipt.target.as_ref()?.deploy_steps().ok()?;
        let ran = steps.iter().filter(|step| applies(&step.components, &self.components));
        ran.flat_map(DeployStep::captured_names).find(|name| !kept.contains_key(*name)).cloned()
    }
}
