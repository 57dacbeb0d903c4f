//! The ledger as an auditor finds it: files on a branch, and the product's own offline commands.

use std::process::Output;

use serde_json::Value;

use super::{LEDGER_BRANCH, World};
use crate::github::Files;

impl World {
    /// The files of the ledger's default branch; none if there is no such branch.
    pub fn ledger_files(&self) -> Files {
        let tip = self.branch(LEDGER_BRANCH);
        tip.map(|tip| self.github().files(&tip).expect("the ledger is read")).unwrap_or_default()
    }

    /// Runs `release-sentinel ledger ARGS` in a fresh clone.
    pub fn ledger(&self, args: &[&str]) -> Output {
        self.command(&self.clone_repository()).arg("ledger").args(args).output().expect("the binary starts")
    }

    /// What `ledger log --json` prints.
    #[track_caller]
    pub fn receipts(&self) -> Vec<Value> {
        if self.branch(LEDGER_BRANCH).is_none() {
            return Vec::new();
        }
        let output = self.ledger(&["log", "--json"]);
        assert!(output.status.success(), "ledger log failed: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<_, _>>().expect("JSON lines")
    }

    /// `ledger verify` accepts the ledger, if there is one.
    #[track_caller]
    pub fn assert_ledger_verifies(&self) {
        if self.branch(LEDGER_BRANCH).is_some() {
            let Output { status, stdout, stderr } = self.ledger(&["verify"]);
            assert!(status.success(), "ledger verify failed: {}", String::from_utf8_lossy(&[stdout, stderr].concat()));
        }
    }
}
