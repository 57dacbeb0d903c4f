//! Reads a target's live releases from the ledger, and asks their probes.

use std::collections::BTreeMap;

use tokio_util::sync::CancellationToken;

use super::checks::{self, Check, LiveRelease, Look};
use super::conclusion::{self, Conclusion};
use super::later_deploys;
use super::means::JobMeans;
use crate::config::{Probe, ProbeTarget, Step, UrlProbe, template};
use crate::evidence::{Digest, Failure, Outcome, ProbeResult, ProbeStatus, Reason, Result, cancelled};
use crate::ledger::{Ledger, View};
use crate::stages::deploy::{FileList, LaterDeploys, ProbeFolder, Recheck, Rechecked};
use crate::step::{Console, Values};

/// The working folder of each release whose command probes have been needed, or why it cannot be had.
type ProbeFolders = BTreeMap<Digest, Result<ProbeFolder>>;

/// Probes targets that no deploy holds.
pub(super) struct Examiner<'a> {
    pub(super) ledger: &'a Ledger,
    pub(super) console: &'a Console,
    pub(super) cancel: &'a CancellationToken,
    /// None in a clone, where only URL probes that name no variable are asked.
    pub(super) means: Option<&'a JobMeans<'a>>,
}

impl Examiner<'_> {
    /// Asks the probes one after another, so that the load of one does not fail the next.
    pub(super) async fn examine(&self, view: &View) -> Result<Conclusion> {
        let releases = self.live_releases(view).await?;
        let mut folders = ProbeFolders::new();
        let mut results = Vec::new();
        for check in checks::of(&view.state, &releases)? {
            let (status, detail) = self.ask(view, &check, &mut folders).await?;
            if self.cancel.is_cancelled() {
                return Err(cancelled());
            }
            results.push(ProbeResult {
                release: check.release.receipt.digest.clone(),
                probe: check.name,
                dimension: check.dimension,
                components: check.components,
                status,
                detail: self.console.masked(&detail),
            });
        }
        Ok(conclusion::of(&view.state, &releases, results))
    }

    /// Reads the receipt of each release that some component was last verified in, newest first.
    async fn live_releases(&self, view: &View) -> Result<Vec<LiveRelease>> {
        let mut by_order = BTreeMap::new();
        for (component, verified) in view.state.all_verified() {
            by_order.entry(verified.order()).or_insert((verified, Vec::new())).1.push(component.clone());
        }
        let mut releases = Vec::new();
        for (verified, components) in by_order.into_values().rev() {
            let receipt = view.state.with_present_values(self.ledger.read_receipt(view, &verified.receipt).await?);
            if receipt.outcome != Outcome::Released || !receipt.subject.environment.matches(&view.state.environment) {
                return Err(Reason::LedgerInvalid.because(format!(
                    "The ledger calls entry {} live, which is no verified release of that environment. \
                     `release-sentinel ledger verify` tells more.",
                    verified.receipt.sequence
                )));
            }
            releases.push(LiveRelease { entry: verified.receipt.clone(), receipt, components });
        }
        Ok(releases)
    }

    async fn ask(&self, view: &View, check: &Check<'_>, folders: &mut ProbeFolders) -> Result<Rechecked> {
        if check.is_unsettled {
            return Ok(not_checked("a later deploy did not verify, and may have changed what the probe sees"));
        }
        let mut lists = Vec::new();
        for hash in check.list_hashes() {
            lists.push(self.ledger.read_file_list(view, hash, FileList::parse).await?);
        }
        let recheck = Recheck {
            name: &check.name,
            dimension: check.dimension,
            values: &check.release.values(),
            commits: &check.commits(),
            digests: &check.digests(),
            lists: &lists,
            console: self.console,
            cancel: self.cancel,
        };
        let asked = match &check.look {
            Look::Directory { path, .. } => match self.folder_path(&recheck, path) {
                Ok(path) => Ok(self.compare_folder(&recheck, &path, view, check).await?),
                Err(why) => Err(why),
            },
            Look::Probe(probe) => match &probe.target {
                ProbeTarget::Url(url) => self.ask_url(&recheck, probe, url).await,
                ProbeTarget::Step(step) => self.ask_command(&recheck, probe, step, view, check.release, folders).await,
            },
        };
        Ok(asked.unwrap_or_else(|why| not_checked(&why)))
    }

    /// Here and below, the error says why the probe cannot be asked.
    async fn ask_url(&self, recheck: &Recheck<'_>, probe: &Probe, url: &UrlProbe) -> Result<Rechecked, String> {
        let variables = match (self.means, url.secrets.iter().chain(&url.vars).next()) {
            (Some(means), _) => means.variables(&url.secrets, &url.vars)?,
            (None, Some(name)) => return Err(format!("it needs the variable `{name}`, and this command reads none")),
            (None, None) => Values::new(),
        };
        Ok(recheck.url(probe, url, &variables).await)
    }

    async fn ask_command(
        &self,
        recheck: &Recheck<'_>,
        probe: &Probe,
        step: &Step,
        view: &View,
        release: &LiveRelease,
        folders: &mut ProbeFolders,
    ) -> Result<Rechecked, String> {
        let means = self.means.ok_or("it is a command, and only `step: watch` runs those")?;
        let step = means.runnable(step, &release.receipt)?;
        let digest = &release.receipt.digest;
        if !folders.contains_key(digest) {
            folders.insert(digest.clone(), means.open_folder(view, release).await);
        }
        let unavailable = |failure: &Failure| format!("the release's files are not available: {failure}");
        let folder = folders[digest].as_ref().map_err(unavailable)?;
        Ok(match (recheck.command(probe, &step, folder).await, release.lost_capture()) {
            // A command gets every value as a variable, so without one it may have looked in the wrong place.
            ((ProbeStatus::Drifted, words), Some(name)) => {
                (ProbeStatus::Unreachable, format!("{words}, but it lacked `{name}`, which the receipt does not keep"))
            }
            (found, _) => found,
        })
    }

    fn folder_path(&self, recheck: &Recheck<'_>, path: &str) -> Result<String, String> {
        if !self.means.is_some_and(JobMeans::sees_own_folders) {
            return Err("only the host action, on the machine that was deployed to, can read that folder".into());
        }
        let path = template::expand(path, |name| recheck.values.get(name));
        path.map_err(|name| format!("its path needs `$({name})`, which the receipt does not keep"))
    }

    /// Compares a `directory` step's folder. The ledger is searched only if it holds code that is newer than its release.
    async fn compare_folder(
        &self,
        recheck: &Recheck<'_>,
        path: &str,
        view: &View,
        check: &Check<'_>,
    ) -> Result<Rechecked> {
        let folder = match recheck.directory(path, check.release.receipt.ended_at).await {
            Ok(folder) => folder,
            Err(result) => return Ok(result),
        };
        let deploys = match folder.earliest_late_write() {
            Some(since) => later_deploys::read(self.ledger, view, check, since).await?,
            None => LaterDeploys::default(),
        };
        Ok(folder.verdict(&deploys))
    }
}

fn not_checked(why: &str) -> Rechecked {
    (ProbeStatus::NotChecked, why.into())
}
