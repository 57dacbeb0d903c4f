//! The steps of a job that lie between `begin` and `finish`, and the ways in which they can be wired wrongly.
//!
//! Expressions are searched for words, and never evaluated. That finds mistakes. It is no defence against the
//! workflow's author, whose file the reviewer reads.

mod commands;
mod release_use;

pub use commands::{WorkflowCommand, commands_in};

use super::workflow_file::{JobYaml, StepYaml, WorkflowYaml};
use crate::config::{Dimension, Environment, RollbackMode, same_name};

/// The inputs that say how our action signs in. `finish` must sign in as `begin` did.
const CREDENTIALS: [&str; 3] = ["github-token", "app-id", "app-private-key"];

/// A job's steps, divided at `begin` and at each `finish`.
pub struct OwnSteps<'a> {
    /// The steps before `begin`, which run with no grant and no lock.
    pub before: &'a [StepYaml],
    pub begin: &'a StepYaml,
    /// The steps that deploy the release. None if no `finish` follows `begin`.
    pub deploy: Option<Stretch<'a>>,
    /// The steps that deploy the earlier release again. None if there is no second `finish`.
    pub rollback: Option<Stretch<'a>>,
}

/// Some of the workflow's own steps, and the `finish` that follows them.
pub struct Stretch<'a> {
    pub steps: &'a [StepYaml],
    pub finish: &'a StepYaml,
}

/// What an environment asks of the job that releases to it.
#[derive(Debug, Clone, Copy)]
pub struct Demands<'a> {
    /// The folder of the release that the workflow's steps get, if there is an `external` step.
    pub folder: Option<&'a str>,
    /// Whether some release has no use for the workflow's steps, so that `begin` does all of it.
    pub may_be_left_out: bool,
    /// Whether a rollback needs those steps again.
    pub is_rolled_back: bool,
    /// Whether an identity or integrity probe would notice steps that pass and change nothing.
    pub is_recognised: bool,
}

impl<'a> Demands<'a> {
    pub fn of(environment: &'a Environment) -> Self {
        let Some(step) = environment.external_step() else {
            return Self { folder: None, may_be_left_out: true, is_rolled_back: false, is_recognised: true };
        };
        let has_probe = |dimension| environment.verify.contains_key(&dimension);
        Self {
            folder: step.external_folder(),
            may_be_left_out: step.once || !step.components.is_empty(),
            is_rolled_back: environment.rollback == RollbackMode::Previous && !step.once,
            is_recognised: has_probe(Dimension::Identity) || has_probe(Dimension::Integrity),
        }
    }
}

impl WorkflowYaml {
    /// Tells whether one of the workflow's jobs has a `begin` that may be for this environment.
    pub fn may_begin_release_to(&self, environment: &str) -> bool {
        self.jobs.values().filter_map(OwnSteps::of).any(|own| own.may_release_to(environment))
    }

    /// Lists the folders of the local actions that deploy to this environment, between `begin` and a `finish`.
    pub fn local_actions_deploying_to(&self, environment: &str) -> Vec<&str> {
        let jobs = self.jobs.values().filter_map(OwnSteps::of).filter(|own| own.may_release_to(environment));
        let steps = jobs.flat_map(|own| own.deploy.into_iter().chain(own.rollback)).flat_map(|stretch| stretch.steps);
        steps.filter_map(|step| step.uses()?.strip_prefix("./")).collect()
    }
}

impl<'a> OwnSteps<'a> {
    /// Divides a job's steps. Returns None if it has no `begin`.
    pub fn of(job: &'a JobYaml) -> Option<Self> {
        let (before, begin, rest) = split_at_role(&job.steps, "begin")?;
        let mut own = Self { before, begin, deploy: None, rollback: None };
        if let Some((steps, finish, rest)) = split_at_role(rest, "finish") {
            own.deploy = Some(Stretch { steps, finish });
            own.rollback = split_at_role(rest, "finish").map(|(steps, finish, _)| Stretch { steps, finish });
        }
        Some(own)
    }

    /// Tells whether `begin` may be for this environment. An expression may stand for any.
    pub fn may_release_to(&self, environment: &str) -> bool {
        let named = self.begin.input("environment").unwrap_or("sandbox");
        named.contains("${{") || same_name(named, environment)
    }

    /// Returns what is wrong with the job, as sentences that each end with the fix.
    pub fn faults(&self, demands: Demands) -> Vec<String> {
        let Some(deploy) = &self.deploy else {
            return vec!["No `step: finish` follows `begin`. Add one after the steps that deploy.".into()];
        };
        let mut faults = Vec::new();
        if self.begin.may_continue_on_error() {
            faults.push("`begin` has `continue-on-error`, so a refusal would not stop the deploy. Remove it.".into());
        }
        faults.extend(self.deploy_faults(deploy, demands));
        faults.extend(self.missing_from(deploy.finish));
        let own = || deploy.steps.iter().chain(self.rollback.iter().flat_map(|rollback| rollback.steps));
        if !demands.is_recognised && own().any(|step| step.uses_action("actions/deploy-pages")) {
            faults.push(
                "`actions/deploy-pages` always sends `github.sha`, so a rollback or a restore through it can pass and \
                 change nothing. Give the environment an `identity` or `integrity` probe, which notices that."
                    .into(),
            );
        }
        faults.extend(own().filter_map(|step| release_use::stale_path(step, demands.folder?)));
        if own().any(empties_workspace) {
            faults.push("`actions/checkout` would remove the approved files. Move it before `begin`.".into());
        }
        match &self.rollback {
            Some(rollback) => {
                faults.extend(self.rollback_faults(deploy.finish, rollback));
                let fault_of_first = self.missing_from(deploy.finish);
                faults
                    .extend(self.missing_from(rollback.finish).filter(|fault| Some(fault) != fault_of_first.as_ref()));
            }
            None if demands.is_rolled_back => faults.push(
                "There is no second `finish`, so a bad release could not be rolled back. Repeat the steps that deploy \
                 after `finish` and add a second one, or give the environment `rollback: none`."
                    .into(),
            ),
            None => {}
        }
        faults
    }

    fn deploy_faults(&self, deploy: &Stretch<'_>, demands: Demands) -> Vec<String> {
        let guard = format!("steps.{}.outputs.outcome == 'deploying'", self.begin_id());
        let result = deploy.finish.input("result").unwrap_or_default();
        let mut faults = Vec::new();
        if deploy.steps.is_empty() {
            faults.push("No step lies between `begin` and `finish`. Move the steps that deploy there.".into());
        }
        for step in deploy.steps {
            let label = step.label();
            let is_guarded = step.condition().contains("deploying");
            if !is_guarded && runs_after_failure(step) {
                faults.push(format!("`{label}` would run even after a refusal. Add `{guard}` to its `if`."));
            } else if !is_guarded && demands.may_be_left_out {
                faults.push(format!(
                    "`{label}` would run even for a release that has no `external` step. Give it `if: {guard}`."
                ));
            }
            if reads_outcome(result, step) {
                continue;
            }
            if !result.contains("job.status") {
                faults.push(format!(
                    "`finish` is not told whether `{label}` passed. Give it `result: ${{{{ job.status }}}}`."
                ));
            } else if step.may_continue_on_error() {
                faults.push(format!(
                    "`{label}` has `continue-on-error`, which hides its failure from `finish`. Remove that, or move the \
                     step after the last `finish`."
                ));
            } else if may_be_skipped(step, &guard) {
                faults.push(format!(
                    "`{label}` has a condition of its own, and `job.status` does not show that a step was skipped. Make \
                     its `if` just `{guard}`, or add its `${{{{ steps.ID.outcome }}}}` to the `result` of `finish`."
                ));
            }
        }
        faults.extend(release_use::deploy_faults(deploy.steps, self.begin_id()));
        let condition = deploy.finish.condition();
        let runs_either_way = condition.contains("always()") || condition.contains("!cancelled()");
        if !runs_either_way || demands.may_be_left_out && !condition.contains("deploying") {
            faults.push(format!("`finish` must run whenever a deploy has begun. Give it `if: always() && {guard}`."));
        }
        faults
    }

    fn rollback_faults(&self, first_finish: &StepYaml, rollback: &Stretch<'_>) -> Vec<String> {
        let first = first_finish.id().unwrap_or("finish");
        let guard = format!("steps.{first}.outputs.outcome == 'rolling_back'");
        let result = rollback.finish.input("result").unwrap_or_default();
        let mut faults = Vec::new();
        if rollback.steps.is_empty() {
            faults.push("No step lies between the two `finish` steps. Repeat the steps that deploy there.".into());
        }
        if result.contains("job.status") {
            faults.push(
                "The second `finish` is told `job.status`, which stays `failure` during a rollback. Give it the repeated \
                 steps' own results, as in `result: ${{ steps.ID.outcome }}`."
                    .into(),
            );
        }
        for (position, step) in rollback.steps.iter().enumerate() {
            let label = step.label();
            let follows_another =
                rollback.steps[..position].iter().any(|earlier| reads_outcome(step.condition(), earlier));
            if !runs_after_failure(step) || !(step.condition().contains("rolling_back") || follows_another) {
                faults.push(format!(
                    "`{label}` must run in a rollback, and only then. Give it `if: failure() && {guard}`."
                ));
            }
            let is_awaited = rollback.steps[position + 1..].iter().any(|later| reads_outcome(later.condition(), step));
            if !is_awaited && !reads_outcome(result, step) {
                faults.push(format!(
                    "The second `finish` is not told whether `{label}` passed. Give that step an `id`, and add \
                     `${{{{ steps.ID.outcome }}}}` to `result`."
                ));
            }
        }
        faults.extend(release_use::rollback_faults(rollback.steps, self.begin_id(), first));
        if !runs_after_failure(rollback.finish) || !rollback.finish.condition().contains("rolling_back") {
            faults.push(format!("The second `finish` must follow every rollback. Give it `if: always() && {guard}`."));
        }
        faults
    }

    fn begin_id(&self) -> &str {
        self.begin.id().unwrap_or("begin")
    }

    /// Names what `begin` is given and a `finish` is not. That would show only once the target has been changed.
    fn missing_from(&self, finish: &StepYaml) -> Option<String> {
        if self.begin.uses() != finish.uses() {
            return Some(
                "`begin` and `finish` differ in their action or its version. Give them the same `uses`.".into(),
            );
        }
        if let Some(input) = CREDENTIALS.into_iter().find(|input| self.begin.given(input) != finish.given(input)) {
            return Some(format!("`begin` and `finish` differ in the input `{input}`. Give them the same."));
        }
        let given = finish.variables();
        let missing = self.begin.variables().into_keys().find(|name| !given.contains_key(name))?;
        Some(format!("`begin` gets the variable `{missing}`, and a `finish` does not. Give each the same `env`."))
    }
}

/// Splits steps at the first of ours with this role, into those before it, itself and those after it.
fn split_at_role<'a>(steps: &'a [StepYaml], role: &str) -> Option<(&'a [StepYaml], &'a StepYaml, &'a [StepYaml])> {
    let position = steps.iter().position(|step| step.role() == Some(role))?;
    Some((&steps[..position], &steps[position], &steps[position + 1..]))
}

/// Tells whether a step can run once another has failed. GitHub skips it unless its `if` calls one of these.
fn runs_after_failure(step: &StepYaml) -> bool {
    ["always()", "failure()", "!cancelled()", "!success()"].iter().any(|call| step.condition().contains(call))
}

/// Tells whether a step's `if` asks for more than that all is well and a deploy has begun.
fn may_be_skipped(step: &StepYaml, guard: &str) -> bool {
    let bare = |text: &str| text.replace(char::is_whitespace, "").replace("${{", "").replace("}}", "");
    let guard = bare(guard);
    !bare(step.condition()).split("&&").all(|term| ["", "success()", guard.as_str()].contains(&term))
}

fn empties_workspace(step: &StepYaml) -> bool {
    step.uses().is_some_and(|action| action.starts_with("actions/checkout@")) && step.given("path").is_none()
}

fn reads_outcome(expression: &str, step: &StepYaml) -> bool {
    step.id().is_some_and(|id| expression.contains(&format!("steps.{id}.outcome")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::github::WorkflowYaml;

    const JOB: &str = "
jobs:
  release:
    steps:
      - {id: begin, uses: ./ours, with: {step: begin}, env: {KEY: a}}
      - {name: Publish, uses: other/publish@v1, with: {folder: release-files}}
      - id: finish
        if: always()
        uses: ./ours
        with: {step: finish, result: '${{ job.status }}'}
        env: {KEY: b}
      - {id: again, if: failure() && steps.finish.outputs.outcome == 'rolling_back', run: publish release-files}
      - if: always() && steps.finish.outputs.outcome == 'rolling_back'
        uses: ./ours
        with: {step: 'finish', result: '${{ steps.again.outcome }}'}
        env: {KEY: c}
";
    const USUAL: Demands =
        Demands { folder: Some("dist"), may_be_left_out: false, is_rolled_back: true, is_recognised: false };

    fn faults(text: &str, demands: Demands) -> String {
        let workflow = WorkflowYaml::parse(text.as_bytes()).unwrap();
        OwnSteps::of(&workflow.jobs["release"]).unwrap().faults(demands).join("\n")
    }

    #[test]
    fn a_job_that_is_wired_well_has_no_fault_however_it_is_saved() {
        assert_eq!(faults(JOB, USUAL), "");
        assert_eq!(faults(&format!("\u{feff}{}", JOB.replace('\n', "\r\n")), USUAL), "");
    }

    #[test]
    fn each_mistake_is_named() {
        for (from, to, expected) in [
            ("{id: begin,", "{id: begin, continue-on-error: true,", "a refusal would not stop"),
            (
                "      - {name: Publish, uses: other/publish@v1, with: {folder: release-files}}\n",
                "",
                "No step lies between `begin`",
            ),
            ("name: Publish,", "name: Publish, if: always(),", "even after a refusal"),
            ("name: Publish,", "name: Publish, continue-on-error: true,", "hides its failure"),
            ("name: Publish,", "name: Publish, if: github.ref == 'refs/heads/main',", "a condition of its own"),
            ("name: Publish,", "name: Publish, if: false,", "a condition of its own"),
            ("other/publish@v1", "actions/checkout@v6", "Move it before `begin`"),
            ("${{ job.status }}", "success", "not told whether `Publish` passed"),
            ("        if: always()\n", "", "whenever a deploy has begun"),
            ("{KEY: b}", "{}", "the variable `KEY`"),
            ("{KEY: c}", "{}", "the variable `KEY`"),
            ("{step: begin}", "{step: begin, app-id: 7}", "the input `app-id`"),
            ("step: 'finish'", "step: other", "no second `finish`"),
            ("steps.again.outcome", "job.status", "stays `failure`"),
            ("${{ steps.again.outcome }}", "success", "not told whether `again` passed"),
            ("if: failure() && ", "if: ", "must run in a rollback"),
            ("if: always() && ", "if: ", "must follow every rollback"),
            ("publish release-files", "'publish ${{ steps.begin.outputs.commit }}'", "the release that failed"),
            ("publish release-files", "publish release-files $GITHUB_SHA", "the release that failed"),
            ("publish release-files", "'publish release-files ${{ github.ref }}'", "reads `github.ref`"),
            ("publish release-files", "publish release-files $GITHUB_REF_NAME", "reads `GITHUB_REF_NAME`"),
            ("publish release-files", "'publish release-files ${GITHUB_REF##*/}'", "reads `GITHUB_REF`"),
            ("publish release-files", "publish dist", "No repeated step is given"),
            ("folder: release-files", "folder: dist", "is given the approved release"),
            ("{folder:", "{tag: '${{ github.sha }}', folder:", "need not be the release's commit"),
            ("begin, uses: ./ours", "begin, uses: ./ours/host", "the same `uses`"),
        ] {
            assert!(JOB.contains(from), "{from}");
            let found = faults(&JOB.replace(from, to), USUAL);
            assert!(found.contains(expected), "{to}: {found}");
        }
    }

    #[test]
    fn a_command_that_is_given_the_files_must_not_name_the_builds_folder_in_their_place() {
        let with_command = |run: &str| {
            let step = format!("env: {{FILES: '${{{{ steps.begin.outputs.files }}}}'}}, run: '{run}'");
            faults(&JOB.replace("uses: other/publish@v1, with: {folder: release-files}", &step), USUAL)
        };
        for wrong in ["rsync -a dist/ host:/site", "publish \"./dist\"", "publish --dir=dist/"] {
            assert!(with_command(wrong).contains("Write `$FILES` in place of `dist`"), "{wrong}");
        }
        for right in [
            "rsync -a $FILES/ host:dist",
            "cp -R ${FILES} dist && publish dist",
            "publish",
            "publish s3://dist",
            "npm run dist",
            "echo dist/",
        ] {
            assert_eq!(with_command(right), "", "{right}");
        }
    }

    #[test]
    fn an_action_that_can_pass_and_change_nothing_needs_a_probe() {
        let pages = JOB.replace("other/publish@v1", "actions/deploy-pages@v4");
        assert!(faults(&pages, USUAL).contains("can pass and change nothing"));
        assert_eq!(faults(&pages, Demands { is_recognised: true, ..USUAL }), "");
    }

    #[test]
    fn steps_that_some_releases_leave_out_must_ask_whether_a_deploy_has_begun() {
        let demands = Demands { may_be_left_out: true, ..USUAL };
        assert_eq!(faults(JOB, demands).lines().count(), 2);
        let guard = "steps.begin.outputs.outcome == 'deploying'";
        let guarded = JOB.replace("name: Publish,", &format!("name: Publish, if: {guard},"));
        assert_eq!(faults(&guarded.replace("if: always()\n", &format!("if: always() && {guard}\n")), demands), "");
    }
}
