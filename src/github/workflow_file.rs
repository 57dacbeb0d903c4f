//! The parts of a workflow file that are read: its jobs, and their steps.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config;
use crate::evidence::MAX_JOB_MINUTES;

/// GitHub stops a job after this many minutes, unless it has `timeout-minutes`.
const DEFAULT_JOB_MINUTES: u32 = 360;

/// A workflow file. Expressions stay as they are written.
#[derive(Deserialize)]
pub struct WorkflowYaml {
    #[serde(default)]
    on: Value,
    pub permissions: Option<Value>,
    pub concurrency: Option<Value>,
    #[serde(default)]
    pub env: Value,
    #[serde(default)]
    pub jobs: indexmap::IndexMap<String, JobYaml>,
}

/// One job of a workflow.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct JobYaml {
    pub permissions: Option<Value>,
    pub concurrency: Option<Value>,
    pub environment: Option<Value>,
    /// The reusable workflow that the job calls, in place of steps.
    pub uses: Option<String>,
    timeout_minutes: Option<Value>,
    #[serde(rename = "if")]
    condition: Option<Value>,
    #[serde(default)]
    pub env: Value,
    #[serde(default)]
    pub steps: Vec<StepYaml>,
}

/// One step of a job. It keeps every key, so that it can be shown whole.
#[derive(Deserialize, Serialize)]
#[serde(transparent)]
pub struct StepYaml(indexmap::IndexMap<String, Value>);

impl WorkflowYaml {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        config::read_yaml(bytes)
    }

    /// Tells whether one of the workflow's steps is ours, and has this `step` input.
    pub fn has_step(&self, role: &str) -> bool {
        self.jobs.values().flat_map(|job| &job.steps).any(|step| step.role() == Some(role))
    }

    /// Tells whether this workflow can run on a branch. A `push` that lists only tags cannot.
    pub fn runs_on_branches(&self) -> bool {
        let has_filter = |filter: &str| !self.on["push"][filter].is_null();
        let is_for_tags_only = has_filter("tags") && !has_filter("branches") && !has_filter("branches-ignore");
        self.runs_on("workflow_dispatch") || self.runs_on("push") && !is_for_tags_only
    }

    /// Tells whether an event starts this workflow.
    pub fn runs_on(&self, event: &str) -> bool {
        self.on == event
            || self.on.get(event).is_some()
            || self.on.as_array().is_some_and(|events| events.iter().any(|listed| listed == event))
    }
}

impl JobYaml {
    /// Returns the job's `if`, which is empty if it has none.
    pub fn condition(&self) -> &str {
        self.condition.as_ref().and_then(Value::as_str).unwrap_or_default()
    }

    /// Returns the longest that GitHub can let the job run. An expression may stand for any time.
    pub fn most_minutes(&self) -> u32 {
        let Some(written) = &self.timeout_minutes else { return DEFAULT_JOB_MINUTES };
        let minutes = written.as_u64().and_then(|minutes| u32::try_from(minutes).ok());
        minutes.map_or(MAX_JOB_MINUTES, |minutes| minutes.min(MAX_JOB_MINUTES))
    }
}

impl StepYaml {
    pub fn id(&self) -> Option<&str> {
        self.text("id")
    }

    pub fn uses(&self) -> Option<&str> {
        self.text("uses")
    }

    /// Returns the step's `run`.
    pub fn command(&self) -> Option<&str> {
        self.text("run")
    }

    pub fn working_folder(&self) -> Option<&str> {
        self.text("working-directory")
    }

    /// Tells whether the step uses any version of this action.
    pub fn uses_action(&self, action: &str) -> bool {
        self.uses().and_then(|used| used.split_once('@')).is_some_and(|(name, _)| name.eq_ignore_ascii_case(action))
    }

    /// Returns the step's `if`, which is empty if it has none.
    pub fn condition(&self) -> &str {
        if self.0.get("if").is_some_and(|condition| *condition == false) {
            return "false";
        }
        self.text("if").unwrap_or_default()
    }

    /// Tells whether the job may go on as if this step had passed when it has failed.
    pub fn may_continue_on_error(&self) -> bool {
        self.0.get("continue-on-error").is_some_and(|setting| *setting != false)
    }

    /// Returns an input as it is written, whatever its type.
    pub fn given(&self, input: &str) -> Option<&Value> {
        self.0.get("with")?.get(input)
    }

    /// Returns an input that is written as text.
    pub fn input(&self, name: &str) -> Option<&str> {
        self.given(name)?.as_str().map(str::trim)
    }

    /// Returns the step's own `env`, by name.
    pub fn variables(&self) -> BTreeMap<&str, &Value> {
        let variables = self.0.get("env").and_then(Value::as_object).into_iter().flatten();
        variables.map(|(name, value)| (name.as_str(), value)).collect()
    }

    /// Returns the `step` input. Our action is recognised by that, since it may be a fork of any name, or a local path.
    pub fn role(&self) -> Option<&str> {
        let (action, role) = (self.uses()?, self.input("step")?);
        // Other actions take `step: finish` too, as bobheadxi/deployments does, and they take no `result`.
        let is_of_another = role == "finish" && self.given("result").is_none() && !action.contains("release-sentinel");
        (!is_of_another).then_some(role)
    }

    /// Tells whether any of the step's keys holds this text.
    pub fn mentions(&self, text: &str) -> bool {
        self.0.values().any(|value| value.to_string().contains(text))
    }

    /// Names the step in a message.
    pub fn label(&self) -> &str {
        let first = ["name", "id", "uses", "run"].into_iter().find_map(|key| self.text(key));
        first.and_then(|text| text.lines().next()).unwrap_or("a step")
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str()
    }
}
