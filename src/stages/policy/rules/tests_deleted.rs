//! A test file that is gone, or a file with fewer tests than before.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::evidence::{ChangeKind, FileChange, Result, Verdict};
use crate::stages::policy::windows::Window;
use crate::stages::policy::{Case, Hit, Rule, file_name};

pub(super) const RULE: Rule = Rule {
    id: "tests_deleted",
    verdict: Verdict::Review,
    remedy: "Check that the tests were moved or are obsolete, and were not removed to make a gate pass.",
    check,
};

const FOLDERS: &[&str] = &["test", "tests", "spec", "__tests__", "e2e"];
const NAME_PARTS: &[&str] = &["_test.", "_tests.", ".test.", ".spec.", "_spec.", "Test.", "Tests."];

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    let hit = |file: &'a FileChange| {
        let old_path = file.old_path.as_ref().unwrap_or(&file.path);
        let tests_in = |blob: &str| case.contents.of(blob).map_or(0, |facts| facts.tests);
        let (before, after) = (tests_in(&file.old_blob), tests_in(&file.blob));
        match file.status {
            ChangeKind::Deleted if is_test_file(&old_path.0) => Some(Hit::on(file, "A test file was deleted")),
            ChangeKind::Renamed if standing(&file.path.0) < standing(&old_path.0) => {
                Some(Hit::on_path(file, old_path, "A test file was moved to a name that is not a test's"))
            }
            _ if after < before && may_hold_tests(&file.path.0) => {
                Some(Hit::on(file, format!("The number of tests fell from {before} to {after}")))
            }
            _ => None,
        }
    };
    Ok(case.files().filter_map(hit).collect())
}

fn is_test_file(path: &[u8]) -> bool {
    standing(path) != (false, false)
}

/// Whether it has a test's name, and else whether it is in a folder of tests. Most runners go by the name.
fn standing(path: &[u8]) -> (bool, bool) {
    let name = file_name(path);
    let named = name.starts_with(b"test_") || NAME_PARTS.iter().any(|part| name.contains_str(part));
    (named, !named && path.split_str("/").any(|part| FOLDERS.iter().any(|folder| part == folder.as_bytes())))
}

/// Rust keeps unit tests beside the code.
pub(in crate::stages::policy) fn may_hold_tests(path: &[u8]) -> bool {
    path.ends_with(b".rs") || is_test_file(path)
}

pub(in crate::stages::policy) fn count_tests(window: &Window) -> usize {
    #[expect(clippy::expect_used, reason = "the pattern is a constant, and the rule's tests compile it")]
    static TEST: LazyLock<Regex> = LazyLock::new(|| {
        let starts = r#"#\[(\w+::)?test\b|(async )?def test|func Test|@Test\b|(it|test)(\.each)?( ?\(| ["'])"#;
        Regex::new(&format!(r"(?m-u)^[ \t]*({starts})")).expect("valid")
    });
    TEST.find_iter(window.bytes).filter(|found| (window.from..window.until).contains(&found.start())).count()
}
