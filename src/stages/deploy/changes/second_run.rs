//! The release job's runs of the `changes` steps. They happen under the lock, and hand their files to the deploy steps.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

use super::first_run::changes_failure;
use super::inputs::{steps_to_run, values_for};
use super::output;
use crate::config::ChangesStep;
use crate::evidence::{ChangesCheck, ChangesResult, Failure, OrFail, Reason, Result, StepRecord, cancelled};
use crate::stages::deploy::limit::Limit;
use crate::stages::deploy::rollout::Rollout;
use crate::step::{ChangesRun, MAX_CHANGES_BYTES, SecretNames};
use crate::support::sha256_hex;

/// The job's log gets this many lines of a difference.
const MAX_DIFFERENCE_LINES: usize = 2000;

/// The plan's results of the `changes` steps. Without them, a release that has such steps is refused.
#[derive(Default)]
pub(in crate::stages::deploy) struct ApprovedChanges(Vec<ChangesResult>);

/// What a step that passed has printed, and a tar of the folder that it left.
struct Passed {
    text: String,
    files: TempPath,
}

impl ApprovedChanges {
    /// Refuses results that leave a step out, or that showed the reviewer something else than the handover holds.
    pub(in crate::stages::deploy) fn checked(results: &[ChangesResult], rollout: &Rollout) -> Result<Self> {
        let approved = Self(results.to_vec());
        let steps = steps_to_run(&rollout.target, rollout.candidate.goes_back);
        if steps.len() != results.len() {
            return Err(mismatch());
        }
        for (index, changes) in steps.into_iter().enumerate() {
            approved.text(index, changes, &rollout.candidate.handover)?;
        }
        Ok(approved)
    }

    /// Runs each step again and adds it to `checks`. The error says why nothing may be deployed.
    pub(in crate::stages::deploy) async fn confirm(
        &self,
        rollout: &Rollout,
        limit: &Limit,
        checks: &mut Vec<ChangesCheck>,
    ) -> Result<()> {
        let console = rollout.runner.console();
        for (index, changes) in steps_to_run(&rollout.target, rollout.candidate.goes_back).into_iter().enumerate() {
            let approved = self.text(index, changes, &rollout.candidate.handover)?;
            let (mut step, passed) = run(rollout, changes, limit).await.map_err(as_refusal)?;
            let last_lines = step.tail.take();
            let Some(Passed { text, files }) = passed else {
                let failure = changes_failure(&step).unwrap_or_else(cancelled);
                checks.push(ChangesCheck { step, sha256: None, difference: None, last_lines });
                return Err(failure);
            };
            // This job knows more secrets than the plan job did, and has hidden them in its own run's output.
            let difference = output::difference(changes, &console.masked(&approved), &text)?;
            let check = ChangesCheck { step, sha256: Some(sha256_hex(&text)), difference, last_lines };
            let refusal = check.difference.as_deref().map(|difference| {
                let lines = Vec::from_iter(difference.lines().take(MAX_DIFFERENCE_LINES));
                console.say(&format!("{}: its output is not the approved one\n{}", changes.name, lines.join("\n")));
                differs(changes, difference)
            });
            checks.push(check);
            if let Some(refusal) = refusal {
                return Err(refusal);
            }
            console.say(&format!("{}: its output is the approved one", changes.name));
            rollout.session.add_files(files, &changes.step).await.map_err(as_refusal)?;
        }
        Ok(())
    }

    /// Reads the approved output of the step at `index`, and holds what the plan says of it against that.
    fn text(&self, index: usize, changes: &ChangesStep, handover: &Path) -> Result<String> {
        let result = self.0.get(index).filter(|result| result.step.name == changes.name).ok_or_else(mismatch)?;
        let mut text = String::new();
        let file = File::open(handover.join(output::file_name(index))).map_err(|_| mismatch())?;
        file.take(MAX_CHANGES_BYTES as u64).read_to_string(&mut text).map_err(|_| mismatch())?;
        if result.output != Some(output::describe(index, changes, &text)?) {
            return Err(mismatch());
        }
        Ok(text)
    }
}

/// Runs an earlier release's steps for the files that they leave, and returns a sentence for each that did not pass.
///
/// Such a step does not stop the rollback, since the deploy steps may not need its files.
pub(in crate::stages::deploy) async fn run_for_rollback(
    earlier: &Rollout,
    limit: &Limit,
    records: &mut Vec<StepRecord>,
) -> Vec<String> {
    let mut notes = Vec::new();
    for changes in steps_to_run(&earlier.target, true) {
        let running = async {
            let (record, passed) = run(earlier, changes, limit).await?;
            let failure = changes_failure(&record);
            records.push(record);
            match passed {
                Some(Passed { files, .. }) => earlier.session.add_files(files, &changes.step).await,
                None => Err(failure.unwrap_or_else(cancelled)),
            }
        };
        if let Err(failure) = running.await {
            earlier.runner.console().say(&format!("rollback: {failure}"));
            notes.push(format!("`{}` did not pass, so the rollback went on without its files.", changes.name));
        }
    }
    notes
}

async fn run(rollout: &Rollout, changes: &ChangesStep, limit: &Limit) -> Result<(StepRecord, Option<Passed>)> {
    let kept =
        NamedTempFile::new_in(rollout.runner.scratch()).or_fail(Reason::IoFailed, "cannot make a scratch file")?;
    let files = kept.into_temp_path();
    let run = ChangesRun {
        changes,
        values: &values_for(&rollout.target, &changes.step, &rollout.values),
        files: &rollout.tars.as_ref().ok_or_else(mismatch)?.for_step(&changes.step),
        logs: rollout.session.logs(),
        keep_files_in: Some(&files),
        secrets: &SecretNames::default(),
    };
    // The step watches for a cancel itself, and then still leaves a record.
    let ran = tokio::time::timeout_at(limit.deadline.into(), rollout.runner.run_changes(run)).await;
    let out_of_time = |_| Reason::ChangesFailed.because(format!("The deploy's time was up during `{}`.", changes.name));
    let (record, text) = ran.map_err(out_of_time)??;
    Ok((record, text.map(|text| Passed { text, files })))
}

/// Words a fault of the machine as a refusal, since no deploy step has started.
fn as_refusal(failure: Failure) -> Failure {
    match failure.reason {
        Reason::Cancelled | Reason::ChangesFailed => failure,
        _ => Reason::ChangesFailed.because(format!("The `changes` steps could not run again: {failure}")),
    }
}

/// Returns the refusal. It quotes none of the output, because the ledger keeps its message for good.
fn differs(changes: &ChangesStep, difference: &str) -> Failure {
    let has_masked_line = difference.lines().any(|line| line.starts_with(['+', '-']) && line.contains("***"));
    let masking = if has_masked_line {
        " A line that differs has `***` in it, so check too that both jobs are given the same value for that secret."
    } else {
        ""
    };
    Reason::ChangesDiffer.because(format!(
        "The `changes` step `{}` no longer prints what was approved, so nothing was deployed. Usually the target has \
         changed since the plan was made; a new plan shows what a deploy would do now. If only a line such as a time \
         varies, add it to the step's `ignore_lines`.{masking}",
        changes.name
    ))
}

fn mismatch() -> Failure {
    Reason::PlanMismatch.because(
        "The output of a `changes` step is missing from the plan, or differs from the file that the plan job left. \
         Re-run all jobs to make a new plan and get a new review.",
    )
}
