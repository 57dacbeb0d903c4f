//! A plan as a terminal shows it. The colour codes are for a stream that drops them where they are not wanted.

use anstyle::{AnsiColor, Style};

use super::markdown::visible;
use super::{left_live, words};
use crate::evidence::{Outcome, Plan, StepStatus, Verdict, short};

const WIDTH: usize = 2000;

fn coloured(colour: AnsiColor, text: impl std::fmt::Display) -> String {
    let style = colour.on_default().bold();
    format!("{style}{text}{style:#}")
}

pub fn plan_text(plan: &Plan, digest: &str) -> String {
    let bold = Style::new().bold();
    let components = Some(plan.component_names().join(", ")).filter(|names| !names.is_empty());
    let mut lines = vec![
        format!("{bold}Plan {} for {}{bold:#}", short(digest), visible(&plan.subject.environment, WIDTH)),
        format!(
            "  commit      {}, {}",
            short(&plan.subject.commit),
            words::count(plan.scope.files.len(), "changed file")
        ),
        format!("  components  {}", components.as_deref().unwrap_or("none")),
    ];
    if let Some(tag) = &plan.subject.tag {
        lines.insert(1, format!("  tag         {}", visible(tag, WIDTH)));
    }
    if let Some(passing) = &plan.freeze_override {
        let label = coloured(AnsiColor::Yellow, "override   ");
        lines.insert(1, format!("  {label} {}", visible(&passing.reason, WIDTH)));
    }
    lines.extend(
        plan.values.iter().map(|(name, text)| format!("  value       {}", visible(&format!("{name}={text}"), WIDTH))),
    );
    let gates = plan
        .gates
        .iter()
        .map(|gate| ("gate", &gate.step, (!gate.selected).then_some(&gate.why), words::gate_note(gate)));
    let builds = plan
        .builds
        .iter()
        .map(|build| ("build", &build.step, (!build.selected).then_some(&build.why), build.origin_note()));
    for (kind, step, why, remark) in gates.chain(builds) {
        let (colour, note) = match step.status {
            StepStatus::Passed => (AnsiColor::Green, Some(words::duration(step.duration_ms))),
            StepStatus::NotRun | StepStatus::Skipped => (AnsiColor::Yellow, why.cloned()),
            _ => (AnsiColor::Red, Some(words::duration(step.duration_ms))),
        };
        let mut line = format!("  {kind:<11} {} {}", step.name, coloured(colour, words::status(step.status).1));
        let notes = Vec::from_iter(
            note.into_iter()
                .chain(remark)
                .chain(step.detail.clone())
                .chain(step.external.then(|| "not run by release-sentinel".into())),
        );
        if !notes.is_empty() {
            line += &format!(" ({})", visible(&notes.join("; "), WIDTH));
        }
        lines.push(line);
    }
    if components.is_some() {
        for changes in &plan.target.changes {
            let result = plan.changes.iter().find(|result| result.step.name == changes.name);
            let status = result.map_or("not run; it runs only in a plan that asks for approval", |result| {
                words::status(result.step.status).1
            });
            lines.push(format!("  changes     {} ({status})", visible(&words::argv(&changes.step.argv), WIDTH)));
        }
        lines.extend(
            plan.target
                .deploy
                .iter()
                .map(|step| format!("  deploy      {}", visible(&words::deploy_step(step), WIDTH))),
        );
    }
    for finding in &plan.findings {
        let colour = if finding.verdict == Verdict::Block { AnsiColor::Red } else { AnsiColor::Yellow };
        let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = finding.path.iter().map(|path| format!(" {path}{line}")).collect::<String>();
        let text = visible(&format!("{}{place}: {}", finding.rule, finding.advice()), WIDTH);
        lines.push(format!("  {} {text}", coloured(colour, format!("{:<11}", finding.verdict.to_string()))));
    }
    let outcome = coloured(
        if plan.outcome.is_good() { AnsiColor::Green } else { AnsiColor::Red },
        words::outcome_of(Some(plan), plan.outcome).1,
    );
    let why_only_checked = if plan.outcome == Outcome::Checked { plan.check_only } else { None };
    lines.push(match (&plan.failure, why_only_checked) {
        (Some(failure), _) => format!("{outcome} [{}]: {}", failure.reason, visible(&failure.message, WIDTH)),
        (None, Some(why)) => format!("{outcome}, verdict {}. {}", plan.verdict, words::check_only(why)),
        (None, None) => format!("{outcome}, verdict {}.", plan.verdict),
    });
    if plan.outcome == Outcome::NothingToRelease {
        lines.extend(left_live::paragraphs(plan).iter().map(|text| visible(text, WIDTH)));
    }
    lines.join("\n")
}
