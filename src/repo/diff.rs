//! What differs between two commits. `diff-tree` is plumbing, so it reads none of a person's `diff.*` preferences.

use std::io::{BufRead, Read};

use bstr::ByteSlice;

use super::{Git, Repo, unreadable};
use crate::evidence::{ChangeKind, FileChange, RepoPath, Result};

/// Git's own default. Past 1000 x 1000 candidates, an edited and moved file shows as a deletion and an addition.
pub(super) const RENAMES: [&str; 2] = ["--find-renames", "-l1000"];

impl Repo {
    /// The changes from `old` to `new`, in git's order, with none marked as ignored. No `old` is the empty tree.
    pub fn diff(&self, old: Option<&str>, new: &str) -> Result<Vec<FileChange>> {
        self.raw_diff(&RENAMES, old, new)
    }

    /// As [`Self::diff`], with a rename as a deletion and an addition.
    pub fn diff_paths(&self, old: Option<&str>, new: &str) -> Result<Vec<FileChange>> {
        self.raw_diff(&["--no-renames"], old, new)
    }

    /// Lines added plus lines removed. `--numstat` would count none in a file that an attribute calls binary.
    pub fn changed_lines(&self, old: Option<&str>, new: &str, is_text: impl Fn(&str) -> bool) -> Result<u64> {
        let options = [&RENAMES[..], &["--patch", "--unified=0", "--text", "--full-index", "--diff-algorithm=myers"]];
        self.diff_tree(&options.concat(), old, new)?.stream(|patch| {
            let (mut total, mut counts, mut in_hunks) = (0, false, false);
            let mut start = Vec::new();
            while (&mut *patch).take(256).read_until(b'\n', &mut start)? > 0 {
                if !start.ends_with(b"\n") {
                    patch.skip_until(b'\n')?;
                }
                match start[0] {
                    b'd' => in_hunks = false,
                    b'@' => in_hunks = true,
                    b'+' | b'-' if in_hunks && counts => total += 1,
                    b'i' => {
                        let blobs = start.fields().nth(1).and_then(|blobs| blobs.to_str().ok()).unwrap_or_default();
                        counts = blobs.split("..").filter(|id| id.contains(|digit| digit != '0')).any(&is_text);
                    }
                    _ => {}
                }
                start.clear();
            }
            Ok(total)
        })
    }

    fn raw_diff(&self, options: &[&str], old: Option<&str>, new: &str) -> Result<Vec<FileChange>> {
        let raw = self.diff_tree(&[options, &["--raw", "-z", "--no-abbrev"]].concat(), old, new)?.output()?;
        let mut fields = raw.split_str("\0");
        let mut changes = Vec::new();
        while let Some(about) = fields.next().filter(|about| !about.is_empty()) {
            changes.push(parse_change(about, &mut fields).ok_or_else(|| unreadable("diff-tree"))?);
        }
        Ok(changes)
    }

    fn diff_tree(&self, options: &[&str], old: Option<&str>, new: &str) -> Result<Git> {
        let old = match old {
            Some(old) => old.to_owned(),
            None => self.git().args(["hash-object", "-t", "tree", "--stdin"]).text()?,
        };
        let git = self.git().args(["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"]);
        Ok(git.args(options).args(["--end-of-options", &old, new, "--"]))
    }
}

/// Reads `:old_mode mode old_blob blob status`, and then its one or two paths.
fn parse_change<'a>(about: &[u8], paths: &mut impl Iterator<Item = &'a [u8]>) -> Option<FileChange> {
    let mut about = about.strip_prefix(b":")?.to_str().ok()?.split(' ');
    let mut field = || about.next().map(str::to_owned);
    let (old_mode, mode, old_blob, blob) = (field()?, field()?, field()?, field()?);
    let status = match about.next()?.bytes().next()? {
        b'A' => ChangeKind::Added,
        b'M' => ChangeKind::Modified,
        b'D' => ChangeKind::Deleted,
        b'R' => ChangeKind::Renamed,
        b'T' => ChangeKind::TypeChanged,
        _ => return None,
    };
    let mut path = || paths.next().filter(|path| !path.is_empty()).map(|path| RepoPath(path.to_owned()));
    let old_path = if status == ChangeKind::Renamed { Some(path()?) } else { None };
    Some(FileChange { path: path()?, old_path, status, old_mode, mode, old_blob, blob, ignored: false })
}
