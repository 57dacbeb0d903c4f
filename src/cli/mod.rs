//! The commands, a file for each.

mod local;
mod output;
mod schema;
mod scope;
mod validate;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::evidence::{OrFail, Reason, Result};

/// Deploys exactly what a person approved, and keeps the receipt.
#[derive(Parser)]
#[command(name = "release-sentinel", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result, or the failure, as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Scope(scope::Args),
    Validate(validate::Args),
    Schema(schema::Args),
}

pub fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == crate::step::MODE_ARGUMENT) {
        return crate::step::confine_main();
    }
    let cli = Cli::parse();
    let out = output::Output { json: cli.json };
    let ended = match cli.command {
        Command::Scope(args) => scope::run(args, out),
        Command::Validate(args) => validate::run(args, out),
        Command::Schema(args) => schema::run(args, out),
    };
    ended.unwrap_or_else(|failure| out.failure(&failure))
}

/// Only commands that wait on several things at once pay for a runtime.
#[allow(dead_code)]
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Runtime::new().or_fail(Reason::IoFailed, "cannot start threads")?;
    let ended = runtime.block_on(work);
    // A read of standard input, or a copy that was cancelled, must not hold up the exit.
    runtime.shutdown_background();
    ended
}
