//! Publishes an image that a build saved.

use std::path::Path;

use bollard::query_parameters::{ImportImageOptions, PushImageOptions, TagImageOptions};
use futures::TryStreamExt;

use super::images::ImageReference;
use super::{Engine, file_stream, refused};
use crate::evidence::{OrFail, Reason, Result, short};
use crate::support::locked;

impl Engine {
    pub(in crate::step) fn check_push(&self, destination: &str) -> Result<()> {
        self.credentials(&ImageReference::parse(destination)).map(drop)
    }

    /// Loads and pushes a saved image, and returns its digest. A `destination` without a tag gets one made from the
    /// image's id, so that no tag in use is moved.
    pub(in crate::step) async fn push(&self, archive: &Path, id: &str, destination: &str) -> Result<String> {
        let reference = ImageReference::parse(destination);
        let credentials = self.credentials(&reference)?;
        let saved =
            file_stream(archive).await.or_fail(Reason::IoFailed, format!("cannot read {}", archive.display()))?;
        let options = ImportImageOptions { quiet: true, ..Default::default() };
        let load = self.docker.import_image(options, bollard::body_try_stream(saved), None);
        load.try_collect::<Vec<_>>()
            .await
            .map_err(refused(Reason::DeployFailed, "The built image cannot be loaded"))?;

        let own_tag = format!("sentinel-{}", short(id.trim_start_matches("sha256:")));
        let tag = reference.tag.unwrap_or(&own_tag);
        let name = format!("{}:{tag}", reference.repository);
        let options = TagImageOptions { repo: Some(reference.repository.into()), tag: Some(tag.into()) };
        let tagged = self.docker.tag_image(id, Some(options)).await;
        tagged.map_err(refused(Reason::DeployFailed, format!("The built image {id} cannot be named {name}")))?;
        locked(&self.tags).push(name.clone());

        let options = PushImageOptions { tag: Some(tag.into()), ..Default::default() };
        let progress = self.docker.push_image(reference.repository, Some(options), credentials);
        let digest = progress.try_fold(None, |digest, event| {
            let reported =
                event.status.as_deref().and_then(|status| status.split_once("digest: ")?.1.split(' ').next());
            std::future::ready(Ok(reported.map(String::from).or(digest)))
        });
        let problem = format!("The push of {name} failed (check the repository's name, and `registries`)");
        digest
            .await
            .map_err(refused(Reason::DeployFailed, &problem))?
            .ok_or_else(|| Reason::DeployFailed.because(format!("Docker pushed {name} without reporting its digest.")))
    }
}
