//! What a command that runs steps needs from the process: threads, signals and a scratch folder.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use tempfile::TempDir;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::evidence::{OrFail, Reason, Result};

/// Runs `work` with a token that SIGINT or SIGTERM cancels. As a container's first process we get no default handler.
pub(super) fn block_on<T>(work: impl AsyncFnOnce(CancellationToken) -> Result<T>) -> Result<T> {
    let runtime = tokio::runtime::Runtime::new().or_fail(Reason::IoFailed, "cannot start threads")?;
    let ended = runtime.block_on(async {
        let cancel = CancellationToken::new();
        for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
            let mut signals = signal(kind).or_fail(Reason::IoFailed, "cannot listen for signals")?;
            let cancel = cancel.clone();
            tokio::spawn(async move {
                signals.recv().await;
                cancel.cancel();
            });
        }
        work(cancel).await
    });
    // A read of standard input, or a copy that was cancelled, must not hold up the exit.
    runtime.shutdown_background();
    ended
}

pub(super) fn scratch() -> Result<TempDir> {
    let folder =
        tempfile::Builder::new().prefix("release-sentinel-").permissions(Permissions::from_mode(0o700)).tempdir();
    folder.or_fail(Reason::IoFailed, "cannot make a scratch folder; check TMPDIR")
}
