//! Requests to GitHub: what is repeated, what is waited for, and what each refusal means.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Limited};
use octocrab::Octocrab;
use octocrab::service::middleware::retry::RetryConfig;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::credentials::{Credentials, TokenSource};
use crate::evidence::{Failure, OrFail, Reason, Result};
use crate::step::Console;

const TRIES: u32 = 5;
const MAX_THROTTLE_WAIT: Duration = Duration::from_secs(600);
const MAX_THROTTLES: u32 = 8;
const MAX_REPLY_BYTES: usize = 128 << 20;
const MAX_PAGES: u32 = 100;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// One repository on GitHub.
#[derive(Clone)]
pub struct GitHub(Arc<Connection>);

pub struct Connection {
    octocrab: Octocrab,
    repository: String,
    pub(super) http: reqwest::Client,
    pub(super) tokens: TokenSource,
    pub(super) console: Console,
    cancel: CancellationToken,
}

impl std::ops::Deref for GitHub {
    type Target = Connection;
    fn deref(&self) -> &Connection {
        &self.0
    }
}

pub(super) struct Call {
    method: Method,
    path: String,
    body: Option<Value>,
    /// As a workflow writes it, such as `checks: write`.
    permission: &'static str,
    /// Sent in place of the job's token.
    bearer: Option<SecretString>,
}

impl Call {
    pub(super) fn new(method: Method, path: String, permission: &'static str) -> Self {
        Self { method, path, body: None, permission, bearer: None }
    }

    pub(super) fn body(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }

    pub(super) fn bearer(self, token: SecretString) -> Self {
        Self { bearer: Some(token), ..self }
    }

    fn name(&self) -> String {
        format!("{} {}", self.method, self.path)
    }
}

/// An answer that is neither a passing fault, a throttle nor a missing permission.
pub(super) struct Reply {
    call: String,
    pub(super) status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
}

/// No usable answer came, so a write may or may not have been applied.
pub(super) struct Lost(pub(super) Failure);

pub(super) type Streamed = http::Response<BoxBody<Bytes, octocrab::Error>>;

impl Reply {
    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        if !self.status.is_success() {
            return Err(self.refusal(Reason::GithubUnavailable));
        }
        serde_json::from_slice(&self.body)
            .or_fail(Reason::GithubUnavailable, format!("cannot read the answer to {}", self.call))
    }

    /// None where GitHub says that there is no such thing.
    pub(super) fn found<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        if self.status == StatusCode::NOT_FOUND { Ok(None) } else { self.json().map(Some) }
    }

    /// GitHub's own words.
    pub(super) fn message(&self) -> String {
        let parsed: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let details = parsed.get("errors").map(|errors| format!(" {errors}")).unwrap_or_default();
        let words = parsed["message"].as_str().map_or_else(|| String::from_utf8_lossy(&self.body), Into::into);
        format!("{words}{details}").chars().take(500).collect()
    }

    pub(super) fn refusal(&self, reason: Reason) -> Failure {
        reason.because(format!("GitHub answered {} to {}: {}", self.status.as_u16(), self.call, self.message()))
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// How long GitHub wants us to wait, if this is a throttle. A 403 can also be a missing permission.
    fn throttle(&self, earlier_throttles: u32) -> Option<Duration> {
        let number = |name| self.header(name)?.trim().parse::<i64>().ok();
        let seconds = if let Some(seconds) = number("retry-after") {
            seconds
        } else if !matches!(self.status.as_u16(), 403 | 429) {
            return None;
        } else if let (Some(0), Some(reset)) = (number("x-ratelimit-remaining"), number("x-ratelimit-reset")) {
            reset.saturating_sub(jiff::Timestamp::now().as_second()).saturating_add(1)
        } else if self.status == StatusCode::TOO_MANY_REQUESTS || self.message().to_lowercase().contains("rate limit") {
            60 << earlier_throttles
        } else {
            return None;
        };
        Some(Duration::from_secs(seconds.max(1).unsigned_abs()))
    }
}

impl GitHub {
    pub fn new(
        api_url: &str,
        repository: &str,
        credentials: Credentials,
        console: Console,
        cancel: CancellationToken,
    ) -> Result<Self> {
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
            .map_err(|_| Reason::UsageInvalid.because(format!("GITHUB_API_URL is {api_url:?}, which is not a URL")))?;
        let tokens = TokenSource::new(credentials, &console);
        Ok(Self(Arc::new(Connection { octocrab, repository: repository.into(), http, tokens, console, cancel })))
    }

    pub(super) fn repository(&self) -> &str {
        &self.repository
    }

    /// A call to `path` below this repository.
    pub(super) fn call(&self, method: Method, path: &str, permission: &'static str) -> Call {
        Call::new(method, format!("/repos/{}{path}", self.repository), permission)
    }

    pub(super) async fn get(&self, path: &str, permission: &'static str) -> Result<Reply> {
        self.send(&self.call(Method::GET, path, permission)).await
    }

    /// Every page of a list. `path` must end in `?` or `&`.
    pub(super) async fn pages<T: DeserializeOwned>(&self, path: &str, permission: &'static str) -> Result<Vec<T>> {
        let mut pages = Vec::new();
        for page in 1..=MAX_PAGES {
            let reply = self.get(&format!("{path}per_page=100&page={page}"), permission).await?;
            pages.push(reply.json()?);
            if !reply.header("link").is_some_and(|links| links.contains("rel=\"next\"")) {
                return Ok(pages);
            }
        }
        Err(Reason::GithubUnavailable.because(format!("the list at {path} has more than {MAX_PAGES} pages")))
    }

    /// For a call that does no harm when it is repeated.
    pub(super) async fn send(&self, call: &Call) -> Result<Reply> {
        self.persist(|| self.send_once(call)).await
    }

    /// For a write that must not happen twice: after a lost reply, `look_up` says whether it was applied.
    pub(super) async fn create<T: DeserializeOwned, F: Future<Output = Result<Option<T>>>>(
        &self,
        call: &Call,
        look_up: impl Fn() -> F,
    ) -> Result<T> {
        self.persist(|| async {
            match self.send_once(call).await? {
                Ok(reply) => reply.json().map(Ok),
                Err(lost) => {
                    self.back_off(0).await;
                    Ok(look_up().await?.ok_or(lost))
                }
            }
        })
        .await
    }

    /// Tries again, a few times, while the answer is lost.
    pub(super) async fn persist<T, F: Future<Output = Result<Result<T, Lost>>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<T> {
        let mut tries = 0;
        loop {
            match attempt().await? {
                Ok(answer) => return Ok(answer),
                Err(Lost(failure)) if tries + 1 == TRIES => return Err(failure),
                Err(_) => self.back_off(tries).await,
            }
            tries += 1;
        }
    }

    /// A cancelled job has seconds left, and spends them on tries rather than pauses.
    pub(super) async fn back_off(&self, tries: u32) {
        self.cancel.run_until_cancelled(tokio::time::sleep(Duration::from_millis(250 << tries))).await;
    }

    pub(super) async fn send_once(&self, call: &Call) -> Result<Result<Reply, Lost>> {
        Ok(match self.open(call).await? {
            Ok(response) => read(call, response).await,
            Err(lost) => Err(lost),
        })
    }

    /// Sends a call, waiting out throttles, which GitHub answers without applying anything.
    pub(super) async fn open(&self, call: &Call) -> Result<Result<Streamed, Lost>> {
        let (mut waited, mut throttles) = (Duration::ZERO, 0);
        loop {
            let response = match self.octocrab.execute(self.request(call).await?).await {
                Ok(response) => response,
                Err(error) => return Ok(Err(unreachable(call, &error))),
            };
            if !(response.status().is_server_error() || matches!(response.status().as_u16(), 401 | 403 | 408 | 429)) {
                return Ok(Ok(response));
            }
            let reply = match read(call, response).await {
                Ok(reply) => reply,
                Err(lost) => return Ok(Err(lost)),
            };
            if let Some(wait) = reply.throttle(throttles) {
                (waited, throttles) = (waited.saturating_add(wait), throttles + 1);
                self.wait_out(&reply, wait, waited > MAX_THROTTLE_WAIT || throttles > MAX_THROTTLES).await?;
                if reply.status.is_client_error() {
                    continue;
                }
            }
            let (reason, fix) = match reply.status.as_u16() {
                401 => (Reason::PermissionMissing, "Check the `github-token` input, or the App's id and key.".into()),
                403 => (Reason::PermissionMissing, format!("Add `{}` to this job's `permissions`.", call.permission)),
                _ => (Reason::GithubUnavailable, "Re-run all jobs once GitHub is well again.".into()),
            };
            let failure = reason.because(format!("{}. {fix}", reply.refusal(reason).message.trim_end_matches('.')));
            return if reason == Reason::PermissionMissing { Err(failure) } else { Ok(Err(Lost(failure))) };
        }
    }

    async fn wait_out(&self, reply: &Reply, wait: Duration, is_too_long: bool) -> Result<()> {
        let seconds = wait.as_secs();
        let refusal = format!("GitHub's rate limit asks for a wait of {seconds} s before {}", reply.call);
        if !is_too_long {
            self.console.say(&refusal);
            if self.cancel.run_until_cancelled(tokio::time::sleep(wait)).await.is_some() {
                return Ok(());
            }
        }
        Err(Reason::RateLimited.because(format!("{refusal}, which this job cannot give. Re-run all jobs later.")))
    }

    async fn request(&self, call: &Call) -> Result<http::Request<octocrab::OctoBody>> {
        let token = match &call.bearer {
            Some(bearer) => bearer.clone(),
            None => self.token().await?,
        };
        let mut authorization = http::HeaderValue::try_from(format!("Bearer {}", token.expose_secret()))
            .map_err(|_| Reason::UsageInvalid.because("the `github-token` input holds characters that no token has"))?;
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

async fn read(call: &Call, response: Streamed) -> Result<Reply, Lost> {
    let (parts, body) = response.into_parts();
    let body = Limited::new(body, MAX_REPLY_BYTES).collect().await.map_err(|error| unreachable(call, &*error))?;
    Ok(Reply { call: call.name(), status: parts.status, headers: parts.headers, body: body.to_bytes() })
}

pub(super) fn unreachable(call: &Call, error: &(dyn std::error::Error + 'static)) -> Lost {
    Lost(Reason::GithubUnavailable.because(format!(
        "GitHub did not answer {}: {}. Check GITHUB_API_URL, the proxy and the CA certificates, then re-run all jobs.",
        call.name(),
        root_cause(error)
    )))
}

/// The outer errors hold backtraces and signed URLs.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}

/// Text as one part of a URL.
pub(super) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A branch or file name, whose slashes stay.
pub(super) fn encoded_path(path: &str) -> String {
    path.split('/').map(encoded).collect::<Vec<_>>().join("/")
}
