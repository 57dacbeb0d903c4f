//! A deadline and the job's cancellation, as one thing to watch.

use std::io;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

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

    /// None when the limit came first.
    pub(super) async fn bound<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.cancel.run_until_cancelled(tokio::time::timeout_at(self.deadline.into(), work)).await?.ok()
    }

    /// Whether there is time left after the pause.
    pub(super) async fn pause_until(&self, end: Instant) -> bool {
        self.bound(tokio::time::sleep_until(end.into())).await.is_some() && !self.is_over()
    }

    /// For blocking work, to call between its pieces.
    pub(super) fn check(&self) -> io::Result<()> {
        match self.is_over() {
            true => Err(io::Error::other("it was cancelled, or ran out of time")),
            false => Ok(()),
        }
    }
}
