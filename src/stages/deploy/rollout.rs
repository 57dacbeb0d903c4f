//! One release's files and values, and the running of deploy steps on them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tempfile::{TempDir, TempPath};

use super::capture::capture;
use super::{Candidate, FILE_WORK_SECONDS, Limit, Tree, directory};
use crate::config::{DeployAction, DeployStep, Environment, Step, template};
use crate::evidence::{BuildOutput, Failure, OrFail, Reason, Result, StepRecord, StepStatus};
use crate::repo::Repo;
use crate::step::{Files, Logs, Runner, Session, SessionStep, Values};

/// What every release to one environment shares.
pub(super) struct Site {
    pub(super) runner: Runner,
    pub(super) repo: Repo,
    pub(super) environment: String,
}

impl Site {
    /// The commit's files, as a tar that lasts as long as its last holder.
    pub(super) async fn export(&self, commit: &str) -> Result<Arc<TempPath>> {
        let scratch = self.runner.scratch();
        let tar = std::fs::create_dir_all(scratch).and_then(|()| tempfile::NamedTempFile::new_in(scratch));
        let tar = tar.or_fail(Reason::IoFailed, "Cannot make a scratch file")?.into_temp_path();
        let (repo, commit) = (self.repo.clone(), commit.to_owned());
        blocking(&self.runner, move || repo.export(&commit, &tar).map(|()| Arc::new(tar))).await
    }
}

/// How far a list of steps got.
#[derive(Default)]
pub(super) struct Progress {
    /// One for every step.
    pub(super) records: Vec<StepRecord>,
    pub(super) failure: Option<Failure>,
    /// For each step that was tried: the values when it ended, which its `undo` gets.
    values: Vec<Values>,
    /// The steps that ended before their own command ran. An `undo` would take back the release before.
    pub(super) unreached: Vec<usize>,
}

impl Progress {
    /// The steps that may have changed the target, by position.
    pub(super) fn started(&self) -> impl DoubleEndedIterator<Item = (usize, &Values)> {
        let has_started =
            |record: &StepRecord| !matches!(record.status, StepStatus::NotRun | StepStatus::CouldNotStart);
        self.values.iter().enumerate().filter(move |(index, _)| has_started(&self.records[*index]))
    }
}

pub(super) struct Rollout {
    pub(super) runner: Runner,
    pub(super) target: Environment,
    pub(super) candidate: Candidate,
    pub(super) session: Session,
    pub(super) values: Values,
    /// By `from`. They are hashed before any step runs, from a copy that is not the steps' working folder.
    approved: BTreeMap<String, Arc<Tree>>,
    _scratch: (Arc<TempPath>, TempDir),
}

impl Rollout {
    pub(super) async fn open(
        site: &Site,
        candidate: &Candidate,
        source: Arc<TempPath>,
        target: Environment,
        logs: Logs,
    ) -> Result<Self> {
        let runner = site.runner.clone();
        let outputs = candidate.builds.iter().filter_map(|build| build.output.as_ref());
        let archives = outputs.filter(|output| output.image_id.is_none()).map(|output| &output.archive.file);
        let layers = [source.to_path_buf()].into_iter().chain(archives.map(|file| candidate.handover.join(file)));
        let layers: Vec<PathBuf> = layers.collect();
        let mut folders: BTreeSet<String> =
            target.verify.values().flatten().filter_map(|probe| probe.from.clone()).collect();
        for deploy in &target.deploy {
            match &deploy.action {
                DeployAction::Directory { from, .. } => drop(folders.insert(from.clone())),
                DeployAction::Push { from, .. } => drop(image(candidate, from)?),
                DeployAction::Run { .. } => {}
            }
        }
        let copy = TempDir::new_in(runner.scratch()).or_fail(Reason::IoFailed, "Cannot make a scratch folder")?;
        let limit = Limit::new(Instant::now() + Duration::from_secs(FILE_WORK_SECONDS), runner.cancel().clone());
        let (files, root) = (Files { layers: layers.clone() }, copy.path().to_owned());
        let approved = blocking(&runner, move || read_approved(&files, &root, folders, &limit));
        let (approved, session) = tokio::join!(approved, runner.session(Files { layers }, logs));
        let values = [
            (template::COMMIT, candidate.commit.clone()),
            (template::DIGEST, candidate.digest.clone()),
            (template::PULL_REQUEST, candidate.pull_request.map(|number| number.to_string()).unwrap_or_default()),
            (template::ENVIRONMENT, site.environment.clone()),
        ];
        let mut rollout = Self {
            runner,
            target,
            candidate: candidate.clone(),
            approved: approved?,
            session: session?,
            values: values.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
            _scratch: (source, copy),
        };
        rollout.offer_url();
        Ok(rollout)
    }

    pub(super) fn approved(&self, from: &str) -> Result<&Arc<Tree>, String> {
        self.approved.get(from).ok_or_else(|| format!("the release has no folder `{from}`"))
    }

    pub(super) fn expand(&self, text: &str) -> Result<String, String> {
        template::expand(text, |name| self.values.get(name)).map_err(|name| format!("`$({name})` has no value"))
    }

    /// The environment's URL, masked, once it has a value.
    pub(super) fn url(&self) -> Option<String> {
        self.values.get(template::URL).map(|url| self.runner.console().masked(url))
    }

    /// Takes over the values that this release's own steps did not set.
    pub(super) fn borrow_values(&mut self, other: &Values) {
        for (name, value) in other.iter().filter(|(name, _)| !name.starts_with(template::IMAGE)) {
            self.values.entry(name.clone()).or_insert_with(|| value.clone());
        }
        self.offer_url();
    }

    /// Runs the steps in order, up to the first that fails.
    pub(super) async fn run(&mut self, steps: &[DeployStep], limit: &Limit) -> Progress {
        let mut progress = Progress::default();
        for deploy in steps {
            if progress.failure.is_none() && limit.is_over() {
                progress.failure = Some(stopped(limit, &format!("The deploy stopped before `{}`", deploy.name)));
            }
            if progress.failure.is_some() {
                progress.records.push(self.not_run(deploy));
                continue;
            }
            let (record, failure) = match &deploy.action {
                DeployAction::Run { step, capture, .. } => {
                    let (record, failure, reached_argv) = self.run_command(&deploy.name, step, capture, limit).await;
                    progress.unreached.extend((!reached_argv).then_some(progress.records.len()));
                    (record, failure)
                }
                DeployAction::Push { repository, from, timeout_seconds } => {
                    let (begun, limit) = (self.begin(deploy), limit.within(*timeout_seconds));
                    let done = self.push(repository, from, &limit).await;
                    self.end(begun, done, &limit)
                }
                DeployAction::Directory { path, from, keep } => {
                    let (begun, limit) = (self.begin(deploy), limit.within(FILE_WORK_SECONDS));
                    let done = self.switch_directory(path, from, *keep, &limit).await;
                    self.end(begun, done, &limit)
                }
            };
            self.offer_url();
            progress.records.push(record);
            progress.values.push(self.values.clone());
            progress.failure = failure;
        }
        progress
    }

    /// The record of steps of which none may run.
    pub(super) fn skip(&self, steps: &[DeployStep], failure: Failure) -> Progress {
        let records = steps.iter().map(|deploy| self.not_run(deploy)).collect();
        Progress { records, failure: Some(failure), ..Progress::default() }
    }

    fn offer_url(&mut self) {
        if let Some(url) = self.target.url.as_ref().and_then(|url| self.expand(url).ok()) {
            self.values.insert(template::URL.into(), url);
        }
    }

    fn not_run(&self, deploy: &DeployStep) -> StepRecord {
        let argv = match &deploy.action {
            DeployAction::Run { step, .. } => step.argv.to_vec(),
            DeployAction::Push { repository, from, .. } => vec!["push".into(), from.clone(), repository.clone()],
            DeployAction::Directory { path, from, .. } => vec!["directory".into(), from.clone(), path.clone()],
        };
        let shown = argv.into_iter().map(|word| self.runner.console().masked(&self.expand(&word).unwrap_or(word)));
        let image = deploy.step().and_then(|step| step.image.clone());
        StepRecord { image, ..StepRecord::not_run(&deploy.name, shown.collect()) }
    }

    async fn run_command(
        &mut self,
        name: &str,
        step: &Step,
        captures: &BTreeMap<String, String>,
        limit: &Limit,
    ) -> (StepRecord, Option<Failure>, bool) {
        let job = SessionStep { name, step, values: &self.values, deadline: Some(limit.deadline), quiet: false };
        let ran = self.session.run(job).await;
        let (mut failure, mut record) = (failure_of(&ran.record), ran.record);
        // A step that failed halfway may still have named what its `undo` must remove.
        for (key, pattern) in captures {
            match capture(pattern, &[&ran.stdout, &ran.output], |text| self.runner.console().masked(text)) {
                Ok(value) => drop(self.values.insert(key.clone(), value)),
                Err(cause) if failure.is_none() => {
                    let cut = if ran.truncated { " Its output was too long to keep whole." } else { "" };
                    let detail = format!("The value to capture as `{key}` {cause}.{cut}");
                    let message = format!("`{name}` ran, but did not hand on a value. {detail} Correct its `capture`.");
                    (record.status, record.detail) = (StepStatus::Failed, Some(detail));
                    failure = Some(Reason::CaptureMissing.because(message));
                }
                Err(_) => {}
            }
        }
        (record, failure, ran.reached_argv)
    }

    async fn push(&mut self, repository: &str, from: &str, limit: &Limit) -> Result<String, String> {
        let repository = self.expand(repository)?;
        let (output, image_id) = image(&self.candidate, from).map_err(|failure| failure.message)?;
        let archive = self.candidate.handover.join(&output.archive.file);
        let pushed = self.runner.push_image(&archive, image_id, &repository, limit.deadline).await;
        let digest = pushed.map_err(|failure| failure.message)?;
        let untagged = repository.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
        let reference = format!("{}@{digest}", untagged.map_or(repository.as_str(), |(name, _)| name));
        self.values.insert(template::IMAGE_DIGEST.into(), digest);
        self.values.insert(template::IMAGE.into(), reference.clone());
        self.values.insert(template::image_of(from), reference.clone());
        Ok(format!("pushed {reference}"))
    }

    async fn switch_directory(&self, path: &str, from: &str, keep: u32, limit: &Limit) -> Result<String, String> {
        let (path, tree) = (PathBuf::from(self.expand(path)?), self.approved(from)?.clone());
        let (digest, limit, console) = (self.candidate.digest.clone(), limit.clone(), self.runner.console().clone());
        let work = tokio::task::spawn_blocking(move || {
            let shown = path.display();
            let id = directory::switch(&path, &tree, &digest, &limit)
                .map_err(|error| format!("Cannot deploy to {shown}: {error}"))?;
            if let Err(error) = directory::prune(&path, &id, keep) {
                console.annotate("warning", &[], &format!("Cannot remove an old release from {shown}: {error}"));
            }
            Ok(format!("{shown}/current is now releases/{id}"))
        });
        work.await.map_err(|error| error.to_string())?
    }

    fn begin(&self, deploy: &DeployStep) -> (StepRecord, Instant) {
        (self.not_run(deploy), Instant::now())
    }

    /// Completes the record of a built-in step.
    fn end(
        &self,
        (mut record, start): (StepRecord, Instant),
        done: Result<String, String>,
        limit: &Limit,
    ) -> (StepRecord, Option<Failure>) {
        let console = self.runner.console();
        record.duration_ms = start.elapsed().as_millis() as u64;
        record.status = match &done {
            Ok(_) => StepStatus::Passed,
            Err(_) if limit.is_cancelled() => StepStatus::Interrupted,
            Err(_) if limit.is_over() => StepStatus::TimedOut,
            Err(_) => StepStatus::Failed,
        };
        let (Ok(what) | Err(what)) = &done;
        console.say(&format!("{}: {what}", record.name));
        record.detail = done.err().map(|cause| console.masked(&cause));
        let failure = failure_of(&record);
        (record, failure)
    }
}

fn failure_of(record: &StepRecord) -> Option<Failure> {
    let (reason, what, fix) = match record.status {
        StepStatus::Passed => return None,
        StepStatus::Interrupted => (Reason::Cancelled, "was interrupted", "Check the target, and re-run all jobs."),
        StepStatus::TimedOut => {
            (Reason::DeployTimedOut, "ran out of time", "Read its log, or raise `timeout_seconds`.")
        }
        StepStatus::CouldNotStart => (Reason::DeployFailed, "could not start", "Correct the step."),
        _ => (Reason::DeployFailed, "failed", "Read its log, fix the cause and re-run all jobs."),
    };
    let detail = record.detail.as_ref().map(|detail| format!(": {}", detail.trim_end_matches('.')));
    Some(reason.because(format!("The step `{}` {what}{}. {fix}", record.name, detail.unwrap_or_default())))
}

fn stopped(limit: &Limit, what: &str) -> Failure {
    match limit.is_cancelled() {
        true => Reason::Cancelled.because(format!("{what}, because the job was cancelled. Re-run all jobs.")),
        false => Reason::DeployTimedOut.because(format!("{what}, because its time was up. Re-run all jobs.")),
    }
}

fn image<'a>(candidate: &'a Candidate, build: &str) -> Result<(&'a BuildOutput, &'a str)> {
    let output = candidate.builds.iter().find(|result| result.step.name == build).and_then(|it| it.output.as_ref());
    output.and_then(|output| Some((output, output.image_id.as_deref()?))).ok_or_else(|| {
        Reason::ConfigInvalid.because(format!("This release has no image from the build `{build}` to push."))
    })
}

fn read_approved(
    files: &Files,
    root: &Path,
    folders: BTreeSet<String>,
    limit: &Limit,
) -> Result<BTreeMap<String, Arc<Tree>>> {
    if !folders.is_empty() {
        files.unpack(root)?;
    }
    let root = root.canonicalize().or_fail(Reason::IoFailed, "Cannot read the scratch folder")?;
    let read = |from: String| {
        let refuse = |cause: &str| {
            let fix = "Name a folder of the repository, or one of a build's `outputs`.";
            Reason::ConfigInvalid.because(format!("`from: {from}` {cause}. {fix}"))
        };
        // A link on the way could lead to any folder of the runner.
        let folder = root.join(&from).canonicalize().ok().filter(|path| path.starts_with(&root) && path.is_dir());
        let folder = folder.ok_or_else(|| refuse("is not a folder of this release"))?;
        let tree = Tree::read(&folder, limit).or_fail(Reason::IoFailed, format!("Cannot read `{from}`"))?;
        if tree.files().next().is_none() {
            return Err(refuse("holds no file"));
        }
        Ok((from, Arc::new(tree)))
    };
    folders.into_iter().map(read).collect()
}

/// For work on scratch files alone, which a cancelled job need not wait for.
async fn blocking<T: Send + 'static>(runner: &Runner, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let cancel = runner.cancel().clone();
    let done = cancel.run_until_cancelled(tokio::task::spawn_blocking(work)).await;
    let done = done.ok_or_else(|| Reason::Cancelled.because("The job was cancelled. Re-run all jobs."))?;
    done.or_fail(Reason::IoFailed, "Cannot unpack the release's files")?
}
