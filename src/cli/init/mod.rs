//! `init`: a first configuration and workflow, and the commands that set up GitHub.

mod components;
mod dockerfile;
mod draft;
mod ecosystems;
mod names;
mod next_steps;
mod projects;
mod scripts;
mod setup;
mod step;
mod tree;
mod versions;
mod workflow;
mod yaml;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;

use super::local::{find_config, repository_root};
use super::output::Output;
use crate::config::{self, Config, Environment};
use crate::evidence::{OrFail, Reason, Result};
use projects::{Project, Projects};
use setup::Setup;
use tree::Tree;

/// The environment that the documented workflows name.
const ENVIRONMENT: &str = "sandbox";

/// Write a configuration and a workflow for this repository
#[derive(clap::Args)]
#[command(after_help = "Files that exist are kept as they are.

Examples:
  release-sentinel init
  release-sentinel init --host
  release-sentinel init --approval comment --approver octocat --approver hubot
  release-sentinel init --previews --approval rules --approver octocat --allow-unprotected
  release-sentinel init --pin \"$(gh api repos/OWNER/REPO/commits/v1 --jq .sha)\" --action OWNER/REPO")]
pub(super) struct Args {
    /// Run steps on the runner, with its toolchains, instead of in containers
    #[arg(long)]
    host: bool,
    /// Pin the action to this full commit id instead of the tag v1
    #[arg(long, value_name = "COMMIT", value_parser = workflow::commit_id)]
    pin: Option<String>,
    /// The repository that publishes the action
    #[arg(long, value_name = "OWNER/REPO", default_value = workflow::ACTION, value_parser = workflow::repository)]
    action: String,
    #[command(flatten)]
    setup: Setup,
}

/// What `init` found and wrote, and the commands that are left for the user.
#[derive(Serialize)]
struct InitSummary<'a> {
    projects: Vec<Project<'a>>,
    /// The files that could not be read or parsed, each with the cause.
    unreadable: BTreeMap<String, String>,
    written: Vec<String>,
    kept: Vec<String>,
    commands: [String; 2],
}

pub(super) fn run(args: Args, out: Output) -> Result<ExitCode> {
    let root = repository_root()?;
    let tree = Tree::list(&root)?;
    let projects = Projects::find(&tree, ecosystems::recognise);
    let mut files = Vec::new();
    let mut kept = Vec::new();
    let config = match find_config(None)? {
        Some(existing) if args.setup.is_chosen() => {
            return Err(Reason::UsageInvalid.because(format!(
                "{} exists, and `init` changes no file. Make the choice in that file instead: `by`, `approvers` and \
                 `allow_unprotected` go under `approval`, and `--previews` is `per_pull_request`. Then run \
                 `release-sentinel init` without those options to get the workflows that are missing.",
                existing.stamp.path
            )));
        }
        Some(existing) => {
            kept.push(existing.stamp.path);
            existing.config
        }
        None => {
            let approval = args.setup.approval_line(&workflow::planning_file(&root))?;
            let text = draft::configuration(&root, &tree, &projects, args.host, &args.setup, &approval);
            let config = Config::parse(text.as_bytes());
            files.push((config::DEFAULT_PATH.to_owned(), text));
            config
                .or_fail(Reason::ConfigInvalid, "cannot draft a configuration for this layout and these options")?
                .into()
        }
    };
    let mut environments = config.environments.iter();
    let (name, environment) =
        environments.find(|(_, environment)| environment.requires.is_none()).ok_or_else(|| {
            Reason::ConfigInvalid.because(
                "The configuration has no environment that a release could go to first. Add one without `requires`.",
            )
        })?;
    for kind in workflow::needed(&config) {
        match workflow::existing(&root, kind) {
            Some(path) => kept.push(path),
            None => files.push((workflow::free_path(&root, kind), workflow::text(&args, &config, name, kind))),
        }
    }
    for (path, text) in &files {
        create(&root.join(path), text).or_fail(Reason::IoFailed, format!("cannot create {path}"))?;
    }
    let written = files.into_iter().map(|(path, _)| path).collect();
    let commands = next_steps::commands(name, &environment.approval, &config.ledger.branch);
    let report = InitSummary { projects: projects.all, unreadable: tree.unreadable(), written, kept, commands };
    out.report(&report, || report.describe(&args, &config, environment))?;
    Ok(ExitCode::SUCCESS)
}

fn create(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)?.write_all(text.as_bytes())
}

impl InitSummary<'_> {
    fn describe(&self, args: &Args, config: &Config, environment: &Environment) -> String {
        let mut lines =
            Vec::from_iter(self.projects.iter().map(|it| format!("Found  {:?} in {}", it.kind, it.folder.path)));
        if lines.is_empty() && config.gates.is_empty() {
            lines.push(
                "Found no project of a kind that `init` knows, so add your own tests under `gates` in the \
                 configuration"
                    .into(),
            );
        }
        if self.written.iter().any(|path| path == config::DEFAULT_PATH) && config.builds.is_empty() {
            lines.push("Added no build. If you deploy files that a command makes, add it under `builds`".into());
        }
        for (path, cause) in &self.unreadable {
            lines.push(format!("Could not read {path}, so steps may be missing: {cause}"));
        }
        lines.extend(self.written.iter().map(|path| format!("Wrote  {path}")));
        lines.extend(self.kept.iter().map(|path| format!("Kept   {path}, which exists already")));
        if args.action.starts_with("OWNER/") && self.written.iter().any(|path| path.starts_with(workflow::FOLDER)) {
            lines.push(format!(
                "\nIn each workflow, replace {} with the repository that publishes the action.",
                args.action
            ));
        }
        lines.push(next_steps::describe(environment, &self.commands).trim_end().into());
        lines.join("\n")
    }
}
