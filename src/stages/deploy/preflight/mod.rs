//! Finds, before anyone is asked to approve, the steps that could not work on a release's files.

mod files;
mod programs;
mod saved_plans;
mod wildcards;
mod workflow_scripts;

use crate::config::{Environment, Step};
use crate::evidence::{BuildResult, CommitId, Failure, Finding, Reason, Result, Scope, WorkflowSteps};
use crate::github::{self, WorkflowCommand};
use crate::repo::Repo;

use super::{changes, targets};
use files::{Item, ReleaseFiles};

/// A release whose steps are to be checked.
pub struct Preflight {
    pub repo: Repo,
    pub commit: CommitId,
    pub scope: Scope,
    pub builds: Vec<BuildResult>,
    /// The environment, with only this release's steps and probes.
    pub target: Environment,
    /// Whether this is a restore, which leaves out the `once` steps.
    pub goes_back: bool,
    /// The workflow's own deploy steps, if the release has an `external` step.
    pub workflows: Vec<WorkflowSteps>,
}

/// What is wrong with a step.
pub enum StepFault {
    /// It will fail, so the plan must not ask for approval.
    Certain(Failure),
    /// It will probably fail, or its script has changed. The reviewer should know of either.
    Likely(Finding),
}

/// One command of a deploy step or a probe.
struct Command<'a> {
    /// Names the step or probe at the start of a sentence.
    owner: String,
    workdir: &'a str,
    argv: &'a [String],
}

impl Preflight {
    /// Returns the faults, in the order in which the deploy would meet them.
    pub fn faults(&self) -> Result<Vec<StepFault>> {
        self.faults_before_building(&[])
    }

    /// As [`Self::faults`], where builds with these `outputs` have not run, and so may leave anything there.
    pub fn faults_before_building(&self, outputs: &[String]) -> Result<Vec<StepFault>> {
        let files = ReleaseFiles::read(&self.repo, &self.commit, &self.builds, outputs)?;
        let folders = targets::source_folders(&self.target);
        let mut faults = Vec::from_iter(folders.iter().filter_map(|from| missing_folder(from, &files)));
        let commands = self.commands();
        for (position, command) in commands.iter().enumerate() {
            faults.extend(programs::check(self, &files, command, &commands[..position])?);
            faults.extend(wildcards::check(&files, command));
        }
        faults.extend(saved_plans::check(self, &files));
        for workflow in &self.workflows {
            faults.extend(self.faults_of_workflow(workflow, &files)?);
        }
        Ok(faults)
    }

    /// Finds the scripts that the workflow's own steps run from the release's folder, and that are missing or changed.
    fn faults_of_workflow(&self, workflow: &WorkflowSteps, files: &ReleaseFiles) -> Result<Vec<StepFault>> {
        let external = self.target.external_step().filter(|step| !(step.once && self.goes_back));
        let Some(workdir) = external.and_then(|step| step.external_folder()) else { return Ok(Vec::new()) };
        let lines = github::commands_in(&workflow.deploy);
        let commands = Vec::from_iter(lines.iter().map(|WorkflowCommand { step, argv }| {
            let owner = format!("From the release's folder `{workdir}`, the workflow's step `{step}`");
            Command { owner, workdir, argv }
        }));
        let mut faults = Vec::new();
        for (position, command) in commands.iter().enumerate() {
            faults.extend(programs::check(self, files, command, &commands[..position])?);
        }
        faults.extend(workflow_scripts::changed(&self.scope, workdir, &lines).into_iter().map(StepFault::Likely));
        Ok(faults)
    }

    /// Lists the commands in the order in which they would run. Each may find the files that those before it left.
    fn commands(&self) -> Vec<Command<'_>> {
        let mut commands = Vec::new();
        for changes in changes::steps_to_run(&self.target, self.goes_back) {
            commands.extend(commands_of(&changes.step, format!("The step `{}`", changes.name)));
        }
        let deploys = self.target.deploy.iter().filter(|deploy| !(deploy.once && self.goes_back));
        let steps = Vec::from_iter(deploys.filter_map(|deploy| Some((deploy, deploy.step()?))));
        for (deploy, step) in &steps {
            commands.extend(commands_of(step, format!("The step `{}`", deploy.name)));
        }
        for (dimension, probes) in &self.target.verify {
            for step in probes.iter().filter_map(|probe| probe.step()) {
                commands.extend(commands_of(step, format!("The {dimension} probe")));
            }
        }
        for (deploy, step) in steps.into_iter().rev() {
            let owner = format!("The `undo` of `{}`", deploy.name);
            commands.extend(deploy.undo().map(|argv| Command { owner, workdir: &step.workdir, argv }));
        }
        commands
    }
}

fn commands_of(step: &Step, owner: String) -> impl Iterator<Item = Command<'_>> {
    let argvs = step.commands();
    argvs.map(move |argv| Command { owner: owner.clone(), workdir: &step.workdir, argv })
}

fn missing_folder(from: &str, files: &ReleaseFiles) -> Option<StepFault> {
    if matches!(files.item(from), Item::Folder | Item::Unknown) {
        return None;
    }
    Some(StepFault::certain(format!(
        "`from: {from}` is not a folder with files in this release. Name a folder of the repository, or one of a \
         build's `outputs`."
    )))
}

impl StepFault {
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Certain(failure) => Some(failure),
            Self::Likely(_) => None,
        }
    }

    pub fn finding(&self) -> Option<&Finding> {
        match self {
            Self::Certain(_) => None,
            Self::Likely(finding) => Some(finding),
        }
    }

    fn certain(message: String) -> Self {
        Self::Certain(Reason::DeployCannotRun.because(message))
    }
}

impl Command<'_> {
    /// Returns the program's name without its folder.
    fn program_name(&self) -> &str {
        file_name(&self.argv[0])
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
