//! Tidying that goes on in the background, so that the next step need not wait for it.

use std::path::{Path, PathBuf};

use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;

use super::archive::remove_tree;

/// The tidying of one job. Clones share it.
#[derive(Clone, Default)]
pub(super) struct Chores(TaskTracker);

/// A folder that is removed once this is dropped.
pub struct TemporaryFolder {
    path: PathBuf,
    /// The chores that remove the folder in the background. With None, dropping this waits for the removal.
    chores: Option<Chores>,
}

impl Chores {
    pub(super) fn start(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(work);
    }

    /// Has a folder removed in the background once the result is dropped. The folder must lie in the scratch folder,
    /// whose own removal takes whatever a cancel interrupts.
    pub(super) fn adopt(&self, path: PathBuf) -> TemporaryFolder {
        TemporaryFolder { path, chores: Some(self.clone()) }
    }

    /// Waits until every chore has ended.
    pub(super) async fn finish(&self) {
        self.0.close();
        self.0.wait().await;
    }
}

impl TemporaryFolder {
    /// Has a folder outside the scratch folder removed as soon as the result is dropped. A cancelled job does not wait
    /// for background work, and so could otherwise leave the folder behind.
    pub(super) fn outside_scratch(path: PathBuf) -> Self {
        Self { path, chores: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let path = std::mem::take(&mut self.path);
        match (&self.chores, Handle::try_current()) {
            (Some(chores), Ok(runtime)) => drop(chores.0.spawn_blocking_on(move || remove_tree(&path), &runtime)),
            _ => drop(remove_tree(&path)),
        }
    }
}
