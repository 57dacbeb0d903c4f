use std::process::ExitCode;

use tokio_util::sync::CancellationToken;

use super::local::repository_root;
use super::output::Output;
use super::plan::{LocalPlan, PlanArgs};
use super::process;
use crate::agent::drivers::{Workspace, serve_mcp};
use crate::agent::{self, Asker, Dispatcher, Driver};
use crate::evidence::Result;
use crate::repo::Repo;

/// Serve the ten tools to an MCP client on stdio; it can audit, test and plan, and never deploy
#[derive(clap::Args)]
#[command(after_help = "Example, as a client's server command:\n  release-sentinel mcp --base origin/main")]
pub(super) struct Args {
    #[command(flatten)]
    plan: PlanArgs,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let served = process::block_on(async |cancel| {
        let repo = Repo::open(&repository_root()?)?;
        serve_mcp(Checkout { args: args.plan, repo, cancel: cancel.clone(), local: None }, &cancel).await
    });
    // Standard output is the protocol's, even under `--json`.
    Ok(served.map_or_else(|failure| Output { json: false }.failure(&failure), |()| ExitCode::SUCCESS))
}

struct Checkout {
    args: PlanArgs,
    repo: Repo,
    cancel: CancellationToken,
    /// Keeps the present release's scratch folder.
    local: Option<LocalPlan>,
}

impl Workspace for Checkout {
    fn head(&self) -> Result<String> {
        self.repo.resolve("HEAD")
    }

    fn open(&mut self) -> Result<Dispatcher> {
        let (local, release) = LocalPlan::open(self.args.clone(), &self.cancel)?;
        let local = self.local.insert(local);
        let chain = agent::chain(&local.settings.config.agent, &local.setting(None, self.cancel.clone()))?;
        Ok(Dispatcher::new(release, chain, Driver::Mcp, Asker::Nobody, local.console.clone()))
    }
}
