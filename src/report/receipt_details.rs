//! The parts of a report that come from the receipt.

use std::iter::once;

use super::markdown::{Page, code, prose, row, table_head};
use super::plan_details::result_cells;
use super::words;
use crate::evidence::{DecisionKind, DimensionResult, DimensionStatus, Receipt, Review, StepRecord, Verification};

pub(super) fn facts(receipt: &Receipt) -> Vec<(&'static str, String)> {
    let said = |review: &Review| match review.comment.trim() {
        "" => code(&review.user.login),
        comment => format!("{}: {}", code(&review.user.login), code(comment)),
    };
    let approvals = receipt.grant.iter().flat_map(|grant| &grant.approvals).map(|review| ("Approved by", said(review)));
    let unused = receipt.unused_approvals.iter();
    let unused = unused.map(|review| ("Approved by", format!("{}, but nothing was deployed", said(review))));
    let rejections = receipt.rejections.iter().map(|review| ("Rejected by", said(review)));
    let verified = receipt.verification.iter().map(|verification| ("Verification", verdicts(verification)));
    approvals.chain(unused).chain(rejections).take(6).chain(verified).collect()
}

/// Names the dimensions that were checked, each with its result.
fn verdicts(verification: &Verification) -> String {
    let marks = checked(verification).map(|result| format!("{} {}", mark(result.status).0, result.dimension));
    match verification.checked {
        0 => "nothing was checked".into(),
        count => format!("{} ({count} of 6 dimensions checked)", Vec::from_iter(marks).join(" · ")),
    }
}

fn checked(verification: &Verification) -> impl Iterator<Item = &DimensionResult> {
    verification.dimensions.iter().filter(|result| result.status != DimensionStatus::NotChecked)
}

pub(super) fn write(page: &mut Page, receipt: &Receipt) {
    if let Some(verification) = &receipt.verification {
        page.folded("What the verification found", dimensions(verification));
    }
    if let Some(deployment) = receipt.deployment.as_ref().filter(|deployment| !deployment.steps.is_empty()) {
        page.folded("What the deploy ran", steps(&deployment.steps));
    }
    if let Some(rollback) = receipt.rollback.as_ref().filter(|rollback| !rollback.steps.is_empty()) {
        let verified =
            rollback.verifications.iter().flat_map(|verification| once(String::new()).chain(dimensions(verification)));
        page.folded("What the rollback ran and found", steps(&rollback.steps).chain(verified));
    }
    let moments = receipt
        .timeline
        .iter()
        .map(|moment| (moment.at, moment.what.as_str()))
        .chain([(receipt.ended_at, "receipt written")]);
    if receipt.started.is_some() {
        page.folded("Timeline", moments.map(|(at, what)| format!("- {} {}", at.strftime("%F %T UTC"), prose(what))));
    }
    let stopped = receipt.audit.iter().filter(|decision| decision.decision != DecisionKind::Proceed);
    let lines = stopped.map(|call| {
        format!("- {} {}: {}, {}", code(&call.handler), code(&call.tool), call.decision, prose(&call.reason))
    });
    page.folded("Calls that a handler stopped or changed", lines);
}

fn mark(status: DimensionStatus) -> (&'static str, &'static str) {
    match status {
        DimensionStatus::Passed => ("✅", "passed"),
        DimensionStatus::Failed => ("❌", "failed"),
        DimensionStatus::NotChecked => ("➖", "not checked"),
    }
}

fn dimensions(verification: &Verification) -> impl Iterator<Item = String> {
    let rows = verification.grouped().into_iter().map(|(names, result)| {
        let (icon, status) = mark(result.status);
        row([names, format!("{icon} {status}"), prose(&result.detail)])
    });
    once(table_head(&["Dimension", "Result", "Found"])).chain(rows)
}

fn steps(steps: &[StepRecord]) -> impl Iterator<Item = String> {
    let rows = steps.iter().map(|step| {
        let [result, time] = result_cells(step);
        let command = if step.external { "the workflow's own steps".into() } else { code(&words::argv(&step.argv)) };
        row([code(&step.name), command, result, time, prose(step.detail.as_deref().unwrap_or_default())])
    });
    once(table_head(&["Step", "Command", "Result", "Time", "Notes"])).chain(rows)
}
