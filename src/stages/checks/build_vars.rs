//! Notices when a promoted build was made with other `vars` than this job has.
//!
//! A promotion deploys the earlier files as they are. If a variable such as `API_URL` differs between the environments, or
//! has been changed since, those files still hold the earlier value.

use std::collections::BTreeMap;

use super::Checks;
use crate::config::Build;
use crate::evidence::{Finding, Verdict};
use crate::support::sha256_hex;

/// The runner sets these variables, and many of them, such as `GITHUB_RUN_ID`, differ in every run.
const RUNNER_PREFIXES: [&str; 2] = ["GITHUB_", "RUNNER_"];

impl Checks {
    /// Returns the hash of what each of a build's `vars` holds in this job.
    pub(super) fn hash_vars(&self, build: &Build) -> BTreeMap<String, String> {
        let names = build.step().into_iter().flat_map(|step| &step.vars);
        names.map(|name| (name.clone(), sha256_hex(self.input.runner.var_to_hash(name).unwrap_or_default()))).collect()
    }

    /// Returns a finding for each variable that this job has, and that a promoted build got with another value.
    pub(super) fn vars_not_promoted(&self) -> Vec<Finding> {
        // A restore is meant to bring the earlier values back.
        if !self.input.runs_steps {
            return Vec::new();
        }
        let mut findings = Vec::new();
        for build in &self.input.reused {
            for (name, built_with) in build.output.iter().flat_map(|output| &output.vars) {
                let is_runners = RUNNER_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
                let differs = self.input.runner.var_to_hash(name).is_some_and(|value| sha256_hex(value) != *built_with);
                if differs && !is_runners {
                    findings.push(not_promoted(&build.step.name, name));
                }
            }
        }
        findings
    }
}

fn not_promoted(build: &str, variable: &str) -> Finding {
    Finding::new(
        "variable_not_promoted",
        Verdict::Review,
        format!(
            "The build `{build}` is taken from an earlier release, which built it with another value of `{variable}` \
             than this job has. Its files may still hold that earlier value."
        ),
        "If each environment needs its own value, give the build `per_environment: true`. If the value was changed, \
         release to the earlier environment with `redeploy: true` first.",
    )
}
