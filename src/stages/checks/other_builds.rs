//! The builds that no gate needs. They run beside the gates, and are stopped once the plan is blocked.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;

use super::Checks;
use super::schedule::Group;
use crate::config::Need;
use crate::evidence::{Reason, Result, StepStatus};
use crate::support::locked;

/// After one build has failed, the others get this long to end, so that a quick one can still report its own fault.
const GRACE: Duration = Duration::from_secs(10);

/// Builds that are running in the background. Dropping this stops them.
pub struct OtherBuilds {
    checks: Arc<Checks>,
    ids: Vec<Need>,
    task: AbortOnDropHandle<Result<()>>,
}

impl OtherBuilds {
    pub(super) fn start(checks: &Arc<Checks>, ids: Vec<Need>) -> Self {
        let (running, waiting) = (checks.clone(), ids.clone());
        let task = tokio::spawn(async move {
            let grace = async {
                running.progress_until(|progress| progress.has_failed(Group::OtherBuilds)).await;
                tokio::time::sleep(GRACE).await;
            };
            tokio::select! {
                biased;
                () = running.progress_until(|progress| progress.has_failed(Group::Gates)) => Ok(()),
                ended = running.run_group(Group::OtherBuilds, &waiting) => ended,
                () = grace => Ok(()),
            }
        });
        Self { checks: checks.clone(), ids, task: AbortOnDropHandle::new(task) }
    }

    /// Waits for the builds to end. An error is the platform's, never a failing build.
    pub async fn finish(self) -> Result<()> {
        let ended =
            self.task.await.map_err(|error| Reason::Cancelled.because(format!("The builds ended early: {error}")));
        ended??;
        let unfinished = self.ids.iter().filter(|id| self.checks.status(id).is_none());
        for id in Vec::from_iter(unfinished) {
            self.checks.set_aside(id, "another build did not pass");
        }
        Ok(())
    }

    /// Stops the builds, and drops what they have made. One that has already failed keeps that result, so that its
    /// author learns of both faults at once.
    pub async fn abandon(self, why: &str) {
        self.task.abort();
        let _ = self.task.await;
        for id in self.ids.iter().filter(|id| !self.checks.status(id).is_some_and(StepStatus::is_failure)) {
            self.checks.set_aside(id, why);
        }
    }
}

impl Checks {
    /// Records a build as not run, and removes its archive from the handover.
    fn set_aside(&self, id: &Need, why: &str) {
        let name = id.name();
        let mut result = self.build_not_run(name, &self.input.config.builds[name]);
        let detail = format!("it was dropped, because {why}");
        self.input.runner.console().say(&format!("{name}: {detail}"));
        result.step.detail = Some(detail);
        let _ = std::fs::remove_file(self.input.handover.join(super::build::archive_name(id)));
        locked(&self.builds).insert(name.into(), result);
    }
}
