//! What all the steps of one job share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::{BoxFuture, OptionFuture, try_join_all};
use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use tokio::sync::OnceCell;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::archive::Files;
use super::cache_store::CacheStore;
use super::chores::{Chores, TemporaryFolder};
use super::docker::{self, Engine, ImageAccess, ImageRefusal};
use super::execution::Execution;
use super::exit::EarlyEnd;
use super::host::Sandboxes;
use super::output::{Console, Logs, Transcript};
use super::scratch::new_folder_in;
use super::variables::{self, NamedVariables};
use crate::config::{Config, Need, Registry, Step};
use crate::evidence::{Reason, Result, StepRecord};

const CLEAN_UP_WAIT: Duration = Duration::from_secs(120);
/// The wait after a cancel is short, because GitHub's runner kills a cancelled job after ten seconds.
const CANCELLED_CLEAN_UP_WAIT: Duration = Duration::from_secs(5);

/// What a [`Runner`] needs to know about the job and the machine.
pub struct RunnerOptions {
    pub console: Console,
    pub cancel: CancellationToken,
    /// A folder for working files, which the caller removes.
    pub scratch: PathBuf,
    /// Whether steps may run on the host. They may not in the container action, which cannot see the runner's
    /// toolchains.
    pub host_steps: bool,
    pub registries: BTreeMap<String, Registry>,
    pub cache_folder: Option<PathBuf>,
    /// Whether the repository is public, so that anyone can read its caches and artifacts.
    pub is_public: bool,
    /// Whether the checkout signs in to other repositories, and so may hold private files.
    pub has_private_checkout: bool,
    /// Whether an image is pulled again although the engine has it.
    pub renews_images: bool,
    /// Paths that a gate must never see: the handover, the runner's command files and our git repository.
    pub private: Vec<PathBuf>,
}

impl RunnerOptions {
    /// Returns the options for a command on someone's own machine, which has no cache and nothing private so far.
    pub fn local(console: &Console, cancel: &CancellationToken, scratch: &Path, config: &Config) -> Self {
        Self {
            console: console.clone(),
            cancel: cancel.clone(),
            scratch: scratch.join("steps"),
            host_steps: true,
            registries: config.registries.clone(),
            cache_folder: None,
            is_public: false,
            has_private_checkout: false,
            renews_images: false,
            private: Vec::new(),
        }
    }

    /// Returns every path that a sandboxed step is kept from, which includes the other steps' folders and caches,
    /// and the runner's registry logins.
    fn hidden_paths(&self) -> Vec<PathBuf> {
        let logins = docker::settings_folder();
        let hidden = self.private.iter().chain(&self.cache_folder).chain([&self.scratch]).chain(&logins);
        hidden.filter_map(|path| std::path::absolute(path).ok()).collect()
    }
}

/// Runs the steps of one job, and owns what they share: the console, the scratch folder and the Docker engine. Clones
/// share that state.
#[derive(Clone)]
pub struct Runner(Arc<RunnerState>);

struct RunnerState {
    options: RunnerOptions,
    engine: OnceCell<Engine>,
    sandboxes: Sandboxes,
    chores: Chores,
}

impl Runner {
    pub fn new(options: RunnerOptions) -> Self {
        // Keeps /proc/PID/environ and our memory from steps of the same user, with or without Landlock.
        let _ = set_dumpable_behavior(DumpableBehavior::NotDumpable);
        let chores = Chores::default();
        let sandboxes =
            Sandboxes::new(options.scratch.clone(), options.hidden_paths(), options.console.clone(), chores.clone());
        let runner = Self(Arc::new(RunnerState { options, engine: OnceCell::new(), sandboxes, chores }));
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

    /// Tells whether anyone can read the repository's caches and artifacts.
    pub fn is_public(&self) -> bool {
        self.options().is_public
    }

    /// Tells whether the cache of a step with these `setup_secrets` could show private files to anyone.
    pub(super) fn would_expose_cache(&self, setup_secrets: &[String]) -> bool {
        self.is_public() && (self.options().has_private_checkout || !setup_secrets.is_empty())
    }

    /// Fails in the container action.
    pub(super) fn require_host(&self) -> Result<(), EarlyEnd> {
        if self.host_steps() {
            return Ok(());
        }
        Err(EarlyEnd::CouldNotStart("the container action runs no step on the host; give it an `image`".into()))
    }

    /// Tells whether a gate or build on the host is kept from this machine's files and from the network.
    pub async fn isolates_host_steps(&self) -> bool {
        self.host_steps() && self.sandboxes().have_namespaces().await
    }

    /// Unpacks the commit for a gate or build on the host whose turn is yet to come. If that fails, the step tries again
    /// and reports why.
    pub async fn unpack_ahead(&self, id: &Need, files: &Files) {
        if let Some(tar) = files.layers.first().filter(|_| self.host_steps()) {
            let _ = self.sandboxes().unpack_ahead(id, tar).await;
        }
    }

    /// Starts to remove the files that the gates on the host have shared.
    pub async fn end_gates(&self) {
        self.sandboxes().drop_shared_copies().await;
    }

    pub(super) fn options(&self) -> &RunnerOptions {
        &self.0.options
    }

    /// Checks that the step's secrets are set, and masks them from now on.
    pub fn check_variables(&self, step: &Step) -> Result<()> {
        NamedVariables::read(self.console(), step).map(drop)
    }

    /// Returns a variable of the job, and masks it from now on. If it names a file, the file's content is masked too.
    pub fn secret(&self, name: &str) -> Result<String> {
        variables::read_secret(self.console(), name)
    }

    /// Returns a variable of the job that is no secret.
    pub fn var(&self, name: &str) -> Option<String> {
        variables::read_variable(name)
    }

    /// Pulls the image if the engine lacks it. Returns `repository@sha256:…`, or the id of a purely local image.
    pub fn pin_image<'a>(&'a self, image: &'a str) -> BoxFuture<'a, Result<String>> {
        Box::pin(async move { self.unless_cancelled(async { Ok(self.engine().await?.image(image).await?.pin) }).await })
    }

    /// Returns why a step that no merged file defines may not run in this image, if it may not.
    pub async fn admit_image(&self, image: &str, access: &ImageAccess) -> Result<Option<ImageRefusal>> {
        self.unless_cancelled(async { self.engine().await?.admit_step_image(image, access).await }).await
    }

    /// Returns where a gate or build saves its caches, if this job keeps any.
    pub fn cache_store(&self, owner: &Need) -> Option<CacheStore> {
        CacheStore::of(self.options().cache_folder.as_ref()?, owner)
    }

    /// Makes each image name stand for exactly its pin from now on.
    pub fn use_pins<'a>(&'a self, pins: &'a BTreeMap<String, String>) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let uses =
                pins.iter().map(async |(image, pin)| self.engine().await?.use_pin(image, pin, self.scratch()).await);
            self.unless_cancelled(try_join_all(uses.collect::<Vec<_>>())).await.map(drop)
        })
    }

    /// Returns the pin of every image that has been used so far, by name.
    pub fn pins(&self) -> BTreeMap<String, String> {
        self.0.engine.get().map(Engine::pins).unwrap_or_default()
    }

    /// Checks that Docker is there, that the archive holds the image, and that the registry's password is set.
    pub fn check_push<'a>(
        &'a self,
        archive: &'a Path,
        image_id: &'a str,
        repository: &'a str,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            self.unless_cancelled(async { self.engine().await?.check_push(archive, image_id, repository).await }).await
        })
    }

    /// Loads the saved image and pushes it. Returns its digest in the registry.
    pub fn push_image<'a>(
        &'a self,
        archive: &'a Path,
        image_id: &'a str,
        repository: &'a str,
        deadline: Instant,
    ) -> BoxFuture<'a, Result<String>> {
        Box::pin(async move {
            let push = async { self.engine().await?.push(archive, image_id, repository).await };
            let pushed = tokio::time::timeout_at(deadline.into(), self.unless_cancelled(push)).await;
            pushed.unwrap_or_else(|_| {
                Err(Reason::DeployTimedOut.because(format!("The push to {repository} ran past its deadline.")))
            })
        })
    }

    /// Removes the containers, networks, volumes and images that we made.
    pub fn clean_up(&self) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            let cleaning = async {
                self.cancel().run_until_cancelled(self.0.chores.finish()).await;
                OptionFuture::from(self.0.engine.get().map(Engine::clean_up)).await;
            };
            let giving_up = async {
                self.cancel().run_until_cancelled(sleep(CLEAN_UP_WAIT)).await;
                sleep(CANCELLED_CLEAN_UP_WAIT).await;
            };
            tokio::select! { () = cleaning => {}, () = giving_up => {} }
        })
    }

    /// Connects on first use, so that a configuration without images needs no Docker.
    pub(super) fn engine(&self) -> BoxFuture<'_, Result<&Engine>> {
        let RunnerOptions { registries, renews_images, console, .. } = self.options();
        Box::pin(self.0.engine.get_or_try_init(|| Engine::connect(registries, *renews_images, console)))
    }

    /// Starts the clock and the log for one run of a step. A quiet run prints nothing.
    pub(super) fn begin(&self, logs: &Logs, record: StepRecord, timeout_seconds: u64, quiet: bool) -> Execution {
        let transcript = Transcript::new(self.console(), logs, &record.name, quiet);
        Execution::new(transcript, self.cancel().clone(), record, timeout_seconds)
    }

    /// Makes a new, empty folder in the scratch folder.
    pub(super) fn new_folder(&self) -> std::io::Result<PathBuf> {
        new_folder_in(self.scratch())
    }

    /// As [`Self::new_folder`], for one that need not last until the job ends.
    pub fn temporary_folder(&self) -> std::io::Result<TemporaryFolder> {
        Ok(self.0.chores.adopt(self.new_folder()?))
    }

    pub(super) fn sandboxes(&self) -> &Sandboxes {
        &self.0.sandboxes
    }

    /// Runs tidying in the background, so that the next step need not wait for it.
    pub(super) fn chore(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.0.chores.start(work);
    }

    async fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let ended = self.cancel().run_until_cancelled(work).await;
        ended.unwrap_or_else(|| Err(Reason::Cancelled.because("The job was cancelled. Re-run all jobs.")))
    }
}
