//! Ways in which real endpoints depart from the plainest form of their format.

use axum::http::StatusCode;
use serde_json::{Value, json};

use super::wire::{Format, Heard, items};

const SIGNATURE: &str = "c2lnbmVkIHRob3VnaHQ=";

/// One habit of a real endpoint.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quirk {
    /// Refuses `max_tokens` on chat completions, as OpenAI's reasoning models do.
    WantsMaxCompletionTokens,
    /// Refuses `max_completion_tokens`, as Mistral does.
    WantsMaxTokens,
    /// Refuses tools on chat completions unless reasoning is turned off, as OpenAI's newer models do.
    RefusesToolsInChat,
    /// Has no Responses API, like many gateways.
    LacksResponses,
    /// Signs the thinking behind each tool call, and refuses a history from which a signature is missing.
    SignsThoughts,
}

impl Quirk {
    /// Returns the status and message with which it refuses a request, if it does.
    pub(super) fn refusal(self, heard: &Heard) -> Option<(StatusCode, &'static str)> {
        let is_chat = heard.format == Format::Chat;
        let has = |field: &str| heard.body.get(field).is_some();
        match self {
            Self::WantsMaxCompletionTokens if is_chat && has("max_tokens") => Some((
                StatusCode::BAD_REQUEST,
                "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
            )),
            Self::WantsMaxTokens if has("max_completion_tokens") => {
                Some((StatusCode::UNPROCESSABLE_ENTITY, "Extra inputs are not permitted"))
            }
            Self::RefusesToolsInChat if is_chat && has("tools") && heard.body["reasoning_effort"] != "none" => Some((
                StatusCode::BAD_REQUEST,
                "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions. To use \
                 function tools, use /v1/responses or set reasoning_effort to 'none'.",
            )),
            Self::LacksResponses if heard.format == Format::Responses => Some((StatusCode::NOT_FOUND, "Not Found")),
            Self::SignsThoughts if !has_every_signature(heard) => {
                Some((StatusCode::BAD_REQUEST, "A function call is missing its thought signature."))
            }
            _ => None,
        }
    }

    /// Adds what it adds to a reply.
    pub(super) fn alter(self, heard: &Heard, reply: &mut Value) {
        if self != Self::SignsThoughts {
            return;
        }
        let (list, thought) = match heard.format {
            Format::Chat => {
                if let Some(call) = reply.pointer_mut("/choices/0/message/tool_calls/0") {
                    call["extra_content"] = json!({"google": {"thought_signature": SIGNATURE}});
                }
                return;
            }
            Format::Responses => {
                let mut thought = json!({"type": "reasoning", "id": "rs_1", "summary": []});
                if items(&heard.body["include"]).contains(&json!("reasoning.encrypted_content")) {
                    thought["encrypted_content"] = SIGNATURE.into();
                }
                ("/output", thought)
            }
            Format::Anthropic => ("/content", json!({"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE})),
            Format::Bedrock => {
                let thought = json!({"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": SIGNATURE}}});
                ("/output/message/content", thought)
            }
        };
        if let Some(blocks) = reply.pointer_mut(list).and_then(Value::as_array_mut) {
            blocks.insert(0, thought);
        }
    }
}

fn has_every_signature(heard: &Heard) -> bool {
    let messages = heard.messages();
    let place = match heard.format {
        Format::Chat => "/tool_calls/0/extra_content/google/thought_signature",
        Format::Anthropic => "/content/0/signature",
        Format::Bedrock => "/content/0/reasoningContent/reasoningText/signature",
        Format::Responses => {
            let mut before_calls = messages.windows(2).filter(|pair| pair[1]["type"] == "function_call");
            return before_calls
                .all(|pair| pair[0]["type"] == "function_call" || pair[0]["encrypted_content"] == SIGNATURE);
        }
    };
    let mut answers = messages.iter().filter(|message| message["role"] == "assistant");
    answers.all(|message| message.pointer(place).is_some_and(|found| found == SIGNATURE))
}
