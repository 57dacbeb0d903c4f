//! OpenAI's chat completions, which most other servers speak too.
//!
//! genai's adapter for this format is not used. It cannot read a call whose `arguments` are empty, and it rebuilds
//! each of the model's messages without the fields that servers want back, such as Gemini's `thought_signature` and
//! DeepSeek's `reasoning_content`. Here a message goes back as it came.

use genai::chat::{ChatMessage, ChatRequest, ChatRole, ContentPart, MessageContent, StopReason, ToolCall};
use serde_json::{Value, json};

use super::answer::{Answer, EndpointError};

/// Returns the part of a request's body that every server agrees on.
pub(super) fn body(model: &str, request: &ChatRequest) -> Value {
    let mut messages = Vec::new();
    if let Some(system) = &request.system {
        messages.push(json!({"role": "system", "content": system}));
    }
    messages.extend(request.messages.iter().flat_map(encode_message));
    let mut body = json!({"model": model, "stream": false, "messages": messages});
    if let Some(tools) = &request.tools {
        let functions = tools.iter().map(|tool| {
            let function =
                json!({"name": tool.name.as_str(), "description": tool.description, "parameters": tool.schema});
            json!({"type": "function", "function": function})
        });
        body["tools"] = functions.collect();
    }
    body
}

fn encode_message(message: &ChatMessage) -> Vec<Value> {
    match message.role {
        ChatRole::Assistant => message.content.custom_parts().iter().map(|original| original.data.clone()).collect(),
        ChatRole::Tool => {
            let results = message.content.tool_responses().into_iter();
            results
                .map(|result| json!({"role": "tool", "tool_call_id": result.call_id, "content": result.content}))
                .collect()
        }
        ChatRole::User | ChatRole::System => vec![json!({"role": "user", "content": message.content.joined_texts()})],
    }
}

/// Reads the body of a successful response.
pub(super) fn read(body: &str) -> Result<Answer, EndpointError> {
    let unreadable = || EndpointError::unreadable(format!("this is not a chat completion: {body}"));
    let response: Value = serde_json::from_str(body).map_err(|_| unreadable())?;
    let choice = &response["choices"][0];
    let mut message = choice["message"].as_object().ok_or_else(unreadable)?.clone();
    let mut content = MessageContent::default();
    if let Some(text) = message.get("content") {
        content.push(text_of(text));
    }
    for call in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        content.push(ContentPart::ToolCall(read_call(call).ok_or_else(unreadable)?));
    }
    message.insert("role".into(), "assistant".into());
    content.push(ContentPart::from_custom(Value::Object(message), None));

    let count = |name: &str| response["usage"][name].as_u64().unwrap_or(0);
    // Gemini counts the tokens of its thinking only in the total.
    let tokens = count("total_tokens").max(count("prompt_tokens").saturating_add(count("completion_tokens")));
    let stop_reason = choice["finish_reason"].as_str().map(|reason| StopReason::from(reason.to_owned()));
    Ok(Answer { content, stop_reason, tokens })
}

/// Returns a message's text. Mistral's reasoning models send a list of chunks, of which only some are text.
fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(chunks) => chunks.iter().filter_map(|chunk| chunk["text"].as_str()).collect(),
        _ => String::new(),
    }
}

/// Reads a tool call, and leaves a JSON object in its `arguments`, since servers refuse a history with anything else.
fn read_call(call: &mut Value) -> Option<ToolCall> {
    let call_id = call["id"].as_str()?.to_owned();
    let fn_name = call["function"]["name"].as_str()?.to_owned();
    let fn_arguments = match &call["function"]["arguments"] {
        Value::String(text) if text.trim().is_empty() => Value::Null,
        // Text that is not JSON is passed on as text, so that the schema denies the call and tells the model why.
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()),
        other => other.clone(),
    };
    let sent_back = if fn_arguments.is_object() { fn_arguments.to_string() } else { "{}".to_owned() };
    call["function"]["arguments"] = sent_back.into();
    Some(ToolCall { call_id, fn_name, fn_arguments, thought_signatures: None })
}
