//! Verifies a deploy in six dimensions: identity, integrity, health, behaviour, stability and containment.

mod containment;
mod current;
mod download;
mod http;
mod identity;
mod integrity;
mod judgement;
mod marks;
mod patience;
mod probe;
mod redirects;
mod stability;

use std::time::Instant;

pub(super) use containment::Baseline;
pub(super) use http::variables;
use identity::Witness;
use judgement::Judgement;
use probe::Prober;

use super::{Limit, Rollout};
use crate::config::{Dimension, Environment};
use crate::evidence::{DimensionResult, DimensionStatus, StepRecord};

/// Checks the release in each dimension, in order, until one fails. Containment is left to [`Baseline::compare`].
pub(super) async fn release(rollout: &Rollout, limit: &Limit) -> Vec<DimensionResult> {
    let mut results: Vec<DimensionResult> = Vec::new();
    for dimension in Dimension::ALL.into_iter().filter(|dimension| *dimension != Dimension::Containment) {
        let is_automatic = dimension == Dimension::Integrity && integrity::directories(rollout).next().is_some();
        let failed = results.iter().find(|result| result.status == DimensionStatus::Failed);
        let result = if !is_automatic && !rollout.target.verify.contains_key(&dimension) {
            unconfigured(dimension)
        } else if let Some(failed) = failed {
            not_checked(dimension, format!("{} had already failed", failed.dimension))
        } else {
            let start = Instant::now();
            let mut probers = Vec::new();
            let found = check(dimension, rollout, &mut probers, limit).await;
            conclude(dimension, found, &probers, start, rollout, limit)
        };
        results.push(result);
    }
    results
}

/// Returns the longest time that the probes can take, for the deploy's time budget.
pub(super) fn most_seconds(target: &Environment) -> u64 {
    let is_watched = target.verify.contains_key(&Dimension::Stability);
    let probes = target.verify.iter().flat_map(|(dimension, probes)| probes.iter().map(move |it| (dimension, it)));
    let seconds = probes.map(|(dimension, probe)| match dimension {
        // At the end of a stability window, the probe is read once more and may have to settle again.
        Dimension::Identity if is_watched => 2 * identity::most_seconds(probe) + probe.timeout_seconds,
        Dimension::Identity => identity::most_seconds(probe),
        Dimension::Integrity => integrity::most_seconds(probe),
        Dimension::Health | Dimension::Behaviour => patience::most_seconds(probe),
        // The probe may wait for the start-up before its window, and for its last sample after it.
        Dimension::Stability => probe.seconds + 2 * patience::most_seconds(probe),
        // The probe is read before the deploy and after it.
        Dimension::Containment => 2 * patience::most_seconds(probe),
    });
    seconds.sum()
}

/// Checks one dimension. It leaves its probes in `probers`, so that their commands are recorded even if it fails.
async fn check<'a>(
    dimension: Dimension,
    rollout: &'a Rollout,
    probers: &mut Vec<Prober<'a>>,
    limit: &Limit,
) -> Judgement {
    *probers = Prober::all(rollout, dimension, &rollout.values)?;
    if dimension == Dimension::Stability {
        return stability::watch(rollout, probers, limit).await;
    }
    let mut found = Vec::new();
    if dimension == Dimension::Integrity {
        found = integrity::check_directories(rollout, limit).await?;
    }
    for prober in probers.iter() {
        let judgement = match dimension {
            Dimension::Identity => Witness::new(prober).confirm(limit).await,
            Dimension::Integrity => integrity::check(prober, limit).await,
            Dimension::Behaviour if prober.probe.step().is_some() => {
                prober.run_once(limit).await.map(|()| "passed".into())
            }
            Dimension::Health => answers_well(prober, prober.probe.successes, limit).await,
            _ => answers_well(prober, 1, limit).await,
        };
        found.push(prober.labelled(judgement)?);
    }
    Ok(found.join("; "))
}

/// Waits until the probe has answered well `times` times in a row.
async fn answers_well(prober: &Prober<'_>, times: u32, limit: &Limit) -> Judgement {
    prober.retry(limit, times, |_| Ok(())).await?;
    Ok(if times == 1 { "answered well".into() } else { format!("answered well {times} times in a row") })
}

/// Writes a dimension's result to the job's log, and returns it for the receipt.
fn conclude(
    dimension: Dimension,
    found: Judgement,
    probers: &[Prober],
    start: Instant,
    rollout: &Rollout,
    limit: &Limit,
) -> DimensionResult {
    let (status, detail) = match found {
        _ if limit.is_cancelled() => (DimensionStatus::NotChecked, "the job was cancelled".into()),
        Ok(detail) => (DimensionStatus::Passed, detail),
        Err(detail) => (DimensionStatus::Failed, detail),
    };
    let console = rollout.runner.console();
    console.say(&format!("{dimension} {}: {detail}", status.to_string().replace('_', " ")));
    let steps: Vec<StepRecord> = probers.iter().filter_map(Prober::last_run).collect();
    let duration_ms = start.elapsed().as_millis() as u64;
    DimensionResult { dimension, status, detail: console.masked(&detail), duration_ms, steps }
}

fn unconfigured(dimension: Dimension) -> DimensionResult {
    not_checked(dimension, "no probe is configured".into())
}

fn not_checked(dimension: Dimension, detail: String) -> DimensionResult {
    DimensionResult { dimension, status: DimensionStatus::NotChecked, detail, duration_ms: 0, steps: Vec::new() }
}
