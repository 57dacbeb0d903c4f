//! Builds an image from a Dockerfile, and saves it.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use bollard::query_parameters::{BuildImageOptions, ExportImageOptions};
use futures::StreamExt;
use tokio::io::AsyncWriteExt;

use super::images::sign_in;
use super::{Engine, context, file_stream, refused};
use crate::evidence::{Failure, Isolation, Reason, Result, StepRecord};
use crate::step::execution::{Execution, Stop};
use crate::step::output::{Stream, Transcript};
use crate::step::supervisor::protocol::Exit;
use crate::step::variables::expand_all;
use crate::step::{Files, Logs, Runner, Values};
use crate::support::{blocking, locked};

pub struct ImageBuild<'a> {
    pub name: &'a str,
    pub dockerfile: &'a str,
    pub context: &'a str,
    pub args: &'a BTreeMap<String, String>,
    pub timeout_seconds: u64,
    pub values: &'a Values,
    pub files: &'a Files,
    pub logs: &'a Logs,
    /// Where the image is saved.
    pub archive: &'a Path,
}

impl Runner {
    /// Returns the image's id if the build passed. An error is the machine's, never the build's.
    pub async fn build_image(&self, job: ImageBuild<'_>) -> Result<(StepRecord, Option<String>)> {
        let record = StepRecord::not_run(job.name, Vec::new());
        let mut execution = Execution::new(self, job.logs, record, job.timeout_seconds, false);
        let cut_off = execution.cut_off();
        let built =
            tokio::select! { biased; stop = cut_off => Err(stop), built = self.build(&job, &mut execution) => built };
        let id = built.as_ref().ok().cloned();
        match execution.finish(built.map(|_| Exit::Code(0)), &[]) {
            (_, Some(fault)) => Err(fault),
            (record, None) => Ok((record, id)),
        }
    }

    async fn build(&self, job: &ImageBuild<'_>, execution: &mut Execution) -> Result<String, Stop> {
        let engine = self.engine().await?;
        let args = expand_all(job.args, job.values)?;
        let folder = self.new_folder()?;
        let (tree, packed) = (folder.join("tree"), folder.join("context.tar"));
        let (files, from, dockerfile, out) =
            (job.files.clone(), job.context.to_owned(), job.dockerfile.to_owned(), packed.clone());
        let packing = blocking(move || {
            std::io::Result::Ok(files.unpack(&tree).map(|()| context::pack(&tree, &from, &dockerfile, &out)))
        });
        packing.await??.map_err(|why| Stop::CouldNotStart(why.to_string()))?;
        let context = file_stream(&packed).await?;
        self.discard(folder);

        execution.record.isolation = Some(Isolation {
            container: true,
            enforced: ["environment", "files", "processes", "signals", "docker_socket"].map(String::from).into(),
            not_enforced: ["privileges", "network", "process_count"].map(String::from).into(),
        });
        let deadline = execution.start_clock(job.timeout_seconds);
        // The engine stops a build whose request is dropped.
        let building = engine.build(context, args.into_iter().collect(), &mut execution.transcript);
        let id = tokio::time::timeout_at(deadline.into(), building).await.map_err(|_| Stop::TimedOut)??;
        engine.save(&id, job.archive).await?;
        Ok(id)
    }
}

impl Engine {
    async fn build(
        &self,
        context: tokio_util::io::ReaderStream<tokio::fs::File>,
        args: HashMap<String, String>,
        transcript: &mut Transcript,
    ) -> Result<String, Stop> {
        // A tag in place of our label, which would become part of the image.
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
                    return Err(Stop::Failed(
                        "Docker could not build its Dockerfile; the log ends with the reason".into(),
                    ));
                }
                Err(fault) => return Err(fault.into()),
            }
        }
        let id = self.inspect(&tag).await?.and_then(|image| image.id);
        id.ok_or_else(|| Stop::Failed("Docker ended the build without an image".into()))
    }

    /// By id, so that loading the archive moves no tag.
    async fn save(&self, id: &str, archive: &Path) -> Result<(), Stop> {
        let mut file = tokio::fs::File::create(archive).await?;
        let mut parts = std::pin::pin!(self.docker.export_image(id, None::<ExportImageOptions>));
        while let Some(part) = parts.next().await {
            file.write_all(&part.map_err(refused(Reason::DockerUnavailable, "Docker cannot save the built image"))?)
                .await?;
        }
        Ok(file.flush().await?)
    }
}
