//! The ways in which a step can end.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::evidence::{Failure, Reason};
use crate::support::is_disk_full;

/// How a command's process ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Exit {
    Code(i32),
    Signal(i32),
}

impl Exit {
    /// Returns the number that a shell would report, which for a signal is 128 more than the signal's own.
    pub(super) fn as_shell_code(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal,
        }
    }
}

/// Completes a sentence whose subject is the command.
impl fmt::Display for Exit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(out, "exited with code {code}"),
            Self::Signal(9) => write!(out, "was killed by signal 9, as happens when memory runs out"),
            Self::Signal(signal) => write!(out, "was killed by signal {signal}"),
        }
    }
}

/// Why a step ended without an [`Exit`] of its `argv` to judge it by.
#[derive(Debug)]
pub(super) enum EarlyEnd {
    /// Something that the step needs is missing. The text says what.
    CouldNotStart(String),
    /// The named program in `setup` did not exit with 0.
    SetupFailed(String, Exit),
    /// The step is to blame in some other way. The text says how.
    Failed(String),
    TimedOut,
    /// The job was cancelled.
    Interrupted,
    /// The machine is to blame and not the step, as when Docker is down or the disk is full.
    Fault(Failure),
}

impl EarlyEnd {
    pub(super) fn cannot_unpack(why: String) -> Self {
        Self::CouldNotStart(format!("its files cannot be unpacked: {why}"))
    }

    /// Blames the step for `error`, in the way that `blame` says, unless the cause is a full disk.
    pub(super) fn unless_disk_full(error: std::io::Error, blame: fn(String) -> Self) -> Self {
        if is_disk_full(&error) { error.into() } else { blame(error.to_string()) }
    }
}

impl From<Failure> for EarlyEnd {
    fn from(failure: Failure) -> Self {
        match failure.reason {
            Reason::DockerUnavailable | Reason::IoFailed => Self::Fault(failure),
            Reason::Cancelled => Self::Interrupted,
            _ => Self::CouldNotStart(failure.message),
        }
    }
}

impl From<std::io::Error> for EarlyEnd {
    fn from(error: std::io::Error) -> Self {
        Self::Fault(Reason::IoFailed.because(format!("A step's files cannot be read or written: {error}")))
    }
}
