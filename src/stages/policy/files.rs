//! Gives the parts of a changed file that several rules need: its name, and the blob on each side.

use crate::evidence::FileChange;
use crate::repo::mode;

/// Returns the file's blob at the head. A deleted file and a submodule have none.
pub(super) fn new_blob(file: &FileChange) -> Option<&str> {
    is_blob(&file.mode).then_some(&file.blob)
}

/// Returns the file's blob before the change. An added file and a submodule have none.
pub(super) fn old_blob(file: &FileChange) -> Option<&str> {
    is_blob(&file.old_mode).then_some(&file.old_blob)
}

fn is_blob(file_mode: &str) -> bool {
    !matches!(file_mode, mode::ABSENT | mode::SUBMODULE)
}

pub(super) fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|byte| *byte == b'/').next().unwrap_or(path)
}
