//! The four wire formats. A request is refused for the faults that the providers refuse too.

use anyhow::{Context, Result, bail, ensure};
use axum::http::HeaderMap;
use serde_json::{Value, json};

/// What every answer reports as its cost, read and written.
const TOKENS: (u32, u32) = (900, 100);

/// The wire format of a request, which its path tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Chat,
    Responses,
    Anthropic,
    Bedrock,
}

/// One request.
#[derive(Debug, Clone)]
pub struct Heard {
    pub(super) format: Format,
    pub path: String,
    pub key: String,
    /// The name and schema of each tool on offer.
    pub tools: Vec<(String, Value)>,
    /// The last tool result, or else the user's message.
    pub last: String,
    pub body: Value,
}

/// What the model answers, before it is put into a format.
pub(super) enum Answer {
    Text(String),
    /// Each tool's name, with the text of its arguments.
    Calls(Vec<(String, String)>),
    CutOff(String),
    Filtered,
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a message or block, however deep the format puts it.
fn text_of(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        Value::Array(blocks) => text_of(blocks.last()?),
        block => text_of(["text", "content", "toolResult", "output"].iter().find_map(|key| block.get(key))?),
    }
}

impl Heard {
    pub(super) fn read(path: &str, headers: &HeaderMap, body: Value) -> Result<Self> {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let bearer = header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        let (format, key, tools, name, schema) = match path.split('/').collect::<Vec<_>>()[1..] {
            ["v1", "chat", "completions"] => {
                (Format::Chat, bearer, &body["tools"], "/function/name", "/function/parameters")
            }
            ["v1", "responses"] => {
                ensure!(body["max_output_tokens"].as_u64() >= Some(16), "max_output_tokens must be at least 16");
                (Format::Responses, bearer, &body["tools"], "/name", "/parameters")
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
            last: text_of(body.get("input").unwrap_or(&body["messages"]))
                .context("the last message has no text")?
                .to_owned(),
            body: body.clone(),
        };
        let (calls, results) = match format {
            Format::Chat => (heard.ids("/id"), heard.ids("/tool_call_id")),
            Format::Responses => (heard.call_ids("function_call"), heard.call_ids("function_call_output")),
            Format::Anthropic => (heard.ids("/id"), heard.ids("/tool_use_id")),
            Format::Bedrock => (heard.ids("/toolUse/toolUseId"), heard.ids("/toolResult/toolUseId")),
        };
        ensure!(calls == results, "each tool call needs exactly one result");
        for call in heard.messages().iter().flat_map(|message| items(&message["tool_calls"])) {
            let arguments = call["function"]["arguments"].as_str().and_then(|text| serde_json::from_str(text).ok());
            ensure!(arguments.as_ref().is_some_and(Value::is_object), "a call's arguments must be a JSON object");
        }
        Ok(heard)
    }

    /// The conversation so far.
    pub(super) fn messages(&self) -> &[Value] {
        items(self.body.get("input").unwrap_or(&self.body["messages"]))
    }

    fn call_ids(&self, kind: &str) -> Vec<&Value> {
        self.messages().iter().filter(|item| item["type"] == kind).map(|item| &item["call_id"]).collect()
    }

    fn ids(&self, pointer: &str) -> Vec<&Value> {
        let parts = self.messages().iter().flat_map(|message| {
            [message].into_iter().chain(items(&message["content"])).chain(items(&message["tool_calls"]))
        });
        parts.filter_map(|part| part.pointer(pointer)).collect()
    }

    pub(super) fn reply(&self, answer: Answer) -> Value {
        let stop = self.stop_reason(&answer);
        let (text, calls) = match answer {
            Answer::Text(text) => (Some(text), Vec::new()),
            Answer::Calls(calls) => (None, calls),
            Answer::CutOff(tool) => (None, vec![(tool, "{".to_owned())]),
            Answer::Filtered => (Some(String::new()), Vec::new()),
        };
        let turn = self.messages().len();
        let (read, written) = TOKENS;
        let calls =
            calls.iter().enumerate().map(|(index, (name, input))| (format!("call_{turn}_{index}"), name, input));
        let parsed = |input: &str| serde_json::from_str(input).unwrap_or(json!({}));
        match self.format {
            Format::Chat => {
                let calls = Vec::from_iter(calls.map(|(id, name, input)| {
                    json!({"id": id, "type": "function", "function": {"name": name, "arguments": input}})
                }));
                let message = match text {
                    Some(text) => json!({"role": "assistant", "content": text}),
                    None => json!({"role": "assistant", "content": null, "tool_calls": calls}),
                };
                json!({
                    "id": "chatcmpl-1", "object": "chat.completion", "model": self.body["model"],
                    "choices": [{"index": 0, "message": message, "finish_reason": stop}],
                    "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
                })
            }
            Format::Responses => {
                let calls = calls.map(|(id, name, input)| {
                    json!({"type": "function_call", "id": "fc_1", "call_id": id, "name": name, "arguments": input})
                });
                let message = text.map(|text| {
                    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
                });
                let mut reply = json!({
                    "id": "resp_1", "object": "response", "model": self.body["model"], "status": "completed",
                    "incomplete_details": null, "output": Vec::from_iter(message.into_iter().chain(calls)),
                    "usage": {"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
                });
                if stop != "completed" {
                    reply["status"] = "incomplete".into();
                    reply["incomplete_details"] = json!({"reason": stop});
                }
                reply
            }
            Format::Anthropic => {
                let calls = calls.map(
                    |(id, name, input)| json!({"type": "tool_use", "id": id, "name": name, "input": parsed(input)}),
                );
                let content =
                    Vec::from_iter(text.map(|text| json!({"type": "text", "text": text})).into_iter().chain(calls));
                json!({
                    "id": "msg_1", "type": "message", "role": "assistant", "model": self.body["model"],
                    "content": content, "stop_reason": stop, "usage": {"input_tokens": read, "output_tokens": written},
                })
            }
            Format::Bedrock => {
                let calls = calls.map(
                    |(id, name, input)| json!({"toolUse": {"toolUseId": id, "name": name, "input": parsed(input)}}),
                );
                let content = Vec::from_iter(text.map(|text| json!({"text": text})).into_iter().chain(calls));
                json!({
                    "output": {"message": {"role": "assistant", "content": content}}, "stopReason": stop,
                    "usage": {"inputTokens": read, "outputTokens": written, "totalTokens": read + written},
                })
            }
        }
    }

    /// Returns the format's word for why an answer ended.
    fn stop_reason(&self, answer: &Answer) -> &'static str {
        let [after_text, after_calls, cut_off, filtered] = match self.format {
            Format::Chat => ["stop", "tool_calls", "length", "content_filter"],
            Format::Responses => ["completed", "completed", "max_output_tokens", "content_filter"],
            Format::Anthropic => ["end_turn", "tool_use", "max_tokens", "refusal"],
            Format::Bedrock => ["end_turn", "tool_use", "max_tokens", "content_filtered"],
        };
        match answer {
            Answer::Text(_) => after_text,
            Answer::Calls(_) => after_calls,
            Answer::CutOff(_) => cut_off,
            Answer::Filtered => filtered,
        }
    }
}
