//! The tars that hold a release's files.

use std::path::PathBuf;

use tempfile::TempPath;

use crate::config::Step;
use crate::step::Files;

/// The tars from which a fresh copy of a release's files can be made.
pub(super) struct ReleaseTars {
    pub(super) source: TempPath,
    /// The `.git` folders, if some step of the environment asks for them.
    pub(super) repositories: Option<TempPath>,
    /// The archives of the built files that are deployed.
    pub(super) outputs: Vec<PathBuf>,
}

impl ReleaseTars {
    /// Returns the commit's files, with the built files laid over them.
    pub(super) fn files(&self) -> Files {
        Files { layers: Vec::from_iter([self.source.to_path_buf()].into_iter().chain(self.outputs.iter().cloned())) }
    }

    /// As [`Self::files`], with the `.git` folders if this `changes` step asks for them.
    pub(super) fn for_step(&self, step: &Step) -> Files {
        let mut files = self.files();
        files.layers.splice(1..1, self.repositories.iter().filter(|_| step.git).map(|tar| tar.to_path_buf()));
        files
    }
}
