//! A build that another job of the run made. Its artifact is packed as any build's outputs are.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use async_trait::async_trait;
use tempfile::NamedTempFile;

use super::artifact_files::Folder;
use super::output_links::DeployedFiles;
use super::{Checks, outputs};
use crate::config::{Globs, Need, template};
use crate::evidence::{BuiltFile, OrFail, Reason, Result, StepRecord, StepStatus};
use crate::github::JobYaml;
use crate::step::Values;
use crate::support::{blocking, is_disk_full};

/// The artifacts of the run that the plan is made in.
#[async_trait]
pub trait RunArtifacts: Send + Sync {
    /// Downloads the artifact of that name to `file`.
    async fn fetch(&self, name: &str, file: &Path) -> Result<FetchedArtifact>;

    /// Returns the hash of each workflow file that defines the run's jobs, by its path.
    async fn workflow_hashes(&self) -> Result<BTreeMap<String, String>>;
}

/// What came of asking for an artifact.
pub enum FetchedArtifact {
    Zip,
    /// One file, which has the artifact's name.
    SingleFile,
    Missing,
    /// One attempt of the run uploaded several artifacts of that name.
    Ambiguous,
    /// The download does not hash to what GitHub says was uploaded.
    Damaged,
    Unfit(UploadFault),
}

/// What is wrong with the job that uploads an artifact. `job` is that job's key in the workflow.
pub enum UploadFault {
    /// It checks out GitHub's test merge, which holds code that the plan does not cover.
    OfTestMerge { job: String },
    /// Its upload leaves out hidden files by default, and nothing afterwards could show that one is missing.
    DropsHiddenFiles { job: String },
}

/// One `artifact` build, and where its archive goes.
pub(super) struct ArtifactBuild<'a> {
    pub(super) id: &'a Need,
    pub(super) name: &'a str,
    pub(super) outputs: &'a [String],
    pub(super) executable: &'a Globs,
    pub(super) values: &'a Values,
    pub(super) archive: &'a Path,
}

/// Why an artifact gave no files. The text follows the artifact's name.
type NotTaken = (StepStatus, String);

impl Checks {
    /// Writes the build's archive from its artifact, and lists the files.
    pub(super) async fn take_artifact(&self, build: ArtifactBuild<'_>) -> Result<(StepRecord, Option<Vec<BuiltFile>>)> {
        let (runner, started) = (&self.input.runner, Instant::now());
        let name = template::expand(build.name, |name| build.values.get(name)).unwrap_or_else(|_| build.name.into());
        let taken = runner.cancel().run_until_cancelled(self.unpack_artifact(&name, &build)).await;
        let interrupted = (StepStatus::Interrupted, "had not arrived when the job was stopped".into());
        let (status, detail, files) = match taken.unwrap_or(Ok(Err(interrupted)))? {
            Ok(files) => (StepStatus::Passed, None, Some(files)),
            Err((status, why)) => {
                (status, Some(runner.console().masked(&format!("the artifact `{name}` {why}"))), None)
            }
        };
        let said = detail.clone().unwrap_or_else(|| format!("taken from the artifact `{name}`"));
        runner.console().say(&format!("{}: {said}", build.id.name()));
        let record = StepRecord {
            status,
            detail,
            duration_ms: started.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
            external: true,
            ..StepRecord::not_run(build.id.name(), Vec::new())
        };
        Ok((record, files))
    }

    /// Returns the workflow files that made a build, by hash. A build that we ran ourselves has none.
    pub(super) async fn workflows_behind(&self, record: &StepRecord) -> Result<BTreeMap<String, String>> {
        match &self.input.artifacts {
            Some(artifacts) if record.external => {
                self.workflow_hashes.get_or_try_init(|| artifacts.workflow_hashes()).await.cloned()
            }
            _ => Ok(BTreeMap::new()),
        }
    }

    async fn unpack_artifact(&self, name: &str, build: &ArtifactBuild<'_>) -> Result<Result<Vec<BuiltFile>, NotTaken>> {
        let refuse = |why: &str| Ok(Err((StepStatus::CouldNotStart, why.to_owned())));
        let Some(artifacts) = &self.input.artifacts else {
            return Ok(Err((StepStatus::Skipped, "can be read only by a plan in GitHub Actions".into())));
        };
        let scratch = self.input.runner.scratch();
        std::fs::create_dir_all(scratch)?;
        let (download, collected) = (NamedTempFile::new_in(scratch)?, NamedTempFile::new_in(scratch)?);
        let single_file = match artifacts.fetch(name, download.path()).await? {
            FetchedArtifact::Zip => None,
            FetchedArtifact::SingleFile => Some(name.to_owned()),
            // A change that edits only the rules selects no component, so the workflow may rightly have built nothing.
            FetchedArtifact::Missing if self.input.is_trial => {
                return Ok(Err((StepStatus::Skipped, "was not uploaded in this run".into())));
            }
            FetchedArtifact::Missing => {
                return refuse(
                    "is not in this run. Check that a job uploads it under that name, that the job passed, and that \
                     the plan job `needs` it; then re-run all jobs",
                );
            }
            FetchedArtifact::Ambiguous => {
                return refuse("was uploaded more than once. Give each job's artifact a name of its own");
            }
            FetchedArtifact::Damaged => return refuse("differs from what GitHub says was uploaded. Re-run all jobs"),
            FetchedArtifact::Unfit(UploadFault::DropsHiddenFiles { job }) => {
                return refuse(&format!(
                    "would lack any hidden files of the build, such as `.htaccess` or `.well-known`. In the job `{job}`, \
                     give `actions/upload-artifact` the input `include-hidden-files: true`, or `false` to leave them out"
                ));
            }
            FetchedArtifact::Unfit(UploadFault::OfTestMerge { job }) => {
                return refuse(&format!(
                    "was built from GitHub's test merge, and not from the commit that is released. In the job `{job}`, \
                     give `actions/checkout` the input `ref: {}`",
                    JobYaml::RELEASED_REF
                ));
            }
        };

        let (outputs, archive) = (build.outputs.to_vec(), build.archive.to_owned());
        let folder = Folder { path: outputs.concat(), executable: build.executable.clone() };
        let deployed = DeployedFiles::new(&self.input.config, &[]);
        let packing = blocking(move || {
            match single_file {
                Some(name) => folder.collect_file(download.path(), &name, collected.path())?,
                None => folder.collect_zip(download.path(), collected.path())?,
            }
            drop(download);
            outputs::repack(collected.path(), &outputs, &deployed, &archive)
        });
        match packing.await {
            Ok(files) => Ok(Ok(files)),
            Err(error) if is_disk_full(&error) => Err(error).or_fail(Reason::IoFailed, "cannot unpack an artifact"),
            Err(error) => refuse(&format!("cannot be used: {error}")),
        }
    }
}
