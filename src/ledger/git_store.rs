//! A store on a branch of a local repository.

use std::fmt::Write;

use async_trait::async_trait;
use jiff::Timestamp;

use super::objects;
use super::store::{Store, Tip};
use crate::evidence::{Reason, Result};
use crate::repo::Repo;
use crate::support::blocking;

/// A ledger's branch in a repository on this machine.
#[derive(Clone)]
pub struct GitStore {
    repo: Repo,
    branch: String,
}

impl GitStore {
    pub fn new(repo: Repo, branch: &str) -> Self {
        Self { repo, branch: branch.into() }
    }

    fn current_tip(&self) -> Result<Option<Tip>> {
        let name = format!("refs/heads/{}", self.branch);
        let listed =
            self.repo.git().args(["for-each-ref", "--format=%(refname) %(objectname) %(tree)", &name]).text()?;
        let ids = listed.lines().find_map(|line| line.strip_prefix(&name)?.strip_prefix(' ')?.split_once(' '));
        Ok(ids.map(|(commit, tree)| Tip { commit: commit.into(), tree: tree.into() }))
    }

    /// `fast-import` rewrites only the folders that change, and moves a branch only forwards.
    fn import(
        &self,
        parent: Option<&Tip>,
        files: &[(String, String)],
        removed: &[String],
        message: &str,
    ) -> Result<Option<Tip>> {
        let data = |text: &str| format!("data {}\n{text}\n", text.len());
        let mut script = format!(
            "commit refs/heads/{}\nmark :1\ncommitter release-sentinel <release-sentinel@localhost> {} +0000\n{}",
            self.branch,
            Timestamp::now().as_second(),
            data(message)
        );
        script.extend(parent.map(|parent| format!("from {}\n", parent.commit)));
        let quoted = |path: &str| path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        for (path, text) in files {
            let _ = write!(script, "M 100644 inline \"{}\"\n{}", quoted(path), data(text));
        }
        for path in removed {
            let _ = writeln!(script, "D \"{}\"", quoted(path));
        }
        script.push_str("\nget-mark :1\nls :1 \"\"\ndone\n");
        match self.repo.git().args(["fast-import", "--quiet", "--done"]).input(script).text() {
            Ok(answer) => match answer.split_whitespace().collect::<Vec<_>>()[..] {
                [commit, _mode, "tree", tree] => Ok(Some(Tip { commit: commit.into(), tree: tree.into() })),
                _ => Err(Reason::GitFailed.because(format!("`git fast-import` answered {answer:?}"))),
            },
            // Another writer has moved the branch, or is about to.
            Err(failure) if failure.message.contains(".lock': File exists") => Ok(None),
            Err(_) if self.current_tip()?.as_ref() != parent => Ok(None),
            Err(failure) => Err(Reason::LedgerUnwritable.because(failure.message)),
        }
    }

    /// Runs git on a thread of its own, with a copy of this store.
    async fn run<T: Send + 'static>(&self, work: impl FnOnce(Self) -> Result<T> + Send + 'static) -> Result<T> {
        let store = self.clone();
        blocking(move || work(store)).await
    }
}

#[async_trait]
impl Store for GitStore {
    fn branch(&self) -> &str {
        &self.branch
    }

    async fn tip(&self) -> Result<Option<Tip>> {
        self.run(|store| store.current_tip()).await
    }

    async fn read(&self, tip: &Tip, path: &str) -> Result<Option<Vec<u8>>> {
        let (tree, path) = (tip.tree.clone(), path.to_owned());
        self.run(move |store| objects::read_file(&store.repo, &tree, &path)).await
    }

    async fn commit(
        &self,
        parent: Option<&Tip>,
        files: &[(&str, &str)],
        removed: &[String],
        message: &str,
    ) -> Result<Option<Tip>> {
        let files = Vec::from_iter(files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned())));
        let (parent, removed, message) = (parent.cloned(), removed.to_vec(), message.to_owned());
        self.run(move |store| store.import(parent.as_ref(), &files, &removed, &message)).await
    }
}
