//! Keeps the ledger from saying that a pull request's edit of the trusted workflow's deploy steps has run.
//!
//! That workflow runs as the default branch has it, while the released source holds the edit. So such a release gets one
//! more step in its recipe, which no later plan has. The component is then outdated until it is released again.

use crate::config::LOCAL_ACTIONS_FOLDER;
use crate::evidence::{Deployed, Effect, FileChange, Grant, Plan};
use crate::support::sha256_hex;

/// Marks the components that the workflow's steps deploy, if the release's own edit of those steps will not run.
pub fn mark_unrun_steps(plan: &Plan, grant: &Grant, effect: &mut Effect) {
    let may_hold_steps = |file: &FileChange| {
        let path = &file.path.0;
        path.starts_with(LOCAL_ACTIONS_FOLDER.as_bytes())
            || plan.workflows.iter().any(|job| job.path.as_bytes() == path)
    };
    let runs_in_trusted_workflow = grant.spent_in.is_some();
    let edits_steps = plan.subject.pull_request.is_some() && plan.scope.files.iter().any(may_hold_steps);
    let Some(step) = plan.target.external_step().filter(|_| runs_in_trusted_workflow && edits_steps) else { return };
    for (_, version) in effect.versions.iter_mut().filter(|(component, _)| step.serves(component)) {
        version.recipe.steps.push(mark());
    }
}

/// Returns a release without the step that [`mark_unrun_steps`] added. The pull request that made the edit then needs no
/// second approval, which would only run the same unedited steps again.
pub(super) fn without_mark(release: &Deployed) -> Deployed {
    let mut release = release.clone();
    if let Some(version) = &mut release.version {
        version.recipe.steps.retain(|step| *step != mark());
    }
    release
}

/// Returns the hash that stands in a recipe for the workflow's steps as they were before the edit.
fn mark() -> String {
    sha256_hex("the default branch's workflow steps")
}
