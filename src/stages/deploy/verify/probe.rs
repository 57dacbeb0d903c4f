//! One probe, be it a URL or a command, as something to read from.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Finding;
use super::http::Endpoint;
use crate::config::{Dimension, Probe, ProbeTarget, Step};
use crate::evidence::{StepRecord, StepStatus};
use crate::stages::deploy::{Limit, Rollout};
use crate::step::{Ran, SessionStep, Values};

/// Why a reading is no good. The words follow the probe's label.
pub(super) enum Miss {
    /// The target could not be reached, or answered with an error.
    Error(String),
    /// It answered well, but with something else.
    Content(String),
    /// The limit came first.
    Late,
}

impl std::fmt::Display for Miss {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Error(what) | Self::Content(what) => out.write_str(what),
            Self::Late => out.write_str("gave no answer in time"),
        }
    }
}

enum Source<'a> {
    Url(Box<Endpoint>),
    Step(&'a Step),
}

pub(super) struct Prober<'a> {
    pub(super) rollout: &'a Rollout,
    pub(super) probe: &'a Probe,
    name: String,
    values: &'a Values,
    source: Source<'a>,
    last_run: Mutex<Option<StepRecord>>,
}

impl<'a> Prober<'a> {
    pub(super) fn all(rollout: &'a Rollout, dimension: Dimension, values: &'a Values) -> Result<Vec<Self>, String> {
        let probes = rollout.target.verify.get(&dimension).into_iter().flatten().enumerate();
        let probers = probes.map(|(index, probe)| {
            let name = format!("{dimension} {}", index + 1);
            let source = match &probe.target {
                ProbeTarget::Step(step) => Source::Step(step),
                ProbeTarget::Url(url) => {
                    let endpoint = Endpoint::new(&rollout.runner, url, values, dimension == Dimension::Integrity);
                    Source::Url(Box::new(endpoint.map_err(|cause| format!("the probe `{name}` {cause}"))?))
                }
            };
            Ok(Self { rollout, probe, name, values, source, last_run: Mutex::new(None) })
        });
        probers.collect()
    }

    /// Keeps this probe's logs apart from those of its other use.
    pub(super) fn during(self, occasion: &str) -> Self {
        Self { name: format!("{} {occasion}", self.name), ..self }
    }

    pub(super) fn endpoint(&self) -> Option<&Endpoint> {
        match &self.source {
            Source::Url(endpoint) => Some(endpoint),
            Source::Step(_) => None,
        }
    }

    pub(super) fn labelled(&self, finding: Finding) -> Finding {
        let label = self.endpoint().and_then(Endpoint::label).unwrap_or_else(|| format!("the probe `{}`", self.name));
        finding.map(|what| format!("{label} {what}")).map_err(|what| format!("{label} {what}"))
    }

    pub(super) fn last_run(&self) -> Option<StepRecord> {
        self.last_run.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) fn interval(&self) -> Duration {
        Duration::from_millis(self.probe.interval_ms)
    }

    /// The body, the named header, or the command's standard output.
    pub(super) async fn read(&self, limit: &Limit) -> Result<Vec<u8>, Miss> {
        match &self.source {
            Source::Url(endpoint) => limit.bound(endpoint.read()).await.unwrap_or(Err(Miss::Late)),
            Source::Step(step) => match self.run(step, limit, true).await? {
                Ran { truncated: true, .. } => Err(Miss::Error("wrote more than the 16 MiB that are read".into())),
                ran => Ok(ran.stdout),
            },
        }
    }

    /// Runs a command with its output in the job's log. A smoke test may not be safe to repeat.
    pub(super) async fn run_once(&self, limit: &Limit) -> Result<(), String> {
        let step = self.probe.step().ok_or("is not a command")?;
        self.run(step, limit, false).await.map(drop).map_err(|miss| miss.to_string())
    }

    /// Reads until `judge` has accepted `times` readings in a row, or the probe's time is up.
    pub(super) async fn retry<T>(
        &self,
        limit: &Limit,
        times: u32,
        judge: impl Fn(&[u8]) -> Result<T, String>,
    ) -> Result<T, String> {
        let limit = limit.within(self.probe.timeout_seconds);
        let (mut in_a_row, mut last_miss) = (0, None);
        loop {
            match self.read(&limit).await.and_then(|reading| judge(&reading).map_err(Miss::Content)) {
                Ok(accepted) if in_a_row + 1 >= times => return Ok(accepted),
                Ok(_) => in_a_row += 1,
                Err(Miss::Late) => {}
                Err(miss) => (in_a_row, last_miss) = (0, Some(miss)),
            }
            if !limit.pause_until(Instant::now() + self.interval()).await {
                let what = match in_a_row {
                    0 => last_miss.unwrap_or(Miss::Late).to_string(),
                    _ => format!("answered well only {in_a_row} of {times} times in a row"),
                };
                return Err(self.gave_up(&what));
            }
        }
    }

    pub(super) fn gave_up(&self, what: &str) -> String {
        format!("{what} (tried for {} s)", self.probe.timeout_seconds)
    }

    async fn run(&self, step: &Step, limit: &Limit, quiet: bool) -> Result<Ran, Miss> {
        if limit.is_over() {
            return Err(Miss::Late);
        }
        let job = SessionStep { name: &self.name, step, values: self.values, deadline: Some(limit.deadline), quiet };
        let ran = self.rollout.session.run(job).await;
        *self.last_run.lock().unwrap_or_else(PoisonError::into_inner) = Some(ran.record.clone());
        match (ran.record.status, ran.record.exit_code) {
            (StepStatus::Passed, _) => Ok(ran),
            (StepStatus::TimedOut | StepStatus::Interrupted, _) => Err(Miss::Late),
            (StepStatus::Failed, Some(code)) => Err(Miss::Error(format!("exited with {code}"))),
            _ => Err(Miss::Error(format!("did not run to its end: {}", ran.record.detail.unwrap_or_default()))),
        }
    }
}
