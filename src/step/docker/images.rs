//! Images by name, each resolved once to a digest.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bollard::auth::DockerCredentials;
use bollard::errors::Error;
use bollard::models::{ImageConfig, ImageInspect};
use bollard::query_parameters::{CreateImageOptions, InspectImageOptions};
use futures::StreamExt;
use tokio::sync::OnceCell;

use super::logins::{DOCKER_HUB, canonical_host};
use super::saved::SavedImages;
use super::{Engine, refused};
use crate::evidence::{Reason, Result};
use crate::support::locked;

/// How long a pull may go without any progress.
const PULL_SILENCE: Duration = Duration::from_secs(300);

/// An image that the engine has.
#[derive(Debug, Clone)]
pub(in crate::step) struct Image {
    /// `repository@sha256:…`, or the id of an image that has never been in a registry.
    pub(in crate::step) pin: String,
    pub(super) id: String,
    pub(super) config: Arc<ImageConfig>,
}

impl Image {
    fn new(pin: String, found: ImageInspect) -> Self {
        Self { pin, id: found.id.unwrap_or_default(), config: Arc::new(found.config.unwrap_or_default()) }
    }
}

/// The parts of an image's name, which is `[host/]path[:tag][@digest]`.
pub(super) struct ImageReference<'a> {
    /// The host and path as they are written, without tag or digest.
    pub(super) repository: &'a str,
    pub(super) tag: Option<&'a str>,
    pub(super) digest: Option<&'a str>,
}

impl<'a> ImageReference<'a> {
    pub(super) fn parse(text: &'a str) -> Self {
        let (name, digest) = text.split_once('@').map_or((text, None), |(name, digest)| (name, Some(digest)));
        match name.rsplit_once(':') {
            Some((repository, tag)) if !tag.contains('/') => Self { repository, tag: Some(tag), digest },
            _ => Self { repository: name, tag: None, digest },
        }
    }

    pub(super) fn host(&self) -> &'a str {
        self.location().0
    }

    /// Returns the repository as BuildKit spells it.
    pub(super) fn full_name(&self) -> String {
        match self.location() {
            (DOCKER_HUB, path) if !path.contains('/') => format!("{DOCKER_HUB}/library/{path}"),
            (host, path) => format!("{host}/{path}"),
        }
    }

    /// Returns `repository@sha256:…` for an image on the engine, if the engine has its digest in this repository.
    pub(super) fn pin_of<'b>(&self, image: &'b ImageInspect) -> Option<&'b String> {
        image.repo_digests.iter().flatten().find(|pin| ImageReference::parse(pin).location() == self.location())
    }

    /// Returns the registry and the path in it, which are the same for every spelling of a name.
    fn location(&self) -> (&'a str, &'a str) {
        let (host, path) = match self.repository.split_once('/') {
            Some((host, path)) if host.contains(['.', ':']) || host == "localhost" => (canonical_host(host), path),
            _ => (DOCKER_HUB, self.repository),
        };
        match path.strip_prefix("library/") {
            Some(official) if host == DOCKER_HUB => (host, official),
            _ => (host, path),
        }
    }
}

/// Tells whether an image is one of Docker Hub's official ones, which anyone may pull.
pub(super) fn is_official_image(image: &str) -> bool {
    let (host, path) = ImageReference::parse(image).location();
    host == DOCKER_HUB && !path.contains('/')
}

/// Tells whether two images differ at most in their tag or digest.
pub(super) fn is_same_repository(left: &str, right: &str) -> bool {
    ImageReference::parse(left).location() == ImageReference::parse(right).location()
}

impl Engine {
    /// Returns the image that `name` stands for in this job, and pulls it if the engine lacks it.
    pub(in crate::step) async fn image(&self, name: &str) -> Result<Image> {
        let resolve = || async {
            if self.renews_images {
                self.renew(name).await?;
            }
            let found = self.fetch(name).await?;
            let wanted = ImageReference::parse(name);
            let pin = match wanted.digest {
                Some(digest) => Some(format!("{}@{digest}", wanted.repository)),
                None => wanted.pin_of(&found).or(found.id.as_ref()).cloned(),
            };
            Ok(Image::new(pin.unwrap_or_default(), found))
        };
        self.slot(name).get_or_try_init(resolve).await.cloned()
    }

    /// Makes `name` stand for `pin`. The pin comes from the handover, so it must be a digest of the configured
    /// repository.
    pub(in crate::step) async fn use_pin(&self, name: &str, pin: &str, scratch: &Path) -> Result<()> {
        let configured = ImageReference::parse(name);
        let pinned = ImageReference::parse(pin);
        let found = if pin.starts_with("sha256:") {
            let found = match self.inspect(name).await? {
                Some(found) if self.has_id(&found, pin, scratch).await? => Some(found),
                _ => None,
            };
            found.ok_or_else(|| {
                Reason::ImageUnavailable.because(format!(
                    "The plan ran with a local image {name} ({pin}), and that name is missing or another image here. \
                     Push the image to a registry, and plan again."
                ))
            })?
        } else if pinned.location() == configured.location()
            && pinned.digest.is_some_and(|digest| configured.digest.is_none_or(|wanted| wanted == digest))
        {
            self.fetch(pin).await?
        } else {
            let message = format!("The plan pins {name} to {pin}, which is not a digest of that image. Plan again.");
            return Err(Reason::PlanMismatch.because(message));
        };
        locked(&self.images).insert(name.into(), Arc::new(OnceCell::from(Image::new(pin.into(), found))));
        Ok(())
    }

    /// Tells whether an image has the id that the plan's engine gave it. That engine may have had the classic image
    /// store, whose ids the containerd store reveals only in a saved image.
    async fn has_id(&self, image: &ImageInspect, wanted: &str, scratch: &Path) -> Result<bool> {
        let own = image.id.as_deref().unwrap_or_default();
        if own == wanted {
            return Ok(true);
        }
        std::fs::create_dir_all(scratch)?;
        let archive = tempfile::NamedTempFile::new_in(scratch)?.into_temp_path();
        self.save(&[own], &archive).await?;
        Ok(SavedImages::read(&archive).await?.id() == wanted)
    }

    pub(in crate::step) fn pins(&self) -> BTreeMap<String, String> {
        locked(&self.images).iter().filter_map(|(name, slot)| Some((name.clone(), slot.get()?.pin.clone()))).collect()
    }

    fn slot(&self, name: &str) -> Arc<OnceCell<Image>> {
        locked(&self.images).entry(name.into()).or_default().clone()
    }

    pub(super) async fn inspect(&self, name: &str) -> Result<Option<ImageInspect>> {
        match self.docker.inspect_image(name, None::<InspectImageOptions>).await {
            Err(Error::DockerResponseServerError { status_code: 404, .. }) => Ok(None),
            found => {
                found.map(Some).map_err(refused(Reason::ImageUnavailable, format!("The image {name} cannot be used")))
            }
        }
    }

    /// Pulls only what the engine lacks, as `docker run` does.
    async fn fetch(&self, name: &str) -> Result<ImageInspect> {
        if let Some(found) = self.inspect(name).await? {
            return Ok(found);
        }
        let (credentials, hint) = self.logins().await.for_pull(ImageReference::parse(name).host()).await;
        self.pull(name, credentials, &hint).await
    }

    /// Pulls an image, whether or not the engine has it. `hint` goes into the message of a failure.
    pub(super) async fn pull(
        &self,
        name: &str,
        credentials: Option<DockerCredentials>,
        hint: &str,
    ) -> Result<ImageInspect> {
        let reference = ImageReference::parse(name);
        let options = CreateImageOptions {
            from_image: Some(reference.repository.into()),
            // Without one, the engine pulls every tag.
            tag: Some(reference.digest.or(reference.tag).unwrap_or("latest").into()),
            ..Default::default()
        };
        let problem = format!("The image {name} cannot be pulled ({hint})");
        let failed = |why: &str| Reason::ImageUnavailable.because(format!("{problem}: {why}"));
        let mut pull = std::pin::pin!(self.docker.create_image(Some(options), None, credentials));
        while let Some(progress) =
            tokio::time::timeout(PULL_SILENCE, pull.next()).await.map_err(|_| failed("it stalled"))?
        {
            progress.map_err(refused(Reason::ImageUnavailable, &problem))?;
        }
        self.inspect(name).await?.ok_or_else(|| failed("the engine does not have it afterwards"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_repository_has_one_location() {
        for (name, host, path) in [
            ("python:3.12", "docker.io", "python"),
            ("index.docker.io/library/python@sha256:00", "docker.io", "python"),
            ("team/api", "docker.io", "team/api"),
            ("localhost:5000/library/api:1@sha256:00", "localhost:5000", "library/api"),
            ("ghcr.io/team/api", "ghcr.io", "team/api"),
        ] {
            assert_eq!(ImageReference::parse(name).location(), (host, path), "{name}");
        }
    }
}
