//! Asks a release's probes again, long after its deploy, and tells drift from a target that gives no usable answer.
//!
//! A deploy fails either way. Here only a clear answer that is not the release's counts as drift, since drift goes into
//! the ledger.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::file_list::FileList;
use super::http::{Endpoint, SecondLook};
use super::identity::{self, Witness};
use super::judgement::{GaveUp, Miss};
use super::live_folder::LiveFolder;
use super::marks::ReleaseMarks;
use super::probe::{Prober, ReadingSource};
use super::{answers_well, current, integrity, redirects};
use crate::config::{Dimension, Environment, Probe, Step, UrlProbe};
use crate::evidence::{CommitId, Digest, ProbeStatus, Result, StepStatus};
use crate::stages::deploy::limit::FILE_WORK_SECONDS;
use crate::stages::deploy::{Candidate, DeployContext, Limit, Rollout};
use crate::step::{Console, Logs, Values};

/// The ledger may hold any number, so a probe's timeout and interval are cut to this.
const MAX_SECONDS: u64 = 3600;
/// This many of the files that differ are fetched once more, to see whether a sign-in page stands in for them.
const MAX_SECOND_LOOKS: usize = 5;

/// What a probe found, with the words for it.
pub type Rechecked = (ProbeStatus, String);

/// A working folder with a live release's files, in which its command probes run.
pub struct ProbeFolder(Rollout);

impl ProbeFolder {
    pub async fn open(context: &DeployContext, candidate: &Candidate, target: Environment, logs: Logs) -> Result<Self> {
        Ok(Self(Rollout::open(context, candidate, target, BTreeSet::new(), logs).await?))
    }
}

/// One probe's question to a target, and the answers that count as right.
pub struct Recheck<'a> {
    pub name: &'a str,
    pub dimension: Dimension,
    pub values: &'a Values,
    /// For identity: the target may name any of these. Messages name the first of each.
    pub commits: &'a [CommitId],
    pub digests: &'a [Digest],
    /// For integrity: the target must match one of these.
    pub lists: &'a [FileList],
    pub console: &'a Console,
    pub cancel: &'a CancellationToken,
}

impl Recheck<'_> {
    /// Asks a URL probe. Of the variables that it names, it gets only those in `variables`.
    pub async fn url(&self, probe: &Probe, url: &UrlProbe, variables: &Values) -> Rechecked {
        let probe = bounded(probe);
        match Endpoint::new(self.console, url, self.values, variables, self.dimension, probe.timeout_seconds) {
            Ok(endpoint) => self.ask(&self.prober(&probe, ReadingSource::Url(Box::new(endpoint)))).await,
            Err(cause) => (ProbeStatus::NotChecked, format!("the probe {cause}")),
        }
    }

    /// Asks a command probe. If that does not pass, the end of its output goes to the log.
    pub async fn command(&self, probe: &Probe, step: &Step, folder: &ProbeFolder) -> Rechecked {
        let probe = bounded(probe);
        let prober = self.prober(&probe, ReadingSource::Step(step, &folder.0.session));
        let (status, words) = self.ask(&prober).await;
        let Some(record) = prober.last_run().filter(|_| status != ProbeStatus::Passed) else { return (status, words) };
        if let Some(tail) = &record.tail {
            self.console.say(tail);
        }
        (if record.status == StepStatus::CouldNotStart { ProbeStatus::NotChecked } else { status }, words)
    }

    /// Compares what a `directory` step made live below `path` with the list of its files. The error is the result for
    /// a folder that cannot be compared.
    pub async fn directory(&self, path: &str, released_at: Timestamp) -> Result<LiveFolder, Rechecked> {
        let Some(FileList(approved)) = self.lists.first() else { return Err(no_list()) };
        match current::compare(Path::new(path), approved, Some(released_at), &self.limit(FILE_WORK_SECONDS)).await {
            Ok(compared) => Ok(LiveFolder { path: path.into(), approved: approved.clone(), compared }),
            Err(error) => {
                Err((ProbeStatus::Unreachable, format!("{path}/current cannot be read on this machine: {error}")))
            }
        }
    }

    fn prober<'p>(&self, probe: &'p Probe, source: ReadingSource<'p>) -> Prober<'p> {
        Prober::new(self.name.into(), probe, self.values.clone(), source)
    }

    fn limit(&self, seconds: u64) -> Limit {
        Limit::new(Instant::now() + Duration::from_secs(seconds), self.cancel.clone())
    }

    async fn ask(&self, prober: &Prober<'_>) -> Rechecked {
        let (status, words) = match self.dimension {
            Dimension::Identity => self.identity(prober).await,
            Dimension::Integrity if self.lists.is_empty() => return no_list(),
            Dimension::Integrity => self.integrity(prober).await,
            _ => self.health(prober).await,
        };
        (status, format!("{} {words}", prober.label()))
    }

    async fn identity(&self, prober: &Prober<'_>) -> Rechecked {
        let witness = Witness::new(prober, ReleaseMarks::new(self.commits, self.digests));
        match witness.confirm(&self.limit(identity::most_seconds(prober.probe))).await {
            Ok(words) => (ProbeStatus::Passed, words),
            Err(gave_up) => self.judge(prober, gave_up).await,
        }
    }

    /// Passes if the target matches any of the lists, and otherwise reports how it differs from the first.
    async fn integrity(&self, prober: &Prober<'_>) -> Rechecked {
        let mut first_failure = None;
        for FileList(approved) in self.lists {
            match integrity::check(prober, approved, &self.limit(integrity::most_seconds(prober.probe))).await {
                Ok(words) => return (ProbeStatus::Passed, words),
                Err(gave_up) => {
                    let judged = self.judge(prober, gave_up).await;
                    // Without an answer for one list, the target may well match it.
                    if judged.0 != ProbeStatus::Drifted {
                        return judged;
                    }
                    first_failure.get_or_insert(judged);
                }
            }
        }
        first_failure.unwrap_or_else(no_list)
    }

    async fn health(&self, prober: &Prober<'_>) -> Rechecked {
        let limit = self.limit(super::patience::most_seconds(prober.probe));
        match answers_well(prober, prober.probe.successes, &limit).await {
            Ok(words) => (ProbeStatus::Passed, words),
            Err(GaveUp { words, misses, .. }) if misses.iter().any(|(_, miss)| matches!(miss, Miss::Throttled(_))) => {
                (ProbeStatus::Unreachable, words)
            }
            Err(gave_up) => (ProbeStatus::Unhealthy, gave_up.words),
        }
    }

    /// Decides whether an identity or integrity probe that failed has found drift.
    async fn judge(&self, prober: &Prober<'_>, gave_up: GaveUp) -> Rechecked {
        let GaveUp { words, misses, has_matches } = gave_up;
        if misses.iter().any(|(_, miss)| matches!(miss, Miss::Missing(_))) {
            return (ProbeStatus::Drifted, words);
        }
        let differing = misses.iter().filter(|(_, miss)| matches!(miss, Miss::Content(_)));
        let mut obstacle = None;
        for (file, _) in differing.take(MAX_SECOND_LOOKS) {
            match self.second_look(prober, file.as_deref()).await {
                SecondLook::Content => return (ProbeStatus::Drifted, words),
                // A site that serves its other files is not behind a sign-in, so this is a changed page with a form.
                SecondLook::SignInForm if has_matches => return (ProbeStatus::Drifted, words),
                SecondLook::SignInForm => obstacle = Some("answers with a sign-in page".to_owned()),
                SecondLook::NoAnswer(why) => obstacle = Some(why),
            }
        }
        (ProbeStatus::Unreachable, obstacle.unwrap_or(words))
    }

    async fn second_look(&self, prober: &Prober<'_>, file: Option<&Path>) -> SecondLook {
        let Some(endpoint) = prober.endpoint() else {
            // A script often exits with 0 although the program in it could not reach the target.
            return match prober.last_reading().trim_ascii() {
                [] => SecondLook::NoAnswer("printed nothing".into()),
                output if redirects::has_sign_in_form(output) => SecondLook::SignInForm,
                _ => SecondLook::Content,
            };
        };
        let look = self.limit(prober.probe.timeout_seconds).bound(endpoint.second_look(file)).await;
        look.unwrap_or_else(|| SecondLook::NoAnswer(Miss::Late.to_string()))
    }
}

fn bounded(probe: &Probe) -> Probe {
    Probe {
        timeout_seconds: probe.timeout_seconds.clamp(1, MAX_SECONDS),
        interval_ms: probe.interval_ms.clamp(10, 1000 * MAX_SECONDS),
        ..probe.clone()
    }
}

fn no_list() -> Rechecked {
    let why = "the ledger has no list of this release's files, because an older version made it or it has too many";
    (ProbeStatus::NotChecked, why.into())
}
