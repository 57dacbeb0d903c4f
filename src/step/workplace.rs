//! Where a step runs, and the running of its commands there.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::docker::{self, Container};
use super::execution::Execution;
use super::exit::{EarlyEnd, Exit};
use super::folders::{HOME, ROOT, WORK};
use super::host::{self, OpenSandbox};
use super::output::Captured;
use super::runner::Runner;
use super::saved_plans::PlanReader;
use super::supervisor::protocol::{Confinement, Invocation, Leftovers, Order};
use super::supervisor::{Answer, Sandbox, SupervisorClient};
use super::variables::{StepCommands, Variables};
use crate::config::{Step, shortened};

/// A supervisor with the folders and variables for one step, on the host or in a container.
pub(super) struct Workplace {
    pub(super) supervisor: SupervisorClient,
    /// The parent of [`WORK`] and [`HOME`], as the supervisor sees it.
    pub(super) root: PathBuf,
    confinement: Confinement,
    /// The variables that every command gets, before the step's own.
    env: Variables,
    /// The variables that only commands with the network get.
    network_env: Variables,
    container: Option<Container>,
}

/// The kind of step, which decides what happens around its `argv`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// A gate or a build. No process of it outlives it.
    Check,
    /// A `changes` step: its output is captured, and no process of it outlives it.
    Changes,
    /// A deploy step or a probe: its output is captured, and on the host a service that it starts lives on.
    Deploy,
}

impl Workplace {
    /// Starts a supervisor without a sandbox on this machine, for a step whose folders are in `root`.
    pub(super) fn on_host(runner: &Runner, root: &Path) -> Result<Self, EarlyEnd> {
        runner.require_host()?;
        Ok(Self::of_host(runner, host::start_supervisor(root)?, root, None))
    }

    /// Takes over a sandbox that has just been opened in `folder`.
    pub(super) fn in_sandbox(runner: &Runner, folder: &Path, open: OpenSandbox) -> Self {
        let root = if open.sandbox.in_namespaces { Path::new(ROOT) } else { folder };
        Self::of_host(runner, open.supervisor, root, Some(open.sandbox))
    }

    fn of_host(runner: &Runner, supervisor: SupervisorClient, root: &Path, sandbox: Option<Sandbox>) -> Self {
        Self {
            supervisor,
            root: root.to_owned(),
            env: host::base_variables(root, sandbox.as_ref()),
            network_env: host::network_variables(runner.console(), sandbox.as_ref()),
            confinement: sandbox.map_or(Confinement::None, Confinement::Sandbox),
            container: None,
        }
    }

    /// Takes over a container that has just been started, and the supervisor in it.
    pub(super) fn in_container(container: Container, supervisor: SupervisorClient) -> Self {
        let mut env = container.image().env();
        env.extend([("HOME".into(), format!("{ROOT}/{HOME}")), ("CI".into(), "true".into())]);
        Self {
            supervisor,
            root: ROOT.into(),
            confinement: Confinement::User(container.image().user()),
            env,
            network_env: Variables::new(),
            container: Some(container),
        }
    }

    pub(super) fn is_container(&self) -> bool {
        self.container.is_some()
    }

    /// Makes the image's user the owner of the step's files. On the host there is nothing to do.
    pub(super) async fn hand_over_files(&mut self) -> Result<(), EarlyEnd> {
        let Confinement::User(user) = &self.confinement else { return Ok(()) };
        let folders = vec![self.root.join(WORK), self.root.join(HOME), docker::CREDENTIALS.into()];
        self.supervisor.ask(&Order::Own { folders, user: user.clone() }).await?.map_err(EarlyEnd::CouldNotStart)
    }

    /// Makes the step's home that of the image's user in the container's `/etc/passwd` too. A deploy step does without,
    /// since its image may keep ssh's settings in the user's own home.
    pub(super) async fn register_home(&mut self) -> Result<(), EarlyEnd> {
        let Confinement::User(user) = &self.confinement else { return Ok(()) };
        self.supervisor.ask(&Order::SetHome { user: user.clone() }).await?.map_err(EarlyEnd::CouldNotStart)
    }

    /// Leaves in the working folder only the saved plans that `reader` uses.
    pub(super) async fn place_saved_plans(&mut self, reader: PlanReader) -> Result<(), EarlyEnd> {
        let moved = self.supervisor.ask(&Order::PlaceSavedPlans { root: self.root.clone(), reader }).await?;
        moved.map_err(|why| EarlyEnd::Failed(format!("a saved plan cannot be moved: {why}")))
    }

    /// Runs `setup` and then `argv`. Any exit of `argv` is a result; a failing `setup` is an error.
    pub(super) async fn run(
        &mut self,
        step: &Step,
        commands: StepCommands,
        purpose: Purpose,
        execution: &mut Execution,
    ) -> Result<Exit, EarlyEnd> {
        let deadline = execution.start_clock(step.timeout_seconds);
        let setup_count = commands.setup.len();
        self.note_withheld_proxy_login(step, execution);
        for (index, argv) in commands.setup.into_iter().enumerate() {
            let leftovers = if index + 1 == setup_count { Leftovers::Kill } else { Leftovers::Keep };
            if purpose == Purpose::Deploy {
                self.place_saved_plans(PlanReader::of_command(step, &argv, &commands.setup_env)).await?;
            }
            let program = argv.first().cloned().unwrap_or_default();
            let command = Invocation { leftovers, ..self.invocation(step, argv, &commands.setup_env, true, deadline) };
            self.refresh_git_index(step, true, deadline).await?;
            match self.execute(command, deadline, execution).await? {
                Exit::Code(0) => {}
                exit => return Err(EarlyEnd::SetupFailed(program, exit)),
            }
        }
        if !step.network
            && let Some(container) = &mut self.container
        {
            container.cut_network().await?;
        }
        self.refresh_git_index(step, step.network, deadline).await?;
        if purpose == Purpose::Deploy {
            self.place_saved_plans(PlanReader::of_command(step, &commands.argv, &commands.env)).await?;
        }
        let mut command = self.invocation(step, commands.argv, &commands.env, step.network, deadline);
        if purpose != Purpose::Check {
            execution.transcript.captured = Some(Captured::default());
            command.split_streams = true;
            if purpose == Purpose::Deploy && self.container.is_none() {
                command.leftovers = Leftovers::Release;
            }
        }
        self.execute(command, deadline, execution).await
    }

    /// Says in the log if the step gets a proxy's address without its login, since the proxy may then refuse it.
    fn note_withheld_proxy_login(&self, step: &Step, execution: &mut Execution) {
        if !step.ever_has_network() || !matches!(self.confinement, Confinement::Sandbox(_)) {
            return;
        }
        let mut withheld = host::proxies_with_login();
        withheld.retain(|name| !step.job_variables().any(|named| named == name));
        if !withheld.is_empty() {
            execution.transcript.note(&format!(
                "This step gets the proxy's address without its login, which a pull request's code could read. If \
                 the proxy needs the login, give the step `vars: [{}]`.",
                withheld.join(", ")
            ));
        }
    }

    /// Has the step's own git note the files' times and inodes, without which `git diff-index` calls every file changed.
    ///
    /// Those are known only where the step runs. It is done before each command, since `setup` may be what installs git.
    async fn refresh_git_index(&mut self, step: &Step, network: bool, deadline: Instant) -> Result<(), EarlyEnd> {
        if !step.git {
            return Ok(());
        }
        // Unlike `update-index`, this reaches the submodules too.
        let argv = ["git", "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=untracked"];
        let command = self.invocation(step, argv.map(String::from).into(), &Variables::new(), network, deadline);
        match self.supervisor.run_silently(Invocation { leftovers: Leftovers::Keep, ..command }).await {
            Err(_) if Instant::now() >= deadline => Err(EarlyEnd::TimedOut),
            // A step may have no git, and read the repository with a library.
            answer => answer.map(drop),
        }
    }

    fn invocation(
        &self,
        step: &Step,
        argv: Vec<String>,
        own: &Variables,
        network: bool,
        deadline: Instant,
    ) -> Invocation {
        let mut env = self.env.clone();
        if network {
            env.extend(self.network_env.clone());
        }
        env.extend(own.clone());
        Invocation {
            argv,
            env,
            folder: self.root.join(WORK).join(&step.workdir).components().collect(),
            confinement: self.confinement.clone(),
            offline: !network,
            time_left: deadline.saturating_duration_since(Instant::now()),
            leftovers: Leftovers::Kill,
            split_streams: false,
        }
    }

    async fn execute(
        &mut self,
        command: Invocation,
        deadline: Instant,
        execution: &mut Execution,
    ) -> Result<Exit, EarlyEnd> {
        if command.time_left.is_zero() {
            return Err(EarlyEnd::TimedOut);
        }
        execution.transcript.note(&format!("$ {}", shortened(&command.argv).join(" ")));
        self.supervisor.start(command).await?;
        match tokio::time::timeout_at(deadline.into(), self.supervisor.follow(&mut execution.transcript)).await {
            Ok(Ok(Ok(exit @ Exit::Code(_)))) => Ok(exit),
            // The supervisor enforces the same deadline. A kill or a lost connection after it is a timeout too.
            Ok(answer) if Instant::now() < deadline => answer?.map_err(EarlyEnd::CouldNotStart),
            _ => Err(EarlyEnd::TimedOut),
        }
    }

    /// Removes everything from the working folder and the home.
    pub(super) async fn empty(&mut self) -> Answer<()> {
        self.supervisor.ask(&Order::Empty(vec![self.root.join(WORK), self.root.join(HOME)])).await
    }

    /// Ends whatever still runs here, and adds its last output to the log.
    pub(super) async fn close(self, execution: &mut Execution) {
        self.supervisor.close(&mut execution.transcript).await;
    }
}
