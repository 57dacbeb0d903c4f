//! Shows a report: in the job's summary, in the check, and in the one comment per pull request and environment.

use futures::{FutureExt, TryFutureExt};

use super::Site;
use crate::evidence::{Outcome, Result, Verdict};
use crate::github::{self, Annotation, CheckReport, Comment};
use crate::report::{Report, Thread, ranked};

/// As many as GitHub takes in one request.
const MAX_ANNOTATIONS: usize = 50;

/// A plan that cannot show its check is an error, since the reviewer would approve blind.
pub(super) async fn plan(site: &Site, report: &Report<'_>) -> Result<()> {
    let markdown = summary(site, report);
    let annotations = annotations(report);
    if site.read_only().is_some() {
        for Annotation { path, start_line, annotation_level, title, message, .. } in &annotations {
            let level = if *annotation_level == "failure" { "error" } else { "warning" };
            site.console.annotate(
                level,
                &[("file", path), ("line", &start_line.to_string()), ("title", title)],
                message,
            );
        }
        return Ok(());
    }
    let check = CheckReport { annotations, ..check(report, &markdown) };
    let (posted, comments) = tokio::join!(site.github.create_check(&check), comments(site, report));
    posted?;
    comment(site, report, &markdown, comments).await;
    Ok(())
}

/// No failure here changes how a release ended.
pub(super) async fn ending(site: &Site, report: &Report<'_>, is_news: bool) {
    let markdown = summary(site, report);
    if is_news && site.read_only().is_none() {
        let check = check(report, &markdown);
        let updating = site.github.update_check(&check).unwrap_or_else(|failure| site.warn(&failure)).shared();
        let commenting = async {
            let comments = comments(site, report).await;
            // An App's comment is known as ours only once the check has shown which App we are.
            if !matches!(&comments, Ok(Some((_, listed))) if our_thread(site, report, listed).is_some()) {
                updating.clone().await;
            }
            comment(site, report, &markdown, comments).await;
        };
        tokio::join!(updating.clone(), commenting);
    }
}

/// Returns the text that it wrote.
pub(super) fn summary(site: &Site, report: &Report<'_>) -> String {
    let markdown = report.markdown();
    github::write_summary(&markdown).unwrap_or_else(|failure| site.warn(&failure));
    markdown
}

fn check<'a>(report: &Report<'a>, markdown: &'a str) -> CheckReport<'a> {
    let conclusion = match report.ending.outcome {
        Outcome::AwaitingApproval => "action_required",
        Outcome::Released => "success",
        Outcome::Checked | Outcome::NothingToRelease => "neutral",
        Outcome::Interrupted => "cancelled",
        Outcome::Blocked
        | Outcome::Rejected
        | Outcome::Refused
        | Outcome::RolledBack
        | Outcome::Failed
        | Outcome::Error => "failure",
    };
    CheckReport {
        name: format!("release-sentinel / {}", report.subject.environment),
        commit: &report.subject.commit,
        digest: report.digest,
        conclusion,
        details_url: report.run_url.clone(),
        title: report.title(),
        summary: markdown,
        annotations: Vec::new(),
    }
}

fn annotations(report: &Report<'_>) -> Vec<Annotation> {
    let findings = ranked(report.plan.map_or(&[][..], |plan| &plan.findings));
    let annotations = findings.into_iter().filter_map(|finding| {
        let line = finding.line.unwrap_or(1);
        Some(Annotation {
            path: finding.path.clone()?,
            start_line: line,
            end_line: line,
            annotation_level: if finding.verdict == Verdict::Block { "failure" } else { "warning" },
            title: format!("{}: {}", finding.verdict, finding.rule),
            message: finding.advice(),
        })
    });
    annotations.take(MAX_ANNOTATIONS).collect()
}

async fn comments(site: &Site, report: &Report<'_>) -> Result<Option<(u64, Vec<Comment>)>> {
    match report.subject.pull_request.or(report.plan.and_then(|plan| plan.merged_pull_request)) {
        Some(number) => Ok(Some((number, site.github.bot_comments(number).await?))),
        None => Ok(None),
    }
}

fn our_thread<'a>(site: &Site, report: &Report<'_>, comments: &'a [Comment]) -> Option<(&'a Comment, Thread)> {
    let mut ours = comments.iter().filter(|comment| site.github.wrote(comment));
    ours.find_map(|comment| Some((comment, Thread::read(&comment.body, &report.subject.environment)?)))
}

async fn comment(site: &Site, report: &Report<'_>, markdown: &str, comments: Result<Option<(u64, Vec<Comment>)>>) {
    let written = async {
        let Some((number, comments)) = comments? else { return Ok(()) };
        let (comment, thread) = our_thread(site, report, &comments).unzip();
        let Some(thread) = Thread::continued(thread, report, site.job.run_attempt) else {
            site.console.say("A newer run has written the pull request's comment, so it stays as it is.");
            return Ok(());
        };
        let body = thread.body(markdown, &site.job.repository_url());
        match comment {
            Some(comment) if comment.body.trim_end() == body.trim_end() => Ok(()),
            Some(comment) => site.github.edit_comment(comment, &body).await,
            None => site.github.create_comment(number, &body).await,
        }
    };
    written.await.unwrap_or_else(|failure| site.warn(&failure));
}
