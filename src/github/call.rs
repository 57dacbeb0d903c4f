//! A request to GitHub's REST API, and the forms that its answer takes.

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Limited};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::evidence::{Failure, OrFail, Reason, Result};

const MAX_REPLY_BYTES: usize = 128 << 20;
const MAX_MESSAGE_CHARACTERS: usize = 500;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A request to the REST API that has not been sent yet.
pub(super) struct Call {
    pub(super) method: Method,
    pub(super) path: String,
    pub(super) body: Option<Value>,
    /// The permission to suggest if GitHub answers 403, as a workflow writes it, such as `checks: write`.
    pub(super) permission: &'static str,
}

impl Call {
    pub(super) fn new(method: Method, path: String, permission: &'static str) -> Self {
        Self { method, path, body: None, permission }
    }

    pub(super) fn body(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }

    /// Returns the method and path, which name the call in messages.
    pub(super) fn name(&self) -> String {
        format!("{} {}", self.method, self.path)
    }
}

/// An answer whose body has not been read yet.
pub(super) type Streamed = http::Response<BoxBody<Bytes, octocrab::Error>>;

/// An answer whose whole body is in memory.
pub(super) struct Reply {
    pub(super) call_name: String,
    pub(super) status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
}

/// A try that brought no usable answer. It may be repeated, but a write may or may not have been applied.
pub(super) struct Lost(pub(super) Failure);

impl Lost {
    /// Describes a call whose connection failed.
    pub(super) fn unanswered(call: &Call, error: &(dyn std::error::Error + 'static)) -> Self {
        Self(Reason::GithubUnavailable.because(format!(
            "GitHub did not answer {}: {}. Check GITHUB_API_URL, the proxy and the CA certificates, then re-run all jobs.",
            call.name(),
            root_cause(error)
        )))
    }
}

impl Reply {
    /// Reads the body of `response`, which answers `call`.
    pub(super) async fn read(call: &Call, response: Streamed) -> Result<Self, Lost> {
        let (parts, body) = response.into_parts();
        let body = Limited::new(body, MAX_REPLY_BYTES).collect().await;
        let body = body.map_err(|error| Lost::unanswered(call, &*error))?.to_bytes();
        Ok(Self { call_name: call.name(), status: parts.status, headers: parts.headers, body })
    }

    /// Parses the body of a success. Any other status is an error.
    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        if !self.status.is_success() {
            return Err(self.refusal(Reason::GithubUnavailable));
        }
        serde_json::from_slice(&self.body)
            .or_fail(Reason::GithubUnavailable, format!("cannot read the answer to {}", self.call_name))
    }

    /// Parses the body as [`Self::json`] does, but returns `None` for a 404.
    pub(super) fn found<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        if self.status == StatusCode::NOT_FOUND { Ok(None) } else { self.json().map(Some) }
    }

    /// Returns the start of GitHub's error message.
    pub(super) fn message(&self) -> String {
        let parsed: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let details = parsed.get("errors").map(|errors| format!(" {errors}")).unwrap_or_default();
        let words = parsed["message"].as_str().map_or_else(|| String::from_utf8_lossy(&self.body), Into::into);
        format!("{words}{details}").chars().take(MAX_MESSAGE_CHARACTERS).collect()
    }

    /// Turns this answer into a failure that quotes the status and GitHub's message.
    pub(super) fn refusal(&self, reason: Reason) -> Failure {
        reason.because(format!("GitHub answered {} to {}: {}", self.status.as_u16(), self.call_name, self.message()))
    }

    /// Tells whether this is a page of a list that goes on.
    pub(super) fn has_next_page(&self) -> bool {
        self.header("link").is_some_and(|links| links.contains("rel=\"next\""))
    }

    /// Returns how long GitHub wants us to wait, if this is a throttle. A 403 can also be a missing permission.
    pub(super) fn throttle(&self, earlier_throttles: u32) -> Option<Duration> {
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

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

/// Returns the innermost error's text, because the outer errors hold backtraces and signed URLs.
pub(super) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}

/// Percent-encodes text for use as one segment or parameter of a URL.
pub(super) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Percent-encodes a branch or file name, and keeps its slashes.
pub(super) fn encoded_path(path: &str) -> String {
    path.split('/').map(encoded).collect::<Vec<_>>().join("/")
}
