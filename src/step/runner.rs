//! What all the steps of one job share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::{OptionFuture, try_join_all};
use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use tokio::sync::OnceCell;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::docker::Engine;
use super::variables::{Named, credentials_file};
use super::{Console, archive};
use crate::config::{Registry, Step};
use crate::evidence::{Reason, Result};

const CLEAN_UP_WAIT: Duration = Duration::from_secs(120);
/// The runner kills a cancelled job after ten seconds.
const CANCELLED_CLEAN_UP_WAIT: Duration = Duration::from_secs(5);

pub struct RunnerOptions {
    pub console: Console,
    pub cancel: CancellationToken,
    /// A folder of ours, which the caller removes.
    pub scratch: PathBuf,
    /// False in the container action, which cannot see the runner's toolchains.
    pub host_steps: bool,
    pub registries: BTreeMap<String, Registry>,
    pub cache_folder: Option<PathBuf>,
    /// Never visible to a gate: the handover, the runner's command files, our git repository.
    pub private: Vec<PathBuf>,
}

#[derive(Clone)]
pub struct Runner(Arc<Shared>);

struct Shared {
    options: RunnerOptions,
    engine: OnceCell<Engine>,
    chores: TaskTracker,
}

impl Runner {
    pub fn new(options: RunnerOptions) -> Self {
        // Keeps /proc/PID/environ and our memory from steps of the same user, with or without Landlock.
        let _ = set_dumpable_behavior(DumpableBehavior::NotDumpable);
        let runner = Self(Arc::new(Shared { options, engine: OnceCell::new(), chores: TaskTracker::new() }));
        for password in runner.options().registries.values().filter_map(|known| runner.var(&known.password_secret)) {
            runner.console().mask(&password);
        }
        runner
    }

    pub fn console(&self) -> &Console {
        &self.options().console
    }

    pub fn cancel(&self) -> &CancellationToken {
        &self.options().cancel
    }

    pub fn scratch(&self) -> &Path {
        &self.options().scratch
    }

    pub fn host_steps(&self) -> bool {
        self.options().host_steps
    }

    pub(super) fn options(&self) -> &RunnerOptions {
        &self.0.options
    }

    /// Checks that the step's secrets are set, and masks them from now on.
    pub fn check_variables(&self, step: &Step) -> Result<()> {
        Named::read(self, step).map(drop)
    }

    /// A variable of the job, masked from now on. If it names a file, so is the file's content.
    pub fn secret(&self, name: &str) -> Result<String> {
        let value = self.var(name).filter(|value| !value.trim().is_empty()).ok_or_else(|| {
            Reason::SecretMissing.because(format!(
                "The secret {name} is not set, or is empty. Store it in GitHub, and pass it under the action step's \
                 `env` in the workflow."
            ))
        })?;
        self.console().mask(&value);
        if let Some(content) = credentials_file(&value) {
            self.console().mask(&String::from_utf8_lossy(&content));
        }
        Ok(value)
    }

    pub fn var(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }

    /// Pulls the image if the engine lacks it. Returns `repository@sha256:…`, or the id of a purely local image.
    pub async fn pin_image(&self, image: &str) -> Result<String> {
        self.unless_cancelled(async { Ok(self.engine().await?.image(image).await?.pin) }).await
    }

    /// From now on each image stands for exactly its pin.
    pub async fn use_pins(&self, pins: &BTreeMap<String, String>) -> Result<()> {
        let uses = pins.iter().map(async |(image, pin)| self.engine().await?.use_pin(image, pin).await);
        self.unless_cancelled(try_join_all(uses.collect::<Vec<_>>())).await.map(drop)
    }

    /// Every image that has been pinned so far.
    pub fn pins(&self) -> BTreeMap<String, String> {
        self.0.engine.get().map(Engine::pins).unwrap_or_default()
    }

    /// Checks that Docker is there, and that the password of the repository's registry is set.
    pub async fn check_push(&self, repository: &str) -> Result<()> {
        self.unless_cancelled(async { self.engine().await?.check_push(repository) }).await
    }

    /// Loads the saved image and pushes it. Returns its digest in the registry.
    pub async fn push_image(
        &self,
        archive: &Path,
        image_id: &str,
        repository: &str,
        deadline: Instant,
    ) -> Result<String> {
        let push = async { self.engine().await?.push(archive, image_id, repository).await };
        let pushed = tokio::time::timeout_at(deadline.into(), self.unless_cancelled(push)).await;
        pushed.unwrap_or_else(|_| {
            Err(Reason::DeployTimedOut.because(format!("The push to {repository} ran past its deadline.")))
        })
    }

    /// Removes the containers, networks, volumes and images that we made.
    pub async fn clean_up(&self) {
        self.0.chores.close();
        let cleaning = async {
            self.cancel().run_until_cancelled(self.0.chores.wait()).await;
            OptionFuture::from(self.0.engine.get().map(Engine::clean_up)).await;
        };
        let patience = async {
            self.cancel().run_until_cancelled(sleep(CLEAN_UP_WAIT)).await;
            sleep(CANCELLED_CLEAN_UP_WAIT).await;
        };
        tokio::select! { () = cleaning => {}, () = patience => {} }
    }

    /// Connects on first use, so that a configuration without images needs no Docker.
    pub(super) async fn engine(&self) -> Result<&Engine> {
        self.0.engine.get_or_try_init(|| Engine::connect(&self.options().registries)).await
    }

    /// A new, empty folder in the scratch folder.
    pub(super) fn new_folder(&self) -> std::io::Result<PathBuf> {
        std::fs::create_dir_all(self.scratch())?;
        tempfile::Builder::new().prefix("s").tempdir_in(self.scratch())?.keep().canonicalize()
    }

    /// Tidies up while the next step gets going.
    pub(super) fn chore(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.0.chores.spawn(work);
    }

    /// Removes a folder while the next step gets going.
    pub(super) fn discard(&self, folder: PathBuf) {
        self.0.chores.spawn_blocking(move || archive::remove(&folder));
    }

    async fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let ended = self.cancel().run_until_cancelled(work).await;
        ended.unwrap_or_else(|| Err(Reason::Cancelled.because("The job was told to stop.")))
    }
}
