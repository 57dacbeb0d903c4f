//! A program that follows "Handlers in Rust" in docs/agent.md, with nothing but `release_sentinel::agent`.
//!
//! It has a `main` of its own, since that is where such a program lets a copy of itself supervise a step.
#![allow(clippy::unwrap_used)]

mod harness;
#[path = "integration/support/scratch.rs"]
mod scratch;

use std::process::ExitCode;

use libtest_mimic::{Failed, Trial};
use release_sentinel::agent::{
    self, Call, Driver, Ending, Handler, LocalOptions, LocalRelease, Outcome, Reason, Ruling, Tool,
};

use scratch::{MINIMAL_CONFIG, Scratch};

/// Refuses to run the gates of a change that has more files than this.
struct AtMostFiles(usize);

#[agent::async_trait]
impl Handler for AtMostFiles {
    fn name(&self) -> &str {
        "size"
    }

    async fn judge(&self, call: &Call) -> anyhow::Result<Ruling> {
        if call.tool == Tool::RunGates && call.facts.files_changed > self.0 {
            return Ok(Ruling::Deny("split this change".into()));
        }
        Ok(Ruling::Proceed)
    }
}

#[tokio::main]
async fn plan_with(handler: AtMostFiles) -> agent::Result<Ending> {
    let release = LocalRelease::open(LocalOptions::default())?;
    let chain = agent::chain(&release)?.with(handler)?;
    let mut dispatcher = release.into_dispatcher(chain, Driver::FixedOrder);
    let stopped = agent::fixed_order(&mut dispatcher).await.err();
    Ok(dispatcher.finish(stopped).await)
}

fn main() -> ExitCode {
    if let Some(code) = agent::supervise_step_if_asked() {
        return code;
    }
    let trial = Trial::test("a_program_adds_its_handler_to_the_configured_ones", adds_its_handler);
    harness::run(vec![trial], 1)
}

fn adds_its_handler() -> Result<(), Failed> {
    let config =
        format!("{MINIMAL_CONFIG}gates: {{unit: {{argv: [grep, fine, page]}}}}\nagent: {{interventions: p.cedar}}");
    let repository = Scratch::on_branch(&config, |start| {
        start.write("p.cedar", "permit(principal, action, resource) when { context.files_changed < 3 };");
    });
    repository.write("page", "fine").write("other", "text").commit("Add two files");
    std::env::set_current_dir(repository.path())?;

    assert_eq!(plan_with(AtMostFiles(2))?.outcome, Outcome::Checked);

    let denial = plan_with(AtMostFiles(1))?.failure.unwrap();
    assert_eq!(denial.reason, Reason::ToolDenied);
    assert!(denial.message.contains("`size` did not let run_release_gates run: split this change"), "{denial}");

    repository.write("page", "broken").commit("Break the gate");
    assert_eq!(plan_with(AtMostFiles(2))?.failure.unwrap().reason, Reason::GateFailed);

    repository.write("third", "text").commit("Add a third file");
    let denial = plan_with(AtMostFiles(3))?.failure.unwrap();
    assert!(denial.message.contains("The handler `cedar`"), "{denial}");
    Ok(())
}

/// Tells [`Scratch`] where the binary is.
fn binary() -> &'static str {
    env!("CARGO_BIN_EXE_release-sentinel")
}
