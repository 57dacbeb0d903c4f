//! The scope and the policy findings of a change. The plan job derives them, and the release job derives them again.

use super::change::{Change, Span};
use super::restore;
use super::settings::Settings;
use crate::evidence::{Finding, Result, Scope, Verdict};
use crate::stages::scope::{SourceRules, Sources};
use crate::stages::{policy, scope};
use crate::step::Console;
use crate::support::blocking;

/// What the repository and the rules say about a change, before any gate has run.
#[derive(Clone)]
pub(super) struct Assessment {
    pub(super) scope: Scope,
    /// The head's git tree.
    pub(super) tree: String,
    /// The source of each component at the head. Empty unless it was asked for.
    pub(super) sources: Sources,
    pub(super) findings: Vec<Finding>,
}

impl Assessment {
    /// Assesses a change. Only a job with a ledger to compare them with needs the sources, and so passes `rules`.
    pub(super) async fn of(
        change: &Change,
        settings: &Settings,
        rules: Option<SourceRules>,
        console: &Console,
    ) -> Result<Self> {
        let hashing = {
            let change = change.clone();
            blocking(move || -> Result<_> {
                let tree = change.repo.tree_of(change.head())?;
                let sources = rules.map(|rules| rules.sources(&change.repo, change.head())).transpose()?;
                Ok((tree, sources.unwrap_or_default()))
            })
        };
        let auditing = {
            let (change, settings) = (change.clone(), settings.clone());
            blocking(move || audit(&change, &settings))
        };
        let ((tree, sources), (scope, audit)) = tokio::try_join!(hashing, auditing)?;
        // The credentials that the audit found are masked, because a gate might print the file that holds one.
        for credential in &audit.credentials {
            console.mask(credential);
        }
        let findings = audit.findings.into_iter().filter_map(|finding| weigh(change.span, finding)).collect();
        Ok(Self { scope, tree, sources, findings })
    }
}

fn audit(change: &Change, settings: &Settings) -> Result<(Scope, policy::PolicyAudit)> {
    let scope = scope::inspect(&change.repo, &settings.config, &change.range)?;
    let audited = policy::AuditedChange {
        repo: &change.repo,
        config: &settings.config,
        config_path: &settings.stamp.path,
        scope: &scope,
        head: change.head(),
        earlier_commits: &change.earlier_commits()?,
        behind_by: change.behind_by(),
    };
    let audit = match change.span {
        Span::WholeBranch => policy::audit_first_release(&audited)?,
        _ => policy::audit(&audited)?,
    };
    Ok((scope, audit))
}

/// Drops or softens a finding that is unfair to anything but one pull request, such as one about a change's size.
fn weigh(span: Span, mut finding: Finding) -> Option<Finding> {
    // A ledger that lives on the released branch grows with every release. Rules that are already merged are for
    // `rules_changed` to show.
    if span != Span::PullRequest && matches!(finding.rule.as_str(), "ledger_changed" | "config_changed") {
        return None;
    }
    let may_block = match span {
        Span::PullRequest => true,
        Span::SinceLive => !matches!(finding.rule.as_str(), "too_many_files" | "too_many_lines"),
        Span::WholeBranch | Span::ReplacedBranch => {
            matches!(finding.rule.as_str(), "added_credential" | "escaping_symlink")
        }
        Span::Restore => restore::FINDINGS_MAY_BLOCK,
    };
    if !may_block {
        finding.verdict = finding.verdict.min(Verdict::Review);
    }
    Some(finding)
}
