//! `init`: a first configuration and workflow, and the commands that set up GitHub.

mod components;
mod dockerfile;
mod draft;
mod ecosystems;
mod names;
mod projects;
mod scripts;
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
use serde_json::json;

use super::local::{find_config, repository_root};
use super::output::Output;
use crate::config::{self, Config};
use crate::evidence::{OrFail, Reason, Result};
use projects::{Project, Projects};
use tree::Tree;

/// Write a configuration and a workflow for this repository
#[derive(clap::Args)]
#[command(after_help = "Files that exist are kept as they are.

Examples:
  release-sentinel init
  release-sentinel init --host
  release-sentinel init --pin \"$(gh api repos/OWNER/REPO/commits/v1 --jq .sha)\" --action OWNER/REPO")]
pub(super) struct Args {
    /// Run steps on the runner, with its toolchains, instead of in containers
    #[arg(long)]
    host: bool,
    /// Name the action by this full commit id instead of the tag v1
    #[arg(long, value_name = "COMMIT", value_parser = workflow::commit_id)]
    pin: Option<String>,
    /// The repository that publishes the action
    #[arg(long, value_name = "OWNER/REPO", default_value = workflow::ACTION, value_parser = workflow::repository)]
    action: String,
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
        Some(existing) => {
            kept.push(existing.stamp.path);
            existing.config
        }
        None => {
            let text = draft::configuration(&root, &projects, args.host);
            let config = Config::parse(text.as_bytes());
            files.push((config::DEFAULT_PATH.to_owned(), text));
            config
                .or_fail(Reason::ConfigInvalid, "cannot draft a configuration for this layout; write one by hand")?
                .into()
        }
    };
    let first = config.environments.iter().find(|(_, environment)| environment.requires.is_none());
    let environment = first.map_or(workflow::ENVIRONMENT, |(name, _)| name);
    match workflow::existing(&root) {
        Some(path) => kept.push(path),
        None => files.push((workflow::free_path(&root), workflow::text(&args, &config, environment))),
    }
    for (path, text) in &files {
        create(&root.join(path), text).or_fail(Reason::IoFailed, format!("cannot create {path}"))?;
    }
    let written = files.into_iter().map(|(path, _)| path).collect();
    let commands = commands(environment, &config.ledger.branch);
    let report = InitSummary { projects: projects.all, unreadable: tree.unreadable(), written, kept, commands };
    out.report(&report, || report.describe(&args))?;
    Ok(ExitCode::SUCCESS)
}

fn create(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)?.write_all(text.as_bytes())
}

/// Returns the `gh` commands that create the environment and protect the ledger's branch. The ruleset allows appends,
/// since a workflow's token can bypass no rule.
fn commands(environment: &str, ledger_branch: &str) -> [String; 2] {
    const KEPT: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    let environment = percent_encoding::utf8_percent_encode(environment, KEPT);
    let ruleset = json!({
        "name": "Release ledger", "target": "branch", "enforcement": "active",
        "conditions": {"ref_name": {"include": [format!("refs/heads/{ledger_branch}")], "exclude": []}},
        "rules": [{"type": "deletion"}, {"type": "non_fast_forward"}],
    });
    [
        format!(
            "gh api --method PUT 'repos/{{owner}}/{{repo}}/environments/{environment}' \
             -F prevent_self_review=true -F can_admins_bypass=false \
             -f 'reviewers[][type]=User' -F \"reviewers[][id]=$(gh api users/REVIEWER --jq .id)\""
        ),
        format!("echo '{ruleset}' | gh api --method POST 'repos/{{owner}}/{{repo}}/rulesets' --input -"),
    ]
}

impl InitSummary<'_> {
    fn describe(&self, args: &Args) -> String {
        let mut lines =
            Vec::from_iter(self.projects.iter().map(|it| format!("Found  {:?} in {}", it.kind, it.folder.path)));
        if lines.is_empty() {
            lines.push("Found no project of a kind that `init` knows, so the gates are yours to add".into());
        }
        for (path, cause) in &self.unreadable {
            lines.push(format!("Could not read {path}, so steps may be missing: {cause}"));
        }
        lines.extend(self.written.iter().map(|path| format!("Wrote  {path}")));
        lines.extend(self.kept.iter().map(|path| format!("Kept   {path}, which exists already")));
        if args.action.starts_with("OWNER/") && self.written.iter().any(|path| path.starts_with(workflow::FOLDER)) {
            lines.push(format!(
                "\nIn the workflow, replace {} with the repository that publishes the action.",
                args.action
            ));
        }
        let [environment, ledger] = &self.commands;
        lines.push(format!(
            "
1. Create the environment, with the login of whoever approves in place of REVIEWER:

   {environment}

   Required reviewers need a public repository or GitHub Enterprise. If you work alone, use
   prevent_self_review=false here and `allow_self: true` in the configuration.

2. Protect the ledger's branch:

   {ledger}

3. Replace the placeholder under `deploy` with your command. Add each of its `secrets` to the environment, and
   under `env` in the workflow's `release` job.

4. Commit both files, and try them with `release-sentinel plan --base HEAD~`. Check the set-up with
   `GH_TOKEN=$(gh auth token) release-sentinel doctor`.

5. Merge them to the default branch. The next pull request is released."
        ));
        lines.join("\n")
    }
}
