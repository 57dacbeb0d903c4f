//! Gives an `artifact` build what another job of this run uploaded, and binds the workflow that made it.

use std::collections::BTreeMap;
use std::path::Path;

use async_trait::async_trait;

use super::context::JobContext;
use super::workflow_jobs;
use crate::config::{Build, Config};
use crate::evidence::{BuildOutput, Failure, Plan, Reason, Result, StepRecord};
use crate::github::{Artifact, Packing};
use crate::stages::checks::{FetchedArtifact, RunArtifacts};
use crate::support::{blocking, hash_file};

#[async_trait]
impl RunArtifacts for JobContext {
    async fn fetch(&self, name: &str, file: &Path) -> Result<FetchedArtifact> {
        let listed = self.github.artifacts(self.job.run_id, Some(name)).await?;
        let artifact = match &of_latest_attempt(self, listed).await?[..] {
            [] => return Ok(FetchedArtifact::Missing),
            [only] => only.clone(),
            _ => return Ok(FetchedArtifact::Ambiguous),
        };
        if let Some(fault) = workflow_jobs::upload_fault(self, name).await? {
            return Ok(FetchedArtifact::Unfit(fault));
        }
        let Some(packing) = self.github.download_artifact(artifact.id, file).await? else {
            return Ok(FetchedArtifact::Missing);
        };
        if let Some(uploaded) = artifact.digest.as_deref().and_then(|digest| digest.strip_prefix("sha256:")) {
            let file = file.to_owned();
            let (downloaded, _) = blocking(move || hash_file(&file)).await?;
            if downloaded != uploaded {
                return Ok(FetchedArtifact::Damaged);
            }
        }
        Ok(match packing {
            Packing::Zip => FetchedArtifact::Zip,
            Packing::SingleFile => FetchedArtifact::SingleFile,
        })
    }

    async fn workflow_hashes(&self) -> Result<BTreeMap<String, String>> {
        workflow_jobs::own_hashes(self).await
    }
}

/// Refuses a plan that passes an `artifact` build off as one that release-sentinel ran.
pub fn check_marked(config: &Config, plan: &Plan) -> Result<()> {
    let is_artifact = |name: &str| config.builds.get(name).is_some_and(Build::is_artifact);
    if new_builds(plan).any(|(step, _)| is_artifact(&step.name) && !step.external) { Err(untrue()) } else { Ok(()) }
}

/// Tells whether a plan has a build that another job of its run made.
pub fn has_any(plan: &Plan) -> bool {
    new_builds(plan).any(|(step, _)| step.external)
}

/// Refuses a plan that binds its `artifact` builds to another workflow than its run's. Only a job of that run can tell.
pub async fn check_binding(context: &JobContext, plan: &Plan) -> Result<()> {
    if !has_any(plan) || context.job.resumed.is_some() {
        return Ok(());
    }
    let hashes = context.workflow_hashes().await?;
    if new_builds(plan).any(|(step, output)| step.external && output.workflows != hashes) {
        Err(untrue())
    } else {
        Ok(())
    }
}

/// Returns the builds that were not taken from an earlier release.
fn new_builds(plan: &Plan) -> impl Iterator<Item = (&StepRecord, &BuildOutput)> {
    let builds = plan.builds.iter().filter(|build| build.reused_from.is_none());
    builds.filter_map(|build| Some((&build.step, build.output.as_ref()?)))
}

fn untrue() -> Failure {
    Reason::PlanMismatch.because(
        "The plan and this run disagree on which workflow made its `artifact` builds. Re-run all jobs to make a new \
         plan and get a new review.",
    )
}

/// Keeps those of the last attempt that uploaded any. Every attempt builds the same commit, and a job that was not run
/// again uploads nothing, so an earlier attempt's artifact counts until a later one replaces it.
async fn of_latest_attempt(context: &JobContext, mut artifacts: Vec<Artifact>) -> Result<Vec<Artifact>> {
    if artifacts.len() < 2 {
        return Ok(artifacts);
    }
    for attempt in (2..=context.job.run_attempt).rev() {
        let Some(began) = context.github.attempt_started_at(context.job.run_id, attempt).await? else { break };
        let is_since = |artifact: &Artifact| artifact.created_at.is_none_or(|created| created >= began);
        if artifacts.iter().any(is_since) {
            artifacts.retain(is_since);
            break;
        }
    }
    Ok(artifacts)
}
