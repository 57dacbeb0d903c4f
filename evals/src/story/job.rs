//! One job, run as the runner and the documented workflow would run it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

use super::{CONFIG_PATH, DEPLOY_TOKEN, PLAN_ENGINE, Permissions, Report, Run, World, wait_until};
use crate::github::{APP_ID, Files, JobSpec, app_private_key};

const HANDOVER: &str = "release-handover";

pub(crate) fn input_variable(name: &str) -> String {
    format!("INPUT_{}", name.replace(' ', "_").to_uppercase())
}

#[must_use]
pub struct Job {
    run: Run,
    step: String,
    spec: JobSpec,
    /// Changes to what the runner would set; `None` unsets.
    variables: BTreeMap<String, Option<String>>,
    event: Option<Vec<u8>>,
    handover: Option<Files>,
    /// The folder that `actions/cache` restores.
    cache: Option<PathBuf>,
}

impl Job {
    pub(super) fn new(run: Run, step: &str) -> Self {
        let variables =
            run.progress().variables.iter().map(|(name, value)| (name.clone(), Some(value.clone()))).collect();
        let job = Self {
            spec: run.job_spec(step),
            run,
            step: step.to_owned(),
            variables,
            event: None,
            handover: None,
            cache: None,
        };
        if step == "release" || step == "teardown" { job.secret("DEPLOY_TOKEN", DEPLOY_TOKEN) } else { job }
    }

    /// Gives the job another name than the documented workflow does.
    pub fn named(mut self, name: &str) -> Self {
        name.clone_into(&mut self.spec.name);
        self
    }

    pub fn input(self, name: &str, value: &str) -> Self {
        self.env(&input_variable(name), value)
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.to_owned(), Some(value.to_owned()));
        self
    }

    /// A variable whose value `World::assert_no_leaks` looks for.
    pub fn secret(self, name: &str, value: &str) -> Self {
        self.run.world.keep_secret(value);
        self.env(name, value)
    }

    pub fn unset(mut self, name: &str) -> Self {
        self.variables.insert(name.to_owned(), None);
        self
    }

    /// Gives the job the stand-in's App as `app-id` and `app-private-key`.
    pub fn as_app(self) -> Self {
        let key = app_private_key().expect("the App has a key");
        self.input("app-id", &APP_ID.to_string()).secret(&input_variable("app-private-key"), &key)
    }

    /// Changes the documented workflow's permissions, as in `.permissions(|held| held.read("contents"))`.
    pub fn permissions(mut self, change: impl FnOnce(Permissions) -> Permissions) -> Self {
        self.spec.permissions = change(self.spec.permissions);
        self
    }

    /// The job's own `environment:`, which is not the action's input.
    pub fn in_environment(mut self, name: Option<&str>) -> Self {
        self.spec.environment = name.map(str::to_owned);
        self
    }

    /// These bytes in place of the run's event.
    pub fn event(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { event: Some(bytes.into()), ..self }
    }

    /// These files in place of the downloaded artifacts.
    pub fn handover(self, files: Files) -> Self {
        Self { handover: Some(files), ..self }
    }

    /// Restores the caches that an earlier job left, as `actions/cache` would.
    pub fn cache_of(self, earlier: &Report) -> Self {
        Self { cache: Some(earlier.workspace.join(".sentinel-cache")), ..self }
    }

    pub fn run(self) -> Report {
        self.spawn().wait()
    }

    pub fn spawn(self) -> Running {
        self.start().expect("the job starts")
    }

    fn start(self) -> Result<Running> {
        let (run, step) = (&self.run, self.step.as_str());
        let dir = run.world.new_folder("job-");
        for folder in ["workspace", "home", "temp/_runner_file_commands", "temp/_github_workflow"] {
            fs::create_dir_all(dir.join(folder))?;
        }
        if let Some(cache) = &self.cache {
            let copied = Command::new("cp").arg("-a").arg(cache).arg(dir.join("workspace")).status()?;
            ensure!(copied.success(), "the earlier job left no cache");
        }
        if step == "record" {
            // The review was a rejection, or never came.
            run.end_wait("failure");
        }
        let waiting = run.progress().waiting.take_if(|_| step == "release");
        let (id, token, mut variables, runner_name, payload) = {
            let mut github = run.world.github();
            let id = waiting.map_or_else(|| github.queue_job(run.id, self.spec.clone()), Ok)?;
            github.job_mut(id)?.spec = self.spec.clone();
            let (token, variables) = github.start_job(id)?;
            (id, token, variables, github.job_mut(id)?.runner_name(), github.run(run.id)?.payload.to_string())
        };

        let digest = if ["plan", "resume"].contains(&step) { String::new() } else { run.digest() };
        let inputs = [
            ("step", step),
            ("environment", &run.environment),
            ("digest", &digest),
            ("config", CONFIG_PATH),
            ("handover", HANDOVER),
            ("github-token", &token),
            ("app-id", ""),
            ("app-private-key", ""),
            ("restore", ""),
        ];
        variables.extend(inputs.map(|(name, value)| (input_variable(name), value.to_owned())));
        let runner = [
            ("CI", "true"),
            ("GITHUB_JOB", step),
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
            ("RUNNER_NAME", &runner_name),
            ("RUNNER_ENVIRONMENT", "self-hosted"),
            // Both actions set this.
            ("MALLOC_ARENA_MAX", "1"),
        ];
        variables.extend(runner.map(|(name, value)| (name.to_owned(), value.to_owned())));

        let mut command = run.world.command(&dir.join("workspace"));
        command.arg("action").envs(variables);
        for (name, folder) in [("GITHUB_WORKSPACE", "workspace"), ("HOME", "home"), ("RUNNER_TEMP", "temp")] {
            command.env(name, dir.join(folder));
        }
        for name in ["GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE"] {
            File::create(command_file(&dir, name))?;
            command.env(name, command_file(&dir, name));
        }
        let event = dir.join("temp/_github_workflow/event.json");
        fs::write(&event, self.event.as_deref().unwrap_or(payload.as_bytes()))?;
        command.env("GITHUB_EVENT_PATH", event);
        if step == "plan" {
            command.envs(std::env::var_os(PLAN_ENGINE).map(|host| ("DOCKER_HOST", host)));
        }
        change_variables(&mut command, &self.variables);

        let folder = self.variables.get("INPUT_HANDOVER").cloned().flatten();
        let handover = dir.join("workspace").join(folder.as_deref().unwrap_or(HANDOVER));
        for (path, content) in self.handover.clone().unwrap_or_else(|| self.download()) {
            let path = handover.join(path);
            fs::create_dir_all(path.parent().context("a file has no folder")?)?;
            fs::write(path, content)?;
        }

        // Files, not pipes: a step that outlives a killed job would hold a pipe open.
        let log = File::create(dir.join("log"))?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);
        // The stand-in answers nothing until it knows whom a fault would kill.
        let mut github = run.world.github();
        let child = command.spawn().context("starting the binary")?;
        github.job_mut(id)?.pid = Some(child.id());
        drop(github);
        Ok(Running { run: self.run, step: self.step, id, command, child, dir, handover, cancelled: false })
    }

    fn download(&self) -> Files {
        let name = self.run.artifact_name();
        let wanted = |artifact: &str| match self.step.as_str() {
            "release" => artifact == name,
            "record" => artifact.starts_with(&name),
            _ => false,
        };
        let github = self.run.world.github();
        let artifacts = github.artifacts.iter().filter(|artifact| artifact.run == self.run.id && !artifact.expired);
        artifacts.filter(|artifact| wanted(&artifact.name)).flat_map(|artifact| artifact.files.clone()).collect()
    }
}

fn change_variables(command: &mut Command, changes: &BTreeMap<String, Option<String>>) {
    for (name, value) in changes {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}

fn command_file(dir: &Path, name: &str) -> PathBuf {
    dir.join("temp/_runner_file_commands").join(name.to_lowercase())
}

/// A job in progress. Dropping it kills its process.
pub struct Running {
    run: Run,
    step: String,
    /// The job's id in the stand-in.
    pub id: u64,
    /// What started the current step. A later step of the same job starts from it too.
    command: Command,
    child: Child,
    dir: PathBuf,
    handover: PathBuf,
    cancelled: bool,
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// SIGINT and SIGTERM are the runner cancelling the job.
    pub fn signal(&mut self, signal: Signal) {
        self.cancelled |= signal != Signal::KILL;
        kill_process(Pid::from_child(&self.child), signal).expect("the signal is sent");
    }

    /// What it has printed so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.dir.join("log")).expect("the log is read")).into_owned()
    }

    #[track_caller]
    pub fn wait_for_log(&mut self, text: &str) {
        wait_until(&format!("the log says {text:?}"), || self.has_exited() || self.log().contains(text));
        assert!(self.log().contains(text), "the job ended without saying {text:?}:\n{}", self.log());
    }

    pub fn has_exited(&mut self) -> bool {
        // Under the lock, so that no fault can aim at a process id that has been given up.
        let mut github = self.run.world.github();
        let exited = self.child.try_wait().expect("the process is known").is_some();
        github.job_mut(self.id).expect("the job exists").pid.take_if(|_| exited);
        exited
    }

    /// Waits for the binary, then runs the rest of the job.
    pub fn wait(mut self) -> Report {
        wait_until(&format!("the {} job ends", self.step), || self.has_exited());
        self.finish(true).expect("the job's results are read")
    }

    /// The runner's machine dies: no outputs, and no later step.
    pub fn lose_runner(mut self) -> Report {
        self.signal(Signal::KILL);
        self.end_without_runner()
    }

    pub(super) fn end_without_runner(mut self) -> Report {
        wait_until("the killed job ends", || self.has_exited());
        self.finish(false).expect("the job's results are read")
    }

    pub(super) fn world(&self) -> World {
        self.run.world.clone()
    }

    /// Waits for the binary, and leaves the job running for a later step.
    pub(super) fn wait_for_step(&mut self) -> Report {
        wait_until("the step ends", || self.has_exited());
        let report = self.report(true).expect("the step's results are read");
        self.run.world.seen().texts.push(("a step's outputs".to_owned(), format!("{:?}", report.outputs)));
        report
    }

    /// Starts the binary again, in the same workspace and with the same token.
    pub(super) fn start_step(&mut self, changes: &BTreeMap<String, Option<String>>) -> Result<()> {
        File::create(command_file(&self.dir, "GITHUB_OUTPUT"))?;
        change_variables(&mut self.command, changes);
        let mut github = self.run.world.github();
        self.child = self.command.spawn().context("starting the binary")?;
        github.job_mut(self.id)?.pid = Some(self.child.id());
        Ok(())
    }

    fn report(&mut self, runner_alive: bool) -> Result<Report> {
        let read = |name| fs::read_to_string(command_file(&self.dir, name));
        let outputs = if runner_alive { read("GITHUB_OUTPUT")? } else { String::new() };
        let summary = read("GITHUB_STEP_SUMMARY")?;
        let mut handover = Files::new();
        read_folder(&self.handover, "", &mut handover)?;
        let (exit, workspace) = (self.child.wait()?.code(), self.dir.join("workspace"));
        Report::new(exit, &self.log(), &outputs, summary, handover, workspace)
    }

    fn finish(&mut self, runner_alive: bool) -> Result<Report> {
        let report = self.report(runner_alive)?;
        let (run, mut succeeded) = (&self.run, report.exit == Some(0) && !self.cancelled);
        let attempt = run.edit(|run| run.attempt());
        let mut files = report.handover.clone();
        let upload = match self.step.as_str() {
            "plan" if !report.output("digest").is_empty() => {
                Some(format!("handover-{}", report.output("short-digest")))
            }
            "release" if !succeeded => {
                files.retain(|path, _| path.starts_with("release"));
                Some(format!("{}-release-{attempt}", run.artifact_name()))
            }
            _ => None,
        };
        if let Some(name) = upload.filter(|_| runner_alive && !files.is_empty()) {
            succeeded &= run.world.github().upload_artifact(run.id, &name, files).is_ok();
        }
        if runner_alive {
            run.world.github().annotate_job(self.id, &report.log)?;
        }
        let ended_badly = if self.cancelled { "cancelled" } else { "failure" };
        run.world.github().finish_job(self.id, if succeeded { "success" } else { ended_badly })?;
        if ["plan", "resume"].contains(&self.step.as_str()) {
            run.plan_ended(report.job_outputs(), succeeded);
        }
        let shown = report.shown().map(|(place, text)| (format!("the {} job's {place}", self.step), text));
        run.world.seen().texts.extend(shown);
        Ok(report)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Reads a folder as `actions/upload-artifact` does: without modes, and without hidden files.
fn read_folder(folder: &Path, prefix: &str, files: &mut Files) -> Result<()> {
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') {
            continue;
        } else if entry.path().is_dir() {
            read_folder(&entry.path(), &format!("{prefix}{name}/"), files)?;
        } else {
            files.insert(format!("{prefix}{name}"), fs::read(entry.path())?);
        }
    }
    Ok(())
}
