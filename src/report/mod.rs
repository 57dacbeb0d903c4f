//! What people read. Every function here is pure.

mod already_released;
mod displaced;
mod markdown;
mod marker;
mod plan_details;
mod receipt_details;
mod terminal;
mod thread;
mod words;

use std::collections::BTreeSet;

use crate::config::template;
use crate::evidence::{Ending, EntryRef, Finding, Intent, Outcome, Plan, Receipt, Subject, Verdict, short};
pub use displaced::with_displacement_notice;
use markdown::{Page, code, prose, row, table_head, web_address};
pub use terminal::plan_text;
pub use thread::Thread;

/// More findings than this are folded away.
const FINDINGS_IN_VIEW: usize = 8;

/// Everything that the comment, the check and the job's summary say about one release.
pub struct Report<'a> {
    pub subject: &'a Subject,
    pub digest: &'a str,
    pub ending: &'a Ending,
    pub plan: Option<&'a Plan>,
    pub receipt: Option<&'a Receipt>,
    pub entry: Option<&'a EntryRef>,
    pub run_url: String,
}

impl<'a> Report<'a> {
    pub fn of_plan(plan: &'a Plan, digest: &'a str, ending: &'a Ending, run_url: String) -> Self {
        Self { subject: &plan.subject, digest, ending, plan: Some(plan), receipt: None, entry: None, run_url }
    }

    pub fn title(&self) -> String {
        format!(
            "{}: {} to {}",
            words::outcome(self.ending.outcome).1,
            short(self.digest),
            markdown::visible(&self.subject.environment, 100)
        )
    }

    /// The first screen has all that a decision needs, and the rest is folded.
    pub fn markdown(&self) -> String {
        let mut page = Page::default();
        let (icon, outcome) = words::outcome(self.ending.outcome);
        page.paragraph(&format!(
            "### {icon} {outcome}: {} to {}",
            code(short(self.digest)),
            code(&self.subject.environment)
        ));
        self.lead(&mut page);
        let facts = self.facts().into_iter().map(|(name, value)| row([format!("**{name}**"), value]));
        page.paragraph(&page.lines(std::iter::once(table_head(&["Digest", &code(self.digest)])).chain(facts)));
        if let Some(plan) = self.plan {
            let is_open =
                matches!(self.ending.outcome, Outcome::AwaitingApproval | Outcome::Blocked | Outcome::Checked);
            attention(&mut page, if is_open { "Needs attention" } else { "Findings" }, &plan.findings);
            plan_details::failures(&mut page, plan);
        }
        self.model_words(&mut page);
        if let Some(receipt) = self.receipt {
            receipt_details::write(&mut page, receipt);
        }
        if let Some(plan) = self.plan {
            plan_details::write(&mut page, plan);
        }
        page.finish()
    }

    fn lead(&self, page: &mut Page) {
        cause(page, self.ending);
        if let Some(rollback) = self.receipt.and_then(|receipt| receipt.rollback.as_ref()) {
            page.paragraph(&format!("**Rollback:** {}", prose(&rollback.detail)));
        }
        if let Some(cause) = self.receipt.and_then(|receipt| receipt.store_failure.as_ref()) {
            page.paragraph(&format!("**The built files are not in the store.** {}", prose(cause)));
        }
        match (self.ending.outcome, self.plan) {
            (Outcome::AwaitingApproval, Some(plan)) => {
                let quote = if plan.target.approval.require_digest {
                    format!(" Your comment must quote {}.", code(short(self.digest)))
                } else {
                    String::new()
                };
                page.paragraph(&format!(
                    "**[Approve or reject it here]({})**, under *Review deployments*.{quote}",
                    self.run_url
                ));
            }
            (Outcome::Checked, Some(Plan { check_only: Some(why), .. })) => page.paragraph(words::check_only(*why)),
            (Outcome::AlreadyReleased, Some(Plan { already_released: Some(release), .. })) => {
                page.paragraph(&already_released::lead(release))
            }
            (Outcome::NothingToRelease, Some(plan)) => page.paragraph(words::nothing_to_release(plan)),
            _ => {}
        }
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let subject = self.subject;
        let url = self.ending.url.clone().or_else(|| self.planned_url());
        let target =
            code(&subject.environment) + &url.iter().map(|url| format!(" at {}", web_address(url))).collect::<String>();
        let run = format!("[run {}, attempt {}]({})", subject.run_id, subject.run_attempt, self.run_url);
        let mut facts = vec![
            ("Target", target),
            ("Commit", format!("{} by {}, {run}", code(short(&subject.commit)), code(&subject.author))),
        ];
        if let Some(plan) = self.plan {
            match &plan.intent {
                Intent::Release => {}
                Intent::Promote { environment, digest, .. } => {
                    facts.push((
                        "Promotes",
                        format!("the built files of {} from {}", code(short(digest)), code(environment)),
                    ));
                }
                Intent::Restore { digest, .. } => {
                    facts.push(("Restores", format!("release {}, without running gates", code(short(digest)))))
                }
            }
            let title = if self.receipt.is_some() { "Plan's verdict" } else { "Verdict" };
            facts.push((title, format!("**{}**; gates: {}", plan.verdict, words::tally(&plan.gates))));
            if matches!(self.ending.outcome, Outcome::AwaitingApproval | Outcome::Released) {
                facts.extend(replaces(plan, self.receipt).map(|releases| ("Replaces", releases)));
            }
            if self.ending.outcome == Outcome::AwaitingApproval {
                facts.push(("If it fails", words::rollback(plan.rollback).into()));
            }
        }
        facts.extend(self.receipt.into_iter().flat_map(receipt_details::facts));
        if let (Some(entry), Some(url)) = (self.entry, &self.ending.receipt_url) {
            facts.push(("Receipt", format!("[ledger entry {}]({url}), hash {}", entry.sequence, code(&entry.hash))));
        }
        facts
    }

    /// As far as it is known before the deploy: a captured value stays `$(NAME)`.
    fn planned_url(&self) -> Option<String> {
        let url = self.plan?.target.url.as_ref()?;
        let mut values = self.subject.values();
        values.insert(template::DIGEST.into(), self.digest.into());
        Some(template::expand(url, |name| values.get(name)).unwrap_or_else(|_| url.clone()))
    }

    fn model_words(&self, page: &mut Page) {
        if let Some(words) = self.plan.and_then(|plan| plan.justification.as_ref()) {
            page.paragraph(&format!("**A model's justification**, which nobody has checked: {}", prose(words)));
        }
        let diagnosis = self
            .receipt
            .map_or(self.plan.and_then(|plan| plan.diagnosis.as_ref()), |receipt| receipt.diagnosis.as_ref());
        if let Some(diagnosis) = diagnosis {
            let (model, family, cause) = (code(&diagnosis.model), diagnosis.family, prose(&diagnosis.cause));
            page.paragraph(&format!("**A model's reading** ({model}), which nobody has checked: {family}; {cause}"));
        }
    }
}

/// For a job that ended before there was a plan to report.
pub fn ending_markdown(ending: &Ending) -> String {
    let mut page = Page::default();
    let (icon, outcome) = words::outcome(ending.outcome);
    page.paragraph(&format!("### {icon} {outcome}"));
    cause(&mut page, ending);
    page.finish()
}

fn cause(page: &mut Page, ending: &Ending) {
    if let Some(failure) = &ending.failure {
        page.paragraph(&format!(
            "**{}** ({}): {}",
            code(&failure.reason.to_string()),
            failure.family,
            prose(&failure.message)
        ));
    }
}

/// Names the releases that this one replaces. Once it has started, the receipt knows better than the plan did.
fn replaces(plan: &Plan, receipt: Option<&Receipt>) -> Option<String> {
    let before = receipt.filter(|receipt| receipt.started.is_some()).map_or(&plan.replaces, |receipt| &receipt.before);
    let releases = plan.components.iter().filter_map(|component| before.get(&component.name)).map(|release| {
        let origin = release.pull_request.map(|number| format!(" from #{number}")).unwrap_or_default();
        format!("{} ({}{origin})", code(short(&release.digest)), code(short(&release.commit)))
    });
    let releases = BTreeSet::from_iter(releases);
    let more = if releases.len() > 5 { ", …" } else { "" };
    (!releases.is_empty()).then(|| Vec::from_iter(releases.into_iter().take(5)).join(", ") + more)
}

fn attention(page: &mut Page, title: &str, findings: &[Finding]) {
    let line = |finding: &Finding| {
        let line = finding.line.map(|line| format!(" line {line}")).unwrap_or_default();
        let place = finding.path.iter().map(|path| format!(" in {}{line}", code(path))).collect::<String>();
        let icon = if finding.verdict == Verdict::Block { "⛔" } else { "👀" };
        format!("- {icon} **{}** {}{place}: {}", finding.verdict, code(&finding.rule), prose(&finding.advice()))
    };
    let mut ranked = ranked(findings);
    ranked.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
    let (first, rest) = ranked.split_at(ranked.len().min(FINDINGS_IN_VIEW));
    if !first.is_empty() {
        page.paragraph(&format!("**{title}**\n\n{}", page.lines(first.iter().copied().map(line))));
        page.folded(&words::count(rest.len(), "more finding"), rest.iter().copied().map(line));
    }
}

/// Each rule's first finding comes before any rule's second, so that one noisy rule cannot crowd the others out.
pub fn ranked(findings: &[Finding]) -> Vec<&Finding> {
    let by_rule = findings.chunk_by(|left, right| left.rule == right.rule);
    let mut ranked: Vec<_> = by_rule.flat_map(|findings| findings.iter().enumerate()).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, finding)| finding).collect()
}
