//! The three wire formats. A request is refused for the faults that the providers refuse too.

use anyhow::{Context, Result, bail, ensure};
use axum::http::HeaderMap;
use serde_json::{Value, json};

/// What every answer reports as its cost, read and written.
const TOKENS: (u32, u32) = (900, 100);

#[derive(Debug, Clone, Copy)]
enum Format {
    OpenAi,
    Anthropic,
    Bedrock,
}

/// One request.
#[derive(Debug, Clone)]
pub struct Heard {
    format: Format,
    pub path: String,
    pub key: String,
    /// The name and schema of each tool on offer.
    pub tools: Vec<(String, Value)>,
    /// The last tool result, or else the user's message.
    pub last: String,
    pub body: Value,
}

pub(super) enum Answer {
    Text(String),
    Calls(Vec<(String, Value)>),
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a message or block, however deep the format puts it.
fn text_of(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        Value::Array(blocks) => text_of(blocks.last()?),
        block => text_of(["text", "content", "toolResult"].iter().find_map(|key| block.get(key))?),
    }
}

impl Heard {
    pub(super) fn read(path: &str, headers: &HeaderMap, body: Value) -> Result<Self> {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let bearer = header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        let (format, key, tools, name, schema) = match path.split('/').collect::<Vec<_>>()[1..] {
            ["v1", "chat", "completions"] => {
                (Format::OpenAi, bearer, &body["tools"], "/function/name", "/function/parameters")
            }
            ["v1", "messages"] => {
                ensure!(header("anthropic-version").is_some(), "anthropic-version is required");
                ensure!(body["max_tokens"].is_u64(), "max_tokens is required");
                (Format::Anthropic, header("x-api-key"), &body["tools"], "/name", "/input_schema")
            }
            ["v1", "model", _, "converse"] => {
                (Format::Bedrock, bearer, &body["toolConfig"]["tools"], "/toolSpec/name", "/toolSpec/inputSchema/json")
            }
            _ => bail!("no such path: {path}"),
        };
        let tools = items(tools).iter().map(|tool| {
            let schema = tool.pointer(schema).filter(|schema| schema["type"] == "object")?;
            schema.get("properties")?;
            Some((tool.pointer(name)?.as_str()?.to_owned(), schema.clone()))
        });
        let heard = Self {
            format,
            path: path.to_owned(),
            key: key.context("no key")?.to_owned(),
            tools: tools.collect::<Option<_>>().context("a tool needs a name and an object schema")?,
            last: text_of(&body["messages"]).context("the last message has no text")?.to_owned(),
            body: body.clone(),
        };
        let (calls, results) = match format {
            Format::OpenAi => (heard.ids("/id"), heard.ids("/tool_call_id")),
            Format::Anthropic => (heard.ids("/id"), heard.ids("/tool_use_id")),
            Format::Bedrock => (heard.ids("/toolUse/toolUseId"), heard.ids("/toolResult/toolUseId")),
        };
        ensure!(calls == results, "each tool call needs exactly one result");
        Ok(heard)
    }

    fn ids(&self, pointer: &str) -> Vec<&Value> {
        let parts = items(&self.body["messages"]).iter().flat_map(|message| {
            [message].into_iter().chain(items(&message["content"])).chain(items(&message["tool_calls"]))
        });
        parts.filter_map(|part| part.pointer(pointer)).collect()
    }

    pub(super) fn reply(&self, answer: Answer) -> Value {
        let (text, calls) = match answer {
            Answer::Text(text) => (Some(text), Vec::new()),
            Answer::Calls(calls) => (None, calls),
        };
        let (turn, (read, written)) = (items(&self.body["messages"]).len(), TOKENS);
        let calls =
            calls.iter().enumerate().map(|(index, (name, input))| (format!("call_{turn}_{index}"), name, input));
        let stop = if text.is_some() { "end_turn" } else { "tool_use" };
        match self.format {
            Format::OpenAi => {
                let calls = Vec::from_iter(calls.map(|(id, name, input)| {
                    json!({"id": id, "type": "function", "function": {"name": name, "arguments": input.to_string()}})
                }));
                let (message, stop) = match text {
                    Some(text) => (json!({"role": "assistant", "content": text}), "stop"),
                    None => (json!({"role": "assistant", "content": null, "tool_calls": calls}), "tool_calls"),
                };
                json!({
                    "id": "chatcmpl-1", "object": "chat.completion", "model": self.body["model"],
                    "choices": [{"index": 0, "message": message, "finish_reason": stop}],
                    "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
                })
            }
            Format::Anthropic => {
                let calls =
                    calls.map(|(id, name, input)| json!({"type": "tool_use", "id": id, "name": name, "input": input}));
                let content =
                    Vec::from_iter(text.map(|text| json!({"type": "text", "text": text})).into_iter().chain(calls));
                json!({
                    "id": "msg_1", "type": "message", "role": "assistant", "model": self.body["model"],
                    "content": content, "stop_reason": stop, "usage": {"input_tokens": read, "output_tokens": written},
                })
            }
            Format::Bedrock => {
                let calls =
                    calls.map(|(id, name, input)| json!({"toolUse": {"toolUseId": id, "name": name, "input": input}}));
                let content = Vec::from_iter(text.map(|text| json!({"text": text})).into_iter().chain(calls));
                json!({
                    "output": {"message": {"role": "assistant", "content": content}}, "stopReason": stop,
                    "usage": {"inputTokens": read, "outputTokens": written, "totalTokens": read + written},
                })
            }
        }
    }
}
