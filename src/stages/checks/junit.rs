//! Reads test counts and the first failures from a gate's JUnit XML. They are only shown: its exit code decides.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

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
    let mut report: Option<TestReport> = None;
    let mut bytes = 0;
    for entry in tar::Archive::new(BufReader::new(File::open(tar)?)).entries()? {
        let mut entry = entry?;
        bytes += entry.size();
        let added = if bytes > MAX_MIB << 20 {
            Err(format!("the reports hold more than {MAX_MIB} MiB"))
        } else {
            let mut xml = Vec::new();
            entry.read_to_end(&mut xml)?;
            add(report.get_or_insert_default(), &String::from_utf8_lossy(&xml), console)
        };
        if let Err(why) = added {
            console.say(&format!("{gate}: no test counts, because {:?} cannot be read: {why}", entry.path()?));
            return Ok(None);
        }
    }
    Ok(report)
}

fn add(report: &mut TestReport, xml: &str, console: &Console) -> Result<(), String> {
    if is_too_deep(xml) {
        return Err(format!("it nests more than {MAX_DEPTH} levels deep"));
    }
    let options = ParsingOptions { nodes_limit: MAX_NODES, ..Default::default() };
    let document = Document::parse_with_options(xml, options).map_err(|error| error.to_string())?;
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let child = |names: &[&str]| case.children().find(|child| names.contains(&child.tag_name().name()));
        report.total += 1;
        if let Some(problem) = child(&["failure", "error"]) {
            report.failed += 1;
            if report.failures.len() < FAILURES_KEPT {
                report.failures.push(describe(case, problem, console));
            }
        } else if child(&["skipped"]).is_some() {
            report.skipped += 1;
        }
    }
    Ok(())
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

fn describe(case: Node, problem: Node, console: &Console) -> TestFailure {
    // The text is masked before it is cut, since cutting could leave part of a secret that no longer matches.
    let shortened = |text: &str, letters| console.masked(text).trim().chars().take(letters).collect();
    let name: Vec<&str> =
        ["classname", "name"].iter().filter_map(|key| case.attribute(*key)).filter(|part| !part.is_empty()).collect();
    let message = problem.attribute("message").filter(|message| !message.is_empty()).or(problem.text());
    TestFailure {
        name: shortened(&name.join("."), NAME_LETTERS),
        message: shortened(message.unwrap_or_default(), MESSAGE_LETTERS),
    }
}
