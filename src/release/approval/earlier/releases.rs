//! Reads an environment's verified releases from the ledger, newest first.

use crate::evidence::{Deployed, Digest, Receipt, Result};
use crate::ledger::View;
use crate::release::live::Archive;

/// Each release costs two requests, so older ones than this are not read.
const MAX_RELEASES: usize = 40;

/// A walk back through one environment's releases. Each receipt names those that were live before it.
pub(super) struct Releases<'a> {
    archive: &'a Archive,
    view: &'a View,
    next: Option<Digest>,
    count: usize,
}

impl<'a> Releases<'a> {
    pub(super) fn of(archive: &'a Archive, view: &'a View) -> Self {
        Self { archive, view, next: newest(view.state.last_verified().values()), count: 0 }
    }

    pub(super) async fn next(&mut self) -> Result<Option<Receipt>> {
        let Some(digest) = self.next.take().filter(|_| self.count < MAX_RELEASES) else { return Ok(None) };
        let receipt = self.archive.receipt(self.view, &digest).await?;
        self.next = newest(receipt.before.values());
        self.count += 1;
        Ok(Some(receipt))
    }
}

/// Picks the latest release by the ledger's order, or by its time where format 1 did not record that.
fn newest<'a>(releases: impl Iterator<Item = &'a Deployed>) -> Option<Digest> {
    releases.max_by_key(|release| (release.started, release.at)).map(|release| release.digest.clone())
}
