//! Lists the file versions that single commits wrote, including those that later commits replaced.

use bstr::ByteSlice;

use super::diff::RENAMES;
use super::{Repo, mode, unreadable};
use crate::evidence::{CommitId, RepoPath, Result};

/// `git diff-tree --stdin` cuts a line at 1,000 bytes, so a merge is compared with no more parents than this.
const MAX_PARENTS: usize = 14;

/// A commit and its parents. The parents are given here because a commit that was fetched without history hides its own.
#[derive(Debug, Clone)]
pub struct CommitWithParents {
    pub id: CommitId,
    pub parents: Vec<CommitId>,
}

/// A version of a file that one commit wrote, and that none of that commit's parents has.
#[derive(Debug, Clone)]
pub struct FileEdit {
    pub commit: CommitId,
    pub path: RepoPath,
    pub blob: String,
    /// The file's blob in each parent that has the file.
    pub parent_blobs: Vec<String>,
}

impl Repo {
    /// Lists the commits that `head` has and `base` lacks, oldest first. The repository must be a clone with their history.
    pub fn commits_between(&self, base: &CommitId, head: &CommitId) -> Result<Vec<CommitWithParents>> {
        let listing =
            self.git().args(["rev-list", "--parents", "--topo-order", "--reverse", &format!("{base}..{head}")]);
        let read_line = |line: &str| {
            let mut ids = line.split(' ').map(CommitId::parse);
            Some(CommitWithParents { id: ids.next()??, parents: ids.collect::<Option<_>>()? })
        };
        listing.text()?.lines().map(|line| read_line(line).ok_or_else(|| unreadable("rev-list"))).collect()
    }

    /// Lists the files that these commits added or edited, in the commits' order. It fetches what it lacks of them.
    pub fn edits_in(&self, commits: &[CommitWithParents]) -> Result<Vec<FileEdit>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        if self.server().is_some() {
            self.fetch(&Vec::from_iter(commits.iter().flat_map(CommitWithParents::ids)))?;
        }
        let input: String = commits.iter().map(|commit| Vec::from_iter(commit.ids()).join(" ") + "\n").collect();
        // With `-c`, a merge lists only the files that differ from every parent, which are those that it wrote itself.
        let options = ["-r", "-c", "--root", "--raw", "-z", "--no-abbrev"];
        let output = self.git().args(["diff-tree", "--stdin"]).args(options).args(RENAMES).input(input).output()?;
        parse_edits(&output).ok_or_else(|| unreadable("diff-tree"))
    }
}

impl CommitWithParents {
    /// Returns the commit's own id, and then those of its parents.
    fn ids(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.id).chain(self.parents.iter().take(MAX_PARENTS)).map(|id| &**id)
    }
}

/// Reads fields that end in a zero byte. Each commit's id is followed by a description and a path for each of its files.
fn parse_edits(output: &[u8]) -> Option<Vec<FileEdit>> {
    let mut fields = output.split_str("\0").filter(|field| !field.is_empty());
    let mut commit = None;
    let mut edits = Vec::new();
    while let Some(field) = fields.next() {
        let field = field.to_str().ok()?;
        if !field.starts_with(':') {
            commit = Some(CommitId::parse(field)?);
            continue;
        }

        // A description has a colon for each parent, the modes and the blobs with the commit's own last, and a status.
        let description = field.trim_start_matches(':');
        let parent_count = field.len() - description.len();
        let words = Vec::from_iter(description.split(' '));
        let (status, sides) = words.split_last()?;
        let (modes, blobs) = sides.split_at_checked(parent_count + 1)?;
        let has_old_path = parent_count == 1 && status.starts_with('R');
        let path = fields.nth(usize::from(has_old_path))?;

        let blob_of = |side: usize| {
            let is_file = !matches!(modes[side], mode::ABSENT | mode::SUBMODULE);
            blobs.get(side).filter(|_| is_file).map(|blob| blob.to_string())
        };
        let parent_blobs = Vec::from_iter((0..parent_count).filter_map(blob_of));
        if let Some(blob) = blob_of(parent_count).filter(|blob| !parent_blobs.contains(blob)) {
            edits.push(FileEdit { commit: commit.clone()?, path: RepoPath(path.to_owned()), blob, parent_blobs });
        }
    }
    Some(edits)
}
