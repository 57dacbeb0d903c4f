//! Git, by fixed argv, with paths as bytes. Everything here blocks.

mod diff;
mod export;
mod git;
mod history;
mod objects;
mod remote;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use secrecy::SecretString;

pub use git::Git;
pub use objects::{TreeEntry, mode};

use crate::evidence::{OrFail, Reason, Result};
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
    pub fn resolve(&self, rev: &str) -> Result<String> {
        self.peel(rev, "commit")
    }

    pub fn tree_of(&self, commit: &str) -> Result<String> {
        self.peel(commit, "tree")
    }

    fn peel(&self, rev: &str, kind: &str) -> Result<String> {
        let asked = self.git().args(["rev-parse", "--verify", "--quiet", "--end-of-options"]);
        asked.arg(format!("{rev}^{{{kind}}}")).answer()?.filter(|id| is_object_id(id)).ok_or_else(|| {
            Reason::UsageInvalid.because(format!("{rev:?} names no commit here; check its spelling, or fetch it"))
        })
    }
}

fn init_bare(dir: &Path) -> Result<()> {
    std::fs::create_dir_all(dir).or_fail(Reason::IoFailed, format!("cannot create {}", dir.display()))?;
    Git::at(dir).args(["init", "--quiet", "--bare", "--template=", "--initial-branch=main"]).run()
}

fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// Git's output was not in the form that its manual gives.
fn unreadable(command: &str) -> crate::evidence::Failure {
    Reason::GitFailed.because(format!("cannot read the output of `git {command}`; use git 2.31 or later"))
}
