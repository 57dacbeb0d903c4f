//! What one gate or build keeps between runs: folders or image layers, as tars that only it ever gets back.

use std::fs;
use std::path::{Path, PathBuf};

use super::archive::{Overlay, Selection, new_tar, replace_tar};
use super::cache_store::{CacheSource, CacheStore};
use super::exit::EarlyEnd;
use super::folders::{HOME, WORK};
use super::output::Transcript;
use super::workplace::Workplace;
use crate::config::Step;
use crate::evidence::{Failure, short};
use crate::support::sha256_hex;

/// One cached folder of one gate or build.
pub(super) struct Cache<'a> {
    /// The folder as the configuration writes it.
    declared: &'a str,
    /// The folder that `folder` is relative to: [`WORK`] or [`HOME`].
    base: &'static str,
    folder: String,
    /// Where it is saved.
    tar: PathBuf,
    /// Where it is restored from, if it may be.
    earlier: Option<PathBuf>,
}

impl<'a> Cache<'a> {
    /// The tar's name depends on the image, since packages that were compiled in one image do not work in another.
    pub(super) fn new(store: &CacheStore, source: &CacheSource, step: &Step, declared: &'a str) -> Self {
        let (base, folder) = match (declared.strip_prefix("~/"), step.workdir.as_str()) {
            (Some(folder), _) => (HOME, folder.to_owned()),
            (None, ".") => (WORK, declared.to_owned()),
            (None, workdir) => (WORK, format!("{workdir}/{declared}")),
        };
        let key = sha256_hex(format!("{}\0{base}\0{folder}", step.image.as_deref().unwrap_or_default()));
        let tar = store.path_of(&format!("{}.tar", short(&key)));
        Self { declared, base, folder, earlier: source.file_for(&tar), tar }
    }

    /// Unpacks the cache, if it exists. Returns false if it is damaged, in which case part of it may have been
    /// unpacked.
    pub(super) async fn restore(&self, place: &mut Workplace, transcript: &mut Transcript) -> Result<bool, EarlyEnd> {
        let is_file = |tar: &&PathBuf| fs::symlink_metadata(tar).is_ok_and(|found| found.is_file());
        let Some(earlier) = self.earlier.as_ref().filter(is_file) else { return Ok(true) };
        let tar = tokio::fs::File::open(earlier).await?;
        let overlay = Overlay::Cache(self.folder.as_str().into());
        let restored = match place.supervisor.unpack(tar, place.root.join(self.base), overlay).await {
            // The disk has no room for the cache, and the step may well fit without it.
            Err(EarlyEnd::Fault(full)) if place.supervisor.is_idle() => Err(full.message),
            answer => answer?,
        };
        transcript.note(&match &restored {
            Ok(()) => format!("Restored the cache of {}", self.declared),
            Err(why) => format!("Dropped the cache of {}: {why}", self.declared),
        });
        Ok(restored.is_ok())
    }

    /// Keeps nothing, because strangers could read it.
    pub(super) fn withhold(&self, transcript: &mut Transcript) {
        withhold_cache(&self.tar, &format!("the cache of {}", self.declared), transcript);
    }

    /// Replaces the tar with the folder as it is now. A failure is only noted in the log.
    pub(super) async fn save(&self, place: &mut Workplace, transcript: &mut Transcript) {
        let saved = async {
            let fresh = new_tar(&self.tar)?;
            let selection = Selection::Paths(vec![self.folder.clone()]);
            place.supervisor.pack(place.root.join(self.base), selection, &fresh).await?.map_err(EarlyEnd::Failed)?;
            Ok(replace_tar(fresh, &self.tar)?)
        };
        if let Err(EarlyEnd::Failed(why) | EarlyEnd::Fault(Failure { message: why, .. })) = saved.await {
            transcript.note(&format!("Did not save the cache of {}: {why}", self.declared));
        }
    }
}

/// Removes what an earlier run kept in a cache's file, and says in the log why nothing is saved there.
pub(super) fn withhold_cache(tar: &Path, description: &str, transcript: &mut Transcript) {
    let _ = fs::remove_file(tar);
    transcript.note(&format!(
        "Did not save {description}: it may hold what `setup_secrets` or `checkout.credentials` gave access to, and \
         anyone can read the caches of a public repository"
    ));
}
