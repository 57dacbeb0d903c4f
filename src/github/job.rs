//! The runner's side of a job: its variables, inputs, outputs and summary.

use std::io::Write;
use std::path::PathBuf;

use super::call::encoded_path;
use super::trusted_run::{Cause, TrustedRun};
use super::{Credentials, Trigger};
use crate::evidence::{OrFail, Reason, Result, RunAttempt};

const NO_TOKEN: &str = "The `github-token` input is empty. Remove it to use the job's own token.";

/// The workflow job that this process runs in, as the runner's variables describe it.
///
/// Once a job of the trusted workflow has taken up a plan, its run, attempt, actor, workflow and trigger are those of
/// the run that made the plan. [`Self::own_run`] is always the one that executes.
#[derive(Debug, Clone)]
pub struct WorkflowJob {
    pub api_url: String,
    pub server_url: String,
    pub repository: String,
    pub run_id: u64,
    pub run_attempt: u64,
    /// The job's key in the workflow.
    pub key: String,
    pub actor: String,
    pub actor_id: Option<u64>,
    pub workspace: PathBuf,
    /// The workflow file's path from the repository's root.
    pub workflow_path: Option<String>,
    pub workflow_sha: Option<String>,
    /// Whether GitHub throws this machine away after the job.
    pub is_hosted: bool,
    /// Whether we run as the container action, and so cannot see the runner's programs.
    pub in_container: bool,
    pub trigger: Trigger,
    /// Set in a run of the trusted workflow.
    pub resumed: Option<TrustedRun>,
}

fn optional(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn required(name: &str) -> Result<String> {
    optional(name).ok_or_else(|| {
        Reason::UsageInvalid.because(format!(
            "{name} is not set. `action` runs inside GitHub Actions; on your own machine use `plan` or `demo`."
        ))
    })
}

fn number(name: &str) -> Result<u64> {
    required(name)?.parse().or_fail(
        Reason::UsageInvalid,
        format!("{name} must be a number, as it is on a GitHub runner; do not set it yourself"),
    )
}

/// Returns the action's input of that name, unless it is empty.
pub fn input(name: &str) -> Option<String> {
    optional(&format!("INPUT_{}", name.to_uppercase()))
}

impl WorkflowJob {
    pub fn from_runner() -> Result<Self> {
        let repository = required("GITHUB_REPOSITORY")?;
        let event_path = required("GITHUB_EVENT_PATH")?;
        let payload = std::fs::read(&event_path).or_fail(Reason::EventInvalid, "cannot read GITHUB_EVENT_PATH")?;
        let event = required("GITHUB_EVENT_NAME")?;
        let cause = Cause::parse(&event, &payload)?;
        let trigger = match input("step").as_deref() {
            Some("teardown") => Trigger::of_teardown(&event, &payload, required)?,
            // A trusted run is on the default branch's tip, as a push to it is, until it has taken up a plan.
            _ if cause.is_some() => Trigger::parse("push", &payload, required)?,
            _ => Trigger::parse(&event, &payload, required)?,
        };
        let url = |name, default: &str| optional(name).unwrap_or(default.into()).trim_end_matches('/').to_owned();
        // The variable reads like `owner/name/.github/workflows/release.yml@refs/pull/1/merge`.
        let workflow_path = optional("GITHUB_WORKFLOW_REF")
            .and_then(|reference| Some(reference.splitn(3, '/').nth(2)?.split_once("@refs/")?.0.to_owned()));
        let run = RunAttempt { id: number("GITHUB_RUN_ID")?, attempt: number("GITHUB_RUN_ATTEMPT")? };
        Ok(Self {
            resumed: cause.map(|cause| TrustedRun { run, cause, workflow_path: workflow_path.clone() }),
            api_url: url("GITHUB_API_URL", "https://api.github.com"),
            server_url: url("GITHUB_SERVER_URL", "https://github.com"),
            repository,
            run_id: run.id,
            run_attempt: run.attempt,
            key: optional("GITHUB_JOB").unwrap_or_default(),
            actor: required("GITHUB_ACTOR")?,
            actor_id: number("GITHUB_ACTOR_ID").ok(),
            workspace: required("GITHUB_WORKSPACE")?.into(),
            workflow_path,
            workflow_sha: optional("GITHUB_WORKFLOW_SHA"),
            is_hosted: optional("RUNNER_ENVIRONMENT").as_deref() == Some("github-hosted"),
            in_container: optional("SENTINEL_RUNTIME").as_deref() == Some("container"),
            trigger,
        })
    }

    /// Returns the run and attempt that this process really runs in.
    pub fn own_run(&self) -> RunAttempt {
        self.resumed.as_ref().map_or(RunAttempt { id: self.run_id, attempt: self.run_attempt }, |trusted| trusted.run)
    }

    /// Returns the workflow's own token, which GitHub's registry takes even where an App does everything else.
    pub fn registry_token() -> Option<String> {
        input("github-token")
    }

    /// Returns the folder that the runner empties before and after each job.
    pub fn temporary_folder() -> Result<PathBuf> {
        required("RUNNER_TEMP").map(PathBuf::from)
    }

    /// Returns a secret that every step of this job is given. The workflow's own token is new for each job.
    pub fn lasting_secret() -> Result<String> {
        input("github-token").or_else(|| input("app-private-key")).ok_or_else(|| Reason::UsageInvalid.because(NO_TOKEN))
    }

    pub fn credentials() -> Result<Credentials> {
        let usage = |message: &str| Err(Reason::UsageInvalid.because(message));
        match (input("app-id"), input("app-private-key"), input("github-token")) {
            (Some(id), Some(key), _) => Ok(Credentials::App { id, private_key: key.into() }),
            (None, None, Some(token)) => Ok(Credentials::Token(token.into())),
            (None, None, None) => usage(NO_TOKEN),
            _ => usage(
                "`app-id` and `app-private-key` go together, and one is empty. Check that this job has the secret.",
            ),
        }
    }

    /// Lists the runner's own files, through which a step could control later steps or read the job's secrets.
    pub fn command_files() -> Vec<PathBuf> {
        let names =
            ["GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STATE", "GITHUB_STEP_SUMMARY", "GITHUB_EVENT_PATH"];
        names.into_iter().filter_map(optional).map(PathBuf::from).collect()
    }

    pub fn repository_url(&self) -> String {
        format!("{}/{}", self.server_url, self.repository)
    }

    /// Returns the address of the page where a reviewer approves.
    pub fn run_url(&self, run_id: u64) -> String {
        format!("{}/actions/runs/{run_id}", self.repository_url())
    }

    pub fn file_url(&self, branch: &str, path: &str) -> String {
        format!("{}/blob/{}/{}", self.repository_url(), encoded_path(branch), encoded_path(path))
    }
}

/// Sets the step's outputs. Each value is kept to one line, so that none can set another output.
pub fn write_outputs(outputs: &[(&str, String)]) -> Result<()> {
    let lines = outputs.iter().map(|(name, value)| format!("{name}={}\n", value.replace(['\r', '\n'], " ")));
    append("GITHUB_OUTPUT", &lines.collect::<String>())
}

pub fn write_summary(markdown: &str) -> Result<()> {
    append("GITHUB_STEP_SUMMARY", markdown)
}

fn append(variable: &str, text: &str) -> Result<()> {
    let Some(path) = optional(variable) else { return Ok(()) };
    let file = std::fs::OpenOptions::new().append(true).create(true).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .or_fail(Reason::IoFailed, format!("cannot write to {variable}"))
}
