//! Saves a deploy that waits for the workflow's own steps, and takes it up again in another process.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use super::deployer::{PreparedDeploy, StartedDeploy};
use super::packed::{KeptFiles, PackedRollback, SavedWork, fetch};
use super::previous::{PreparedRollback, PreviousRelease};
use super::rollback_state::RollbackState;
use super::rollout::{DeployContext, Rollout};
use super::steps::Progress;
use super::targets::copy_tree;
use super::verify::Baseline;
use super::workflow_turn::WorkflowTurn;
use crate::config::Environment;
use crate::evidence::{BuildResult, ChangesCheck, CommitId, OrFail, Reason, Result};
use crate::repo::Repo;
use crate::step::{Logs, Values};
use crate::support::blocking;

/// A deploy as plain data. It can hold secrets, since a step may capture one or leave one in its files.
#[derive(Serialize, Deserialize)]
pub struct SavedDeploy {
    candidate: Candidate,
    target: Environment,
    work: SavedWork,
    baseline: Baseline,
    changes_checks: Vec<ChangesCheck>,
    progress: Progress,
    /// The earlier releases, oldest first. Their `handover` folders are among the kept files.
    earlier: Vec<(PreviousRelease, SavedWork)>,
    stranded: Vec<String>,
    rollback: RollbackState,
}

/// The release that the workflow's steps are to deploy.
pub struct Assignment {
    pub commit: CommitId,
    /// Its `$(NAME)` values, without those that a step captured, which may be secret.
    pub values: Values,
}

impl StartedDeploy {
    /// Tells whether the deploy, or its rollback, can go on only once the workflow's steps have run.
    pub fn waits_for_workflow(&self) -> bool {
        self.waiting_rollout().is_some()
    }

    /// Notes what the workflow did. The next call of `deploy` or `roll_back`, whichever was waiting, goes on from there.
    pub fn report(&mut self, turn: WorkflowTurn) {
        self.workflow_turn = Some(turn);
    }

    /// Copies the approved files that the workflow is to deploy into the new folder `files`.
    ///
    /// Those that `changes` steps left go into the new folder `changes_files`. They can hold secrets, and the workflow
    /// may publish all of `files`.
    pub async fn lay_out(&self, files: PathBuf, changes_files: PathBuf) -> Result<Assignment> {
        let unready = |cause: String| Reason::IoFailed.because(cause);
        let rollout = self.waiting_rollout().ok_or_else(|| unready("no step waits for the workflow".into()))?;
        let from = rollout.target.external_folder().unwrap_or(".");
        let (tree, limit) = (rollout.approved(from).map_err(unready)?.clone(), self.limit.clone());
        blocking(move || copy_tree(&tree, &files, &limit))
            .await
            .or_fail(Reason::IoFailed, "cannot lay the files out")?;
        let private_folder = DirBuilder::new().recursive(true).mode(0o700).create(&changes_files);
        private_folder.or_fail(Reason::IoFailed, "cannot lay out what `changes` steps left")?;
        rollout.session.copy_added_files(from, changes_files).await?;
        let console = rollout.runner.console();
        let shown = rollout.values.iter().filter(|(name, _)| !rollout.target.captures(name));
        let values = shown.map(|(name, value)| (name.clone(), console.masked(value))).collect();
        Ok(Assignment { commit: rollout.candidate.commit.clone(), values })
    }

    /// Returns all that another process needs to go on with this deploy.
    pub async fn save(&self) -> Result<(SavedDeploy, KeptFiles)> {
        let mut kept = KeptFiles::new();
        let work = SavedWork::of(&self.rollout, "session.tar".into(), &mut kept).await?;
        let mut earlier = Vec::new();
        for (index, (packed, unpacked)) in self.rollback.packed.iter().zip(&self.rollback.releases).enumerate() {
            let mut release = packed.clone();
            let folder = format!("earlier-{index}");
            let candidate = &mut release.candidate;
            for output in
                candidate.builds.iter().chain(&candidate.kept_builds).filter_map(|build| build.output.as_ref())
            {
                kept.insert(format!("{folder}/{}", output.archive.file), candidate.handover.join(&output.archive.file));
            }
            let work = SavedWork::of(&unpacked.rollout, format!("{folder}-session.tar"), &mut kept).await?;
            candidate.handover = folder.into();
            earlier.push((release, work));
        }
        let saved = SavedDeploy {
            candidate: self.rollout.candidate.clone(),
            target: self.rollout.target.clone(),
            work,
            baseline: self.baseline.clone(),
            changes_checks: self.changes_checks.clone(),
            progress: self.progress.clone(),
            earlier,
            stranded: self.rollback.stranded.clone(),
            rollback: self.rollback_state.clone(),
        };
        Ok((saved, kept))
    }

    fn waiting_rollout(&self) -> Option<&Rollout> {
        if self.progress.waits_for_workflow {
            return Some(&self.rollout);
        }
        Some(&self.rollback.releases.get(self.rollback_state.waiting_release()?)?.rollout)
    }
}

impl SavedDeploy {
    /// Returns the builds whose outputs the release deploys.
    pub fn builds(&self) -> Vec<BuildResult> {
        self.candidate.builds.iter().chain(&self.candidate.kept_builds).cloned().collect()
    }

    /// Unpacks the release again, as its steps left it. `kept` holds the kept files, and `logs` names the handover, whose
    /// files the caller has checked.
    pub async fn resume(
        self,
        context: DeployContext,
        repo: Repo,
        logs: Logs,
        kept: PathBuf,
        deadline: Instant,
    ) -> Result<StartedDeploy> {
        let Self { mut candidate, target, work, baseline, changes_checks, progress, earlier, stranded, rollback } =
            self;
        candidate.handover = logs.handover.clone();
        fetch(&repo, vec![candidate.commit.clone()]).await?;
        let prepared = PreparedDeploy::new(&context, &candidate, target, logs.clone()).await?;
        let mut deploy = prepared.start(PreparedRollback::default(), deadline);
        work.restore(&mut deploy.rollout, &kept).await?;
        deploy.baseline = baseline;
        deploy.changes_checks = changes_checks;
        deploy.progress = progress;
        deploy.rollback_state = rollback;
        deploy.packed_rollback = Some(PackedRollback { context, repo, logs, kept, earlier, stranded });
        Ok(deploy)
    }
}
