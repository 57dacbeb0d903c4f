//! `schema`: the configuration's JSON Schema.

use std::process::ExitCode;

use super::output::Output;
use crate::config::Config;
use crate::evidence::Result;

/// Print the configuration's JSON Schema
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-sentinel schema > release-sentinel.schema.json")]
pub(super) struct Args {}

pub(super) fn run(_: Args, out: Output) -> Result<ExitCode> {
    out.json(&Config::schema())?;
    Ok(ExitCode::SUCCESS)
}
