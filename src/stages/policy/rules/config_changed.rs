//! Our own configuration, or a policy file that it names. Either takes effect only once it is merged.

use crate::config::spellings;
use crate::evidence::{Result, Verdict};
use crate::stages::policy::{Case, Hit, Rule};

pub(super) const RULE: Rule = Rule {
    id: "config_changed",
    verdict: Verdict::Review,
    remedy: "Read it as the rules for later releases. This one follows the default branch's copy.",
    check,
};

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    let mut paths = spellings(case.change.config_path);
    paths.extend(case.change.config.agent.policy_files().into_iter().map(str::to_owned));
    Ok(case.touching(|path| paths.iter().any(|known| known.as_bytes() == path), "The release configuration changed"))
}
