//! Finds the jobs whose own steps carry out an `external` step. A plan binds them, and `begin` checks that it is in one.

use std::collections::{BTreeMap, BTreeSet};

use super::context::JobContext;
use crate::config::{ApprovalBy, Environment};
use crate::evidence::{CommitId, Event, Failure, Intent, OrFail, Plan, Reason, Result, Scope, WorkflowSteps};
use crate::github::{Demands, OwnSteps, StepYaml, WorkflowYaml};
use crate::repo::Repo;
use crate::support::{blocking, sha256_hex};

const FOLDER: &str = ".github/workflows/";
/// The events of a workflow that releases a plan which another run made.
const TRUSTED_EVENTS: [&str; 2] = ["issue_comment", "workflow_run"];

/// One release, as far as it concerns the workflow.
pub struct WorkflowUse<'a> {
    pub name: &'a str,
    /// The environment as today's configuration has it.
    pub environment: &'a Environment,
    /// The steps of this release. Those of a restore are an earlier release's.
    pub target: &'a Environment,
    pub intent: &'a Intent,
}

/// A workflow file, and where it came from.
struct WorkflowFile {
    path: String,
    sha256: String,
    yaml: WorkflowYaml,
}

impl<'a> WorkflowUse<'a> {
    pub fn of_plan(plan: &'a Plan, environment: &'a Environment) -> Self {
        Self { name: &plan.subject.environment, environment, target: &plan.target, intent: &plan.intent }
    }

    /// Tells whether the release job must be made of `begin` and `finish`.
    pub fn needs_two_halves(&self) -> bool {
        self.environment.external_step().is_some() || self.target.external_step().is_some()
    }

    /// Returns every job that may release this plan. `rules_commit` is the default branch's tip.
    pub async fn bind(&self, context: &JobContext, repo: &Repo, rules_commit: &CommitId) -> Result<Vec<WorkflowSteps>> {
        let mut files = Vec::new();
        if self.environment.approval.by != ApprovalBy::Comment {
            files = own_files(context).await?;
        }
        if self.environment.approval.by != ApprovalBy::Environment {
            files.extend(trusted_files(context, repo, rules_commit).await?);
        }
        self.fitting_jobs(&files, None)
    }

    /// Checks a workflow that the change has moved to `begin` before the configuration has an `external` step. The
    /// release job would refuse the same faults, but only after the approval.
    pub async fn check_new_halves(&self, context: &JobContext, scope: &Scope) -> Result<()> {
        if !self.may_run_edited_workflow(context, scope) {
            return Ok(());
        }
        // Nothing is bound here, so a file that cannot be read is left to `begin`, if there is one.
        let Ok(files) = own_files(context).await else { return Ok(()) };
        let jobs = || files.iter().flat_map(|file| file.yaml.jobs.values());
        let has_whole_release = jobs().flat_map(|job| &job.steps).any(|step| step.role() == Some("release"));
        let has_halves = jobs().filter_map(OwnSteps::of).any(|own| own.may_release_to(self.name));
        if has_halves && !has_whole_release { self.fitting_jobs(&files, None).map(drop) } else { Ok(()) }
    }

    /// Refuses a change that edits both the workflow and the `from` of the `external` step, since its edited steps would
    /// still be given the old folder. `proposed` is the change's new `from`, if it has one.
    pub fn check_folder_stays(&self, context: &JobContext, scope: &Scope, proposed: Option<&str>) -> Result<()> {
        match self.target.external_folder().zip(proposed) {
            Some((folder, proposed)) if self.may_run_edited_workflow(context, scope) => Err(unfit(format!(
                "This change edits the workflow, and also changes the `external` step's `from` to `{proposed}`. The \
                 edited steps would still be given `{folder}`."
            ))),
            _ => Ok(()),
        }
    }

    /// Tells whether the change edits this run's workflow, and that is the one which releases it.
    fn may_run_edited_workflow(&self, context: &JobContext, scope: &Scope) -> bool {
        let own_path = context.job.workflow_path.as_deref().map(str::as_bytes);
        self.environment.approval.by == ApprovalBy::Environment
            && scope.files.iter().any(|file| Some(&file.path.0[..]) == own_path)
    }

    /// Refuses to begin unless this job is wired well, and is one that the plan showed to its reviewer.
    pub async fn check_this_job(&self, context: &JobContext, bound: &[WorkflowSteps]) -> Result<()> {
        let jobs = self.fitting_jobs(&own_files(context).await?, Some(&context.job.key))?;
        match jobs.iter().find(|job| !bound.contains(job)) {
            Some(job) if self.needs_two_halves() => Err(Reason::PlanMismatch.because(format!(
                "The job `{}` of `{}` is not one that the plan showed to its reviewer, or that file has changed since. \
                 Re-run all jobs to make a new plan and get a new review.",
                job.job, job.path
            ))),
            _ => Ok(()),
        }
    }

    /// Returns the jobs that begin a release to this environment, or only those with the given key. There must be one.
    fn fitting_jobs(&self, files: &[WorkflowFile], only: Option<&str>) -> Result<Vec<WorkflowSteps>> {
        let demands = self.demands()?;
        let mut fitting = Vec::new();
        for file in files {
            for (key, job) in file.yaml.jobs.iter().filter(|(key, _)| only.is_none_or(|only| only == key.as_str())) {
                let Some(own) = OwnSteps::of(job).filter(|own| own.may_release_to(self.name)) else { continue };
                let faults = own.faults(demands);
                if !faults.is_empty() {
                    return Err(unfit(format!("In the job `{key}` of `{}`: {}", file.path, faults.join(" "))));
                }
                let found = WorkflowSteps {
                    path: file.path.clone(),
                    sha256: file.sha256.clone(),
                    job: key.clone(),
                    deploy: as_yaml(own.deploy.map(|stretch| stretch.steps))?,
                    rollback: as_yaml(own.rollback.map(|stretch| stretch.steps))?,
                    timeout_minutes: job.most_minutes(),
                };
                if !fitting.contains(&found) {
                    fitting.push(found);
                }
            }
        }
        if fitting.is_empty() {
            return Err(unfit(format!(
                "No job of the workflow that releases has `step: begin` with `environment: {}`. An `external` step needs \
                 `begin` and `finish` around the workflow's own steps, in place of `step: release`. They must be \
                 written in a workflow file of this repository, and not inside a composite action.",
                self.name
            )));
        }
        Ok(fitting)
    }

    fn demands(&self) -> Result<Demands<'a>> {
        let is_restore = matches!(self.intent, Intent::Restore { .. });
        let today = Demands::of(self.environment);
        let Some(step) = self.target.external_step().filter(|step| !(step.once && is_restore)) else {
            return Ok(Demands { may_be_left_out: true, ..today });
        };
        if step.external_folder() != self.environment.external_folder() {
            return Err(unfit(format!(
                "The release to restore left `{}` to the workflow's own steps, and today's configuration has no such \
                 `external` step. Revert the change and release that instead.",
                step.external_folder().unwrap_or_default()
            )));
        }
        Ok(today)
    }
}

/// Returns the hash of each file that defines this run's jobs, by its path.
pub(super) async fn own_hashes(context: &JobContext) -> Result<BTreeMap<String, String>> {
    Ok(own_files(context).await?.into_iter().map(|file| (file.path, file.sha256)).collect())
}

/// Returns the key of the job that built an artifact from GitHub's test merge, if the workflow leaves no doubt of that.
pub(super) async fn test_merge_builder(context: &JobContext, artifact: &str) -> Result<Option<String>> {
    if context.job.trigger.event != Event::PullRequest {
        return Ok(None);
    }
    let files = own_files(context).await?;
    let jobs = files.iter().flat_map(|file| &file.yaml.jobs);
    let uploaders = Vec::from_iter(jobs.filter(|(_, job)| job.may_upload(artifact)));
    // Several jobs can match, because a name with an expression may stand for any artifact.
    let is_certain = uploaders.iter().all(|(_, job)| job.checks_out_only_the_runs_commit());
    Ok(uploaders.first().filter(|_| is_certain).map(|(key, _)| key.to_string()))
}

/// Reads the file that this run was started from, and the reusable workflows of this repository that it calls.
async fn own_files(context: &JobContext) -> Result<Vec<WorkflowFile>> {
    let path = context.job.resumed.as_ref().map_or(&context.job.workflow_path, |trusted| &trusted.workflow_path);
    let (Some(path), Some(commit)) = (path, &context.job.workflow_sha) else {
        return Err(Reason::UsageInvalid.because(
            "GITHUB_WORKFLOW_REF or GITHUB_WORKFLOW_SHA is not set, so the workflow's own steps cannot be read. Update \
             the runner.",
        ));
    };
    with_called_files(context, commit, vec![path.clone()]).await
}

/// Reads the default branch's workflows that can release another run's plan, and those that they call.
async fn trusted_files(context: &JobContext, repo: &Repo, commit: &CommitId) -> Result<Vec<WorkflowFile>> {
    let (repo, tip) = (repo.clone(), commit.clone());
    let paths = blocking(move || -> Result<Vec<String>> {
        repo.fetch(&[&tip])?;
        let mut paths = Vec::new();
        repo.walk(&tip, |entry| {
            let path = String::from_utf8_lossy(entry.path);
            let is_yaml = path.ends_with(".yml") || path.ends_with(".yaml");
            if entry.is_file() && is_yaml && path.strip_prefix(FOLDER).is_some_and(|name| !name.contains('/')) {
                paths.push(path.into_owned());
            }
        })?;
        let mut trusted = Vec::new();
        for path in paths {
            // A file that cannot be read is left unbound, so no `begin` in it can release the plan.
            let yaml = repo.read_file(&tip, &path)?.and_then(|bytes| WorkflowYaml::parse(&bytes).ok());
            if yaml.is_some_and(|yaml| TRUSTED_EVENTS.iter().any(|event| yaml.runs_on(event))) {
                trusted.push(path);
            }
        }
        Ok(trusted)
    });
    with_called_files(context, commit, paths.await?).await
}

async fn with_called_files(context: &JobContext, commit: &str, mut pending: Vec<String>) -> Result<Vec<WorkflowFile>> {
    let mut seen = BTreeSet::from_iter(pending.clone());
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        let missing = || unfit(format!("This repository has no `{path}`, so the workflow's own steps cannot be read."));
        let bytes = context.github.file(commit, &path).await?.ok_or_else(missing)?;
        let yaml = WorkflowYaml::parse(&bytes).map_err(|cause| unfit(format!("`{path}` cannot be read: {cause}.")))?;
        let called = yaml.jobs.values().filter_map(|job| job.uses.as_deref()?.strip_prefix("./"));
        pending.extend(called.map(String::from).filter(|called| seen.insert(called.clone())));
        files.push(WorkflowFile { path, sha256: sha256_hex(&bytes), yaml });
    }
    Ok(files)
}

fn as_yaml(steps: Option<&[StepYaml]>) -> Result<String> {
    let Some(steps) = steps else { return Ok(String::new()) };
    crate::config::write_yaml(&steps).or_fail(Reason::IoFailed, "cannot write the workflow's steps")
}

fn unfit(message: String) -> Failure {
    Reason::DeployCannotRun.because(message)
}
