//! Identity: the target says that it runs this release, and goes on saying so.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use futures::future::join_all;

use super::judgement::{GaveUp, Miss};
use super::marks::{Echoes, ReleaseMarks};
use super::patience::{self, Patience};
use super::probe::Prober;
use crate::config::Probe;
use crate::stages::deploy::Limit;
use crate::support::locked;

/// How many answers in a row must name the release, so that an old replica is unlikely to go unasked.
#[derive(Clone, Copy)]
struct SettlingRule {
    answers: usize,
    /// More are needed once an answer has named something else, because the probe then tries many times over.
    answers_after_a_wrong_one: usize,
    at_once: usize,
}

/// Four requests at once fit the backlog of even a small server.
const URL_RULE: SettlingRule = SettlingRule { answers: 16, answers_after_a_wrong_one: 64, at_once: 4 };
const COMMAND_RULE: SettlingRule = SettlingRule { answers: 5, answers_after_a_wrong_one: 20, at_once: 1 };
/// A slow or throttled probe may settle on a few answers in a row that span this time.
const SLOW_ROW_TIME: Duration = Duration::from_secs(10);
const SLOW_ROW_ANSWERS: usize = 3;
/// A row that began in time may go on past the timeout, for as long again or for this, whichever is more.
const MIN_SETTLING_SECONDS: u64 = 30;
/// A control may take three times as long as the reading before it, and this much more.
const CONTROL_SLACK_SECONDS: u64 = 3;

/// Returns the longest time that [`Witness::confirm`] can take.
pub(super) fn most_seconds(probe: &Probe) -> u64 {
    patience::most_seconds(probe) + probe.timeout_seconds.max(MIN_SETTLING_SECONDS)
}

/// An identity probe whose answers count only for what the probe did not itself send.
///
/// A command is given the commit, and a URL may hold it, so an answer could merely repeat it. Such a probe is also
/// asked a control question with decoys in place of the hashes, which shows where its answers repeat them.
pub(super) struct Witness<'a> {
    pub(super) prober: &'a Prober<'a>,
    marks: ReleaseMarks,
    decoys: ReleaseMarks,
    control: Option<Prober<'a>>,
    control_state: Mutex<ControlState>,
    echoes: Mutex<Echoes>,
}

/// How far a [`Witness`] has got with its control question.
#[derive(Clone, Copy, PartialEq)]
enum ControlState {
    Due,
    /// The question is asked once more, in case the failure had another cause than the decoys.
    FailedOnce,
    /// The question goes first next time, because a strict rate limit would always refuse the second request.
    Throttled,
    Answered,
}

impl<'a> Witness<'a> {
    pub(super) fn new(prober: &'a Prober<'a>, marks: ReleaseMarks) -> Self {
        let decoys = marks.decoys();
        let control = prober.rewritten(|text| marks.disguise(text, &decoys)).map(|control| control.during("control"));
        Self { prober, marks, decoys, control, control_state: Mutex::new(ControlState::Due), echoes: Mutex::default() }
    }

    /// Asks until enough answers in a row name this release.
    pub(super) async fn confirm(&self, limit: &Limit) -> Result<String, GaveUp> {
        let rule = if self.prober.endpoint().is_some() { URL_RULE } else { COMMAND_RULE };
        let settling = limit.within(most_seconds(self.prober.probe));
        let patience = Patience::new(self.prober.probe, &settling);
        let mut tally = AnswerTally::new(rule);
        loop {
            let mut readings = if tally.row.is_empty() {
                vec![self.ask(&patience.limit()).await]
            } else {
                join_all((0..tally.next_batch()).map(|_| self.ask(&settling))).await
            };
            if settling.is_over() {
                // A request that the end of the time cut short says nothing against the answers before it.
                readings.retain(|reading| !matches!(reading, Err(Miss::Late)));
            }
            let misses = readings.iter().filter_map(|reading| reading.as_ref().err());
            let is_flawless = misses.clone().next().is_none();
            for miss in misses {
                patience.heed(miss);
            }
            tally.add(readings);
            if let Some(words) = tally.settled() {
                return Ok(words);
            }
            let waiting = if tally.row.is_empty() { patience.limit() } else { settling.clone() };
            let has_time =
                if is_flawless { !waiting.is_over() } else { waiting.pause_until(patience.next_try()).await };
            if !has_time {
                let held = tally.slow_row().filter(|_| !limit.is_over());
                let failure = tally.failure();
                return held.ok_or_else(|| self.prober.gave_up(&failure, tally.last_miss));
            }
        }
    }

    /// Takes one reading, and returns the words for how it names this release.
    pub(super) async fn ask(&self, limit: &Limit) -> Result<String, Miss> {
        if *locked(&self.control_state) == ControlState::Throttled {
            self.ask_control(limit, self.prober.probe.timeout_seconds).await?;
        }
        let asked = Instant::now();
        let reading = self.prober.read(limit).await?;
        if !self.marks.are_in(&reading) {
            return Err(Miss::Content(match (self.marks.first("commit"), self.marks.first("digest")) {
                ("", digest) => format!("does not report the digest {digest}"),
                (commit, digest) => format!("reports neither the commit {commit} nor the digest {digest}"),
            }));
        }
        // A URL gets its control each time, because its replicas may differ in what they repeat.
        if self.prober.endpoint().is_some() || *locked(&self.control_state) != ControlState::Answered {
            self.ask_control(limit, 3 * asked.elapsed().as_secs() + CONTROL_SLACK_SECONDS).await?;
        }
        let host = self.prober.endpoint().map(|endpoint| endpoint.host()).unwrap_or_default();
        match self.marks.named_in(&self.marks.without_host(&reading, host), &locked(&self.echoes)) {
            Some(mark) => Ok(format!("reports {mark}")),
            None => Err(Miss::Content("names this release only by repeating what the probe sent".into())),
        }
    }

    /// Learns where answers repeat the probe's own hashes, and waits for at most `seconds` to do so.
    async fn ask_control(&self, limit: &Limit, seconds: u64) -> Result<(), Miss> {
        let Some(control) = &self.control else { return Ok(()) };
        let answer = control.read(&limit.within(seconds)).await;
        if answer.is_err() {
            // A command may repeat the hashes before it fails on them.
            locked(&self.echoes).learn(&control.last_output(), &self.decoys);
        }
        let mut state = locked(&self.control_state);
        *state = match answer {
            Ok(answer) => {
                locked(&self.echoes).learn(&answer, &self.decoys);
                ControlState::Answered
            }
            Err(Miss::Late) if limit.is_over() => return Err(Miss::Late),
            Err(miss @ Miss::Throttled(_)) if *state != ControlState::Answered => {
                *state = ControlState::Throttled;
                return Err(miss);
            }
            Err(Miss::Error(_) | Miss::Missing(_) | Miss::Unavailable(_)) if *state == ControlState::Due => {
                ControlState::FailedOnce
            }
            // A probe that fails or keeps waiting when it is given other hashes does tell the release from them.
            Err(_) => ControlState::Answered,
        };
        Ok(())
    }
}

/// The answers of one identity probe so far.
struct AnswerTally {
    /// The words of each answer since the last one that did not name the release.
    row: Vec<String>,
    row_began: Instant,
    rule: SettlingRule,
    /// Whether any answer has named something other than the release.
    has_wrong_answer: bool,
    at_once: usize,
    right: usize,
    total: usize,
    last_miss: Miss,
}

impl AnswerTally {
    fn new(rule: SettlingRule) -> Self {
        Self {
            row: Vec::new(),
            row_began: Instant::now(),
            rule,
            has_wrong_answer: false,
            at_once: rule.at_once,
            right: 0,
            total: 0,
            last_miss: Miss::Late,
        }
    }

    fn needed(&self) -> usize {
        if self.has_wrong_answer { self.rule.answers_after_a_wrong_one } else { self.rule.answers }
    }

    fn next_batch(&self) -> usize {
        self.at_once.min(self.needed() - self.row.len())
    }

    /// Counts readings that were taken together. They have no order, so one miss among them breaks the whole row.
    fn add(&mut self, mut readings: Vec<Result<String, Miss>>) {
        if self.row.is_empty() {
            self.row_began = Instant::now();
        }
        self.total += readings.len();
        readings.sort_by_key(Result::is_err);
        for reading in readings {
            match reading {
                Ok(words) => {
                    self.right += 1;
                    self.row.push(words);
                }
                Err(miss) => self.add_miss(miss),
            }
        }
    }

    fn add_miss(&mut self, miss: Miss) {
        match miss {
            // A rate limiter answers in one of these two ways, and neither says which release is behind it.
            Miss::Throttled(_) | Miss::Unavailable(_) => self.at_once = 1,
            Miss::Content(_) => {
                self.row.clear();
                self.has_wrong_answer = true;
            }
            Miss::Error(_) | Miss::Missing(_) => self.row.clear(),
            // An earlier miss says more than that the time is up.
            Miss::Late => return self.row.clear(),
        }
        self.last_miss = miss;
    }

    /// Returns the last answer's words if no more answers are needed.
    ///
    /// After a wrong answer a slow row is not enough, since among many short rows one will miss every old replica. The
    /// probe then goes on until the row is whole or its time is over, and only that last row can count.
    fn settled(&self) -> Option<String> {
        if self.row.len() >= self.needed() {
            return self.row.last().cloned();
        }
        self.slow_row().filter(|_| !self.has_wrong_answer)
    }

    /// Returns the last answer's words if the row is short only because its answers came slowly.
    fn slow_row(&self) -> Option<String> {
        let is_slow = self.row.len() >= SLOW_ROW_ANSWERS && self.row_began.elapsed() >= SLOW_ROW_TIME;
        self.row.last().filter(|_| is_slow).cloned()
    }

    fn failure(&self) -> String {
        let Self { right, total, last_miss, .. } = self;
        if *right == 0 {
            return last_miss.to_string();
        }
        format!("has not settled: it named this release in {right} of {total} answers, and otherwise {last_miss}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_wrong_answer_a_slow_row_counts_only_at_the_end() {
        let slow_row_after = |earlier: Miss| {
            let mut tally = AnswerTally::new(COMMAND_RULE);
            tally.add(vec![Err(earlier)]);
            tally.add(Vec::from_iter((0..SLOW_ROW_ANSWERS).map(|_| Ok("new".to_owned()))));
            tally.row_began -= SLOW_ROW_TIME;
            (tally.settled().is_some(), tally.slow_row().is_some())
        };
        assert_eq!(slow_row_after(Miss::Error("cannot connect".into())), (true, true));
        assert_eq!(slow_row_after(Miss::Content("old".into())), (false, true));
    }
}
