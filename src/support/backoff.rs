//! The pauses between tries, which grow so that a long wait costs few requests.

use std::time::Duration;

/// A series of pauses in which each is longer than the one before, up to a limit.
#[derive(Debug, Clone)]
pub struct Backoff {
    next: Duration,
    factor: f64,
    longest: Duration,
}

impl Backoff {
    /// Starts a series in which each pause is twice the one before.
    pub const fn doubling(first: Duration, longest: Duration) -> Self {
        Self::growing(first, 2.0, longest)
    }

    /// Starts a series in which each pause is `factor` times the one before.
    pub const fn growing(first: Duration, factor: f64, longest: Duration) -> Self {
        Self { next: first, factor, longest }
    }

    /// Returns the pause that is due, and lengthens the next one.
    pub fn next_pause(&mut self) -> Duration {
        let pause = self.next;
        self.next = pause.mul_f64(self.factor).min(self.longest);
        pause
    }

    /// Returns the first `count` pauses, for a caller that gives up after that many retries.
    pub fn pauses(mut self, count: u64) -> impl Iterator<Item = Duration> {
        (0..count).map(move |_| self.next_pause())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_up_to_the_longest() {
        let pauses = Backoff::doubling(Duration::from_secs(1), Duration::from_secs(5)).pauses(5);
        assert_eq!(Vec::from_iter(pauses.map(|pause| pause.as_secs())), [1, 2, 4, 5, 5]);
    }
}
