//! `changes` steps, which are isolated like a build and whose standard output is kept.
//!
//! Both jobs run them in this one way, so that their surroundings give them no cause to print different things.

use std::collections::BTreeMap;
use std::path::Path;

use super::archive::Files;
use super::cache_store::CacheSource;
use super::exit::{EarlyEnd, Exit};
use super::isolated::{Collect, Isolated, IsolatedRun};
use super::output::{Console, Logs, without_foreign_secrets};
use super::runner::Runner;
use super::variables::{Values, read_secret};
use crate::config::{ChangesStep, Need};
use crate::evidence::{Result, StepRecord};

/// The most that a `changes` step may print.
pub const MAX_CHANGES_BYTES: usize = 4 << 20;
const MAX_LINES: usize = 100_000;

/// A `changes` step to run, with everything that it is given.
pub struct ChangesRun<'a> {
    pub changes: &'a ChangesStep,
    pub values: &'a Values,
    pub files: &'a Files,
    pub logs: &'a Logs,
    /// Where to write a tar of the working folder if the step passes, for [`super::Session::add_files`].
    pub keep_files_in: Option<&'a Path>,
    pub secrets: &'a SecretNames<'a>,
}

/// The secrets that the plan job may have, by whether the release job masks them too.
#[derive(Default)]
pub struct SecretNames<'a> {
    pub of_both_jobs: Vec<&'a str>,
    /// A step fails if it prints one of these. The release job would show it, and find that its line differs.
    pub of_plan_job: Vec<&'a str>,
}

impl SecretNames<'_> {
    /// Masks each of them that is set. A missing one is reported by the step that names it.
    pub fn mask(&self, console: &Console) {
        for name in self.of_both_jobs.iter().chain(&self.of_plan_job) {
            let _ = read_secret(console, name);
        }
    }

    /// Refuses output in which a secret of the plan job hides more than those of both jobs do.
    fn check_output(&self, printed: &[u8]) -> Result<(), EarlyEnd> {
        if self.of_plan_job.is_empty() {
            return Ok(());
        }
        let (console, printed) = (Console::actions(), String::from_utf8_lossy(printed));
        for name in &self.of_both_jobs {
            let _ = read_secret(&console, name);
        }
        let in_release_job = console.plain(&printed);
        for name in &self.of_plan_job {
            if read_secret(&console, name).is_ok() && console.plain(&printed) != in_release_job {
                return Err(EarlyEnd::Failed(format!(
                    "its output holds the secret {name}, which the release job would not mask. Keep that out of the \
                     output, or add {name} to this step's `secrets` and pass it to both jobs"
                )));
            }
        }
        Ok(())
    }
}

impl Runner {
    /// Runs the step, and returns its masked output if it passed. This fails only if the machine is to blame.
    pub async fn run_changes(&self, run: ChangesRun<'_>) -> Result<(StepRecord, Option<String>)> {
        let ChangesRun { changes, values, files, logs, keep_files_in, secrets } = run;
        let step = &changes.step;
        let job = Isolated {
            id: &Need::Build(changes.name.clone()),
            step,
            values,
            files,
            logs,
            cache: &[],
            cache_source: &CacheSource::Newest,
            services: &BTreeMap::new(),
            skip_exit_codes: &changes.ok_exit_codes,
            collect: Collect::Changes { keep_files_in },
        };
        let record = StepRecord { image: step.image.clone(), ..StepRecord::not_run(&changes.name, step.argv.to_vec()) };
        let mut execution = self.begin(logs, record, step.timeout_seconds, false);
        execution.transcript.hides_foreign_secrets = true;
        let mut isolated = IsolatedRun::new(self, &job);
        let mut passed = None;
        let cut_off = execution.cut_off();
        let work = async {
            let (exit, _) = isolated.carry_out(&mut execution).await?;
            if !job.has_passed(exit) {
                return Ok(exit);
            }
            let printed = execution.transcript.captured.take().unwrap_or_default().stdout;
            let text = as_text(&printed, self.console())?;
            secrets.check_output(&printed)?;
            passed = Some((exit, text));
            Ok(Exit::Code(0))
        };
        let ended = tokio::select! { biased; stop = cut_off => Err(stop), ended = work => ended };
        isolated.close(&mut execution).await;
        let (mut record, fault) = execution.finish(ended, &[]);
        if let Some(fault) = fault {
            return Err(fault);
        }
        let Some((exit, output)) = passed else { return Ok((record, None)) };
        record.exit_code = Some(exit.as_shell_code().into());
        Ok((record, Some(output)))
    }
}

/// Returns output as masked text without colours. A byte that is not UTF-8 becomes an escape, so that two such bytes
/// still differ.
fn as_text(printed: &[u8], console: &Console) -> Result<String, EarlyEnd> {
    refuse_too_long(printed)?;
    let mut text = String::with_capacity(printed.len());
    for chunk in printed.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    let text = without_foreign_secrets(&console.plain(&text));
    refuse_too_long(text.as_bytes())?;
    Ok(text)
}

fn refuse_too_long(output: &[u8]) -> Result<(), EarlyEnd> {
    let has_too_many = |line_end: u8| memchr::memchr_iter(line_end, output).count() > MAX_LINES;
    if output.len() > MAX_CHANGES_BYTES || has_too_many(b'\n') || has_too_many(b'\r') {
        return Err(EarlyEnd::Failed(format!(
            "it printed more than {} MiB or {MAX_LINES} lines, which nobody can review; have it print a summary",
            MAX_CHANGES_BYTES >> 20
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(printed: &[u8]) -> Option<String> {
        let console = Console::actions();
        console.mask("hunter-two");
        as_text(printed, &console).ok()
    }

    #[test]
    fn output_loses_its_colours_and_secrets_and_keeps_its_stray_bytes() {
        let printed = b"\x1b[32m+ key = hunter\x1b[0m-two\r\ncaf\xe9 \xc3\xa9\n";
        assert_eq!(text(printed).unwrap(), "+ key = ***\ncaf\\xe9 \u{e9}\n");
    }

    #[test]
    fn output_past_a_limit_is_refused_and_not_cut() {
        assert!(text(&b"\r\n".repeat(MAX_LINES)).is_some());
        assert_eq!(text(&b"\n".repeat(MAX_LINES + 1)), None);
        assert_eq!(text(&b"x".repeat(MAX_CHANGES_BYTES + 1)), None);
    }
}
