//! Reads from one probe, which is a URL or a command, and tries again until the reading is good.

use std::sync::Mutex;

use super::http::{self, Endpoint};
use super::judgement::{GaveUp, Judgement, Miss};
use super::patience::Patience;
use crate::config::{Dimension, Probe, ProbeTarget, Step};
use crate::evidence::{StepRecord, StepStatus};
use crate::stages::deploy::{Limit, Rollout};
use crate::step::{Ran, Session, SessionStep, Values};
use crate::support::locked;

/// Where the readings of a probe come from.
pub(super) enum ReadingSource<'a> {
    Url(Box<Endpoint>),
    Step(&'a Step, &'a Session),
}

/// A configured probe that is ready to be read, with the values of one release filled in.
pub(super) struct Prober<'a> {
    pub(super) probe: &'a Probe,
    /// The name in logs and reports, such as `health 2`.
    name: String,
    values: Values,
    source: ReadingSource<'a>,
    /// The record of the command's latest run, which is the one that the receipt keeps.
    last_run: Mutex<Option<StepRecord>>,
    /// What the command last wrote, however it ended.
    last_output: Mutex<Vec<u8>>,
    /// What the command wrote when it last succeeded. A run that the probe's deadline cut short does not replace it.
    last_reading: Mutex<Vec<u8>>,
}

impl<'a> Prober<'a> {
    pub(super) fn new(name: String, probe: &'a Probe, values: Values, source: ReadingSource<'a>) -> Self {
        Self {
            probe,
            name,
            values,
            source,
            last_run: Mutex::new(None),
            last_output: Mutex::default(),
            last_reading: Mutex::default(),
        }
    }

    /// Prepares every probe of a dimension, in the order of the configuration.
    pub(super) fn all(rollout: &'a Rollout, dimension: Dimension, values: &Values) -> Result<Vec<Self>, String> {
        let probes = rollout.target.verify.get(&dimension).into_iter().flatten().enumerate();
        let probers = probes.map(|(index, probe)| {
            let name = format!("{dimension} {}", index + 1);
            let source = match &probe.target {
                ProbeTarget::Step(step) => ReadingSource::Step(step, &rollout.session),
                ProbeTarget::Url(url) => {
                    let unusable = |cause: String| format!("the probe `{name}` {cause}");
                    let variables = http::variables(&rollout.runner, url);
                    let variables = variables.map_err(|failure| unusable(format!("cannot be used: {failure}")))?;
                    let console = rollout.runner.console();
                    let endpoint = Endpoint::new(console, url, values, &variables, dimension, probe.timeout_seconds);
                    ReadingSource::Url(Box::new(endpoint.map_err(unusable)?))
                }
            };
            Ok(Self::new(name, probe, values.clone(), source))
        });
        probers.collect()
    }

    /// Adds the occasion to the name, so that a probe which is read on several occasions has a log for each.
    pub(super) fn during(self, occasion: &str) -> Self {
        Self { name: format!("{} {occasion}", self.name), ..self }
    }

    /// Returns a probe that asks the same question with what it sends rewritten, or nothing if that changes nothing.
    pub(super) fn rewritten(&self, rewrite: impl Fn(&str) -> String) -> Option<Self> {
        let source = match &self.source {
            ReadingSource::Url(endpoint) => ReadingSource::Url(Box::new(endpoint.rewritten(&rewrite)?)),
            ReadingSource::Step(step, session) => ReadingSource::Step(step, session),
        };
        let values = self.values.iter().map(|(name, value)| (name.clone(), rewrite(value))).collect();
        Some(Self::new(self.name.clone(), self.probe, values, source))
    }

    pub(super) fn endpoint(&self) -> Option<&Endpoint> {
        match &self.source {
            ReadingSource::Url(endpoint) => Some(endpoint),
            ReadingSource::Step(..) => None,
        }
    }

    /// Returns the probe's URL for reports, or else its name.
    pub(super) fn label(&self) -> String {
        self.endpoint().and_then(Endpoint::label).unwrap_or_else(|| format!("the probe `{}`", self.name))
    }

    /// Puts the probe's label before the words of a judgement.
    pub(super) fn labelled(&self, judgement: Judgement) -> Judgement {
        let label = self.label();
        judgement.map(|what| format!("{label} {what}")).map_err(|what| format!("{label} {what}"))
    }

    pub(super) fn last_run(&self) -> Option<StepRecord> {
        locked(&self.last_run).clone()
    }

    /// Takes one reading: the body, the named header, or the command's standard output.
    pub(super) async fn read(&self, limit: &Limit) -> Result<Vec<u8>, Miss> {
        match &self.source {
            ReadingSource::Url(endpoint) => limit.bound(endpoint.read()).await.unwrap_or(Err(Miss::Late)),
            ReadingSource::Step(step, session) => match self.run(step, session, limit, true).await? {
                Ran { truncated: true, .. } => Err(Miss::Error("wrote more than the 16 MiB that are read".into())),
                ran => {
                    locked(&self.last_reading).clone_from(&ran.stdout);
                    Ok(ran.stdout)
                }
            },
        }
    }

    /// Returns what the command last wrote, even if it failed or ran out of time. A URL has written nothing.
    pub(super) fn last_output(&self) -> Vec<u8> {
        locked(&self.last_output).clone()
    }

    pub(super) fn last_reading(&self) -> Vec<u8> {
        locked(&self.last_reading).clone()
    }

    /// Runs the command once, with its output in the job's log, because a smoke test may not be safe to repeat.
    pub(super) async fn run_once(&self, limit: &Limit) -> Result<(), String> {
        let ReadingSource::Step(step, session) = &self.source else { return Err("is not a command".into()) };
        self.run(step, session, limit, false).await.map(drop).map_err(|miss| miss.to_string())
    }

    /// Reads until `judge` has accepted `times` readings in a row, or the probe's time is up.
    ///
    /// A throttled request is no reading, so it does not break the row.
    pub(super) async fn retry<T>(
        &self,
        limit: &Limit,
        times: u32,
        judge: impl Fn(&[u8]) -> Result<T, String>,
    ) -> Result<T, GaveUp> {
        let patience = Patience::new(self.probe, limit);
        let mut in_a_row = 0;
        let mut last_miss = Miss::Late;
        loop {
            match self.read(&patience.limit()).await.and_then(|reading| judge(&reading).map_err(Miss::Content)) {
                Ok(accepted) if in_a_row + 1 >= times => return Ok(accepted),
                Ok(_) => in_a_row += 1,
                Err(Miss::Late) => {}
                Err(miss) => {
                    patience.heed(&miss);
                    if !matches!(miss, Miss::Throttled(_)) {
                        in_a_row = 0;
                    }
                    last_miss = miss;
                }
            }
            if !patience.wait_to_retry().await {
                let what = match in_a_row {
                    0 => last_miss.to_string(),
                    _ => format!("answered well only {in_a_row} of {times} times in a row"),
                };
                return Err(self.gave_up(&what, last_miss));
            }
        }
    }

    /// Adds to the words of a failure for how long the probe was tried.
    pub(super) fn gave_up(&self, what: &str, last_miss: Miss) -> GaveUp {
        let words = format!("{what} (tried for {} s)", self.probe.timeout_seconds);
        GaveUp { words, misses: vec![(None, last_miss)], has_matches: false }
    }

    async fn run(&self, step: &Step, session: &Session, limit: &Limit, quiet: bool) -> Result<Ran, Miss> {
        if limit.is_over() {
            return Err(Miss::Late);
        }
        let job = SessionStep { name: &self.name, step, values: &self.values, deadline: Some(limit.deadline), quiet };
        let ran = session.run(job).await;
        *locked(&self.last_run) = Some(ran.record.clone());
        locked(&self.last_output).clone_from(&ran.stdout);
        match (ran.record.status, ran.record.exit_code) {
            (StepStatus::Passed, _) => Ok(ran),
            (StepStatus::TimedOut | StepStatus::Interrupted, _) => Err(Miss::Late),
            (StepStatus::Failed, Some(code)) => Err(Miss::Error(format!("exited with {code}"))),
            _ => Err(Miss::Error(format!("did not run to its end: {}", ran.record.detail.unwrap_or_default()))),
        }
    }
}
