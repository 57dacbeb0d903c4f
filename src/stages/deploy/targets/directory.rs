//! The `directory` step: `PATH/releases/ID`, and the link `PATH/current`.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Instant;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};

use super::old_releases::{note_approved_files, note_deploy_end, prune};
use super::target::{DeployTarget, RunnerKind, StepEnd};
use crate::evidence::{Reason, Result, short};
use crate::stages::deploy::limit::{FILE_WORK_SECONDS, Limit};
use crate::stages::deploy::rollout::Rollout;
use crate::stages::deploy::tree::{Tree, TreeItem};
use crate::support::blocking;

const CURRENT: &str = "current";
const RELEASES: &str = "releases";
/// The name of a folder that a release is being copied to starts with this.
const INCOMING: &str = ".incoming-";
/// Sorts by time. A release that is put back gets a new folder, since its old one may have been changed.
const STAMP: &str = "%Y%m%dT%H%M%S%.3fZ";

/// A deploy step that copies a folder of the release to the runner's own disk.
pub(super) struct DirectoryStep<'a> {
    pub(super) name: &'a str,
    pub(super) path: &'a str,
    pub(super) from: &'a str,
    /// How many releases stay below the path.
    pub(super) keep: u32,
}

#[async_trait]
impl DeployTarget for DirectoryStep<'_> {
    fn words(&self) -> Vec<String> {
        vec!["directory".into(), self.from.into(), self.path.into()]
    }

    fn most_seconds(&self) -> u64 {
        2 * FILE_WORK_SECONDS
    }

    fn source_folder(&self) -> Option<&str> {
        Some(self.from)
    }

    fn check_runner(&self, runner: RunnerKind) -> Result<()> {
        let obstacle = if runner.is_hosted {
            "a GitHub-hosted runner's disk is thrown away after the job. Run the workflow on a self-hosted runner, or \
             deploy with a command"
        } else if !runner.has_host_steps {
            "the container action cannot keep files; use the host action, release-sentinel/host"
        } else {
            return Ok(());
        };
        Err(Reason::ConfigInvalid.because(format!("`{}` is a `directory` step, but {obstacle}.", self.name)))
    }

    async fn run(&self, rollout: &mut Rollout, limit: &Limit) -> StepEnd {
        let record = rollout.unstarted_record(self.name, self.words());
        let began = Instant::now();
        let limit = limit.within(FILE_WORK_SECONDS);
        let result = self.copy_and_switch(rollout, &limit).await;
        StepEnd::of_built_in(record, began, result, rollout, &limit)
    }

    /// Removes old releases. That waits until now, so that what the later steps make can be told from a service's data.
    async fn after_all_steps(&self, rollout: &Rollout, have_all_passed: bool) {
        let Ok(path) = rollout.expand(self.path).map(PathBuf::from) else { return };
        let Ok(live) = fs::read_link(current_link(&path)) else { return };
        let live = live.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (releases, keep) = (path.join(RELEASES), self.keep);
        // A failure is ignored, because its only effect is that this release's folder may be kept for longer.
        let _ = note_deploy_end(&releases, &live);
        // After a failure or a cancel, the rollback and the receipt must not wait for this.
        if !have_all_passed {
            return;
        }
        let console = rollout.runner.console();
        for removal in blocking(move || prune(&releases, &live, keep)).await.unwrap_or_else(|error| vec![Err(error)]) {
            match removal {
                Ok(None) => {}
                Ok(Some(kept)) => console.say(&format!(
                    "Files that were added to an old release may be the service's data, so they were moved to {}. \
                     Delete that folder if you do not need them.",
                    kept.display()
                )),
                Err(error) => {
                    let warning = format!("Cannot remove an old release from {}: {error}", path.display());
                    console.annotate("warning", &[], &warning);
                }
            }
        }
    }
}

impl DirectoryStep<'_> {
    async fn copy_and_switch(&self, rollout: &Rollout, limit: &Limit) -> Result<String, String> {
        let path = PathBuf::from(rollout.expand(self.path)?);
        let shown = path.display().to_string();
        let tree = rollout.approved(self.from)?.clone();
        let (digest, limit) = (rollout.candidate.digest.clone(), limit.clone());
        let switched = blocking(move || switch(&path, &tree, &digest, &limit));
        match switched.await {
            Ok(id) => Ok(format!("{shown}/current is now releases/{id}")),
            Err(error) => Err(format!("Cannot deploy to {shown}: {error}")),
        }
    }
}

/// Returns the link that leads to the live release below `path`.
pub(in crate::stages::deploy) fn current_link(path: &Path) -> PathBuf {
    path.join(CURRENT)
}

/// Copies the tree to a new folder, and only then points `current` at it. Returns that folder's name.
fn switch(path: &Path, tree: &Tree, digest: &str, limit: &Limit) -> io::Result<String> {
    let current = current_link(path);
    let releases = path.join(RELEASES);
    if current.symlink_metadata().is_ok_and(|found| !found.is_symlink()) {
        return Err(io::Error::other("`current` is there and is not a link; move it away"));
    }
    make_readable_folders(&releases)?;
    let _copying = begin_copying(&releases)?;
    let staging = tempfile::Builder::new().prefix(INCOMING).tempdir_in(&releases)?;
    let copy = staging.path().join("files");
    let link = staging.path().join(CURRENT);
    copy_tree(tree, &copy, limit)?;
    // The stamp is rounded up, so that no copied file is newer than it.
    let copied_at = Timestamp::now() + SignedDuration::from_millis(1);
    let id = format!("{}-{}", copied_at.strftime(STAMP), short(digest));
    symlink(Path::new(RELEASES).join(&id), &link)?;
    limit.check()?;
    note_approved_files(&releases, &id, tree, &copy)?;
    fs::rename(copy, releases.join(&id))?;
    fs::rename(link, current)?;
    Ok(id)
}

/// Makes a folder and its missing parents readable by all, whatever the umask is. Folders that exist keep their modes.
fn make_readable_folders(folder: &Path) -> io::Result<()> {
    let missing: Vec<&Path> =
        folder.ancestors().take_while(|path| !path.as_os_str().is_empty() && !path.exists()).collect();
    fs::create_dir_all(folder)?;
    for made in missing {
        let inherited = made.metadata()?.permissions().mode();
        fs::set_permissions(made, Permissions::from_mode(inherited | 0o755))?;
    }
    Ok(())
}

/// Removes the half-made copies that killed jobs left, and returns a lock that protects this job's own copy.
///
/// The kernel drops the lock of a killed job. On a file system without such locks, the environment's lock must do.
fn begin_copying(releases: &Path) -> io::Result<File> {
    let lock = File::open(releases)?;
    let is_another_job_copying = matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
    if !is_another_job_copying {
        for found in fs::read_dir(releases)?.flatten() {
            if found.file_name().to_string_lossy().starts_with(INCOMING) {
                // A copy that cannot be removed only takes up space, which is no reason to fail the deploy.
                let _ = fs::remove_dir_all(found.path());
            }
        }
    }
    let _ = lock.lock_shared();
    Ok(lock)
}

/// Copies every entry of the tree. Modes are set outright, so that a web server can read the files whatever the job's umask is.
pub(in crate::stages::deploy) fn copy_tree(tree: &Tree, to: &Path, limit: &Limit) -> io::Result<()> {
    let set_mode = |path: &Path, mode| fs::set_permissions(path, Permissions::from_mode(mode));
    let make_folder = |path: &Path| fs::create_dir(path).and_then(|()| set_mode(path, 0o755));
    make_folder(to)?;
    for (name, entry) in &tree.entries {
        limit.check()?;
        let path = to.join(name);
        match entry {
            TreeItem::Folder => make_folder(&path)?,
            TreeItem::Link(target) => symlink(target, path)?,
            TreeItem::File { is_executable, .. } => {
                fs::copy(tree.root.join(name), &path)?;
                set_mode(&path, if *is_executable { 0o755 } else { 0o644 })?;
            }
            TreeItem::Other => return Err(io::Error::other("the release holds something that is not a file")),
        }
    }
    Ok(())
}
