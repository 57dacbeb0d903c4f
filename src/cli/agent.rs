use std::process::ExitCode;

use super::output::Output;
use super::plan::{LocalPlan, PlanArgs};
use super::process;
use crate::agent;
use crate::evidence::{Reason, Result};

/// Have the configured model drive a plan on this machine; it can never obtain a grant
#[derive(clap::Args)]
#[command(after_help = "Example:\n  release-sentinel agent \"check that this is safe to ship to sandbox\" --base main")]
pub(super) struct Args {
    /// What the model is asked to do
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    request: String,
    #[command(flatten)]
    plan: PlanArgs,
}

pub(super) fn run(args: Args, out: Output) -> Result<ExitCode> {
    process::block_on(async |cancel| {
        let (local, release) = LocalPlan::open(args.plan, &cancel)?;
        let config = &local.settings.config.agent;
        if config.model.is_none() {
            return Err(Reason::ConfigInvalid.because(format!(
                "{} names no model. Set `agent.model`, or run `release-sentinel plan`, which needs none.",
                local.settings.stamp.path
            )));
        }
        let ending = agent::drive(release, config, local.setting(Some(args.request), cancel)).await;
        local.report(ending, out)
    })
}
