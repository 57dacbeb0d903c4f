//! Audits a branch's first release, in which every file counts as added.
//!
//! Most repositories hold scripts, lock files and a test key from long ago, and a finding for each would hide what is
//! new. New is what the released commit changes in its parent. A repository's first commit is an import of what was
//! there before, so nothing in it is new.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::rule::{Hit, PolicyRule};
use super::rules::added_credential::RULE;
use super::{AuditedChange, PolicyAudit, enabled_rules, run_rules};
use crate::evidence::{Finding, RepoPath, Result, Scope, Verdict};
use crate::stages::scope::{self, Range};

const REMEDY: &str = "It was there before the first release. If it is real, revoke it. If it is only test data, list \
                      the file in `policy.allow_credentials`.";

/// Runs every rule that the configuration has not disabled, and says little of files that were already there.
pub fn audit_first_release(change: &AuditedChange) -> Result<PolicyAudit> {
    let own_scope = scope_of_head(change)?;
    let new_paths: HashSet<&RepoPath> = own_scope.files.iter().map(|file| &file.path).collect();
    let mut audit = run_rules(change, enabled_rules(change.config), |rule, hits| thin_out(rule, hits, &new_paths))?;
    audit.excuse_old_credentials(&AuditedChange { scope: &own_scope, ..*change })?;
    Ok(audit)
}

/// Returns what the head changes in its first parent.
fn scope_of_head(change: &AuditedChange) -> Result<Scope> {
    let Some(parent) = change.repo.first_parent(change.head)? else { return Ok(Scope::default()) };
    change.repo.fetch(&[&parent])?;
    let range = Range { head: change.repo.resolve(change.head)?, base: None, merge_bases: vec![parent] };
    scope::inspect(change.repo, change.config, &range)
}

/// Takes away a rule's hits on files that were already there.
fn thin_out(rule: &PolicyRule, hits: &mut Vec<Hit>, new_paths: &HashSet<&RepoPath>) {
    let old_hits_kept = match rule.id {
        // These are faults however old they are, and each must be mended on its own.
        "added_credential" | "escaping_symlink" | "lfs_attribute_lost" => return,
        // The team asked to hear of these, so one file stands for the rest.
        "blocked_path" | "review_path" | "file_too_large" => 1,
        _ => 0,
    };
    let mut old_hits = 0;
    hits.retain(|hit| {
        let is_old = hit.path.as_ref().is_some_and(|path| !new_paths.contains(path));
        old_hits += usize::from(is_old);
        !is_old || old_hits <= old_hits_kept
    });
}

impl PolicyAudit {
    /// Turns each credential that the head did not add into a finding to review. It stays masked.
    fn excuse_old_credentials(&mut self, head_alone: &AuditedChange) -> Result<()> {
        if !self.findings.iter().any(|finding| finding.rule == RULE.id) {
            return Ok(());
        }
        // The head is audited on its own, since a new credential may be among those that the first audit only counted.
        let added = run_rules(head_alone, [&RULE], |_, _| {})?;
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
