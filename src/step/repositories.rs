//! Keeps a session's `.git` folders out of its working folder, except while a step that asks for them runs.
//!
//! Otherwise a step that uploads its folder would publish the history. They are moved and not copied, so what one step
//! commits is there for the next.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folders::{STORE, WORK};

/// The `.git` folders of a checkout.
pub struct Repositories {
    pub tar: PathBuf,
    /// The path of each one, in the tar and in the working folder.
    pub paths: Vec<Vec<u8>>,
}

/// Where the `.git` folders of a session should be.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Placement {
    /// The parent of the working folder.
    pub(super) root: PathBuf,
    pub(super) paths: Vec<Vec<u8>>,
    pub(super) in_working_folder: bool,
}

/// Returns the folder that holds the `.git` folders, each at its own path, while no step has them.
pub(super) fn waiting_folder(root: &Path) -> PathBuf {
    root.join(STORE).join("waiting")
}

impl Placement {
    /// Moves the folders, unless they are there already. A `.git` that another step made for itself waits meanwhile.
    pub(super) fn apply(&self) -> io::Result<()> {
        // The marker travels with the files between the host and a volume.
        let marker = self.root.join(STORE).join("in-working-folder");
        if marker.try_exists()? == self.in_working_folder {
            return Ok(());
        }
        let spare = self.root.join(STORE).join("spare");
        for path in self.paths.iter().map(|path| OsStr::from_bytes(path)) {
            let (working, waiting) = (self.root.join(WORK).join(path), waiting_folder(&self.root).join(path));
            move_if_present(&working, &spare)?;
            // A step may have removed a submodule's folder, whose repository then stays where it is.
            if working.parent().is_some_and(Path::is_dir) {
                move_if_present(&waiting, &working)?;
                move_if_present(&spare, &waiting)?;
            }
        }
        if self.in_working_folder { fs::write(marker, "") } else { fs::remove_file(marker) }
    }
}

pub(super) fn move_if_present(from: &Path, to: &Path) -> io::Result<()> {
    match from.symlink_metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(()),
        _ => fs::rename(from, to),
    }
}
