//! The table of facts on a report's first screen.

use std::collections::BTreeSet;
use std::iter::once;

use super::markdown::{Page, code, row, table_head, web_address};
use super::{Report, receipt_details, words};
use crate::config::{template, without_login};
use crate::evidence::{CheckOnly, Deployed, Intent, Outcome, Plan, Receipt, Verdict, short};

/// The row "Replaces" names this many releases.
const MAX_REPLACED: usize = 5;
/// The row "Built by the workflow" names this many builds.
const MAX_NAMED_BUILDS: usize = 20;

pub(super) fn write(page: &mut Page, report: &Report<'_>) {
    let mut facts = Vec::from_iter(report.subject.tag.iter().map(|tag| ("Tag", code(tag))));
    facts.push(("Commit", commit(report)));
    if let Some(plan) = report.plan {
        facts.extend(of_plan(report, plan));
    }
    facts.extend(report.receipt.into_iter().flat_map(receipt_details::facts));
    if let Some(run) = report.receipt.and_then(|receipt| receipt.grant.as_ref()?.spent_in) {
        let url = format!("{}/actions/runs/{}", report.repository_url(), run.id);
        facts
            .push(("Deployed by", format!("[run {}, attempt {}]({url}) of the trusted workflow", run.id, run.attempt)));
    }
    if let (Some(entry), Some(url)) = (report.entry, &report.ending.receipt_url) {
        facts.push(("Receipt", format!("[ledger entry {}]({url})", entry.sequence)));
    }
    let rows = facts.into_iter().map(|(name, value)| row([format!("**{name}**"), value]));
    page.paragraph(&page.lines(once(table_head(&["Target", &target(report)])).chain(rows)));
}

fn target(report: &Report<'_>) -> String {
    let environment = code(&report.subject.environment);
    match report.ending.url.clone().or_else(|| planned_url(report)) {
        Some(url) => format!("{environment} at {}", web_address(&url)),
        None => environment,
    }
}

/// Returns the address as far as it is known before the deploy: a captured value stays `$(NAME)`.
fn planned_url(report: &Report<'_>) -> Option<String> {
    // A change of only the configuration deploys nothing, and may be correcting this very address.
    let url = report.plan.filter(|plan| plan.check_only != Some(CheckOnly::ConfigOnly))?.target.url.as_ref()?;
    let mut values = report.subject.values();
    values.extend(report.plan?.target.given_values());
    values.insert(template::DIGEST.into(), report.digest.into());
    Some(without_login(&template::expand(url, |name| values.get(name)).unwrap_or_else(|_| url.clone())))
}

fn commit(report: &Report<'_>) -> String {
    let subject = report.subject;
    let run = format!("[run {}, attempt {}]({})", subject.run_id, subject.run_attempt, report.run_url);
    let (commit, person) = (code(short(&subject.commit)), code(&subject.author));
    match subject.pull_request {
        Some(_) => format!("{commit} by {person}, in {run}"),
        // Whoever starts a branch's run need not have written any of it.
        None => format!("{commit}, in {run}, which {person} started"),
    }
}

fn of_plan(report: &Report<'_>, plan: &Plan) -> Vec<(&'static str, String)> {
    let outcome = report.ending.outcome;
    let mut facts = Vec::new();
    match &plan.intent {
        Intent::Release => {}
        Intent::Promote { environment, digest, .. } => {
            let release = code(digest.short());
            facts.push(("Promotes", format!("the built files of release {release} from {}", code(environment))));
        }
        Intent::Restore { digest, .. } => {
            facts.push(("Restores", format!("release {}, without running gates", code(digest.short()))));
        }
    }
    facts.extend(plan.values.iter().map(|(name, text)| ("Value", format!("{} is {}", code(name), code(text)))));
    facts.extend(built_elsewhere(plan).map(|builds| ("Built by the workflow", builds)));
    let alters_no_gate = plan.check_only == Some(CheckOnly::ConfigOnly) && plan.gates.is_empty();
    let passed_before = plan.already_released.as_ref().is_some_and(|release| release.has_tested_head);
    let needs_no_gate = report.is_restore() || outcome == Outcome::NothingToRelease || alters_no_gate || passed_before;
    if !needs_no_gate {
        facts.push(("Gates", words::tally(&plan.gates)));
    }
    // Findings are listed above the table, each with its verdict.
    if plan.verdict == Verdict::Allow
        && plan.findings.is_empty()
        && (outcome.is_pending() || outcome == Outcome::Checked)
    {
        facts.push(("Policy", format!("**{}**, with no findings", plan.verdict)));
    }
    if outcome.is_pending() || outcome == Outcome::Released {
        facts.extend(replaces(plan, report.receipt).map(|releases| ("Replaces", releases)));
    }
    if outcome.is_pending() {
        facts.push(("If it fails", words::rollback(plan).into()));
    }
    facts
}

/// Names the builds that were taken from artifacts, and the workflow files that made them.
fn built_elsewhere(plan: &Plan) -> Option<String> {
    let taken = plan.builds.iter().filter(|build| build.step.external);
    let taken = Vec::from_iter(taken.filter_map(|build| Some((&build.step.name, build.output.as_ref()?))));
    let mut names = Vec::from_iter(taken.iter().take(MAX_NAMED_BUILDS).map(|(name, _)| code(name)));
    names.extend((taken.len() > MAX_NAMED_BUILDS).then(|| format!("and {} more", taken.len() - MAX_NAMED_BUILDS)));
    let files = taken.iter().flat_map(|(_, output)| &output.workflows);
    let files = BTreeSet::from_iter(files.map(|(path, hash)| format!("{} (hash {})", code(path), code(short(hash)))));
    let files = Vec::from_iter(files).join(", ");
    (!names.is_empty()).then(|| format!("{}: not run by release-sentinel, but by {files}", names.join(", ")))
}

/// Names the releases that this one replaces. Once it has started, the receipt knows better than the plan did.
fn replaces(plan: &Plan, receipt: Option<&Receipt>) -> Option<String> {
    let before = receipt.filter(|receipt| receipt.started.is_some()).map_or(&plan.replaces, |receipt| &receipt.before);
    let describe = |release: &Deployed| {
        let tag = release.tag.as_ref().map(|tag| format!(", tag {}", code(tag)));
        let origin = release.pull_request.map(|number| format!(", from #{number}")).or(tag).unwrap_or_default();
        format!("release {} (commit {}{origin})", code(release.digest.short()), code(release.commit.short()))
    };
    let replaced = plan.components.iter().filter_map(|component| before.get(&component.name));
    let releases = BTreeSet::from_iter(replaced.map(describe));
    let more = if releases.len() > MAX_REPLACED { ", …" } else { "" };
    (!releases.is_empty()).then(|| Vec::from_iter(releases.into_iter().take(MAX_REPLACED)).join(", ") + more)
}
