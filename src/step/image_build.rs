//! Runs a `dockerfile` build as a step, with a log, a deadline and a record.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use futures::future::BoxFuture;

use super::archive::Files;
use super::cache::withhold_cache;
use super::cache_store::CacheSource;
use super::docker::{BuildContext, BuildRequest, ImageAccess, ImageRefusal};
use super::engines;
use super::execution::Execution;
use super::exit::{EarlyEnd, Exit};
use super::output::Logs;
use super::runner::Runner;
use super::variables::{Values, credentials_file, expand_all};
use crate::config::Need;
use crate::evidence::{Isolation, Result, StepRecord};
use crate::support::blocking;

const LAYER_CACHE: &str = "layers.tar";
/// Says why a build that reads something private is refused in a public repository, and what to do.
pub const PUBLIC_OUTPUT_ADVICE: &str = "This repository is public, so anyone could download what the build makes from \
    the run's artifacts. If that does no harm, give the build `public_output: true`. Otherwise release it from a \
    private repository";

/// An image to build from a Dockerfile, with everything that the build is given.
pub struct ImageBuild<'a> {
    pub id: &'a Need,
    pub dockerfile: &'a str,
    pub context: &'a str,
    pub args: &'a BTreeMap<String, String>,
    pub target: Option<&'a str>,
    pub platforms: &'a [String],
    pub setup_secrets: &'a [String],
    pub layer_cache: bool,
    /// Whether the configuration accepts that anyone may get the image.
    pub public_output: bool,
    pub cache_source: &'a CacheSource,
    /// The images that the Dockerfile may read. Without it, any.
    pub access: Option<&'a ImageAccess>,
    /// Whether every instruction runs although there is a cache, which is then only written.
    pub renews_layers: bool,
    pub timeout_seconds: u64,
    pub values: &'a Values,
    pub files: &'a Files,
    pub logs: &'a Logs,
    /// Where the image is saved.
    pub archive: &'a Path,
}

/// How the build of an image ended.
pub struct ImageResult {
    pub record: StepRecord,
    /// The image's id if the build passed.
    pub id: Option<String>,
    /// Set if the build could not start for want of an image.
    pub refusal: Option<ImageRefusal>,
}

impl ImageBuild<'_> {
    /// Lays the files out in `tree`, and lists those that the build may read.
    async fn list_context(&self, tree: PathBuf) -> Result<BuildContext, EarlyEnd> {
        let files = self.files.clone();
        let context = self.context.to_owned();
        let dockerfile = self.dockerfile.to_owned();
        blocking(move || {
            files.unpack(&tree)?;
            BuildContext::list(&tree, &context, &dockerfile, commit_time(&files)?)
                .map_err(|error| EarlyEnd::CouldNotStart(error.to_string()))
        })
        .await
    }
}

/// Returns the time of the commit, which every entry of the first layer has.
fn commit_time(files: &Files) -> io::Result<u64> {
    let Some(commit) = files.layers.first() else { return Ok(0) };
    let mut tar = tar::Archive::new(File::open(commit)?);
    tar.entries()?.next().map_or(Ok(0), |entry| entry?.header().mtime())
}

impl Runner {
    /// Builds and saves the image. It fails only if the machine is to blame.
    pub fn build_image<'a>(&'a self, job: ImageBuild<'a>) -> BoxFuture<'a, Result<ImageResult>> {
        Box::pin(async move {
            let record = StepRecord::not_run(job.id.name(), Vec::new());
            let mut execution = self.begin(job.logs, record, job.timeout_seconds, false);
            let cut_off = execution.cut_off();
            let built = tokio::select! { biased; stop = cut_off => Err(stop), built = self.build(&job, &mut execution) => built };
            let (ended, id, refusal) = match built {
                Ok(Ok(id)) => (Ok(Exit::Code(0)), Some(id), None),
                Ok(Err(refusal)) => (Err(EarlyEnd::CouldNotStart(refusal.advice())), None, Some(refusal)),
                Err(end) => (Err(end), None, None),
            };
            match execution.finish(ended, &[]) {
                (_, Some(fault)) => Err(fault),
                (record, None) => Ok(ImageResult { record, id, refusal }),
            }
        })
    }

    /// Returns the image's id, or why the Dockerfile may not have an image that it names.
    async fn build(
        &self,
        job: &ImageBuild<'_>,
        execution: &mut Execution,
    ) -> Result<Result<String, ImageRefusal>, EarlyEnd> {
        let engine = self.engine().await?;
        let tree = self.temporary_folder()?;
        let cache = self.cache_store(job.id).filter(|_| job.layer_cache).map(|store| store.path_of(LAYER_CACHE));
        let would_publish_packages = self.would_expose_cache(job.setup_secrets);
        let cache = match cache {
            Some(tar) if would_publish_packages => {
                withhold_cache(&tar, "the layer cache", &mut execution.transcript);
                None
            }
            cache => cache,
        };
        let earlier_cache =
            cache.as_ref().filter(|_| !job.renews_layers).and_then(|tar| job.cache_source.file_for(tar));
        let request = BuildRequest {
            args: expand_all(job.args, job.values)?,
            target: job.target,
            platforms: job.platforms,
            secrets: self.build_secrets(job.setup_secrets)?,
            cache: cache.as_deref(),
            earlier_cache: earlier_cache.as_deref(),
            access: job.access,
            context: job.list_context(tree.path().to_owned()).await?,
        };
        if let Some(refusal) = request.refuse_frontend()? {
            return Ok(Err(refusal));
        }
        let mut builder = engine.builder(request, &mut execution.transcript).await;

        execution.record.isolation = Some(isolation());
        let deadline = execution.start_clock(job.timeout_seconds);
        let building = builder.build(&mut execution.transcript);
        let built = tokio::time::timeout_at(deadline.into(), building).await.map_err(|_| EarlyEnd::TimedOut)?;
        if let Some(refusal) = built? {
            return Ok(Err(refusal));
        }
        if self.is_public()
            && !job.public_output
            && let Some(image) = builder.base_image_behind_login().await?
        {
            return Err(EarlyEnd::Failed(format!(
                "it starts from {image}, which its registry did not give out without a login. {PUBLIC_OUTPUT_ADVICE}"
            )));
        }
        let (id, ()) = tokio::join!(builder.save(job.archive), builder.save_cache(&mut execution.transcript));
        Ok(Ok(id?))
    }

    /// Returns the content of each secret: the variable's value, or the file that the value names.
    fn build_secrets(&self, names: &[String]) -> Result<BTreeMap<String, Vec<u8>>> {
        let content = |value: String| credentials_file(&value).unwrap_or(value.into_bytes());
        names.iter().map(|name| Ok((name.clone(), content(self.secret(name)?)))).collect()
    }
}

/// Lists what is enforced on a Dockerfile's `RUN` lines. They always have the network.
fn isolation() -> Isolation {
    let mut enforced: Vec<String> = ["environment", "files", "processes", "signals"].map(String::from).into();
    let mut not_enforced: Vec<String> = ["privileges", "network", "memory", "process_count"].map(String::from).into();
    let list = if engines::has_open_port() { &mut not_enforced } else { &mut enforced };
    list.push("docker_socket".into());
    Isolation { container: true, enforced, not_enforced }
}
