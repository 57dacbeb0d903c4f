//! The rollback that a plan can promise, and the fetching of what it needs. Both jobs derive the promise here.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};

use super::archive::{Archive, READS_AT_ONCE};
use super::goal::Goal;
use super::way_back::{LiveRelease, PlannedDeploy, Return};
use crate::config::{DeployStep, Environment, names_in, template};
use crate::evidence::{CommitId, Digest, Failure, OrFail, Reason, Receipt, Result, Rollback};
use crate::ledger::View;
use crate::repo::Repo;
use crate::stages::checkout::Checkout;
use crate::stages::deploy::{self, Candidate, PreviousRelease, RunnerKind, WayBack};
use crate::support::blocking;

/// What a failed deploy could go back to, as far as the ledger tells.
pub struct RollbackOutlook {
    /// What a failure would lead to, if the earlier built files can be had.
    pub promise: Rollback,
    /// Why the earlier steps may not be able to run, if that is the promise.
    pub hindrance: Option<String>,
    returns: Vec<Return>,
    stranded: Vec<String>,
}

impl RollbackOutlook {
    pub async fn read(
        archive: &Archive,
        view: &View,
        goal: &Goal,
        commit: &CommitId,
        planned: &[String],
        runner: RunnerKind,
    ) -> Result<Self> {
        let target = goal.environment.for_components(planned);
        let without_redeploy = Rollback::without_redeploy(&target);
        if without_redeploy == Some(Rollback::Off) {
            return Ok(Self { promise: Rollback::Off, hindrance: None, returns: Vec::new(), stranded: Vec::new() });
        }
        let components = goal.sources(planned).into_keys().collect();
        let deploy =
            PlannedDeploy { state: &view.state, target: &target, components, removed: goal.removed(&view.state) };
        let digests = deploy.releases();
        let reads = Vec::from_iter(digests.iter().map(|digest| live_release(archive, view, digest, &goal.environment)));
        let releases: Vec<LiveRelease> = stream::iter(reads).buffered(READS_AT_ONCE).try_collect().await?;
        let returns = deploy.returns(&releases);
        let stranded = deploy.stranded(&returns);

        let hindrance = returns.iter().find_map(|earlier| {
            workflow_hindrance(&earlier.target, &target)
                .or_else(|| hindrance(&earlier.target, &goal.environment, runner))
                .or_else(|| lost_value(earlier))
        });
        let hindrance =
            hindrance.or_else(|| deploy.components.iter().find_map(|it| other_means(it, commit, &target, &returns)));
        let only_once_steps_serve =
            |name: &String| target.deploy.iter().filter(|step| step.serves(name)).all(|step| step.once);
        let promise = if let Some(promise) = without_redeploy {
            promise
        } else if !stranded.is_empty() {
            Rollback::NoEarlierRelease
        } else if deploy.components.iter().any(only_once_steps_serve) {
            Rollback::OnlyOnceSteps
        } else if hindrance.is_some() {
            Rollback::EarlierStepsCannotRun
        } else {
            Rollback::Previous
        };
        Ok(Self { promise, hindrance, returns, stranded })
    }

    /// Returns the earlier releases whose built files a rollback needs and can no longer have.
    pub async fn expired(&self, archive: &Archive, view: &View) -> Result<Vec<Digest>> {
        let holders: BTreeSet<Digest> =
            self.returns.iter().flat_map(|earlier| earlier.builds.values().cloned()).collect();
        let mut expired = Vec::new();
        for receipt in archive.receipts(view, holders).await? {
            if !archive.has_files(&receipt).await? {
                expired.push(receipt.digest);
            }
        }
        Ok(expired)
    }

    /// Returns why an earlier release's submodules or LFS files can no longer be had, if they cannot.
    pub async fn checkout_failure(&self, repo: &Repo, checkout: &Checkout) -> Result<Option<Failure>> {
        for earlier in &self.returns {
            let commit = &earlier.receipt.subject.commit;
            let (repo, commits) = (repo.clone(), [commit.clone()]);
            let gathering = async {
                blocking(move || repo.fetch(&commits)).await?;
                checkout.gather(commit, earlier.target.checkout).await
            };
            match gathering.await {
                Ok(_) => {}
                Err(failure) if matches!(failure.reason, Reason::Cancelled | Reason::IoFailed) => return Err(failure),
                Err(failure) => return Ok(Some(failure)),
            }
        }
        Ok(None)
    }

    /// Fetches the earlier commits and built files. If a rollback was promised, files that are gone are a refusal.
    pub async fn fetch(&self, archive: &Archive, view: &View, repo: &Repo, was_promised: bool) -> Result<WayBack> {
        let commits = Vec::from_iter(self.returns.iter().map(|earlier| earlier.receipt.subject.commit.clone()));
        let repo = repo.clone();
        let fetching_commits = blocking(move || repo.fetch(&commits));
        let each =
            Vec::from_iter(self.returns.iter().map(|earlier| previous_release(archive, view, earlier, was_promised)));
        let (commits, releases) =
            tokio::join!(fetching_commits, stream::iter(each).buffered(READS_AT_ONCE).try_collect());
        let gone = "The live release's commit cannot be fetched for a rollback. If it is gone for good, release once with \
                    `rollback: none`. The cause";
        if let Err(failure) = commits.or_fail(Reason::GitFailed, gone) {
            // Without a promise the release goes on. Its steps' own `undo` commands can still run.
            return if was_promised {
                Err(failure)
            } else {
                Ok(WayBack { stranded: self.stranded.clone(), ..WayBack::default() })
            };
        }
        Ok(WayBack { releases: releases?, stranded: self.stranded.clone(), was_promised })
    }
}

/// Reads a live release with its own steps. Their images keep their names, by which the ledger knows those steps.
pub async fn live_release(archive: &Archive, view: &View, digest: &Digest, today: &Environment) -> Result<LiveRelease> {
    let receipt = view.state.with_present_values(archive.receipt(view, digest).await?);
    // A receipt of format 1 holds no steps. Its plan does, and once that is gone only today's are left to try.
    let stored = match &receipt.target {
        Some(target) => Some(target.clone()),
        None => match archive.plan(&receipt).await {
            Ok(plan) => Some(plan.target),
            Err(failure) if failure.reason == Reason::EarlierBuildUnavailable => None,
            Err(failure) => return Err(failure),
        },
    };
    let environment = match stored {
        Some(stored) => stored.over(today).map_err(|cause| {
            Reason::LedgerInvalid.because(format!("The steps of release {} cannot be used: {cause}", digest.short()))
        })?,
        None => today.clone(),
    };
    Ok(LiveRelease { receipt, environment })
}

/// Says why a rollback may leave a component's failed release in place: the earlier steps do not overwrite what the
/// present ones do, and no probe could show that the earlier release is back.
fn other_means(component: &str, commit: &CommitId, target: &Environment, returns: &[Return]) -> Option<String> {
    let can_tell = |earlier: &Return| {
        !earlier.target.telling_dimensions(component, earlier.receipt.subject.commit != *commit).is_empty()
    };
    if returns.iter().any(can_tell) {
        return None;
    }
    let earlier_steps = || returns.iter().flat_map(|earlier| &earlier.target.deploy);
    let serving = target.deploy.iter().enumerate().filter(|(_, step)| step.serves(component));
    let mut without_undo = serving.filter(|(_, step)| step.undo().is_none());
    if !target.is_overwritten_by(component, earlier_steps()) {
        return without_undo.next().map(|_| {
            format!(
                "those steps deployed the component `{component}` with other commands. They may leave this release's \
                 files in place"
            )
        });
    }
    let paired = || returns.iter().flat_map(|earlier| earlier.target.deploy.iter().zip(&earlier.counterparts));
    let (_, new_step) = without_undo.find(|(position, step)| step.may_outlast(*position, paired()))?;
    Some(format!(
        "none of those steps matches the new step `{}`, so a rollback may leave that step's work in place",
        new_step.name
    ))
}

/// Says why an earlier release's steps may not run in today's workflow, if there is a reason.
fn hindrance(earlier: &Environment, today: &Environment, runner: RunnerKind) -> Option<String> {
    let steps_only = Environment { verify: Default::default(), signing_key: None, ..earlier.clone() };
    let passed_today = today.secret_names();
    if let Some(secret) = steps_only.secret_names().difference(&passed_today).next() {
        return Some(format!("those steps need the secret `{secret}`, which none of this release's steps names"));
    }
    deploy::check_runner(&steps_only, runner)
        .err()
        .map(|failure| format!("those steps cannot run here. {}", failure.message))
}

/// Says which value an earlier release's steps would lack, because a `once` step captured it and no receipt keeps it.
fn lost_value(earlier: &Return) -> Option<String> {
    let (skipped, run_again): (Vec<_>, Vec<_>) = earlier.target.deploy.iter().partition(|step| step.once);
    // A step's `undo` does not run when its release is deployed again, so only its own command counts.
    let names_of = |deploy: &DeployStep| deploy.step().map_or_else(|| names_in(deploy), names_in);
    let mut needed = BTreeSet::from_iter(run_again.into_iter().flat_map(names_of));
    if needed.contains(template::URL) {
        needed.extend(names_in(&earlier.target.url));
    }
    let kept = earlier.receipt.values();
    let mut captured = skipped.into_iter().flat_map(DeployStep::captured_names);
    let name = captured.find(|name| needed.contains(*name) && !kept.contains_key(*name))?;
    Some(format!("those steps need the value `{name}`, which a `once` step captured and the receipt does not keep"))
}

/// Says why the workflow's own steps could not deploy an earlier release again, if they deployed it before.
fn workflow_hindrance(earlier: &Environment, planned: &Environment) -> Option<String> {
    let from = earlier.external_step().filter(|step| !step.once)?.external_folder()?;
    (planned.external_folder() != Some(from))
        .then(|| format!("that release had `from: {from}` in its `external` step, which this one does not have"))
}

async fn previous_release(
    archive: &Archive,
    view: &View,
    earlier: &Return,
    was_promised: bool,
) -> Result<PreviousRelease> {
    let Receipt { digest, subject, .. } = &earlier.receipt;
    let folder = archive.folder("rollback", digest)?;
    let mut builds = Vec::new();
    let mut has_files = true;
    for (name, holder) in &earlier.builds {
        let holder = archive.receipt(view, holder).await?;
        let build = holder.deployed_builds().find(|build| build.step.name == *name);
        let Some((build, output)) = build.and_then(|build| Some((build, build.output.as_ref()?))) else {
            let message = format!("The receipt of release {} lacks the build `{name}`.", holder.digest.short());
            return Err(Reason::LedgerInvalid.because(message));
        };
        match archive.fetch(&holder, &output.archive, &folder).await {
            Ok(()) => builds.push(build.clone()),
            Err(failure)
                if was_promised && matches!(failure.reason, Reason::EarlierBuildUnavailable | Reason::IoFailed) =>
            {
                let reason =
                    if failure.reason == Reason::IoFailed { Reason::RollbackUnavailable } else { failure.reason };
                return Err(reason.because(format!("The rollback that was approved is no longer possible. {failure}")));
            }
            Err(failure) if failure.reason == Reason::EarlierBuildUnavailable => has_files = false,
            Err(failure) => return Err(failure),
        }
    }
    let (builds, kept_builds) = builds.into_iter().partition(|build| earlier.own_builds.contains(&build.step.name));
    let candidate = Candidate {
        commit: subject.commit.clone(),
        digest: digest.clone(),
        pull_request: subject.pull_request,
        tag: subject.tag.clone(),
        components: earlier.components.clone(),
        handover: folder.folder().into(),
        builds,
        kept_builds,
        values: earlier.receipt.values(),
        goes_back: true,
        replaced: Default::default(),
    };
    let images = earlier.target.steps().filter_map(|step| step.image.as_ref());
    let pins = images.map(|image| (image.clone(), earlier.receipt.pinned_image(image).to_owned())).collect();
    Ok(PreviousRelease {
        candidate,
        target: earlier.target.clone(),
        pins,
        counterparts: earlier.counterparts.clone(),
        has_files,
    })
}
