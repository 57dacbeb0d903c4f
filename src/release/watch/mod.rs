//! Checks that what the ledger calls live still is on the target.
//!
//! | Question | File |
//! |---|---|
//! | Which probe of which release speaks for each component? | [`checks`] |
//! | What do those probes find now? | [`examination`] |
//! | When could a later deploy have written to a live folder? | [`later_deploys`] |
//! | What do their results add up to? | [`conclusion`] |
//! | What may the job use that a clone may not? | [`means`] |
//!
//! [`job`] is `step: watch`, which also records drift. [`watch_from_clone`] is the command, which writes nothing.

mod checks;
mod conclusion;
mod examination;
mod job;
mod later_deploys;
mod means;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

pub use job::watch;

use crate::evidence::{Result, WatchReport};
use crate::ledger::{Ledger, View};
use crate::step::Console;
use examination::Examiner;

/// How many targets are probed at the same time.
const TARGETS_AT_ONCE: usize = 4;

/// Checks targets with their URL probes alone. It runs no command and reads no variable, since the ledger may be anyone's.
pub async fn watch_from_clone(
    ledger: &Ledger,
    views: &[View],
    console: &Console,
    cancel: &CancellationToken,
) -> Result<Vec<WatchReport>> {
    let examiner = Examiner { ledger, console, cancel, means: None };
    let watch_one = async |view: &View| -> Result<WatchReport> {
        match &view.state.lock {
            Some(lock) if Timestamp::now() > lock.holder.deadline => Ok(conclusion::abandoned(&view.state, lock)),
            Some(_) => Ok(conclusion::deploying(&view.state)),
            None => Ok(examiner.examine(view).await?.report),
        }
    };
    stream::iter(Vec::from_iter(views.iter().map(watch_one))).buffered(TARGETS_AT_ONCE).try_collect().await
}
