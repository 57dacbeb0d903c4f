//! What a command that runs steps needs from the process: threads, signals and a scratch folder.

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::evidence::{OrFail, Reason, Result};
pub(super) use crate::step::scratch;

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
