//! Reads test counts and the first failures from a gate's JUnit XML. They are only shown: its exit code decides.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use roxmltree::{Document, Node, ParsingOptions};

use crate::evidence::{TestFailure, TestReport};
use crate::step::Console;

/// The limit on all of one gate's reports together.
const MAX_MIB: u64 = 16;
const MAX_NODES: u32 = 500_000;
const MAX_DEPTH: usize = 64;
const FAILURES_KEPT: usize = 5;
const NAME_LETTERS: usize = 200;
const MESSAGE_LETTERS: usize = 500;

/// Adds up the reports in `tar`. There is no result if any cannot be read, since partial counts would mislead.
pub(super) fn read(tar: &Path, gate: &str, console: &Console) -> io::Result<Option<TestReport>> {
    let mut report = None;
    let mut bytes = 0;
    for entry in tar::Archive::new(BufReader::new(File::open(tar)?)).entries()? {
        let mut entry = entry?;
        bytes += entry.size();
        let added = if bytes > MAX_MIB << 20 {
            Err(format!("the reports hold more than {MAX_MIB} MiB"))
        } else {
            let mut xml = Vec::new();
            entry.read_to_end(&mut xml)?;
            add(&mut report, &as_legal_xml(&xml), console)
        };
        if let Err(why) = added {
            console.say(&format!("{gate}: no test counts, because {:?} cannot be read: {why}", entry.path()?));
            return Ok(None);
        }
    }
    if report.is_none() && bytes > 0 {
        console.say(&format!("{gate}: no test counts, because no file that `junit` matches is JUnit XML"));
    }
    Ok(report)
}

/// Decodes a report, drops its colour codes, and replaces the other control characters, which XML forbids.
fn as_legal_xml(bytes: &[u8]) -> String {
    // Runners write the escape character raw, as a reference, as `#x1B` (pytest), `&amp#27;` (Surefire) or U+FFFD (Go).
    const COLOUR: &str = r"(?:\x1b|\x{fffd}|&(?:amp;?)*#0*27;|&?#x0*1[bB];?)\[[0-9;]*[mK]";
    const RAW: &str = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]";
    const REFERENCE: &str = r"&#(?:0*(?:[0-8]|1[124-9]|2[0-9]|3[01])|x0*(?i:[0-8bcef]|1[0-9a-f]|fff[ef]));";
    #[expect(clippy::expect_used, reason = "the pattern is a constant, and every test of a report compiles it")]
    static UNWANTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("{COLOUR}|{RAW}|{REFERENCE}")).expect("valid"));
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let replacement = |found: &Captures| if found[0].contains('[') { "" } else { "\u{fffd}" };
    UNWANTED.replace_all(text.trim_start(), replacement).into_owned()
}

/// Adds one file's tests to `report`. XML of another kind, such as the summary beside Maven's reports, adds nothing.
fn add(report: &mut Option<TestReport>, xml: &str, console: &Console) -> Result<(), String> {
    if is_too_deep(xml) {
        return Err(format!("it nests more than {MAX_DEPTH} levels deep"));
    }
    let options = ParsingOptions { nodes_limit: MAX_NODES, ..Default::default() };
    let document = Document::parse_with_options(xml, options).map_err(|error| error.to_string())?;
    for node in document.descendants() {
        match node.tag_name().name() {
            "testcase" => add_case(report.get_or_insert_default(), node, console),
            "testsuite" | "testsuites" => add_suite(report.get_or_insert_default(), node, console),
            _ => {}
        }
    }
    Ok(())
}

fn add_case(report: &mut TestReport, case: Node, console: &Console) {
    let skip = child(case, &["skipped"]);
    // GoogleTest and CTest mark a test that did not run only in these attributes.
    let is_marked = |words: &[&str]| {
        let mut marks = ["status", "result"].into_iter().filter_map(|name| case.attribute(name));
        marks.any(|mark| words.iter().any(|word| mark.eq_ignore_ascii_case(word)))
    };
    let problem = child(case, &["failure", "error"]);
    // Node reports the failure of a `todo` test, and does not count it.
    let is_todo = skip.is_some_and(|skip| skip.attribute("type") == Some("todo"));
    report.total += 1;
    if !is_todo && (problem.is_some() || is_marked(&["fail", "failed", "error"])) {
        add_failure(report, case, problem, console);
    } else if skip.is_some() || is_marked(&["disabled", "notrun", "skipped", "suppressed"]) {
        report.skipped += 1;
    }
}

/// Adds what a suite says apart from its cases. Its totals count only if it lists nothing, as runners' totals disagree.
fn add_suite(report: &mut TestReport, suite: Node, console: &Console) {
    if let Some(problem) = child(suite, &["failure", "error"]) {
        // The suite itself failed, as when its file does not load.
        report.total += 1;
        add_failure(report, suite, Some(problem), console);
    } else if child(suite, &["testcase", "testsuite"]).is_none() {
        let count = |name| u64::from(suite.attribute(name).and_then(|it| it.trim().parse::<u32>().ok()).unwrap_or(0));
        let failed = count("failures") + count("errors");
        let skipped = count("skipped") + count("disabled");
        report.total += count("tests").max(failed + skipped);
        report.failed += failed;
        report.skipped += skipped;
    }
}

fn add_failure(report: &mut TestReport, test: Node, problem: Option<Node>, console: &Console) {
    report.failed += 1;
    if report.failures.len() < FAILURES_KEPT {
        report.failures.push(describe(test, problem, console));
    }
}

fn child<'a, 'xml>(parent: Node<'a, 'xml>, names: &[&str]) -> Option<Node<'a, 'xml>> {
    parent.children().find(|child| names.contains(&child.tag_name().name()))
}

/// Measures nesting without parsing, because the parser recurses once for each level.
fn is_too_deep(xml: &str) -> bool {
    let mut depth = 0_usize;
    let mut rest = xml;
    while let Some((_, tag)) = rest.split_once('<') {
        let skipped =
            [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")].into_iter().find(|(open, _)| tag.starts_with(open));
        let mut quote = None;
        let ends_tag = |letter: char| {
            match quote {
                None if matches!(letter, '"' | '\'') => quote = Some(letter),
                Some(open) if open == letter => quote = None,
                _ => {}
            }
            quote.is_none() && letter == '>'
        };
        let parts = match skipped {
            Some((open, close)) => tag[open.len()..].split_once(close),
            None => tag.split_once(ends_tag),
        };
        let Some((inside, after)) = parts else { break };
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if skipped.is_none() && !inside.ends_with('/') {
            depth += 1;
        }
        if depth > MAX_DEPTH {
            return true;
        }
        rest = after;
    }
    false
}

fn describe(case: Node, problem: Option<Node>, console: &Console) -> TestFailure {
    // The text is masked before it is cut, since cutting could leave part of a secret that no longer matches.
    let shortened = |text: &str, letters| console.masked(text).trim().chars().take(letters).collect();
    let name: Vec<&str> =
        ["classname", "name"].iter().filter_map(|key| case.attribute(*key)).filter(|part| !part.is_empty()).collect();
    let summary = problem.and_then(|problem| problem.attribute("message"));
    let details = problem.and_then(|problem| problem.text());
    // Go's reporters give every failure the summary "Failed".
    let message = if matches!(summary, None | Some("" | "Failed")) { details.or(summary) } else { summary };
    TestFailure {
        name: shortened(&name.join("."), NAME_LETTERS),
        message: shortened(message.unwrap_or_default(), MESSAGE_LETTERS),
    }
}
