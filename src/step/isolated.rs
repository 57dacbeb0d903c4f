//! Gates and builds: a pull request's code, in a fresh copy of its files, kept away from everything of ours.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::archive::{Overlay, Selection};
use super::cache::Cache;
use super::docker::Services;
use super::execution::{Execution, Stop};
use super::output::Transcript;
use super::place::{Place, Purpose, WORK};
use super::variables::{Commands, Named};
use super::{Files, Logs, Runner, Values, host};
use crate::config::{Need, Service, Step};
use crate::evidence::{Result, StepRecord};
use crate::step::supervisor::protocol::{Exit, Order};
use crate::support::blocking;

pub struct Isolated<'a> {
    pub id: &'a Need,
    pub step: &'a Step,
    pub values: &'a Values,
    pub files: &'a Files,
    pub logs: &'a Logs,
    pub cache: &'a [String],
    pub services: &'a BTreeMap<String, Service>,
    pub skip_exit_codes: &'a [i64],
    pub collect: Collect<'a>,
}

/// What is taken out of the step's folder, as a tar that is not to be trusted.
#[derive(Clone, Copy)]
pub enum Collect<'a> {
    /// Files that match, from the step's `workdir`, however `argv` exits.
    Reports(&'a [String]),
    /// These paths, from the root, if `argv` exits 0.
    Outputs(&'a [String]),
}

impl Runner {
    /// Runs the step, and has `read` make sense of what was collected. An error from `read` fails the step.
    /// An error from this is the machine's, never the step's.
    pub async fn run_isolated<T: Send + 'static>(
        &self,
        job: Isolated<'_>,
        read: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> Result<(StepRecord, Option<T>)> {
        let record =
            StepRecord { image: job.step.image.clone(), ..StepRecord::not_run(job.id.name(), job.step.argv.to_vec()) };
        let mut execution = Execution::new(self, job.logs, record, job.step.timeout_seconds, false);
        let mut run = Run { runner: self, job: &job, folder: None, place: None, services: Services::default() };
        let mut found = None;
        let cut_off = execution.cut_off();
        let work = async {
            let (exit, collected) = run.carry_out(&mut execution).await?;
            if let Some(tar) = collected {
                found = Some(blocking(move || read(&tar)).await.map_err(|why| Stop::Failed(why.to_string()))?);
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
    async fn lay_files(&self, place: &mut Place, source: &Path) -> Result<(), Stop> {
        let work = place.root.join(WORK);
        let order = Order::Unpack { archive: Some(source.into()), into: work.clone(), overlay: Overlay::Layer };
        place.link.ask(&order).await?.map_err(unpacking)?;
        for outputs in self.files.layers.iter().skip(1) {
            let tar = tokio::fs::File::open(outputs).await?;
            place.link.unpack(tar, work.clone(), Overlay::Layer).await?.map_err(unpacking)?;
        }
        Ok(())
    }

    /// Returns `tar` if there was something to collect into it.
    async fn collect(
        &self,
        place: &mut Place,
        exit: Exit,
        tar: PathBuf,
        transcript: &mut Transcript,
    ) -> Result<Option<PathBuf>, Stop> {
        let selection = match self.collect {
            Collect::Reports(patterns) if !patterns.is_empty() => {
                Selection::Matching { folder: self.step.workdir.clone(), patterns: patterns.to_vec() }
            }
            Collect::Outputs(paths) if exit == Exit::Code(0) => Selection::Paths(paths.to_vec()),
            _ => return Ok(None),
        };
        match (place.link.pack(place.root.join(WORK), selection, &tar).await?, self.collect) {
            (Ok(()), _) => Ok(Some(tar)),
            (Err(why), Collect::Outputs(_)) => Err(Stop::Failed(format!("its outputs cannot be kept: {why}"))),
            (Err(why), Collect::Reports(_)) => {
                transcript.note(&format!("No test report: {why}"));
                Ok(None)
            }
        }
    }
}

fn unpacking(why: String) -> Stop {
    Stop::CouldNotStart(format!("its files cannot be unpacked: {why}"))
}

/// Holds what must be given back even if the work is cut off.
struct Run<'a> {
    runner: &'a Runner,
    job: &'a Isolated<'a>,
    folder: Option<PathBuf>,
    place: Option<Place>,
    services: Services,
}

impl Run<'_> {
    async fn carry_out(&mut self, execution: &mut Execution) -> Result<(Exit, Option<PathBuf>), Stop> {
        let (runner, job) = (self.runner, self.job);
        let commands = Commands::new(job.step, job.values, Named::read(runner, job.step)?)?;
        execution.record.argv = commands.argv.clone();
        let folder = self.folder.insert(runner.new_folder()?).clone();
        let (place, source) = self.open(&folder, &commands, execution).await?;
        let place = self.place.insert(place);

        let cache_folder = runner.options().cache_folder.as_ref();
        let caches = cache_folder.map_or_else(Vec::new, |folder| Cache::all(folder, job.id, job.step, job.cache));
        job.lay_files(place, &source).await?;
        for cache in &caches {
            if !cache.restore(place, &mut execution.transcript).await? {
                // A bad cache costs only time. Saving replaces it.
                place.link.ask(&place.emptying()).await?.map_err(unpacking)?;
                job.lay_files(place, &source).await?;
                break;
            }
        }
        place.hand_over_files().await?;

        let exit = place.run(job.step, commands, Purpose::Check, execution).await?;

        let collected = job.collect(place, exit, folder.join("collected.tar"), &mut execution.transcript).await?;
        for cache in &caches {
            cache.save(place, &mut execution.transcript).await;
        }
        Ok((exit, collected))
    }

    /// Also returns the path of the source's tar, as the supervisor sees it.
    async fn open(
        &mut self,
        folder: &Path,
        commands: &Commands,
        execution: &mut Execution,
    ) -> Result<(Place, PathBuf), Stop> {
        let (runner, job) = (self.runner, self.job);
        let source = job.files.layers.first().ok_or_else(|| Stop::CouldNotStart("it was given no files".into()))?;
        let Some(image) = &job.step.image else {
            let sandbox = host::Sandbox::around(runner, folder, commands);
            execution.record.isolation = Some(sandbox.isolation(job.step));
            return Ok((host::open(runner, folder, Some(sandbox))?, std::path::absolute(source)?));
        };
        let engine = runner.engine().await?;
        let image = engine.image(image).await?;
        execution.record.image = Some(image.pin.clone());
        execution.record.isolation = Some(engine.isolation(job.step));
        let source = engine.share(source, &image).await?;
        self.services.start(engine, job, &mut execution.transcript).await?;
        Ok((engine.open_check(&image, job.step, self.services.network()).await?, source))
    }

    async fn close(self, execution: &mut Execution) {
        match self.place {
            // The engine removes volumes one at a time and starts no container meanwhile, so ours go back empty.
            Some(mut place) if place.container.is_some() && place.link.is_idle() => self.runner.chore(async move {
                let _ = place.link.ask(&place.emptying()).await;
            }),
            Some(place) => place.close(execution).await,
            None => {}
        }
        self.services.stop();
        if let Some(folder) = self.folder {
            self.runner.discard(folder);
        }
    }
}
