//! Tidying that goes on in the background, so that the next step need not wait for it.

use std::path::{Path, PathBuf};

use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;

use super::archive::remove_tree;

/// The tidying of one job. Clones share it.
#[derive(Clone, Default)]
pub(super) struct Chores(TaskTracker);

/// A folder that is removed in the background once this is dropped.
pub struct TemporaryFolder {
    path: PathBuf,
    chores: Chores,
}

impl Chores {
    pub(super) fn start(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(work);
    }

    /// Takes over the removal of a folder.
    pub(super) fn adopt(&self, path: PathBuf) -> TemporaryFolder {
        TemporaryFolder { path, chores: self.clone() }
    }

    /// Waits until none is left.
    pub(super) async fn finish(&self) {
        self.0.close();
        self.0.wait().await;
    }
}

impl TemporaryFolder {
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let path = std::mem::take(&mut self.path);
        match Handle::try_current() {
            Ok(runtime) => drop(self.chores.0.spawn_blocking_on(move || remove_tree(&path), &runtime)),
            Err(_) => drop(remove_tree(&path)),
        }
    }
}
