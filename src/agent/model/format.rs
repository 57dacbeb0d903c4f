//! Chooses the shape of a request. OpenAI's models disagree on it, and say so when they refuse one.

use super::answer::EndpointError;
use crate::config::{self, Provider};

/// How the names of OpenAI's reasoning models start. One under another name is known by its refusal.
const REASONING_MODELS: [&str; 5] = ["gpt-5", "gpt-6", "o1", "o3", "o4"];

/// The shape of the requests to one endpoint.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum WireFormat {
    /// Chat completions with `max_tokens`, which is the only limit that some servers accept.
    Chat,
    /// Chat completions with `max_completion_tokens`, which OpenAI's reasoning models require.
    ReasoningChat,
    /// OpenAI's Responses API, which is the only one where its newer models may both reason and call tools.
    Responses,
    /// Chat completions with reasoning turned off, for such a model behind a gateway that has no Responses API.
    ChatWithoutReasoning,
    Anthropic,
    Bedrock,
}

impl WireFormat {
    /// Returns the format to try first.
    pub(super) fn first_for(model: &config::Model) -> Self {
        match model.provider {
            Provider::Openai if REASONING_MODELS.iter().any(|start| model.name.starts_with(start)) => {
                Self::ReasoningChat
            }
            Provider::Openai => Self::Chat,
            Provider::Anthropic => Self::Anthropic,
            Provider::Bedrock => Self::Bedrock,
        }
    }

    /// Returns the format that a refusal calls for, if it calls for another. None leads back to an earlier one.
    pub(super) fn after(self, refusal: &EndpointError) -> Option<Self> {
        let names = |words: &str| refusal.cause.contains(words);
        match (self, refusal.status?.as_u16()) {
            (Self::Chat | Self::ReasoningChat, 400 | 404) if names("v1/responses") => Some(Self::Responses),
            (Self::Chat, 400) if names("max_completion_tokens") => Some(Self::ReasoningChat),
            (Self::Responses, 404 | 405) => Some(Self::ChatWithoutReasoning),
            _ => None,
        }
    }
}
