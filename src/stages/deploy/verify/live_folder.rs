//! Judges the folder of a `directory` step long after its release, when later deploys may have written to it too.

use std::ops::RangeInclusive;
use std::sync::Arc;

use jiff::Timestamp;

use super::current::FolderComparison;
use super::integrity::directory_verdict;
use crate::evidence::ProbeStatus;
use crate::stages::deploy::tree::Tree;

/// When later deploys ran on a target. Their shared steps and rollbacks may write code into a live folder.
#[derive(Default)]
pub struct LaterDeploys {
    pub periods: Vec<RangeInclusive<Timestamp>>,
    /// Set if the search gave up. Deploys that began before this moment may then be missing.
    pub unknown_before: Option<Timestamp>,
}

/// A live folder that has been compared with its release.
pub struct LiveFolder {
    pub(super) path: String,
    pub(super) approved: Arc<Tree>,
    pub(super) compared: FolderComparison,
}

impl LiveFolder {
    /// Returns the date of the oldest file that only a later deploy can explain, if there is one.
    pub fn earliest_late_write(&self) -> Option<Timestamp> {
        self.compared.late_files.iter().map(|file| file.written_at).min()
    }

    /// Gives the result, with the words for it. Code that was written while no deploy ran is drift.
    pub fn verdict(self, deploys: &LaterDeploys) -> (ProbeStatus, String) {
        let Self { path, approved, mut compared } = self;
        let mut undecided = None;
        for file in std::mem::take(&mut compared.late_files) {
            if deploys.periods.iter().any(|period| period.contains(&file.written_at)) {
                continue;
            }
            if deploys.unknown_before.is_some_and(|limit| file.written_at < limit) {
                undecided = Some(file.path);
            } else {
                compared.faults.push((file.path, "was added or edited while no deploy ran".into()));
            }
        }
        compared.faults.sort();
        match (directory_verdict(&path, &approved, &compared), undecided) {
            (Err(words), _) => (ProbeStatus::Drifted, words),
            (Ok(words), None) => (ProbeStatus::Passed, words),
            (Ok(_), Some(file)) => (
                ProbeStatus::Unreachable,
                format!(
                    "{file:?} was added to {path}/current after the release, and too many ledger entries have followed to \
                     tell whether a deploy wrote it. Release the component again, which makes a clean folder"
                ),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::planted::LateFile;
    use super::*;

    #[test]
    fn a_late_file_passes_only_if_a_known_deploy_was_running() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let deploys = LaterDeploys { periods: vec![at(50)..=at(60), at(20)..=at(30)], unknown_before: Some(at(20)) };
        let status = |seconds: &[i64]| {
            let late_files = seconds.iter().map(|second| LateFile { path: "a.php".into(), written_at: at(*second) });
            let compared = FolderComparison { late_files: late_files.collect(), ..Default::default() };
            LiveFolder { path: "/srv".into(), approved: Arc::default(), compared }.verdict(&deploys).0
        };
        assert_eq!(status(&[20, 30, 55]), ProbeStatus::Passed);
        assert_eq!(status(&[10, 55]), ProbeStatus::Unreachable);
        assert_eq!(status(&[10, 40]), ProbeStatus::Drifted);
        assert_eq!(status(&[61]), ProbeStatus::Drifted);
    }
}
