//! Finds a change to a file that a gate, build, deploy step or probe names.
//!
//! The configuration comes from the default branch, but such a file comes from the change itself.

use crate::config::{named_files, task_files};
use crate::evidence::{FileChange, Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};
use crate::stages::scope::paths_of;

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "step_file_changed",
    verdict: Verdict::Review,
    remedy: "Read the change before approving. A deploy step or probe runs with the environment's secrets.",
    check,
};

const MAX_LISTED: usize = 3;

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let (named, task_files) = (named_files(input.change.config), task_files(input.change.config));
    let hit = |file: &'a FileChange| {
        paths_of(file).find_map(|path| {
            let steps = named.get(&path.0).or(task_files.get(&path.0))?;
            let listed: Vec<&str> = steps.iter().take(MAX_LISTED).map(String::as_str).collect();
            let more = if steps.len() > MAX_LISTED { " and others" } else { "" };
            Some(Hit::on_path(
                file,
                path,
                format!("This file changed, and a step uses it ({}{more})", listed.join(", ")),
            ))
        })
    };
    Ok(input.files().filter_map(hit).collect())
}
