//! Decides whether a run may release or only checks, and under which rules. All three jobs decide it here.

use super::context::JobContext;
use super::{rules, trigger};
use crate::evidence::{CheckOnly, CommitId, Reason, Result};
use crate::release::change::Change;
use crate::release::proposal::{self, Proposal, ProposalInput};
use crate::release::settings::{MergedCopy, Settings};
use crate::support::blocking;

/// The rules that a run is under.
pub struct Governing {
    pub settings: Settings,
    /// Why the run may not release, if it may not.
    pub check_only: Option<CheckOnly>,
    /// The change's own copy of the configuration, if it edits that.
    pub proposal: Option<Proposal>,
}

/// Decides for the copy at `default_tip`. `pull_request` is the change of a pull request or merge queue, and None for
/// a run on a branch.
pub(in crate::release) async fn decide(
    context: &JobContext,
    default_tip: &CommitId,
    merged: MergedCopy,
    pull_request: Option<&Change>,
) -> Result<Governing> {
    let is_missing = merged.settings().is_err_and(|failure| failure.reason == Reason::ConfigMissing);
    if is_missing && rules::is_adoption(context, default_tip).await? {
        let settings = rules::read(context, &context.job.trigger.commit).await?;
        return Ok(Governing { settings, check_only: Some(CheckOnly::Adoption), proposal: None });
    }
    let (context, pull_request) = (context.clone(), pull_request.cloned());
    blocking(move || {
        let mut proposal = None;
        if let Some(change) = &pull_request {
            proposal = read_proposal(&context, &merged, change)?;
            if let Some(settings) =
                proposal.as_ref().map(|it| it.rules_if_alone(change, &merged)).transpose()?.flatten()
            {
                return Ok(Governing { settings, check_only: Some(CheckOnly::ConfigOnly), proposal });
            }
        }
        under_merged_copy(&context, &merged, proposal)
    })
    .await
}

fn read_proposal(context: &JobContext, merged: &MergedCopy, change: &Change) -> Result<Option<Proposal>> {
    let trigger = &context.job.trigger;
    let mut proposal = Proposal::read(&ProposalInput {
        change,
        merged,
        config_path: &context.inputs.config_path,
        environment: &context.inputs.environment,
        is_for_default_branch: trigger.branch == trigger.default_branch,
    })?;
    if let Some(proposal) = &mut proposal {
        proposal.check_policies(context.check_policies);
    }
    Ok(proposal)
}

fn under_merged_copy(context: &JobContext, merged: &MergedCopy, proposal: Option<Proposal>) -> Result<Governing> {
    let settings = match merged.settings() {
        Err(failure) if failure.reason == Reason::ConfigInvalid => return Err(proposal::repair_alone(failure)),
        found => found?.clone(),
    };
    let name = &context.inputs.environment;
    if let Err(failure) = settings.environment(name) {
        let is_proposed = proposal.as_ref().is_some_and(|it| it.own().is_ok_and(|own| own.environment(name).is_ok()));
        return Err(if is_proposed { proposal::unknown_environment(failure) } else { failure });
    }
    Ok(Governing { check_only: trigger::check_only(&context.job, &settings.config), settings, proposal })
}
