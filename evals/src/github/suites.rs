//! Check suites: which one a check belongs to, and how GitHub judges a required check across them.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use super::access::WORKFLOW_BOT;
use super::events::branch_run;
use super::shapes::user_id;
use super::{Check, Job, JobSpec, Permissions, Run, State};

/// Keeps a suite's id apart from its run's, so that a client that confuses the two fails.
const SUITE_OFFSET: u64 = 20_000_000_000;

/// A run of another workflow than the release's, which gives one check.
pub struct OtherRun<'a> {
    /// The workflow file's name, without its ending.
    pub workflow: &'a str,
    pub event: &'a str,
    pub check: &'a str,
    /// The run goes on if there is none.
    pub conclusion: Option<&'a str>,
    /// Whether a job posts the check with its token. Otherwise the check is the job itself.
    pub posted: bool,
}

impl Run {
    /// Returns the id of the run's check suite, which a re-run keeps.
    pub(super) fn suite(&self) -> u64 {
        self.id + SUITE_OFFSET
    }
}

impl State {
    /// Plays a run of another workflow on a commit.
    pub fn add_other_run(&mut self, sha: &str, other: &OtherRun<'_>) -> Result<()> {
        let id = self.next_id();
        self.runs.push(Run {
            id,
            workflow: format!(".github/workflows/{}.yml", other.workflow),
            attempts: vec![crate::AUTHOR.to_owned()],
            ..branch_run(other.event, "other", sha.to_owned(), Value::Null)
        });
        let name = if other.posted { "Report" } else { other.check }.to_owned();
        let job = self.queue_job(id, JobSpec { name, environment: None, permissions: Permissions::default() })?;
        self.start_job(job)?;
        if other.posted {
            self.post_check(WORKFLOW_BOT, sha, other.check, other.conclusion);
        }
        other.conclusion.map_or(Ok(()), |conclusion| self.finish_job(job, conclusion))
    }

    /// Tells whether a rule that requires the job `name` lets a commit be merged. Each workflow and event that has
    /// given that job is judged by its newest run.
    pub fn passes_required_job(&self, sha: &str, name: &str) -> bool {
        let checks = self.checks_and_jobs(sha);
        let job_in = |run: &Run| checks.iter().rfind(|check| check.job_of == Some(run.id) && check.name == name);
        let mut newest = BTreeMap::new();
        for run in self.runs.iter().filter(|run| run.head_sha == sha) {
            let key = (&run.workflow, &run.event);
            if job_in(run).is_some() || newest.contains_key(&key) {
                newest.insert(key, job_in(run).and_then(|job| job.conclusion.as_deref()));
            }
        }
        !newest.is_empty() && newest.values().all(|ended| matches!(ended, Some("success" | "neutral" | "skipped")))
    }

    /// A check that is posted with a workflow's token joins the commit's oldest run. An App has a suite of its own.
    pub(super) fn suite_for_posted_check(&self, author: &str, sha: &str) -> u64 {
        match self.runs.iter().find(|run| run.head_sha == sha) {
            Some(oldest) if author == WORKFLOW_BOT => oldest.suite(),
            _ => user_id(&format!("{author} {sha}")),
        }
    }

    /// Lists a commit's posted checks and its jobs, which are checks too, oldest first.
    pub(super) fn checks_and_jobs(&self, sha: &str) -> Vec<Check> {
        let mut checks: Vec<Check> = self.checks.iter().filter(|check| check.head_sha == sha).cloned().collect();
        for run in self.runs.iter().filter(|run| run.head_sha == sha) {
            checks.extend(self.jobs.iter().filter(|job| job.run == run.id).map(|job| check_of(run, job)));
        }
        checks.sort_by_key(|check| check.id);
        checks
    }
}

fn check_of(run: &Run, job: &Job) -> Check {
    Check {
        id: job.id,
        author: WORKFLOW_BOT.to_owned(),
        name: job.spec.name.clone(),
        head_sha: run.head_sha.clone(),
        status: job.status.to_owned(),
        conclusion: job.conclusion.clone(),
        suite: run.suite(),
        job_of: Some(run.id),
        started_at: job.created_at.clone(),
        ..Check::default()
    }
}
