//! Calls to the kernel that may be refused, with errors that say what was refused.

use std::fmt::Display;
use std::io;

use rustix::io::Errno;
use rustix::thread::{self, UnshareFlags};

/// Moves the calling thread into new namespaces.
#[expect(deprecated, reason = "the call is unsound only with the flag for file descriptors, which we never give")]
pub(super) fn unshare(namespaces: UnshareFlags) -> io::Result<()> {
    thread::unshare(namespaces).map_err(|error| match error {
        // The kernel reports its limit in the words for a full disk, which would end the job.
        Errno::NOSPC => io::Error::other("the limit in /proc/sys/user allows no more"),
        error => error.into(),
    })
}

/// Puts what was being done in front of an error's message, since the kernel's own says only "not permitted".
pub(super) fn while_trying_to<E: Into<io::Error>>(what: impl Display) -> impl FnOnce(E) -> io::Error {
    move |error| {
        let error: io::Error = error.into();
        io::Error::new(error.kind(), format!("cannot {what}: {error}"))
    }
}
