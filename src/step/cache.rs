//! Folders that one gate or build keeps between runs, each as a tar that only it ever gets back.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::archive::{Overlay, Selection};
use super::execution::Stop;
use super::output::Transcript;
use super::place::{HOME, Place, WORK};
use crate::config::{Need, Step};
use crate::evidence::{Failure, short};
use crate::support::sha256_hex;

pub(super) struct Cache<'a> {
    declared: &'a str,
    /// [`WORK`] or [`HOME`].
    base: &'static str,
    folder: String,
    tar: PathBuf,
}

impl<'a> Cache<'a> {
    /// None if a link stands where the tars belong, as one in a checked-out pull request could.
    pub(super) fn all(cache_folder: &Path, owner: &Need, step: &Step, declared: &'a [String]) -> Vec<Self> {
        let store = cache_folder.join(owner.to_string());
        let is_linked = cache_folder.is_symlink() || store.is_symlink();
        declared.iter().filter(|_| !is_linked).map(|declared| Self::new(&store, step, declared)).collect()
    }

    /// Another image starts afresh, since compiled packages do not carry over.
    fn new(store: &Path, step: &Step, declared: &'a str) -> Self {
        let (base, folder) = match (declared.strip_prefix("~/"), step.workdir.as_str()) {
            (Some(folder), _) => (HOME, folder.to_owned()),
            (None, ".") => (WORK, declared.to_owned()),
            (None, workdir) => (WORK, format!("{workdir}/{declared}")),
        };
        let key = sha256_hex(format!("{}\0{base}\0{folder}", step.image.as_deref().unwrap_or_default()));
        Self { declared, base, folder, tar: store.join(format!("{}.tar", short(&key))) }
    }

    /// False if it is damaged, and part of it may have been unpacked.
    pub(super) async fn restore(&self, place: &mut Place, transcript: &mut Transcript) -> Result<bool, Stop> {
        if !fs::symlink_metadata(&self.tar).is_ok_and(|found| found.is_file()) {
            return Ok(true);
        }
        let tar = tokio::fs::File::open(&self.tar).await?;
        let overlay = Overlay::Cache(self.folder.as_str().into());
        let restored = place.link.unpack(tar, place.root.join(self.base), overlay).await?;
        transcript.note(&match &restored {
            Ok(()) => format!("Restored the cache of {}", self.declared),
            Err(why) => format!("Dropped the cache of {}: {why}", self.declared),
        });
        Ok(restored.is_ok())
    }

    pub(super) async fn save(&self, place: &mut Place, transcript: &mut Transcript) {
        let saved = async {
            let store = self.tar.parent().unwrap_or(&self.tar);
            fs::create_dir_all(store)?;
            let fresh = tempfile::NamedTempFile::new_in(store)?.into_temp_path();
            let selection = Selection::Paths(vec![self.folder.clone()]);
            place.link.pack(place.root.join(self.base), selection, &fresh).await?.map_err(Stop::Failed)?;
            // The container action runs as root, and whatever stores the folder does not.
            fs::set_permissions(&fresh, Permissions::from_mode(0o644))?;
            Ok(fresh.persist(&self.tar).map_err(|failed| failed.error)?)
        };
        if let Err(Stop::Failed(why) | Stop::Fault(Failure { message: why, .. })) = saved.await {
            transcript.note(&format!("Did not save the cache of {}: {why}", self.declared));
        }
    }
}
