//! What another release has done with a pull request's work. It takes the top of the comment, and folds the report away.

use super::markdown::{code, details};
use super::{Report, Thread};
use crate::evidence::{Outcome, short};

/// The hidden lines before and after a notice. No report begins with the first.
const START: &str = "<!-- notice -->\n";
const END: &str = "\n\n<!-- end of notice -->";
const MAX_COMPONENTS: usize = 10;

/// What a release has done with the work of another pull request than the one that has its report.
#[derive(Clone, Copy)]
pub enum Notice<'a> {
    /// It replaced these components, which an open pull request had deployed.
    Displaced(&'a [String]),
    /// It is a restore, and took the work out.
    RestoredAway,
    /// It deployed the work along with other merges.
    Carried,
    /// It is the teardown of the pull request's own preview.
    TornDown,
    /// It is a teardown of that preview whose steps began, and did not all pass.
    TeardownFailed,
}

impl Notice<'_> {
    /// Returns the pull request's comment with this notice in place of any earlier one, or None if nothing need be said.
    ///
    /// Only a restore is worth a new comment, and the mail that GitHub sends for one.
    pub fn added_to(self, comment: Option<&str>, release: &Report<'_>) -> Option<String> {
        let notice = format!("{START}{}{END}", self.text(release));
        let Some(comment) = comment else {
            let thread = Thread::continued(None, release, release.subject.run_attempt)?;
            return matches!(self, Self::RestoredAway).then(|| thread.body(&notice, release.repository_url()));
        };
        let (memory, rest) = comment.split_once('\n').unwrap_or((comment, ""));
        if rest.starts_with(START) {
            let report = rest.split_once(END).map_or("", |(_, after)| after.trim_start());
            return Some(format!("{memory}\n{notice}\n{report}"));
        }
        let report = match (self, Thread::read(comment, &release.subject.environment)?.latest_outcome()) {
            (Self::Carried, Outcome::Released | Outcome::AlreadyReleased) => return None,
            // An open pull request's newer plan may still be approved, so its request stays in view.
            (Self::Displaced(_), Outcome::AwaitingApproval | Outcome::Approved) => rest.into(),
            _ => details("The report from before", rest.trim_end()),
        };
        Some(format!("{memory}\n{notice}\n{report}"))
    }

    fn text(self, release: &Report<'_>) -> String {
        let subject = release.subject;
        let environment = code(&subject.environment);
        let kind = if release.is_restore() { "restore" } else { "release" };
        let mut cause = format!("The [{kind} {}]({})", code(short(release.digest)), release.run_url);
        if let Some(number) = subject.pull_request {
            cause += &format!(" from #{number}");
        }
        let when = release.receipt.map(|receipt| receipt.ended_at.strftime(" on %F at %R UTC").to_string());
        let when = when.unwrap_or_default();
        match self {
            Self::Displaced(components) => {
                let names = Vec::from_iter(components.iter().take(MAX_COMPONENTS).map(|name| code(name))).join(", ");
                format!(
                    "### ⚠️ This pull request is no longer live in {environment}\n\n{cause} replaced it{when} \
                     (components: {names}). To deploy it again, press **Re-run all jobs** on this pull request's \
                     newest run."
                )
            }
            Self::RestoredAway => format!(
                "### ↩️ This pull request was restored away from {environment}\n\n{cause} went back to commit \
                 {}{when}, so this change is no longer live. The next release that has it brings it back; revert it \
                 if it was the cause.",
                code(subject.commit.short())
            ),
            Self::TornDown => format!(
                "### 🧹 This pull request's preview in {environment} was torn down\n\nThe [teardown]({}) removed \
                 it{when}. Reopening the pull request deploys it again.",
                release.run_url
            ),
            Self::TeardownFailed => format!(
                "### ⚠️ This pull request's preview in {environment} could not be torn down\n\nThe [teardown]({}) \
                 stopped before its end{when}, so part of the preview may remain. The next teardown tries again.",
                release.run_url
            ),
            Self::Carried => {
                format!("### ✅ This pull request has reached {environment}\n\n{cause} carried it there{when}.")
            }
        }
    }
}
