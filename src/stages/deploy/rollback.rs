//! Takes a failed release back, so that the target is as it was just before.
//!
//! Each started step's `undo` runs first. The earlier releases then run their own steps again, and are verified. An
//! `undo` stands in for its step only if an identity or integrity probe finds the earlier release afterwards.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::changes;
use super::limit::Limit;
use super::previous::UnpackedRelease;
use super::rollback_state::{RollbackState, Undone};
use super::rollout::Rollout;
use super::steps::{self, Progress, StartedStep};
use super::verify::{self, Baseline};
use super::workflow_turn::WorkflowTurn;
use crate::config::{DeployAction, DeployStep, Dimension, Step};
use crate::evidence::{DimensionStatus, RollbackRecord, StepRecord, StepStatus, Verification};
use crate::step::SessionStep;

/// The clock that the kernel dates files by can be this far behind the one that programs read.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(10);

/// Everything that one rollback works with, and what it has done so far.
pub(super) struct RollbackRun<'a> {
    /// The release that failed, and how far it got.
    pub(super) failed: &'a Rollout,
    pub(super) progress: &'a Progress,
    /// The earlier releases, oldest first.
    pub(super) earlier: &'a mut [UnpackedRelease],
    /// The failed release's components that no earlier release can put back.
    pub(super) stranded: &'a [String],
    pub(super) baseline: &'a Baseline,
    pub(super) limit: &'a Limit,
    /// What the workflow did, if the rollback was waiting for it.
    pub(super) workflow_turn: Option<WorkflowTurn>,
    pub(super) state: &'a mut RollbackState,
}

impl RollbackRun<'_> {
    /// Does the rollback, or as much as can be done before the workflow's steps must run. The record then says that the
    /// target is not back, which stays true unless a later call finishes the work.
    pub(super) async fn run(mut self) -> RollbackRecord {
        if self.progress.started.is_empty() {
            let detail = "No deploy step started, so the target is as it was and nothing needed undoing.".into();
            return RollbackRecord { detail, ..RollbackRecord::default() };
        }
        let result = self.take_back().await;
        let succeeded = result.is_ok() && !self.limit.is_cancelled();
        // The cause may end with a probe's own words, which have no full stop.
        let cause = result.err().map(|cause| format!("{}.", cause.trim_end_matches('.')));
        // Why it failed comes first, since what it did before that can read like a success.
        let sentences = Vec::from_iter(cause.into_iter().chain(self.state.notes.iter().cloned()));
        let console = self.failed.runner.console();
        let detail = console.masked(&sentences.join(" "));
        if self.state.waiting.is_none() {
            console.say(&format!("rollback: {detail}"));
        }
        let RollbackState { steps, verifications, captures, .. } = self.state.clone();
        let record = RollbackRecord { succeeded, detail, steps, verifications, ..RollbackRecord::default() };
        if !succeeded {
            return record;
        }
        let url = self.earlier.iter().rev().find_map(|earlier| earlier.rollout.url());
        RollbackRecord { captures, url: url.filter(|url| Some(url) != self.failed.url().as_ref()), ..record }
    }

    /// Does the rollback. The error is a sentence that says why the target is not known to be back.
    async fn take_back(&mut self) -> Result<(), String> {
        if let Some(undone) = self.state.undone.clone() {
            self.put_back_and_verify(false).await?;
            return self.judge(&undone);
        }
        let undone = self.undo().await;
        self.state.undone = Some(undone.clone());
        let can_deploy = self.earlier.iter().any(|earlier| earlier.cannot_deploy.is_none());
        if let Some(failure) = &undone.failure {
            if !can_deploy {
                return Err(failure.clone());
            }
            self.state.notes.push(failure.clone());
        } else if undone.steps.is_empty() && !can_deploy {
            let cause = self.earlier.first().and_then(|earlier| earlier.cannot_deploy.as_deref());
            let cause = cause.unwrap_or(self.why_no_earlier_release());
            return Err(format!("Nothing was rolled back: {cause}, and no step that ran has an `undo`."));
        }

        // The workflow repeats its steps only once, which leaves no second try if an `undo` turns out not to be enough.
        let relies_on_undo = undone.failure.is_none() && !self.has_workflow_deployed() && self.can_rely_on(&undone);
        let first_try = self.put_back_and_verify(relies_on_undo).await;
        if relies_on_undo && can_deploy && (first_try.is_err() || self.is_unrecognised()) && !self.limit.is_over() {
            self.state.notes.push("The `undo` did not bring the earlier release back.".into());
            self.put_back_and_verify(false).await?;
        } else {
            first_try?;
        }
        self.judge(&undone)
    }

    fn why_no_earlier_release(&self) -> &'static str {
        match self.failed.target.rollback {
            crate::config::RollbackMode::None => self.failed.target.why_no_redeploy(),
            crate::config::RollbackMode::Previous => "there is no earlier verified release to deploy",
        }
    }

    /// Tells whether the workflow's own steps were given the failed release.
    fn has_workflow_deployed(&self) -> bool {
        self.progress.started.iter().any(|step| step.deploy.external_folder().is_some())
    }

    /// Runs each started step's `undo`, last step first. It stops at one that fails, since the next may rely on it.
    async fn undo(&mut self) -> Undone {
        let mut undone = Undone::default();
        for StartedStep { position, deploy, values, reached_command } in self.progress.started.iter().rev() {
            let (Some(step), Some(undo), true) = (deploy.step(), deploy.undo(), reached_command) else { continue };
            let name = format!("undo {}", deploy.name);
            let record = if undone.failure.is_some() {
                StepRecord::not_run(name, undo.to_vec())
            } else {
                let step = Step { argv: undo.clone(), ..step.clone() };
                let deadline = Some(self.limit.deadline);
                self.failed
                    .session
                    .run(SessionStep { name: &name, step: &step, values, deadline, quiet: false })
                    .await
                    .record
            };
            if record.status == StepStatus::Passed {
                self.state.notes.push(format!("Undid `{}`.", deploy.name));
                undone.steps.push(*position);
            } else {
                undone
                    .failure
                    .get_or_insert(format!("The `undo` of `{}` did not pass ({}).", deploy.name, record.status));
                undone.left_once_step |= deploy.once;
            }
            self.state.steps.push(record);
        }
        undone
    }

    /// Tells whether some step has an `undo`, and a probe can show for each undone step that its release is back.
    fn can_rely_on(&self, undone: &Undone) -> bool {
        let planned = &self.failed.target.deploy;
        let is_provable = |position: &usize| {
            let mut components = self.failed.candidate.components.iter().filter(|name| planned[*position].serves(name));
            components.all(|name| self.earlier.iter().any(|earlier| !self.telling_dimensions(earlier, name).is_empty()))
        };
        planned.iter().any(|step| step.undo().is_some()) && undone.steps.iter().all(is_provable)
    }

    /// Returns the dimensions in which an earlier release's probes can tell it from the failed one, for a component.
    fn telling_dimensions(&self, earlier: &UnpackedRelease, component: &str) -> Vec<Dimension> {
        let is_other_commit = earlier.rollout.candidate.commits().is_disjoint(&self.failed.candidate.commits());
        earlier.rollout.target.telling_dimensions(component, is_other_commit)
    }

    /// Tells whether an identity or integrity probe failed in the last verification.
    fn is_unrecognised(&self) -> bool {
        let mut results = self.state.verifications.iter().flat_map(|verification| &verification.dimensions);
        results.any(|result| {
            matches!(result.dimension, Dimension::Identity | Dimension::Integrity)
                && result.status == DimensionStatus::Failed
        })
    }

    /// Runs the earlier releases' steps and then verifies them. With `relies_on_undo`, steps that have one are left out.
    async fn put_back_and_verify(&mut self, relies_on_undo: bool) -> Result<(), String> {
        self.state.verifications.clear();
        // All are put back before any is verified, since they may need each other.
        for index in self.state.waiting_release().unwrap_or(0)..self.earlier.len() {
            self.put_back(index, relies_on_undo).await?;
        }
        let mut found = Vec::new();
        for earlier in self.earlier.iter_mut() {
            // A newer release's shared step may have moved this one's components to another address.
            earlier.rollout.take_captures(&self.state.captures);
            // The probes may use values of the failed release, such as its URL, where the earlier one's are not known.
            // Those values are removed again, so that no step can deploy the failed release with them.
            let own_values = earlier.rollout.values.clone();
            earlier.rollout.borrow_values(&self.failed.values);
            let mut dimensions = verify::release(&earlier.rollout, self.limit).await;
            earlier.rollout.hide_captured_values(dimensions.iter_mut().flat_map(|result| &mut result.steps));
            found.push(dimensions);
            earlier.rollout.values = own_values;
        }
        if !found.is_empty() {
            let containment = self.baseline.compare(self.failed, "after the rollback", self.limit).await;
            for mut dimensions in found {
                dimensions.push(containment.clone());
                self.state.verifications.push(Verification::new(dimensions));
            }
        }
        Ok(())
    }

    async fn put_back(&mut self, index: usize, relies_on_undo: bool) -> Result<(), String> {
        let workflow_folder = self.failed.target.external_folder();
        let is_workflow_untouched = workflow_folder.is_some() && !self.has_workflow_deployed();
        let earlier = &mut self.earlier[index];
        let resumed = self.state.waiting.take().map(|(_, progress)| progress);
        if let Some(cause) = &earlier.cannot_deploy {
            return if resumed.is_some() { Err(format!("The rollback could not go on: {cause}.")) } else { Ok(()) };
        }
        let has_undo =
            |counterpart: &Option<usize>| counterpart.is_some_and(|it| self.failed.target.deploy[it].undo().is_some());
        let own_steps = earlier.rollout.target.deploy.iter().zip(&earlier.counterparts);
        let to_run = own_steps.filter(|(_, counterpart)| !(relies_on_undo && has_undo(counterpart)));
        let mut to_run: Vec<DeployStep> = to_run.map(|(step, _)| step.clone()).collect();
        // The workflow's steps never got the failed release, so what they deploy is still the earlier one.
        to_run.retain(|step| !(is_workflow_untouched && step.external_folder().is_some()));
        if to_run.iter().all(|step| step.once) {
            return Ok(());
        }
        let name = earlier.rollout.candidate.description();
        if resumed.is_some() {
            earlier.rollout.workflow_turn = self.workflow_turn.take();
        } else {
            self.failed.runner.console().say(&format!("rollback: deploying {name} again"));
            wait_for_next_second(self.limit).await;
            self.state
                .notes
                .extend(changes::run_for_rollback(&earlier.rollout, self.limit, &mut self.state.steps).await);
            if self.state.has_asked_workflow || earlier.rollout.target.external_folder() != workflow_folder {
                let cause = if self.state.has_asked_workflow {
                    "the workflow repeats its steps only once, and has done so for another release"
                } else {
                    "that release gave the workflow another folder in `from`, so the present steps cannot deploy it"
                };
                earlier.rollout.workflow_turn = Some(WorkflowTurn::NotGiven(cause.into()));
            }
        }
        let recorded = resumed.as_ref().map_or(0, |progress| progress.records.len());
        let progress = steps::run(&mut earlier.rollout, &to_run, resumed.unwrap_or_default(), self.limit).await;
        self.state.steps.extend(progress.records.iter().skip(recorded).cloned());
        if progress.waits_for_workflow {
            self.state.has_asked_workflow = true;
            self.state.waiting = Some((index, progress));
            return Err(format!(
                "The workflow was given {name} to deploy again, and no second `finish` has reported on that, so the \
                 release that failed may still be live. Check the target, and that the workflow's second `finish` \
                 runs."
            ));
        }
        if let Some(failure) = progress.failure {
            if progress.records.iter().any(|step| step.external && step.status != StepStatus::Passed) {
                return Err(format!("Could not put back {name}. {failure}"));
            }
            return Err(format!(
                "Could not put back {name}. {failure} If that step cannot run twice, as with a migration or a \
                 publish, give it `once: true`, and a rollback will leave it out."
            ));
        }
        let steps_run = progress.started.iter().map(|started| &started.deploy);
        let following = Vec::from_iter(self.earlier[index..].iter().flat_map(|release| &release.rollout.target.deploy));
        let rollout = &self.earlier[index].rollout;
        self.state.captures.extend(rollout.captures_of(steps_run, &rollout.candidate.values, &following));
        self.state.rerun.extend(progress.started.into_iter().map(|started| started.deploy));
        self.state.notes.push(format!("Deployed {name} again."));
        Ok(())
    }

    /// Decides whether every component that a started step serves is known to be back.
    fn judge(&mut self, undone: &Undone) -> Result<(), String> {
        if self.limit.is_cancelled() {
            return Err("The job was cancelled before the rollback was verified.".into());
        }
        for (earlier, verification) in self.earlier.iter().zip(&self.state.verifications) {
            let name = earlier.rollout.candidate.description();
            self.state.notes.extend(earlier.omissions.iter().cloned());
            if let Some(failure) = verification.failure() {
                return Err(format!("Verification of {name} failed. {failure}"));
            }
            let passed = verification.dimensions.iter().filter(|result| result.status == DimensionStatus::Passed);
            let passed = Vec::from_iter(passed.map(|result| result.dimension.to_string())).join(", ");
            let release = earlier.rollout.candidate.digest.short();
            self.state.notes.push(match verification.checked {
                0 => format!("No probe checked release {release}."),
                _ => format!("Release {release} passed these checks: {passed}."),
            });
        }
        let started = &self.progress.started;
        let components = self.failed.candidate.components.iter();
        let touched = Vec::from_iter(components.filter(|name| started.iter().any(|step| step.deploy.serves(name))));
        let stranded =
            Vec::from_iter(touched.iter().filter(|name| self.stranded.contains(name)).map(|name| name.as_str()));
        if !stranded.is_empty() {
            return Err(format!("There is no earlier verified release of {} to go back to.", stranded.join(", ")));
        }
        if let Some(step) = started.iter().find(|step| self.left_new_directory(step)) {
            return Err(format!(
                "`{}` deployed to a folder that no earlier release has, and that still holds this one. Remove that by \
                 hand, or release a fix.",
                step.deploy.name
            ));
        }
        if undone.left_once_step {
            return Err(
                "A `once` step was not undone, and nothing else can take it back. Take back by hand what it did, and \
                 give the step an `undo` for the next time."
                    .into(),
            );
        }

        let is_left = |step: &&StartedStep| {
            let was_replaced = !step.deploy.once
                && touched.iter().all(|name| !step.deploy.serves(name) || self.was_deployed_again(name));
            !undone.steps.contains(&step.position) && !was_replaced
        };
        let left = Vec::from_iter(started.iter().filter(is_left).map(|step| format!("`{}`", step.deploy.name)));
        let not_undone = format!("What {} did was not undone", left.join(", "));
        if let Some(name) = touched.iter().find(|name| !self.was_deployed_again(name) && !self.was_recognised(name)) {
            let unproven = format!("no identity or integrity probe shows that the earlier release of {name} is back.");
            return Err(if left.is_empty() {
                format!("The `undo` ran, but {unproven}")
            } else {
                format!("{not_undone}, and {unproven}")
            });
        }
        let is_overwritten = |name: &String| self.failed.target.is_overwritten_by(name, &self.state.rerun);
        let is_undone = |name: &String| {
            started.iter().filter(|step| step.deploy.serves(name)).all(|step| undone.steps.contains(&step.position))
        };
        if let Some(name) = touched.iter().find(|it| !is_overwritten(it) && !is_undone(it) && !self.was_recognised(it))
        {
            return Err(format!(
                "The earlier release deployed the component `{name}` with other commands, and no probe of its own \
                 shows that it is back. So the target may still hold what this one put there. Check the target, and \
                 release a fix."
            ));
        }
        let is_new = |step: &&StartedStep| {
            let has_counterpart =
                self.earlier.iter().any(|earlier| earlier.counterparts.contains(&Some(step.position)));
            !is_left(step) && !undone.steps.contains(&step.position) && !has_counterpart
        };
        let new_steps = Vec::from_iter(started.iter().filter(is_new));
        let paired = || self.earlier.iter().flat_map(|it| it.rollout.target.deploy.iter().zip(&it.counterparts));
        let may_be_left = |step: &&&StartedStep| {
            let is_unproven = touched.iter().any(|name| step.deploy.serves(name) && !self.was_recognised(name));
            is_unproven && step.deploy.may_outlast(step.position, paired())
        };
        if let Some(step) = new_steps.iter().find(may_be_left) {
            return Err(format!(
                "The earlier release had no step like `{}`, and no identity or integrity probe shows that it is back. \
                 So the target may still hold what that step put there. Check the target, and release a fix.",
                step.deploy.name
            ));
        }
        if !left.is_empty() {
            self.state.notes.push(format!("{not_undone}."));
        }
        for name in new_steps.iter().map(|step| &step.deploy.name) {
            self.state.notes.push(format!("`{name}` is new or changed, so what only it did was not undone."));
        }
        Ok(())
    }

    /// Tells whether a `directory` step switched a folder that no earlier step has switched back.
    fn left_new_directory(&self, step: &StartedStep) -> bool {
        let DeployAction::Directory { path, .. } = &step.deploy.action else { return false };
        let switches_it = |earlier: &DeployStep| matches!(&earlier.action, DeployAction::Directory { path: other, .. } if other == path);
        !step.deploy.once
            && self.progress.records[step.position].status == StepStatus::Passed
            && !self.state.rerun.iter().any(switches_it)
    }

    /// Tells whether the earlier steps of a component ran again, with none held back for want of its files or secrets.
    fn was_deployed_again(&self, component: &String) -> bool {
        let is_live_in = |earlier: &&UnpackedRelease| earlier.rollout.candidate.components.contains(component);
        match self.earlier.iter().find(is_live_in) {
            Some(own) => {
                own.cannot_deploy.is_none()
                    && self.state.rerun.iter().any(|step| step.serves(component))
                    && self.shared_steps_ran(component)
            }
            // The component is new, and was made from components that have been put back.
            None => !self.state.rerun.is_empty() && self.earlier.iter().all(|earlier| earlier.cannot_deploy.is_none()),
        }
    }

    /// Tells whether each release that was the last to run a shared step of this component could run it again.
    fn shared_steps_ran(&self, component: &str) -> bool {
        let serves = |position: &usize| self.failed.target.deploy[*position].serves(component);
        let mut held_back = self.earlier.iter().filter(|earlier| earlier.cannot_deploy.is_some());
        !held_back.any(|earlier| earlier.counterparts.iter().flatten().any(serves))
    }

    /// Tells whether a probe that can tell the releases apart has found the earlier one.
    fn was_recognised(&self, component: &str) -> bool {
        self.earlier.iter().zip(&self.state.verifications).any(|(earlier, verification)| {
            let telling = self.telling_dimensions(earlier, component);
            verification
                .dimensions
                .iter()
                .any(|result| telling.contains(&result.dimension) && result.status == DimensionStatus::Passed)
        })
    }
}

/// Waits until files get a later time than any that has been deployed so far. rsync, S3 and HTTP caches compare whole
/// seconds, and would take an earlier release's file of the same size for the one that it is to replace.
async fn wait_for_next_second(limit: &Limit) {
    let elapsed = Duration::from_nanos(Timestamp::now().subsec_nanosecond().unsigned_abs().into());
    limit.pause_until(Instant::now() + (Duration::from_secs(1) + FILE_CLOCK_LAG - elapsed)).await;
}
