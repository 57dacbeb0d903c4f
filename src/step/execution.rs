//! One run of a step, from its start to its record.

use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::exit::{EarlyEnd, Exit};
use super::output::{Console, Transcript};
use crate::evidence::{Failure, Reason, StepRecord, StepStatus};

/// The time that a step may take beyond its own, for pulling images, copying files and waiting for services.
pub(super) const OVERHEAD: Duration = Duration::from_secs(30 * 60);

/// One run of a step while it is under way: its clock, its output, and the record that it will leave.
pub(super) struct Execution {
    console: Console,
    cancel: CancellationToken,
    started: Instant,
    /// Nothing of the step's, preparation included, goes on past this moment.
    limit: Instant,
    /// The time that the step's commands have, for the message about a timeout.
    allowed: Duration,
    /// Whether preparation is over and a command may have run.
    began: bool,
    pub(super) record: StepRecord,
    pub(super) transcript: Transcript,
}

impl Execution {
    pub(super) fn new(
        transcript: Transcript,
        cancel: CancellationToken,
        record: StepRecord,
        timeout_seconds: u64,
    ) -> Self {
        let started = Instant::now();
        let allowed = Duration::from_secs(timeout_seconds);
        let console = transcript.console().clone();
        Self {
            console,
            cancel,
            started,
            limit: started + allowed + OVERHEAD,
            allowed,
            began: false,
            record,
            transcript,
        }
    }

    /// Brings the step's limit forward to `deadline`, if that is sooner.
    pub(super) fn end_by(&mut self, deadline: Instant) {
        self.limit = self.limit.min(deadline);
        self.allowed = self.allowed.min(deadline.saturating_duration_since(self.started));
    }

    /// Starts the step's own time, just before its first command, and returns its deadline.
    pub(super) fn start_clock(&mut self, timeout_seconds: u64) -> Instant {
        self.began = true;
        self.limit.min(Instant::now() + Duration::from_secs(timeout_seconds))
    }

    /// Resolves when the step must stop, whatever it is doing.
    pub(super) fn cut_off(&self) -> impl Future<Output = EarlyEnd> + use<> {
        let cancel = self.cancel.clone();
        let limit = self.limit;
        async move {
            match cancel.run_until_cancelled(tokio::time::sleep_until(limit.into())).await {
                Some(()) => EarlyEnd::TimedOut,
                None => EarlyEnd::Interrupted,
            }
        }
    }

    /// Closes the log and completes the record. It also returns a failure if the machine is to blame for the end.
    pub(super) fn finish(
        self,
        ended: Result<Exit, EarlyEnd>,
        skip_exit_codes: &[i64],
    ) -> (StepRecord, Option<Failure>) {
        let Self { console, mut record, .. } = self;
        let quiet = self.transcript.is_quiet();
        let (log, tail) = self.transcript.finish();
        let mut fault = None;
        if let Ok(exit) | Err(EarlyEnd::SetupFailed(_, exit)) = &ended {
            record.exit_code = Some(exit.as_shell_code().into());
        }
        let (status, detail) = match ended {
            Ok(Exit::Code(0)) => (StepStatus::Passed, None),
            Ok(Exit::Code(code)) if skip_exit_codes.contains(&code.into()) => {
                (StepStatus::Skipped, Some(format!("it exited with code {code}, which is in `skip_exit_codes`")))
            }
            Ok(exit) => (StepStatus::Failed, Some(format!("it {exit}"))),
            Err(EarlyEnd::SetupFailed(program, exit)) => {
                (StepStatus::Failed, Some(format!("its setup command `{program}` {exit}")))
            }
            Err(EarlyEnd::Failed(why)) => (StepStatus::Failed, Some(why)),
            Err(EarlyEnd::CouldNotStart(why)) => (StepStatus::CouldNotStart, Some(why)),
            Err(EarlyEnd::TimedOut) => {
                let seconds = self.allowed.as_secs_f64();
                (StepStatus::TimedOut, Some(format!("it was stopped at its time limit of {seconds:.0} s")))
            }
            Err(EarlyEnd::Interrupted) => (StepStatus::Interrupted, Some("the job was cancelled".into())),
            // Once a command has started it may have changed the target, so this must not read as "did not start".
            Err(EarlyEnd::Fault(failure)) if self.began => {
                (StepStatus::Failed, Some(fault.insert(failure).message.clone()))
            }
            Err(EarlyEnd::Fault(failure)) => (StepStatus::CouldNotStart, Some(fault.insert(failure).message.clone())),
        };
        match log {
            Ok(log) => record.log = Some(log),
            Err(error) => {
                let message = format!("The log of {} cannot be written to the handover: {error}", record.name);
                console.say(&message);
                fault.get_or_insert(Reason::IoFailed.because(message));
            }
        }
        record.status = status;
        record.detail = detail.map(|detail| console.masked(&detail));
        record.argv = record.argv.iter().map(|word| console.recordable(word)).collect();
        if status != StepStatus::Passed && !tail.is_empty() {
            record.tail = Some(tail);
        }
        let elapsed = self.started.elapsed();
        record.duration_ms = elapsed.as_millis().try_into().unwrap_or(u64::MAX);
        if !quiet {
            let detail = record.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
            let status = status.to_string().replace('_', " ");
            console.say(&format!("{}: {status} ({:.1} s){detail}", record.name, elapsed.as_secs_f64()));
        }
        (record, fault)
    }
}
