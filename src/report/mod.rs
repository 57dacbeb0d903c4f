//! What people read. Every function here is pure.

mod already_released;
mod approval;
mod built_files;
mod changes;
mod facts;
mod findings;
mod issue;
mod lead;
mod left_live;
mod markdown;
mod marker;
mod next_step;
mod notice;
mod own_steps;
mod plan_details;
mod receipt_details;
mod reply;
mod shipping;
mod step_output;
mod terminal;
mod thread;
mod watch;
mod words;

use crate::evidence::{Ending, EntryRef, Intent, Outcome, Plan, Receipt, Subject, short};
pub use findings::ranked;
pub use issue::{IssueTopic, issue_body};
use markdown::{Page, code, details, prose};
pub use next_step::what_to_check;
pub use notice::Notice;
pub use reply::reply;
pub use terminal::plan_text;
pub use thread::Thread;
pub use watch::{watch_markdown, watch_text};
pub use words::count;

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

    /// Returns the heading as plain text, for a check's title.
    pub fn title(&self) -> String {
        self.heading(|text| markdown::visible(text, 100))
    }

    /// The first screen has all that a decision needs, and the rest is folded.
    pub fn markdown(&self) -> String {
        let mut page = Page::default();
        page.paragraph(&format!("### {} {}", words::outcome_of(self.plan, self.ending.outcome).0, self.heading(code)));
        lead::write(&mut page, self);
        step_output::write(&mut page, self);
        changes::write(&mut page, self);
        shipping::write(&mut page, self);
        built_files::write(&mut page, self);
        if findings::are_history(self) {
            facts::write(&mut page, self);
            findings::write(&mut page, self);
        } else {
            findings::write(&mut page, self);
            facts::write(&mut page, self);
        }
        self.model_words(&mut page);
        if let Some(receipt) = self.receipt {
            receipt_details::write(&mut page, receipt);
        }
        changes::write_history(&mut page, self);
        if let Some(plan) = self.plan {
            plan_details::write(&mut page, plan);
        }
        page.finish() + &self.hashes()
    }

    fn heading(&self, quoted: impl Fn(&str) -> String) -> String {
        let outcome = words::outcome_of(self.plan, self.ending.outcome).1;
        let restore = if self.is_restore() { "restore of " } else { "" };
        let heading = format!("{outcome}: {restore}{}", quoted(&self.subject.environment));
        match self.ending.outcome {
            // Such a plan is never approved and gets no receipt, so nobody has a use for its digest.
            Outcome::Checked | Outcome::NothingToRelease | Outcome::AlreadyReleased => heading,
            _ => format!("{heading} (digest {})", quoted(short(self.digest))),
        }
    }

    /// Returns the pull request whose comment holds this report.
    pub fn pull_request(&self) -> Option<u64> {
        self.subject.pull_request.or(self.plan.and_then(|plan| plan.merged_pull_request))
    }

    fn is_restore(&self) -> bool {
        self.plan.is_some_and(|plan| matches!(plan.intent, Intent::Restore { .. }))
    }

    /// Returns the repository's web address, with which the run's begins.
    fn repository_url(&self) -> &str {
        self.run_url.rsplit_once("/actions/runs/").map_or(&self.run_url, |(repository, _)| repository)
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

    /// Lists the whole hashes, which an auditor checks. They follow the page, so that no cut can take them.
    fn hashes(&self) -> String {
        let mut lines = vec![
            format!("- Digest {}, the SHA-256 of `plan.json`", code(self.digest)),
            format!("- Commit {}", code(&self.subject.commit)),
        ];
        lines.extend(self.entry.map(|entry| format!("- Ledger entry's hash {}", code(&entry.hash))));
        details("Full hashes", &lines.join("\n")) + "\n\n"
    }
}

/// For a job that ended before there was a plan to report.
pub fn ending_markdown(ending: &Ending) -> String {
    let mut page = Page::default();
    let (icon, outcome) = words::outcome(ending.outcome);
    page.paragraph(&format!("### {icon} {outcome}"));
    lead::cause(&mut page, ending);
    if let Some(check) = ending.failure.as_ref().and_then(|failure| what_to_check(failure.reason)) {
        page.paragraph(&format!("**Next:** {check}"));
    }
    page.finish()
}
