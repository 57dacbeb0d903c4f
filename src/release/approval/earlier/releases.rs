//! Reads an environment's verified releases from the ledger, newest first.

use jiff::Timestamp;

use crate::evidence::{Deployed, Receipt, Result};
use crate::ledger::View;
use crate::release::live::Archive;

/// Each release costs two requests, so older ones than this are not read.
const MAX_RELEASES: usize = 40;

/// A walk back through one environment's releases. Each receipt names those that were live before it.
pub(super) struct Releases<'a> {
    archive: &'a Archive,
    view: &'a View,
    next: Option<Deployed>,
    count: usize,
}

impl<'a> Releases<'a> {
    pub(super) fn of(archive: &'a Archive, view: &'a View) -> Self {
        Self { archive, view, next: newest(view.state.last_verified().values()), count: 0 }
    }

    /// Reads the next older release, unless it ended before `since`.
    pub(super) async fn next(&mut self, since: Timestamp) -> Result<Option<Receipt>> {
        let is_wanted = |release: &Deployed| release.at >= since && self.count < MAX_RELEASES;
        let Some(release) = self.next.take().filter(is_wanted) else { return Ok(None) };
        let receipt = self.archive.receipt(self.view, &release.digest).await?;
        self.next = newest(receipt.before.values());
        self.count += 1;
        Ok(Some(receipt))
    }
}

/// Picks the latest release by the ledger's order, or by its time where format 1 did not record that.
fn newest<'a>(releases: impl Iterator<Item = &'a Deployed>) -> Option<Deployed> {
    releases.max_by_key(|release| (release.started, release.at)).cloned()
}
