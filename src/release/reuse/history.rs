//! The plan job's search of the ledger for gate results that it can reuse.

use std::cmp::Reverse;
use std::sync::Arc;

use async_trait::async_trait;
use futures::future::join_all;
use jiff::Timestamp;
use tokio::sync::OnceCell;

use super::inputs::Tested;
use super::offer;
use crate::config::same_name;
use crate::evidence::{BuildResult, EntryRef, GateInputs, GateResult, Receipt, Result};
use crate::ledger::{ListedReceipt, View};
use crate::release::live::Archive;
use crate::stages::checks::GateHistory;
use crate::step::Runner;

/// Each receipt costs a request, so only this many of the likeliest are read.
const MAX_RECEIPTS: usize = 6;

/// The results in the receipts that are likely to have tested what this plan tests.
pub struct LedgerHistory {
    tested: Tested,
    runner: Runner,
    archive: Arc<Archive>,
    view: View,
    /// The pull request whose work the plan releases, whether that is open or has just been merged.
    pull_request: Option<u64>,
    /// False if every gate must run. Their inputs are still recorded, for later plans.
    may_reuse: bool,
    receipts: OnceCell<Vec<(EntryRef, Receipt)>>,
}

impl LedgerHistory {
    pub fn new(
        tested: Tested,
        runner: &Runner,
        archive: &Arc<Archive>,
        view: &View,
        merged_pull_request: Option<u64>,
        may_reuse: bool,
    ) -> Self {
        Self {
            pull_request: tested.subject.pull_request.or(merged_pull_request),
            tested,
            runner: runner.clone(),
            archive: archive.clone(),
            view: view.clone(),
            may_reuse,
            receipts: OnceCell::new(),
        }
    }

    /// Reads the likeliest receipts. One that cannot be read is left out, which only means that its gates run.
    async fn read_receipts(&self) -> Vec<(EntryRef, Receipt)> {
        let now = Timestamp::now();
        let recent = self.view.listed_receipts().filter(|listed| now.duration_since(listed.time) <= offer::MAX_AGE);
        let mut ranked =
            Vec::from_iter(recent.filter_map(|listed| Some((self.rank(&listed)?, Reverse(listed.sequence)))));
        ranked.sort_unstable();
        let sequences = indexmap::IndexSet::<u64>::from_iter(ranked.into_iter().map(|(_, Reverse(sequence))| sequence));
        let reads = sequences.into_iter().take(MAX_RECEIPTS).map(|it| self.archive.receipt_numbered(&self.view, it));
        let read = join_all(Vec::from_iter(reads)).await;
        read.into_iter().filter_map(|receipt| self.or_run_gates(receipt).flatten()).collect()
    }

    /// Says how likely a receipt is to have the same inputs, where a lower number is likelier. None is unlikely.
    fn rank(&self, listed: &ListedReceipt) -> Option<u8> {
        let subject = &self.tested.subject;
        let target = self.tested.rules.config.environment(&subject.environment);
        let required = target.and_then(|(_, target)| target.requires.as_ref());
        if *listed.commit == subject.commit {
            Some(0)
        } else if listed.is_released && listed.pull_request.is_some() && listed.pull_request == self.pull_request {
            Some(1)
        } else if listed.is_live && required.is_some_and(|first| same_name(&first.environment, listed.environment)) {
            Some(2)
        } else if listed.is_live && same_name(&subject.environment, listed.environment) {
            Some(3)
        } else {
            None
        }
    }

    /// Turns a failure into a line of the log, since running a gate is always a safe answer.
    fn or_run_gates<T>(&self, result: Result<T>) -> Option<T> {
        let console = self.runner.console();
        result.inspect_err(|failure| console.say(&format!("A gate's result is not reused: {}", failure.message))).ok()
    }
}

#[async_trait]
impl GateHistory for LedgerHistory {
    async fn inputs(&self, gate: &str, builds: &[BuildResult]) -> Option<GateInputs> {
        let run = self.tested.rules.config.gates.get(gate)?.reusable_run()?;
        let files = self.or_run_gates(self.tested.files().await)?;
        for image in run.images() {
            // The gate itself reports an image that cannot be had.
            self.runner.pin_image(image).await.ok()?;
        }
        let given = self.tested.hash(files, gate, &self.runner.pins(), builds)?;
        Some(GateInputs { given, runner: self.runner.contribution_to(&run.step) })
    }

    async fn earlier_result(&self, gate: &str, builds: &[BuildResult]) -> Option<GateResult> {
        self.tested.rules.config.gates.get(gate)?.reusable_run().filter(|_| self.may_reuse)?;
        let receipts = self.receipts.get_or_init(|| self.read_receipts()).await;
        let now = Timestamp::now();
        let offers = receipts.iter().filter_map(|(entry, it)| offer::result_for(&self.tested, gate, entry, it, now));
        let offers = Vec::from_iter(offers);
        if offers.is_empty() {
            return None;
        }
        let inputs = self.inputs(gate, builds).await?;
        offers.into_iter().find(|offered| offered.inputs.as_ref() == Some(&inputs))
    }
}
