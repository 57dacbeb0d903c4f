//! The unpacked copies of a commit that gates and builds on the host start from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tokio::sync::Mutex;

use super::spawn_supervisor;
use crate::step::archive::Overlay;
use crate::step::chores::{Chores, TemporaryFolder};
use crate::step::exit::EarlyEnd;
use crate::step::folders::WORK;
use crate::step::scratch::new_folder_in;
use crate::step::supervisor::MODE_ARGUMENT;
use crate::step::supervisor::protocol::Order;

/// Each spare takes a checkout's room on the disk, however many builds are waiting.
const MAX_SPARES: usize = 2;

/// The copies of one job. Each is a folder whose [`WORK`] holds the files of a tar.
pub(super) struct Copies {
    scratch: PathBuf,
    chores: Chores,
    /// The copy that every gate sees under an overlay of its own, by its tar.
    shared: Mutex<HashMap<PathBuf, TemporaryFolder>>,
    /// The copies that were made ahead of time and that no step has taken yet, each with its tar.
    spares: Mutex<Vec<(PathBuf, TemporaryFolder)>>,
}

impl Copies {
    pub(super) fn new(scratch: PathBuf, chores: Chores) -> Self {
        Self { scratch, chores, shared: Mutex::default(), spares: Mutex::default() }
    }

    /// Returns the copy that nobody may write to.
    pub(super) async fn shared(&self, tar: &Path) -> Result<PathBuf, EarlyEnd> {
        let mut shared = self.shared.lock().await;
        if !shared.contains_key(tar) {
            shared.insert(tar.to_owned(), self.unpack(tar).await?);
        }
        Ok(shared[tar].path().to_owned())
    }

    /// Returns a copy that is the caller's alone.
    pub(super) async fn own(&self, tar: &Path) -> Result<TemporaryFolder, EarlyEnd> {
        let mut spares = self.spares.lock().await;
        if let Some(position) = spares.iter().position(|(source, _)| source == tar) {
            return Ok(spares.swap_remove(position).1);
        }
        drop(spares);
        self.unpack(tar).await
    }

    /// Makes a copy for a later call of [`Self::own`], unless enough are waiting.
    pub(super) async fn add_spare(&self, tar: &Path) -> Result<(), EarlyEnd> {
        let mut spares = self.spares.lock().await;
        if spares.len() < MAX_SPARES {
            spares.push((tar.to_owned(), self.unpack(tar).await?));
        }
        Ok(())
    }

    /// Starts to remove the shared copies.
    pub(super) async fn drop_shared(&self) {
        self.shared.lock().await.clear();
    }

    /// A supervisor does the unpacking, so that a cancel stops it.
    async fn unpack(&self, tar: &Path) -> Result<TemporaryFolder, EarlyEnd> {
        let copy = self.chores.adopt(new_folder_in(&self.scratch)?);
        let archive = Some(std::path::absolute(tar)?);
        let order = Order::Unpack { archive, into: copy.path().join(WORK), overlay: Overlay::Layer };
        spawn_supervisor(&[MODE_ARGUMENT])?.ask(&order).await?.map_err(EarlyEnd::cannot_unpack)?;
        Ok(copy)
    }
}
