//! A commit and its submodules once they are fetched, and the tars that steps get of them.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::{NamedTempFile, TempDir, TempPath};
use url::Url;

use super::address;
use crate::evidence::{OrFail, Reason, RepoPath, Result};
use crate::repo::{Export, Snapshot, Tags, mode};
use crate::stages::links::{self, Links};
use crate::support::{blocking, sha256_hex};

/// One repository's part of a checkout: the commit itself, or a submodule.
pub(super) struct Module {
    pub(super) snapshot: Snapshot,
    /// Where it is checked out. The folder is empty for the commit itself, and otherwise ends in `/`.
    pub(super) folder: Vec<u8>,
    /// The address that `.gitmodules` gives a submodule.
    pub(super) listed_address: Option<Url>,
    /// The address of the job's own repository, in GitHub Actions.
    pub(super) github: Option<Url>,
}

impl Module {
    /// Returns the web address of its repository, which a local clone need not have.
    pub(super) fn address(&self) -> Result<Option<Url>> {
        let origin = self.snapshot.repo.origin()?;
        Ok(origin.and_then(|origin| self.resolve(&origin, None).ok()).or_else(|| self.listed_address.clone()))
    }

    /// Turns an address that one of its files gives into one that may be fetched from.
    pub(super) fn resolve(&self, written: &str, parent: Option<&Url>) -> Result<Url, &'static str> {
        address::resolve(written, parent, self.github.as_ref())
    }

    /// Returns the path from the checkout's root of one of its files.
    pub(super) fn path_of(&self, path: &[u8]) -> Vec<u8> {
        [&self.folder[..], path].concat()
    }
}

/// The `.git` folders of a commit and its submodules.
pub struct ExportedRepositories {
    /// It goes over the files.
    pub tar: TempPath,
    /// The path of each `.git` folder in the tar.
    pub paths: Vec<Vec<u8>>,
    /// The hash of the names and objects of all their tags.
    pub tags_sha256: String,
}

/// Everything that a checkout of one commit holds.
pub struct CommitFiles {
    /// The commit itself is first, and each submodule comes after the module that holds it.
    modules: Vec<Module>,
    /// The folder that holds the converted files.
    scratch: TempDir,
    /// Where the tars go, so that they can outlast the list of files, which is large.
    tar_folder: PathBuf,
}

impl CommitFiles {
    pub(super) fn new(modules: Vec<Module>, scratch: TempDir, tar_folder: PathBuf) -> Self {
        Self { modules, scratch, tar_folder }
    }

    pub(super) fn has_submodules(&self) -> bool {
        self.modules.len() > 1
    }

    /// Tells whether any of it comes from outside the commit, and so can go missing while the commit stays.
    pub fn has_fetched_content(&self) -> bool {
        self.has_submodules() || self.modules[0].snapshot.lfs_files().next().is_some()
    }

    /// Writes the files to a tar, dated as the commit is.
    pub async fn export(self: Arc<Self>) -> Result<TempPath> {
        blocking(move || {
            let tar = self.new_file()?;
            let mut export = Export::create(&tar, &self.modules[0].snapshot)?;
            for module in &self.modules {
                export.add(&module.folder, &module.snapshot)?;
            }
            export.finish().map(|()| tar)
        })
        .await
    }

    /// Fetches each module's history and tags, and writes their `.git` folders to a tar.
    pub async fn export_repositories(self: Arc<Self>, tags: Tags) -> Result<ExportedRepositories> {
        blocking(move || {
            let tar = self.new_file()?;
            let cannot_write = format!("cannot write {}", tar.display());
            let mut archive = tar::Builder::new(BufWriter::new(File::create(&tar)?));
            archive.sparse(false);
            let (mut paths, mut listings) = (Vec::new(), Vec::new());
            for module in &self.modules {
                let work_tree = TempDir::new_in(self.scratch.path())?;
                let origin = module.address()?;
                listings.push(module.snapshot.write_repository(
                    work_tree.path(),
                    origin.as_ref().map(Url::as_str),
                    tags,
                )?);
                let name = module.path_of(b".git");
                let added = archive.append_dir_all(Path::new(OsStr::from_bytes(&name)), work_tree.path().join(".git"));
                added.or_fail(Reason::IoFailed, &cannot_write)?;
                paths.push(name);
            }
            archive.into_inner().and_then(|mut file| file.flush()).or_fail(Reason::IoFailed, &cannot_write)?;
            Ok(ExportedRepositories { tar, paths, tags_sha256: sha256_hex(listings.join(&0)) })
        })
        .await
    }

    /// Refuses a link that a submodule makes lead out of the checkout, since a deploy step could publish its target.
    ///
    /// The commit's own links are for policy to judge, which cannot see into submodules.
    pub(super) fn refuse_escaping_links(&self) -> Result<()> {
        let mut by_module = Vec::new();
        for module in &self.modules {
            let found = Vec::from_iter(module.snapshot.with_mode(mode::SYMLINK));
            let blobs = Vec::from_iter(found.iter().map(|link| link.id.as_str()));
            let targets = links::read_targets(&module.snapshot.repo, &blobs)?;
            by_module.push(Vec::from_iter(found.iter().map(|link| module.path_of(&link.path)).zip(targets)));
        }
        let own = Links(by_module[0].iter().map(|(path, target)| (&path[..], &target[..])).collect());
        let all = Links(by_module.iter().flatten().map(|(path, target)| (&path[..], &target[..])).collect());
        let escapes_anyway = |path: &[u8]| own.0.contains_key(path) && own.escapes(path);
        match all.0.keys().find(|path| all.escapes(path) && !escapes_anyway(path)) {
            None => Ok(()),
            Some(path) => Err(Reason::CheckoutFailed.because(format!(
                "With submodules checked out, the symbolic link `{}` leads out of the repository. Pin a commit of the \
                 submodule that has no such link, or add `escaping_symlink` to `policy.disable`.",
                RepoPath(path.to_vec())
            ))),
        }
    }

    fn new_file(&self) -> Result<TempPath> {
        let file = NamedTempFile::new_in(&self.tar_folder).or_fail(Reason::IoFailed, "cannot make a scratch file")?;
        Ok(file.into_temp_path())
    }
}
