//! Which cache a gate or build may start from in GitHub Actions.
//!
//! Any earlier commit of a pull request, and any of its workflows, can write the cache, and no reviewer sees that. So a
//! plan records the hashes of what its steps saved, and a later step takes only files that a release vouches for.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;

use super::Checks;
use crate::config::{Build, BuildKind, Need, same_name};
use crate::evidence::{CheckOnly, Digest, Result};
use crate::step::{CacheHashes, CacheSource, CacheStore};
use crate::support::blocking;

/// The releases that can vouch for a step's cache.
#[async_trait]
pub trait Vouchers: Send + Sync {
    /// Returns what the plan with this digest saved for a gate or build, if that plan was released.
    async fn voucher(&self, plan: &str, step: &Need) -> Result<Option<Voucher>>;
}

/// The cache files that one gate or build of a released plan saved.
pub struct Voucher {
    /// The environment whose plans may use them. None stands for all.
    pub environment: Option<String>,
    pub hashes: CacheHashes,
}

/// What decides whether a plan's steps may use their caches.
#[derive(Clone)]
pub struct CacheRules {
    pub vouchers: Arc<dyn Vouchers>,
    pub environment: String,
    /// Why the plan cannot lead to a deploy, if it cannot.
    pub check_only: Option<CheckOnly>,
}

/// What a step keeps between runs.
#[derive(Clone, Copy)]
pub(super) enum CacheKind {
    GateFolders,
    BuildFolders,
    ImageLayers,
}

impl CacheKind {
    pub(super) fn of_build(build: &Build) -> Option<Self> {
        match &build.kind {
            BuildKind::Image { layer_cache, .. } => layer_cache.then_some(Self::ImageLayers),
            BuildKind::Run { cache, .. } => (!cache.is_empty()).then_some(Self::BuildFolders),
            BuildKind::Artifact { .. } => None,
        }
    }
}

impl CacheRules {
    /// Tells whether a step may start from whatever it saved last, because nothing relies on its result.
    fn allow_newest(&self, kind: CacheKind) -> bool {
        match kind {
            // Unless the pull request is a draft, a pass allows its merge, even if it cannot be deployed.
            CacheKind::GateFolders => self.check_only == Some(CheckOnly::Draft),
            CacheKind::BuildFolders => self.check_only.is_some(),
            // An engine keeps the layers that it is given, for other builds too.
            CacheKind::ImageLayers => false,
        }
    }
}

/// The cache of one run of a gate or build.
pub(super) struct StepCache {
    pub(super) source: CacheSource,
    /// Where the step saves, if the plan is to record what it finds there afterwards.
    recorded: Option<CacheStore>,
}

impl StepCache {
    /// Returns the hashes of the files that the step has saved. A file without one is never used.
    pub(super) async fn saved(&self) -> CacheHashes {
        let Some(store) = self.recorded.clone() else { return CacheHashes::new() };
        blocking(move || store.hashes()).await.unwrap_or_default()
    }
}

impl Checks {
    /// Chooses the files that a step starts from. If anything goes wrong, it starts from none.
    pub(super) async fn open_cache(&self, id: &Need, kind: Option<CacheKind>) -> StepCache {
        let store = kind.and_then(|_| self.input.runner.cache_store(id));
        let (Some(rules), Some(store), Some(kind)) = (&self.input.cache_rules, store, kind) else {
            return StepCache { source: CacheSource::Newest, recorded: None };
        };
        let say = |text: &str| self.input.runner.console().say(&format!("{}: {text}", id.name()));
        let opening = async {
            let vouched = vouched_files(rules, &store, id).await?;
            let has_newer = !store.tars()?.is_empty();
            if has_newer && rules.allow_newest(kind) {
                return Ok(StepCache { source: CacheSource::Newest, recorded: None });
            }
            if has_newer && vouched.is_empty() {
                say("its cache is not used, because no release that counts here saved exactly these files");
            }
            store.clear()?;
            let recorded = rules.check_only.is_none().then(|| store.clone());
            Ok(StepCache { source: CacheSource::Only(vouched), recorded })
        };
        let opened: Result<StepCache> = opening.await;
        opened.unwrap_or_else(|failure| {
            say(&format!("its cache is not used: {}", failure.message));
            StepCache { source: CacheSource::Only(Vec::new()), recorded: None }
        })
    }

    /// Names the sealed plan beside the caches that it has recorded, so that a later plan knows which receipt to read.
    pub fn name_cache_writer(&self, plan: &Digest) {
        let gates = self.gates().into_iter().filter(|gate| !gate.caches.is_empty());
        let builds = self.builds().into_iter().filter(|build| {
            build.reused_from.is_none() && build.output.as_ref().is_some_and(|output| !output.caches.is_empty())
        });
        let ids = gates.map(|gate| Need::Gate(gate.step.name)).chain(builds.map(|build| Need::Build(build.step.name)));
        for id in ids {
            if let Some(Err(error)) = self.input.runner.cache_store(&id).map(|store| store.name_writer(plan)) {
                self.input.runner.console().say(&format!("{}: its cache cannot be kept: {error}", id.name()));
            }
        }
    }
}

/// Returns the files that a release vouches for in this environment. If the newest files have been released since they
/// were saved, they first take the place of those from the release before.
async fn vouched_files(rules: &CacheRules, newest: &CacheStore, step: &Need) -> Result<Vec<PathBuf>> {
    // A gate keeps one set for all environments, so that a release after a merge serves the next pull request.
    let place_for =
        |environment: &str| newest.released_to(if matches!(step, Need::Gate(_)) { "" } else { environment });
    let holds_here =
        |voucher: &Voucher| voucher.environment.as_ref().is_none_or(|it| same_name(it, &rules.environment));
    let kept = place_for(&rules.environment);
    if let Some(voucher) = voucher_for(rules, newest, step).await? {
        newest.move_to(&place_for(voucher.environment.as_deref().unwrap_or_default()))?;
        if holds_here(&voucher) {
            return Ok(kept.tars()?);
        }
    }
    let is_vouched_for = voucher_for(rules, &kept, step).await?.is_some_and(|voucher| holds_here(&voucher));
    Ok(if is_vouched_for { kept.tars()? } else { Vec::new() })
}

/// Returns the voucher of the release that saved exactly these files, if one did.
async fn voucher_for(rules: &CacheRules, store: &CacheStore, step: &Need) -> Result<Option<Voucher>> {
    let Some(plan) = store.writer() else { return Ok(None) };
    let Some(voucher) = rules.vouchers.voucher(&plan, step).await? else { return Ok(None) };
    let store = store.clone();
    let found = blocking(move || store.hashes()).await?;
    Ok((found == voucher.hashes).then_some(voucher))
}
