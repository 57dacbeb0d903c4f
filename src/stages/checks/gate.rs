//! One gate: an earlier result, a command, or a wait for a check that something else posts.

use std::time::{Duration, Instant};

use async_trait::async_trait;

use super::vouched_cache::CacheKind;
use super::{CheckRuns, CheckState, Checks, junit};
use crate::config::{Gate, GateKind, Need};
use crate::evidence::{BuildResult, GateInputs, GateResult, Result, StepRecord, StepStatus};
use crate::step::{Collect, Isolated, Values};
use crate::support::{Backoff, locked};

/// The pause between looks at a check doubles from the first to the last, to spare the token's hourly requests.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LAST_PAUSE: Duration = Duration::from_secs(20);

/// The results of earlier plans' gates. In both methods, `builds` has the results of the builds that the gate needs.
#[async_trait]
pub trait GateHistory: Send + Sync {
    /// Returns what the gate's result depends on, or None if that result is not to be reused.
    async fn inputs(&self, gate: &str, builds: &[BuildResult]) -> Option<GateInputs>;

    /// Returns a pass that an earlier plan got for the same inputs, if there is one.
    async fn earlier_result(&self, gate: &str, builds: &[BuildResult]) -> Option<GateResult>;
}

/// Decides which of our values, such as `SENTINEL_ENVIRONMENT`, a gate does not get.
#[async_trait]
pub trait GateValues: Send + Sync {
    /// Returns the names of the values that do not count as the gate's inputs. If the gate could read one of them, its
    /// pass might be reused for a value with which it would have failed.
    async fn withheld_from(&self, name: &str, gate: &Gate) -> Vec<&'static str>;
}

impl Checks {
    /// Fills in `result`, which so far says only why the gate is needed.
    pub(super) async fn reuse_or_run_gate(&self, id: &Need, gate: &Gate, result: GateResult) -> Result<GateResult> {
        let Some(history) = &self.input.history else { return self.run_gate(id, gate, result).await };
        let needed = gate.needs.iter().filter(|need| matches!(need, Need::Build(_)));
        let builds = Vec::from_iter(needed.filter_map(|need| locked(&self.builds).get(need.name()).cloned()));
        if let Some(earlier) = history.earlier_result(id.name(), &builds).await
            && let Some(origin) = &earlier.reused_from
        {
            let line =
                format!("{}: passed earlier with the same inputs (receipt {})", id.name(), origin.receipt.sequence);
            self.input.runner.console().say(&line);
            return Ok(GateResult { why: result.why, ..earlier });
        }
        let (ran, inputs) = tokio::join!(self.run_gate(id, gate, result), history.inputs(id.name(), &builds));
        let ran = ran?;
        // A machine that cannot take the network away lets the gate depend on more than its inputs.
        let mut not_enforced = ran.step.isolation.iter().flat_map(|isolation| &isolation.not_enforced);
        let had_network = not_enforced.any(|it| it == "network");
        let inputs = inputs.filter(|_| ran.step.status == StepStatus::Passed && !had_network);
        Ok(GateResult { inputs, ..ran })
    }

    async fn run_gate(&self, id: &Need, gate: &Gate, result: GateResult) -> Result<GateResult> {
        let run = match &gate.kind {
            GateKind::Run(run) => run,
            GateKind::Check { name, timeout_seconds } => {
                return Ok(GateResult { step: self.require_check(id, name, *timeout_seconds).await?, ..result });
            }
        };
        if let Some(step) = self.refuse_images(id).await? {
            return Ok(GateResult { step, ..result });
        }
        let (files, withheld) =
            tokio::join!(self.files(id, &gate.needs), self.input.gate_values.withheld_from(id.name(), gate));
        let files = files?;
        let values = self.values_without(id, &withheld);
        let _slot = self.slot().await?;
        let cache = self.open_cache(id, (!run.cache.is_empty()).then_some(CacheKind::GateFolders)).await;
        let job = Isolated {
            id,
            step: &run.step,
            values: &values,
            files: &files,
            logs: &self.logs,
            cache: &run.cache,
            cache_source: &cache.source,
            services: &run.services,
            skip_exit_codes: &run.skip_exit_codes,
            collect: Collect::Reports(run.junit.patterns()),
        };
        let (console, name) = (self.input.runner.console().clone(), id.name().to_owned());
        let (step, tests) = self.input.runner.run_isolated(job, move |tar| junit::read(tar, &name, &console)).await?;
        Ok(GateResult { step, tests: tests.flatten(), caches: cache.saved().await, ..result })
    }

    /// Returns the steps' values without those named, and says in the log which ones the gate does not get.
    fn values_without(&self, id: &Need, withheld: &[&str]) -> Values {
        let mut values = self.input.values.clone();
        let removed = Vec::from_iter(withheld.iter().copied().filter(|name| values.remove(*name).is_some()));
        if let Some(first) = removed.first() {
            self.input.runner.console().say(&format!(
                "{}: runs without {}, so that its result can be reused. If it needs one, name it in the gate, as in \
                 `env: {{NEEDED: $({first})}}`.",
                id.name(),
                removed.join(", ")
            ));
        }
        values
    }

    async fn require_check(&self, id: &Need, check: &str, timeout_seconds: u64) -> Result<StepRecord> {
        let (runner, started) = (&self.input.runner, Instant::now());
        let (status, what) = match &self.input.check_runs {
            None => (StepStatus::Skipped, "can be read only by a plan in GitHub Actions".into()),
            Some(runs) => {
                runner.console().say(&format!("{}: waiting for the check `{check}`", id.name()));
                let waited = runner.cancel().run_until_cancelled(conclusion(runs.as_ref(), check, timeout_seconds));
                waited
                    .await
                    .unwrap_or(Ok((StepStatus::Interrupted, "had not ended when the job was stopped".into())))?
            }
        };
        let detail = runner.console().masked(&format!("the check `{check}` {what}"));
        runner.console().say(&format!("{}: {detail}", id.name()));
        Ok(StepRecord {
            status,
            detail: if status == StepStatus::Passed { None } else { Some(detail) },
            duration_ms: started.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
            ..StepRecord::not_run(id.name(), Vec::new())
        })
    }
}

async fn conclusion(runs: &dyn CheckRuns, check: &str, timeout_seconds: u64) -> Result<(StepStatus, String)> {
    let deadline = Instant::now() + Duration::from_secs(timeout_seconds);
    let mut backoff = Backoff::doubling(FIRST_PAUSE, LAST_PAUSE);
    loop {
        let unfinished = match runs.state(check).await? {
            CheckState::Concluded(conclusion) => {
                let status = match conclusion.as_str() {
                    "success" => StepStatus::Passed,
                    "skipped" | "neutral" => StepStatus::Skipped,
                    _ => StepStatus::Failed,
                };
                return Ok((status, format!("ended with `{conclusion}`")));
            }
            CheckState::Pending => "was still running",
            CheckState::Missing => "had not appeared on the commit (is that its exact name?)",
        };
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Ok((StepStatus::TimedOut, format!("{unfinished} after {timeout_seconds} s")));
        }
        tokio::time::sleep(backoff.next_pause().min(left)).await;
    }
}
