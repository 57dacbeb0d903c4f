//! The client of a model's endpoint, with its retries and its budget of time and tokens.

mod answer;
mod chat_completions;
mod endpoint;
mod format;

use std::sync::Arc;
use std::time::{Duration, Instant};

use genai::chat::{ChatRequest, MessageContent, StopReason};
use tokio::sync::{Mutex, OnceCell};
use tokio_util::sync::CancellationToken;

use super::{Setting, text};
use crate::config;
use crate::evidence::{Failure, Reason, Result, cancelled};
use crate::step::Console;
use crate::support::Backoff;
use answer::Answer;
use endpoint::ModelEndpoint;
use format::WireFormat;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
const MAX_CAUSE: usize = 400;
/// The stop reasons which say that the conversation, and not the answer, is too long.
const CONTEXT_IS_FULL: [&str; 2] = ["model_context_window_exceeded", "model_length"];
/// The stop reasons of Bedrock's filters, which genai does not count among its content filters.
const BEDROCK_FILTERS: [&str; 2] = ["content_filtered", "guardrail_intervened"];

/// The client of the configured model. The driver and the classifier share one, and so share its budget.
pub(super) struct ModelClient {
    pub(super) config: config::Model,
    key: Option<String>,
    endpoint: OnceCell<ModelEndpoint>,
    /// The format that the endpoint has not refused so far.
    format: Mutex<WireFormat>,
    left: Mutex<Budget>,
    console: Console,
    cancel: CancellationToken,
}

/// What the model may still use in this job.
struct Budget {
    time: Duration,
    tokens: u64,
}

impl ModelClient {
    pub(super) fn configured(agent: &config::Agent, setting: &Setting) -> Option<Arc<Self>> {
        let config = agent.model.clone()?;
        let key = config.key_secret.as_ref().and_then(|name| std::env::var(name).ok());
        let key = key.map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        if let Some(key) = &key {
            setting.console.mask(key);
        }
        let left = Mutex::new(Budget { time: Duration::from_secs(config.timeout_seconds), tokens: config.max_tokens });
        let format = Mutex::new(WireFormat::first_for(&config));
        let console = setting.console.clone();
        let cancel = setting.cancel.clone();
        Some(Arc::new(Self { config, key, endpoint: OnceCell::new(), format, left, console, cancel }))
    }

    /// Leaves the model at most this much more time.
    pub(super) async fn hurry(&self, most: Duration) {
        let mut left = self.left.lock().await;
        left.time = left.time.min(most);
    }

    /// Asks the model for its next answer. The time cap and a cancel end only this wait, so neither cuts a tool short.
    pub(super) async fn answer(&self, request: &ChatRequest) -> Result<MessageContent> {
        let mut left = self.left.lock().await;
        if left.tokens == 0 {
            return Err(self.out_of_tokens());
        }
        let limit = left.tokens.min(self.config.max_answer_tokens);
        let began = Instant::now();
        let tries = tokio::time::timeout(left.time, self.keep_trying(request, limit));
        let answered = self.cancel.run_until_cancelled(tries).await;
        left.time = left.time.saturating_sub(began.elapsed());
        let answered = answered.ok_or_else(cancelled)?;
        let answer = answered.map_err(|_| {
            Reason::ModelTimedOut.because("The model ran out of time. Try again, or raise `agent.timeout_seconds`.")
        })??;
        left.tokens = left.tokens.saturating_sub(tokens_used(request, &answer));
        self.whole_content(answer, limit)
    }

    async fn keep_trying(&self, request: &ChatRequest, limit: u64) -> Result<Answer> {
        let connect = || async { ModelEndpoint::new(&self.config, self.key.as_deref()) };
        let endpoint = self.endpoint.get_or_try_init(connect).await?;
        let mut format = self.format.lock().await;
        let mut pauses = Backoff::doubling(FIRST_PAUSE, LONGEST_PAUSE).pauses(self.config.retries);
        loop {
            let error = match endpoint.ask(*format, request, limit).await {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            if let Some(wanted) = format.after(&error) {
                *format = wanted;
                continue;
            }
            match pauses.next() {
                Some(pause) if error.is_transient() => tokio::time::sleep(error.retry_after.unwrap_or(pause)).await,
                _ => return Err(self.unavailable(&error.cause)),
            }
        }
    }

    /// Refuses an answer that the model did not finish, so that no half-written call runs.
    fn whole_content(&self, answer: Answer, limit: u64) -> Result<MessageContent> {
        let ended_by = |reason: &str| self.unavailable(&format!("it was stopped by `{reason}`"));
        match answer.stop_reason {
            Some(StopReason::ContentFilter(reason)) => Err(ended_by(&reason)),
            Some(StopReason::MaxTokens(reason)) if CONTEXT_IS_FULL.contains(&reason.as_str()) => Err(ended_by(&reason)),
            Some(StopReason::MaxTokens(_)) if limit < self.config.max_answer_tokens => Err(self.out_of_tokens()),
            Some(StopReason::MaxTokens(_)) => Err(Reason::TokenLimit.because(format!(
                "The model's answer was cut off at {limit} tokens, its reasoning included. Raise `agent.max_answer_tokens`."
            ))),
            Some(StopReason::Other(reason)) if BEDROCK_FILTERS.contains(&reason.as_str()) => Err(ended_by(&reason)),
            _ => Ok(answer.content),
        }
    }

    fn out_of_tokens(&self) -> Failure {
        let limit = self.config.max_tokens;
        Reason::TokenLimit.because(format!("The model used {limit} tokens. Raise `agent.max_tokens`."))
    }

    fn unavailable(&self, cause: &str) -> Failure {
        Reason::ModelUnavailable.because(format!(
            "The model at {} gave no usable answer: {}. Check `model`, `provider`, `base_url` and `key_secret` under \
             `agent`, or try again.",
            self.config.base_url,
            text::line(&self.console, cause, MAX_CAUSE).trim_end_matches('.'),
        ))
    }
}

/// Returns what an answer cost. An endpoint that reports no usage is charged by size, so that the cap still holds.
fn tokens_used(request: &ChatRequest, answer: &Answer) -> u64 {
    if answer.tokens > 0 {
        return answer.tokens;
    }
    let bytes = request.messages.iter().map(|message| message.size()).sum::<usize>() + answer.content.size();
    bytes as u64 / 4
}
