//! Finds a change to the release configuration, or to a policy file that it names.

use crate::config::spellings;
use crate::evidence::{Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "config_changed",
    verdict: Verdict::Review,
    remedy: "The new rules apply after it is merged. Check that the edit is intended.",
    check,
};

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let mut paths = spellings(input.change.config_path);
    paths.extend(input.change.config.agent.policy_files().into_iter().map(str::to_owned));
    Ok(input.hits_on_paths(
        |path| paths.iter().any(|known| known.as_bytes() == path),
        "This pull request changes the release rules",
    ))
}
