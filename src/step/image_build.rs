//! Runs a `dockerfile` build as a step, with a log, a deadline and a record.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::archive::Files;
use super::docker::{file_stream, pack_context};
use super::execution::Execution;
use super::exit::{EarlyEnd, Exit};
use super::output::Logs;
use super::runner::Runner;
use super::variables::{Values, expand_all};
use crate::evidence::{Isolation, Result, StepRecord};
use crate::support::blocking;

/// An image to build from a Dockerfile, with everything that the build is given.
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

impl ImageBuild<'_> {
    /// Writes the tar of the build's context into `folder`, and returns its path.
    async fn write_context(&self, folder: &Path) -> Result<PathBuf, EarlyEnd> {
        let tree = folder.join("tree");
        let packed = folder.join("context.tar");
        let files = self.files.clone();
        let context = self.context.to_owned();
        let dockerfile = self.dockerfile.to_owned();
        blocking(move || {
            files.unpack(&tree)?;
            pack_context(&tree, &context, &dockerfile, &packed)
                .map_err(|error| EarlyEnd::unless_disk_full(error, EarlyEnd::CouldNotStart))?;
            Ok(packed)
        })
        .await
    }
}

impl Runner {
    /// Builds and saves the image, and returns its id if the build passed. It fails only if the machine is to blame.
    pub async fn build_image(&self, job: ImageBuild<'_>) -> Result<(StepRecord, Option<String>)> {
        let record = StepRecord::not_run(job.name, Vec::new());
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
        let args = expand_all(job.args, job.values)?;
        let folder = self.new_folder()?;
        let packed = job.write_context(&folder).await?;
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
        let id = tokio::time::timeout_at(deadline.into(), building).await.map_err(|_| EarlyEnd::TimedOut)??;
        engine.save(&id, job.archive).await?;
        Ok(id)
    }
}
