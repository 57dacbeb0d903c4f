//! What every kind of deploy step must be able to do.

use std::time::Instant;

use async_trait::async_trait;

use crate::evidence::{Failure, Reason, Result, StepRecord, StepStatus};
use crate::stages::deploy::limit::Limit;
use crate::stages::deploy::rollout::Rollout;

/// What the machine that runs the release job can do.
#[derive(Debug, Clone, Copy)]
pub struct RunnerKind {
    /// False in the container action, which cannot see the runner's programs or keep files.
    pub has_host_steps: bool,
    /// Whether GitHub throws the machine away after the job.
    pub is_hosted: bool,
}

/// One configured deploy step, of any kind.
#[async_trait]
pub(in crate::stages::deploy) trait DeployTarget: Send + Sync {
    /// Returns the words that stand for this step in a receipt, before their values are filled in.
    fn words(&self) -> Vec<String>;

    /// Returns the longest that this step, and reversing it, can take. The lock's deadline is the sum of these.
    fn most_seconds(&self) -> u64;

    /// Returns the folder of the release that this step copies, which is hashed before any step runs.
    fn source_folder(&self) -> Option<&str> {
        None
    }

    /// Refuses a runner on which this step cannot work. The plan job asks, so that no review is wasted.
    fn check_runner(&self, _runner: RunnerKind) -> Result<()> {
        Ok(())
    }

    /// Checks whatever can fail without touching the target. It is called before the grant is spent.
    async fn prepare(&self, _rollout: &Rollout) -> Result<()> {
        Ok(())
    }

    /// Carries the step out, and adds any values that it makes to the rollout.
    async fn run(&self, rollout: &mut Rollout, limit: &Limit) -> StepEnd;

    /// Does whatever must wait until the deploy's last step has ended. It is called only if this step passed.
    async fn after_all_steps(&self, _rollout: &Rollout, _have_all_passed: bool) {}
}

/// How one deploy step ended.
pub(in crate::stages::deploy) struct StepEnd {
    pub(in crate::stages::deploy) record: StepRecord,
    pub(in crate::stages::deploy) failure: Option<Failure>,
    /// False if the step ended during its preparation, before its own command ran.
    pub(in crate::stages::deploy) reached_command: bool,
}

impl StepEnd {
    /// Takes a step's record, and works out the failure that it stands for.
    pub(super) fn of(record: StepRecord) -> Self {
        Self { failure: failure_of(&record), record, reached_command: true }
    }

    /// Completes the record of a step that this program carried out itself. `result` is a sentence for the log.
    pub(super) fn of_built_in(
        mut record: StepRecord,
        began: Instant,
        result: Result<String, String>,
        rollout: &Rollout,
        limit: &Limit,
    ) -> Self {
        let console = rollout.runner.console();
        record.duration_ms = began.elapsed().as_millis() as u64;
        record.status = match &result {
            Ok(_) => StepStatus::Passed,
            Err(_) if limit.is_cancelled() => StepStatus::Interrupted,
            Err(_) if limit.is_over() => StepStatus::TimedOut,
            Err(_) => StepStatus::Failed,
        };
        let (Ok(sentence) | Err(sentence)) = &result;
        console.say(&format!("{}: {sentence}", record.name));
        record.detail = result.err().map(|cause| console.masked(&cause));
        Self::of(record)
    }
}

fn failure_of(record: &StepRecord) -> Option<Failure> {
    let (reason, what, fix) = match record.status {
        StepStatus::Passed => return None,
        StepStatus::Interrupted => (Reason::Cancelled, "was interrupted", "Check the target, and re-run all jobs."),
        StepStatus::TimedOut => {
            (Reason::DeployTimedOut, "ran out of time", "Read its log, or raise `timeout_seconds`.")
        }
        StepStatus::CouldNotStart => (Reason::DeployFailed, "could not start", "Correct the step."),
        _ => (Reason::DeployFailed, "failed", "Read its log, fix the cause and re-run all jobs."),
    };
    let detail = record.detail.as_ref().map(|detail| format!(": {}", detail.trim_end_matches('.')));
    let fix = match record.status {
        StepStatus::Failed if record.external => "The job's log shows which.",
        StepStatus::CouldNotStart if record.external => "Check the target, and release a fix.",
        _ => fix,
    };
    Some(reason.because(format!("The step `{}` {what}{}. {fix}", record.name, detail.unwrap_or_default())))
}
