//! `scope`: the files and components that a change touches.

use std::fmt::Write;
use std::process::ExitCode;

use super::local::{ConfigArg, find_config, repository_root};
use super::output::Output;
use crate::evidence::{RepoPath, Result, Scope, short};
use crate::repo::Repo;
use crate::stages::scope::inspect_in_clone;
use crate::support::inert;

/// List the files and components that HEAD changes
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  release-sentinel scope --base main\n  release-sentinel scope --base origin/main --json"
)]
pub(super) struct Args {
    /// The branch or commit that the change would be merged into
    #[arg(long, value_name = "REF")]
    base: String,
    #[command(flatten)]
    config: ConfigArg,
}

pub(super) fn run(args: Args, out: Output) -> Result<ExitCode> {
    let repo = Repo::open(&repository_root()?)?;
    let read_config = || Ok(find_config(args.config.config.as_deref())?.map(|local| local.config));
    let scope = inspect_in_clone(&repo, &args.base, read_config)?;
    out.report(&scope, || describe(&scope))?;
    Ok(ExitCode::SUCCESS)
}

fn describe(scope: &Scope) -> String {
    let mut text =
        format!("merge base: {}\nfiles: {}\n", scope.merge_base.as_deref().map_or("none", short), scope.files.len());
    for file in &scope.files {
        let from = file.old_path.as_ref().map(|old| format!("{} -> ", shown(old))).unwrap_or_default();
        let note = if file.ignored { " (ignored)" } else { "" };
        let _ = writeln!(text, "  {:<12} {from}{}{note}", file.status.to_string(), shown(&file.path));
    }
    let components = if scope.components.is_empty() { "none".into() } else { scope.components.join(", ") };
    text + "components: " + &components
}

/// Spells a path so that it cannot forge a line, steer the terminal, or be read by a runner as a command.
fn shown(path: &RepoPath) -> String {
    inert(&path.text()).replace("##[", "##\\[")
}
