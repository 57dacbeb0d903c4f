//! The client of a model's endpoint, with its retries and its budget of time and tokens.

use std::sync::Arc;
use std::time::{Duration, Instant};

use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ChatResponse};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget, webc};
use tokio::sync::{Mutex, OnceCell};
use tokio_util::sync::CancellationToken;

use super::{Setting, text};
use crate::config::{self, Provider};
use crate::evidence::{Failure, OrFail, Reason, Result, cancelled};
use crate::step::Console;
use crate::support::Backoff;

const MAX_ANSWER_TOKENS: u64 = 4096;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
const MAX_CAUSE: usize = 400;

/// The client of the configured model. The driver and the classifier share one, and so share its budget.
pub(super) struct ModelClient {
    pub(super) config: config::Model,
    key: Option<String>,
    client: OnceCell<Client>,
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
        let console = setting.console.clone();
        let cancel = setting.cancel.clone();
        Some(Arc::new(Self { config, key, client: OnceCell::new(), left, console, cancel }))
    }

    /// Leaves the model at most this much more time.
    pub(super) async fn hurry(&self, most: Duration) {
        let mut left = self.left.lock().await;
        left.time = left.time.min(most);
    }

    /// Asks the model for its next answer. The time cap and a cancel end only this wait, so neither cuts a tool short.
    pub(super) async fn answer(&self, request: &ChatRequest) -> Result<ChatResponse> {
        let mut left = self.left.lock().await;
        if left.tokens == 0 {
            let limit = self.config.max_tokens;
            return Err(Reason::TokenLimit.because(format!("The model used {limit} tokens. Raise `agent.max_tokens`.")));
        }
        let began = Instant::now();
        let tries = tokio::time::timeout(left.time, self.keep_trying(request, left.tokens.min(MAX_ANSWER_TOKENS)));
        let answered = self.cancel.run_until_cancelled(tries).await;
        left.time = left.time.saturating_sub(began.elapsed());
        let answered = answered.ok_or_else(cancelled)?;
        let response = answered.map_err(|_| {
            Reason::ModelTimedOut.because("The model ran out of time. Try again, or raise `agent.timeout_seconds`.")
        })??;
        left.tokens = left.tokens.saturating_sub(tokens_used(request, &response));
        Ok(response)
    }

    async fn keep_trying(&self, request: &ChatRequest, most_tokens: u64) -> Result<ChatResponse> {
        let target = self.target()?;
        let client = self.client.get_or_try_init(|| async { self.connect() }).await?;
        let options = ChatOptions::default().with_max_tokens(most_tokens as u32);
        let mut pauses = Backoff::doubling(FIRST_PAUSE, LONGEST_PAUSE).pauses(self.config.retries);
        loop {
            let error = match client.exec_chat(target.clone(), request.clone(), Some(&options)).await {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            let may_pass =
                error.status().is_none_or(|code| code.is_server_error() || [408, 429].contains(&code.as_u16()));
            if !may_pass {
                return Err(self.unavailable(error));
            }
            let Some(pause) = pauses.next() else { return Err(self.unavailable(error)) };
            let asked = error.headers().and_then(|headers| headers.get("retry-after")?.to_str().ok()?.parse().ok());
            tokio::time::sleep(asked.map_or(pause, Duration::from_secs)).await;
        }
    }

    /// The adapter is always named: left to guess from a model's name, the library would fall back to Ollama.
    fn target(&self) -> Result<ServiceTarget> {
        let adapter = match self.config.provider {
            Provider::Openai => AdapterKind::OpenAI,
            Provider::Anthropic => AdapterKind::Anthropic,
            Provider::Bedrock => AdapterKind::BedrockApi,
        };
        if let (Some(name), None) = (&self.config.key_secret, &self.key) {
            return Err(Reason::ModelKeyMissing.because(format!(
                "The variable {name}, which `agent.key_secret` names, is not set. In Actions, pass it in the `env` of \
                 both the plan and the release step."
            )));
        }
        Ok(ServiceTarget {
            endpoint: Endpoint::from_owned(self.config.base_url.as_str()),
            auth: AuthData::from_single(self.key.as_deref().unwrap_or("none")),
            model: ModelIden::new(adapter, self.config.name.clone()),
        })
    }

    fn connect(&self) -> Result<Client> {
        // A redirect would carry Anthropic's key header to wherever it points.
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let http = if self.config.is_on_this_machine() { http.no_proxy() } else { http };
        let context = "cannot set up the model's client";
        let http = http.connect_timeout(Duration::from_secs(10)).build().or_fail(Reason::ModelUnavailable, context)?;
        Client::builder().with_reqwest(http).build().or_fail(Reason::ModelUnavailable, context)
    }

    fn unavailable(&self, error: genai::Error) -> Failure {
        let cause = match error {
            genai::Error::WebModelCall { webc_error: webc::Error::Reqwest(error), .. } => {
                format!("{:#}", anyhow::Error::from(error.without_url()))
            }
            genai::Error::WebModelCall { webc_error, .. } => webc_error.to_string(),
            // In full, this one would repeat the whole conversation.
            genai::Error::ChatResponseGeneration { cause, .. } => cause,
            other => other.to_string(),
        };
        Reason::ModelUnavailable.because(format!(
            "The model at {} gave no usable answer: {}. Check `model`, `provider`, `base_url` and `key_secret` under \
             `agent`, or try again.",
            self.config.base_url,
            text::line(&self.console, &cause, MAX_CAUSE).trim_end_matches('.'),
        ))
    }
}

/// An endpoint that reports no usage is charged by size, so that the cap still holds.
fn tokens_used(request: &ChatRequest, response: &ChatResponse) -> u64 {
    let counts = [response.usage.prompt_tokens, response.usage.completion_tokens];
    match counts.into_iter().flatten().filter_map(|count| u64::try_from(count).ok()).sum() {
        0 => {
            (request.messages.iter().map(|message| message.size()).sum::<usize>() + response.content.size()) as u64 / 4
        }
        reported => reported,
    }
}
