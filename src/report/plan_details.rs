//! The folded parts of a report that come from the plan.

use std::iter::once;

use super::markdown::{Page, code, prose, row, table_head};
use super::{own_steps, words};
use crate::config::{DeployAction, DeployStep};
use crate::evidence::{BuildResult, Plan, StepRecord, StepStatus, Verdict, short};

pub(super) fn write(page: &mut Page, plan: &Plan) {
    if !plan.components.is_empty() {
        write_deploy(page, plan);
        own_steps::write(page, &plan.workflows);
    }
    if !plan.gates.is_empty() || !plan.builds.is_empty() {
        write_checks(page, plan);
    }
    write_scope(page, plan);
}

fn write_deploy(page: &mut Page, plan: &Plan) {
    let steps = plan.target.deploy.iter().enumerate();
    let mut lines = Vec::from_iter(steps.map(|(index, step)| format!("{}. {}", index + 1, deploy_step(plan, step))));
    if plan.target.verify.is_empty() {
        lines.push("\n**Verification:** none is configured.".into());
    } else {
        lines.push("\n**Verification**\n".into());
    }
    for (dimension, probes) in &plan.target.verify {
        let probes = Vec::from_iter(probes.iter().map(|probe| code(&words::probe(probe))));
        lines.push(format!("- {dimension}: {}", probes.join(", ")));
    }
    // A plan that was blocked early has not worked its rollback out.
    let may_deploy = plan.check_only.is_none() && plan.verdict != Verdict::Block;
    lines.extend(may_deploy.then(|| format!("\n**If it fails:** {}", words::rollback(plan))));
    if !plan.target.teardown.is_empty() {
        lines.push("\n**Teardown**, from the default branch, once the pull request is closed\n".into());
        lines.extend(plan.target.teardown.iter().map(|step| format!("- {}", deploy_step(plan, step))));
    }
    let steps = words::count(plan.target.deploy.len(), "deploy step");
    page.folded(&format!("{steps}, verification and rollback"), lines);
}

fn write_checks(page: &mut Page, plan: &Plan) {
    let gates = plan.gates.iter().map(|gate| {
        let note = if gate.selected { words::gate_note(gate) } else { Some(gate.why.clone()) };
        step_row("gate", &gate.step, note)
    });
    let builds = plan.builds.iter().map(|build| step_row("build", &build.step, build_note(build)));
    let title = words::counts([(plan.gates.len(), "gate"), (plan.builds.len(), "build")]);
    page.folded(&title, once(table_head(&["Step", "Result", "Time", "Ran in", "Notes"])).chain(gates).chain(builds));
}

/// Says what a build made, or why the release does not need it.
fn build_note(build: &BuildResult) -> Option<String> {
    let Some(output) = &build.output else { return (!build.selected).then(|| build.why.clone()) };
    let made = match &output.image_id {
        Some(id) => format!("image id `{id}`"),
        None => {
            format!("{}, archive hash `{}`", words::count(output.files.len(), "file"), short(&output.archive.sha256))
        }
    };
    Some(match &build.reused_from {
        Some(release) => format!("{made}, taken from release `{}`", release.short()),
        None => made,
    })
}

fn write_scope(page: &mut Page, plan: &Plan) {
    let components =
        plan.components.iter().map(|component| format!("- {}: {}", code(&component.name), prose(&component.why)));
    let files = plan.scope.files.iter().map(|file| {
        let from = file.old_path.iter().map(|old| format!(" from {}", code(&old.text()))).collect::<String>();
        format!("- {} {}{from}{}", code(&file.path.text()), file.status, if file.ignored { " (ignored)" } else { "" })
    });
    let since = match &plan.scope.merge_base {
        None => "\n**Files**, since nothing is live yet\n".into(),
        Some(base) => format!("\n**Files** changed since commit {}\n", code(short(base))),
    };
    let title = words::counts([(plan.components.len(), "component"), (plan.scope.files.len(), "changed file")]);
    page.folded(&title, components.chain(once(since)).chain(files));
}

fn deploy_step(plan: &Plan, deploy: &DeployStep) -> String {
    let mut parts = vec![code(&words::deploy_step(deploy))];
    if let DeployAction::Run { step, undo, .. } = &deploy.action {
        let image = step.image.as_ref().map(|image| plan.images.get(image).unwrap_or(image));
        parts.push(image.map_or("on the runner".into(), |image| format!("in {}", code(image))));
        parts.extend((step.workdir != ".").then(|| format!("from {}", code(&step.workdir))));
        parts.extend(step.setup.iter().map(|setup| format!("after {}", code(&words::argv(setup)))));
        parts.extend(step.env.iter().map(|(name, value)| format!("with {}", code(&format!("{name}={value}")))));
        parts.extend(
            step.secrets.iter().chain(&step.setup_secrets).map(|name| format!("with the secret {}", code(name))),
        );
        parts.extend(step.vars.iter().map(|name| format!("with the variable {}", code(name))));
        parts.extend(undo.iter().map(|undo| format!("undone by {}", code(&words::argv(undo)))));
    }
    if deploy.once {
        parts.push("left out of a rollback or restore".into());
    }
    parts.join(", ")
}

fn step_row(kind: &str, step: &StepRecord, note: Option<String>) -> String {
    let place = step.isolation.as_ref().map(|isolation| if isolation.container { "container" } else { "host" });
    let notes = Vec::from_iter(step.detail.iter().chain(&note).map(|note| prose(note)));
    let [result, time] = result_cells(step);
    row([format!("{kind} {}", code(&step.name)), result, time, place.unwrap_or_default().into(), notes.join("; ")])
}

pub(super) fn result_cells(step: &StepRecord) -> [String; 2] {
    let (icon, status) = words::status(step.status);
    let time = if step.status == StepStatus::NotRun { String::new() } else { words::duration(step.duration_ms) };
    [format!("{icon} {status}"), time]
}
