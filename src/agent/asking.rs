//! Who answers a handler's question.

use std::io::IsTerminal;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::{Call, Place, Setting};
use crate::evidence::{Finding, Verdict};
use crate::release::Release;
use crate::step::Console;

/// The rule of the findings that questions become.
const RULE: &str = "intervention";

/// Someone who can be asked a question while the release waits.
#[async_trait]
pub(crate) trait Person: Send + Sync {
    /// Returns their answer as they typed it, which is empty if they gave none.
    async fn answer(&self, question: &str) -> String;
}

/// Who is asked when a handler interrupts a call.
pub(crate) enum Asker {
    /// The question goes into the plan. In Actions, the plan's review is the only answer that there can be.
    Reviewer,
    Person(Box<dyn Person>),
    /// There is nobody to ask, so the call is denied.
    Nobody,
}

impl Asker {
    pub fn at(setting: &Setting) -> Self {
        match setting.place {
            Place::Actions => Self::Reviewer,
            Place::Terminal if std::io::stdin().is_terminal() => {
                Self::Person(Box::new(AtTerminal { console: setting.console.clone(), cancel: setting.cancel.clone() }))
            }
            Place::Terminal | Place::Unattended => Self::Nobody,
        }
    }

    /// Asks about a call, and returns why it may run or why it may not.
    pub(super) async fn confirm(
        &self,
        call: &Call,
        question: &str,
        release: &mut Release,
    ) -> Result<&'static str, &'static str> {
        match self {
            Self::Nobody => Err("a person must confirm this call, and there is no terminal at which to ask"),
            Self::Person(person) => {
                let prompt = match &call.justification {
                    Some(text) => format!("{question} Run {} with the justification {text:?}? [y/N]", call.tool),
                    None => format!("{question} Run {}? [y/N]", call.tool),
                };
                match person.answer(&prompt).await.trim().to_lowercase().as_str() {
                    "y" | "yes" => Ok("a person confirmed this call"),
                    _ => Err("the person did not confirm this call"),
                }
            }
            Self::Reviewer => {
                let message = format!("`{}` was called. {question}", call.tool);
                let remedy = "Approve the release only if you agree with that call.";
                if release.raise(Finding::new(RULE, Verdict::Review, message, remedy)) {
                    Ok("the question is a finding for the reviewer")
                } else {
                    Ok("the plan is sealed, so its review is the answer")
                }
            }
        }
    }
}

/// The person at this process's standard input.
struct AtTerminal {
    console: Console,
    cancel: CancellationToken,
}

#[async_trait]
impl Person for AtTerminal {
    async fn answer(&self, question: &str) -> String {
        self.console.say(question);
        let typed = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()?.ok());
        self.cancel.run_until_cancelled(typed).await.and_then(|typed| typed.ok().flatten()).unwrap_or_default()
    }
}
