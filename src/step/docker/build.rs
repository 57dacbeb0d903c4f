//! Builds an image from a Dockerfile, and saves it.

use std::collections::HashMap;
use std::path::Path;

use bollard::query_parameters::{BuildImageOptions, ExportImageOptions};
use futures::StreamExt;
use tokio::io::AsyncWriteExt;

use super::images::sign_in;
use super::{Engine, context, refused};
use crate::evidence::{Failure, Reason, Result};
use crate::step::exit::EarlyEnd;
use crate::step::output::{Stream, Transcript};
use crate::support::locked;

impl Engine {
    /// Builds an image from the tar of its context, and returns the image's id.
    pub(in crate::step) async fn build(
        &self,
        context: tokio_util::io::ReaderStream<tokio::fs::File>,
        args: HashMap<String, String>,
        transcript: &mut Transcript,
    ) -> Result<String, EarlyEnd> {
        // Clean-up finds the image by this tag. A label, which other things get, would become part of the image.
        let tag = self.new_name();
        locked(&self.tags).push(tag.clone());
        let options = BuildImageOptions {
            dockerfile: context::DOCKERFILE.into(),
            t: Some(tag.clone()),
            buildargs: Some(args),
            // What another pull request built on this engine never gets into a release.
            nocache: true,
            rm: true,
            forcerm: true,
            memory: self.memory_limit(None),
            ..Default::default()
        };
        let known = self.registries.iter().filter_map(|(host, registry)| sign_in(host, registry).ok());
        let credentials = known.filter_map(|known| Some((known.serveraddress.clone()?, known))).collect();
        let progress = self.docker.build_image(options, Some(credentials), Some(bollard::body_try_stream(context)));
        let mut progress = std::pin::pin!(progress);
        while let Some(event) = transcript.while_waiting(progress.next()).await {
            match event.map_err(refused(Reason::BuildFailed, "error")) {
                Ok(event) => transcript.feed(Stream::Out, event.stream.unwrap_or_default().as_bytes()),
                Err(Failure { reason: Reason::BuildFailed, message, .. }) => {
                    transcript.note(&message);
                    return Err(EarlyEnd::Failed(
                        "Docker could not build its Dockerfile; the log ends with the reason".into(),
                    ));
                }
                Err(fault) => return Err(fault.into()),
            }
        }
        let id = self.inspect(&tag).await?.and_then(|image| image.id);
        id.ok_or_else(|| EarlyEnd::Failed("Docker ended the build without an image".into()))
    }

    /// Writes an image to `archive`. It goes by id and not by tag, so that loading the archive moves no tag.
    pub(in crate::step) async fn save(&self, id: &str, archive: &Path) -> Result<(), EarlyEnd> {
        let mut file = tokio::fs::File::create(archive).await?;
        let mut parts = std::pin::pin!(self.docker.export_image(id, None::<ExportImageOptions>));
        while let Some(part) = parts.next().await {
            file.write_all(&part.map_err(refused(Reason::DockerUnavailable, "Docker cannot save the built image"))?)
                .await?;
        }
        Ok(file.flush().await?)
    }
}
