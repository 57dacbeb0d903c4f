//! Promotion and restore: releases whose built files are those of an earlier receipt.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use jiff::{SignedDuration, Timestamp};

use super::previous;
use crate::config::{Config, Need, Promotion, applies};
use crate::evidence::{BuildResult, Deployed, EnvironmentName, Intent, OrFail, Outcome, Reason, Result, short};
use crate::ledger::{Ledger, View};
use crate::release::actions::JobContext;
use crate::release::restore::RestorePoint;
use crate::stages::checks;

/// The earlier release whose built files a promotion or a restore deploys.
pub struct BuildSource {
    pub intent: Intent,
    /// By component: what was live once the receipt had been written.
    live: BTreeMap<String, Deployed>,
}

impl BuildSource {
    /// The release that lets this tree into an environment that `requires` another.
    pub async fn promotion(ledger: &Ledger, view: &View, promotion: &Promotion, tree: &str) -> Result<Self> {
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
        let intent = Intent::Promote {
            environment: EnvironmentName::new(first),
            digest: receipt.digest.clone(),
            receipt: deploy.entry.hash,
        };
        Ok(Self { intent, live: receipt.after() })
    }

    /// Takes the built files that were live after the release which a restore goes back to.
    pub fn restore(point: &RestorePoint) -> Self {
        Self { intent: point.intent(), live: point.receipt.after() }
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
    pub async fn collect(
        &self,
        context: &JobContext,
        config: &Config,
        components: &[String],
    ) -> Result<Vec<BuildResult>> {
        let (mut fetched, mut reused) = (BTreeMap::new(), Vec::new());
        for (name, origin) in self.origins(config, components)? {
            let (handover, builds) = match fetched.entry(&origin.digest) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(previous::fetch(context, origin).await?),
            };
            let made = builds
                .iter()
                .find(|build| build.step.name == name)
                .and_then(|build| Some((build, build.output.as_ref()?)));
            let (build, output) =
                made.ok_or_else(|| previous::unavailable(origin, &format!("it had no build `{name}`")))?;
            tokio::fs::copy(handover.path_of(&output.archive.file)?, context.handover.path_of(&output.archive.file)?)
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
    pub async fn check_builds(
        &self,
        ledger: &Ledger,
        view: &View,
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
