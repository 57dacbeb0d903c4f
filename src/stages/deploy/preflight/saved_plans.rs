//! Finds a saved Terraform plan that no deploy step is seen to use. None would get it, so its `apply` would fail.

use super::files::{Item, ReleaseFiles};
use super::{Preflight, StepFault, file_name};
use crate::config::{DeployStep, Step, path_from_root, uses_plan};
use crate::stages::deploy::changes;

/// Returns a fault for each such plan.
pub(super) fn check(release: &Preflight, files: &ReleaseFiles) -> Vec<StepFault> {
    // The workflow's own steps get every file that a `changes` step leaves.
    if release.target.external_step().is_some() {
        return Vec::new();
    }
    let deploy_steps = Vec::from_iter(
        release.target.deploy.iter().filter(|deploy| !deploy.only_prints()).filter_map(DeployStep::step),
    );
    let mut faults = Vec::new();
    for changes in changes::steps_to_run(&release.target, release.goes_back) {
        for plan in changes.saved_plans() {
            let name = file_name(&plan);
            if !deploy_steps.is_empty() && !deploy_steps.iter().any(|step| uses(step, name, release, files)) {
                faults.push(StepFault::certain(format!(
                    "The step `{}` saves the plan `{plan}`, and no deploy step is seen to use it. A saved plan can hold \
                     secrets, so it reaches only a command that names or applies it. Give the step that deploys it \
                     `env: {{PLAN: {name}}}`.",
                    changes.name
                )));
            }
        }
    }
    faults
}

fn uses(step: &Step, name: &str, release: &Preflight, files: &ReleaseFiles) -> bool {
    let read_script = |word: &str| {
        let path = path_from_root(&step.workdir, word).filter(|path| matches!(files.item(path), Item::File { .. }))?;
        String::from_utf8(release.repo.read_file(&release.commit, &path).ok()??).ok()
    };
    step.commands().any(|argv| uses_plan(name, argv, step.env.values(), read_script))
}
