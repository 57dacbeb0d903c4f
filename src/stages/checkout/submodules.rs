//! Lists a commit's submodules, and fetches the commit that each is pinned to.

use std::collections::HashMap;

use bstr::ByteSlice;
use reqwest::Method;
use reqwest::header::HeaderMap;
use url::Url;

use super::access::{MAX_REDIRECTS, Request, redirect_of};
use super::files::Module;
use super::{Checkout, address};
use crate::evidence::{Failure, Reason, RepoPath, Result, short};
use crate::repo::{Repo, Server, mode, was_redirected};
use crate::support::{blocking, locked};

/// A submodule that a checkout holds.
pub(super) struct Submodule {
    /// Its path from the checkout's root.
    pub(super) path: Vec<u8>,
    pub(super) commit: String,
    /// Where to fetch it, or why that cannot be done.
    pub(super) address: Result<Url, &'static str>,
    /// The copy that a local clone has checked out, if that has the commit.
    local: Option<Repo>,
}

/// The keys that are read from one section of `.gitmodules`. Its name is never used as a path.
#[derive(Default)]
struct Section<'a> {
    path: &'a [u8],
    url: Option<&'a [u8]>,
    is_skipped: bool,
}

impl Submodule {
    /// Lists a module's own submodules, except those with `update = none`, which git too leaves empty.
    pub(super) fn list(module: &Module) -> Result<Vec<Self>> {
        let pinned = Vec::from_iter(module.snapshot.with_mode(mode::SUBMODULE));
        if pinned.is_empty() {
            return Ok(Vec::new());
        }
        let settings = module.snapshot.settings(".gitmodules")?;
        let sections = sections_by_path(&settings);
        let parent = module.address()?;
        let mut submodules = Vec::new();
        for entry in pinned {
            let section = sections.get(&entry.path[..]);
            if section.is_some_and(|section| section.is_skipped) {
                continue;
            }
            let written = section.and_then(|section| section.url).ok_or("`.gitmodules` gives it no `url`");
            submodules.push(Self {
                path: module.path_of(&entry.path),
                commit: entry.id.clone(),
                address: written.and_then(|written| module.resolve(&written.to_str_lossy(), parent.as_ref())),
                local: module.snapshot.repo.checked_out_submodule(&entry.path, &entry.id),
            });
        }
        Ok(submodules)
    }

    fn unavailable(&self, cause: &str) -> Failure {
        Reason::CheckoutFailed.because(format!(
            "The submodule `{}` cannot be fetched at commit {}: {cause}. Push that commit or correct `.gitmodules`, \
             and \
             give a private repository a token in `checkout.credentials`. If no step needs it, set \
             `checkout: {{submodules: false}}`.",
            RepoPath(self.path.clone()),
            short(&self.commit)
        ))
    }
}

fn sections_by_path(settings: &[(Vec<u8>, Vec<u8>)]) -> HashMap<&[u8], Section<'_>> {
    let mut by_name = indexmap::IndexMap::<&[u8], Section>::new();
    for (key, value) in settings {
        let Some((name, key)) = key.strip_prefix(b"submodule.").and_then(|key| key.rsplit_once_str(".")) else {
            continue;
        };
        let section = by_name.entry(name).or_default();
        match key {
            b"path" => section.path = value,
            b"url" => section.url = Some(value),
            b"update" => section.is_skipped = value == b"none",
            _ => {}
        }
    }
    by_name.into_values().map(|section| (section.path, section)).collect()
}

impl Checkout {
    /// Returns a repository that holds the submodule's commit.
    pub(super) async fn fetch_submodule(&self, submodule: &Submodule) -> Result<Repo> {
        if let Some(local) = &submodule.local {
            return Ok(local.clone());
        }
        let mut url = submodule.address.clone().map_err(|cause| submodule.unavailable(cause))?;
        for _ in 0..=MAX_REDIRECTS {
            let failure = match self.fetch_from(&url, &submodule.commit).await {
                Ok(repo) => return Ok(repo),
                Err(failure) if matches!(failure.reason, Reason::SecretMissing | Reason::IoFailed) => {
                    return Err(failure);
                }
                Err(failure) => failure,
            };
            let moved_to = if was_redirected(&failure) { self.new_address_of(&url).await } else { None };
            url = moved_to.ok_or_else(|| submodule.unavailable(&format!("at {url}, {failure}")))?;
        }
        Err(submodule.unavailable("its server redirects too often"))
    }

    async fn fetch_from(&self, url: &Url, commit: &str) -> Result<Repo> {
        let authorization = self.0.access.authorization(url)?;
        let (checkout, url, commit) = (self.clone(), url.clone(), commit.to_owned());
        blocking(move || {
            let repo =
                checkout.repo_for(url.clone(), Server { url: url.into(), authorization, is_named_by_commit: true })?;
            repo.fetch(&[commit]).map(|()| repo)
        })
        .await
    }

    /// Returns the repository that fetches from an address, and makes it on first use.
    fn repo_for(&self, url: Url, server: Server) -> Result<Repo> {
        let mut repos = locked(&self.0.submodule_repos);
        if let Some(repo) = repos.get(&url) {
            return Ok(repo.clone());
        }
        let repo = Repo::fetching_from(&self.new_folder()?.keep(), server)?;
        repos.insert(url, repo.clone());
        Ok(repo)
    }

    /// Asks where a repository has moved to. Git is not let follow, since the new address has a credential of its own.
    async fn new_address_of(&self, old: &Url) -> Option<Url> {
        let url = Url::parse(&format!("{old}/info/refs?service=git-upload-pack")).ok()?;
        let request =
            Request { method: Method::GET, url, headers: HeaderMap::new(), body: String::new(), signs_in: true };
        let mut moved = redirect_of(&self.0.access.send_once(&request).await.ok()?)?;
        moved.set_query(None);
        address::resolve(moved.as_str().strip_suffix("/info/refs")?, None, self.0.access.github()).ok()
    }
}
