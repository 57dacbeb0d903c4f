//! Starts one command, relays its output and waits for it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use super::accounts;
use super::channel::Channel;
use super::processes;
use super::protocol::{self, Confinement, Invocation, Leftovers};
use super::user::ImageUser;
use crate::step::exit::Exit;
use crate::support::find_program;

/// Runs the supervisor's commands, one at a time.
pub(super) struct Launcher {
    runtime: Runtime,
    /// Threads that read the pipes which leftover processes still hold. With no reader, such a process would get
    /// SIGPIPE when it next logs.
    drains: Vec<JoinHandle<io::Result<u64>>>,
}

impl Launcher {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self { runtime: tokio::runtime::Builder::new_current_thread().enable_io().build()?, drains: Vec::new() })
    }

    /// Runs a command to its end, and sends its output down the channel meanwhile.
    pub(super) fn run(&mut self, command: Invocation, channel: &Channel) -> io::Result<Exit> {
        let deadline = Instant::now() + command.time_left;
        let _watchdog = watch(command.time_left)?;
        let (stdout, stdout_end) = io::pipe()?;
        let (stderr, stderr_end) = io::pipe()?;
        let stderr_end = if command.split_streams { stderr_end } else { stdout_end.try_clone()? };
        let leftovers = command.leftovers;
        let over = CancellationToken::new();
        let ending = over.clone().drop_guard();
        let waiter = thread::Builder::new().spawn(move || {
            let _ending = ending;
            // Landlock, the network, capabilities and user ids belong to a thread. This one hands them to the command
            // and ends.
            let starter = thread::Builder::new().spawn(move || start(command, deadline, stdout_end, stderr_end))?;
            let exit = processes::wait_for(joined(starter)?)?;
            match leftovers {
                Leftovers::Keep => {}
                Leftovers::Kill => processes::kill_all()?,
                Leftovers::Release => processes::release(),
            }
            Ok(exit)
        })?;
        let pipes = self.runtime.block_on(async {
            tokio::try_join!(
                relay(stdout, protocol::STDOUT, channel, &over),
                relay(stderr, protocol::STDERR, channel, &over)
            )
        })?;
        if leftovers != Leftovers::Kill {
            for mut pipe in [pipes.0, pipes.1].into_iter().flatten() {
                self.drains.push(thread::Builder::new().spawn(move || io::copy(&mut pipe, &mut io::sink()))?);
            }
        }
        joined(waiter)
    }

    /// Returns once no released process holds a pipe.
    pub(super) fn linger(self) {
        for drain in self.drains {
            let _ = drain.join();
        }
    }
}

fn joined<T>(thread: JoinHandle<io::Result<T>>) -> io::Result<T> {
    thread.join().unwrap_or_else(|_| Err(io::Error::other("a thread of the supervisor panicked")))
}

/// Ends every process when the time is up, even if the job's own process is frozen. Dropping the result calls that off.
fn watch(time_left: Duration) -> io::Result<mpsc::Sender<()>> {
    let (sender, done) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        if done.recv_timeout(time_left) == Err(RecvTimeoutError::Timeout) {
            processes::end_all_and_exit();
        }
    })?;
    Ok(sender)
}

fn start(command: Invocation, deadline: Instant, out: PipeWriter, err: PipeWriter) -> io::Result<u32> {
    let Invocation { argv, mut env, folder, confinement, offline, .. } = command;
    let (name, arguments) = argv.split_first().ok_or_else(|| io::Error::other("there is no command to run"))?;
    if !folder.is_dir() {
        return Err(io::Error::other("its `workdir` is not a folder of this commit; correct that path"));
    }
    let program = locate(name, &env, &folder)?;
    let _starting = processes::permit_start(deadline);
    match confinement {
        Confinement::None => {}
        Confinement::Sandbox(sandbox) => sandbox.enter(offline)?,
        Confinement::User(name) => {
            if offline {
                accounts::list_host_name()?;
            }
            let user = ImageUser::find(&name)?;
            env.entry("HOME".into()).or_insert_with(|| user.home.clone());
            user.become_with([&out, &err])?;
        }
    }
    let mut command = std::process::Command::new(program);
    command.arg0(name).args(arguments).env_clear().envs(env).current_dir(folder).process_group(0);
    let child = command.stdin(Stdio::null()).stdout(out).stderr(err).spawn().map_err(|error| {
        let fix = match error.kind() {
            ErrorKind::PermissionDenied => {
                "it must be executable (`git update-index --chmod=+x`) and in reach of the step"
            }
            _ => "check its path, and that a script starts with a `#!` line that names an installed program",
        };
        io::Error::other(format!("`{name}` cannot be run: {error}; {fix}"))
    })?;
    Ok(child.id())
}

/// Finds the program to run. The C library's own search is avoided, since it hands a script without a `#!` line to a
/// shell.
fn locate(name: &str, env: &BTreeMap<String, String>, folder: &Path) -> io::Result<PathBuf> {
    find_program(name, env.get("PATH").map_or("", String::as_str), folder).ok_or_else(|| {
        io::Error::other(format!("`{name}` was not found; install it, or give the step an `image` that has it"))
    })
}

/// Relays until the command is over and what it wrote is out. Returns the pipe if something may still hold it.
async fn relay(pipe: PipeReader, kind: u8, channel: &Channel, over: &CancellationToken) -> io::Result<Option<File>> {
    let mut pipe = Receiver::from_owned_fd(pipe.into())?;
    let mut buffer = vec![0; protocol::CHUNK_BYTES];
    while let Some(read) = over.run_until_cancelled(pipe.read(&mut buffer)).await {
        match read? {
            0 => return Ok(None),
            read => channel.send(kind, &buffer[..read])?,
        }
    }
    let pipe = File::from(pipe.into_blocking_fd()?);
    let mut rest = Vec::new();
    (&pipe).take(rustix::io::ioctl_fionread(&pipe)?).read_to_end(&mut rest)?;
    rest.chunks(protocol::CHUNK_BYTES).try_for_each(|part| channel.send(kind, part))?;
    Ok(Some(pipe))
}
