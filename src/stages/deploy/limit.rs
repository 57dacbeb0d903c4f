//! A deadline and the job's cancellation, as one thing to watch.

use std::io;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

/// The time that copying a `directory`, or unpacking a release's files, may take.
pub(super) const FILE_WORK_SECONDS: u64 = 600;

/// The moment at which work must stop: its deadline, or the job's cancellation if that comes first.
#[derive(Clone)]
pub(super) struct Limit {
    pub(super) deadline: Instant,
    cancel: CancellationToken,
}

impl Limit {
    pub(super) fn new(deadline: Instant, cancel: CancellationToken) -> Self {
        Self { deadline, cancel }
    }

    /// This limit, or `seconds` from now if that is sooner. Cancelling it leaves this one alone.
    pub(super) fn within(&self, seconds: u64) -> Self {
        Self::new(self.deadline.min(Instant::now() + Duration::from_secs(seconds)), self.cancel.child_token())
    }

    pub(super) fn cancel(&self) {
        self.cancel.cancel();
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_cancelled() || Instant::now() >= self.deadline
    }

    /// Runs `work`, and returns None if the limit comes first.
    pub(super) async fn bound<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.cancel.run_until_cancelled(tokio::time::timeout_at(self.deadline.into(), work)).await?.ok()
    }

    /// Sleeps until `end`, and tells whether there is time left afterwards.
    pub(super) async fn pause_until(&self, end: Instant) -> bool {
        self.bound(tokio::time::sleep_until(end.into())).await.is_some() && !self.is_over()
    }

    /// Fails once the limit has come. Blocking work calls it between its pieces.
    pub(super) fn check(&self) -> io::Result<()> {
        if self.is_over() { Err(io::Error::other("it was cancelled, or ran out of time")) } else { Ok(()) }
    }
}
