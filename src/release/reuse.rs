//! Promotion and restore: releases whose built files are those of an earlier receipt.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use jiff::{SignedDuration, Timestamp};

use super::{Site, earlier};
use crate::config::{Config, Need, Promotion, applies, same_name};
use crate::evidence::{BuildResult, Deployed, Intent, OrFail, Outcome, Reason, Result, short};
use crate::ledger::{Ledger, View};
use crate::stages::checks;

pub(super) struct Source {
    pub(super) intent: Intent,
    pub(super) commit: String,
    /// By component: what was live once the receipt had been written.
    live: BTreeMap<String, Deployed>,
}

impl Source {
    /// The release that lets this tree into an environment that `requires` another.
    pub(super) async fn promotion(ledger: &Ledger, view: &View, promotion: &Promotion, tree: &str) -> Result<Self> {
        let first = &promotion.environment;
        let Some(deploy) = ledger.latest_deploy_of(view, first, tree).await? else {
            return Err(Reason::PromotionMissing.because(format!(
                "This content (git tree {}) has never been deployed to `{first}`, and it must go to `{first}` first. \
                 A merge changes the tree when the base has moved on; release the branch as it is now to `{first}`.",
                short(tree)
            )));
        };
        let receipt = match deploy.receipt {
            Some(receipt) if receipt.outcome == Outcome::Released => receipt,
            other => {
                let ended = other.map_or("has not ended".into(), |receipt| format!("ended `{}`", receipt.outcome));
                let message =
                    format!("The latest deploy of this content to `{first}` {ended}. Release it to `{first}` first.");
                return Err(Reason::PromotionFailed.because(message));
            }
        };
        let soak = SignedDuration::from_mins(promotion.soak_minutes.into());
        // Two runners' clocks may differ by a little, which must not matter when no soak is asked for.
        let soaked = Timestamp::now().duration_since(receipt.ended_at).max(SignedDuration::ZERO);
        if soaked < soak {
            return Err(Reason::PromotionSoaking.because(format!(
                "This content must stay in `{first}` for {} minutes first. Re-run all jobs in {} minutes.",
                promotion.soak_minutes,
                (soak - soaked).as_mins() + 1
            )));
        }
        let intent =
            Intent::Promote { environment: first.clone(), digest: receipt.digest.clone(), receipt: deploy.entry.hash };
        Ok(Self { intent, live: receipt.after(), commit: receipt.subject.commit })
    }

    /// `wanted` is a release's digest, whole or its first twelve digits.
    pub(super) async fn restore(ledger: &Ledger, view: &View, environment: &str, wanted: &str) -> Result<Self> {
        let invalid = |cause: String| {
            let fix = format!(
                "Give the digest of a `released` receipt from `release-sentinel ledger log --environment {environment}`."
            );
            Err(Reason::RestoreInvalid.because(format!("`restore` names {cause}. {fix}")))
        };
        let wanted = wanted.to_lowercase();
        let is_digest = matches!(wanted.len(), 12 | 64) && wanted.bytes().all(|digit| digit.is_ascii_hexdigit());
        let found = if is_digest { ledger.find_receipt(view, &wanted).await? } else { None };
        match found {
            None => invalid(format!("`{wanted}`, which the ledger has no receipt for")),
            Some((_, receipt)) if !same_name(&receipt.subject.environment, environment) => {
                invalid(format!("a release to `{}`", receipt.subject.environment))
            }
            Some((_, receipt)) if receipt.outcome != Outcome::Released => {
                invalid(format!("a release that ended `{}`", receipt.outcome))
            }
            Some((entry, receipt)) => {
                let intent = Intent::Restore { digest: receipt.digest.clone(), receipt: entry.hash };
                Ok(Self { intent, live: receipt.after(), commit: receipt.subject.commit })
            }
        }
    }

    /// For each build that a release of `components` needs, the newest release that made it.
    fn origins<'a>(&self, config: &'a Config, components: &[String]) -> Result<Vec<(&'a str, &Deployed)>> {
        let needed = checks::selection(config, components);
        let builds = config.builds.iter().filter(|(name, _)| needed.contains(&Need::Build((*name).clone())));
        let origins = builds.map(|(name, build)| {
            let makers =
                self.live.iter().filter(|(component, _)| applies(&build.components, std::slice::from_ref(component)));
            let newest = makers.map(|(_, release)| release).max_by_key(|release| release.at);
            let never = || {
                format!(
                    "The earlier release never made the build `{name}`, and nothing is rebuilt. Plan a new release."
                )
            };
            Ok((name.as_str(), newest.ok_or_else(|| Reason::EarlierBuildUnavailable.because(never()))?))
        });
        origins.collect()
    }

    /// Puts the earlier built files into this plan's handover, so that the plan stands alone.
    pub(super) async fn collect(
        &self,
        site: &Site,
        config: &Config,
        components: &[String],
    ) -> Result<Vec<BuildResult>> {
        let (mut fetched, mut reused) = (BTreeMap::new(), Vec::new());
        for (name, origin) in self.origins(config, components)? {
            let (handover, builds) = match fetched.entry(&origin.digest) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(earlier::fetch(site, origin).await?),
            };
            let made = builds
                .iter()
                .find(|build| build.step.name == name)
                .and_then(|build| Some((build, build.output.as_ref()?)));
            let (build, output) =
                made.ok_or_else(|| earlier::unavailable(origin, &format!("it had no build `{name}`")))?;
            tokio::fs::copy(handover.path_of(&output.archive.file)?, site.handover.path_of(&output.archive.file)?)
                .await
                .or_fail(Reason::IoFailed, "cannot copy an earlier build into the handover")?;
            let mut build = BuildResult { reused_from: Some(origin.digest.clone()), ..build.clone() };
            // The log stays with the run that made the build.
            build.step.log = None;
            reused.push(build);
        }
        Ok(reused)
    }

    /// Holds a plan's built files against the receipts of the releases that they must come from.
    pub(super) async fn check_builds(
        &self,
        (ledger, view): (&Ledger, &View),
        config: &Config,
        components: &[String],
        builds: &[BuildResult],
    ) -> Result<()> {
        let hashes = |builds: &[BuildResult], name: &str| {
            let output = builds.iter().find(|build| build.step.name == name)?.output.as_ref()?;
            Some((output.archive.sha256.clone(), output.image_id.clone(), output.commit.clone()))
        };
        for (name, origin) in self.origins(config, components)? {
            let recorded = ledger.find_receipt(view, &origin.digest).await?.and_then(|(_, receipt)| receipt.plan);
            let expected = recorded.and_then(|plan| hashes(&plan.builds, name));
            if expected.is_none() || expected != hashes(builds, name) {
                return Err(Reason::BuildDiffers.because(format!(
                    "The plan's build `{name}` is not the one that release {} deployed. Re-run all jobs.",
                    short(&origin.digest)
                )));
            }
        }
        Ok(())
    }
}
