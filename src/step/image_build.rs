//! Runs a `dockerfile` build as a step, with a log, a deadline and a record.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::archive::Files;
use super::cache;
use super::docker::{BuildContext, BuildRequest};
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
    /// Whether every instruction runs although there is a cache, which is then only written.
    pub renews_layers: bool,
    pub timeout_seconds: u64,
    pub values: &'a Values,
    pub files: &'a Files,
    pub logs: &'a Logs,
    /// Where the image is saved.
    pub archive: &'a Path,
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
    /// Builds and saves the image, and returns its id if the build passed. It fails only if the machine is to blame.
    pub async fn build_image(&self, job: ImageBuild<'_>) -> Result<(StepRecord, Option<String>)> {
        let record = StepRecord::not_run(job.id.name(), Vec::new());
        let mut execution = self.begin(job.logs, record, job.timeout_seconds, false);
        let cut_off = execution.cut_off();
        let built =
            tokio::select! { biased; stop = cut_off => Err(stop), built = self.build(&job, &mut execution) => built };
        let id = built.as_ref().ok().cloned();
        match execution.finish(built.map(|_| Exit::Code(0)), &[]) {
            (_, Some(fault)) => Err(fault),
            (record, None) => Ok((record, id)),
        }
    }

    async fn build(&self, job: &ImageBuild<'_>, execution: &mut Execution) -> Result<String, EarlyEnd> {
        let engine = self.engine().await?;
        let tree = self.new_folder()?;
        let cache_folder = self.options().cache_folder.as_deref().filter(|_| job.layer_cache);
        let cache =
            cache_folder.and_then(|folder| cache::store_of(folder, job.id)).map(|store| store.join(LAYER_CACHE));
        let request = BuildRequest {
            args: expand_all(job.args, job.values)?,
            target: job.target,
            platforms: job.platforms,
            secrets: self.build_secrets(job.setup_secrets)?,
            cache: cache.as_deref(),
            reuses_layers: cache.is_some() && !job.renews_layers,
            context: job.list_context(tree.clone()).await?,
        };
        let mut builder = engine.builder(request, &mut execution.transcript).await;

        execution.record.isolation = Some(isolation());
        let deadline = execution.start_clock(job.timeout_seconds);
        let building = builder.build(&mut execution.transcript);
        tokio::time::timeout_at(deadline.into(), building).await.map_err(|_| EarlyEnd::TimedOut)??;
        let id = builder.save(job.archive).await?;
        builder.save_cache(&mut execution.transcript).await;
        self.discard(tree);
        Ok(id)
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
