//! Decides when a probe may ask again, and when it gives up.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::judgement::Miss;
use crate::config::{Probe, ProbeTarget};
use crate::stages::deploy::Limit;
use crate::support::{Backoff, locked};

/// A URL probe whose target asks it to wait may take up to this many times its `timeout_seconds`.
const THROTTLED_TIMEOUTS: u64 = 3;
/// The pauses after a 429 that names none.
const THROTTLE_BACKOFF: Backoff = Backoff::doubling(Duration::from_secs(1), Duration::from_secs(16));
/// A 503 often carries a fixed `Retry-After` of minutes or hours, although the target is about to be ready.
const LONGEST_UNAVAILABLE_PAUSE: Duration = Duration::from_secs(10);
/// No probe lasts this long, so a longer `Retry-After` means the same.
const LONGEST_PAUSE: Duration = Duration::from_secs(365 * 24 * 3600);

/// Returns the longest time for which a probe waits for a good reading.
pub(super) fn most_seconds(probe: &Probe) -> u64 {
    match probe.target {
        ProbeTarget::Url(_) => THROTTLED_TIMEOUTS * probe.timeout_seconds,
        ProbeTarget::Step(_) => probe.timeout_seconds,
    }
}

/// The clock of one wait for a probe, which all requests of that wait share.
///
/// It runs for the probe's `timeout_seconds`, and stands still during a pause that the target asked for.
pub(super) struct Patience<'a> {
    probe: &'a Probe,
    outer: Limit,
    clock: Mutex<PatienceClock>,
}

struct PatienceClock {
    /// The probe gives up at this moment.
    deadline: Instant,
    /// Pauses move the deadline no further than this.
    latest: Instant,
    /// No request goes out before this moment.
    resume_at: Instant,
    backoff: Backoff,
}

impl<'a> Patience<'a> {
    /// Starts the clock. The wait ends with `outer` at the latest.
    pub(super) fn new(probe: &'a Probe, outer: &Limit) -> Self {
        let now = Instant::now();
        let clock = PatienceClock { deadline: now, latest: now, resume_at: now, backoff: THROTTLE_BACKOFF };
        let patience = Self { probe, outer: outer.clone(), clock: Mutex::new(clock) };
        patience.renew();
        patience
    }

    /// Grants the whole timeout anew, because the probe has made progress. A pause that is under way still holds.
    pub(super) fn renew(&self) {
        let now = Instant::now();
        let mut clock = locked(&self.clock);
        clock.latest = now + Duration::from_secs(most_seconds(self.probe));
        clock.deadline = clock.latest.min(now.max(clock.resume_at) + Duration::from_secs(self.probe.timeout_seconds));
        if clock.resume_at <= now {
            clock.backoff = THROTTLE_BACKOFF;
        }
    }

    /// Returns the limit for a reading that starts now.
    pub(super) fn limit(&self) -> Limit {
        let mut limit = self.outer.clone();
        limit.deadline = limit.deadline.min(locked(&self.clock).deadline);
        limit
    }

    /// Starts or lengthens a pause, if the miss asks for one.
    pub(super) fn heed(&self, miss: &Miss) {
        let now = Instant::now();
        let mut clock = locked(&self.clock);
        let pause = match miss {
            Miss::Throttled(Some(asked)) if !asked.is_zero() => LONGEST_PAUSE.min(*asked),
            // Requests that were refused together lengthen the backoff only once.
            Miss::Throttled(_) if clock.resume_at <= now => clock.backoff.next_pause(),
            Miss::Unavailable(Some(asked)) => LONGEST_UNAVAILABLE_PAUSE.min(*asked),
            _ => return,
        };
        let added = (now + pause).saturating_duration_since(now.max(clock.resume_at));
        clock.resume_at = clock.resume_at.max(now + pause);
        if clock.resume_at < clock.latest {
            clock.deadline = clock.latest.min(clock.deadline + added);
        }
    }

    /// Tells whether a pause that the target asked for is under way.
    pub(super) fn is_paused(&self) -> bool {
        Instant::now() < locked(&self.clock).resume_at
    }

    /// Waits out any pause that the target asked for, and tells whether there is time left afterwards.
    pub(super) async fn wait_for_turn(&self) -> bool {
        while self.is_paused() && !self.limit().is_over() {
            let resume_at = locked(&self.clock).resume_at;
            self.limit().pause_until(resume_at).await;
        }
        !self.limit().is_over()
    }

    /// Waits for the probe's interval, or for longer if the target asked, and tells whether there is time left.
    pub(super) async fn wait_to_retry(&self) -> bool {
        self.limit().pause_until(self.next_try()).await
    }

    /// Returns the moment at which the probe may ask again.
    pub(super) fn next_try(&self) -> Instant {
        locked(&self.clock).resume_at.max(Instant::now() + Duration::from_millis(self.probe.interval_ms))
    }
}
