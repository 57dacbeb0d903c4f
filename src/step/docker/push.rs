//! Publishes the images that a build saved.

use std::io::BufWriter;
use std::path::Path;
use std::sync::Arc;

use bollard::auth::DockerCredentials;
use bollard::query_parameters::{ImportImageOptions, PushImageOptions, TagImageOptions};
use futures::TryStreamExt;
use tokio_util::io::{ReaderStream, SyncIoBridge};

use super::images::ImageReference;
use super::platform_index::IndexWriter;
use super::saved::SavedImages;
use super::{Engine, refused};
use crate::evidence::{OrFail, Reason, Result, short};
use crate::support::{blocking, locked};

const PIECE_BYTES: usize = 1 << 20;

impl Engine {
    /// Checks, before the push, that the archive holds the image `id` and that there is a way to sign in.
    pub(in crate::step) async fn check_push(&self, archive: &Path, id: &str, destination: &str) -> Result<()> {
        let reference = ImageReference::parse(destination);
        let login = self.logins().await.for_push(reference.host()).await?;
        // A repository's name can hold a value that an earlier step has yet to capture.
        if read_saved(archive, id).await?.images.len() > 1 && !reference.repository.contains("$(") {
            IndexWriter::sign_in(reference.repository, login).await?;
        }
        Ok(())
    }

    /// Loads and pushes a saved image, and returns its digest. A `destination` without a tag gets one made from the
    /// image's id, so that no tag in use is moved.
    pub(in crate::step) async fn push(&self, archive: &Path, id: &str, destination: &str) -> Result<String> {
        let reference = ImageReference::parse(destination);
        let repository = reference.repository;
        let tag = reference.tag.map_or_else(|| tag_for(id), String::from);
        let login = self.logins().await.for_push(reference.host()).await?;
        let saved = Arc::new(read_saved(archive, id).await?);
        let loaded = self.load(saved.clone()).await?;
        if let [only] = &loaded[..] {
            return self.push_as(only, repository, &tag, login).await;
        }
        // The wanted tag moves only once the image of every platform is in the registry.
        let mut pushed = Vec::new();
        for (name, image) in loaded.iter().zip(&saved.images) {
            pushed.push((self.push_as(name, repository, &tag_for(&image.id), login.clone()).await?, &image.platform));
        }
        IndexWriter::sign_in(repository, login).await?.write(&tag, &pushed).await
    }

    /// Loads the images into the engine, and returns the name that each has there.
    async fn load(&self, saved: Arc<SavedImages>) -> Result<Vec<String>> {
        let tags = Vec::from_iter(saved.images.iter().map(|_| self.new_tag()));
        let (reader, writer) = tokio::io::duplex(PIECE_BYTES);
        let writing = {
            let tags = tags.clone();
            let writer = BufWriter::with_capacity(PIECE_BYTES, SyncIoBridge::new(writer));
            blocking(move || saved.write_tagged(&tags, writer))
        };
        let options = ImportImageOptions { quiet: true, ..Default::default() };
        let tar = bollard::body_try_stream(ReaderStream::with_capacity(reader, PIECE_BYTES));
        let loading = self.docker.import_image(options, tar, None).try_collect::<Vec<_>>();
        let (written, loaded) = tokio::join!(writing, loading);
        loaded.map_err(refused(Reason::DeployFailed, "The built image cannot be loaded"))?;
        written.or_fail(Reason::IoFailed, "cannot read the built image")?;
        Ok(tags)
    }

    /// Pushes the engine's image `loaded` as `repository:tag`, and returns its digest.
    async fn push_as(
        &self,
        loaded: &str,
        repository: &str,
        tag: &str,
        login: Option<DockerCredentials>,
    ) -> Result<String> {
        let name = format!("{repository}:{tag}");
        let options = TagImageOptions { repo: Some(repository.into()), tag: Some(tag.into()) };
        let tagged = self.docker.tag_image(loaded, Some(options)).await;
        tagged.map_err(refused(Reason::DeployFailed, format!("The built image cannot be named {name}")))?;
        locked(&self.tags).push(name.clone());

        let options = PushImageOptions { tag: Some(tag.into()), ..Default::default() };
        let progress = self.docker.push_image(repository, Some(options), login);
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

/// Opens a saved image, which must be the one that the plan names.
async fn read_saved(archive: &Path, id: &str) -> Result<SavedImages> {
    let differs = |why: &str| {
        Reason::BuildDiffers.because(format!("The build's archive is not the image {id}: {why}. Re-run all jobs."))
    };
    let saved = SavedImages::read(archive).await.map_err(|error| differs(&error.to_string()))?;
    if saved.is_known_as(id) { Ok(saved) } else { Err(differs(&format!("it holds {}", saved.id()))) }
}

fn tag_for(id: &str) -> String {
    format!("sentinel-{}", short(id.trim_start_matches("sha256:")))
}
