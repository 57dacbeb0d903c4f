use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use super::local::{ConfigArg, load_config, repository_root};
use super::output::Output;
use super::process;
use crate::agent::{self, Place, Setting};
use crate::evidence::{CheckOnly, Ending, Event, Family, OrFail, Plan, Reason, Result, Subject};
use crate::release::{Basis, Handover, PlanInput, Planner, Release, Settings};
use crate::repo::Repo;
use crate::report::plan_text;
use crate::step::{Console, Runner, RunnerOptions};

/// Run the plan job on this machine, for the commit at HEAD, and post nothing
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  release-sentinel plan --base main\n  release-sentinel plan --base origin/main --environment production --json"
)]
pub(super) struct Args {
    #[command(flatten)]
    plan: PlanArgs,
}

#[derive(Clone, clap::Args)]
pub(super) struct PlanArgs {
    /// The branch or commit that HEAD would be merged into [default: origin's default branch, or main]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// The environment to plan for [default: the configuration's first]
    #[arg(long, value_name = "NAME")]
    environment: Option<String>,
    /// Keep plan.json, the built files and the logs in this folder
    #[arg(long, value_name = "DIR")]
    handover: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigArg,
}

/// What a release on this machine works in. That release has no source of grants.
pub(super) struct LocalPlan {
    pub(super) settings: Settings,
    pub(super) console: Console,
    handover: Handover,
    _scratch: TempDir,
}

pub(super) fn run(args: Args, out: Output) -> Result<ExitCode> {
    process::block_on(async |cancel| {
        let (local, release) = LocalPlan::open(args.plan, &cancel)?;
        let ending = agent::drive(release, &local.settings.config.agent, local.setting(None, cancel)).await;
        local.report(ending, out)
    })
}

impl LocalPlan {
    pub(super) fn open(args: PlanArgs, cancel: &CancellationToken) -> Result<(Self, Release)> {
        let settings = load_config(args.config.config.as_deref())?;
        let named = args.environment.or_else(|| settings.config.environments.keys().next().cloned());
        let environment = settings.environment(&named.unwrap_or_default())?.0.to_owned();
        let root = repository_root()?;
        let repo = Repo::open(&root)?;
        let base = args
            .base
            .unwrap_or_else(|| if repo.resolve("origin/HEAD").is_ok() { "origin/HEAD" } else { "main" }.into());
        let basis = Basis::local(repo, &base)?;

        let scratch = process::scratch()?;
        let folder = std::path::absolute(args.handover.unwrap_or(scratch.path().join("handover")));
        let handover = Handover::at(folder.or_fail(Reason::UsageInvalid, "cannot use that handover folder")?);
        handover.clear()?;
        let console = Console::terminal();
        let git_folder = Some(root.join(".git")).filter(|folder| folder.is_dir());
        let runner = Runner::new(RunnerOptions {
            console: console.clone(),
            cancel: cancel.clone(),
            scratch: scratch.path().join("steps"),
            host_steps: true,
            registries: settings.config.registries.clone(),
            cache_folder: git_folder.as_ref().map(|folder| folder.join("sentinel-cache")),
            private: git_folder.into_iter().chain([handover.folder().to_owned()]).collect(),
        });
        let subject = Subject {
            repository: root.file_name().unwrap_or_default().to_string_lossy().into(),
            event: Event::Local,
            pull_request: None,
            branch: base,
            run_id: 0,
            run_attempt: 0,
            environment,
            commit: basis.head().into(),
            author: std::env::var("USER").unwrap_or_default(),
        };
        let check_only = Some(CheckOnly::Local);
        let input = PlanInput {
            settings: settings.clone(),
            subject,
            basis,
            runner,
            handover: handover.clone(),
            check_only,
            state: None,
        };
        let release = Release::plan(Box::new(Planner::new(input)), cancel.clone());
        Ok((Self { settings, console, handover, _scratch: scratch }, release))
    }

    pub(super) fn setting(&self, request: Option<String>, cancel: CancellationToken) -> Setting {
        let place = if std::io::stdin().is_terminal() { Place::Terminal } else { Place::Unattended };
        Setting { place, request, policies: self.settings.policies.clone(), console: self.console.clone(), cancel }
    }

    pub(super) fn report(&self, ending: Ending, out: Output) -> Result<ExitCode> {
        #[derive(Serialize)]
        struct Printed<'a> {
            reason: Option<Reason>,
            family: Option<Family>,
            digest: &'a str,
            #[serde(flatten)]
            plan: &'a Plan,
        }
        let digest = match (&ending.digest, &ending.failure) {
            (None, Some(failure)) => return Err(failure.clone()),
            (digest, _) => digest.as_deref().unwrap_or_default(),
        };
        let plan = self.handover.plan(digest)?;
        let (reason, family) = plan.failure.as_ref().map(|failure| (failure.reason, failure.family)).unzip();
        out.report(&Printed { reason, family, digest, plan: &plan }, || plan_text(&plan, digest))?;
        Ok(ending.exit_code().into())
    }
}
