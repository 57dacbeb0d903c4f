//! Takes a failed release back: each step's `undo`, today's other steps on the earlier releases' files, and then their
//! verification.

use super::candidate::Candidate;
use super::limit::Limit;
use super::rollout::{DeployContext, Rollout};
use super::steps::{self, Progress, StartedStep};
use super::verify::{self, Baseline};
use crate::config::{DeployAction, DeployStep, Dimension, Environment, RollbackMode, Step, applies};
use crate::evidence::{DimensionStatus, RollbackRecord, StepRecord, StepStatus, Verification, short};
use crate::step::{Logs, SessionStep};

/// Everything that one rollback works with.
pub(super) struct RollbackRun<'a> {
    pub(super) context: &'a DeployContext,
    pub(super) logs: &'a Logs,
    pub(super) present: &'a Rollout,
    pub(super) progress: &'a Progress,
    /// Oldest first.
    pub(super) earlier: &'a [Candidate],
    pub(super) baseline: &'a Baseline,
    pub(super) limit: &'a Limit,
}

pub(super) fn nothing_to_undo() -> RollbackRecord {
    let detail = "No deploy step started, so the target is as it was and nothing needed undoing.".into();
    RollbackRecord { succeeded: false, detail, steps: Vec::new(), verifications: Vec::new() }
}

impl RollbackRun<'_> {
    pub(super) async fn run(&self) -> RollbackRecord {
        let mut record = nothing_to_undo();
        let mut notes = Vec::new();
        let result = self.take_back(&mut record, &mut notes).await;
        record.succeeded = result.is_ok() && !self.limit.is_cancelled();
        notes.extend(result.err());
        let console = self.context.runner.console();
        record.detail = console.masked(&notes.join(" "));
        console.say(&format!("rollback: {}", record.detail));
        record
    }

    async fn take_back(&self, record: &mut RollbackRecord, notes: &mut Vec<String>) -> Result<(), String> {
        self.undo(&mut record.steps, notes).await?;
        if record.steps.is_empty() && !self.earlier.iter().any(|earlier| self.redeploys(earlier)) {
            return Err(format!("Nothing was rolled back: {}, and no step that ran has an `undo`.", self.why_not()));
        }
        // All are put back before any is verified, since they may need each other.
        let mut rollouts = Vec::new();
        for (index, earlier) in self.earlier.iter().enumerate() {
            rollouts.push(self.put_back(index, earlier, &mut record.steps, notes).await?);
        }
        let mut found = Vec::new();
        for (rollout, earlier) in rollouts.iter().zip(self.earlier) {
            let mut dimensions = verify::release(rollout, self.limit).await;
            if earlier.is_expired && self.present.target.verify.contains_key(&Dimension::Integrity) {
                let integrity = dimensions.iter_mut().filter(|result| result.dimension == Dimension::Integrity);
                integrity.for_each(|result| result.detail = "that release's built files have expired".into());
                notes.push(format!("The built files of {} have expired, so integrity was not checked.", name(earlier)));
            }
            found.push(dimensions);
        }
        if !found.is_empty() {
            let containment = self.baseline.compare(self.present, "after the rollback", self.limit).await;
            found.iter_mut().for_each(|dimensions| dimensions.push(containment.clone()));
        }
        record.verifications = found.into_iter().map(Verification::new).collect();
        for (verification, earlier) in record.verifications.iter().zip(self.earlier) {
            notes.push(self.judge(earlier, verification)?);
        }
        let is_covered = |name: &&String| self.earlier.iter().any(|it| it.components.contains(name));
        let left: Vec<&str> =
            self.present.candidate.components.iter().filter(|name| !is_covered(name)).map(String::as_str).collect();
        match left.is_empty() {
            true => Ok(()),
            false => Err(format!("There is no earlier verified release of {} to go back to.", left.join(", "))),
        }
    }

    fn redeploys(&self, earlier: &Candidate) -> bool {
        self.present.target.rollback == RollbackMode::Previous && !earlier.is_expired
    }

    fn why_not(&self) -> &'static str {
        match self.present.target.rollback {
            RollbackMode::None => "the environment has `rollback: none`",
            RollbackMode::Previous if self.earlier.is_empty() => "there is no earlier verified release to deploy",
            RollbackMode::Previous => "the earlier release's built files have expired",
        }
    }

    /// Stops at the first that fails: an earlier step's `undo` may rely on the later ones being undone.
    async fn undo(&self, records: &mut Vec<StepRecord>, notes: &mut Vec<String>) -> Result<(), String> {
        let mut result = Ok(());
        for StartedStep { deploy, values, .. } in self.progress.started.iter().rev().filter(|it| it.reached_command) {
            let DeployAction::Run { step, undo: Some(undo), .. } = &deploy.action else { continue };
            let (name, step) = (format!("undo {}", deploy.name), Step { argv: undo.clone(), ..(**step).clone() });
            if result.is_err() {
                records.push(StepRecord::not_run(name, undo.to_vec()));
                continue;
            }
            let job =
                SessionStep { name: &name, step: &step, values, deadline: Some(self.limit.deadline), quiet: false };
            let record = self.present.session.run(job).await.record;
            match record.status {
                StepStatus::Passed => notes.push(format!("Undid `{}`.", deploy.name)),
                status => result = Err(format!("The `undo` of `{}` did not pass ({status}).", deploy.name)),
            }
            records.push(record);
        }
        result
    }

    async fn put_back(
        &self,
        index: usize,
        earlier: &Candidate,
        records: &mut Vec<StepRecord>,
        notes: &mut Vec<String>,
    ) -> Result<Rollout, String> {
        let candidate = earlier;
        let failed = |cause| format!("Could not put back {}. {cause}", name(earlier));
        let mut target = self.present.target.for_components(&candidate.components);
        target.deploy.retain(|deploy| self.redeploys(earlier) && !has_undo(deploy));
        let steps = target.deploy.clone();
        self.keep_own_checks(index, &mut target);
        let folder = format!("{}/rollback-{}", self.logs.folder, short(&candidate.digest));
        let logs = Logs { handover: self.logs.handover.clone(), folder };
        // Its `directory` and `push` steps must find their sources, also those that a newer release will overwrite.
        let to_verify = std::mem::replace(&mut target.deploy, steps.clone());
        let open = |target| steps::prepare(self.context, candidate, target, logs.clone());
        let mut opened = open(target.clone()).await;
        // A probe may be newer than that release. It must not keep the release from coming back.
        if let Err(cause) = &opened
            && target.verify.remove(&Dimension::Integrity).is_some()
        {
            notes.push(format!("Integrity was not checked for {}. {cause}", name(earlier)));
            opened = open(target).await;
        }
        let mut rollout = opened.map_err(failed)?;
        rollout.target.deploy = to_verify;
        if !steps.is_empty() {
            self.context.runner.console().say(&format!("rollback: deploying {} again", name(earlier)));
            let progress = steps::run(&mut rollout, &steps, self.limit).await;
            records.extend(progress.records);
            progress.failure.map_or(Ok(()), |failure| Err(failed(failure)))?;
            notes.push(format!("Deployed {} again.", name(earlier)));
        }
        // Only now, so that no step deploys the failed release by a value of its own. Probes still need the URL.
        rollout.borrow_values(&self.present.values);
        Ok(rollout)
    }

    /// What several releases share ends up as the newest of them left it, so only that one is held to it.
    fn keep_own_checks(&self, index: usize, target: &mut Environment) {
        let newer = &self.earlier[index + 1..];
        let is_own = |components: &[String]| !newer.iter().any(|it| applies(components, &it.components));
        target.deploy.retain(|deploy| is_own(&deploy.components));
        target.verify.retain(|dimension, probes| {
            probes.retain(|probe| is_own(&probe.components));
            !(probes.is_empty() || *dimension == Dimension::Integrity && self.earlier[index].is_expired)
        });
    }

    fn judge(&self, earlier: &Candidate, verification: &Verification) -> Result<String, String> {
        if self.limit.is_cancelled() {
            return Err("The job was cancelled before the rollback was verified.".into());
        }
        if let Some(failure) = verification.failure() {
            return Err(format!("Verification of {} failed. {failure}", name(earlier)));
        }
        let stands = |deploy: &&DeployStep| {
            !self.redeploys(earlier) && !has_undo(deploy) && applies(&deploy.components, &earlier.components)
        };
        let started = self.progress.started.iter().map(|started| &started.deploy);
        let standing: Vec<String> = started.filter(stands).map(|deploy| format!("`{}`", deploy.name)).collect();
        let passed =
            format!("{} of 6 dimensions were checked for {}, and none failed.", verification.checked, name(earlier));
        if standing.is_empty() {
            return Ok(passed);
        }
        let left = format!("What {} did was not undone", standing.join(", "));
        let is_recognised = verification.dimensions.iter().any(|result| {
            matches!(result.dimension, Dimension::Identity | Dimension::Integrity)
                && result.status == DimensionStatus::Passed
        });
        match is_recognised {
            true => Ok(format!("{passed} {left}.")),
            false => Err(format!("{left}, and no identity or integrity probe shows that {} is back.", name(earlier))),
        }
    }
}

fn has_undo(deploy: &DeployStep) -> bool {
    matches!(deploy.action, DeployAction::Run { undo: Some(_), .. })
}

fn name(earlier: &Candidate) -> String {
    let Candidate { digest, commit, components, .. } = earlier;
    format!("release {} (commit {}; {})", short(digest), short(commit), components.join(", "))
}
