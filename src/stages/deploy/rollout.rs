//! One release's unpacked files and its `$(NAME)` values, which its deploy steps and probes share.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::candidate::Candidate;
use super::capture::looks_secret;
use super::limit::{FILE_WORK_SECONDS, Limit};
use super::release_tars::ReleaseTars;
use super::tree::Tree;
use super::workflow_turn::WorkflowTurn;
use crate::config::{Config, Environment, template, without_login};
use crate::evidence::{EnvironmentName, OrFail, Reason, Result, StepRecord, release_values};
use crate::repo::Tags;
use crate::stages::checkout::Checkout;
use crate::step::{Files, Logs, Repositories, Runner, Session, TemporaryFolder, Values};
use crate::support::blocking;

/// A shorter captured value, such as a number, is in any output by chance.
const MIN_HIDDEN_BYTES: usize = 7;

/// What a release and the earlier ones that it may roll back to have in common.
#[derive(Clone)]
pub struct DeployContext {
    pub runner: Runner,
    /// Its repository holds the commit of each of those releases.
    pub checkout: Checkout,
    pub environment: EnvironmentName,
}

/// A release whose files are unpacked, with the values that its steps have made so far.
pub(super) struct Rollout {
    pub(super) runner: Runner,
    pub(super) config: Arc<Config>,
    environment: EnvironmentName,
    /// The environment, with only the steps and probes that concern this release.
    pub(super) target: Environment,
    pub(super) candidate: Candidate,
    pub(super) session: Session,
    /// They are kept if the release has `changes` steps, and if it has no command and so an empty working folder.
    pub(super) tars: Option<ReleaseTars>,
    pub(super) values: Values,
    /// `repository@sha256:…` of each image that has been pushed.
    pub(super) pushed: Vec<String>,
    /// The hash of the tags that its steps and probes see, if any of them has `git: true`.
    pub(super) tags_sha256: Option<String>,
    /// What the workflow did for the `external` step. Until this is set, the steps pause before that one.
    pub(super) workflow_turn: Option<WorkflowTurn>,
    /// The folders that steps and probes name in `from`. They are hashed in a copy that no step can change.
    approved: BTreeMap<String, Arc<Tree>>,
    /// Holds that copy, which is removed with the rollout.
    _approved_copy: TemporaryFolder,
}

impl Rollout {
    /// Unpacks the candidate's commit with its built files laid over it, and hashes each of `folders`.
    pub(super) async fn open(
        context: &DeployContext,
        candidate: &Candidate,
        target: Environment,
        folders: BTreeSet<String>,
        logs: Logs,
    ) -> Result<Self> {
        let runner = context.runner.clone();
        let commit = context.checkout.gather(&candidate.commit, target.checkout).await?;
        let exported =
            if target.needs_git() { Some(commit.clone().export_repositories(Tags::Reached).await?) } else { None };
        let repositories = exported
            .as_ref()
            .map(|exported| Repositories { tar: exported.tar.to_path_buf(), paths: exported.paths.clone() });
        let (tags_sha256, repositories_tar) = exported.map(|exported| (exported.tags_sha256, exported.tar)).unzip();
        let outputs = candidate.builds.iter().chain(&candidate.kept_builds).filter_map(|build| build.output.as_ref());
        let archives = outputs.filter(|output| output.image_id.is_none());
        let outputs = archives.map(|output| candidate.handover.join(&output.archive.file)).collect();
        let tars = ReleaseTars { source: commit.export().await?, repositories: repositories_tar, outputs };

        let copy = runner.temporary_folder().or_fail(Reason::IoFailed, "Cannot make a temporary folder")?;
        let hashing = {
            let limit = Limit::new(Instant::now() + Duration::from_secs(FILE_WORK_SECONDS), runner.cancel().clone());
            let (files, root) = (tars.files(), copy.path().to_owned());
            blocking(move || read_approved(&files, &root, folders, &limit))
        };
        let working_files = if target.has_commands() { tars.files() } else { Files::default() };
        let (approved, session) = tokio::join!(hashing, runner.session(working_files, repositories, logs));

        let mut values = candidate.values.clone();
        values.extend(target.given_values());
        values.extend(release_values(
            &candidate.commit,
            candidate.pull_request,
            candidate.tag.as_deref(),
            &context.environment,
        ));
        values.insert(template::DIGEST.into(), candidate.digest.to_string());
        let tars = (!target.changes.is_empty() || !target.has_commands()).then_some(tars);
        let mut rollout = Self {
            runner,
            config: context.checkout.config().clone(),
            environment: context.environment.clone(),
            target,
            candidate: candidate.clone(),
            approved: approved?,
            session: session?,
            values,
            pushed: Vec::new(),
            tags_sha256,
            tars,
            workflow_turn: None,
            _approved_copy: copy,
        };
        rollout.resolve_url();
        Ok(rollout)
    }

    /// Returns the approved contents of a folder that a step or probe names in `from`.
    pub(super) fn approved(&self, from: &str) -> Result<&Arc<Tree>, String> {
        self.approved.get(from).ok_or_else(|| format!("the release has no folder `{from}`"))
    }

    /// Hashes a folder that none of the release's own steps and probes names, if it has that folder.
    ///
    /// It is read from the working folder, so this must come before the first step.
    pub(super) async fn read_other_folder(&self, from: &str) -> Option<Tree> {
        let limit = Limit::new(Instant::now() + Duration::from_secs(FILE_WORK_SECONDS), self.runner.cancel().clone());
        let (root, from) = (self.session.working_folder(), from.to_owned());
        let still_packed = self.tars.as_ref().filter(|_| !self.target.has_commands()).map(ReleaseTars::files);
        let reading = blocking(move || {
            if let Some(files) = still_packed {
                files.unpack_folders(&root, &[&from])?;
            }
            read_folder(&root, &from, &limit)
        });
        reading.await.ok()
    }

    /// Fills in each `$(NAME)` of a text.
    pub(super) fn expand(&self, text: &str) -> Result<String, String> {
        template::expand(text, |name| self.values.get(name)).map_err(|name| format!("`$({name})` has no value"))
    }

    /// Returns the environment's URL, masked and without a login, once it has a value.
    pub(super) fn url(&self) -> Option<String> {
        let url = self.values.get(template::URL)?;
        Some(self.runner.console().recordable(&without_login(url)))
    }

    /// Sets `SENTINEL_URL` if every value that the environment's `url` needs is known by now.
    pub(super) fn resolve_url(&mut self) {
        if let Some(url) = self.target.url.as_ref().and_then(|url| self.expand(url).ok()) {
            self.values.insert(template::URL.into(), url);
        }
    }

    /// Takes from `other` each value that this release's own steps did not set, except those of pushed images.
    pub(super) fn borrow_values(&mut self, other: &Values) {
        for (name, value) in other.iter().filter(|(name, _)| !name.starts_with(template::IMAGE)) {
            self.values.entry(name.clone()).or_insert_with(|| value.clone());
        }
        self.resolve_url();
    }

    /// Puts `$(NAME)` for captured values in records, since a step may capture a secret. Each is taken out of the output,
    /// and those that the receipt does not keep are taken out of the arguments too.
    pub(super) fn hide_captured_values<'a>(&self, records: impl IntoIterator<Item = &'a mut StepRecord>) {
        let (captured, withheld) = (self.captured_values(), self.withheld_values());
        for record in records {
            record.tail.iter_mut().for_each(|tail| put_names_for_values(tail, &captured));
            record.argv.iter_mut().for_each(|word| put_names_for_values(word, &withheld));
        }
    }

    /// Returns the captured values that must stay out of the receipt.
    pub(super) fn withheld_values(&self) -> Values {
        let is_kept =
            |(name, value): &(String, String)| self.target.keeps_captured(name, value, looks_secret(name, value));
        let (kept, mut withheld): (Values, Values) = self.captured_values().into_iter().partition(is_kept);
        // An id is often a part of an address, and then the receipt shows it anyway.
        withheld
            .retain(|name, value| looks_secret(name, value) || !kept.values().any(|shown| shown.contains(&**value)));
        withheld
    }

    /// Returns the environment as today's configuration has it, with the steps and probes of every component.
    pub(super) fn whole_environment(&self) -> Option<&Environment> {
        self.config.environment(&self.environment).map(|(_, whole)| whole)
    }

    /// Returns the captured values that are long enough to be a secret.
    fn captured_values(&self) -> Values {
        let mut values = self.values.clone();
        values.retain(|name, value| self.target.captures(name) && value.len() >= MIN_HIDDEN_BYTES);
        values
    }

    /// Returns the record of a step that has not run, with the values that are known filled into its words.
    pub(super) fn unstarted_record(&self, name: &str, words: Vec<String>) -> StepRecord {
        let shown = words.into_iter().map(|word| self.runner.console().recordable(&self.expand(&word).unwrap_or(word)));
        StepRecord::not_run(name, shown.collect())
    }
}

fn put_names_for_values(text: &mut String, values: &Values) {
    for (name, value) in values {
        *text = text.replace(value, &format!("$({name})"));
    }
}

fn read_approved(
    files: &Files,
    root: &Path,
    folders: BTreeSet<String>,
    limit: &Limit,
) -> Result<BTreeMap<String, Arc<Tree>>> {
    if !folders.is_empty() {
        files.unpack_folders(root, &Vec::from_iter(folders.iter().map(String::as_str)))?;
    }
    let read = |from: String| -> Result<(String, Arc<Tree>)> {
        let tree = read_folder(root, &from, limit)?;
        Ok((from, Arc::new(tree)))
    };
    folders.into_iter().map(read).collect()
}

/// Hashes the folder `from` of a release that is unpacked at `root`.
fn read_folder(root: &Path, from: &str, limit: &Limit) -> Result<Tree> {
    let refuse = |cause: &str| {
        let fix = "Name a folder of the repository, or one of a build's `outputs`.";
        Reason::ConfigInvalid.because(format!("`from: {from}` {cause}. {fix}"))
    };
    let root = root.canonicalize().or_fail(Reason::IoFailed, "Cannot read the temporary folder")?;
    // A link on the way could lead to any folder of the runner.
    let folder = root.join(from).canonicalize().ok().filter(|path| path.starts_with(&root) && path.is_dir());
    let folder = folder.ok_or_else(|| refuse("is not a folder of this release"))?;
    let tree = Tree::read(&folder, limit).or_fail(Reason::IoFailed, format!("Cannot read `{from}`"))?;
    if tree.files().next().is_none() {
        return Err(refuse("holds no file"));
    }
    Ok(tree)
}
