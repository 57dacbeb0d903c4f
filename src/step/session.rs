//! Deploy steps and probes: approved code, with the network, in one working folder and home.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::time::Instant;

use tokio::sync::Mutex;

use super::archive::{self, Overlay, Selection};
use super::docker::{CREDENTIALS, Image};
use super::execution::{Execution, Stop};
use super::place::{HOME, Place, Purpose, WORK};
use super::variables::{Commands, Named, credentials_file, credentials_folder};
use super::{Files, Logs, Runner, Values, host};
use crate::config::Step;
use crate::evidence::{Isolation, OrFail, Reason, Result, StepRecord};
use crate::step::supervisor::protocol::Exit;
use crate::support::blocking;

pub struct SessionStep<'a> {
    pub name: &'a str,
    pub step: &'a Step,
    pub values: &'a Values,
    /// Applies on top of the step's own timeout, and covers its preparation too.
    pub deadline: Option<Instant>,
    /// Prints nothing, and its log takes the place of that of the last quiet run of this name.
    pub quiet: bool,
}

pub struct Ran {
    pub record: StepRecord,
    /// Of `argv`, unmasked, up to 16 MiB.
    pub stdout: Vec<u8>,
    /// The same for both streams together.
    pub output: Vec<u8>,
    pub truncated: bool,
    /// False if it ended during its preparation or `setup`.
    pub reached_argv: bool,
}

pub struct Session {
    runner: Runner,
    logs: Logs,
    /// The parent of the working folder and home on the host.
    root: PathBuf,
    /// Steps take turns.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Set while the files are in a volume, with an image that can open it. They move only when a step needs them to.
    in_volume: Option<(String, Image)>,
    quiet_logs: HashMap<String, String>,
}

impl Runner {
    pub async fn session(&self, files: Files, logs: Logs) -> Result<Session> {
        let root = self.new_folder().or_fail(Reason::IoFailed, "cannot make a working folder")?;
        let work = root.join(WORK);
        blocking(move || files.unpack(&work)).await?;
        Ok(Session { runner: self.clone(), logs, root, state: Mutex::default() })
    }
}

impl Session {
    pub async fn run(&self, job: SessionStep<'_>) -> Ran {
        let mut state = self.state.lock().await;
        if job.quiet
            && let Some(earlier) = state.quiet_logs.remove(job.name)
        {
            let _ = fs::remove_file(self.logs.handover.join(earlier));
        }
        let record =
            StepRecord { image: job.step.image.clone(), ..StepRecord::not_run(job.name, job.step.argv.to_vec()) };
        let mut execution = Execution::new(&self.runner, &self.logs, record, job.step.timeout_seconds, job.quiet);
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
        let reached_argv = execution.transcript.captured.is_some();
        let captured = execution.transcript.captured.take().unwrap_or_default();
        let (record, _) = execution.finish(ended, &[]);
        if let Some(log) = record.log.as_ref().filter(|_| job.quiet) {
            state.quiet_logs.insert(job.name.into(), log.file.clone());
        }
        Ran { record, stdout: captured.stdout, output: captured.output, truncated: captured.truncated, reached_argv }
    }

    async fn carry_out(
        &self,
        job: &SessionStep<'_>,
        state: &mut State,
        place: &mut Option<Place>,
        execution: &mut Execution,
    ) -> Result<Exit, Stop> {
        let mut named = Named::read(&self.runner, job.step)?;
        let place = match &job.step.image {
            None => {
                self.bring_to_host(state, job.step).await?;
                let enforced = vec!["environment".into()];
                let not_enforced = if job.step.network { Vec::new() } else { vec!["network".into()] };
                execution.record.isolation = Some(Isolation { container: false, enforced, not_enforced });
                place.insert(host::open(&self.runner, &self.root, None)?)
            }
            Some(image) => {
                let engine = self.runner.engine().await?;
                let image = engine.image(image).await?;
                execution.record.image = Some(image.pin.clone());
                execution.record.isolation = Some(engine.isolation(job.step));
                let volume = state.in_volume.as_ref().map_or_else(|| engine.new_name(), |(volume, _)| volume.clone());
                let place = place.insert(engine.open_deploy(&image, job.step, &volume).await?);
                if state.in_volume.is_none() {
                    self.send_files(place).await?;
                    state.in_volume = Some((volume, image));
                }
                let credentials = pack_credentials(&mut named)?;
                place.link.unpack(&credentials[..], CREDENTIALS.into(), Overlay::Layer).await?.map_err(moving)?;
                place.hand_over_files().await?;
                place
            }
        };
        let commands = Commands::new(job.step, job.values, named)?;
        execution.record.argv = commands.argv.clone();
        place.run(job.step, commands, Purpose::Deploy, execution).await
    }

    async fn send_files(&self, place: &mut Place) -> Result<(), Stop> {
        let tar = tempfile::NamedTempFile::new_in(&self.root)?;
        let (root, out) = (self.root.clone(), tar.reopen()?);
        blocking(move || archive::pack(&root, &shared_folders(), BufWriter::new(out))).await?;
        let tar = tokio::fs::File::from_std(tar.into_file());
        place.link.unpack(tar, place.root.clone(), Overlay::Copy).await?.map_err(moving)
    }

    async fn bring_to_host(&self, state: &mut State, step: &Step) -> Result<(), Stop> {
        let Some((volume, image)) = &state.in_volume else { return Ok(()) };
        let mut place = self.runner.engine().await?.open_deploy(image, step, volume).await?;
        let tar = tempfile::NamedTempFile::new_in(&self.root)?.into_temp_path();
        place.link.pack(place.root.clone(), shared_folders(), &tar).await?.map_err(moving)?;
        let root = self.root.clone();
        blocking(move || archive::unpack(File::open(&tar)?, &root, &Overlay::Copy)).await?;
        state.in_volume = None;
        Ok(())
    }
}

fn shared_folders() -> Selection {
    Selection::Paths(vec![HOME.into(), WORK.into()])
}

fn moving(why: String) -> Stop {
    Stop::CouldNotStart(format!("its files cannot be copied: {why}"))
}

/// A tar of the files that variables name. Each such variable then holds its file's path in the container.
fn pack_credentials(named: &mut Named) -> std::io::Result<Vec<u8>> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, value) in named.always.iter_mut().chain(&mut named.setup_only) {
        let inside = Path::new(name).join(Path::new(value).file_name().unwrap_or_default());
        let files = match credentials_file(value) {
            Some(content) => vec![(inside.clone(), content)],
            None => credentials_folder(name, value).map(|(file, content)| (inside.join(file), content)).collect(),
        };
        for (path, content) in &files {
            let mut header = tar::Header::new_gnu();
            header.set_mode(0o600);
            header.set_size(content.len() as u64);
            tar.append_data(&mut header, path, &content[..])?;
        }
        if !files.is_empty() {
            *value = format!("{CREDENTIALS}/{}", inside.display());
        }
    }
    tar.into_inner()
}
