//! A release job in two halves, with the workflow's own steps between `begin` and `finish`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use super::{DEPLOY_TOKEN, Job, Report, Running};

/// The example of such a workflow. A story commits it, because the plan reads it.
pub const OWN_STEPS_WORKFLOW: &str = include_str!("../../../examples/own-deploy-steps.yml");
/// What the workflow's own steps do unless a story says otherwise: run the sample's deploy script in the `files` folder.
pub const OWN_DEPLOY: &str = r#"cd "$FILES" && ./deploy.sh"#;

/// A release job that has run `begin`, and has not ended.
pub struct OwnStepsJob {
    running: Running,
    /// What `begin` or the latest `finish` gave.
    pub latest: Report,
    /// The word for how the workflow's own steps ended, since `latest`.
    result: &'static str,
}

impl Job {
    /// Runs `begin` in place of `release`.
    pub fn begin(self) -> OwnStepsJob {
        self.begin_while(|_| {})
    }

    /// As [`Self::begin`], and calls `meanwhile` once the step has started.
    pub fn begin_while(self, meanwhile: impl FnOnce(&mut Running)) -> OwnStepsJob {
        let mut running = self.input("step", "begin").spawn();
        meanwhile(&mut running);
        let latest = running.wait_for_step();
        OwnStepsJob { running, latest, result: "skipped" }
    }

    /// Plays the example workflow's whole release job, and returns what its last step of ours gave.
    pub fn run_with_own_steps(self) -> Report {
        let mut job = self.begin();
        for waiting in ["deploying", "rolling_back"] {
            if job.latest.output("outcome") == waiting {
                job.own_steps(OWN_DEPLOY);
                job.finish(&BTreeMap::new());
            }
        }
        job.end()
    }
}

impl OwnStepsJob {
    /// Runs a script in the workspace, as the workflow's own steps. It gets `FILES`, `CHANGES_FILES`, `DEPLOY_ID` and
    /// each of `values`.
    pub fn own_steps(&mut self, script: &str) {
        let values: BTreeMap<String, String> = serde_json::from_str(self.latest.output("values")).unwrap_or_default();
        let world = self.running.world();
        let mut shell = std::process::Command::new("sh");
        shell.args(["-ec", &world.expand(script)]).current_dir(&self.latest.workspace).envs(values);
        shell.env("SENTINEL_COMMIT", self.latest.output("commit")).env("DEPLOY_TOKEN", DEPLOY_TOKEN);
        shell.env("FILES", self.latest.output("files")).env("DEPLOY_ID", self.latest.output("deploy-id"));
        shell.env("CHANGES_FILES", self.latest.workspace.with_file_name("temp").join("sentinel-changes"));
        let has_passed = shell.output().expect("the shell starts").status.success();
        self.result = if has_passed { "success" } else { "failure" };
        // What `begin` leaves for `finish` must give away no secret.
        let saved = fs::read_dir(self.state_folder()).into_iter().flatten().flatten();
        let texts = saved.map(|file| String::from_utf8_lossy(&fs::read(file.path()).unwrap_or_default()).into_owned());
        world.seen().texts.extend(texts.map(|text| ("the saved deploy".to_owned(), text)));
    }

    /// Runs `finish`, which is told how the own steps ended. `changes` sets or unsets variables of this step and later ones.
    pub fn finish(&mut self, changes: &BTreeMap<String, Option<String>>) -> &Report {
        self.finish_while(changes, |_| {})
    }

    /// As [`Self::finish`], and calls `meanwhile` once the step has started.
    pub fn finish_while(
        &mut self,
        changes: &BTreeMap<String, Option<String>>,
        meanwhile: impl FnOnce(&mut Running),
    ) -> &Report {
        // The example gives `finish` no other input, so these are the action's defaults.
        let inputs = [("STEP", "finish"), ("RESULT", self.result), ("DIGEST", ""), ("ENVIRONMENT", "sandbox")];
        let mut variables =
            BTreeMap::from(inputs.map(|(name, value)| (format!("INPUT_{name}"), Some(value.to_owned()))));
        variables.extend(changes.clone());
        self.running.start_step(&variables).expect("the step starts");
        meanwhile(&mut self.running);
        self.latest = self.running.wait_for_step();
        self.result = "skipped";
        &self.latest
    }

    /// Runs the rest of the job, which uploads the logs and any kept receipt after a failure.
    pub fn end(self) -> Report {
        self.running.wait()
    }

    /// The runner's machine dies, so no later step runs.
    pub fn lose_runner(self) {
        self.running.end_without_runner();
    }

    fn state_folder(&self) -> PathBuf {
        self.latest.workspace.join(".sentinel-deploy")
    }
}
