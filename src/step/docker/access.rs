//! Which images a change may read before it is merged.
//!
//! It may read those that merged files name, and those that a registry gives to anyone. No login is used for any other
//! image, and a copy on the engine does not count, since a login may have put it there.

use std::collections::BTreeSet;

use super::images::{ImageReference, is_official_image, is_same_repository};
use super::logins::{DOCKER_HUB, canonical_host};
use super::registry_errors::asks_for_login;
use super::{Engine, refused};
use crate::evidence::{Failure, Reason, Result};
use crate::support::is_hex;

/// Docker's own frontend, which most `# syntax=` lines name.
const USUAL_FRONTEND: &str = "docker/dockerfile";

/// What merged files allow a change's steps to pull.
#[derive(Default)]
pub struct ImageAccess {
    /// The images that merged files name. Each stands for its whole repository.
    pub named: Vec<String>,
    /// Whether a login in `registries` serves every image on its host.
    pub opens_registries: bool,
    /// The hosts that the change's own `registries` lists, whose logins come into use once it is merged.
    pub proposed_hosts: Vec<String>,
}

/// Why a step may not have an image.
#[derive(Debug, Clone)]
pub enum ImageRefusal {
    /// The step may well get this image once the change is merged.
    Withheld(String),
    /// The step would run this image as its Dockerfile's frontend. A frontend can use the job's logins in ways that
    /// BuildKit does not check, and can leave forged layers on the engine.
    Frontend(String),
    /// A merge would not help. The text says why.
    Unavailable(String),
}

impl ImageRefusal {
    /// Says what the step needs and may have after a merge, in words that follow "it needs".
    pub fn withheld(&self) -> Option<String> {
        match self {
            Self::Withheld(image) => Some(format!("the image {image}, which may be private")),
            Self::Frontend(image) => Some(format!("the Dockerfile frontend {image}")),
            Self::Unavailable(_) => None,
        }
    }

    /// Says why the step cannot start, and what to do.
    pub fn advice(&self) -> String {
        let name_it = |image: &str| {
            format!("first merge a pull request that only names it, as in an unused stage `FROM {image} AS next`")
        };
        match self {
            Self::Withheld(image) => format!(
                "the image {image} cannot be pulled without signing in, and a pull request is signed in only for images \
                 that the default branch names. Check its name. To allow it, {}, or that lists {} under `registries`",
                name_it(image),
                ImageReference::parse(image).host()
            ),
            Self::Frontend(image) => format!(
                "its Dockerfile asks for the frontend {image}, and a pull request may run only {USUAL_FRONTEND} or one \
                 that the default branch names. To allow it, {}",
                name_it(image)
            ),
            Self::Unavailable(why) => why.clone(),
        }
    }
}

impl ImageAccess {
    fn names(&self, image: &str) -> bool {
        self.named.iter().any(|named| is_same_repository(named, image))
    }

    /// Refuses the first of a Dockerfile's frontends that may not run.
    pub(super) fn refuse_frontend(&self, frontends: Vec<String>) -> Option<ImageRefusal> {
        let is_allowed = |image: &String| is_same_repository(image, USUAL_FRONTEND) || self.names(image);
        frontends.into_iter().find(|image| !is_allowed(image)).map(ImageRefusal::Frontend)
    }

    /// Returns the hosts of the named images.
    pub(super) fn named_hosts(&self) -> BTreeSet<String> {
        self.named.iter().map(|image| ImageReference::parse(image).host().to_owned()).collect()
    }

    /// Returns a regular expression for each set of images that a Dockerfile may read, by their full names.
    pub(super) fn patterns(&self, open_hosts: &BTreeSet<String>) -> Vec<String> {
        let repositories = self.named.iter().map(String::as_str).chain([USUAL_FRONTEND]);
        let of_repository = |image| format!("{}([:@][^/]*)?", regex::escape(&ImageReference::parse(image).full_name()));
        let of_host = |host: &String| format!("{}/.*", regex::escape(host));
        let official = format!("{}/library/[^/]+", regex::escape(DOCKER_HUB));
        repositories.map(of_repository).chain(open_hosts.iter().map(of_host)).chain([official]).collect()
    }
}

impl Engine {
    /// Makes sure that a gate or build may run in this image. One that merged files do not allow is pulled without a
    /// login, even if the engine has it.
    pub(in crate::step) async fn admit_step_image(
        &self,
        image: &str,
        access: &ImageAccess,
    ) -> Result<Option<ImageRefusal>> {
        if access.names(image) || self.open_hosts(access).await.contains(ImageReference::parse(image).host()) {
            return Ok(None);
        }
        let pull = async { self.pull(image, None, "it was tried without signing in").await.map(drop) };
        self.admit(image, access, pull).await
    }

    /// Makes sure that a Dockerfile may read an image that merged files do not allow. The registry is only asked for
    /// it, since the build may want another platform than the engine's.
    pub(super) async fn admit_base_image(&self, image: &str, access: &ImageAccess) -> Result<Option<ImageRefusal>> {
        let problem = format!("The image {image} cannot be pulled (it was tried without signing in)");
        let ask = async {
            let answer = self.docker.inspect_registry_image(image, None).await;
            answer.map(drop).map_err(refused(Reason::ImageUnavailable, problem))
        };
        self.admit(image, access, ask).await
    }

    /// Returns the hosts on which a change may read every image.
    pub(super) async fn open_hosts(&self, access: &ImageAccess) -> BTreeSet<String> {
        if access.opens_registries { self.logins().await.configured_hosts() } else { BTreeSet::new() }
    }

    /// `ask_without_login` passes only if the registry gives the image to anyone.
    async fn admit(
        &self,
        image: &str,
        access: &ImageAccess,
        ask_without_login: impl Future<Output = Result<()>>,
    ) -> Result<Option<ImageRefusal>> {
        let copy = self.inspect(image).await?;
        // The engine also finds any image by the start of its id, which looks like the name of an official one.
        let may_be_id = is_hex(image.trim_start_matches("sha256:"));
        let is_official = is_official_image(image) && !may_be_id;
        // Only the classic image store shows that an image has never been in a registry.
        let is_local = !may_be_id && copy.as_ref().is_some_and(|it| it.repo_digests.iter().all(Vec::is_empty));
        if is_local || (is_official && copy.is_some()) {
            return Ok(None);
        }
        let why = match ask_without_login.await {
            Ok(()) => return Ok(None),
            Err(Failure { reason: Reason::ImageUnavailable, message, .. }) => message,
            Err(failure) => return Err(failure),
        };
        let host = ImageReference::parse(image).host();
        let wants_login = !is_official && asks_for_login(&why);
        let is_proposed = access.proposed_hosts.iter().any(|proposed| canonical_host(proposed) == host);
        let login_may_help = wants_login && (is_proposed || self.logins().await.for_pull(host).await.0.is_some());
        Ok(Some(if copy.is_some() || login_may_help {
            ImageRefusal::Withheld(image.into())
        } else if wants_login {
            ImageRefusal::Unavailable(format!(
                "{why}. Check its name, or list {host} under `registries` if it is private"
            ))
        } else {
            ImageRefusal::Unavailable(why)
        }))
    }
}
