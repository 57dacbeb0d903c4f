//! One run of a step, from its start to its record.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::Runner;
use super::output::{Logs, Transcript};
use crate::evidence::{Failure, Reason, StepRecord, StepStatus};
use crate::step::supervisor::protocol::Exit;

/// What a step may take beyond its own time: pulling images, copying files, waiting for services.
pub(super) const OVERHEAD: Duration = Duration::from_secs(30 * 60);

/// Why a step has no exit of its `argv`.
#[derive(Debug)]
pub(super) enum Stop {
    CouldNotStart(String),
    SetupFailed(String, Exit),
    Failed(String),
    TimedOut,
    Interrupted,
    /// The machine's fault, and not the step's.
    Fault(Failure),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        match failure.reason {
            Reason::DockerUnavailable | Reason::IoFailed => Self::Fault(failure),
            Reason::Cancelled => Self::Interrupted,
            _ => Self::CouldNotStart(failure.message),
        }
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        Self::Fault(Reason::IoFailed.because(format!("A step's files cannot be read or written: {error}")))
    }
}

pub(super) struct Execution {
    runner: Runner,
    quiet: bool,
    started: Instant,
    /// Nothing of the step's, preparation included, goes on past this.
    limit: Instant,
    allowed: Duration,
    began: AtomicBool,
    pub(super) record: StepRecord,
    pub(super) transcript: Transcript,
}

impl Execution {
    pub(super) fn new(runner: &Runner, logs: &Logs, record: StepRecord, timeout_seconds: u64, quiet: bool) -> Self {
        let (started, allowed) = (Instant::now(), Duration::from_secs(timeout_seconds));
        let transcript = Transcript::new(runner.console(), logs, &record.name, quiet);
        Self {
            runner: runner.clone(),
            quiet,
            started,
            limit: started + allowed + OVERHEAD,
            allowed,
            began: AtomicBool::new(false),
            record,
            transcript,
        }
    }

    pub(super) fn end_by(&mut self, deadline: Instant) {
        self.limit = self.limit.min(deadline);
        self.allowed = self.allowed.min(deadline.saturating_duration_since(self.started));
    }

    /// The step's own time starts with its first command. Returns its deadline.
    pub(super) fn start_clock(&self, timeout_seconds: u64) -> Instant {
        self.began.store(true, Ordering::Relaxed);
        self.limit.min(Instant::now() + Duration::from_secs(timeout_seconds))
    }

    /// Resolves when the step must stop, whatever it is doing.
    pub(super) fn cut_off(&self) -> impl Future<Output = Stop> + use<> {
        let (cancel, limit) = (self.runner.cancel().clone(), self.limit);
        async move {
            match cancel.run_until_cancelled(tokio::time::sleep_until(limit.into())).await {
                Some(()) => Stop::TimedOut,
                None => Stop::Interrupted,
            }
        }
    }

    /// The failure, if any, is the machine's.
    pub(super) fn finish(self, ended: Result<Exit, Stop>, skip_exit_codes: &[i64]) -> (StepRecord, Option<Failure>) {
        let Self { runner, mut record, .. } = self;
        let console = runner.console();
        let (log, tail) = self.transcript.finish();
        let mut fault = None;
        if let Ok(exit) | Err(Stop::SetupFailed(_, exit)) = &ended {
            record.exit_code = Some(i64::from(match *exit {
                Exit::Code(code) => code,
                Exit::Signal(signal) => 128 + signal,
            }));
        }
        let (status, detail) = match ended {
            Ok(Exit::Code(0)) => (StepStatus::Passed, None),
            Ok(Exit::Code(code)) if skip_exit_codes.contains(&code.into()) => {
                (StepStatus::Skipped, Some(format!("it exited with code {code}, which is in `skip_exit_codes`")))
            }
            Ok(exit) => (StepStatus::Failed, Some(format!("it {}", describe(exit)))),
            Err(Stop::SetupFailed(program, exit)) => {
                (StepStatus::Failed, Some(format!("its setup command `{program}` {}", describe(exit))))
            }
            Err(Stop::Failed(why)) => (StepStatus::Failed, Some(why)),
            Err(Stop::CouldNotStart(why)) => (StepStatus::CouldNotStart, Some(why)),
            Err(Stop::TimedOut) => {
                let seconds = self.allowed.as_secs_f64();
                (StepStatus::TimedOut, Some(format!("it was stopped at its deadline of {seconds:.0} s")))
            }
            Err(Stop::Interrupted) => (StepStatus::Interrupted, Some("the job was told to stop".into())),
            // A command that was lost sight of may have changed the target.
            Err(Stop::Fault(failure)) if self.began.into_inner() => {
                (StepStatus::Failed, Some(fault.insert(failure).message.clone()))
            }
            Err(Stop::Fault(failure)) => (StepStatus::CouldNotStart, Some(fault.insert(failure).message.clone())),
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
        record.argv = record.argv.iter().map(|word| console.masked(word)).collect();
        record.tail = Some(tail).filter(|tail| status != StepStatus::Passed && !tail.is_empty());
        let elapsed = self.started.elapsed();
        record.duration_ms = elapsed.as_millis().try_into().unwrap_or(u64::MAX);
        if !self.quiet {
            let detail = record.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
            let status = status.to_string().replace('_', " ");
            console.say(&format!("{}: {status} ({:.1} s){detail}", record.name, elapsed.as_secs_f64()));
        }
        (record, fault)
    }
}

fn describe(exit: Exit) -> String {
    match exit {
        Exit::Code(code) => format!("exited with code {code}"),
        Exit::Signal(9) => "was killed by signal 9, as happens when memory runs out".into(),
        Exit::Signal(signal) => format!("was killed by signal {signal}"),
    }
}
