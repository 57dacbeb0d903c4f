//! Recognises test files by their paths, and counts the tests in them.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::files::file_name;
use super::windows::Window;

const FOLDERS: &[&str] = &["test", "tests", "spec", "__tests__", "e2e"];
const NAME_PARTS: &[&str] = &["_test.", "_tests.", ".test.", ".spec.", "_spec.", "Test.", "Tests."];

/// How surely a path is a test file, from least to most. A name outranks a folder, since most runners go by the name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TestLikeness {
    NotATest,
    InTestFolder,
    NamedAsTest,
}

pub(super) fn test_likeness(path: &[u8]) -> TestLikeness {
    let name = file_name(path);
    if name.starts_with(b"test_") || NAME_PARTS.iter().any(|part| name.contains_str(part)) {
        TestLikeness::NamedAsTest
    } else if path.split_str("/").any(|part| FOLDERS.iter().any(|folder| part == folder.as_bytes())) {
        TestLikeness::InTestFolder
    } else {
        TestLikeness::NotATest
    }
}

pub(super) fn is_test_file(path: &[u8]) -> bool {
    test_likeness(path) != TestLikeness::NotATest
}

/// Says whether a file's tests are worth counting. Any Rust file is, because Rust keeps unit tests beside the code.
pub(super) fn may_hold_tests(path: &[u8]) -> bool {
    path.ends_with(b".rs") || is_test_file(path)
}

/// Counts the lines of a window that start a test in Rust, Python, Go, Java, JavaScript or Ruby.
pub(super) fn count_tests(window: &Window) -> usize {
    #[expect(clippy::expect_used, reason = "the pattern is a constant, and the rule's tests compile it")]
    static TEST: LazyLock<Regex> = LazyLock::new(|| {
        let starts = r#"#\[(\w+::)?test\b|(async )?def test|func Test|@Test\b|(it|test)(\.each)?( ?\(| ["'])"#;
        Regex::new(&format!(r"(?m-u)^[ \t]*({starts})")).expect("valid")
    });
    TEST.find_iter(window.bytes).filter(|found| (window.from..window.until).contains(&found.start())).count()
}
