//! What the watch job lends to a live release's probes: its variables, its runner and the release's files.

use std::collections::BTreeSet;

use tokio::sync::OnceCell;

use super::checks::LiveRelease;
use crate::config::{Environment, ProbeTarget, Step};
use crate::evidence::{Receipt, Result};
use crate::ledger::View;
use crate::release::actions::JobContext;
use crate::release::live::{Archive, live_release};
use crate::release::settings::Settings;
use crate::repo::Repo;
use crate::stages::checkout::Checkout;
use crate::stages::deploy::{Candidate, DeployContext, ProbeFolder};
use crate::step::{Logs, Runner, Values};
use crate::support::blocking;

/// The watch job's runner and variables, under the rules that are merged today.
pub(super) struct JobMeans<'a> {
    context: &'a JobContext,
    settings: &'a Settings,
    /// The environment as it is configured today.
    environment: &'a Environment,
    pub(super) runner: Runner,
    archive: Archive,
    /// It is made only once a command probe needs a release's files.
    repo: OnceCell<Repo>,
    /// The variables that today's probes name. The ledger, which needs no review, cannot ask for any other.
    lendable: BTreeSet<&'a String>,
}

impl<'a> JobMeans<'a> {
    pub(super) fn new(context: &'a JobContext, settings: &'a Settings, environment: &'a Environment) -> Self {
        let runner = context.runner(&settings.config);
        let mut lendable = BTreeSet::new();
        for probe in environment.verify.values().flatten() {
            let (secrets, vars) = match &probe.target {
                ProbeTarget::Url(url) => (Vec::from_iter(&url.secrets), &url.vars),
                ProbeTarget::Step(step) => (Vec::from_iter(step.secrets.iter().chain(&step.setup_secrets)), &step.vars),
            };
            for name in &secrets {
                // Reading a secret masks it, even for an earlier probe that names it under `vars`. An unset one is
                // reported by the probe that needs it.
                let _ = runner.secret(name);
            }
            lendable.extend(secrets.into_iter().chain(vars));
        }
        let archive = Archive::in_actions(context, &settings.config);
        Self { context, settings, environment, runner, archive, repo: OnceCell::new(), lendable }
    }

    /// Tells whether the job can see the folders of a machine that outlives it.
    pub(super) fn sees_own_folders(&self) -> bool {
        self.runner.host_steps() && !self.context.job.is_hosted
    }

    /// Returns the variables that a probe names, or says which of them it cannot have.
    pub(super) fn variables(&self, secrets: &[String], vars: &[String]) -> Result<Values, String> {
        let read = |name: &String| {
            if !self.lendable.contains(name) {
                return Err(format!("it needs `{name}`, which no probe in today's configuration names"));
            }
            let value = if secrets.contains(name) { self.runner.secret(name).ok() } else { self.runner.var(name) };
            let value = value.ok_or_else(|| format!("it needs `{name}`, which is not in the watch step's `env`"))?;
            Ok((name.clone(), value))
        };
        secrets.iter().chain(vars).map(read).collect()
    }

    /// Returns a command probe with the very image that it ran in, or says why this job cannot run it.
    pub(super) fn runnable(&self, step: &Step, receipt: &Receipt) -> Result<Step, String> {
        if step.image.is_none() && !self.runner.host_steps() {
            return Err("it is a command with no `image`, which needs the host action".into());
        }
        self.variables(&[step.secrets.as_slice(), step.setup_secrets.as_slice()].concat(), &step.vars)?;
        let image = step.image.as_ref().map(|image| receipt.pinned_image(image).to_owned());
        Ok(Step { image, ..step.clone() })
    }

    /// Unpacks a release's commit, with those of its built files that can still be had.
    pub(super) async fn open_folder(&self, view: &View, release: &LiveRelease) -> Result<ProbeFolder> {
        let Receipt { digest, subject, .. } = &release.receipt;
        let repo = self.repo.get_or_try_init(|| self.context.empty_repo()).await?.clone();
        let (fetching, commits) = (repo.clone(), [subject.commit.clone()]);
        blocking(move || fetching.fetch(&commits)).await?;

        // Most probes ask the target and need no built file, so they go on after the artifact has expired.
        let (folder, builds) = self.archive.remaining_files(&release.receipt).await?;
        let candidate = Candidate {
            commit: subject.commit.clone(),
            digest: digest.clone(),
            pull_request: subject.pull_request,
            tag: subject.tag.clone(),
            components: release.components.clone(),
            handover: folder.folder().into(),
            builds,
            kept_builds: Vec::new(),
            values: release.receipt.values(),
            goes_back: false,
            replaced: Default::default(),
        };
        let mut target = live_release(&self.archive, view, digest, self.environment).await?.environment;
        target.deploy.clear();
        target.changes.clear();
        let checkout = Checkout::new(repo, self.runner.clone(), self.settings.config.clone());
        let context = DeployContext { runner: self.runner.clone(), checkout, environment: subject.environment.clone() };
        let logs = Logs { handover: folder.folder().into(), folder: "logs".into() };
        ProbeFolder::open(&context, &candidate, target, logs).await
    }
}
