//! Git, by fixed argv, with paths as bytes. Everything here blocks.

mod diff;
mod export;
mod git;
mod history;
mod merge;
mod objects;
mod remote;
mod search;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use secrecy::SecretString;

pub use git::Git;
pub use objects::{TreeEntry, mode};

use crate::evidence::{CommitId, OrFail, Reason, Result, is_git_id};
use remote::Remote;

/// A repository, read through its objects alone: the working tree and the index play no part.
#[derive(Clone)]
pub struct Repo {
    git_dir: PathBuf,
    remote: Option<Arc<Remote>>,
}

impl Repo {
    /// Opens the checkout, or bare repository, that `dir` lies in.
    pub fn open(dir: &Path) -> Result<Self> {
        let dir = dir.canonicalize().or_fail(Reason::UsageInvalid, format!("cannot open {}", dir.display()))?;
        for folder in dir.ancestors() {
            let dot_git = folder.join(".git");
            let git_dir = if dot_git.is_file() {
                Git::at(folder).args(["rev-parse", "--absolute-git-dir"]).text()?.into()
            } else if dot_git.is_dir() {
                dot_git
            } else if folder.join("HEAD").is_file() && folder.join("objects").is_dir() {
                folder.to_owned()
            } else {
                continue;
            };
            return Ok(Self { git_dir, remote: None });
        }
        Err(Reason::UsageInvalid.because(format!("{} is not in a git repository; run this in one", dir.display())))
    }

    /// Makes a bare repository that fetches from `url`. The token reaches no argv and no file.
    pub fn create(dir: &Path, url: &str, token: &SecretString) -> Result<Self> {
        let git_dir = std::path::absolute(dir).or_fail(Reason::IoFailed, "cannot tell the current folder")?;
        init_bare(&git_dir)?;
        Ok(Self { remote: Some(Arc::new(Remote::new(&git_dir, url, token))), git_dir })
    }

    /// A command on this repository. It has no working tree, and no index unless it sets `GIT_INDEX_FILE`.
    pub fn git(&self) -> Git {
        Git::on(&self.git_dir)
    }

    /// The commit that `rev` names.
    pub fn resolve(&self, rev: &str) -> Result<CommitId> {
        self.resolve_all([rev]).map(|[commit]| commit)
    }

    pub fn resolve_all<const N: usize>(&self, revs: [&str; N]) -> Result<[CommitId; N]> {
        let commits: Vec<CommitId> = self.peel(revs, "commit")?.iter().filter_map(|id| CommitId::parse(id)).collect();
        commits.try_into().map_err(|_| unreadable("cat-file"))
    }

    pub fn tree_of(&self, commit: &str) -> Result<String> {
        self.peel([commit], "tree").map(|[tree]| tree)
    }

    /// Names go in on standard input, where none can be taken for an option.
    fn peel<const N: usize>(&self, revs: [&str; N], kind: &str) -> Result<[String; N]> {
        let asked: String = revs.iter().map(|rev| format!("{}^{{{kind}}}\n", rev.replace('\n', " "))).collect();
        let answers = self.git().args(["cat-file", "--batch-check=%(objectname)"]).input(asked).text()?;
        let ids: Vec<String> = answers.lines().map(str::to_owned).collect();
        if let Some((rev, _)) = revs.iter().zip(&ids).find(|(_, id)| !is_git_id(id)) {
            let message = format!("{rev:?} names no commit here; check its spelling, or fetch it");
            return Err(Reason::UsageInvalid.because(message));
        }
        ids.try_into().map_err(|_| unreadable("cat-file"))
    }
}

fn init_bare(dir: &Path) -> Result<()> {
    std::fs::create_dir_all(dir).or_fail(Reason::IoFailed, format!("cannot create {}", dir.display()))?;
    Git::at(dir).args(["init", "--quiet", "--bare", "--template=", "--initial-branch=main"]).run()
}

/// Git's output was not in the form that its manual gives.
fn unreadable(command: &str) -> crate::evidence::Failure {
    Reason::GitFailed.because(format!("cannot read the output of `git {command}`; use git 2.31 or later"))
}
