//! What steps get of a commit: its files as a real checkout has them, with submodules and Git LFS content.
//!
//! A pull request writes `.gitmodules` and `.lfsconfig`, so those only ever say where to look. `address` turns what
//! they say into a web address, `access` decides which credential goes there, and a hash pins whatever comes back.

mod access;
mod address;
mod files;
mod lfs;
mod pointer;
mod submodules;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use futures::future::BoxFuture;
use futures::{StreamExt, TryStreamExt, stream};
use tempfile::TempDir;
use url::Url;

pub use files::CommitFiles;

use crate::config::{Config, Contents, DefaultRule};
use crate::evidence::{OrFail, Reason, Result, cancelled};
use crate::repo::{Repo, Snapshot};
use crate::step::Runner;
use crate::support::blocking;
use access::Access;
use files::Module;
use lfs::LfsTotal;
use pointer::LfsFile;
use submodules::Submodule;

const FETCHES_AT_ONCE: usize = 8;
/// A few small commits can nest into any number of submodules, so the total has a limit.
const MAX_SUBMODULES: usize = 500;

/// Gathers the files of a repository's commits. Clones share what has been fetched.
#[derive(Clone)]
pub struct Checkout(Arc<Shared>);

struct Shared {
    repo: Repo,
    runner: Runner,
    config: Arc<Config>,
    access: Access,
    /// The repositories that submodules are fetched into, by address.
    submodule_repos: Mutex<HashMap<Url, Repo>>,
    /// One download of LFS objects holds this at a time, so that a release and its rollback fetch none twice.
    lfs_turn: tokio::sync::Mutex<()>,
}

impl Checkout {
    pub fn config(&self) -> &Arc<Config> {
        &self.0.config
    }

    pub fn new(repo: Repo, runner: Runner, config: Arc<Config>) -> Self {
        let access = Access::new(&repo, runner.clone(), config.checkout.clone());
        let (submodule_repos, lfs_turn) = Default::default();
        Self(Arc::new(Shared { repo, runner, config, access, submodule_repos, lfs_turn }))
    }

    /// Fetches all that a checkout of the commit holds. The repository must have the commit itself already.
    pub fn gather<'a>(&'a self, commit: &'a str, contents: Contents) -> BoxFuture<'a, Result<Arc<CommitFiles>>> {
        Box::pin(async move {
            let scratch = self.new_folder()?;
            let lfs_total = LfsTotal::default();
            let root = self.read_module(
                self.0.repo.clone(),
                commit.into(),
                None,
                contents,
                &lfs_total,
                scratch.path().join("0"),
            );
            let (root, mut waiting) = root.await?;
            let mut modules = vec![root];
            while !waiting.is_empty() {
                if modules.len() + waiting.len() > MAX_SUBMODULES + 1 {
                    return Err(Reason::CheckoutFailed.because(format!(
                    "The commit has more than {MAX_SUBMODULES} submodules. Give some `update = none` in `.gitmodules`, \
                     or set `checkout: {{submodules: false}}`."
                )));
                }
                let mut reads = Vec::new();
                for (position, submodule) in (modules.len()..).zip(std::mem::take(&mut waiting)) {
                    reads.push(self.read_submodule(
                        submodule,
                        contents,
                        &lfs_total,
                        scratch.path().join(position.to_string()),
                    ));
                }
                let level: Vec<_> = stream::iter(reads).buffered(FETCHES_AT_ONCE).try_collect().await?;
                for (module, nested) in level {
                    modules.push(module);
                    waiting.extend(nested);
                }
            }

            let files = Arc::new(CommitFiles::new(modules, scratch, std::path::absolute(self.0.runner.scratch())?));
            if files.has_submodules() && !self.0.config.policy.disable.contains(&DefaultRule::EscapingSymlink) {
                let files = files.clone();
                blocking(move || files.refuse_escaping_links()).await?;
            }
            Ok(files)
        })
    }

    async fn read_submodule(
        &self,
        submodule: Submodule,
        contents: Contents,
        lfs_total: &LfsTotal,
        scratch: PathBuf,
    ) -> Result<(Module, Vec<Submodule>)> {
        let repo = self.unless_cancelled(self.fetch_submodule(&submodule)).await?;
        self.read_module(repo, submodule.commit.clone(), Some(submodule), contents, lfs_total, scratch).await
    }

    /// Reads one repository's commit with its LFS content, and lists the submodules that are still to be read.
    async fn read_module(
        &self,
        repo: Repo,
        commit: String,
        submodule: Option<Submodule>,
        contents: Contents,
        lfs_total: &LfsTotal,
        scratch: PathBuf,
    ) -> Result<(Module, Vec<Submodule>)> {
        let github = self.0.access.github().cloned();
        let (mut module, lfs_files, nested) = blocking(move || {
            let mut snapshot = Snapshot::read(&repo, &commit)?;
            let filtered = snapshot.apply_attributes(contents, &scratch)?;
            let folder = submodule.as_ref().map(|submodule| [&submodule.path[..], b"/"].concat()).unwrap_or_default();
            let listed_address = submodule.and_then(|submodule| submodule.address.ok());
            let module = Module { snapshot, folder, listed_address, github };
            let lfs_files = LfsFile::find(&module, &filtered)?;
            let nested = if contents.submodules { Submodule::list(&module)? } else { Vec::new() };
            Result::<_>::Ok((module, lfs_files, nested))
        })
        .await?;
        if !lfs_files.is_empty() {
            lfs_total.add(&module, &lfs_files)?;
            module = self.unless_cancelled(self.fill_lfs_files(module, lfs_files)).await?;
        }
        Ok((module, nested))
    }

    /// Makes a folder in the job's scratch space, which no gate can see.
    fn new_folder(&self) -> Result<TempDir> {
        let scratch = std::path::absolute(self.0.runner.scratch())?;
        let folder = std::fs::create_dir_all(&scratch).and_then(|()| TempDir::with_prefix_in("checkout", &scratch));
        folder.or_fail(Reason::IoFailed, "cannot make a scratch folder")
    }

    async fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.0.runner.cancel().run_until_cancelled(work).await.ok_or_else(cancelled)?
    }
}
