//! Finds a test file that is gone, or a file with fewer tests than before.

use crate::evidence::{ChangeKind, FileChange, Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};
use crate::stages::policy::test_files::{is_test_file, may_hold_tests, test_likeness};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "tests_deleted",
    verdict: Verdict::Review,
    remedy: "Check that the tests were moved or are obsolete, and were not removed to make a gate pass.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let hit = |file: &'a FileChange| {
        let old_path = file.old_path.as_ref().unwrap_or(&file.path);
        let tests_in = |blob: &str| input.contents.of(blob).map_or(0, |summary| summary.tests);
        let (before, after) = (tests_in(&file.old_blob), tests_in(&file.blob));
        match file.status {
            ChangeKind::Deleted if is_test_file(&old_path.0) => Some(Hit::on_file(file, "A test file was deleted")),
            ChangeKind::Renamed if test_likeness(&file.path.0) < test_likeness(&old_path.0) => {
                Some(Hit::on_path(file, old_path, "A test file was renamed, and a test runner may no longer find it"))
            }
            _ if after < before && may_hold_tests(&file.path.0) => {
                Some(Hit::on_file(file, format!("The number of tests fell from {before} to {after}")))
            }
            _ => None,
        }
    };
    Ok(input.files().filter_map(hit).collect())
}
