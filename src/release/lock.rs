//! The environment's lock: waiting for it, and taking it back from a job that has ended.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::{Site, cancelled, receipts};
use crate::evidence::{Reason, Result, short};
use crate::ledger::{Ledger, Lock, View};

const FIRST_PAUSE: Duration = Duration::from_millis(400);
/// Keeps a long wait well inside the token's thousand requests an hour.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(PartialEq, Eq)]
pub(super) enum HolderState {
    Running,
    Ended,
    /// Its run goes on, and the job cannot be told from the run's others.
    Unknown,
}

pub(super) async fn holder_state(site: &Site, lock: &Lock) -> Result<HolderState> {
    let (run_id, attempt, holder) = (lock.subject.run_id, lock.subject.run_attempt, &lock.holder);
    match site.github.attempt_has_ended(run_id, attempt).await? {
        Some(true) => return Ok(HolderState::Ended),
        Some(false) => {}
        // The run was deleted, so only the deadline shows that its steps have stopped.
        None if Timestamp::now() > holder.deadline => return Ok(HolderState::Ended),
        None => return Ok(HolderState::Unknown),
    }
    let mut jobs = site.github.jobs(run_id, attempt).await?;
    // GitHub lists a job by its display name, which in the documented workflow holds the short digest.
    match holder.job_id.filter(|id| jobs.iter().any(|job| job.id == *id)) {
        Some(id) => jobs.retain(|job| job.id == id),
        None => jobs.retain(|job| job.name.contains(short(&lock.digest)) || job.name == holder.job),
    }
    Ok(match jobs.iter().all(|job| job.status == "completed") {
        _ if jobs.is_empty() => HolderState::Unknown,
        true => HolderState::Ended,
        false => HolderState::Running,
    })
}

pub(super) fn describe(site: &Site, lock: &Lock) -> String {
    let subject = &lock.subject;
    let change =
        subject.pull_request.map_or(format!("`{}`", subject.branch), |number| format!("pull request {number}"));
    format!(
        "`{}` is locked by release {} of {change} (run {}, attempt {}, job `{}`, {})",
        subject.environment,
        short(&lock.digest),
        subject.run_id,
        subject.run_attempt,
        lock.holder.job,
        site.job.run_url(subject.run_id)
    )
}

/// Returns once `view` shows the lock free, or this digest started. A job that still runs is never displaced.
pub(super) async fn wait(site: &Site, ledger: &Ledger, view: &mut View, digest: &str, until: Instant) -> Result<()> {
    let (mut announced, mut pause) = (None, FIRST_PAUSE);
    while let Some(lock) = view.state.lock.clone().filter(|_| view.started().is_none()) {
        if holder_state(site, &lock).await? == HolderState::Ended {
            close_abandoned(site, ledger, &lock).await?;
        } else if announced.replace(lock.started.sequence) != Some(lock.started.sequence) {
            site.console.say(&format!("{}. Waiting for it to end.", describe(site, &lock)));
            pause = FIRST_PAUSE;
        }
        let left = until.saturating_duration_since(Instant::now());
        if left.is_zero() {
            let fix = "Re-run all jobs once it has ended, or raise `lock_wait_seconds`.";
            return Err(Reason::LockTimeout.because(format!("{}. {fix}", describe(site, &lock))));
        }
        site.cancel.run_until_cancelled(tokio::time::sleep(pause.min(left))).await.ok_or_else(cancelled)?;
        pause = pause.mul_f32(1.3).min(LONGEST_PAUSE);
        *view = ledger.view(&lock.subject.environment, Some(digest)).await?;
    }
    Ok(())
}

async fn close_abandoned(site: &Site, ledger: &Ledger, lock: &Lock) -> Result<()> {
    let mut view = ledger.view(&lock.subject.environment, Some(&lock.digest)).await?;
    if view.state.lock.as_ref().is_some_and(|held| held.started == lock.started) {
        site.console.say(&format!("{}, whose job has ended. Recording it as interrupted.", describe(site, lock)));
        let receipt = receipts::abandoned(ledger, &view, lock, None, "release").await?;
        receipts::commit(ledger, &mut view, &receipt).await?;
    }
    Ok(())
}
