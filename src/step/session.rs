//! Deploy steps and probes: approved code, with the network, in one working folder and home.

mod added_files;
mod withheld_files;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::time::Instant;

use futures::future::BoxFuture;
use tokio::sync::Mutex;

use super::archive::{self, Additions, Files, Overlay, Selection};
use super::chores::TemporaryFolder;
use super::docker::{CREDENTIALS, Image};
use super::execution::Execution;
use super::exit::{EarlyEnd, Exit};
use super::folders::{HOME, STORE, WORK};
use super::host;
use super::output::Logs;
use super::repositories::{self, Repositories};
use super::runner::Runner;
use super::supervisor::protocol::Order;
use super::variables::{NamedVariables, StepCommands, Values, credentials_file, credentials_folder};
use super::workplace::{Purpose, Workplace};
use crate::config::Step;
use crate::evidence::{Isolation, OrFail, Reason, Result, StepRecord};
use crate::support::blocking;

/// A deploy step or probe to run in a [`Session`].
pub struct SessionStep<'a> {
    pub name: &'a str,
    pub step: &'a Step,
    pub values: &'a Values,
    /// A limit on top of the step's own timeout, which covers its preparation too.
    pub deadline: Option<Instant>,
    /// A quiet run prints nothing, and its log replaces that of the last quiet run of this name. Probes that are
    /// repeated use this.
    pub quiet: bool,
}

/// The result of a [`SessionStep`]: its record, and the output that values are captured from.
pub struct Ran {
    pub record: StepRecord,
    /// The standard output of `argv`, unmasked, up to 16 MiB.
    pub stdout: Vec<u8>,
    /// Both of its streams together, unmasked, up to 16 MiB.
    pub output: Vec<u8>,
    /// Whether there was more output than that.
    pub truncated: bool,
    /// False if the step ended during its preparation or `setup`.
    pub reached_argv: bool,
}

/// A working folder and a home that a series of deploy steps and probes share, wherever each of them runs.
pub struct Session {
    runner: Runner,
    logs: Logs,
    /// The parent of the working folder and home on the host.
    root: TemporaryFolder,
    /// The paths of the `.git` folders, which only a step with `git: true` finds in the working folder.
    repository_paths: Vec<Vec<u8>>,
    /// A step holds this lock while it runs, so steps run one at a time.
    state: Mutex<SessionState>,
}

#[derive(Default)]
struct SessionState {
    /// This is set while the files are in Docker and not on the host. They move only when a step needs them to.
    in_volume: Option<Volume>,
    /// The step that ran last in this process.
    last_step: Option<Step>,
    /// Whether the files are those that an earlier process's steps left.
    is_restored: bool,
    /// Whether the working folder gets the present time before the next step.
    needs_new_times: bool,
    /// The log file of each name's last quiet run.
    quiet_logs: HashMap<String, String>,
    /// The files that `changes` steps have left.
    additions: Additions,
}

/// A Docker volume that holds the session's files.
struct Volume {
    name: String,
    /// An image that a container can be started from, to copy the files out again.
    image: Image,
}

impl Runner {
    /// Unpacks `files` into a new working folder, for a series of deploy steps and probes.
    pub async fn session(&self, files: Files, repositories: Option<Repositories>, logs: Logs) -> Result<Session> {
        let root = self.temporary_folder().or_fail(Reason::IoFailed, "cannot make a working folder")?;
        let work = root.path().join(WORK);
        blocking(move || files.unpack(&work)).await?;
        let mut repository_paths = Vec::new();
        if let Some(Repositories { tar, paths }) = repositories {
            let waiting = repositories::waiting_folder(root.path());
            blocking(move || Files { layers: vec![tar] }.unpack(&waiting)).await?;
            repository_paths = paths;
        }
        Ok(Session { runner: self.clone(), logs, root, repository_paths, state: Mutex::default() })
    }
}

impl Session {
    pub fn logs(&self) -> &Logs {
        &self.logs
    }

    /// Returns the working folder on the host. Until the first step has run, it holds the files as they were unpacked.
    pub fn working_folder(&self) -> PathBuf {
        self.root.path().join(WORK)
    }

    /// Has the next step find every file of the working folder dated as if it had just been checked out.
    pub async fn renew_times(&self) {
        self.state.lock().await.needs_new_times = true;
    }

    /// Runs one step. Every way in which it can fail is in the returned record.
    pub fn run<'a>(&'a self, job: SessionStep<'a>) -> BoxFuture<'a, Ran> {
        Box::pin(async move {
            let mut state = self.state.lock().await;
            state.last_step = Some(job.step.clone());
            if job.quiet
                && let Some(earlier) = state.quiet_logs.remove(job.name)
            {
                let _ = fs::remove_file(self.logs.handover.join(earlier));
            }
            let record =
                StepRecord { image: job.step.image.clone(), ..StepRecord::not_run(job.name, job.step.argv.to_vec()) };
            let mut execution = self.runner.begin(&self.logs, record, job.step.timeout_seconds, job.quiet);
            execution.transcript.hides_foreign_secrets = true;
            if let Some(deadline) = job.deadline {
                execution.end_by(deadline);
            }
            let mut place = None;
            let ended = tokio::select! {
                biased;
                stop = execution.cut_off() => Err(stop),
                ended = self.carry_out(&job, &mut state, &mut place, &mut execution) => ended,
            };
            if let Some(place) = place {
                place.close(&mut execution).await;
            }
            // A server that a host step has started may serve the folder. If this fails, the next step tries again.
            if state.in_volume.is_none()
                && let Err(error) = self.take_back_withheld_files()
            {
                let note = format!("`.git` or a saved plan cannot be taken out of the working folder: {error}");
                execution.transcript.note(&note);
            }
            let reached_argv = execution.transcript.captured.is_some();
            let captured = execution.transcript.captured.take().unwrap_or_default();
            let (record, _) = execution.finish(ended, &[]);
            if job.quiet
                && let Some(log) = &record.log
            {
                state.quiet_logs.insert(job.name.into(), log.file.clone());
            }
            Ran {
                record,
                stdout: captured.stdout,
                output: captured.output,
                truncated: captured.truncated,
                reached_argv,
            }
        })
    }

    /// Packs the working folder and home into a tar in the scratch folder. Returns None if no step has run in them.
    pub async fn save(&self) -> Result<Option<PathBuf>> {
        let mut state = self.state.lock().await;
        let gathered = match state.last_step.clone() {
            Some(step) => self.bring_to_host(&mut state, &step).await,
            None if state.is_restored => Ok(()),
            None => return Ok(None),
        };
        gathered.map_err(|end| match end {
            EarlyEnd::Fault(failure) => failure,
            EarlyEnd::CouldNotStart(why) => {
                Reason::IoFailed.because(format!("The working folder cannot be kept: {why}"))
            }
            _ => Reason::IoFailed.because("The working folder cannot be copied out of Docker."),
        })?;
        host::take_back_logins(&self.root.path().join(HOME))?;
        let tar = self.runner.new_folder()?.join("session.tar");
        let (root, out) = (self.root.path().to_owned(), File::create(&tar)?);
        blocking(move || archive::pack(&root, &shared_folders(), BufWriter::new(out))).await?;
        Ok(Some(tar))
    }

    /// Puts back the working folder and home that [`Self::save`] packed. No step may have run in this session yet.
    pub async fn restore(&self, tar: PathBuf) -> io::Result<()> {
        let root = self.root.path().to_owned();
        blocking(move || archive::unpack(File::open(&tar)?, &root, &Overlay::Copy)).await?;
        self.state.lock().await.is_restored = true;
        Ok(())
    }

    async fn carry_out(
        &self,
        job: &SessionStep<'_>,
        state: &mut SessionState,
        place: &mut Option<Workplace>,
        execution: &mut Execution,
    ) -> Result<Exit, EarlyEnd> {
        let mut named = NamedVariables::read(self.runner.console(), job.step)?;
        let place = match &job.step.image {
            None => {
                self.bring_to_host(state, job.step).await?;
                let enforced = vec!["environment".into()];
                let not_enforced = if job.step.network { Vec::new() } else { vec!["network".into()] };
                execution.record.isolation = Some(Isolation { container: false, enforced, not_enforced });
                let place = place.insert(Workplace::on_host(&self.runner, self.root.path())?);
                host::lend_logins(&self.root.path().join(HOME), self.runner.console())?;
                self.place_withheld_files(place, job.step).await?;
                place
            }
            Some(image) => {
                let engine = self.runner.engine().await?;
                let image = engine.image(image).await?;
                execution.record.image = Some(image.pin.clone());
                execution.record.isolation = Some(engine.isolation(job.step));
                let volume = state.in_volume.as_ref().map_or_else(|| engine.new_name(), |volume| volume.name.clone());
                let (container, supervisor) = engine.open_deploy(&image, job.step, &volume).await?;
                let place = place.insert(Workplace::in_container(container, supervisor));
                if state.in_volume.is_none() {
                    self.send_files(place).await?;
                    state.in_volume = Some(Volume { name: volume, image });
                }
                let credentials = pack_credentials(&mut named, Path::new(CREDENTIALS))?;
                place
                    .supervisor
                    .unpack(&credentials[..], CREDENTIALS.into(), Overlay::Layer)
                    .await?
                    .map_err(cannot_copy)?;
                self.place_withheld_files(place, job.step).await?;
                place.hand_over_files().await?;
                place
            }
        };
        if std::mem::take(&mut state.needs_new_times) {
            let renewed = place.supervisor.ask(&Order::RenewTimes(place.root.join(WORK))).await?;
            renewed.map_err(|why| EarlyEnd::CouldNotStart(format!("its files' times cannot be set: {why}")))?;
        }
        let commands = StepCommands::new(job.step, job.values, named)?;
        execution.record.argv = commands.argv.clone();
        place.run(job.step, commands, Purpose::Deploy, execution).await
    }

    async fn send_files(&self, place: &mut Workplace) -> Result<(), EarlyEnd> {
        host::take_back_logins(&self.root.path().join(HOME))?;
        let tar = tempfile::NamedTempFile::new_in(self.root.path())?;
        let root = self.root.path().to_owned();
        let out = tar.reopen()?;
        blocking(move || archive::pack(&root, &shared_folders(), BufWriter::new(out))).await?;
        let tar = tokio::fs::File::from_std(tar.into_file());
        place.supervisor.unpack(tar, place.root.clone(), Overlay::Copy).await?.map_err(cannot_copy)
    }

    async fn bring_to_host(&self, state: &mut SessionState, step: &Step) -> Result<(), EarlyEnd> {
        let Some(volume) = &state.in_volume else { return Ok(()) };
        let (container, supervisor) =
            self.runner.engine().await?.open_deploy(&volume.image, step, &volume.name).await?;
        let mut place = Workplace::in_container(container, supervisor);
        let tar = tempfile::NamedTempFile::new_in(self.root.path())?.into_temp_path();
        place.supervisor.pack(place.root.clone(), shared_folders(), &tar).await?.map_err(cannot_copy)?;
        let root = self.root.path().to_owned();
        blocking(move || archive::unpack(File::open(&tar)?, &root, &Overlay::Copy)).await?;
        state.in_volume = None;
        Ok(())
    }
}

fn shared_folders() -> Selection {
    Selection::Paths(vec![HOME.into(), WORK.into(), STORE.into()])
}

fn cannot_copy(why: String) -> EarlyEnd {
    EarlyEnd::CouldNotStart(format!("its files cannot be copied: {why}"))
}

/// Packs the files that variables name into a tar, and changes each such variable to its file's path below `folder`.
pub(super) fn pack_credentials(named: &mut NamedVariables, folder: &Path) -> io::Result<Vec<u8>> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, value) in named.always.iter_mut().chain(&mut named.setup_only) {
        let inside = Path::new(name).join(Path::new(value).file_name().unwrap_or_default());
        let files = match credentials_file(value) {
            Some(content) => vec![(inside.clone(), content)],
            None => credentials_folder(name, value)
                .into_iter()
                .map(|(file, content)| (inside.join(file), content))
                .collect(),
        };
        for (path, content) in &files {
            let mut header = tar::Header::new_gnu();
            header.set_mode(0o600);
            header.set_size(content.len() as u64);
            tar.append_data(&mut header, path, &content[..])?;
        }
        if !files.is_empty() {
            *value = folder.join(&inside).display().to_string();
        }
    }
    tar.into_inner()
}
