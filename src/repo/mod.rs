//! Git, by fixed argv, with paths as bytes. Everything here blocks.

mod attributes;
mod clone;
mod diff;
mod edits;
mod export;
mod git;
mod history;
mod mentions;
mod merge;
mod objects;
mod remote;
mod search;
mod server;
mod snapshot;
#[cfg(test)]
mod tests;

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};

pub use attributes::folder_of_attributes;
pub use clone::Tags;
pub use edits::{CommitWithParents, FileEdit};
pub use export::Export;
pub use git::Git;
pub use mentions::Mentions;
pub use objects::{TreeEntry, mode};
pub use server::{Server, basic_authorization, was_redirected};
pub use snapshot::{Bytes, Snapshot};

use crate::config::TOKEN_USER;
use crate::evidence::{CommitId, OrFail, Reason, Result, is_git_id};
use remote::Remote;

/// A repository, read through its objects alone: the working tree and the index play no part.
#[derive(Clone)]
pub struct Repo {
    git_dir: PathBuf,
    /// The folder of a local clone. It is used only to find the repositories of the clone's submodules.
    clone_folder: Option<PathBuf>,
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
            return Ok(Self { git_dir, clone_folder: Some(folder.to_owned()), remote: None });
        }
        Err(Reason::UsageInvalid.because(format!("{} is not in a git repository; run this in one", dir.display())))
    }

    /// Makes a bare repository that fetches from `url`. The token reaches no argv and no file.
    pub fn create(dir: &Path, url: &str, token: &SecretString) -> Result<Self> {
        let token = token.expose_secret();
        let authorization = (!token.is_empty()).then(|| basic_authorization(TOKEN_USER, token));
        Self::fetching_from(dir, Server { url: url.into(), authorization, is_named_by_commit: false })
    }

    /// Makes a bare repository that fetches from `server`.
    pub fn fetching_from(dir: &Path, server: Server) -> Result<Self> {
        let git_dir = std::path::absolute(dir).or_fail(Reason::IoFailed, "cannot tell the current folder")?;
        init_bare(&git_dir)?;
        Ok(Self { remote: Some(Arc::new(Remote::new(&git_dir, server))), clone_folder: None, git_dir })
    }

    /// Returns the server that it fetches from. A local clone has none.
    pub fn server(&self) -> Option<&Server> {
        self.remote.as_ref().map(|remote| &remote.server)
    }

    /// Returns the address of its server, or of a local clone's `origin`. The latter may hold a password.
    pub fn origin(&self) -> Result<Option<String>> {
        match self.server() {
            Some(server) => Ok(Some(server.url.clone())),
            None => self.git().args(["config", "--get", "remote.origin.url"]).answer(),
        }
    }

    /// Returns the repository that a local clone has checked out at a submodule's path, if that has the commit.
    pub fn checked_out_submodule(&self, path: &[u8], commit: &str) -> Option<Self> {
        let folder = self.clone_folder.as_ref()?.join(OsStr::from_bytes(path));
        // A link on the way could lead to any repository on the machine.
        let is_in_clone = folder.canonicalize().is_ok_and(|real| real == folder) && folder.join(".git").exists();
        is_in_clone.then(|| Self::open(&folder).ok())?.filter(|repo| repo.resolve(commit).is_ok())
    }

    /// Returns the folder in which git-lfs keeps a local clone's objects.
    pub fn lfs_objects(&self) -> Result<PathBuf> {
        Ok(self.common_dir()?.join("lfs/objects"))
    }

    /// Returns the folder that holds the objects, which a linked worktree shares with its repository.
    fn common_dir(&self) -> Result<PathBuf> {
        Ok(self.git_dir.join(read_if_present(&self.git_dir.join("commondir"))?.trim_end()))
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
    init_command(dir)?.run()
}

/// Makes a bare repository that names its objects with the same hash function as `id` was made with.
fn init_bare_like(dir: &Path, id: &str) -> Result<()> {
    init_command(dir)?.arg(if id.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" }).run()
}

fn init_command(dir: &Path) -> Result<Git> {
    std::fs::create_dir_all(dir).or_fail(Reason::IoFailed, format!("cannot create {}", dir.display()))?;
    Ok(Git::at(dir).args(["init", "--quiet", "--bare", "--template=", "--initial-branch=main"]))
}

/// Reads one of git's own files, for which a missing one means the same as an empty one.
fn read_if_present(path: &Path) -> Result<String> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        other => other.or_fail(Reason::IoFailed, format!("cannot read {}", path.display())),
    }
}

/// Git's output was not in the form that its manual gives.
fn unreadable(command: &str) -> crate::evidence::Failure {
    Reason::GitFailed.because(format!("cannot read the output of `git {command}`; use git 2.31 or later"))
}
