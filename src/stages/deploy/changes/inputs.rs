//! What `changes` steps are given, which is the same in both jobs.

use crate::config::{ChangesStep, Environment, Step, template};
use crate::evidence::{Reason, Result};
use crate::step::{Values, belongs_to_runner};

/// Returns the steps that run for a release. `goes_back` is set for a rollback or a restore.
pub(in crate::stages::deploy) fn steps_to_run(target: &Environment, goes_back: bool) -> Vec<&ChangesStep> {
    target.changes.iter().filter(|changes| !(changes.once && goes_back)).collect()
}

/// Returns a step's values. Only those that exist before the plan is sealed are among them, since
/// the second run must have no more than the first.
pub(super) fn values_for(target: &Environment, step: &Step, known: &Values) -> Values {
    let mut values = known.clone();
    values.extend(target.given_values());
    values.remove(template::DIGEST);
    values.remove(template::URL);
    values.retain(|name, _| !name.starts_with(template::IMAGE) && !target.captures(name));
    if let Some(url) = &target.url
        && let Ok(url) = template::expand(url, |name| values.get(name))
    {
        values.insert(template::URL.into(), url);
    }
    target.withhold_values(step, &mut values);
    values
}

/// Refuses a step that would hand one of the runner's own tokens or files to a pull request's code.
pub(in crate::stages::deploy) fn check_job_variables(target: &Environment) -> Result<()> {
    for changes in &target.changes {
        if let Some(name) = changes.step.job_variables().find(|name| belongs_to_runner(name)) {
            return Err(Reason::ConfigInvalid.because(format!(
                "The `changes` step `{}` names {name}, which belongs to the runner and must not reach a pull request's \
                 code. Remove it, and pass a read-only token under another name.",
                changes.name
            )));
        }
    }
    Ok(())
}
