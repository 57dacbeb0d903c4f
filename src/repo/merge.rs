//! Merging two edits of one file.

use std::fs::File;

use super::Repo;
use crate::evidence::Result;

impl Repo {
    /// Returns the id of the file that merging two edits of `base` gives, or None if git cannot merge them by itself.
    pub fn merge_blobs(&self, ours: &str, base: &str, theirs: &str) -> Result<Option<String>> {
        let folder = tempfile::tempdir_in(&self.git_dir)?;
        let files = ["ours", "base", "theirs"].map(|name| folder.path().join(name));
        self.read_blobs(&[ours, base, theirs], |index, _, blob| {
            std::io::copy(blob, &mut File::create(&files[index])?).map(drop)
        })?;
        // The result replaces the first file. Git fails for a conflict, and for a file that is not text.
        if self.git().args(["merge-file", "--quiet"]).args(&files).run().is_err() {
            return Ok(None);
        }
        self.git().args(["hash-object", "--no-filters"]).arg(&files[0]).text().map(Some)
    }
}
