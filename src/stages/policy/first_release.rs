//! Softens the credential findings of a branch's first release, in which every file counts as added.
//!
//! Most repositories hold a test key from long ago. Only what the released commit adds to its parent blocks that
//! release. A repository's first commit is an import of what was there before, so it adds nothing.

use std::cmp::Reverse;

use super::rules::added_credential::RULE;
use super::{AuditedChange, PolicyAudit, run_rules};
use crate::evidence::{Finding, Result, Verdict};
use crate::stages::scope::{self, Range};

const REMEDY: &str = "It was there before the first release. Revoke it if it is real, and list a fixture in \
                      `policy.allow_credentials`.";

impl PolicyAudit {
    /// Turns each credential that the head did not add into a finding to review. It stays masked.
    pub fn excuse_old_credentials(&mut self, change: &AuditedChange) -> Result<()> {
        if !self.findings.iter().any(|finding| finding.rule == RULE.id) {
            return Ok(());
        }
        let added = added_by_head(change)?;
        let is_added = |old: &Finding| added.findings.iter().any(|new| new.path == old.path && new.line == old.line);
        self.findings.retain(|finding| finding.rule != RULE.id || !is_added(finding));
        for finding in self.findings.iter_mut().filter(|finding| finding.rule == RULE.id) {
            finding.verdict = Verdict::Review;
            finding.remedy = REMEDY.into();
        }
        self.findings.extend(added.findings);
        self.findings.sort_by_key(|finding| Reverse(finding.verdict));
        self.credentials.extend(added.credentials);
        Ok(())
    }
}

/// Audits the head on its own, since a new credential may be among those that the whole branch's audit only counted.
fn added_by_head(change: &AuditedChange) -> Result<PolicyAudit> {
    let Some(parent) = change.repo.first_parent(change.head)? else { return Ok(PolicyAudit::default()) };
    change.repo.fetch(&[&parent])?;
    let range = Range { head: change.repo.resolve(change.head)?, base: None, merge_bases: vec![parent] };
    let scope = scope::inspect(change.repo, change.config, &range)?;
    run_rules(&AuditedChange { scope: &scope, ..*change }, [&RULE])
}
