//! The `evals` command.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Parser};
use evals::github::{Commit, Environment, GitHub, Options};
use tokio::signal::unix::{SignalKind, signal};

#[derive(Parser)]
enum Command {
    /// Run the GitHub stand-in on 127.0.0.1 until interrupted, and print its addresses as one line of JSON
    Serve(Serve),
}

#[derive(Args)]
struct Serve {
    /// A folder whose files become the first commit of the default branch
    #[arg(long)]
    seed: PathBuf,
    #[arg(long, default_value = "acme/shop", value_name = "OWNER/NAME")]
    repository: String,
    #[arg(long, default_value = "main")]
    default_branch: String,
    /// 0 takes a free port
    #[arg(long, default_value_t = 0)]
    port: u16,
    /// Serve the API under /api/v3
    #[arg(long)]
    enterprise: bool,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Serve(options) => serve(options),
    }
}

fn serve(Serve { seed, repository, default_branch, port, enterprise }: Serve) -> Result<()> {
    let github = GitHub::start(Options { repository, default_branch: default_branch.clone(), enterprise, port })?;
    let addresses = {
        let mut state = github.state();
        state.commit(&default_branch, Commit::of_folder(&seed)?)?;
        state.set_environment(Environment::new(evals::ENVIRONMENT, &[evals::REVIEWER]));
        serde_json::json!({
            "server_url": state.urls.server, "api_url": state.urls.api(), "repository": state.full_name,
            "git_dir": state.git_dir(), "token": state.user_token("admin"),
        })
    };
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        writeln!(std::io::stdout(), "{addresses}")?;
        tokio::select! { _ = interrupt.recv() => Ok(()), _ = terminate.recv() => Ok(()) }
    })
}
