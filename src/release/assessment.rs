//! The scope and the policy findings of a change. The plan job derives them, and the release job derives them again.

use std::collections::BTreeMap;

use super::change::{Change, Span};
use super::restore;
use super::settings::Settings;
use crate::evidence::{Finding, Result, Scope, Verdict};
use crate::stages::{policy, scope};
use crate::step::Console;
use crate::support::blocking;

/// What the repository and the rules say about a change, before any gate has run.
pub(super) struct Assessment {
    pub(super) scope: Scope,
    /// The head's git tree.
    pub(super) tree: String,
    /// The hash of each component's files at the head. Empty unless it was asked for.
    pub(super) contents: BTreeMap<String, String>,
    pub(super) findings: Vec<Finding>,
}

impl Assessment {
    /// Assesses a change. Only a job with a ledger to compare them with needs the components' hashes.
    pub(super) async fn of(
        change: &Change,
        settings: &Settings,
        with_contents: bool,
        console: &Console,
    ) -> Result<Self> {
        let hashing = {
            let (change, config) = (change.clone(), settings.config.clone());
            blocking(move || -> Result<_> {
                let tree = change.repo.tree_of(change.head())?;
                if !with_contents {
                    return Ok((tree, BTreeMap::new()));
                }
                Ok((tree, scope::contents(&change.repo, &config, change.head())?))
            })
        };
        let auditing = {
            let (change, settings) = (change.clone(), settings.clone());
            blocking(move || audit(&change, &settings))
        };
        let ((tree, contents), (scope, audit)) = tokio::try_join!(hashing, auditing)?;
        // The credentials that the audit found are masked, because a gate might print the file that holds one.
        for credential in &audit.credentials {
            console.mask(credential);
        }
        let findings = audit.findings.into_iter().filter_map(|finding| weigh(change.span, finding)).collect();
        Ok(Self { scope, tree, contents, findings })
    }
}

fn audit(change: &Change, settings: &Settings) -> Result<(Scope, policy::PolicyAudit)> {
    let scope = scope::inspect(&change.repo, &settings.config, &change.range)?;
    let audit = policy::audit(&policy::AuditedChange {
        repo: &change.repo,
        config: &settings.config,
        config_path: &settings.stamp.path,
        scope: &scope,
        head: change.head(),
        behind_by: change.behind_by(),
    })?;
    Ok((scope, audit))
}

/// Drops or softens a finding that is unfair to anything but one pull request, such as one about a change's size.
fn weigh(span: Span, mut finding: Finding) -> Option<Finding> {
    // A ledger that lives on the released branch grows with every release.
    if span != Span::PullRequest && finding.rule == "ledger_changed" {
        return None;
    }
    let may_block = match span {
        Span::PullRequest => true,
        Span::SinceLive => !matches!(finding.rule.as_str(), "too_many_files" | "too_many_lines"),
        Span::WholeBranch => matches!(finding.rule.as_str(), "added_credential" | "escaping_symlink"),
        Span::Restore => restore::FINDINGS_MAY_BLOCK,
    };
    if !may_block {
        finding.verdict = finding.verdict.min(Verdict::Review);
    }
    Some(finding)
}
