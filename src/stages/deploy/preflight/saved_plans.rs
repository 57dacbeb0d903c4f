//! Finds a saved Terraform plan that no deploy command is seen to use. The file would be kept from every command, so its
//! `apply` would fail after the approval.

use super::files::{Item, ReleaseFiles};
use super::{Preflight, StepFault, file_name};
use crate::config::{Argv, Step, path_from_root, plan_saved_by, uses_plan};
use crate::stages::deploy::changes;

/// Returns a fault for each such plan.
pub(super) fn check(release: &Preflight, files: &ReleaseFiles) -> Vec<StepFault> {
    // The workflow's own steps get every file that a `changes` step leaves.
    if release.target.external_step().is_some() {
        return Vec::new();
    }
    let mut commands = Vec::new();
    for deploy in release.target.deploy.iter().filter(|deploy| !deploy.only_prints()) {
        commands.extend(
            deploy.step().into_iter().flat_map(|step| step.commands().map(move |argv| (&deploy.name, step, argv))),
        );
    }
    // Each plan comes with the step that saves it, and the position of the first deploy command that could use it.
    let mut plans = Vec::new();
    for changes in changes::steps_to_run(&release.target, release.goes_back) {
        plans.extend(changes.saved_plans().into_iter().map(|plan| (&changes.name, plan, 0)));
    }
    for (position, (name, step, argv)) in commands.iter().enumerate() {
        plans.extend(plan_saved_by(&step.workdir, argv).map(|plan| (*name, plan, position + 1)));
    }
    plans.retain(|(_, plan, first_user)| {
        let later = &commands[*first_user..];
        !later.is_empty() && !later.iter().any(|(_, step, argv)| may_use(step, argv, file_name(plan), release, files))
    });
    plans.iter().map(|(step, plan, _)| unused(step, plan)).collect()
}

fn may_use(step: &Step, argv: &Argv, plan_name: &str, release: &Preflight, files: &ReleaseFiles) -> bool {
    let item_of = |word: &str| path_from_root(&step.workdir, word).map_or(Item::Absent, |path| files.item(&path));
    let read_script = |word: &str| {
        let path = path_from_root(&step.workdir, word).filter(|_| matches!(item_of(word), Item::File { .. }))?;
        String::from_utf8(release.repo.read_file(&release.commit, &path).ok()??).ok()
    };
    // Only the deploy can read a script that is built, linked to, or named through a placeholder.
    let is_unreadable_script = |word: &String| match item_of(word) {
        Item::Unknown => true,
        Item::File { .. } => read_script(word).is_none(),
        Item::Absent | Item::Folder => word.contains("$("),
    };
    // A script is the program, or the first argument of its interpreter.
    uses_plan(plan_name, argv, step.env.values(), read_script) || argv.iter().take(2).any(is_unreadable_script)
}

fn unused(step: &str, plan: &str) -> StepFault {
    StepFault::certain(format!(
        "The step `{step}` saves the plan `{plan}`, and no later command of this release is seen to use it. A saved plan \
         can hold secrets, so it reaches only a command that names or applies it. Give the step that applies it \
         `env: {{PLAN: {}}}`. If that step has `components`, give `{step}` the same ones.",
        file_name(plan)
    ))
}
