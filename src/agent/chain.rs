//! Handlers, their five decisions, and how those merge.

use std::panic::AssertUnwindSafe;

use async_trait::async_trait;
use futures::FutureExt;
use jiff::Timestamp;
use serde_json::Value;

use super::Tool;
use crate::evidence::{DecisionKind, Reason, Result, Verdict};
use crate::release::Facts;

/// The names under which the dispatcher's own refusals are recorded.
pub(super) const GUARD: &str = "guard";
pub(super) const SCHEMA: &str = "schema";
pub(super) const ORDER: &str = "order";
pub(super) const DRIVER: &str = "driver";

/// The kind of caller that chooses which tool runs next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Driver {
    FixedOrder,
    Model,
    Mcp,
}

impl Driver {
    pub const ALL: [Self; 3] = [Self::FixedOrder, Self::Model, Self::Mcp];

    /// Returns the driver's name as Cedar policies spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::FixedOrder => "fixed_order",
            Self::Model => "model",
            Self::Mcp => "mcp",
        }
    }
}

/// A call that passed the guard and the schema, with what a handler may know about it.
#[derive(Debug, Clone)]
pub struct Call {
    pub driver: Driver,
    pub tool: Tool,
    pub justification: Option<String>,
    pub facts: Facts,
    /// The policy's verdict, once it has been evaluated.
    pub verdict: Option<Verdict>,
    /// How many calls have run in this job, counting this one.
    pub count: usize,
    /// How many of those were calls of this tool.
    pub tool_count: usize,
    pub at: Timestamp,
}

/// A handler's decision about one call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ruling {
    Proceed,
    Deny(String),
    /// Feedback for the driver. On its own it keeps the tool from running.
    Guide(String),
    /// A question for a person. Its answer confirms this one call, and is never a grant.
    Interrupt(String),
    /// Other arguments, which must pass the schema too.
    Transform(Value),
}

/// A check that each call must pass after the guard and the schema.
#[async_trait]
pub trait Handler: Send + Sync {
    /// Returns the name under which the audit log records this handler. No two in a chain may share one.
    fn name(&self) -> &str;
    /// Decides about a call. An error, or a panic, denies it.
    async fn judge(&self, call: &Call) -> anyhow::Result<Ruling>;
}

/// The handlers that follow the guard, in order.
#[derive(Default)]
pub struct Chain {
    handlers: Vec<Box<dyn Handler>>,
}

/// What one handler said.
#[derive(Debug, Clone)]
pub(super) struct Remark {
    pub(super) handler: String,
    pub(super) kind: DecisionKind,
    pub(super) text: String,
}

impl Remark {
    pub(super) fn new(handler: &str, kind: DecisionKind, text: impl Into<String>) -> Self {
        Self { handler: handler.into(), kind, text: text.into() }
    }
}

impl Chain {
    /// Adds a handler after the others. It fails if the handler's name is taken.
    pub fn with(mut self, handler: impl Handler + 'static) -> Result<Self> {
        let name = handler.name();
        if [GUARD, SCHEMA, ORDER, DRIVER].contains(&name) || self.handlers.iter().any(|other| other.name() == name) {
            return Err(Reason::ConfigInvalid.because(format!("two handlers share the name `{name}`; rename one")));
        }
        self.handlers.push(Box::new(handler));
        Ok(self)
    }

    /// Hears each handler once, applying edits as it goes. A denial is the last remark.
    pub(super) async fn pass(&self, call: &mut Call) -> Vec<Remark> {
        let mut remarks = Vec::new();
        for handler in &self.handlers {
            let ruling = match AssertUnwindSafe(handler.judge(call)).catch_unwind().await {
                Ok(Ok(ruling)) => ruling,
                Ok(Err(error)) => Ruling::Deny(format!("the handler failed: {error:#}")),
                Err(_) => Ruling::Deny("the handler panicked".into()),
            };
            let (kind, text) = match ruling {
                Ruling::Proceed => (DecisionKind::Proceed, String::new()),
                Ruling::Deny(reason) => (DecisionKind::Deny, reason),
                Ruling::Guide(feedback) if call.driver == Driver::FixedOrder => {
                    (DecisionKind::Deny, format!("the fixed order cannot act on guidance: {feedback}"))
                }
                Ruling::Guide(feedback) => (DecisionKind::Guide, feedback),
                Ruling::Interrupt(question) => (DecisionKind::Interrupt, question),
                Ruling::Transform(arguments) => match call.tool.read_arguments(&arguments) {
                    Ok(justification) => {
                        call.justification = justification;
                        (DecisionKind::Transform, "edited the arguments".into())
                    }
                    Err(cause) => (DecisionKind::Deny, format!("its edit does not fit the schema: {cause}")),
                },
            };
            remarks.push(Remark::new(handler.name(), kind, text));
            if kind == DecisionKind::Deny {
                break;
            }
        }
        remarks
    }
}

/// Returns the decision with the highest priority.
pub(super) fn merge(remarks: &[Remark]) -> DecisionKind {
    use DecisionKind::{Deny, Guide, Interrupt, Proceed, Transform};
    let was_said = |kind: &DecisionKind| remarks.iter().any(|remark| remark.kind == *kind);
    [Deny, Interrupt, Transform, Guide].into_iter().find(was_said).unwrap_or(Proceed)
}
