//! The earlier releases that a rollback goes back to, unpacked before the deploy starts so that they are sure to be there.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use super::rollout::{DeployContext, Rollout};
use super::{steps, verify};
use crate::config::{Contents, DeployAction, Dimension, Environment, Probe, ProbeTarget, RollbackMode};
use crate::evidence::{Reason, Result};
use crate::step::{Logs, Runner};

/// What a failed deploy would go back to.
#[derive(Default)]
pub struct WayBack {
    /// The earlier releases, oldest first.
    pub releases: Vec<PreviousRelease>,
    /// The components being deployed that no earlier release can put back.
    pub stranded: Vec<String>,
    /// Whether the reviewer was told that a failure would be rolled back.
    pub was_promised: bool,
}

/// One earlier release's part in a rollback.
#[derive(Clone, Serialize, Deserialize)]
pub struct PreviousRelease {
    pub candidate: Candidate,
    /// Its own steps that run again, and the probes that then verify it.
    pub target: Environment,
    /// By an image's name: the very image that its steps and probes ran in.
    pub pins: BTreeMap<String, String>,
    /// For each of its steps, the position of the same step in the new release, if that has it.
    pub counterparts: Vec<Option<usize>>,
    /// False if some of its built files are gone.
    pub has_files: bool,
}

/// An earlier release whose files are unpacked.
pub(super) struct UnpackedRelease {
    pub(super) rollout: Rollout,
    pub(super) counterparts: Vec<Option<usize>>,
    /// Why its steps cannot run again, if they cannot. It can still be verified, for the sake of an `undo`.
    pub(super) cannot_deploy: Option<String>,
    /// What its rollback leaves out or replaces, as sentences for the receipt.
    pub(super) omissions: Vec<String>,
}

/// The earlier releases that a failed deploy goes back to, unpacked.
#[derive(Default)]
pub struct PreparedRollback {
    pub(super) releases: Vec<UnpackedRelease>,
    /// What each of them was unpacked from, so that another process can do the same.
    pub(super) packed: Vec<PreviousRelease>,
    pub(super) stranded: Vec<String>,
}

impl PreparedRollback {
    pub async fn new(context: &DeployContext, way_back: WayBack, logs: &Logs) -> Result<Self> {
        let WayBack { releases, stranded, was_promised } = way_back;
        let packed = releases.clone();
        let unpacking = Vec::from_iter(releases.into_iter().map(|release| release.unpack(context, logs, was_promised)));
        Ok(Self { releases: try_join_all(unpacking).await?, packed, stranded })
    }
}

impl PreviousRelease {
    /// Unpacks the release. If a rollback was promised and cannot be made ready, that is a refusal.
    pub(super) async fn unpack(
        self,
        context: &DeployContext,
        logs: &Logs,
        was_promised: bool,
    ) -> Result<UnpackedRelease> {
        let failure = match self.clone().unpack_checkout(context, logs, was_promised).await {
            Err(failure) if matches!(failure.reason, Reason::CheckoutFailed | Reason::SecretMissing) => failure,
            other => return other,
        };
        // The committed bytes alone cannot be deployed, but they let probes verify an `undo`.
        let mut without_content = self;
        without_content.target.checkout = Contents::as_committed();
        without_content.target.deploy.clear();
        without_content.target.verify.remove(&Dimension::Integrity);
        let name = without_content.candidate.description();
        let mut unpacked = without_content.unpack_checkout(context, logs, was_promised).await?;
        let cause = failure.message.trim_end_matches('.');
        unpacked.cannot_deploy = Some(format!("the earlier release cannot be checked out ({cause})"));
        unpacked.omissions.push(format!("Some files of {name} are not available, so integrity was not checked."));
        Ok(unpacked)
    }

    async fn unpack_checkout(
        self,
        context: &DeployContext,
        logs: &Logs,
        was_promised: bool,
    ) -> Result<UnpackedRelease> {
        let Self { candidate, mut target, pins, counterparts, has_files } = self;
        let name = candidate.description();
        let logs = Logs { folder: format!("{}/rollback-{}", logs.folder, candidate.digest.short()), ..logs.clone() };
        let mut omissions = Vec::new();
        for image in use_earlier_images(&context.runner, &mut target, &pins).await {
            omissions.push(format!("The image {image} that {name} ran in cannot be pulled, so today's was used."));
        }
        if drop_unusable_probes(&context.runner, &mut target).await {
            omissions.push(format!("Some probes of {name} cannot run in this job, and were left out."));
        }
        let cause = if !has_files {
            if target.verify.remove(&Dimension::Integrity).is_some() {
                omissions.push(format!("The built files of {name} have expired, so integrity was not checked."));
            }
            "the earlier release's built files have expired".to_owned()
        } else if target.rollback == RollbackMode::None {
            let cannot_deploy = Some(target.why_no_redeploy().into());
            let rollout = steps::prepare(context, &candidate, without_commands(target), logs).await?;
            return Ok(UnpackedRelease { rollout, counterparts, cannot_deploy, omissions });
        } else {
            match ready_to_deploy(context, &candidate, target.clone(), logs.clone()).await {
                Ok(rollout) => return Ok(UnpackedRelease { rollout, counterparts, cannot_deploy: None, omissions }),
                Err(failure) if was_promised => {
                    return Err(Reason::RollbackUnavailable.because(format!(
                        "Nothing was deployed, because the rollback that was approved, to {name}, cannot be made ready. \
                         {}. Fix that and re-run all jobs, or merge `rollback: none` for this environment and release \
                         once with that.",
                        failure.message.trim_end_matches('.')
                    )));
                }
                Err(failure) => {
                    target.verify.remove(&Dimension::Integrity);
                    format!("the earlier release's steps cannot run ({})", failure.message.trim_end_matches('.'))
                }
            }
        };
        target.deploy.clear();
        let rollout = steps::prepare(context, &candidate, target, logs).await?;
        Ok(UnpackedRelease { rollout, counterparts, cannot_deploy: Some(cause), omissions })
    }
}

/// Has the steps run in the images that they ran in before. A registry may delete an image once its tag has moved, and
/// then the approved plan's image of that name is used. Returns the names of such images.
async fn use_earlier_images(runner: &Runner, target: &mut Environment, pins: &BTreeMap<String, String>) -> Vec<String> {
    let approved = runner.pins();
    let mut replaced = Vec::new();
    for (image, pin) in pins {
        if approved.get(image).is_some_and(|today| today != pin) && runner.pin_image(pin).await.is_err() {
            replaced.push(image.clone());
        }
    }
    for image in target.steps_mut().filter_map(|step| step.image.as_mut()) {
        if let Some(pin) = pins.get(image).filter(|_| !replaced.contains(image)) {
            image.clone_from(pin);
        }
    }
    replaced
}

/// Checks the steps' secrets, pulls their images and unpacks their files.
async fn ready_to_deploy(
    context: &DeployContext,
    candidate: &Candidate,
    target: Environment,
    logs: Logs,
) -> Result<Rollout> {
    for step in target.deploy.iter().filter(|deploy| !deploy.once).filter_map(|deploy| deploy.step()) {
        context.runner.check_variables(step)?;
        if let Some(image) = &step.image {
            context.runner.pin_image(image).await?;
        }
    }
    steps::prepare(context, candidate, target, logs).await
}

/// Keeps only the `directory` steps, which verification compares with the target without running them.
fn without_commands(mut target: Environment) -> Environment {
    target.deploy.retain(|deploy| matches!(deploy.action, DeployAction::Directory { .. }));
    target
}

/// Removes the probes whose secrets or images this job lacks, since a probe must not keep a release from coming back.
/// Tells whether it removed any.
async fn drop_unusable_probes(runner: &Runner, target: &mut Environment) -> bool {
    let mut has_dropped = false;
    for probes in target.verify.values_mut() {
        for probe in std::mem::take(probes) {
            if is_usable(runner, &probe).await {
                probes.push(probe);
            } else {
                has_dropped = true;
            }
        }
    }
    target.verify.retain(|_, probes| !probes.is_empty());
    has_dropped
}

async fn is_usable(runner: &Runner, probe: &Probe) -> bool {
    match &probe.target {
        ProbeTarget::Url(probe) => verify::variables(runner, probe).is_ok(),
        ProbeTarget::Step(step) => {
            let can_start = match &step.image {
                Some(image) => runner.pin_image(image).await.is_ok(),
                None => runner.host_steps(),
            };
            can_start && runner.check_variables(step).is_ok()
        }
    }
}
