//! Holds a plan against the repository and its rules. The plan job ran a pull request's code, so all that it says is
//! derived again, except for gate results and built files.

use std::fs::File;
use std::io::BufReader;

use serde_json::json;

use crate::config::{BuildKind, Config, Environment, Need, is_within};
use crate::evidence::{
    BuildOutput, Digest, Displaced, Failure, Finding, Grant, GrantedBy, Intent, OrFail, PLAN_FORMAT, Plan,
    PlannedComponent, Reason, Result, Rollback, Verdict,
};
use crate::ledger::{EnvironmentState, View};
use crate::release::assessment::Assessment;
use crate::release::handover::Handover;
use crate::release::live::{Archive, Goal};
use crate::release::restore;
use crate::stages::checks;

/// Returns the refusal of a plan that differs from what this job derives, in `what`.
pub(super) fn mismatch(what: &str) -> Failure {
    Reason::PlanMismatch
        .because(format!("The plan does not match the repository and its configuration in {what}. Re-run all jobs to make a new plan and get a new review."))
}

/// Refuses a plan whose scope, components, findings, steps or builds are not those that this job derives.
pub(super) fn check_derived(
    plan: &Plan,
    config: &Config,
    environment: &Environment,
    derived: &Assessment,
) -> Result<()> {
    let require = |holds: bool, what: &str| if holds { Ok(()) } else { Err(mismatch(what)) };
    let names = plan.component_names();

    // The scopes are compared as JSON, since that is the form in which the plan holds a name that is not UTF-8.
    require(json!(plan.scope) == json!(derived.scope) && plan.tree == derived.tree, "its scope")?;

    let has_preview = plan.subject.target().pull_request.is_some();
    require([plan.subject.preview, has_preview] == [environment.per_pull_request; 2], "its target")?;

    // A pull request releases all that it touches. On a branch the ledger decides, and that is checked under the lock.
    let has_touched =
        plan.subject.pull_request.is_none() || derived.scope.components.iter().all(|name| names.contains(name));
    // Format 1 hashed a component's files otherwise, so its hashes cannot be compared. The ledger gets this job's own.
    let has_its_source = |planned: &PlannedComponent| {
        derived.sources.get(&planned.name).is_some_and(|source| *source == planned.content || plan.format < PLAN_FORMAT)
    };
    require(!names.is_empty() && has_touched && plan.components.iter().all(has_its_source), "its components")?;

    let shows_all_findings = derived.findings.iter().all(|finding| plan.shows(finding));
    require(plan.verdict != Verdict::Block && shows_all_findings, "its policy findings")?;
    require(!plan.target.deploy.is_empty() && plan.target == environment.for_components(&names), "the steps to run")?;
    let mut images = plan.target.steps().flat_map(|step| &step.image);
    require(images.all(|image| plan.images.contains_key(image)), "the images to run")?;
    if !restore::runs_steps(&plan.intent) {
        return Ok(());
    }

    let needed = checks::selection(config, &names);
    require(needed.iter().all(|need| plan.has_passed(need)), "the gates and builds that must pass")?;
    // Whether a build may be taken from an earlier release is for `check_build_origins` to say.
    let new_builds = plan.builds.iter().filter(|build| build.reused_from.is_none());
    let mut outputs = new_builds.filter_map(|build| Some((&build.step.name, build.output.as_ref()?)));
    let is_called_for = |(name, output): (&String, &BuildOutput)| {
        needed.contains(&Need::Build(name.clone())) && output.commit == plan.subject.commit
    };
    require(outputs.all(is_called_for), "its built files")
}

/// Refuses a plan with other values than its goal, without one that its steps need, or that does not show which of them
/// were not promoted.
pub(super) fn check_values(plan: &Plan, goal: &Goal) -> Result<()> {
    let are_shown = goal.value_findings(&plan.component_names()).iter().all(|finding| plan.shows(finding));
    if plan.values == goal.values && plan.target.missing_value().is_none() && are_shown {
        return Ok(());
    }
    Err(mismatch("its values"))
}

/// Refuses a plan whose deployed builds are not the earlier release's where it promotes or restores, or not of its own
/// commit where it builds.
pub(super) async fn check_build_origins(plan: &Plan, goal: &Goal, archive: &Archive, view: &View) -> Result<()> {
    let planned = plan.component_names();
    if std::mem::discriminant(&goal.intent(&planned)?) != std::mem::discriminant(&plan.intent) {
        return Err(mismatch("where its built files come from"));
    }
    let reused = goal.reused_builds(&planned);
    if let Some(build) =
        plan.builds.iter().find(|build| build.reused_from.is_some() != reused.contains_key(&build.step.name))
    {
        return Err(Reason::BuildDiffers.because(format!(
            "The plan and the ledger disagree on whether the build `{}` comes from an earlier release. Re-run all jobs.",
            build.step.name
        )));
    }
    for name in goal.deployed_builds(&planned) {
        let mut results = plan.builds.iter().filter(|build| build.step.name == *name);
        let (Some(output), None) = (results.next().and_then(|build| build.output.as_ref()), results.next()) else {
            return Err(mismatch("its built files"));
        };
        let Some(earlier) = reused.get(name) else {
            if output.commit != plan.subject.commit {
                return Err(mismatch("its built files"));
            }
            continue;
        };
        let receipt = archive.receipt(view, &earlier.release).await?;
        let recorded =
            receipt.deployed_builds().find(|build| build.step.name == *name).and_then(|build| build.output.as_ref());
        let is_same = |recorded: &BuildOutput| {
            recorded.archive.sha256 == output.archive.sha256
                && recorded.image_id == output.image_id
                && recorded.commit == output.commit
        };
        if !recorded.is_some_and(is_same) {
            return Err(Reason::BuildDiffers.because(format!(
                "The plan's build `{name}` is not the one that release {} deployed. Re-run all jobs.",
                earlier.release.short()
            )));
        }
    }
    Ok(())
}

/// Refuses a plan that told the reviewer something else about a rollback than this job derives.
///
/// What is live may have changed since the plan was made, so a rollback that has only now become possible is accepted.
pub(super) fn check_rollback(plan: &Plan, derived: Rollback, state: &EnvironmentState) -> Result<()> {
    let is_unchanged = |name: &String| plan.replaces.get(name) == state.verified(name).map(|live| &live.release);
    match (plan.rollback, derived) {
        (told, derived) if told == derived => Ok(()),
        // Format 1 said `undo` wherever every step had one.
        (Rollback::Undo, Rollback::Previous) if plan.format < PLAN_FORMAT => Ok(()),
        (Rollback::Off | Rollback::Undo, _) | (_, Rollback::Off | Rollback::Undo) => Err(mismatch("its rollback")),
        (Rollback::Previous, _) => Err(Reason::RollbackUnavailable.because(
            "The rollback that was approved is not possible from what is live now. Re-run all jobs to make a new plan.",
        )),
        // Whether the earlier files can be had is found out by fetching them.
        (Rollback::EarlierBuildExpired | Rollback::EarlierCheckoutFailed, _) => Ok(()),
        _ if plan.component_names().iter().all(is_unchanged) => Err(mismatch("its rollback")),
        _ => Ok(()),
    }
}

/// Refuses a deploy that would now take merged work out, or bring a restored-away change back, unless the plan said so.
pub(super) fn check_reviewer_was_told(
    plan: &Plan,
    merged_work: &[(Digest, Finding)],
    returning: &[Finding],
) -> Result<()> {
    // A restore is meant to take merged work out, though only that of the releases which its plan names.
    let is_restored_away = |release: &Digest| {
        matches!(plan.intent, Intent::Restore { .. })
            && plan.replaces.values().any(|replaced| replaced.digest == *release)
    };
    let lost = merged_work.iter().filter(|(release, _)| !is_restored_away(release)).map(|(_, finding)| finding);
    match lost.chain(returning).find(|finding| !plan.findings.contains(finding)) {
        None => Ok(()),
        Some(untold) => Err(Reason::PlanOutdated.because(format!(
            "What is live has changed since the plan was made, and its reviewer was not told of this. {} Then push, \
             or re-run all jobs, to make a new plan.",
            untold.advice()
        ))),
    }
}

/// Refuses a grant by the rules for a deploy that replaces another open pull request's. That is a finding, and so only
/// a person may allow it.
pub(super) fn check_displaces_nobody_unasked(grant: &Grant, displaced: &[Displaced]) -> Result<()> {
    let Some(other) = displaced.first().filter(|_| grant.by == GrantedBy::Rules) else { return Ok(()) };
    Err(Reason::PlanOutdated.because(format!(
        "This would now take the work of the open pull request {} out of the environment, which needs a person's \
         approval. Re-run all jobs to make a plan that asks for it.",
        other.pull_request
    )))
}

/// Built files are laid over the source, so one outside its build's `outputs` could replace a deploy script unseen.
pub(super) fn check_outputs(plan: &Plan, config: &Config, handover: &Handover) -> Result<()> {
    // A restored build was checked when it was first released, against the `outputs` that it had then.
    if !restore::runs_steps(&plan.intent) {
        return Ok(());
    }
    for (name, output) in plan.builds.iter().filter_map(|build| Some((&build.step.name, build.output.as_ref()?))) {
        let what = format!("the files of the build `{name}`");
        let outputs = match config.builds.get(name).map(|build| &build.kind) {
            Some(BuildKind::Image { .. }) if output.image_id.is_some() => continue,
            Some(BuildKind::Run { outputs, .. } | BuildKind::Artifact { outputs, .. }) if output.image_id.is_none() => {
                outputs
            }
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

/// Refuses a plan that leaves out a component which needs a release, or withdrawn code would stay live under a green
/// receipt.
pub(super) fn check_components<'a>(plan: &Plan, outdated: impl Iterator<Item = &'a String>) -> Result<()> {
    let planned = plan.component_names();
    let left_out = Vec::from_iter(outdated.filter(|name| !planned.contains(name)).map(String::as_str));
    if left_out.is_empty() {
        return Ok(());
    }
    Err(Reason::ComponentsGrew.because(format!(
        "Another release changed what is live, so [{}] must now be deployed too, and the plan does not cover that. \
         Re-run all jobs to make a new plan and get a new review.",
        left_out.join(", ")
    )))
}
