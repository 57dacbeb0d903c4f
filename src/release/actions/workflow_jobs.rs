//! Finds the jobs whose own steps carry out an `external` step. A plan binds them, and `begin` checks that it is in one.

use std::collections::{BTreeMap, BTreeSet};

use super::context::JobContext;
use super::rules;
use crate::config::{ApprovalBy, Environment};
use crate::evidence::{CommitId, Event, Failure, Intent, OrFail, Plan, Reason, Result, Scope, WorkflowSteps};
use crate::github::{Demands, OwnSteps, StepYaml, WorkflowYaml};
use crate::release::committed_workflows::workflows_at;
use crate::repo::Repo;
use crate::stages::checks::UploadFault;
use crate::support::{blocking, sha256_hex};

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
            self.check_folder_fits(context, &files, rules_commit).await?;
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
        let jobs = files.iter().flat_map(|file| file.yaml.jobs.values());
        let has_whole_release = jobs.flat_map(|job| &job.steps).any(|step| step.role() == Some("release"));
        let has_halves = files.iter().any(|file| file.yaml.may_begin_release_to(self.name));
        if has_halves && !has_whole_release { self.fitting_jobs(&files, None).map(drop) } else { Ok(()) }
    }

    /// Refuses this run's own deploy steps if they were written for another `from` than they would be given.
    ///
    /// A run keeps the workflow of its own commit, while the configuration comes from the default branch. The two can
    /// disagree in a pull request that edits both, in the run of an old tag, and in a re-run from before such an edit.
    async fn check_folder_fits(
        &self,
        context: &JobContext,
        files: &[WorkflowFile],
        rules_commit: &CommitId,
    ) -> Result<()> {
        let workflow_commit = context.job.workflow_sha.as_deref().and_then(CommitId::parse);
        let (Some(given), Some(workflow_commit)) = (self.target.external_folder(), workflow_commit) else {
            return Ok(());
        };
        let deploying = Vec::from_iter(files.iter().filter(|file| file.yaml.may_begin_release_to(self.name)));
        if workflow_commit == *rules_commit || deploying.is_empty() {
            return Ok(());
        }
        let copy_beside_workflow = rules::copy_at(context, &workflow_commit).await?;
        let environment = copy_beside_workflow.settings().ok().and_then(|copy| copy.config.environment(self.name));
        let Some(expected) = environment.and_then(|(_, it)| it.external_folder()).filter(|it| *it != given) else {
            return Ok(());
        };
        for file in deploying {
            // A workflow that is the same on the default branch was merged with that branch's `from`, and so fits it.
            if context.github.file(rules_commit, &file.path).await?.map(sha256_hex).as_ref() != Some(&file.sha256) {
                return Err(unfit(format!(
                    "The deploy steps in this run's `{}` were written for `from: {expected}`, but the default branch's \
                     configuration would give them `{given}`. To change `from`, open a new pull request that edits \
                     only the configuration and the workflow, and put any other file in one of its own. If the \
                     default branch has changed `from`, release a commit that has that change, since a re-run keeps \
                     the old workflow.",
                    file.path
                )));
            }
        }
        Ok(())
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

/// Returns what is wrong with the job that uploads an artifact, if the workflow leaves no doubt of it.
pub(super) async fn upload_fault(context: &JobContext, artifact: &str) -> Result<Option<UploadFault>> {
    let files = own_files(context).await?;
    let jobs = files.iter().flat_map(|file| &file.yaml.jobs);
    let uploaders = Vec::from_iter(jobs.filter(|(_, job)| job.may_upload(artifact)));
    let Some(job) = uploaders.first().map(|(key, _)| key.to_string()) else { return Ok(None) };
    // Several jobs can match, because a name with an expression may stand for any artifact. So all must have the fault.
    let has_test_merge = context.job.trigger.event == Event::PullRequest;
    if has_test_merge && uploaders.iter().all(|(_, job)| job.checks_out_only_the_runs_commit()) {
        return Ok(Some(UploadFault::OfTestMerge { job }));
    }
    let drops_hidden_files = uploaders.iter().all(|(_, job)| job.drops_hidden_files_unasked(artifact));
    Ok(drops_hidden_files.then_some(UploadFault::DropsHiddenFiles { job }))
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
    // A file that cannot be read is left unbound, so no `begin` in it can release the plan.
    let workflows = blocking(move || workflows_at(&repo, &tip)).await?;
    let trusted = workflows.into_iter().filter(|(_, yaml)| TRUSTED_EVENTS.iter().any(|event| yaml.runs_on(event)));
    with_called_files(context, commit, trusted.map(|(path, _)| path).collect()).await
}

async fn with_called_files(context: &JobContext, commit: &str, mut pending: Vec<String>) -> Result<Vec<WorkflowFile>> {
    let mut seen = BTreeSet::from_iter(pending.clone());
    let mut files = Vec::new();
    while let Some(path) = pending.pop() {
        let missing = || unfit(format!("This repository has no `{path}`, so the workflow's own steps cannot be read."));
        let bytes = context.github.workflow_file(commit, &path).await?.ok_or_else(missing)?;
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
