//! Gates and builds: a pull request's code, in a fresh copy of its files, kept away from everything of ours.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::archive::{Files, Overlay, Selection};
use super::cache::Cache;
use super::cache_store::CacheSource;
use super::chores::TemporaryFolder;
use super::docker::Services;
use super::execution::Execution;
use super::exit::{EarlyEnd, Exit};
use super::folders::{HOME, WORK};
use super::host;
use super::output::{Logs, Transcript};
use super::runner::Runner;
use super::session::pack_credentials;
use super::supervisor::protocol::Order;
use super::variables::{NamedVariables, StepCommands, Values};
use super::workplace::{Purpose, Workplace};
use crate::config::{Need, Service, Step};
use crate::evidence::{Result, StepRecord};
use crate::support::blocking;

/// A gate or build to run, with everything that it is given.
pub struct Isolated<'a> {
    pub id: &'a Need,
    pub step: &'a Step,
    pub values: &'a Values,
    pub files: &'a Files,
    pub logs: &'a Logs,
    pub cache: &'a [String],
    pub cache_source: &'a CacheSource,
    pub services: &'a BTreeMap<String, Service>,
    pub skip_exit_codes: &'a [i64],
    pub collect: Collect<'a>,
}

/// What is taken out of the step's folder afterwards. It arrives as a tar that must not be trusted.
#[derive(Clone, Copy)]
pub enum Collect<'a> {
    /// The files below the step's `workdir` that match these globs, however `argv` exits.
    Reports(&'a [String]),
    /// These paths from the repository's root, if `argv` exits 0.
    Outputs(&'a [String]),
    /// The standard output of a `changes` step's `argv` and, if that passes, a tar of the whole working folder.
    Changes { keep_files_in: Option<&'a Path> },
}

impl Runner {
    /// Runs the step, and passes the tar of what was collected to `read`. An error from `read` fails the step. This
    /// function itself fails only if the machine is to blame.
    pub async fn run_isolated<T: Send + 'static>(
        &self,
        job: Isolated<'_>,
        read: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> Result<(StepRecord, Option<T>)> {
        let record =
            StepRecord { image: job.step.image.clone(), ..StepRecord::not_run(job.id.name(), job.step.argv.to_vec()) };
        let mut execution = self.begin(job.logs, record, job.step.timeout_seconds, false);
        let mut run = IsolatedRun::new(self, &job);
        let mut found = None;
        let cut_off = execution.cut_off();
        let work = async {
            let (exit, collected) = run.carry_out(&mut execution).await?;
            if let Some(tar) = collected {
                found = Some(
                    blocking(move || read(&tar))
                        .await
                        .map_err(|error| EarlyEnd::unless_disk_full(error, EarlyEnd::Failed))?,
                );
            }
            Ok(exit)
        };
        let ended = tokio::select! { biased; stop = cut_off => Err(stop), ended = work => ended };
        run.close(&mut execution).await;
        match execution.finish(ended, job.skip_exit_codes) {
            (_, Some(fault)) => Err(fault),
            (record, None) => Ok((record, found)),
        }
    }
}

impl Isolated<'_> {
    /// Says whether `argv` exited with 0, or with another code that is no failure.
    pub(super) fn has_passed(&self, exit: Exit) -> bool {
        matches!(exit, Exit::Code(_)) && !self.has_failed(&Ok(exit))
    }

    /// Says whether `setup` or `argv` ran to its end and reported a failure.
    fn has_failed(&self, ended: &Result<Exit, EarlyEnd>) -> bool {
        match ended {
            Ok(Exit::Code(code)) => *code != 0 && !self.skip_exit_codes.contains(&i64::from(*code)),
            Err(EarlyEnd::SetupFailed(..)) => true,
            _ => false,
        }
    }

    async fn lay_files(&self, place: &mut Workplace, commit: &CommitFiles) -> Result<(), EarlyEnd> {
        let work = place.root.join(WORK);
        if let CommitFiles::InTar(tar) = commit {
            let order = Order::Unpack { archive: Some(tar.clone()), into: work.clone(), overlay: Overlay::Layer };
            place.supervisor.ask(&order).await?.map_err(EarlyEnd::cannot_unpack)?;
        }
        let layers_laid = if *commit == CommitFiles::ToSend { 0 } else { 1 };
        for layer in self.files.layers.iter().skip(layers_laid) {
            let tar = tokio::fs::File::open(layer).await?;
            place.supervisor.unpack(tar, work.clone(), Overlay::Layer).await?.map_err(EarlyEnd::cannot_unpack)?;
        }
        Ok(())
    }

    /// Returns `tar` if there was something to collect into it.
    async fn collect(
        &self,
        place: &mut Workplace,
        exit: Exit,
        tar: PathBuf,
        transcript: &mut Transcript,
    ) -> Result<Option<PathBuf>, EarlyEnd> {
        let selection = match self.collect {
            Collect::Reports(patterns) if !patterns.is_empty() => {
                Selection::Matching { folder: self.step.workdir.clone(), patterns: patterns.to_vec() }
            }
            Collect::Outputs(paths) if exit == Exit::Code(0) => Selection::Paths(paths.to_vec()),
            Collect::Changes { keep_files_in: Some(kept) } if self.has_passed(exit) => {
                let packed =
                    place.supervisor.pack(place.root.clone(), Selection::Paths(vec![WORK.into()]), kept).await?;
                return packed
                    .map(|()| None)
                    .map_err(|why| EarlyEnd::Failed(format!("its files cannot be kept: {why}")));
            }
            _ => return Ok(None),
        };
        match (place.supervisor.pack(place.root.join(WORK), selection, &tar).await?, self.collect) {
            (Ok(()), _) => Ok(Some(tar)),
            (Err(why), Collect::Outputs(_)) => Err(EarlyEnd::Failed(format!("its outputs cannot be kept: {why}"))),
            (Err(why), _) => {
                transcript.note(&format!("No test report: {why}"));
                Ok(None)
            }
        }
    }
}

/// Where the commit's files are when a step's supervisor has started.
#[derive(PartialEq, Eq)]
enum CommitFiles {
    /// They are in the working folder already.
    InPlace,
    /// They are in a tar that the supervisor can open at this path.
    InTar(PathBuf),
    /// They are out of the supervisor's reach.
    ToSend,
}

/// The folder, supervisor and services of one run. They are kept outside the work itself, so that they are given back
/// even if that work is cut off.
pub(super) struct IsolatedRun<'a> {
    runner: &'a Runner,
    job: &'a Isolated<'a>,
    folder: Option<TemporaryFolder>,
    place: Option<Workplace>,
    services: Services,
}

impl<'a> IsolatedRun<'a> {
    pub(super) fn new(runner: &'a Runner, job: &'a Isolated<'a>) -> Self {
        Self { runner, job, folder: None, place: None, services: Services::default() }
    }

    pub(super) async fn carry_out(&mut self, execution: &mut Execution) -> Result<(Exit, Option<PathBuf>), EarlyEnd> {
        let Self { runner, job, .. } = *self;
        let mut commands = StepCommands::new(job.step, job.values, NamedVariables::read(runner.console(), job.step)?)?;
        execution.record.argv = commands.argv.clone();
        let folder = if job.step.image.is_some() {
            runner.temporary_folder()?
        } else {
            runner.require_host()?;
            runner.sandboxes().new_folder().await?
        };
        let folder = self.folder.insert(folder).path().to_owned();
        let (place, mut commit) = self.open(&folder, &commands, execution).await?;
        let place = self.place.insert(place);

        let caches = runner.cache_store(job.id).map_or_else(Vec::new, |store| {
            job.cache.iter().map(|declared| Cache::new(&store, job.cache_source, job.step, declared)).collect()
        });
        job.lay_files(place, &commit).await?;
        for cache in &caches {
            if !cache.restore(place, &mut execution.transcript).await? {
                // The step starts again from clean folders, so a damaged cache costs only time. Saving replaces it.
                place.empty().await?.map_err(EarlyEnd::cannot_unpack)?;
                if commit == CommitFiles::InPlace {
                    commit = CommitFiles::ToSend;
                }
                job.lay_files(place, &commit).await?;
                break;
            }
        }
        let purpose = if matches!(job.collect, Collect::Changes { .. }) { Purpose::Changes } else { Purpose::Check };
        if purpose == Purpose::Changes {
            // The files that its variables name are outside the sandbox, so the step gets copies of them.
            let mut named = NamedVariables::read(runner.console(), job.step)?;
            let copies = place.root.join(HOME).join(".credentials");
            let tar = pack_credentials(&mut named, &copies)?;
            place.supervisor.unpack(&tar[..], copies, Overlay::Layer).await?.map_err(EarlyEnd::cannot_unpack)?;
            commands = StepCommands::new(job.step, job.values, named)?;
        }
        place.hand_over_files().await?;
        place.register_home().await?;

        let ended = place.run(job.step, commands, purpose, execution).await;
        if job.has_failed(&ended) {
            // The order fails only on a full disk, which is then to blame and not the step.
            let _ = place.supervisor.ask(&Order::RequireRoom(place.root.join(WORK))).await?;
        }
        let exit = ended?;

        let collected = job.collect(place, exit, folder.join("collected.tar"), &mut execution.transcript).await?;
        let would_publish_packages = runner.would_expose_cache(&job.step.setup_secrets);
        for cache in &caches {
            if would_publish_packages {
                cache.withhold(&mut execution.transcript);
            } else {
                cache.save(place, &mut execution.transcript).await;
            }
        }
        Ok((exit, collected))
    }

    /// Starts the supervisor and any services.
    async fn open(
        &mut self,
        folder: &Path,
        commands: &StepCommands,
        execution: &mut Execution,
    ) -> Result<(Workplace, CommitFiles), EarlyEnd> {
        let Self { runner, job, .. } = *self;
        let source = job.files.layers.first().ok_or_else(|| EarlyEnd::CouldNotStart("it was given no files".into()))?;
        let Some(image) = &job.step.image else {
            let open = runner.sandboxes().open(job.id, folder, commands, source).await?;
            execution.record.isolation = Some(host::isolation(&open.sandbox, job.step));
            let commit = if open.has_commit { CommitFiles::InPlace } else { CommitFiles::ToSend };
            return Ok((Workplace::in_sandbox(runner, folder, open), commit));
        };
        let engine = runner.engine().await?;
        let image = engine.image(image).await?;
        execution.record.image = Some(image.pin.clone());
        execution.record.isolation = Some(engine.isolation(job.step));
        let source = engine.share(source, &image).await?;
        self.services.start(engine, job.services, job.step.timeout_seconds, &mut execution.transcript).await?;
        let (container, supervisor) = engine.open_check(&image, job.step, self.services.network()).await?;
        Ok((Workplace::in_container(container, supervisor), CommitFiles::InTar(source)))
    }

    pub(super) async fn close(self, execution: &mut Execution) {
        match self.place {
            // The engine starts no container while it removes a volume, so emptying the volume first keeps that short.
            Some(mut place) if place.is_container() && place.supervisor.is_idle() => self.runner.chore(async move {
                let _ = place.empty().await;
            }),
            Some(place) => place.close(execution).await,
            None => {}
        }
        self.services.stop();
    }
}
