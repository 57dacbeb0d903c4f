use std::fs;
use std::ops::ControlFlow;
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::process;
use crate::agent::{self, Place, Setting};
use crate::config::{self, inside_path};
use crate::evidence::{
    Digest, Ending, EnvironmentName, Event, HandedRelease, Outcome, Reason, Result, cancelled, short,
};
use crate::github::{self, GitHub, WorkflowJob, input};
use crate::release::resumed::{self, Needs};
use crate::release::{
    self, Handoff, Handover, Inputs, JobContext, PlanJob, Release, ReleaseJob, SavedRelease, Settings, closed, trigger,
};
use crate::stages::deploy::WorkflowResult;
use crate::step::Console;

/// Run as a step of a GitHub Actions workflow; the action calls this for you
#[derive(clap::Args)]
#[command(
    after_help = "Example, in a workflow:\n  - uses: OWNER/release-sentinel/plan@v1\n    with: {step: plan, environment: sandbox}"
)]
pub(super) struct Args {}

enum WorkflowStep {
    Scope,
    Plan,
    Resume,
    Release { digest: Digest },
    Begin { digest: Digest },
    Finish { saved: Box<SavedRelease>, handoff: Handoff, result: WorkflowResult },
    Record { digest: Option<Digest> },
    Teardown,
    Watch,
}

pub(super) fn run(_: Args) -> Result<ExitCode> {
    let console = Console::actions();
    let ended = process::block_on(async |cancel| perform(&console, cancel).await);
    let ending = ended.unwrap_or_else(Ending::from).masked(|text| console.masked(text));
    match &ending.failure {
        // A trusted workflow recognises a waiting verdict by this title, so its form must stay.
        Some(failure) => console.annotate(
            "error",
            &[("title", &format!("{}: {}", ending.outcome, failure.reason))],
            &failure.message,
        ),
        None => console.say(&format!("Outcome: {}", ending.outcome)),
    }
    if ending.digest.is_none() || ending.outcome == Outcome::Error {
        github::write_summary(&crate::report::ending_markdown(&ending))?;
    }
    let of_handed = |output: fn(&HandedRelease) -> String| ending.handed.as_ref().map(output).unwrap_or_default();
    let text = |value: Option<&str>| value.unwrap_or_default().to_owned();
    github::write_outputs(&[
        ("outcome", ending.outcome.to_string()),
        ("reason", ending.failure.iter().map(|failure| failure.reason.to_string()).collect()),
        ("family", ending.failure.iter().map(|failure| failure.family.to_string()).collect()),
        ("digest", text(ending.digest.as_deref())),
        ("short-digest", text(ending.digest.as_deref().map(short))),
        ("environment", text(ending.environment.as_deref())),
        ("receipt-url", text(ending.receipt_url.as_deref())),
        ("url", text(ending.url.as_deref())),
        ("files", of_handed(|handed| handed.files.clone())),
        ("commit", of_handed(|handed| handed.commit.to_string())),
        ("deploy-id", of_handed(|handed| handed.deploy_id.clone())),
        ("values", of_handed(|handed| serde_json::json!(handed.values).to_string())),
    ])?;
    Ok(ending.exit_code().into())
}

async fn perform(console: &Console, cancel: CancellationToken) -> Result<Ending> {
    let step = step()?;
    let job = WorkflowJob::from_runner()?;
    if job.trigger.event == Event::Schedule && !matches!(step, WorkflowStep::Watch) {
        let message =
            "A `schedule` event cannot be released. Use `step: watch`, or run this workflow on another event.";
        return Err(Reason::EventInvalid.because(message));
    }
    let scratch = process::scratch()?;
    // `finish` goes on with what `begin` was told, so that the two cannot disagree.
    let (environment, config_path, handover) = match &step {
        WorkflowStep::Finish { saved, .. } => {
            (saved.subject.environment.clone(), saved.config_path.clone(), job.workspace.join(&saved.handover))
        }
        _ => (
            EnvironmentName::new(input("environment").unwrap_or("sandbox".into())),
            input("config").unwrap_or(config::DEFAULT_PATH.into()),
            handover_folder(&job.workspace)?,
        ),
    };
    let handoff = matches!(step, WorkflowStep::Begin { .. }).then(|| Handoff::of(&job)).transpose()?;
    if let Some(handoff) = &handoff {
        // A runner that keeps its workspace may still hold what a killed job left.
        handoff.discard();
    }
    let changes_files = match &step {
        WorkflowStep::Finish { handoff, .. } => Some(handoff.changes_files()),
        _ => handoff.as_ref().map(Handoff::changes_files),
    };
    let in_workspace = [JobContext::CACHE_FOLDER, Handoff::FILES_FOLDER, Handoff::STATE_FOLDER];
    let mut folders = Vec::from(in_workspace.map(|name| job.workspace.join(name)));
    folders.push(handover.clone());
    folders.extend(changes_files);
    let _written = GivenBack { workspace: job.workspace.clone(), folders };
    let context = JobContext {
        github: GitHub::new(
            &job.api_url,
            &job.repository,
            WorkflowJob::credentials()?,
            console.clone(),
            cancel.clone(),
        )?,
        job: Arc::new(job),
        console: console.clone(),
        cancel: cancel.clone(),
        inputs: Inputs {
            environment,
            config_path: inside_path("config", &config_path).map_err(|cause| Reason::UsageInvalid.because(cause))?,
            restore: input("restore"),
            redeploy: redeploy()?,
            values: input("values"),
            override_reason: override_reason()?,
        },
        handover: Handover::at(handover),
        scratch: scratch.path().into(),
        check_policies: |settings| agent::check(&settings.config.agent, &settings.policies),
    };
    // Every job that works on a sealed plan passes here, where a trusted run takes up the run that made the plan.
    let context = match &step {
        WorkflowStep::Release { digest } | WorkflowStep::Begin { digest } => {
            resumed::enter(context, digest, Needs::PlanAndFiles).await?
        }
        WorkflowStep::Finish { saved, .. } => resumed::enter(context, &saved.digest, Needs::WhatIsThere).await?,
        WorkflowStep::Record { digest: Some(digest) } => resumed::enter(context, digest, Needs::Plan).await?,
        _ => context,
    };
    // A `begin` that was second must still fail, or the workflow's own steps would run.
    let is_whole_release = matches!(step, WorkflowStep::Release { .. });
    let own_context = context.clone();
    let has_secrets = trigger::read_only(&context.job).is_none();
    let (settings, release) = match step {
        WorkflowStep::Teardown => return release::teardown(&context).await,
        WorkflowStep::Resume => return release::resume(&context).await,
        WorkflowStep::Record { digest } => return release::record(&context, digest.as_ref()).await,
        WorkflowStep::Watch => return release::watch(&context).await,
        WorkflowStep::Scope => return scope(context).await,
        WorkflowStep::Plan if closed::pull_request(&context).is_some() => return Ok(closed::ending(&context)),
        WorkflowStep::Plan => {
            let job = cancel.run_until_cancelled(PlanJob::in_actions(context)).await.ok_or_else(cancelled)??;
            (job.settings().clone(), Release::plan(Box::new(job), cancel.clone()))
        }
        WorkflowStep::Finish { saved, handoff, result } => {
            match release::finish(context, handoff, *saved, result).await? {
                ControlFlow::Continue(resumed) => resumed,
                ControlFlow::Break(ending) => return Ok(ending),
            }
        }
        WorkflowStep::Release { digest } | WorkflowStep::Begin { digest } => {
            let job = cancel
                .run_until_cancelled(ReleaseJob::in_actions(context, digest, handoff))
                .await
                .ok_or_else(cancelled)??;
            let evidence = job.evidence_so_far();
            (job.settings().clone(), Release::resume(Box::new(job), evidence, cancel.clone()))
        }
    };
    let Settings { config, policies, .. } = settings;
    let setting = Setting { place: Place::Actions, request: None, policies, console: console.clone(), cancel };
    // A fork's or Dependabot's run is not given the model's key, so the fixed order drives it.
    let model = if has_secrets { config.agent.model.clone() } else { None };
    let ending = agent::drive(release, &config::Agent { model, ..config.agent.clone() }, setting).await;
    if is_whole_release && resumed::was_second(&own_context, &ending) {
        return Ok(resumed::idle(&own_context, "Another run is releasing this plan, and will report the result."));
    }
    Ok(ending)
}

/// Runs `step: scope`. After an error the output `components` is not set, so that no workflow reads it as an empty list.
async fn scope(context: JobContext) -> Result<Ending> {
    let (console, cancel) = (context.console.clone(), context.cancel.clone());
    let components = cancel.run_until_cancelled(release::scope(context)).await.ok_or_else(cancelled)??;
    let list = serde_json::json!(components).to_string();
    console.say(&format!("Components: {list}"));
    github::write_outputs(&[("components", list)])?;
    Ok(Ending::new(if components.is_empty() { Outcome::NothingToRelease } else { Outcome::Checked }, None))
}

fn step() -> Result<WorkflowStep> {
    let usage = |message: &str| Err(Reason::UsageInvalid.because(message));
    let digest = match input("digest").map(|text| Digest::parse(&text)) {
        Some(None) => {
            return usage(
                "The `digest` input must be the plan job's `digest` output: all 64 hex digits, not the short form.",
            );
        }
        parsed => parsed.flatten(),
    };
    match (input("step").as_deref(), digest) {
        (Some("scope"), None) => Ok(WorkflowStep::Scope),
        (Some("scope"), Some(_)) => {
            usage("`step: scope` comes before the plan, so it takes no `digest`. Remove that input.")
        }
        (Some("plan"), None) => Ok(WorkflowStep::Plan),
        (Some("plan"), Some(_)) => usage("`step: plan` makes the digest, so it takes none. Remove the `digest` input."),
        (Some("release"), Some(digest)) => Ok(WorkflowStep::Release { digest }),
        (Some("begin"), Some(digest)) => Ok(WorkflowStep::Begin { digest }),
        (Some(step @ ("release" | "begin")), None) => {
            usage(&format!("`step: {step}` needs the `digest` input: pass it `needs.plan.outputs.digest`."))
        }
        (Some("finish"), digest) => {
            let result = workflow_result();
            let handoff = WorkflowJob::from_runner().and_then(|job| Handoff::of(&job));
            // The workflow's steps are over, so this comes before anything can end `finish` early.
            handoff.iter().for_each(Handoff::discard_changes_files);
            let (result, handoff) = (result?, handoff?);
            let saved = Box::new(SavedRelease::read(&handoff, digest.as_ref())?);
            Ok(WorkflowStep::Finish { saved, handoff, result })
        }
        (Some("teardown"), None) => Ok(WorkflowStep::Teardown),
        (Some("teardown"), Some(_)) => usage("`step: teardown` finds the previews itself. Remove the `digest` input."),
        (Some("resume"), None) => Ok(WorkflowStep::Resume),
        (Some("resume"), Some(_)) => {
            usage("`step: resume` finds the digest, so it takes none. Remove the `digest` input.")
        }
        (Some("record"), digest) => Ok(WorkflowStep::Record { digest }),
        (Some("watch"), _) => Ok(WorkflowStep::Watch),
        _ => usage(
            "The `step` input must be `scope`, `plan`, `resume`, `release`, `begin`, `finish`, `record`, `teardown` or `watch`.",
        ),
    }
}

fn workflow_result() -> Result<WorkflowResult> {
    input("result").and_then(|text| WorkflowResult::parse(&text)).ok_or_else(|| {
        Reason::UsageInvalid.because(
            "`step: finish` needs the `result` input: one or more of `success`, `failure`, `cancelled` and `skipped`. \
             Pass it `job.status`, or after a rollback the `outcome` of each repeated step.",
        )
    })
}

fn redeploy() -> Result<bool> {
    match input("redeploy").map(|value| value.to_lowercase()).as_deref() {
        None | Some("false") => Ok(false),
        Some("true") => Ok(true),
        Some(_) => Err(Reason::UsageInvalid.because("The `redeploy` input must be `true` or `false`.")),
    }
}

fn override_reason() -> Result<Option<String>> {
    input("override").map(|reason| release::check_override_reason(&reason).map(|()| reason)).transpose()
}

fn handover_folder(workspace: &Path) -> Result<PathBuf> {
    let written = input("handover").unwrap_or("release-handover".into());
    let relative = Path::new(&written).strip_prefix(workspace).map_or(written.as_str().into(), Path::to_string_lossy);
    match inside_path("handover", &relative) {
        Ok(folder) if folder != "." => Ok(workspace.join(folder)),
        _ => Err(Reason::UsageInvalid.because(
            "The `handover` input must name a folder of its own inside the workspace, such as `release-handover`.",
        )),
    }
}

/// The container runs as root, and files of root's would break the runner's later steps and its clean-up.
struct GivenBack {
    workspace: PathBuf,
    folders: Vec<PathBuf>,
}

impl Drop for GivenBack {
    fn drop(&mut self) {
        let Some(owner) = fs::metadata(&self.workspace).ok().filter(|owner| owner.uid() != 0) else { return };
        let give = |path: &Path| {
            if fs::symlink_metadata(path).is_ok_and(|file| file.uid() == 0) {
                let _ = lchown(path, Some(owner.uid()), Some(owner.gid()));
            }
        };
        let mut pending = self.folders.clone();
        pending
            .iter()
            .flat_map(|folder| folder.ancestors())
            .filter(|parent| parent.starts_with(&self.workspace))
            .for_each(give);
        while let Some(path) = pending.pop() {
            give(&path);
            if fs::symlink_metadata(&path).is_ok_and(|file| file.is_dir()) {
                pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
            }
        }
    }
}
