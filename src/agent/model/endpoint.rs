//! Sends one request to a model's endpoint.

use std::time::Duration;

use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, MessageContent, StopReason};
use genai::resolver::AuthData;
use genai::{Client, ModelIden, ServiceTarget, webc};
use serde_json::{Value, json};

use super::answer::{Answer, EndpointError};
use super::chat_completions;
use super::format::WireFormat;
use crate::config;
use crate::evidence::{OrFail, Reason, Result};

/// The Responses API refuses a lower limit than this.
const LEAST_RESPONSE_TOKENS: u64 = 16;

/// A connection to the configured model.
pub(super) struct ModelEndpoint {
    config: config::Model,
    key: String,
    http: reqwest::Client,
    genai: Client,
}

impl ModelEndpoint {
    /// Sets up the client. It fails if the configuration names a key and `key` is None.
    pub(super) fn new(config: &config::Model, key: Option<&str>) -> Result<Self> {
        if let (Some(name), None) = (&config.key_secret, key) {
            return Err(Reason::ModelKeyMissing.because(format!(
                "The variable {name}, which `agent.key_secret` names, is not set. In Actions, pass it in the `env` of \
                 both the plan and the release step."
            )));
        }
        // A redirect would carry Anthropic's key header to wherever it points.
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let http = if config.is_on_this_machine() { http.no_proxy() } else { http };
        let context = "cannot set up the model's client";
        let http = http.connect_timeout(Duration::from_secs(10)).build().or_fail(Reason::ModelUnavailable, context)?;
        let genai = Client::builder().with_reqwest(http.clone()).build().or_fail(Reason::ModelUnavailable, context)?;
        Ok(Self { config: config.clone(), key: key.unwrap_or("none").to_owned(), http, genai })
    }

    /// Asks once for an answer of at most `limit` tokens.
    pub(super) async fn ask(
        &self,
        format: WireFormat,
        request: &ChatRequest,
        limit: u64,
    ) -> Result<Answer, EndpointError> {
        // genai takes the `-max` of `qwen3-max` for a setting of its own, and what precedes `::` for a namespace. So the
        // name is put straight into the body, or for Bedrock's URL behind a namespace that genai then removes.
        let name = &self.config.name;
        match format {
            WireFormat::Chat => self.complete_chat(request, &[("max_tokens", limit.into())]).await,
            WireFormat::ReasoningChat => self.complete_chat(request, &[("max_completion_tokens", limit.into())]).await,
            WireFormat::ChatWithoutReasoning => {
                let settings = [("max_completion_tokens", limit.into()), ("reasoning_effort", "none".into())];
                self.complete_chat(request, &settings).await
            }
            WireFormat::Responses => {
                // Nothing is stored at OpenAI, so the model's reasoning must travel with the conversation.
                let fields = json!({"model": name, "include": ["reasoning.encrypted_content"]});
                let options =
                    options(limit.max(LEAST_RESPONSE_TOKENS)).with_extra_body(fields).with_capture_raw_body(true);
                self.ask_genai(ModelIden::new(AdapterKind::OpenAIResp, "model"), request, options).await
            }
            WireFormat::Anthropic => {
                let options = options(limit).with_extra_body(json!({"model": name}));
                self.ask_genai(ModelIden::new(AdapterKind::Anthropic, "model"), request, options).await
            }
            WireFormat::Bedrock => {
                let model = ModelIden::new(AdapterKind::BedrockApi, format!("bedrock_api::{name}"));
                self.ask_genai(model, request, options(limit)).await
            }
        }
    }

    async fn complete_chat(&self, request: &ChatRequest, settings: &[(&str, Value)]) -> Result<Answer, EndpointError> {
        let mut body = chat_completions::body(&self.config.name, request);
        for (name, value) in settings {
            body[name] = value.clone();
        }
        let url = format!("{}chat/completions", self.config.base_url);
        let response = self.http.post(url).bearer_auth(&self.key).json(&body).send().await?;
        let status = response.status();
        let headers = Box::new(response.headers().clone());
        let body = response.text().await?;
        if !status.is_success() {
            return Err(webc::Error::ResponseFailedStatus { status, body, headers }.into());
        }
        chat_completions::read(&body)
    }

    async fn ask_genai(
        &self,
        model: ModelIden,
        request: &ChatRequest,
        options: ChatOptions,
    ) -> Result<Answer, EndpointError> {
        let endpoint = genai::resolver::Endpoint::from_owned(self.config.base_url.as_str());
        let target = ServiceTarget { endpoint, auth: AuthData::from_single(&self.key), model };
        match self.genai.exec_chat(target, request.clone(), Some(&options)).await {
            Ok(response) => {
                let counts = [response.usage.prompt_tokens, response.usage.completion_tokens];
                let tokens = counts.into_iter().flatten().filter_map(|count| u64::try_from(count).ok()).sum();
                let stop_reason = response.captured_raw_body.as_ref().and_then(why_incomplete).or(response.stop_reason);
                Ok(Answer { content: response.content, stop_reason, tokens })
            }
            Err(genai::Error::WebModelCall { webc_error, .. }) => Err(webc_error.into()),
            // A response that was cut off inside a call's arguments cannot be read, but still says why.
            Err(genai::Error::ChatResponseGeneration { response_body, cause, .. }) => {
                match why_incomplete(&response_body) {
                    Some(reason) => {
                        Ok(Answer { content: MessageContent::default(), stop_reason: Some(reason), tokens: 0 })
                    }
                    // The whole error would repeat the conversation.
                    None => Err(EndpointError::unreadable(cause)),
                }
            }
            Err(other) => Err(EndpointError::unreadable(other.to_string())),
        }
    }
}

fn options(limit: u64) -> ChatOptions {
    ChatOptions::default().with_max_tokens(u32::try_from(limit).unwrap_or(u32::MAX))
}

/// Returns why an answer of the Responses API is incomplete, if it is.
fn why_incomplete(response: &Value) -> Option<StopReason> {
    match response["incomplete_details"]["reason"].as_str()? {
        "max_output_tokens" => Some(StopReason::MaxTokens("max_output_tokens".into())),
        other => Some(StopReason::ContentFilter(other.into())),
    }
}
