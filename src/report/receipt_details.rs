//! The parts of a report that come from the receipt.

use std::iter::once;

use super::markdown::{Page, code, prose, row, table_head};
use super::plan_details::result_cells;
use super::words;
use crate::evidence::{DecisionKind, DimensionStatus, Receipt, Review, StepRecord, Verification};

pub(super) fn facts(receipt: &Receipt) -> Vec<(&'static str, String)> {
    let said = |review: &Review| match review.comment.trim() {
        "" => code(&review.user.login),
        comment => format!("{}: {}", code(&review.user.login), code(comment)),
    };
    let approvals = receipt.grant.iter().flat_map(|grant| &grant.approvals).map(|review| ("Approved by", said(review)));
    let rejections = receipt.rejections.iter().map(|review| ("Rejected by", said(review)));
    let verified = receipt.verification.iter().map(|verification| {
        let marks =
            verification.dimensions.iter().map(|result| format!("{} {}", mark(result.status).0, result.dimension));
        ("Verification", format!("{} of 6 checked: {}", verification.checked, Vec::from_iter(marks).join(" · ")))
    });
    approvals.chain(rejections).take(6).chain(verified).collect()
}

pub(super) fn write(page: &mut Page, receipt: &Receipt) {
    if let Some(verification) = &receipt.verification {
        page.folded("What each dimension found", dimensions(verification));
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
    page.folded("Timeline", moments.map(|(at, what)| format!("- {} {}", at.strftime("%F %T UTC"), prose(what))));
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
    let rows = verification.dimensions.iter().map(|result| {
        let (icon, status) = mark(result.status);
        row([result.dimension.to_string(), format!("{icon} {status}"), prose(&result.detail)])
    });
    once(table_head(&["Dimension", "Result", "Found"])).chain(rows)
}

fn steps(steps: &[StepRecord]) -> impl Iterator<Item = String> {
    let rows = steps.iter().map(|step| {
        let [result, time] = result_cells(step);
        row([
            code(&step.name),
            code(&words::argv(&step.argv)),
            result,
            time,
            prose(step.detail.as_deref().unwrap_or_default()),
        ])
    });
    once(table_head(&["Step", "Command", "Result", "Time", "Notes"])).chain(rows)
}
