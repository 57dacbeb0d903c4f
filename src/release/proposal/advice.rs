//! What an author is told when the configuration stands in a change's way, and when it takes two pull requests.

use serde_json::json;

use super::Proposal;
use super::external_folder::external_folder;
use crate::config::Need;
use crate::evidence::{Failure, Finding, Reason, Verdict};
use crate::stages::deploy::StepFault;

/// Adds a sentence to a failure's message.
fn with_advice(mut failure: Failure, advice: &str) -> Failure {
    failure.message =
        format!("{}{} {advice}", failure.message, if failure.message.ends_with(['.', '?']) { "" } else { "." });
    failure
}

/// Says how to repair the default branch's copy.
pub(in crate::release) fn repair_alone(failure: Failure) -> Failure {
    with_advice(failure, "This is the default branch's copy. Repair it in a pull request that changes only that file.")
}

/// Explains a run for an environment that only the change's own copy has.
pub(in crate::release) fn unknown_environment(failure: Failure) -> Failure {
    with_advice(
        failure,
        "Only this change's own copy has that environment, so it needs two pull requests. First add the environment \
         in one that changes only the configuration. Then change the workflow.",
    )
}

pub(super) fn invalid_copy(failure: Failure) -> Failure {
    let message = format!("This change's own copy of the configuration is invalid: {}", failure.message);
    with_advice(Reason::ConfigInvalid.because(message), "`release-sentinel validate` checks it on your own machine.")
}

pub(super) fn deleted_copy(path: &str) -> Failure {
    Reason::ConfigInvalid.because(format!(
        "This change deletes `{path}`, which the workflow still reads. To stop using release-sentinel, remove the \
         workflow too. Moving the file needs two pull requests: first add the new copy, and then change the `config` \
         input and delete the old one."
    ))
}

pub(super) fn lost_environment(name: &str) -> Failure {
    Reason::ConfigInvalid.because(format!(
        "This change's own copy of the configuration has no environment `{name}`, which the workflow still names. \
         Remove its jobs too. Renaming it needs two pull requests: first add the new name beside the old, and then \
         change the workflow and remove the old one."
    ))
}

/// Says whose step has the fault, since the release's own may have the same name.
pub(super) fn faulty_step(mut fault: StepFault, environment: &str) -> StepFault {
    let (StepFault::Certain(Failure { message, .. }) | StepFault::Likely(Finding { message, .. })) = &mut fault;
    message.insert_str(0, &format!("This is about `{environment}` in this change's own copy of the configuration. "));
    fault
}

pub(super) fn work_left_live(environment: &str) -> Finding {
    Finding::new(
        "withdrawn_work_live",
        Verdict::Review,
        format!("`{environment}` may still hold work that this pull request deployed and has since taken back."),
        "This pull request is only checked, so that a failing release cannot keep its new configuration from being \
         merged. After the merge, release the default branch there.",
    )
}

pub(super) fn work_unknown(environment: &str) -> Finding {
    Finding::new(
        "withdrawn_work_unknown",
        Verdict::Review,
        format!(
            "The ledger could not be found or read, so it is not known whether `{environment}` holds work that this \
             pull request deployed earlier."
        ),
        "If this pull request was ever released, release the default branch there after the merge.",
    )
}

/// The part of the merged copy that stops a change.
pub(in crate::release) enum Obstacle {
    Policy,
    /// These gates and builds did not pass.
    Steps(Vec<Need>),
    /// The environment takes no release now, or one of its deploy steps cannot run.
    Environment,
    /// The workflow's own deploy steps do not fit the environment.
    Workflow,
}

impl Proposal {
    /// Tells the author to split the change, if it edits the very part of the configuration that stops it.
    pub(in crate::release) fn explain(&self, failure: Failure, obstacle: &Obstacle) -> Failure {
        let name = &self.environment;
        let edited_key = match obstacle {
            Obstacle::Policy => self.edits(|config| json!(config.policy)).then(|| "policy".to_owned()),
            Obstacle::Steps(failed) => failed.iter().find(|id| self.alters(id)).map(Need::to_string),
            // The change that adds the `external` step must bring the workflow's steps along.
            Obstacle::Workflow if self.merged.as_deref().and_then(|it| external_folder(it, name)).is_none() => None,
            // A new `from` must be merged together with the workflow's steps, and the failure says so itself.
            Obstacle::Workflow if self.edits_external_folder() => None,
            Obstacle::Environment | Obstacle::Workflow => {
                self.edits(|config| json!(config.environment(name))).then(|| format!("environments.{name}"))
            }
        };
        let Some(key) = edited_key.filter(|_| failure.reason != Reason::Cancelled) else { return failure };
        let mut advice = format!(
            "This change edits `{key}`, but it is released under the default branch's copy. If it depends on that edit, \
             it needs two pull requests: first the configuration, and then the rest."
        );
        if !matches!(failure.reason, Reason::PolicyBlocked | Reason::Frozen) && !matches!(obstacle, Obstacle::Workflow)
        {
            advice += " To rename a script, add the new one in the first, and delete the old one in the second.";
        }
        with_advice(failure, &advice)
    }
}
