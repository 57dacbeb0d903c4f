//! `completions`: a script for a shell.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use super::output::Output;
use crate::evidence::Result;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  release-sentinel completions bash > ~/.local/share/bash-completion/completions/release-sentinel
  release-sentinel completions fish > ~/.config/fish/completions/release-sentinel.fish")]
pub(super) struct Args {
    shell: Shell,
}

pub(super) fn run(args: Args, out: Output) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
    out.text(String::from_utf8_lossy(&script).trim_end())?;
    Ok(ExitCode::SUCCESS)
}
