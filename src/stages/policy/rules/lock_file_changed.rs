//! Finds a change to a package manager's lock file.

use crate::evidence::{Result, Verdict};
use crate::stages::policy::files::file_name;
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "lock_file_changed",
    verdict: Verdict::Review,
    remedy: "Check that each new package, version and source is intended.",
    check,
};

const ENDINGS: &[&str] =
    &[".lock", ".lockb", ".lockfile", ".lock.json", ".lock.hcl", "-lock.json", "-lock.yaml", "-lock.yml"];
const NAMES: &[&str] = &["go.sum", "go.work.sum", "npm-shrinkwrap.json", "Package.resolved", "pylock.toml"];

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let is_lock_file = |path: &[u8]| {
        let name = file_name(path);
        ENDINGS.iter().any(|ending| name.ends_with(ending.as_bytes()))
            || NAMES.iter().any(|known| name == known.as_bytes())
    };
    Ok(input.hits_on_paths(is_lock_file, "A lock file changed, so this release may have other dependencies"))
}
