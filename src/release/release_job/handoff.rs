//! The folders through which `begin` and `finish` reach the workflow's steps and each other.
//!
//! One holds the approved files, and one those that `changes` steps left. The third holds the saved deploy, encrypted
//! under the job's own token: a step may have captured a secret or left one in its files, and the plan job, which ran a
//! pull request's code, had another token.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::evidence::{OrFail, Reason, Result};
use crate::github::WorkflowJob;
use crate::stages::deploy::KeptFiles;
use crate::support::{Cipher, blocking};

const STATE: &str = "state";

/// A job's way to leave a deploy to the workflow's own steps, and to take it up again.
#[derive(Clone)]
pub struct Handoff {
    pub(super) workspace: PathBuf,
    /// The runner's temporary folder, which it empties before and after each job.
    runner_temp: PathBuf,
    cipher: Cipher,
    /// Names this job. A token can outlive a job, so every file is tied to this as well.
    job: String,
}

impl Handoff {
    /// The folder that the workflow's steps deploy. It is a relative path, since a container sees another workspace.
    pub const FILES_FOLDER: &str = "release-files";
    /// The folder with the files that `changes` steps left. They can hold secrets, so it is in the runner's temporary
    /// folder. No upload of the workspace takes it along, and no later job finds it, even if this one is killed.
    const CHANGES_FOLDER: &str = "sentinel-changes";
    /// The folder that holds the saved deploy. It lies outside the handover, so no artifact takes it along.
    pub const STATE_FOLDER: &str = ".sentinel-deploy";

    pub fn of(job: &WorkflowJob) -> Result<Self> {
        Ok(Self {
            workspace: job.workspace.clone(),
            runner_temp: WorkflowJob::temporary_folder()?,
            cipher: Cipher::new(WorkflowJob::lasting_secret()?.as_bytes()),
            job: format!("{} {} {} {}", job.repository, job.run_id, job.run_attempt, job.key),
        })
    }

    pub(super) fn files(&self) -> PathBuf {
        self.workspace.join(Self::FILES_FOLDER)
    }

    pub fn changes_files(&self) -> PathBuf {
        self.runner_temp.join(Self::CHANGES_FOLDER)
    }

    /// Takes away whatever is in the place of the folders that the workflow's steps get.
    pub(super) async fn remove_files(&self) -> Result<()> {
        for (parent, name) in [(&self.workspace, Self::FILES_FOLDER), (&self.runner_temp, Self::CHANGES_FOLDER)] {
            let parent = parent.clone();
            let removing = blocking(move || take_away(&parent, name));
            removing.await.or_fail(Reason::IoFailed, format!("cannot replace `{name}`"))?;
        }
        Ok(())
    }

    /// Encrypts files into an empty state folder, and returns their names for [`Self::unpack`].
    pub(super) async fn keep(&self, files: KeptFiles) -> Result<Vec<String>> {
        let handoff = self.clone();
        let keeping = blocking(move || -> io::Result<Vec<String>> {
            handoff.discard();
            fs::create_dir(handoff.state_folder())?;
            for (index, (name, path)) in files.iter().enumerate() {
                let out = File::create_new(handoff.state_folder().join(index.to_string()))?;
                handoff.cipher.encrypt(&handoff.label(name), File::open(path)?, out)?;
            }
            Ok(files.into_keys().collect())
        });
        keeping.await.or_fail(Reason::IoFailed, "cannot keep the deploy's files for `finish`")
    }

    /// Decrypts the kept files into `folder`.
    pub(super) async fn unpack(&self, names: Vec<String>, folder: &Path) -> Result<()> {
        let (handoff, folder) = (self.clone(), folder.to_owned());
        let unpacking = blocking(move || -> io::Result<()> {
            for (index, name) in names.iter().enumerate() {
                let path = folder.join(name);
                fs::create_dir_all(path.parent().unwrap_or(&folder))?;
                let kept = File::open(handoff.state_folder().join(index.to_string()))?;
                handoff.cipher.decrypt(&handoff.label(name), kept, File::create(path)?)?;
            }
            Ok(())
        });
        let unusable = format!("A file in `{}` cannot be used. No step may touch that folder", Self::STATE_FOLDER);
        unpacking.await.or_fail(Reason::HandoverChanged, unusable)
    }

    pub(super) fn write_state(&self, state: &impl Serialize) -> Result<()> {
        let writing = || {
            let out = File::create_new(self.state_folder().join(STATE))?;
            self.cipher.encrypt(&self.label(STATE), serde_json::to_vec(state)?.as_slice(), out)
        };
        writing().or_fail(Reason::IoFailed, "cannot save the deploy for `finish`")
    }

    pub(super) fn read_state<T: DeserializeOwned>(&self) -> Result<T> {
        let folder = Self::STATE_FOLDER;
        let file = File::open(self.state_folder().join(STATE)).map_err(|error| {
            Reason::DeployNotBegun.because(format!(
                "There is no deploy to finish, since `{folder}` holds none ({}). Run `finish` only after this job's \
                 `begin` has ended `deploying`, or its first `finish` has ended `rolling_back`. No step in between may \
                 empty the workspace, as `actions/checkout` does.",
                error.kind()
            ))
        })?;
        let reading = || -> io::Result<T> {
            let mut plain = Vec::new();
            self.cipher.decrypt(&self.label(STATE), file, &mut plain)?;
            Ok(serde_json::from_slice(&plain)?)
        };
        reading().map_err(|error| {
            Reason::DeployNotBegun.because(format!(
                "The deploy in `{folder}` is not one that this job has begun ({error}). Give `begin` and `finish` the \
                 same job, the same version of the action and the same `github-token`, and let no step touch that folder."
            ))
        })
    }

    /// Removes the saved deploy, so that it is taken up only once, and the files that its `changes` steps left.
    pub fn discard(&self) {
        let _ = fs::remove_dir_all(self.state_folder());
        self.discard_changes_files();
    }

    /// Removes the files that `changes` steps left. An entry that only root can remove does not keep the others there.
    pub fn discard_changes_files(&self) {
        remove_what_can_be(&self.changes_files());
    }

    fn state_folder(&self) -> PathBuf {
        self.workspace.join(Self::STATE_FOLDER)
    }

    fn label(&self, name: &str) -> String {
        format!("{} {} {name}", env!("CARGO_PKG_VERSION"), self.job)
    }
}

/// Frees a name in a folder. A folder is moved aside first, because a container action may have left files there
/// that only root can remove.
fn take_away(parent: &Path, name: &str) -> io::Result<()> {
    let path = parent.join(name);
    match fs::symlink_metadata(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Ok(found) if found.is_dir() => {
            let aside = tempfile::Builder::new().prefix(".sentinel-replaced-").tempdir_in(parent)?;
            fs::rename(path, aside.path())
        }
        _ => fs::remove_file(path),
    }
}

/// Removes a file or a folder, and goes on past each entry that cannot be removed. Links are not followed.
fn remove_what_can_be(path: &Path) {
    if !fs::symlink_metadata(path).is_ok_and(|found| found.is_dir()) {
        let _ = fs::remove_file(path);
        return;
    }
    for entry in fs::read_dir(path).into_iter().flatten().flatten() {
        remove_what_can_be(&entry.path());
    }
    let _ = fs::remove_dir(path);
}
