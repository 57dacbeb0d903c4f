//! The audit of a change. It reads committed bytes, so neither `.gitattributes` nor `ignore` hides anything from it.

mod contents;
mod lines;
mod links;
mod rules;
mod windows;

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::config::Config;
use crate::evidence::{FileChange, Finding, RepoPath, Result, Scope, Verdict};
use crate::repo::Repo;
use crate::stages::scope::paths_of;
use contents::Contents;

/// Past this a rule's findings become one more, with the same verdict, that counts them.
const MAX_FINDINGS_PER_RULE: usize = 50;

pub struct Change<'a> {
    pub repo: &'a Repo,
    pub config: &'a Config,
    pub config_path: &'a str,
    pub scope: &'a Scope,
    pub head: &'a str,
    pub behind_by: u64,
}

#[derive(Clone, Default)]
pub struct Audit {
    /// BLOCK first, and always in the same order.
    pub findings: Vec<Finding>,
    /// The values that were found, only so that output can be masked.
    pub credentials: Vec<String>,
}

impl std::fmt::Debug for Audit {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Audit").field("findings", &self.findings).finish_non_exhaustive()
    }
}

pub fn audit(change: &Change) -> Result<Audit> {
    let case = Case { change, contents: Contents::read(change)?, credentials: RefCell::default() };
    let disabled: Vec<String> = change.config.policy.disable.iter().map(ToString::to_string).collect();
    let mut hits = Vec::new();
    for rule in rules::ALL.iter().filter(|rule| !disabled.iter().any(|id| id == rule.id)) {
        hits.extend(capped((rule.check)(&case)?).into_iter().map(|hit| (rule, hit)));
    }
    lines::point_at_first_change(change.repo, hits.iter_mut().map(|(_, hit)| hit))?;
    hits.sort_by_key(|(rule, _)| Reverse(rule.verdict));
    let finding = |(rule, hit): (&Rule, Hit)| Finding {
        path: hit.path.map(|path| path.to_string()),
        line: hit.line,
        ..Finding::new(rule.id, rule.verdict, hit.message, rule.remedy)
    };
    let findings = hits.into_iter().map(finding).collect();
    Ok(Audit { findings, credentials: case.credentials.take().into_iter().collect() })
}

/// The id of every rule, with its verdict.
#[cfg(test)]
pub fn rules() -> impl Iterator<Item = (&'static str, Verdict)> {
    rules::ALL.iter().map(|rule| (rule.id, rule.verdict))
}

fn capped(mut hits: Vec<Hit>) -> Vec<Hit> {
    if hits.len() > MAX_FINDINGS_PER_RULE {
        let more = hits.len() - MAX_FINDINGS_PER_RULE;
        hits.truncate(MAX_FINDINGS_PER_RULE);
        hits.push(Hit::whole(format!("{more} more findings of this rule are not listed")));
    }
    hits
}

struct Rule {
    id: &'static str,
    verdict: Verdict,
    remedy: &'static str,
    check: for<'a> fn(&Case<'a>) -> Result<Vec<Hit<'a>>>,
}

/// What a rule is shown.
struct Case<'a> {
    change: &'a Change<'a>,
    contents: Contents<'a>,
    credentials: RefCell<BTreeSet<String>>,
}

impl<'a> Case<'a> {
    fn files(&self) -> impl Iterator<Item = &'a FileChange> + use<'a> {
        self.change.scope.files.iter()
    }

    /// A hit for each file of which `message` has something to say.
    fn each<M: Into<String>>(&self, message: impl Fn(&FileChange) -> Option<M>) -> Vec<Hit<'a>> {
        self.files().filter_map(|file| Some(Hit::on(file, message(file)?))).collect()
    }

    /// A hit for each file with such a path. Both paths of a rename count.
    fn touching(&self, is_concerned: impl Fn(&[u8]) -> bool, message: &str) -> Vec<Hit<'a>> {
        let concerned = |file: &'a FileChange| paths_of(file).find(|path| is_concerned(&path.0));
        self.files().filter_map(|file| Some(Hit::on_path(file, concerned(file)?, message))).collect()
    }
}

struct Hit<'a> {
    path: Option<RepoPath>,
    /// Set where `path` is this file's path at the head.
    file: Option<&'a FileChange>,
    line: Option<u64>,
    message: String,
}

impl<'a> Hit<'a> {
    fn whole(message: impl Into<String>) -> Self {
        Self { path: None, file: None, line: None, message: message.into() }
    }

    fn on(file: &'a FileChange, message: impl Into<String>) -> Self {
        Self::on_path(file, &file.path, message)
    }

    fn on_path(file: &'a FileChange, path: &RepoPath, message: impl Into<String>) -> Self {
        Self { path: Some(path.clone()), file: (*path == file.path).then_some(file), ..Self::whole(message) }
    }
}

fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|byte| *byte == b'/').next().unwrap_or(path)
}
