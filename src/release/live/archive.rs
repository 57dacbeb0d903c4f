//! Earlier releases: their receipts, and their files, which are fetched and checked by hash and never built again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use futures::{StreamExt, TryStreamExt, stream};
use tokio::sync::OnceCell;

use super::store_access::StoreAccess;
use crate::config::Config;
use crate::evidence::{
    BuildResult, Deployed, Digest, EarlierPlaces, EarlierPlan, EntryRef, Failure, FileRef, LiveBuild, Reason, Receipt,
    Result,
};
use crate::github::{GitHub, WorkflowJob};
use crate::ledger::{Ledger, Verified, View};
use crate::release::actions::JobContext;
use crate::release::handover::Handover;
use crate::step::Runner;
use crate::support::{blocking, locked};

/// How many files are read from the ledger, or downloaded, at the same time.
pub(super) const READS_AT_ONCE: usize = 8;

/// The places where earlier releases are kept: the ledger, the build store, and the runs' artifacts.
pub struct Archive {
    ledger: Ledger,
    stores: StoreAccess,
    /// None outside GitHub Actions.
    artifacts: Option<GitHub>,
    /// The folder for downloads.
    scratch: PathBuf,
    receipts: Mutex<BTreeMap<Digest, Receipt>>,
    /// Each release's artifact once it has been looked for, or None if it is gone.
    artifact_ids: Mutex<BTreeMap<Digest, Option<u64>>>,
    /// The artifacts that a plan names, which are tried before any is looked for.
    claimed_ids: BTreeMap<Digest, u64>,
    /// Each release's artifact once it has been downloaded, or None if it is gone.
    zips: Mutex<BTreeMap<Digest, Arc<OnceCell<Option<PathBuf>>>>>,
    /// The folder that each release's plan has been fetched into. A plan is fetched only once, because a second fetch
    /// would truncate the file while another task reads it.
    plan_folders: Mutex<BTreeMap<Digest, Arc<OnceCell<Handover>>>>,
}

impl Archive {
    /// Opens the archive of a job in GitHub Actions.
    pub fn in_actions(context: &JobContext, config: &Config) -> Self {
        let token = WorkflowJob::registry_token().inspect(|token| context.console.mask(token));
        let stores = StoreAccess::in_actions(config, &context.job, token.map(Into::into));
        Self::new(context.ledger(config), stores, Some(context.github.clone()), context.scratch.join("earlier"))
    }

    /// Opens the archive of a local ledger, whose releases have no artifacts and no store.
    pub fn local(ledger: Ledger, runner: &Runner) -> Self {
        Self::new(ledger, StoreAccess::default(), None, runner.scratch().join("earlier"))
    }

    fn new(ledger: Ledger, stores: StoreAccess, artifacts: Option<GitHub>, scratch: PathBuf) -> Self {
        Self {
            ledger,
            stores,
            artifacts,
            scratch,
            receipts: Mutex::default(),
            artifact_ids: Mutex::default(),
            claimed_ids: BTreeMap::new(),
            zips: Mutex::default(),
            plan_folders: Mutex::default(),
        }
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub fn stores(&self) -> &StoreAccess {
        &self.stores
    }

    /// Returns where the live releases that have been read so far were found.
    pub fn places(&self, view: &View) -> EarlierPlaces {
        let read = locked(&self.receipts);
        let live =
            view.state.all_verified().map(|(_, live)| live).filter(|live| read.contains_key(&live.release.digest));
        let receipts = BTreeSet::from_iter(live.map(|live| live.receipt.sequence));
        let artifact_ids = locked(&self.artifact_ids);
        let artifacts = artifact_ids.iter().filter_map(|(release, id)| Some((release.clone(), (*id)?)));
        EarlierPlaces { receipts: receipts.into_iter().collect(), artifacts: artifacts.collect() }
    }

    /// Has these artifacts downloaded for their releases without a look-up, for as long as they exist.
    pub fn try_first(&mut self, artifact_ids: BTreeMap<Digest, u64>) {
        self.claimed_ids = artifact_ids;
    }

    /// Reads the receipts of releases that the ledger calls verified.
    pub(super) async fn receipts(&self, view: &View, digests: BTreeSet<Digest>) -> Result<Vec<Receipt>> {
        let reads = Vec::from_iter(digests.iter().map(|digest| self.receipt(view, digest)));
        stream::iter(reads).buffered(READS_AT_ONCE).try_collect().await
    }

    /// Reads the receipt of one such release. It is read only once.
    pub async fn receipt(&self, view: &View, digest: &Digest) -> Result<Receipt> {
        if let Some(known) = locked(&self.receipts).get(digest) {
            return Ok(known.clone());
        }
        let is_wanted = |live: &&Verified| live.release.digest == *digest;
        // The state names the entry of a release that is live, which saves reading the index.
        let receipt = match view.state.all_verified().map(|(_, live)| live).find(is_wanted) {
            Some(live) => self.ledger.read_receipt(view, &live.receipt).await?,
            None => {
                let missing = format!(
                    "The ledger names the release {}, and has no receipt for it. Run `release-sentinel ledger verify` \
                     to find the damage.",
                    digest.short()
                );
                self.ledger.find_receipt(view, digest).await?.ok_or(Reason::LedgerInvalid.because(missing))?.1
            }
        };
        locked(&self.receipts).insert(digest.clone(), receipt.clone());
        Ok(receipt)
    }

    /// Reads the `released` receipt in an entry, and keeps it for [`Self::receipt`].
    pub(super) async fn receipt_at(&self, view: &View, entry: &EntryRef) -> Result<Receipt> {
        let receipt = self.ledger.read_receipt(view, entry).await?;
        locked(&self.receipts).insert(receipt.digest.clone(), receipt.clone());
        Ok(receipt)
    }

    /// Reads the receipt in the entry with this number, if that entry is one.
    pub async fn receipt_numbered(&self, view: &View, sequence: u64) -> Result<Option<(EntryRef, Receipt)>> {
        match view.state.all_verified().map(|(_, live)| live).find(|live| live.receipt.sequence == sequence) {
            Some(live) => Ok(Some((live.receipt.clone(), self.receipt(view, &live.release.digest).await?))),
            None => self.ledger.receipt_numbered(view, sequence).await,
        }
    }

    /// Puts earlier outputs into a plan's handover, so that the plan stands alone, and returns their builds' results.
    pub async fn collect(
        &self,
        view: &View,
        builds: &BTreeMap<&String, &LiveBuild>,
        into: &Handover,
    ) -> Result<Vec<BuildResult>> {
        let mut collected = Vec::new();
        for receipt in self.receipts(view, builds.values().map(|build| build.release.clone()).collect()).await? {
            let plan = self.plan(&receipt).await?;
            for (name, _) in builds.iter().filter(|(_, build)| build.release == receipt.digest) {
                let result = plan.builds.iter().find(|result| result.step.name == **name);
                let Some((result, output)) = result.and_then(|result| Some((result, result.output.as_ref()?))) else {
                    return Err(unavailable(&receipt, &format!("it had no build `{name}`")));
                };
                self.fetch(&receipt, &output.archive, into).await?;
                let mut result = BuildResult { reused_from: Some(receipt.digest.clone()), ..result.clone() };
                // The log stays with the run that made the build.
                result.step.log = None;
                collected.push(result);
            }
        }
        Ok(collected)
    }

    /// Tells whether each of these outputs can still be had.
    pub async fn has_builds(&self, view: &View, builds: &BTreeMap<&String, &LiveBuild>) -> Result<bool> {
        for receipt in self.receipts(view, builds.values().map(|build| build.release.clone()).collect()).await? {
            if !self.has_files(&receipt).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Tells whether a release's built files can still be had, without fetching them.
    pub(super) async fn has_files(&self, receipt: &Receipt) -> Result<bool> {
        if let Ok(Some(store)) = self.stores.holder_of(receipt) {
            let archives = Vec::from_iter(receipt.deployed_builds().filter_map(|build| build.output.as_ref()));
            let asking = Vec::from_iter(archives.iter().map(|output| store.holds(&output.archive.sha256)));
            let answers: Vec<Result<bool>> = stream::iter(asking).buffered(READS_AT_ONCE).collect().await;
            if answers.iter().all(|answer| *answer == Ok(true)) {
                return Ok(true);
            }
        }
        Ok(self.find_artifact(receipt).await?.is_some())
    }

    /// Fetches a release's plan, once, and reads the little that later releases need of it.
    pub(super) async fn plan(&self, receipt: &Receipt) -> Result<EarlierPlan> {
        let fetched = locked(&self.plan_folders).entry(receipt.digest.clone()).or_default().clone();
        let folder = fetched.get_or_try_init(|| async {
            let folder = self.folder("plans", &receipt.digest)?;
            self.fetch(receipt, &Handover::plan_file(&receipt.digest), &folder).await.map(|()| folder)
        });
        folder.await?.earlier_plan().map_err(|failure| unavailable(receipt, &failure.message))
    }

    /// Returns a folder in the scratch folder for one release's files.
    pub(super) fn folder(&self, purpose: &str, release: &Digest) -> Result<Handover> {
        let folder = self.scratch.join(purpose).join(release.short());
        std::fs::create_dir_all(&folder)?;
        Ok(Handover::at(folder))
    }

    /// Fetches one file of a release from the build store, or else from its artifact.
    pub(super) async fn fetch(&self, receipt: &Receipt, file: &FileRef, into: &Handover) -> Result<()> {
        let mut causes = Vec::new();
        let from_store = async {
            let Some(store) = self.stores.holder_of(receipt)? else { return Ok(false) };
            store.download(&file.sha256, file.bytes, &into.path_of(&file.file)?).await.map(|()| true)
        };
        match from_store.await {
            Ok(true) => return Ok(()),
            Ok(false) => {}
            Err(failure) if failure.reason == Reason::IoFailed => return Err(failure),
            Err(failure) => causes.push(failure.message.trim_end_matches('.').to_owned()),
        }
        match self.artifact(receipt).await? {
            None => causes.push("its artifact has expired or was deleted".into()),
            Some(zip) => {
                let (into, file) = (into.clone(), file.clone());
                match blocking(move || into.extract(&zip, &file)).await {
                    Ok(()) => return Ok(()),
                    Err(failure) if failure.reason == Reason::IoFailed => return Err(failure),
                    Err(_) => causes.push("its artifact differs from what was approved".into()),
                }
            }
        }
        Err(unavailable(receipt, &causes.join("; and ")))
    }

    /// Downloads a release's artifact, once. Returns None if it is gone.
    async fn artifact(&self, receipt: &Receipt) -> Result<Option<PathBuf>> {
        let download = locked(&self.zips).entry(receipt.digest.clone()).or_default().clone();
        let zip = download.get_or_try_init(|| async {
            let Some(github) = &self.artifacts else { return Ok(None) };
            let zip = self.folder("artifacts", &receipt.digest)?.folder().join("handover.zip");
            if let Some(id) = self.claimed_ids.get(&receipt.digest)
                && github.download_artifact(*id, &zip).await?.is_some()
            {
                return Ok(Some(zip));
            }
            let Some(id) = self.find_artifact(receipt).await? else { return Ok(None) };
            Ok::<_, Failure>(github.download_artifact(id, &zip).await?.map(|_| zip))
        });
        zip.await.cloned()
    }

    async fn find_artifact(&self, receipt: &Receipt) -> Result<Option<u64>> {
        let Some(github) = &self.artifacts else { return Ok(None) };
        if let Some(known) = locked(&self.artifact_ids).get(&receipt.digest) {
            return Ok(*known);
        }
        let artifact = github.find_artifact(receipt.subject.run_id, &Deployed::artifact_name(&receipt.digest)).await?;
        let id = artifact.map(|artifact| artifact.id);
        locked(&self.artifact_ids).insert(receipt.digest.clone(), id);
        Ok(id)
    }
}

fn unavailable(receipt: &Receipt, cause: &str) -> Failure {
    Reason::EarlierBuildUnavailable.because(format!(
        "The built files of release {} (run {}) are no longer available: {cause}. They are never built again, so make \
         a new release. For a promotion, first start the earlier environment's workflow by hand.",
        receipt.digest.short(),
        receipt.subject.run_id
    ))
}
