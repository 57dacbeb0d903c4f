//! One `git fetch` from a server: how it signs in, and when it is tried again.

use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::{ExposeSecret, SecretString};

use super::Git;
use crate::evidence::{Failure, Reason, Result};
use crate::support::Backoff;

const RETRIES: u64 = 2;
const RETRY_BACKOFF: Backoff = Backoff::growing(Duration::from_millis(500), 4.0, Duration::from_secs(2));
const STALL_SECONDS: &str = "60";

const REDIRECT: &str = "returned error: 30";
const REFUSALS: &[&str] = &["Authentication failed", "could not read Username", "error: 401", "error: 403"];
const LASTING_FAULTS: &[&str] = &[
    "not our ref",
    "unadvertised object",
    "not found",
    "does not appear to be a git repository",
    "certificate",
    REDIRECT,
];

/// Where a repository fetches from.
pub struct Server {
    pub url: String,
    /// The value of the `Authorization` header.
    pub authorization: Option<SecretString>,
    /// Whether a commit named the address, as it does a submodule's, so that a pull request may have chosen it.
    pub is_named_by_commit: bool,
}

/// Returns the value of an `Authorization` header that signs in with a password.
pub fn basic_authorization(username: &str, password: &str) -> SecretString {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{username}:{password}"))).into()
}

/// Tells whether a fetch failed because a server that a commit named redirected it.
pub fn was_redirected(failure: &Failure) -> bool {
    failure.message.contains(REDIRECT)
}

impl Server {
    pub(super) fn fetch(&self, git_dir: &Path, options: &[&str], refspecs: &[String]) -> Result<()> {
        let mut pauses = RETRY_BACKOFF.pauses(RETRIES);
        loop {
            let fetch = fetch_command(self.git(git_dir)).args(options).arg("origin").args(refspecs);
            let Err(failure) = fetch.run() else { return Ok(()) };
            let says = |phrases: &[&str]| phrases.iter().any(|phrase| failure.message.contains(phrase));
            match pauses.next() {
                _ if says(REFUSALS) => return Err(self.refused(failure)),
                Some(pause) if !says(LASTING_FAULTS) => std::thread::sleep(pause),
                _ => return Err(failure),
            }
        }
    }

    /// Settings go through the environment, which other users cannot list as they can an argv.
    fn git(&self, git_dir: &Path) -> Git {
        let header = self.authorization.as_ref().map(|value| format!("Authorization: {}", value.expose_secret()));
        let mut settings = vec![
            ("remote.origin.url", self.url.as_str()),
            ("protocol.version", "2"),
            ("fetch.unpackLimit", "1"),
            ("http.lowSpeedLimit", "1"),
            ("http.lowSpeedTime", STALL_SECONDS),
        ];
        settings.extend(header.iter().map(|header| ("http.extraHeader", header.as_str())));
        let mut git = Git::on(git_dir);
        if self.is_named_by_commit {
            // After a redirect, git would send the header to the new host too.
            settings.push(("http.followRedirects", "false"));
            // Without a home of its own, curl would sign in with the runner's `.netrc`.
            git = git.env("GIT_ALLOW_PROTOCOL", "https:http").env("HOME", git_dir);
        }
        let git = git.env("GIT_CONFIG_COUNT", settings.len().to_string());
        settings.iter().enumerate().fold(git, |git, (index, (key, value))| {
            git.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), value)
        })
    }

    fn refused(&self, failure: Failure) -> Failure {
        let cause = if self.is_named_by_commit {
            "the server refused access"
        } else {
            "the server did not accept the token; give the job `contents: read`"
        };
        Reason::PermissionMissing.because(format!("{cause} ({})", failure.message))
    }
}

/// Starts a fetch of nothing but what its refspecs name.
pub(super) fn fetch_command(git: Git) -> Git {
    git.args(["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"])
}
