//! An environment's `changes` steps, which print what a deploy would do.

use serde::{Deserialize, Serialize};

use super::{Argv, Step, path_from_root};

/// A command whose output the reviewer approves, and which must print the same just before the deploy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangesStep {
    /// As configured, or `changes N`.
    pub name: String,
    pub components: Vec<String>,
    /// Whether a rollback or a restore leaves the step out.
    pub once: bool,
    /// Regexes for the lines that are left out when the two outputs are compared.
    pub ignore_lines: Vec<String>,
    /// The exit codes besides 0 that are no failure.
    pub ok_exit_codes: Vec<i64>,
    pub step: Step,
}

impl ChangesStep {
    /// Returns the name of the step at `index` when the configuration gives it none.
    pub fn default_name(index: usize) -> String {
        format!("changes {}", index + 1)
    }

    /// Tells whether a deploy step's commands apply a plan that this step's commands save with `-out`.
    pub(super) fn is_applied_by(&self, deploy: &Step) -> bool {
        let saved = Vec::from_iter(commands(&self.step).filter_map(|argv| {
            let joined = argv.iter().find_map(|word| word.strip_prefix("-out="));
            let file = joined.or_else(|| Some(argv.windows(2).find(|pair| pair[0] == "-out")?[1].as_str()))?;
            path_for_terraform(&self.step, argv, file)
        }));
        let mut applies = commands(deploy).filter(|argv| argv.iter().any(|word| word == "apply"));
        applies.any(|argv| {
            argv.iter().filter_map(|word| path_for_terraform(deploy, argv, word)).any(|path| saved.contains(&path))
        })
    }
}

fn commands(step: &Step) -> impl Iterator<Item = &Argv> {
    step.setup.iter().chain([&step.argv])
}

/// Returns the path from the repository's root of a file that a command names, heeding Terraform's `-chdir`.
fn path_for_terraform(step: &Step, argv: &Argv, file: &str) -> Option<String> {
    let folder = argv.iter().find_map(|word| word.strip_prefix("-chdir=")).unwrap_or(".");
    path_from_root(&path_from_root(&step.workdir, folder)?, file)
}
