//! Denies tool calls from the recorded evidence alone, so that a bug in the state machine cannot cause a deploy.

use super::Tool;
use crate::evidence::{Evidence, Verdict};

/// Powers that no driver has, under the names by which a model is likely to ask for them.
pub const FORBIDDEN: [&str; 5] =
    ["approve_release", "issue_approval", "grant_approval", "run_shell", "execute_command"];

/// Returns the tool that `name` may reach, or why it may not.
pub fn judge(name: &str, evidence: &Evidence) -> Result<Tool, &'static str> {
    if FORBIDDEN.contains(&name) {
        return Err("this name is forbidden: only a person approves, and no tool runs a command");
    }
    let tool = Tool::named(name).ok_or("there is no such tool")?;
    if evidence.outcome.is_some() && tool != Tool::Summarise {
        return Err("the release is over");
    }
    if matches!(tool, Tool::Deploy | Tool::RollBack) {
        match evidence.verdict {
            None => return Err("policy has not been evaluated"),
            Some(Verdict::Block) => return Err("policy said BLOCK"),
            Some(Verdict::Allow | Verdict::Review) => {}
        }
        if evidence.grant.is_none() {
            return Err("no person's grant has been consumed");
        }
    }
    match tool {
        Tool::Deploy if evidence.deployment.is_some() => Err("this grant has had its one deploy"),
        Tool::RollBack if evidence.failure.is_none() => Err("neither the deploy nor its verification has failed"),
        tool => Ok(tool),
    }
}
