//! Stability: over a window, errors and latency stay within bounds and identity does not flip.

use std::time::{Duration, Instant};

use futures::future::join_all;
use futures::{FutureExt, StreamExt, stream};

use super::identity::Witness;
use super::judgement::{Judgement, Miss};
use super::marks::ReleaseMarks;
use super::patience::Patience;
use super::probe::Prober;
use crate::config::Dimension;
use crate::stages::deploy::{Limit, Rollout};

/// The most requests that a probe has open at once.
///
/// Requests go out on time while earlier ones hang. Otherwise a stall would count as one error, however long it was.
const REQUESTS_AT_ONCE: usize = 256;

/// Samples the stability probes and asks the identity probes, all side by side, until the window ends or one fails.
pub(super) async fn watch(rollout: &Rollout, probers: &[Prober<'_>], limit: &Limit) -> Judgement {
    // Where no health probe has waited for the start-up, the window opens with the first good answer.
    if !rollout.target.verify.contains_key(&Dimension::Health) {
        for prober in probers {
            prober.labelled(super::answers_well(prober, 1, limit).await.map_err(String::from))?;
        }
    }
    let identities = Prober::all(rollout, Dimension::Identity, &rollout.values)?;
    let identities: Vec<_> = identities.into_iter().map(|prober| prober.during("again")).collect();
    let seconds = probers.iter().map(|prober| prober.probe.seconds).max().unwrap_or_default();
    rollout.runner.console().say(&format!("stability: watching for {seconds} s"));
    let shared = &limit.within(super::most_seconds(&rollout.target));
    let mut watchers = Vec::new();
    for prober in probers {
        watchers.push(first_to_fail(prober, sample(prober, shared), shared).boxed());
    }
    for prober in &identities {
        let witness = Witness::new(prober, ReleaseMarks::of(&rollout.candidate));
        watchers.push(first_to_fail(prober, hold_identity(witness, seconds, shared), shared).boxed());
    }
    let found: Result<Vec<String>, String> = join_all(watchers).await.into_iter().flatten().collect();
    Ok(found?.join("; "))
}

/// Runs one watcher, and stops the others if it fails. A watcher that was stopped gives no judgement.
async fn first_to_fail(
    prober: &Prober<'_>,
    watcher: impl Future<Output = Judgement>,
    shared: &Limit,
) -> Option<Judgement> {
    let judgement = watcher.await;
    if shared.is_cancelled() {
        return None;
    }
    if judgement.is_err() {
        shared.cancel();
    }
    Some(prober.labelled(judgement))
}

/// Takes a sample at each interval of the probe's window, and judges the error rate and the latency.
async fn sample(prober: &Prober<'_>, limit: &Limit) -> Judgement {
    let probe = prober.probe;
    let start = Instant::now();
    let end = start + Duration::from_secs(probe.seconds);
    let planned = (probe.seconds * 1000).div_ceil(probe.interval_ms) + 1;
    let is_url = prober.endpoint().is_some();
    let patience = &Patience::new(probe, limit);
    let take = move |index: u64| async move {
        let is_last = index + 1 == planned;
        // A command that is slower than the interval gives fewer samples. The one at the very end is always taken.
        if !is_url && !is_last && Instant::now() >= end {
            return None;
        }
        limit.pause_until(end.min(start + Duration::from_millis(index * probe.interval_ms))).await;
        if is_last {
            return Some(last_sample(prober, patience).await);
        }
        if patience.is_paused() {
            return None;
        }
        match timed_read(prober, &limit.within(probe.timeout_seconds)).await {
            // Throttling says nothing about the release, so it is neither a good sample nor an error.
            Err(miss @ Miss::Throttled(_)) => {
                patience.heed(&miss);
                None
            }
            sample => {
                patience.renew();
                Some(sample)
            }
        }
    };
    let mut samples = stream::iter(0..planned).map(take).buffer_unordered(if is_url { REQUESTS_AT_ONCE } else { 1 });
    let mut latencies = Vec::new();
    let mut errors = 0;
    let mut last_miss = Miss::Late;
    let is_too_many = |errors: u64, total: u64| errors as f64 / total as f64 > probe.max_error_rate;
    while let Some(sample) = samples.next().await {
        match sample {
            Some(Ok(latency)) => latencies.push(latency),
            Some(Err(miss)) => {
                errors += 1;
                last_miss = miss;
            }
            None => {}
        }
        if limit.is_over() {
            return Err("could not be watched to the end of its window".into());
        }
        if is_too_many(errors, planned) {
            break;
        }
    }
    let total = errors + latencies.len() as u64;
    if is_too_many(errors, total) {
        let elapsed = start.elapsed().as_secs();
        let most = probe.max_error_rate;
        return Err(format!(
            "failed {errors} of {total} samples in {elapsed} s, and `max_error_rate` is {most}; it last {last_miss}"
        ));
    }
    let p95 = percentile_95(&mut latencies).ok_or("gave no sample")?.as_millis();
    match probe.max_p95_ms.filter(|most| p95 > u128::from(*most)) {
        Some(most) => Err(format!("has a p95 latency of {p95} ms, and `max_p95_ms` is {most}")),
        None => Ok(format!("failed {errors} of {total} samples in {} s, with a p95 of {p95} ms", probe.seconds)),
    }
}

/// Takes the sample that ends the window. It waits out throttling, because the window must end with an answer.
async fn last_sample(prober: &Prober<'_>, patience: &Patience<'_>) -> Result<Duration, Miss> {
    let mut sample = Err(Miss::Throttled(None));
    patience.renew();
    while matches!(sample, Err(Miss::Throttled(_))) && patience.wait_for_turn().await {
        sample = timed_read(prober, &patience.limit()).await;
        if let Err(miss) = &sample {
            patience.heed(miss);
        }
    }
    sample
}

/// Takes one reading, and returns its latency.
async fn timed_read(prober: &Prober<'_>, limit: &Limit) -> Result<Duration, Miss> {
    let sent = Instant::now();
    prober.read(limit).await?;
    // A command's own time leaves out its wait for its turn among the other commands.
    Ok(prober.last_run().map_or(sent.elapsed(), |run| Duration::from_millis(run.duration_ms)))
}

/// Asks an identity probe all through the window, and fails as soon as its answer does not name this release.
///
/// An error does not fail it, because the error rate judges those. But the window must end with the identity known.
async fn hold_identity(witness: Witness<'_>, seconds: u64, limit: &Limit) -> Judgement {
    let probe = witness.prober.probe;
    let start = Instant::now();
    let end = start + Duration::from_secs(seconds);
    let patience = Patience::new(probe, limit);
    loop {
        let is_last = Instant::now() >= end;
        match witness.ask(&limit.within(probe.timeout_seconds)).await {
            Err(Miss::Content(what)) => {
                return Err(format!("stopped naming this release after {} s: it {what}", start.elapsed().as_secs()));
            }
            Ok(_) if is_last => return Ok("kept its identity".into()),
            Err(_) if is_last => return Ok(witness.confirm(limit).await?),
            Ok(_) => patience.renew(),
            Err(miss) => patience.heed(&miss),
        }
        if !limit.pause_until(end.min(patience.next_try())).await {
            return Err("could not be watched to the end of the window".into());
        }
    }
}

/// Returns the 95th percentile by the nearest-rank method, or nothing if there is no sample.
fn percentile_95(latencies: &mut [Duration]) -> Option<Duration> {
    latencies.sort();
    latencies.get((latencies.len() * 95).div_ceil(100).checked_sub(1)?).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_p95_forgives_one_sample_in_twenty() {
        let of = |count| percentile_95(&mut (1..=count).rev().map(Duration::from_millis).collect::<Vec<_>>());
        let expected = [None, Some(1), Some(19), Some(19), Some(95)];
        assert_eq!([0, 1, 19, 20, 100].map(of), expected.map(|ms| ms.map(Duration::from_millis)));
    }
}
