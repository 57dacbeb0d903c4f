//! Gates and builds: a pull request's code, in a fresh copy of its files, kept away from everything of ours.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::archive::{Overlay, Selection};
use super::cache::Cache;
use super::docker::Services;
use super::execution::{Execution, Stop};
use super::place::{Place, Purpose, WORK};
use super::variables::{Commands, Named};
use super::wire::{Exit, Order};
use super::{Files, Logs, Runner, Values, blocking, host};
use crate::config::{Need, Service, Step};
use crate::evidence::{Result, StepRecord};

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

        let work = place.root.join(WORK);
        let unpacking = |why| Stop::CouldNotStart(format!("its files cannot be unpacked: {why}"));
        let order = Order::Unpack { archive: source, into: work.clone(), overlay: Overlay::Layer };
        place.link.ask(&order).await?.map_err(unpacking)?;
        for layer in job.files.layers.iter().skip(1) {
            let tar = tokio::fs::File::open(layer).await?;
            place.link.unpack(tar, work.clone(), Overlay::Layer).await?.map_err(unpacking)?;
        }
        let store = runner.options().cache_folder.as_ref().map(|folder| folder.join(job.id.to_string()));
        let caches: Vec<Cache> =
            store.iter().flat_map(|store| job.cache.iter().map(|folder| Cache::new(store, job.step, folder))).collect();
        for cache in &caches {
            cache.restore(&mut place.link, &place.root, &mut execution.transcript).await?;
        }
        place.hand_over_files().await?;

        let exit = place.run(job.step, commands, Purpose::Check, execution).await?;

        let selection = match job.collect {
            Collect::Reports(patterns) if !patterns.is_empty() => {
                Some(Selection::Matching { folder: job.step.workdir.clone(), patterns: patterns.to_vec() })
            }
            Collect::Outputs(paths) if exit == Exit::Code(0) => Some(Selection::Paths(paths.to_vec())),
            _ => None,
        };
        let mut collected = None;
        if let Some(selection) = selection {
            let tar = folder.join("collected.tar");
            match (place.link.pack(work, selection, &tar).await?, job.collect) {
                (Ok(()), _) => collected = Some(tar),
                (Err(why), Collect::Reports(_)) => execution.transcript.note(&format!("No test report: {why}")),
                (Err(why), Collect::Outputs(_)) => {
                    return Err(Stop::Failed(format!("its outputs cannot be kept: {why}")));
                }
            }
        }
        for cache in &caches {
            cache.save(&mut place.link, &place.root, &mut execution.transcript).await;
        }
        Ok((exit, collected))
    }

    /// Also returns the path of the source's tar, as the supervisor sees it.
    async fn open(
        &mut self,
        folder: &Path,
        commands: &Commands,
        execution: &mut Execution,
    ) -> Result<(Place, Option<PathBuf>), Stop> {
        let (runner, job) = (self.runner, self.job);
        let source = job.files.layers.first().ok_or_else(|| Stop::CouldNotStart("it was given no files".into()))?;
        let Some(image) = &job.step.image else {
            let sandbox = host::Sandbox::around(runner, folder, commands);
            execution.record.isolation = Some(sandbox.isolation(job.step));
            return Ok((host::open(runner, folder, Some(sandbox))?, Some(std::path::absolute(source)?)));
        };
        let engine = runner.engine().await?;
        let image = engine.image(image).await?;
        execution.record.image = Some(image.pin.clone());
        execution.record.isolation = Some(engine.isolation(job.step));
        let source = engine.share(source, &image).await?;
        self.services.start(engine, job, &mut execution.transcript).await?;
        Ok((engine.open_check(&image, job.step, self.services.network()).await?, Some(source)))
    }

    async fn close(self, execution: &mut Execution) {
        if let Some(place) = self.place {
            place.close(execution).await;
        }
        self.services.stop();
        if let Some(folder) = self.folder {
            self.runner.discard(folder);
        }
    }
}
