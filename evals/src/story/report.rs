//! What a job left behind.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::github::Files;

const SUMMARY_BYTES: usize = 1024 * 1024;

pub struct Report {
    /// `None` if a signal ended it.
    pub exit: Option<i32>,
    /// Both streams, less the `::add-mask::` commands that the runner swallows. Nothing is masked for the product.
    pub log: String,
    pub masks: Vec<String>,
    pub outputs: BTreeMap<String, String>,
    pub summary: String,
    /// The handover folder as the job left it.
    pub handover: Files,
    pub workspace: PathBuf,
}

impl Report {
    pub(super) fn new(
        exit: Option<i32>,
        printed: &str,
        outputs: &str,
        summary: String,
        handover: Files,
        workspace: PathBuf,
    ) -> Result<Self> {
        let (mut log, mut masks) = (String::new(), Vec::new());
        for line in printed.lines() {
            match line.trim_start().strip_prefix("::add-mask::") {
                Some(mask) => masks.push(mask.replace("%0A", "\n").replace("%0D", "\r").replace("%25", "%")),
                None => log.extend([line, "\n"]),
            }
        }
        let summary = if summary.len() > SUMMARY_BYTES { String::new() } else { summary };
        Ok(Self { exit, log, masks, outputs: parse_outputs(outputs)?, summary, handover, workspace })
    }

    /// Empty if it was not set.
    pub fn output(&self, name: &str) -> &str {
        self.outputs.get(name).map_or("", String::as_str)
    }

    #[track_caller]
    pub fn assert_outcome(&self, outcome: &str) -> &Self {
        assert!(self.output("outcome") == outcome, "expected the outcome {outcome}, but got {self}");
        self
    }

    #[track_caller]
    pub fn assert_reason(&self, reason: &str) -> &Self {
        assert!(self.output("reason") == reason, "expected the reason {reason}, but got {self}");
        self
    }

    #[track_caller]
    pub fn assert_exit(&self, code: i32) -> &Self {
        assert!(self.exit == Some(code), "expected the exit code {code}, but got {self}");
        self
    }

    #[track_caller]
    pub fn assert_log(&self, text: &str) -> &Self {
        assert!(self.log.contains(text), "expected the log to say {text:?}, but got {self}");
        self
    }

    /// The outputs that reach later jobs: the runner drops one that holds a masked value.
    pub(super) fn job_outputs(&self) -> BTreeMap<String, String> {
        let mut outputs = self.outputs.clone();
        outputs.retain(|_, value| !self.masks.iter().any(|mask| !mask.is_empty() && value.contains(mask)));
        outputs
    }

    /// Every text that someone with read access could see, by its place.
    pub(super) fn shown(&self) -> impl Iterator<Item = (String, String)> {
        let texts =
            [("log", self.log.clone()), ("summary", self.summary.clone()), ("outputs", format!("{:?}", self.outputs))];
        let files = self.handover.iter().filter(|(path, _)| !path.ends_with(".tar"));
        let files = files.map(|(path, bytes)| (path.clone(), String::from_utf8_lossy(bytes).into_owned()));
        texts.into_iter().map(|(place, text)| (place.to_owned(), text)).chain(files)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "exit {:?}, outputs {:?}, log:\n{}", self.exit, self.outputs, self.log)
    }
}

/// `name=value`, or `name<<DELIMITER` and lines up to that delimiter. The runner fails the step on anything else.
fn parse_outputs(text: &str) -> Result<BTreeMap<String, String>> {
    let (mut outputs, mut lines) = (BTreeMap::new(), text.lines());
    while let Some(line) = lines.find(|line| !line.is_empty()) {
        let (name, value) = match line.split_once("<<").filter(|(name, _)| !name.contains('=')) {
            Some((name, delimiter)) => {
                ensure!(lines.clone().any(|line| line == delimiter), "the output {name} has no closing delimiter");
                (name, lines.by_ref().take_while(|line| *line != delimiter).collect::<Vec<_>>().join("\n"))
            }
            None => line.split_once('=').map(|(name, value)| (name, value.to_owned())).context("a malformed output")?,
        };
        outputs.insert(name.to_owned(), value);
    }
    Ok(outputs)
}
