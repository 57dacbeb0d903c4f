//! Holds a plan against the repository and its rules. The plan job ran a pull request's code, so all that it says is
//! derived again, except for gate results and built files.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;

use serde_json::json;

use crate::config::{BuildKind, Config, Environment, Need, is_within};
use crate::evidence::{Failure, Intent, OrFail, Plan, Reason, Result, StepStatus, Verdict};
use crate::release::assessment::Assessment;
use crate::release::handover::Handover;
use crate::release::restore;
use crate::stages::checks;

fn mismatch(what: &str) -> Failure {
    Reason::PlanMismatch
        .because(format!("The plan does not match the repository and its configuration in {what}. Re-run all jobs to make a new plan and get a new review."))
}

pub(super) fn check_derived(
    plan: &Plan,
    config: &Config,
    environment: &Environment,
    derived: &Assessment,
) -> Result<()> {
    let names = plan.component_names();
    let needed = checks::selection(config, &names);
    let is_met = |need: &Need| match need {
        Need::Gate(_) if !restore::runs_gates(&plan.intent) => true,
        Need::Gate(name) => plan.gates.iter().any(|gate| {
            gate.step.name == *name && matches!(gate.step.status, StepStatus::Passed | StepStatus::Skipped)
        }),
        Need::Build(name) => plan.builds.iter().any(|build| build.step.name == *name && build.output.is_some()),
    };
    let mut outputs = plan.builds.iter().filter_map(|build| Some((&build.step.name, build.output.as_ref()?)));
    let mut images = plan.target.steps().flat_map(|step| &step.image);
    let clauses = [
        // As JSON, since that is the form in which the plan holds a name that is not UTF-8.
        ("its scope", json!(plan.scope) == json!(derived.scope) && plan.tree == derived.tree),
        (
            "its components",
            !names.is_empty()
                && derived.scope.components.iter().all(|touched| names.contains(touched))
                && plan.components.iter().all(|planned| derived.contents.get(&planned.name) == Some(&planned.content)),
        ),
        (
            "its policy findings",
            plan.verdict != Verdict::Block
                && derived
                    .findings
                    .iter()
                    .all(|finding| finding.verdict <= plan.verdict && plan.findings.contains(finding)),
        ),
        ("the steps to run", plan.target == environment.for_components(&names)),
        ("the images to run", images.all(|image| plan.images.contains_key(image))),
        ("the gates and builds that must pass", needed.iter().all(is_met)),
        (
            "its built files",
            outputs.all(|(name, output)| {
                needed.contains(&Need::Build(name.clone()))
                    && (plan.intent != Intent::Release || output.commit == plan.subject.commit)
            }),
        ),
    ];
    clauses.into_iter().try_for_each(|(what, holds)| if holds { Ok(()) } else { Err(mismatch(what)) })
}

/// Built files are laid over the source, so one outside its build's `outputs` could replace a deploy script unseen.
pub(super) fn check_outputs(plan: &Plan, config: &Config, handover: &Handover) -> Result<()> {
    for (name, output) in plan.builds.iter().filter_map(|build| Some((&build.step.name, build.output.as_ref()?))) {
        let what = format!("the files of the build `{name}`");
        let outputs = match config.builds.get(name).map(|build| &build.kind) {
            Some(BuildKind::Image { .. }) if output.image_id.is_some() => continue,
            Some(BuildKind::Run { outputs, .. }) if output.image_id.is_none() => outputs,
            _ => return Err(mismatch(&what)),
        };
        let file = File::open(handover.path_of(&output.archive.file)?).or_fail(Reason::HandoverMissing, &what)?;
        let is_declared = |entry: tar::Entry<_>| {
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let is_parent = |output: &String| entry.header().entry_type().is_dir() && is_within(output, &path);
            !path.split('/').any(|part| part == "..")
                && outputs.iter().any(|output| is_within(&path, output) || is_parent(output))
        };
        let mut archive = tar::Archive::new(BufReader::new(file));
        if !archive.entries_with_seek().is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(is_declared))) {
            return Err(mismatch(&what));
        }
    }
    Ok(())
}

/// Whatever differs from what is live must be in the release, or withdrawn code would stay live under a green receipt.
pub(super) fn check_components(
    plan: &Plan,
    contents: &BTreeMap<String, String>,
    live: &BTreeMap<String, String>,
) -> Result<()> {
    let planned = plan.component_names();
    let differing =
        contents.iter().filter(|(name, content)| live.get(*name) != Some(content) && !planned.contains(name));
    match Vec::from_iter(differing.map(|(name, _)| name.as_str())).join(", ") {
        names if names.is_empty() => Ok(()),
        names => Err(Reason::ComponentsGrew.because(format!(
            "Another release changed what is live, so [{names}] must now be deployed too, and the plan does not cover that. Re-run all jobs to make a new plan and get a new review."
        ))),
    }
}
