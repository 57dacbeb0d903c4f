//! What a reviewer must know before anything else: that a freeze is being passed, and whether they may approve.

use super::markdown::{Page, code, prose};
use crate::evidence::Plan;

/// No more people than this are named.
const MAX_NAMED: usize = 20;

pub(super) fn freeze_override(page: &mut Page, plan: &Plan) {
    let Some(passing) = &plan.freeze_override else { return };
    page.paragraph(&format!(
        "⚠️ **This release overrides a freeze.** The reason given: {}\n\n{} is frozen {}.",
        prose(&passing.reason),
        code(&plan.subject.environment),
        prose(&passing.freezes.join(", and "))
    ));
}

pub(super) fn who_cannot_approve(page: &mut Page, plan: &Plan) {
    if plan.cannot_approve.is_empty() {
        return;
    }
    let names = Vec::from_iter(plan.cannot_approve.iter().take(MAX_NAMED).map(|login| code(login))).join(", ");
    let more = if plan.cannot_approve.len() > MAX_NAMED { " and others" } else { "" };
    let wrote = match plan.subject.pull_request {
        Some(_) => "worked on this change",
        None => "worked on a change that nobody else has approved,",
    };
    page.paragraph(&format!("**Cannot approve:** {names}{more}, who {wrote} or started this run."));
}
