//! Containment: what must not change reads the same after the deploy as before.

use std::time::Instant;

use super::probe::Prober;
use super::{Finding, conclude, unconfigured};
use crate::config::Dimension;
use crate::evidence::{DimensionResult, Reason, Result};
use crate::stages::deploy::{Limit, Rollout};
use crate::step::Values;
use crate::support::sha256_hex;

#[derive(Default)]
pub(in crate::stages::deploy) struct Baseline {
    /// As they were before the deploy, so that every reading asks the same question.
    values: Values,
    /// One for each probe.
    hashes: Vec<String>,
}

impl Baseline {
    pub(in crate::stages::deploy) async fn read(rollout: &Rollout, limit: &Limit) -> Result<Self> {
        let unreadable = |cause: String| {
            Reason::ContainmentFailed.because(format!(
                "Nothing was deployed, because what must not change could not be read first: {}. Repair it or the \
                 containment probe, and re-run all jobs.",
                rollout.runner.console().masked(&cause)
            ))
        };
        let mut hashes = Vec::new();
        for prober in Prober::all(rollout, Dimension::Containment, &rollout.values).map_err(unreadable)? {
            let prober = prober.during("before");
            hashes.push(hash(&prober, limit).await.map_err(unreadable)?);
        }
        Ok(Self { values: rollout.values.clone(), hashes })
    }

    /// `rollout` is the one that the baseline was read with.
    pub(in crate::stages::deploy) async fn compare(
        &self,
        rollout: &Rollout,
        occasion: &str,
        limit: &Limit,
    ) -> DimensionResult {
        if !rollout.target.verify.contains_key(&Dimension::Containment) {
            return unconfigured(Dimension::Containment);
        }
        let start = Instant::now();
        let (found, probers) = match Prober::all(rollout, Dimension::Containment, &self.values) {
            Ok(probers) => {
                let probers: Vec<_> = probers.into_iter().map(|prober| prober.during(occasion)).collect();
                (self.compare_all(&probers, limit).await, probers)
            }
            Err(cause) => (Err(cause), Vec::new()),
        };
        conclude(Dimension::Containment, found, &probers, start, rollout, limit)
    }

    async fn compare_all(&self, probers: &[Prober<'_>], limit: &Limit) -> Finding {
        let mut found = Vec::new();
        for (index, prober) in probers.iter().enumerate() {
            found.push(prober.labelled(match self.hashes.get(index) == Some(&hash(prober, limit).await?) {
                true => Ok("reads as it did before the deploy".into()),
                false => Err("does not read as it did before the deploy".into()),
            })?);
        }
        Ok(found.join("; "))
    }
}

/// Tries again only while nothing can be read: one different reading is a change.
async fn hash(prober: &Prober<'_>, limit: &Limit) -> Finding {
    prober.retry(limit, 1, |reading| Ok(sha256_hex(reading))).await.or_else(|cause| prober.labelled(Err(cause)))
}
