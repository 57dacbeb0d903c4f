//! Folders that one gate or build keeps between runs, each as a tar that only it ever gets back.

use std::fs;
use std::path::{Path, PathBuf};

use super::archive::{Overlay, Selection};
use super::execution::Stop;
use super::link::Link;
use super::output::Transcript;
use super::place::{HOME, WORK};
use crate::config::Step;
use crate::evidence::{sha256_hex, short};

pub(super) struct Cache<'a> {
    declared: &'a str,
    /// [`WORK`] or [`HOME`].
    base: &'static str,
    folder: String,
    tar: PathBuf,
}

impl<'a> Cache<'a> {
    /// `store` is the owner's own folder. Another image starts afresh, since compiled packages do not carry over.
    pub(super) fn new(store: &Path, step: &Step, declared: &'a str) -> Self {
        let (base, folder) = match (declared.strip_prefix("~/"), step.workdir.as_str()) {
            (Some(folder), _) => (HOME, folder.to_owned()),
            (None, ".") => (WORK, declared.to_owned()),
            (None, workdir) => (WORK, format!("{workdir}/{declared}")),
        };
        let key = sha256_hex(format!("{}\0{base}\0{folder}", step.image.as_deref().unwrap_or_default()));
        Self { declared, base, folder, tar: store.join(format!("{}.tar", short(&key))) }
    }

    /// A cache that cannot be used only costs time: it is thrown away, with whatever came out of it.
    pub(super) async fn restore(&self, link: &mut Link, root: &Path, transcript: &mut Transcript) -> Result<(), Stop> {
        if !fs::symlink_metadata(&self.tar).is_ok_and(|found| found.is_file()) {
            return Ok(());
        }
        let tar = tokio::fs::File::open(&self.tar).await?;
        match link.unpack(tar, root.join(self.base), Overlay::Cache(self.folder.as_str().into())).await? {
            Ok(()) => transcript.note(&format!("Restored the cache of {}", self.declared)),
            Err(why) => {
                transcript.note(&format!("Dropped the cache of {}: {why}", self.declared));
                let _ = fs::remove_file(&self.tar);
            }
        }
        Ok(())
    }

    pub(super) async fn save(&self, link: &mut Link, root: &Path, transcript: &mut Transcript) {
        let saved = async {
            let store = self.tar.parent().unwrap_or(&self.tar);
            fs::create_dir_all(store)?;
            let fresh = tempfile::NamedTempFile::new_in(store)?.into_temp_path();
            let selection = Selection::Paths(vec![self.folder.clone()]);
            link.pack(root.join(self.base), selection, &fresh).await?.map_err(Stop::Failed)?;
            // The container action runs as root, and whatever stores the folder does not.
            fs::set_permissions(&fresh, std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
            Ok(fresh.persist(&self.tar).map_err(|failed| failed.error)?)
        };
        if let Err(Stop::Failed(why) | Stop::Fault(crate::evidence::Failure { message: why, .. })) = saved.await {
            transcript.note(&format!("Did not save the cache of {}: {why}", self.declared));
        }
    }
}
