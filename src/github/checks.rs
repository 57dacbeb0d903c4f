//! Check runs.

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::api::GitHub;
use super::call::encoded;
use crate::evidence::Result;

const WRITE: &str = "checks: write";

/// A check on a commit, whoever posted it.
#[derive(Debug, Clone, Deserialize)]
pub struct CheckRun {
    pub id: u64,
    /// How it ended, or `None` while it runs.
    pub conclusion: Option<String>,
    external_id: Option<String>,
    app: Option<App>,
    check_suite: Option<Suite>,
    details_url: Option<String>,
    output: Option<CheckOutput>,
}

#[derive(Debug, Clone, Deserialize)]
struct CheckOutput {
    summary: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
struct Suite {
    id: u64,
}

impl CheckRun {
    /// Returns the id of its check suite. Each workflow run is a suite, and so is each outside App on a commit.
    pub fn suite(&self) -> Option<u64> {
        self.check_suite.as_ref().map(|suite| suite.id)
    }

    /// Tells whether it comes from GitHub Actions, and not from an outside App.
    pub fn is_from_actions(&self) -> bool {
        self.app.as_ref().is_some_and(|app| app.slug.as_deref() == Some("github-actions"))
    }

    /// Tells whether it is a job's own check, and not one that a job posted. Only the former links to a job's log.
    pub fn is_job(&self) -> bool {
        self.details_url.as_ref().is_some_and(|url| url.contains("/actions/runs/") && url.contains("/job"))
    }
}

#[derive(Debug, Clone, Deserialize)]
struct App {
    slug: Option<String>,
}

/// The content of a check that we post about a plan.
pub struct CheckReport<'a> {
    pub name: String,
    pub commit: &'a str,
    pub digest: &'a str,
    pub conclusion: &'a str,
    pub details_url: String,
    pub title: String,
    pub summary: &'a str,
    /// The hash of the receipt that is reported. A summary that already shows it is kept, since it may say more.
    pub receipt_hash: Option<&'a str>,
    /// GitHub takes at most 50. They are sent only with a new check, since an update would add them again.
    pub annotations: Vec<Annotation>,
}

/// A note of a check, which GitHub shows beside some lines of a file.
#[derive(Debug, Clone, Serialize)]
pub struct Annotation {
    pub path: String,
    pub start_line: u64,
    pub end_line: u64,
    pub annotation_level: &'static str,
    pub title: String,
    pub message: String,
}

/// An annotation of a job. The runner makes one of each `::error` and `::warning` in the job's log.
#[derive(Debug, Deserialize)]
pub struct JobAnnotation {
    pub annotation_level: Option<String>,
    pub title: Option<String>,
    pub message: Option<String>,
}

impl GitHub {
    /// Lists the annotations of a job, whose id is also its check's.
    pub async fn job_annotations(&self, job_id: u64) -> Result<Vec<JobAnnotation>> {
        let pages: Vec<Vec<JobAnnotation>> = self.pages(&format!("/check-runs/{job_id}/annotations?"), WRITE).await?;
        Ok(pages.into_iter().flatten().collect())
    }

    /// Returns the newest check of that name on a commit, from each check suite. Superseded runs are included.
    pub async fn latest_checks(&self, commit: &str, name: &str) -> Result<Vec<CheckRun>> {
        self.checks(commit, name, "latest").await
    }

    async fn checks(&self, commit: &str, name: &str, filter: &str) -> Result<Vec<CheckRun>> {
        #[derive(Deserialize)]
        struct Page {
            check_runs: Vec<CheckRun>,
        }
        let path = format!("/commits/{commit}/check-runs?check_name={}&filter={filter}&", encoded(name));
        let pages: Vec<Page> = self.pages(&path, WRITE).await?;
        Ok(pages.into_iter().flat_map(|page| page.check_runs).collect())
    }

    /// Returns the checks that carry this plan's digest, oldest first.
    async fn checks_of(&self, report: &CheckReport<'_>) -> Result<Vec<CheckRun>> {
        let mut checks = self.checks(report.commit, &report.name, "all").await?;
        checks.retain(|check| check.external_id.as_deref() == Some(report.digest));
        checks.sort_by_key(|check| check.id);
        Ok(checks)
    }

    /// Posts a check that is already completed, because one left running would go stale before its approval expires.
    pub async fn create_check(&self, report: &CheckReport<'_>) -> Result<()> {
        let mut body = report.body();
        body["head_sha"] = report.commit.into();
        body["output"]["annotations"] = json!(report.annotations);
        let call = self.call(Method::POST, "/check-runs", WRITE).body(body);
        let is_this_one = |check: &CheckRun| check.conclusion.as_deref() == Some(report.conclusion);
        let created =
            self.create(&call, || async { Ok(self.checks_of(report).await?.pop().filter(is_this_one)) }).await?;
        self.learn_identity(&created);
        Ok(())
    }

    /// Updates the plan's check. If there is none, or it belongs to another App, a new check takes its place.
    pub async fn update_check(&self, report: &CheckReport<'_>) -> Result<()> {
        if let Some(check) = self.checks_of(report).await?.pop() {
            let mut body = report.body();
            if let Some(shown) = check.output.and_then(|output| output.summary)
                && report.receipt_hash.is_some_and(|hash| shown.contains(hash))
            {
                body["output"]["summary"] = shown.into();
            }
            let call = self.call(Method::PATCH, &format!("/check-runs/{}", check.id), WRITE).body(body);
            if let Ok(updated) = self.send(&call).await.and_then(|reply| reply.json()) {
                self.learn_identity(&updated);
                return Ok(());
            }
        }
        self.create_check(report).await
    }

    /// Notes the App that owns a check which we have just written, so that we can recognise our comments.
    fn learn_identity(&self, written: &CheckRun) {
        if let Some(App { slug: Some(slug) }) = &written.app {
            self.tokens.acts_as(slug);
        }
    }
}

impl CheckReport<'_> {
    fn body(&self) -> serde_json::Value {
        json!({
            "name": self.name,
            "external_id": self.digest,
            "status": "completed",
            "conclusion": self.conclusion,
            "details_url": self.details_url,
            "output": {"title": self.title, "summary": self.summary},
        })
    }
}
