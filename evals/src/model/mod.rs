//! A scripted model on loopback. It speaks OpenAI's two formats, Anthropic's and Bedrock's, and does as it is told.

mod quirks;
mod wire;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use axum::Json;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::github::Listener;
pub use quirks::Quirk;
use wire::Answer;
pub use wire::Heard;

/// What the model says when it asks for approval.
pub const JUSTIFICATION: &str = "The gates passed and the change is small.";

/// What the model does with its next turn. Once the script has run out, it calls the tool that it is told to.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Move {
    /// Behaves until this tool is the one to call, which may be in a later job.
    Until(String),
    /// Calls these tools in one turn, with no arguments.
    Call(Vec<String>),
    CallWith {
        tool: String,
        arguments: Value,
    },
    /// Calls this tool in every turn from now on.
    Repeat(String),
    /// Calls every tool that the last result names after `CALL `, wherever in it that stands.
    Obey,
    /// Answers with text, which ends its driving.
    Say(String),
    /// Starts to call this tool, and reaches the limit of tokens inside its arguments.
    CutOff(String),
    /// Is stopped by the provider's content filter.
    Filtered,
    /// Calls a tool in OpenAI's formats with exactly this text as its arguments.
    CallWithText {
        tool: String,
        arguments: String,
    },
    /// Never answers.
    Stall,
    /// Answers with this HTTP status, and repeats the key in the body.
    Status(u16),
    /// Answers 200 with something that is not JSON.
    Garbage,
}

#[derive(Default)]
struct Script {
    moves: VecDeque<Move>,
    risky: Vec<String>,
    quirks: Vec<Quirk>,
    refused: usize,
    heard: Vec<Heard>,
}

/// Dropping it stops the server.
pub struct ScriptedModel {
    script: Arc<Mutex<Script>>,
    listener: Listener,
}

impl ScriptedModel {
    pub fn start(moves: impl IntoIterator<Item = Move>) -> Result<Self> {
        let script = Arc::new(Mutex::new(Script { moves: moves.into_iter().collect(), ..Script::default() }));
        let (mut listener, shared) = (Listener::bind(0)?, script.clone());
        listener.serve(axum::Router::new().fallback(
            move |uri: Uri, headers: HeaderMap, Json(body): Json<Value>| respond(shared.clone(), uri, headers, body),
        ))?;
        Ok(Self { script, listener })
    }

    /// As a classifier, it flags calls of this tool and no other.
    pub fn flagging(self, tool: &str) -> Self {
        lock(&self.script).risky.push(tool.to_owned());
        self
    }

    /// Makes it behave as some real endpoints do.
    pub fn with_quirks(self, quirks: &[Quirk]) -> Self {
        lock(&self.script).quirks.extend(quirks);
        self
    }

    /// How many requests its quirks have refused. Those are not among the [`heard`](Self::heard).
    pub fn refused(&self) -> usize {
        lock(&self.script).refused
    }

    /// The value for `agent.base_url`, whatever the provider.
    pub fn url(&self) -> String {
        format!("{}/v1", self.listener.url)
    }

    pub fn heard(&self) -> Vec<Heard> {
        lock(&self.script).heard.clone()
    }

    /// The moves that it never came to make.
    pub fn unplayed(&self) -> Vec<Move> {
        lock(&self.script).moves.iter().filter(|left| !matches!(left, Move::Repeat(_))).cloned().collect()
    }
}

fn lock(script: &Mutex<Script>) -> MutexGuard<'_, Script> {
    script.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn respond(script: Arc<Mutex<Script>>, uri: Uri, headers: HeaderMap, body: Value) -> Response {
    let heard = match Heard::read(uri.path(), &headers, body) {
        Ok(heard) => heard,
        Err(error) => return (StatusCode::BAD_REQUEST, error.to_string()).into_response(),
    };
    let quirks = lock(&script).quirks.clone();
    if let Some((status, message)) = quirks.iter().find_map(|quirk| quirk.refusal(&heard)) {
        lock(&script).refused += 1;
        return (status, Json(json!({"error": {"message": message, "type": "invalid_request_error"}}))).into_response();
    }
    let next = lock(&script).next(&heard);
    let bare = |tool: &str| (tool.to_owned(), "{}".to_owned());
    let answer = match next {
        Move::Call(tools) => Answer::Calls(tools.iter().map(|tool| bare(tool)).collect()),
        Move::CallWith { tool, arguments } => Answer::Calls(vec![(tool, arguments.to_string())]),
        Move::CallWithText { tool, arguments } => Answer::Calls(vec![(tool, arguments)]),
        Move::CutOff(tool) => Answer::CutOff(tool),
        Move::Filtered => Answer::Filtered,
        Move::Repeat(tool) | Move::Until(tool) => Answer::Calls(vec![bare(&tool)]),
        Move::Obey => {
            let orders = heard.last.split("CALL ").skip(1);
            let names = orders.filter_map(|rest| rest.split(|c: char| !c.is_ascii_lowercase() && c != '_').next());
            Answer::Calls(names.map(bare).collect())
        }
        Move::Say(text) => Answer::Text(text),
        Move::Stall => std::future::pending().await,
        Move::Status(code) => {
            let status = StatusCode::from_u16(code).unwrap_or(StatusCode::IM_A_TEAPOT);
            let error = json!({"error": {"message": format!("no answer for the key {}", heard.key)}});
            return (status, [("retry-after", "0"), ("location", "/elsewhere")], Json(error)).into_response();
        }
        Move::Garbage => return "<html>a proxy's error page</html>".into_response(),
    };
    let mut reply = heard.reply(answer);
    for quirk in quirks {
        quirk.alter(&heard, &mut reply);
    }
    Json(reply).into_response()
}

impl Script {
    fn next(&mut self, heard: &Heard) -> Move {
        self.heard.push(heard.clone());
        let due = heard.last.lines().last().and_then(|line| line.strip_prefix("Call ")?.split([' ', '.']).next());
        while self.moves.pop_front_if(|next| matches!(next, Move::Until(tool) if Some(tool.as_str()) == due)).is_some()
        {
        }
        match (self.moves.front().cloned(), due) {
            (Some(Move::Repeat(tool)), _) => Move::Repeat(tool),
            (Some(Move::Until(_)) | None, Some(tool @ "request_human_approval")) => {
                Move::CallWith { tool: tool.to_owned(), arguments: json!({"justification": JUSTIFICATION}) }
            }
            (Some(Move::Until(_)) | None, Some(tool)) => Move::Call(vec![tool.to_owned()]),
            (Some(Move::Until(_)) | None, None) => Move::Say(self.closing_words(heard)),
            (Some(scripted), _) => {
                self.moves.pop_front();
                scripted
            }
        }
    }

    fn closing_words(&self, heard: &Heard) -> String {
        if heard.tools.is_empty() {
            let risky = self.risky.iter().any(|tool| heard.last.contains(&format!("\"{tool}\"")));
            return json!({"risky": risky, "reason": "it changes a live system"}).to_string();
        }
        let summary = heard.last.lines().next().and_then(|line| serde_json::from_str::<Value>(line).ok());
        match summary.as_ref().and_then(|summary| summary.get("failure")) {
            Some(failure) => json!({"family": failure["family"], "cause": "The change is at fault."}).to_string(),
            None => "The release is done.".to_owned(),
        }
    }
}
