//! Fetching: single commits with their files, and history without files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::{ExposeSecret, SecretString};

use super::history::MergeBases;
use super::{Git, Repo, init_bare};
use crate::evidence::{Failure, Reason, Result, is_git_id};
use crate::support::{Backoff, locked};

/// The last is git's own number for "all of it".
const HISTORY_DEPTHS: [u32; 4] = [128, 2048, 32_768, 0x7fff_ffff];
const RETRIES: u64 = 2;
const RETRY_BACKOFF: Backoff = Backoff::growing(Duration::from_millis(500), 4.0, Duration::from_secs(2));
const STALL_SECONDS: &str = "60";

const REFUSALS: &[&str] = &["Authentication failed", "could not read Username", "error: 401", "error: 403"];
const LASTING_FAULTS: &[&str] =
    &["not our ref", "unadvertised object", "not found", "does not appear to be a git repository", "certificate"];

/// The server that a repository fetches from, and what has been fetched so far.
pub(super) struct Remote {
    url: String,
    authorization: Option<SecretString>,
    /// History has a repository of its own, where a commit without its files cannot pass for a fetched one.
    history_dir: PathBuf,
    /// Git allows one shallow fetch at a time in a repository, so each lock is held for the whole of one.
    fetched: Mutex<BTreeSet<String>>,
    history_of: Mutex<BTreeSet<String>>,
}

impl Remote {
    pub(super) fn new(git_dir: &Path, url: &str, token: &SecretString) -> Self {
        let token = token.expose_secret();
        let header = format!("Authorization: Basic {}", BASE64_STANDARD.encode(format!("x-access-token:{token}")));
        Self {
            url: url.to_owned(),
            authorization: (!token.is_empty()).then(|| header.into()),
            history_dir: git_dir.join("history.git"),
            fetched: Mutex::default(),
            history_of: Mutex::default(),
        }
    }

    fn fetch(&self, git_dir: &Path, options: &[&str], commits: &[&str]) -> Result<()> {
        if let Some(other) = commits.iter().find(|commit| !is_git_id(commit)) {
            return Err(Reason::GitFailed.because(format!("cannot fetch {other:?}, which is not a full commit id")));
        }
        let mut pauses = RETRY_BACKOFF.pauses(RETRIES);
        loop {
            let fetch = self.git(git_dir).args(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"]);
            // The refs let a later fetch tell the server what it need not send.
            let refspecs = commits.iter().map(|commit| format!("+{commit}:refs/fetched/{commit}"));
            let Err(failure) = fetch.args(options).arg("origin").args(refspecs).run() else { return Ok(()) };
            let says = |phrases: &[&str]| phrases.iter().any(|phrase| failure.message.contains(phrase));
            match pauses.next() {
                _ if says(REFUSALS) => return Err(refused(&failure)),
                Some(pause) if !says(LASTING_FAULTS) => std::thread::sleep(pause),
                _ => return Err(failure),
            }
        }
    }

    /// Settings go through the environment, which other users cannot list as they can an argv.
    fn git(&self, git_dir: &Path) -> Git {
        let mut settings = vec![
            ("remote.origin.url", self.url.as_str()),
            ("protocol.version", "2"),
            ("fetch.unpackLimit", "1"),
            ("http.lowSpeedLimit", "1"),
            ("http.lowSpeedTime", STALL_SECONDS),
        ];
        settings.extend(self.authorization.iter().map(|header| ("http.extraHeader", header.expose_secret())));
        let git = Git::on(git_dir).env("GIT_CONFIG_COUNT", settings.len().to_string());
        settings.iter().enumerate().fold(git, |git, (index, (key, value))| {
            git.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value)
        })
    }
}

fn refused(failure: &Failure) -> Failure {
    let fix = "the server did not accept the token; give the job `contents: read`";
    Reason::PermissionMissing.because(format!("{fix} ({})", failure.message))
}

impl Repo {
    /// Fetches these commits with their files and no history. A checkout must have them already.
    pub fn fetch(&self, commits: &[impl AsRef<str>]) -> Result<()> {
        let Some(remote) = &self.remote else {
            return commits.iter().try_for_each(|commit| self.resolve(commit.as_ref()).map(drop));
        };
        let mut fetched = locked(&remote.fetched);
        let missing: BTreeSet<&str> =
            commits.iter().map(AsRef::as_ref).filter(|commit| !fetched.contains(*commit)).collect();
        if !missing.is_empty() {
            remote.fetch(&self.git_dir, &["--depth=1"], &Vec::from_iter(missing.iter().copied()))?;
            fetched.extend(missing.into_iter().map(str::to_owned));
        }
        Ok(())
    }

    /// Asks about two commits while their history is at hand. A fetch for another pair may cut it short again.
    pub(super) fn with_history<T>(&self, base: &str, head: &str, ask: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let Some(remote) = &self.remote else { return ask(self) };
        let mut held = locked(&remote.history_of);
        let history = Self { git_dir: remote.history_dir.clone(), remote: None };
        let wanted = BTreeSet::from([base.to_owned(), head.to_owned()]);
        if *held != wanted {
            held.clear();
            init_bare(&history.git_dir)?;
            let tips = Vec::from_iter(wanted.iter().map(String::as_str));
            for depth in HISTORY_DEPTHS {
                remote.fetch(&history.git_dir, &["--filter=tree:0", &format!("--depth={depth}")], &tips)?;
                if matches!(history.find_merge_bases(base, head)?, MergeBases::Certain(_)) {
                    break;
                }
            }
            *held = wanted;
        }
        ask(&history)
    }
}
