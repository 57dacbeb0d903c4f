//! Sends calls to GitHub: it waits out throttles, repeats what was lost, and explains a missing permission.

use std::time::Duration;

use octocrab::Octocrab;
use octocrab::service::middleware::retry::RetryConfig;
use secrecy::{ExposeSecret, SecretString};
use tokio_util::sync::CancellationToken;

use super::call::{Call, Lost, Reply, Streamed, root_cause};
use crate::evidence::{Failure, OrFail, Reason, Result};
use crate::step::Console;
use crate::support::Backoff;

const RETRIES: u64 = 4;
const MAX_THROTTLE_WAIT: Duration = Duration::from_secs(600);
const MAX_THROTTLES: u32 = 8;

/// The pause before the first retry.
pub(super) const FIRST_PAUSE: Duration = Duration::from_millis(250);

/// The HTTP clients of one job. They hold no token: each call is sent with the one that its caller supplies.
pub(super) struct Transport {
    octocrab: Octocrab,
    /// The client for addresses outside the REST API.
    pub(super) http: reqwest::Client,
    pub(super) console: Console,
    cancel: CancellationToken,
}

impl Transport {
    pub(super) fn new(api_url: &str, console: Console, cancel: CancellationToken) -> Result<Self> {
        let http = reqwest::Client::builder()
            .user_agent(concat!("release-sentinel/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(10))
            .read_timeout(Duration::from_secs(30))
            .retry(reqwest::retry::never())
            .build()
            .or_fail(Reason::GithubUnavailable, "cannot set up HTTPS; check the CA certificates and proxy variables")?;
        // octocrab's own retries repeat writes, and ignore Retry-After.
        let octocrab = Octocrab::builder()
            .add_retry_config(RetryConfig::None)
            .base_uri(api_url)
            .and_then(|builder| builder.build_with_reqwest(http.clone()))
            .map_err(|_| {
                Reason::UsageInvalid.because(format!(
                    "GITHUB_API_URL is {api_url:?}, which is not a URL; set it to one such as https://api.github.com"
                ))
            })?;
        Ok(Self { octocrab, http, console, cancel })
    }

    /// Runs `attempt` until its answer is not lost, and gives up after a few tries.
    pub(super) async fn retry<T, F: Future<Output = Result<Result<T, Lost>>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<T> {
        let mut pauses = Backoff::doubling(FIRST_PAUSE, Duration::from_secs(2)).pauses(RETRIES);
        loop {
            let failure = match attempt().await? {
                Ok(answer) => return Ok(answer),
                Err(Lost(failure)) => failure,
            };
            let Some(pause) = pauses.next() else { return Err(failure) };
            self.pause(pause).await;
        }
    }

    /// Waits, unless the job is cancelled. A cancelled job has seconds left, and should spend them on tries.
    pub(super) async fn pause(&self, pause: Duration) {
        self.cancel.run_until_cancelled(tokio::time::sleep(pause)).await;
    }

    /// Sends a call as [`Self::open`] does, and reads the whole answer.
    pub(super) async fn send_once<F: Future<Output = Result<SecretString>>>(
        &self,
        call: &Call,
        token: impl Fn() -> F,
    ) -> Result<Result<Reply, Lost>> {
        Ok(match self.open(call, token).await? {
            Ok(response) => Reply::read(call, response).await,
            Err(lost) => Err(lost),
        })
    }

    /// Sends a call, and returns an answer that is neither a server's fault, a throttle nor a missing permission.
    ///
    /// A throttled call is sent again, since GitHub has applied nothing. `token` is asked each time, because a token
    /// can expire during the wait.
    pub(super) async fn open<F: Future<Output = Result<SecretString>>>(
        &self,
        call: &Call,
        token: impl Fn() -> F,
    ) -> Result<Result<Streamed, Lost>> {
        let mut waited = Duration::ZERO;
        let mut throttles = 0;
        loop {
            let request = self.request(call, &token().await?)?;
            let response = match self.octocrab.execute(request).await {
                Ok(response) => response,
                Err(error) => return Ok(Err(Lost::unanswered(call, &error))),
            };
            if !(response.status().is_server_error() || matches!(response.status().as_u16(), 401 | 403 | 408 | 429)) {
                return Ok(Ok(response));
            }
            let reply = match Reply::read(call, response).await {
                Ok(reply) => reply,
                Err(lost) => return Ok(Err(lost)),
            };
            if let Some(wait) = reply.throttle(throttles) {
                waited = waited.saturating_add(wait);
                throttles += 1;
                if waited > MAX_THROTTLE_WAIT || throttles > MAX_THROTTLES {
                    return Err(rate_limited(&reply, wait));
                }
                self.wait_out(&reply, wait).await?;
                if reply.status.is_client_error() {
                    continue;
                }
            }
            let advise = |reason: Reason, advice: &str| {
                reason.because(format!("{}. {advice}", reply.refusal(reason).message.trim_end_matches('.')))
            };
            let add_permission = format!("Add `{}` to this job's `permissions`.", call.permission);
            return match reply.status.as_u16() {
                401 => {
                    Err(advise(Reason::PermissionMissing, "Check the `github-token` input, or the App's id and key."))
                }
                403 => Err(advise(Reason::PermissionMissing, &add_permission)),
                _ => Ok(Err(Lost(advise(Reason::GithubUnavailable, "Re-run all jobs once GitHub works again.")))),
            };
        }
    }

    async fn wait_out(&self, throttle: &Reply, wait: Duration) -> Result<()> {
        self.console.say(&describe_wait(throttle, wait));
        let waited = self.cancel.run_until_cancelled(tokio::time::sleep(wait)).await;
        waited.ok_or_else(|| rate_limited(throttle, wait))
    }

    fn request(&self, call: &Call, token: &SecretString) -> Result<http::Request<octocrab::OctoBody>> {
        let mut authorization =
            http::HeaderValue::try_from(format!("Bearer {}", token.expose_secret())).map_err(|_| {
                Reason::UsageInvalid.because(
                    "the `github-token` input holds characters that no token has; check the secret for a line break \
                     or a space",
                )
            })?;
        authorization.set_sensitive(true);
        let request = http::Request::builder()
            .method(call.method.clone())
            .uri(&call.path)
            .header(http::header::ACCEPT, "application/vnd.github+json")
            .header(http::header::AUTHORIZATION, authorization);
        let built = self.octocrab.build_request(request, call.body.as_ref());
        built.map_err(|error| {
            Reason::UsageInvalid.because(format!("cannot form {}: {}", call.name(), root_cause(&error)))
        })
    }
}

fn describe_wait(throttle: &Reply, wait: Duration) -> String {
    format!("GitHub's rate limit asks for a wait of {} s before {}", wait.as_secs(), throttle.call_name)
}

fn rate_limited(throttle: &Reply, wait: Duration) -> Failure {
    let asked = describe_wait(throttle, wait);
    Reason::RateLimited.because(format!("{asked}, which this job cannot give. Re-run all jobs later."))
}
