//! Scope and policy of a change. The plan job derives them, and the release job derives them again.

use std::collections::BTreeMap;

use super::Settings;
use crate::evidence::{Finding, Result, Scope, Verdict};
use crate::github::History;
use crate::repo::Repo;
use crate::stages::scope::Range;
use crate::stages::{policy, scope};
use crate::step::Console;
use crate::support::blocking;

/// The commits that a change is judged by, all present in `repo`.
#[derive(Clone)]
pub struct Basis {
    pub repo: Repo,
    range: Range,
    behind_by: u64,
    span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Span {
    /// A pull request's own change.
    Change,
    /// All that a branch gained since its last release.
    SinceLive,
    /// A whole branch, since nothing is live.
    Everything,
    /// The way back to an earlier release.
    Restore,
}

pub(super) struct Survey {
    pub(super) scope: Scope,
    pub(super) tree: String,
    /// By component. Empty unless asked for.
    pub(super) contents: BTreeMap<String, String>,
    pub(super) findings: Vec<Finding>,
}

impl Basis {
    /// `HEAD` against a base, in a clone that has both.
    pub fn local(repo: Repo, base: &str) -> Result<Self> {
        let range = Range::of_checkout(&repo, base)?;
        let behind_by = repo.behind_by(&range.base, &range.head)?;
        Ok(Self { repo, range, behind_by, span: Span::Change })
    }

    /// Fetches a pull request's head and merge base, and no history unless merges leave the merge base in doubt.
    pub(super) async fn of_change(repo: Repo, base: &str, head: &str, history: &History) -> Result<Self> {
        let (base, head, history) = (base.to_owned(), head.to_owned(), history.clone());
        blocking(move || {
            let merge_bases =
                if history.has_merges { repo.fetch_merge_bases(&base, &head)? } else { vec![history.merge_base] };
            let base_if_needed = (merge_bases.len() > 1).then_some(&base);
            repo.fetch(&Vec::from_iter(merge_bases.iter().chain([&head]).chain(base_if_needed).map(String::as_str)))?;
            Ok(Self {
                repo,
                range: Range { head, base, merge_bases },
                behind_by: history.behind_by,
                span: Span::Change,
            })
        })
        .await
    }

    /// Fetches a commit and the live one that it is compared with, if there is one.
    pub(super) async fn of_branch(repo: Repo, live: Option<String>, head: &str, span: Span) -> Result<Self> {
        let range =
            Range { head: head.into(), base: live.clone().unwrap_or_default(), merge_bases: Vec::from_iter(live) };
        blocking(move || {
            repo.fetch(&Vec::from_iter(range.merge_bases.iter().chain([&range.head]).map(String::as_str)))?;
            Ok(Self { repo, range, behind_by: 0, span })
        })
        .await
    }

    pub fn head(&self) -> &str {
        &self.range.head
    }

    pub(super) fn base(&self) -> &str {
        &self.range.base
    }

    pub(super) fn is_change(&self) -> bool {
        self.span == Span::Change
    }

    pub(super) async fn survey(&self, settings: &Settings, with_contents: bool, console: &Console) -> Result<Survey> {
        let (basis, config) = (self.clone(), settings.config.clone());
        let hashes = blocking(move || {
            let contents = with_contents.then(|| scope::contents(&basis.repo, &config, basis.head())).transpose()?;
            Ok((basis.repo.tree_of(basis.head())?, contents.unwrap_or_default()))
        });
        let (basis, settings) = (self.clone(), settings.clone());
        let audit = blocking(move || {
            let (repo, config) = (&basis.repo, &*settings.config);
            let scope = scope::inspect(repo, config, &basis.range)?;
            let config_path = &settings.stamp.path;
            let change = policy::Change {
                repo,
                config,
                config_path,
                scope: &scope,
                head: basis.head(),
                behind_by: basis.behind_by,
            };
            policy::audit(&change).map(|audit| (audit, scope))
        });
        let ((tree, contents), (audit, scope)) = tokio::try_join!(hashes, audit)?;
        // A gate might print the file that holds one.
        audit.credentials.iter().for_each(|credential| console.mask(credential));
        let findings = audit.findings.into_iter().filter_map(|finding| self.span.weigh(finding)).collect();
        Ok(Survey { scope, tree, contents, findings })
    }
}

impl Span {
    pub(super) fn of_branch(is_restore: bool, has_live: bool) -> Self {
        match (is_restore, has_live) {
            (true, _) => Self::Restore,
            (false, true) => Self::SinceLive,
            (false, false) => Self::Everything,
        }
    }

    /// Rules about the size or place of a change cannot fairly block what is not one change.
    fn weigh(self, mut finding: Finding) -> Option<Finding> {
        let is_about_content = matches!(finding.rule.as_str(), "added_credential" | "escaping_symlink");
        let is_about_size = matches!(finding.rule.as_str(), "too_many_files" | "too_many_lines");
        match self {
            Self::Change => {}
            // A ledger that lives on the branch grows with every release.
            _ if finding.rule == "ledger_changed" => return None,
            Self::SinceLive if !is_about_size => {}
            Self::Everything if is_about_content => {}
            Self::SinceLive | Self::Everything | Self::Restore => {
                finding.verdict = finding.verdict.min(Verdict::Review)
            }
        }
        Some(finding)
    }
}
