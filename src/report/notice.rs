//! The line at the top of a pull request's comment that says what another release has done with its work.

use super::markdown::code;
use super::{Report, Thread};
use crate::evidence::{Outcome, short};

/// Starts the line of a notice. No report begins so.
const QUOTE: &str = "> ";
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
}

impl Notice<'_> {
    /// Returns the pull request's comment with this notice in place of any earlier one, or None if nothing need be said.
    ///
    /// Only a restore is worth a new comment, and the mail that GitHub sends for one.
    pub fn added_to(self, comment: Option<&str>, release: &Report<'_>) -> Option<String> {
        let line = format!("{QUOTE}{}", self.text(release));
        let Some(comment) = comment else {
            let thread = Thread::continued(None, release, release.subject.run_attempt)?;
            return matches!(self, Self::RestoredAway).then(|| thread.body(&line, release.repository_url()));
        };
        let (memory, rest) = comment.split_once('\n').unwrap_or((comment, ""));
        let report = if rest.starts_with(QUOTE) { rest.split_once('\n').unwrap_or_default().1 } else { rest };
        let says_released = report == rest
            && Thread::read(comment, &release.subject.environment)?.latest_outcome() == Outcome::Released;
        if says_released && matches!(self, Self::Carried) {
            return None;
        }
        Some(format!("{memory}\n{line}\n\n{}", report.trim_start()))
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
                    "⚠️ **This pull request is no longer live in {environment}.** {cause} replaced {names}{when}. To \
                     deploy it again, press **Re-run all jobs** on this pull request's newest run."
                )
            }
            Self::RestoredAway => format!(
                "↩️ **This pull request is no longer live in {environment}: it was restored away.** {cause} went back \
                 to commit {}{when}. The next release that has this change brings it back, so revert it if it was the \
                 cause.",
                code(subject.commit.short())
            ),
            Self::Carried => format!(
                "✅ **This pull request has reached {environment}.** {cause} carried it there{when}, and supersedes \
                 any report below."
            ),
        }
    }
}
