//! Audits a change against the policy rules. Each rule is a file in `rules/`, whose `mod.rs` says how to add one.
//!
//! The audit reads committed bytes, so neither `.gitattributes` nor `ignore` hides anything from it.

mod contents;
mod credential_counts;
mod files;
mod first_release;
mod lines;
mod rule;
mod rules;
mod test_files;
mod windows;

use std::cmp::Reverse;

use crate::config::Config;
use crate::evidence::{Finding, Result, Scope};
use crate::repo::{CommitWithParents, Repo};
pub use first_release::audit_first_release;
use rule::{Hit, PolicyRule, RuleInput};

/// A rule lists this many findings. One more, with the same verdict, then counts the rest.
const MAX_FINDINGS_PER_RULE: usize = 50;

/// The change to audit, with the repository and the configuration that it is judged by.
pub struct AuditedChange<'a> {
    pub repo: &'a Repo,
    pub config: &'a Config,
    pub config_path: &'a str,
    pub scope: &'a Scope,
    pub head: &'a str,
    /// The change's commits other than its head, oldest first.
    pub earlier_commits: &'a [CommitWithParents],
    pub behind_by: u64,
}

/// What the rules found in a change.
#[derive(Clone, Default)]
pub struct PolicyAudit {
    /// The findings that block come first, and the order is the same in every run.
    pub findings: Vec<Finding>,
    /// The credentials that were found. They are kept only so that output can be masked.
    pub credentials: Vec<String>,
}

/// The credentials are left out, so that a debug print cannot leak one.
impl std::fmt::Debug for PolicyAudit {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("PolicyAudit").field("findings", &self.findings).finish_non_exhaustive()
    }
}

/// Runs every rule that the configuration has not disabled.
pub fn audit(change: &AuditedChange) -> Result<PolicyAudit> {
    run_rules(change, enabled_rules(change.config), |_, _| {})
}

fn enabled_rules(config: &Config) -> impl Iterator<Item = &'static PolicyRule> {
    let disabled: Vec<String> = config.policy.disable.iter().map(ToString::to_string).collect();
    rules::ALL.iter().filter(move |rule| !disabled.iter().any(|id| id == rule.id))
}

/// Runs these rules. `thin_out` may take hits of a rule away, before they are counted against the limit.
fn run_rules(
    change: &AuditedChange,
    rules: impl IntoIterator<Item = &'static PolicyRule>,
    thin_out: impl Fn(&PolicyRule, &mut Vec<Hit>),
) -> Result<PolicyAudit> {
    let input = RuleInput::read(change)?;
    let mut hits = Vec::new();
    for rule in rules {
        let mut found = (rule.check)(&input)?;
        thin_out(rule, &mut found);
        hits.extend(capped(found).into_iter().map(|hit| (rule, hit)));
    }
    lines::point_at_first_change(change.repo, hits.iter_mut().map(|(_, hit)| hit))?;
    hits.sort_by_key(|(rule, _)| Reverse(rule.verdict));
    let finding = |(rule, hit): (&PolicyRule, Hit)| Finding {
        path: hit.path.map(|path| path.to_string()),
        line: hit.line,
        ..Finding::new(rule.id, rule.verdict, hit.message, rule.remedy)
    };
    let findings = hits.into_iter().map(finding).collect();
    Ok(PolicyAudit { findings, credentials: input.credentials.take().into_iter().collect() })
}

/// Lists the id of every rule, with its verdict.
#[cfg(test)]
pub fn rules() -> impl Iterator<Item = (&'static str, crate::evidence::Verdict)> {
    rules::ALL.iter().map(|rule| (rule.id, rule.verdict))
}

fn capped(mut hits: Vec<Hit>) -> Vec<Hit> {
    if hits.len() > MAX_FINDINGS_PER_RULE {
        let more = hits.len() - MAX_FINDINGS_PER_RULE;
        hits.truncate(MAX_FINDINGS_PER_RULE);
        hits.push(Hit::on_change(format!("{more} more findings of this rule are not listed")));
    }
    hits
}
