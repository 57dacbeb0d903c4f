//! Where a step runs, and the running of its commands there.

use std::path::PathBuf;
use std::time::Instant;

use super::docker::Container;
use super::execution::{Execution, Stop};
use super::output::Captured;
use super::variables::{Commands, Environment};
use crate::config::Step;
use crate::step::supervisor::client::Link;
use crate::step::supervisor::protocol::{Command, Confinement, Exit, Leftovers, Order};

/// The two folders of a place.
pub(super) const WORK: &str = "work";
pub(super) const HOME: &str = "home";

pub(super) struct Place {
    pub(super) link: Link,
    /// The parent of [`WORK`] and [`HOME`], as the supervisor sees it.
    pub(super) root: PathBuf,
    pub(super) confinement: Confinement,
    /// What every command gets, before the step's own variables.
    pub(super) env: Environment,
    /// What only commands with the network get.
    pub(super) network_env: Environment,
    pub(super) container: Option<Container>,
}

/// What a step is for decides what happens around its `argv`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// A gate or a build: nothing survives it.
    Check,
    /// A deploy step or a probe: its output is captured, and on the host a service that it starts lives on.
    Deploy,
}

impl Place {
    /// Runs `setup` and then `argv`. Any exit of `argv` is a result; a failing `setup` is an error.
    pub(super) async fn run(
        &mut self,
        step: &Step,
        commands: Commands,
        purpose: Purpose,
        execution: &mut Execution,
    ) -> Result<Exit, Stop> {
        let deadline = execution.start_clock(step.timeout_seconds);
        let setup_count = commands.setup.len();
        for (index, argv) in commands.setup.into_iter().enumerate() {
            let leftovers = if index + 1 == setup_count { Leftovers::Kill } else { Leftovers::Keep };
            let program = argv.first().cloned().unwrap_or_default();
            let command = Command { leftovers, ..self.command(step, argv, &commands.setup_env, true, deadline) };
            match self.execute(command, deadline, execution).await? {
                Exit::Code(0) => {}
                exit => return Err(Stop::SetupFailed(program, exit)),
            }
        }
        if let Some(container) = self.container.as_mut().filter(|_| !step.network) {
            container.cut_network().await?;
        }
        let mut command = self.command(step, commands.argv, &commands.env, step.network, deadline);
        if purpose == Purpose::Deploy {
            execution.transcript.captured = Some(Captured::default());
            command.split_streams = true;
            if self.container.is_none() {
                command.leftovers = Leftovers::Release;
            }
        }
        self.execute(command, deadline, execution).await
    }

    fn command(&self, step: &Step, argv: Vec<String>, own: &Environment, network: bool, deadline: Instant) -> Command {
        let env = self.env.iter().chain(self.network_env.iter().filter(|_| network)).chain(own);
        Command {
            argv,
            env: env.map(|(name, value)| (name.clone(), value.clone())).collect(),
            folder: self.root.join(WORK).join(&step.workdir).components().collect(),
            confinement: self.confinement.clone(),
            time_left: deadline.saturating_duration_since(Instant::now()),
            leftovers: Leftovers::Kill,
            split_streams: false,
        }
    }

    async fn execute(&mut self, command: Command, deadline: Instant, execution: &mut Execution) -> Result<Exit, Stop> {
        if command.time_left.is_zero() {
            return Err(Stop::TimedOut);
        }
        execution.transcript.note(&format!("$ {}", command.argv.join(" ")));
        self.link.start(command).await?;
        match tokio::time::timeout_at(deadline.into(), self.link.follow(&mut execution.transcript)).await {
            Ok(Ok(Ok(exit @ Exit::Code(_)))) => Ok(exit),
            // The supervisor keeps the same deadline, and may have struck first.
            Ok(answer) if Instant::now() < deadline => answer?.map_err(Stop::CouldNotStart),
            _ => Err(Stop::TimedOut),
        }
    }

    pub(super) fn emptying(&self) -> Order {
        Order::Empty(vec![self.root.join(WORK), self.root.join(HOME)])
    }

    pub(super) async fn close(self, execution: &mut Execution) {
        self.link.close(&mut execution.transcript).await;
    }
}
