//! The folded parts of a report that come from the plan.

use std::iter::once;

use super::markdown::{Page, code, code_block, prose, row, table_head};
use super::words;
use crate::config::{DeployAction, DeployStep, Dimension};
use crate::evidence::{Plan, StepRecord, StepStatus, short};

/// The output of this many failed steps is shown. The handover has every log.
const FAILURES_SHOWN: usize = 3;

/// Not folded: it is what the author came for.
pub(super) fn failures(page: &mut Page, plan: &Plan) {
    let gates = plan.gates.iter().map(|gate| (&gate.step, gate.tests.as_ref()));
    let steps = gates.chain(plan.builds.iter().map(|build| (&build.step, None)));
    let failed = steps.filter(|(step, _)| {
        matches!(step.status, StepStatus::Failed | StepStatus::TimedOut | StepStatus::CouldNotStart)
    });
    for (step, tests) in failed.take(FAILURES_SHOWN) {
        let title = format!("**{} {}**", code(&step.name), words::status(step.status).1);
        if let Some(tests) = tests.filter(|tests| !tests.failures.is_empty()) {
            let lines =
                tests.failures.iter().take(5).map(|test| format!("- {}: {}", code(&test.name), code(&test.message)));
            page.paragraph(&format!("{title} {} of {} tests\n\n{}", tests.failed, tests.total, page.lines(lines)));
        } else if let Some(tail) = step.tail.as_ref().filter(|tail| !tail.trim().is_empty()) {
            page.paragraph(&format!("{title}, and its output ends:\n\n{}", code_block(tail)));
        }
    }
}

pub(super) fn write(page: &mut Page, plan: &Plan) {
    if !plan.components.is_empty() {
        let steps = plan
            .target
            .deploy
            .iter()
            .enumerate()
            .map(|(index, step)| format!("{}. {}", index + 1, deploy_step(plan, step)));
        let probes = Dimension::ALL.iter().map(|dimension| match plan.target.verify.get(dimension) {
            Some(probes) => format!(
                "- {dimension}: {}",
                Vec::from_iter(probes.iter().map(|probe| code(&words::probe(probe)))).join(", ")
            ),
            None => format!("- {dimension}: no probe"),
        });
        let rollback = plan.check_only.is_none().then(|| format!("\n**Rollback:** {}", words::rollback(plan.rollback)));
        let lines = steps.chain(once("\n**Verification**\n".into())).chain(probes).chain(rollback);
        page.folded(
            &format!("{}, verification and rollback", words::count(plan.target.deploy.len(), "deploy step")),
            lines,
        );
    }
    if !plan.gates.is_empty() || !plan.builds.is_empty() {
        let gates = plan.gates.iter().map(|gate| step_row("gate", &gate.step, &gate.why, words::tests(gate)));
        let builds = plan.builds.iter().map(|build| {
            let made = build.output.as_ref().map(|output| match &output.image_id {
                Some(id) => format!("image `{id}`"),
                None => format!("{}, `{}`", words::count(output.files.len(), "file"), short(&output.archive.sha256)),
            });
            step_row("build", &build.step, &build.why, made)
        });
        let title =
            format!("{} and {}", words::count(plan.gates.len(), "gate"), words::count(plan.builds.len(), "build"));
        page.folded(
            &title,
            once(table_head(&["Step", "Result", "Time", "Ran in", "Notes"])).chain(gates).chain(builds),
        );
    }
    let components =
        plan.components.iter().map(|component| format!("- {}: {}", code(&component.name), prose(&component.why)));
    let files = plan.scope.files.iter().map(|file| {
        let from = file.old_path.iter().map(|old| format!(" from {}", code(&old.text()))).collect::<String>();
        format!("- {} {}{from}{}", code(&file.path.text()), file.status, if file.ignored { " (ignored)" } else { "" })
    });
    let since = match &plan.scope.merge_base {
        None => "\n**Files**, since nothing is live yet\n".into(),
        Some(base) => format!("\n**Files** changed since {}\n", code(short(base))),
    };
    let title = format!(
        "{} and {}",
        words::count(plan.components.len(), "component"),
        words::count(plan.scope.files.len(), "changed file")
    );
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

fn step_row(kind: &str, step: &StepRecord, why: &str, note: Option<String>) -> String {
    let place = step.isolation.as_ref().map(|isolation| match (isolation.container, &isolation.not_enforced[..]) {
        (true, _) => "container".into(),
        (false, []) => "host".into(),
        (false, missing) => format!("host; not isolated: {}", prose(&missing.join(", "))),
    });
    let notes: Vec<String> =
        step.detail.iter().cloned().chain(note).chain(once(why.into())).map(|note| prose(&note)).collect();
    let [result, time] = result_cells(step);
    row([format!("{kind} {}", code(&step.name)), result, time, place.unwrap_or_default(), notes.join("; ")])
}

pub(super) fn result_cells(step: &StepRecord) -> [String; 2] {
    let (icon, status) = words::status(step.status);
    let time = if step.status == StepStatus::NotRun { String::new() } else { words::duration(step.duration_ms) };
    [format!("{icon} {status}"), time]
}
