//! What one request to a model comes back with, in any wire format.

use std::time::Duration;

use genai::chat::{MessageContent, StopReason};
use genai::webc;
use reqwest::StatusCode;

/// A model's answer.
pub(super) struct Answer {
    /// The text and tool calls, with whatever else the endpoint wants to be sent back in the next request.
    pub(super) content: MessageContent,
    pub(super) stop_reason: Option<StopReason>,
    /// The tokens read and written, or 0 if the endpoint does not say.
    pub(super) tokens: u64,
}

/// Why a request brought no answer.
pub(super) struct EndpointError {
    /// The HTTP status, if the endpoint refused the request.
    pub(super) status: Option<StatusCode>,
    pub(super) retry_after: Option<Duration>,
    /// The endpoint's or the connection's own words, which are not yet masked.
    pub(super) cause: String,
}

impl EndpointError {
    pub(super) fn unreadable(cause: impl Into<String>) -> Self {
        Self { status: None, retry_after: None, cause: cause.into() }
    }

    /// Whether the same request may succeed later.
    pub(super) fn is_transient(&self) -> bool {
        self.status.is_none_or(|code| code.is_server_error() || [408, 429].contains(&code.as_u16()))
    }
}

impl From<webc::Error> for EndpointError {
    fn from(error: webc::Error) -> Self {
        let status = error.status();
        let seconds = error.headers().and_then(|headers| headers.get("retry-after")?.to_str().ok()?.parse().ok());
        let cause = match error {
            webc::Error::Reqwest(error) => format!("{:#}", anyhow::Error::from(error.without_url())),
            other => other.to_string(),
        };
        Self { status, retry_after: seconds.map(Duration::from_secs), cause }
    }
}

impl From<reqwest::Error> for EndpointError {
    fn from(error: reqwest::Error) -> Self {
        webc::Error::Reqwest(error).into()
    }
}
