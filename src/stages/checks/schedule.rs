//! Starts each gate and build as soon as what it needs is over.

use std::pin::pin;
use std::time::Duration;

use futures::TryStreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;

use super::Checks;
use super::selection::needs_of;
use crate::config::{GateKind, Need};
use crate::evidence::{Reason, Result, StepStatus};
use crate::support::locked;

/// A step that has waited this long gets its files unpacked. Any sooner, that would slow the steps that start at once.
const HEAD_START: Duration = Duration::from_millis(500);

/// The two sets of steps that run side by side. A driver waits for each with a tool of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Group {
    /// The gates, and the builds that they need.
    Gates,
    OtherBuilds,
}

/// How far the two groups have got.
#[derive(Default)]
pub(super) struct Progress {
    failed: Vec<Group>,
    ended: Vec<Group>,
}

impl Progress {
    pub(super) fn has_failed(&self, group: Group) -> bool {
        self.failed.contains(&group)
    }

    fn has_passed(&self, group: Group) -> bool {
        self.ended.contains(&group) && !self.has_failed(group)
    }
}

impl Checks {
    /// Runs these steps, each once its needs are over.
    pub(super) async fn run_group(&self, group: Group, ids: &[Need]) -> Result<()> {
        // The images of a trial must be admitted before any pull with a login.
        let images = self.images_of(if self.input.is_trial { &[] } else { ids });
        // Pulls start at once, even for steps that have to wait. Each step reports its own image's failure.
        let pulls = async {
            join_all(images.iter().map(|image| self.input.runner.pin_image(image)).collect::<Vec<_>>()).await;
            std::future::pending().await
        };
        // An error drops the other steps. That hangs up on their supervisors, which ends them.
        let steps = FuturesUnordered::from_iter(ids.iter().map(|id| self.run_in_turn(group, id))).try_collect::<()>();
        tokio::select! { biased; ended = steps => ended, never = pulls => never }?;
        self.progress.send_modify(|progress| progress.ended.push(group));
        Ok(())
    }

    /// Waits until `holds` is true of the progress. It is asked again whenever a step ends.
    pub(super) async fn progress_until(&self, holds: impl FnMut(&Progress) -> bool) {
        // The sender is a field of `self`, so the channel cannot close.
        let _ = self.progress.subscribe().wait_for(holds).await;
    }

    async fn run_in_turn(&self, group: Group, id: &Need) -> Result<()> {
        // A gate may be waiting for the check of the job that uploads an artifact, so that is fetched after the gates.
        let follows_gates = group == Group::OtherBuilds && self.input.config.builds[id.name()].is_artifact();
        let mut turn = pin!(self.progress_until(|progress| {
            self.needs(id).all(|need| self.status(need).is_some())
                && (!follows_gates || progress.has_passed(Group::Gates))
        }));
        if tokio::time::timeout(HEAD_START, &mut turn).await.is_err() {
            tokio::join!(turn, self.input.runner.cancel().run_until_cancelled(self.unpack_ahead(id)));
        }
        self.run_one(id).await?;
        let has_failed = self.status(id).is_some_and(StepStatus::is_failure);
        self.progress.send_modify(|progress| progress.failed.extend(has_failed.then_some(group)));
        Ok(())
    }

    async fn run_one(&self, id: &Need) -> Result<()> {
        let is_in_the_way = |need: &&Need| match self.status(need) {
            Some(StepStatus::Passed) => false,
            // A build that was skipped has left no files to start from.
            Some(StepStatus::Skipped) => matches!(need, Need::Build(_)),
            _ => true,
        };
        let obstacle = self.needs(id).find(is_in_the_way).map(|need| format!("it needs {need}, which did not pass"));
        let (config, name) = (&self.input.config, id.name());
        match id {
            Need::Gate(_) => {
                let mut result = self.gate_not_run(name, &config.gates[name]);
                match obstacle {
                    Some(obstacle) => {
                        result.step.detail = Some(obstacle.clone());
                        result.why = obstacle;
                    }
                    None => result = self.reuse_or_run_gate(id, &config.gates[name], result).await?,
                }
                locked(&self.gates).insert(name.into(), result);
            }
            Need::Build(_) => {
                let mut result = self.build_not_run(name, &config.builds[name]);
                match obstacle {
                    Some(obstacle) => {
                        result.step.detail = Some(obstacle.clone());
                        result.why = obstacle;
                    }
                    None => (result.step, result.output) = self.run_build(id, &config.builds[name]).await?,
                }
                locked(&self.builds).insert(name.into(), result);
            }
        }
        Ok(())
    }

    /// Waits for a turn to use the machine.
    pub(super) async fn slot(&self) -> Result<tokio::sync::SemaphorePermit<'_>> {
        self.slots.acquire().await.map_err(|closed| Reason::Cancelled.because(closed.to_string()))
    }

    /// Returns those of the wanted steps, and of what they need, that are selected and have no result yet.
    pub(super) fn still_to_run(&self, wanted: impl Iterator<Item = Need>) -> Vec<Need> {
        let mut found = indexmap::IndexSet::new();
        let mut pending = std::collections::VecDeque::from_iter(wanted);
        while let Some(id) = pending.pop_front() {
            if self.selected.contains_key(&id) && self.status(&id).is_none() && found.insert(id.clone()) {
                pending.extend(self.needs(&id).cloned());
            }
        }
        found.into_iter().collect()
    }

    pub(super) fn images_of(&self, ids: &[Need]) -> std::collections::BTreeSet<&str> {
        let own = self.steps().filter(|(id, _)| ids.contains(id)).filter_map(|(_, step)| step.image.as_deref());
        let gates = self.input.config.gates.iter().filter(|(name, _)| ids.contains(&Need::Gate(name.to_string())));
        let services = gates.filter_map(|(_, gate)| match &gate.kind {
            GateKind::Run(run) => Some(run.services.values()),
            GateKind::Check { .. } => None,
        });
        own.chain(services.flatten().map(|service| service.image.as_str())).collect()
    }

    fn needs<'a>(&'a self, id: &Need) -> impl Iterator<Item = &'a Need> + use<'a> {
        needs_of(&self.input.config, id).iter().filter(|need| self.selected.contains_key(need))
    }

    /// None until it is over.
    pub(super) fn status(&self, id: &Need) -> Option<StepStatus> {
        match id {
            Need::Gate(name) => locked(&self.gates).get(name).map(|gate| gate.step.status),
            Need::Build(name) => locked(&self.builds).get(name).map(|build| build.step.status),
        }
    }
}
