//! What the sequences did, as stories for the ones that failed and as counts for them all.

use std::collections::BTreeMap;
use std::fmt;

use crate::story::Report;

/// One job, or one act of a person.
pub struct Operation {
    /// Such as `open`, `approve late`, `plan` or `release, killed`.
    pub name: &'static str,
    /// What a job's run is for, such as `promotion`. A person's act has none.
    pub purpose: Option<&'static str>,
    /// A job's `outcome` output, or `killed`. It is empty for most acts.
    pub outcome: String,
    /// A job's `reason` output.
    pub reason: String,
    detail: String,
}

impl Operation {
    pub(super) fn act(name: &'static str, detail: String) -> Self {
        Self { name, purpose: None, outcome: String::new(), reason: String::new(), detail }
    }

    pub(super) fn job(name: &'static str, purpose: &'static str, detail: String, report: &Report) -> Self {
        let outcome = if report.exit.is_none() { "killed" } else { report.output("outcome") };
        let reason = report.output("reason").to_owned();
        Self { name, purpose: Some(purpose), outcome: outcome.to_owned(), reason, detail }
    }

    pub(super) fn ending(self, outcome: &str) -> Self {
        Self { outcome: outcome.to_owned(), ..self }
    }

    fn title(&self) -> String {
        self.purpose.map_or_else(|| self.name.to_owned(), |purpose| format!("{} ({purpose})", self.name))
    }

    fn result(&self) -> String {
        format!("{} {}", self.outcome, self.reason).trim().to_owned()
    }
}

/// One sequence, as far as it got.
pub(super) struct Story {
    pub seed: u64,
    /// The configuration that it began with.
    pub beginning: String,
    pub operations: Vec<Operation>,
    /// The invariant that its last operation broke, and that job's log.
    pub failure: Option<String>,
}

impl fmt::Display for Story {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "Seed {} begins with {}: run 1", self.seed, self.beginning)?;
        for (number, operation) in (1..).zip(&self.operations) {
            let line = format!("{number:>4} {:<36}{}", operation.title(), operation.detail.trim_end());
            let result = operation.result();
            if result.is_empty() { writeln!(out, "{line}")? } else { writeln!(out, "{line} -> {result}")? }
        }
        Ok(())
    }
}

/// Every sequence of one test. It displays as the failures, then the counts by operation and outcome.
pub struct Results(pub(super) Vec<Story>);

impl Results {
    pub fn all_passed(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(|story| story.failure.is_none())
    }

    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.0.iter().flat_map(|story| &story.operations)
    }

    fn write_counts(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut counts = BTreeMap::<String, BTreeMap<String, usize>>::new();
        // A `record` job mostly repeats an outcome that is counted already, so its row is kept short.
        for operation in self.operations() {
            let is_record = operation.name == "record";
            let title = if is_record { operation.name.to_owned() } else { operation.title() };
            let result = if is_record { operation.outcome.clone() } else { operation.result() };
            *counts.entry(title).or_default().entry(result).or_default() += 1;
        }
        for (title, results) in counts {
            let named = results.iter().filter(|(result, _)| !result.is_empty());
            let named: Vec<_> = named.map(|(result, count)| format!("{count} {result}")).collect();
            let row = format!("{title:<36}{:>6}  {}", results.values().sum::<usize>(), named.join(", "));
            writeln!(out, "{}", row.trim_end())?;
        }
        Ok(())
    }
}

impl fmt::Display for Results {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for story in &self.0 {
            let Some(failure) = &story.failure else { continue };
            // A panic of the harness leaves its operation out of the story, so the replay asks for one more.
            let (seed, length) = (story.seed, (story.operations.len() + 1).min(super::SEQUENCE_LENGTH));
            writeln!(out, "{story}FAILED seed {seed} after {} operations: {failure}", story.operations.len())?;
            writeln!(out, "Replay it with `evals sequences --seed {seed} --operations {length}`.\n")?;
        }
        self.write_counts(out)?;

        let jobs: Vec<_> = self.operations().filter(|operation| operation.purpose.is_some()).collect();
        let deciding: Vec<_> = jobs.iter().filter(|job| job.name != "record").collect();
        let refusals = deciding.iter().filter(|job| ["refused", "blocked"].contains(&job.outcome.as_str())).count();
        let failed = self.0.iter().filter(|story| story.failure.is_some()).count();
        let share = 100 * refusals / deciding.len().max(1);
        writeln!(out, "\n{refusals} of {} plan and release jobs were refused or blocked ({share}%).", deciding.len())?;
        let (operations, sequences) = (self.operations().count(), self.0.len());
        write!(out, "{operations} operations, {} of them jobs, in {sequences} sequences; {failed} failed.", jobs.len())
    }
}
