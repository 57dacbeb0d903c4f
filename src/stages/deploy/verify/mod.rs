//! Verifies a deploy in six dimensions: identity, integrity, health, behaviour, stability and containment.

mod containment;
mod current;
mod download;
mod file_list;
mod http;
mod identity;
mod integrity;
mod judgement;
mod live_folder;
mod marks;
mod pace;
mod patience;
mod planted;
mod probe;
mod recheck;
mod redirects;
mod same_commit;
mod stability;

use std::time::Instant;

pub(super) use containment::Baseline;
pub use file_list::FileList;
pub(super) use file_list::write as write_file_list;
pub(super) use http::variables;
use identity::Witness;
use judgement::{GaveUp, Judgement};
pub use live_folder::LaterDeploys;
use marks::ReleaseMarks;
use probe::Prober;
pub use recheck::{ProbeFolder, Recheck, Rechecked};

use super::{Limit, Rollout};
use crate::config::{Dimension, Environment, ProbeTarget};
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
            result_of(dimension, rollout, limit).await
        };
        results.push(result);
    }
    results
}

/// Runs the probes of one dimension.
async fn result_of(dimension: Dimension, rollout: &Rollout, limit: &Limit) -> DimensionResult {
    let start = Instant::now();
    let mut probers = Vec::new();
    let mut found = check(dimension, rollout, &mut probers, limit).await;
    if dimension == Dimension::Identity && found.is_ok() && same_commit::is_shared(&rollout.candidate) {
        let Some(told_apart) = same_commit::tell_apart(&rollout.candidate, &probers, limit).await.transpose() else {
            rollout.runner.console().say(&format!("{dimension} not checked: {}", same_commit::CANNOT_TELL));
            return not_checked(dimension, same_commit::CANNOT_TELL.into());
        };
        found = told_apart;
    }
    conclude(dimension, found, &probers, start, rollout, limit)
}

/// Returns the longest time that the probes can take, for the deploy's time budget.
pub(super) fn most_seconds(target: &Environment) -> u64 {
    let is_watched = target.verify.contains_key(&Dimension::Stability);
    let probes = target.verify.iter().flat_map(|(dimension, probes)| probes.iter().map(move |it| (dimension, it)));
    let seconds = probes.map(|(dimension, probe)| match dimension {
        Dimension::Identity => {
            // The probe is read once more, and may have to settle again, if the replaced release has the same commit.
            // The same happens at the end of a stability window.
            let repeats = 1 + u64::from(is_watched);
            identity::most_seconds(probe) + repeats * (patience::most_seconds(probe) + identity::most_seconds(probe))
        }
        Dimension::Integrity => integrity::most_seconds(probe),
        Dimension::Health | Dimension::Behaviour => patience::most_seconds(probe),
        // The probe may wait for the start-up before its window, and for its last sample after it.
        Dimension::Stability => probe.seconds + 2 * patience::most_seconds(probe),
        // The probe is read before the deploy and after it.
        Dimension::Containment => 2 * patience::most_seconds(probe),
    });
    seconds.sum()
}

/// Returns what the receipt shows of the probes: each command's arguments, and each URL without its user and query.
pub(super) fn shown_words(rollout: &Rollout) -> Vec<String> {
    let mut words = Vec::new();
    for probe in rollout.target.verify.values().flatten() {
        match &probe.target {
            ProbeTarget::Step(step) => words.extend(step.argv.iter().filter_map(|word| rollout.expand(word).ok())),
            ProbeTarget::Url(probe) => {
                // The rollout has no secret among its values, so a URL that holds one cannot be filled in here.
                let url = rollout.expand(&probe.url).ok().and_then(|url| url::Url::parse(&url).ok());
                words.extend(url.as_ref().map(http::shown_address));
            }
        }
    }
    words.iter().map(|word| rollout.runner.console().recordable(word)).collect()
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
            Dimension::Identity => {
                Witness::new(prober, ReleaseMarks::of(&rollout.candidate)).confirm(limit).await.map_err(String::from)
            }
            Dimension::Integrity => {
                let approved = rollout.approved(prober.probe.from.as_deref().unwrap_or_default())?;
                integrity::check(prober, approved, limit).await.map_err(String::from)
            }
            Dimension::Behaviour if prober.probe.step().is_some() => {
                prober.run_once(limit).await.map(|()| "passed".into())
            }
            Dimension::Health => answers_well(prober, prober.probe.successes, limit).await.map_err(String::from),
            _ => answers_well(prober, 1, limit).await.map_err(String::from),
        };
        found.push(prober.labelled(judgement)?);
    }
    Ok(found.join("; "))
}

/// Waits until the probe has answered well `times` times in a row.
async fn answers_well(prober: &Prober<'_>, times: u32, limit: &Limit) -> Result<String, GaveUp> {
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
