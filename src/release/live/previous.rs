//! Earlier releases: which ones a rollback needs, and their built files, which are fetched and never rebuilt.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};

use crate::config::{Config, DeployAction, Environment, Need, RollbackMode};
use crate::evidence::{BuildResult, CommitId, Deployed, Failure, OrFail, Reason, Result, Rollback, short};
use crate::ledger::EnvironmentState;
use crate::release::actions::JobContext;
use crate::release::handover::Handover;
use crate::repo::Repo;
use crate::stages::checks;
use crate::stages::deploy::Candidate;
use crate::support::blocking;

const DOWNLOADS_AT_ONCE: usize = 8;

/// One earlier release, with the components of which it is still the last verified one.
#[derive(Clone, PartialEq)]
pub struct PreviousRelease {
    pub release: Deployed,
    pub components: Vec<String>,
}

impl PreviousRelease {
    /// Oldest first.
    pub fn of(components: &[String], last_verified: &BTreeMap<String, Deployed>) -> Vec<Self> {
        let mut releases: Vec<Self> = Vec::new();
        for (component, release) in last_verified.iter().filter(|(name, _)| components.contains(name)) {
            match releases.iter_mut().find(|earlier| earlier.release.digest == release.digest) {
                Some(earlier) => earlier.components.push(component.clone()),
                None => releases.push(Self { release: release.clone(), components: vec![component.clone()] }),
            }
        }
        releases.sort_by_key(|earlier| earlier.release.at);
        releases
    }

    pub fn has_builds(&self, config: &Config) -> bool {
        checks::selection(config, &self.components).iter().any(|need| matches!(need, Need::Build(_)))
    }
}

/// The commit of the environment's latest verified release.
pub fn latest_commit(state: &EnvironmentState) -> Option<CommitId> {
    state.last_verified().values().max_by_key(|release| release.at).map(|release| release.commit.clone())
}

/// What a failure would lead to, if every earlier build can still be had.
pub fn rollback_of(
    target: &Environment,
    components: &[String],
    last_verified: &BTreeMap<String, Deployed>,
) -> Rollback {
    let mut undoes = target.deploy.iter().map(|step| matches!(&step.action, DeployAction::Run { undo: Some(_), .. }));
    match target.rollback {
        RollbackMode::None if undoes.any(|has_undo| has_undo) => Rollback::Undo,
        RollbackMode::None => Rollback::Off,
        RollbackMode::Previous if !components.iter().all(|name| last_verified.contains_key(name)) => {
            Rollback::NoEarlierRelease
        }
        RollbackMode::Previous if undoes.all(|has_undo| has_undo) => Rollback::Undo,
        RollbackMode::Previous => Rollback::Previous,
    }
}

/// Those of these releases that had built files, and no longer have.
pub async fn expired<'a>(
    context: &JobContext,
    config: &Config,
    releases: &'a [PreviousRelease],
) -> Result<Vec<&'a Deployed>> {
    let built = releases.iter().filter(|earlier| earlier.has_builds(config));
    let gone = built.map(async |PreviousRelease { release, .. }| {
        Ok::<_, Failure>(find_artifact(context, release).await?.is_none().then_some(release))
    });
    Ok(try_join_all(gone).await?.into_iter().flatten().collect())
}

/// Fetches what a rollback needs. If the reviewer was promised one, the release does not start without it.
pub async fn candidates(
    context: &JobContext,
    config: &Config,
    promised: Rollback,
    earlier: &[PreviousRelease],
    repo: &Repo,
) -> Result<Vec<Candidate>> {
    if promised == Rollback::Off {
        return Ok(Vec::new());
    }
    let (repo, commits) = (repo.clone(), Vec::from_iter(earlier.iter().map(|earlier| earlier.release.commit.clone())));
    let sources = blocking(move || repo.fetch(&commits));
    let each = Vec::from_iter(earlier.iter().map(|earlier| candidate(context, config, promised, earlier)));
    let (sources, candidates) = tokio::join!(sources, stream::iter(each).buffered(DOWNLOADS_AT_ONCE).try_collect());
    let gone = "The live release's commit cannot be fetched for a rollback. If it is gone for good, release once with \
                `rollback: none`. The cause";
    sources.or_fail(Reason::GitFailed, gone).and(candidates)
}

async fn candidate(
    context: &JobContext,
    config: &Config,
    promised: Rollback,
    earlier: &PreviousRelease,
) -> Result<Candidate> {
    let built = if earlier.has_builds(config) { fetch(context, &earlier.release).await.map(Some) } else { Ok(None) };
    let (built, is_expired) = match built {
        Err(failure) if failure.reason != Reason::EarlierBuildUnavailable => return Err(failure),
        Err(failure) if promised == Rollback::Previous => {
            let message = format!("The rollback that was approved is no longer possible. {failure}");
            return Err(failure.reason.because(message));
        }
        Err(_) => (None, true),
        Ok(built) => (built, false),
    };
    let (handover, builds) = built.map(|(handover, builds)| (handover.folder().to_owned(), builds)).unwrap_or_default();
    let PreviousRelease { release: Deployed { commit, digest, pull_request, .. }, components } = earlier.clone();
    Ok(Candidate { commit, digest, pull_request, components, handover, builds, is_expired })
}

async fn find_artifact(context: &JobContext, release: &Deployed) -> Result<Option<u64>> {
    context.github.find_artifact(release.run_id, &Deployed::artifact_name(&release.digest)).await
}

/// Downloads a release's handover, and checks it against the digest that the ledger holds.
pub async fn fetch(context: &JobContext, release: &Deployed) -> Result<(Handover, Vec<BuildResult>)> {
    let folder = context.scratch.join("earlier").join(short(&release.digest));
    let (handover, zip) = (Handover::at(folder.clone()), folder.with_extension("zip"));
    handover.clear()?;
    let is_downloaded = match find_artifact(context, release).await? {
        Some(id) => context.github.download_artifact(id, &zip).await?,
        None => false,
    };
    if !is_downloaded {
        return Err(unavailable(release, "its artifact has expired or was deleted"));
    }
    let (into, digest) = (handover.clone(), release.digest.clone());
    match blocking(move || into.extract(&zip, &digest)).await {
        Ok(plan) => Ok((handover, plan.builds)),
        Err(failure) if failure.reason == Reason::IoFailed => Err(failure),
        Err(_) => Err(unavailable(release, "its artifact does not hash to what was approved")),
    }
}

pub fn unavailable(release: &Deployed, cause: &str) -> Failure {
    Reason::EarlierBuildUnavailable.because(format!(
        "The built files of release {} (run {}) cannot be had: {cause}. They are never rebuilt, so plan a new release; for a promotion, start the earlier environment's workflow by hand.",
        short(&release.digest),
        release.run_id
    ))
}
