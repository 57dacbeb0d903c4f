//! Makes the `.git` folder that a step with `git: true` gets.

use std::collections::HashSet;
use std::path::Path;

use bstr::ByteSlice;

use super::server::fetch_command;
use super::snapshot::{Snapshot, path_list};
use super::{Git, init_bare_like};
use crate::evidence::Result;

/// Git does not pass its own settings on to the program that serves a local fetch, and the clone may be another user's.
const LOCAL_UPLOAD_PACK: &str = "--upload-pack=git -c 'safe.directory=*' upload-pack";

/// The tags that a repository gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tags {
    All,
    /// Only those of the commit and its ancestors. A plan binds these for its deploy, so a tag elsewhere does not
    /// outdate it.
    Reached,
}

impl Snapshot {
    /// Makes `work_tree/.git`, with the commit's whole history, the chosen tags, and the commit as a detached `HEAD`.
    ///
    /// It writes no file of the commit. `origin` becomes the remote's address, and so must hold no credential. It
    /// returns a sorted listing of the tags, with the object that each names.
    pub fn write_repository(&self, work_tree: &Path, origin: Option<&str>, tags: Tags) -> Result<Vec<u8>> {
        let git_dir = work_tree.join(".git");
        init_bare_like(&git_dir, &self.commit)?;
        let refspecs = [self.commit.clone(), "+refs/tags/*:refs/tags/*".into()];
        match self.repo.server() {
            Some(server) => server.fetch(&git_dir, &[], &refspecs)?,
            None => {
                let fetch = fetch_command(Git::on(&git_dir)).args(["--update-shallow", LOCAL_UPLOAD_PACK]);
                fetch.arg(&self.repo.git_dir).args(&refspecs).run()?;
            }
        }

        let git = || Git::in_work_tree(&git_dir, work_tree);
        git().args(["update-ref", "--no-deref", "HEAD", &self.commit]).run()?;
        git().args(["read-tree", "HEAD"]).run()?;
        // Without git-lfs, git would take each file's content for an edit of its pointer, and call the tree dirty.
        let lfs_files = path_list(self.lfs_files());
        if !lfs_files.is_empty() {
            git().args(["update-index", "--assume-unchanged", "-z", "--stdin"]).input(lfs_files).run()?;
        }
        let mut settings = vec![("core.bare", "false"), ("submodule.active", ".")];
        if let Some(origin) = origin {
            settings.push(("remote.origin.url", origin));
            settings.push(("remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"));
        }
        settings.into_iter().try_for_each(|(key, value)| git().args(["config", key, value]).run())?;
        if tags == Tags::Reached {
            delete_unreached_tags(&git_dir)?;
        }
        list_tags(&git_dir).output()
    }
}

fn list_tags(git_dir: &Path) -> Git {
    Git::on(git_dir).args(["for-each-ref", "--format=%(refname) %(objectname)", "refs/tags"])
}

/// Deletes the tags that `HEAD` does not reach. `--no-merged` would miss those that name no commit.
fn delete_unreached_tags(git_dir: &Path) -> Result<()> {
    let (all, reached) = (list_tags(git_dir).output()?, list_tags(git_dir).arg("--merged=HEAD").output()?);
    let reached: HashSet<&[u8]> = reached.lines().collect();
    let unreached = all.lines().filter(|tag| !reached.contains(tag));
    let orders = Vec::from_iter(unreached.flat_map(|tag| [b"delete ", tag, b"\n"].concat()));
    Git::on(git_dir).args(["update-ref", "--stdin"]).input(orders).run()
}
