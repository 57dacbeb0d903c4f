//! Blocks the promotion of a build that was made with other `vars` than this job has.
//!
//! A promotion deploys the earlier files as they are. If a variable such as `API_URL` differs between the environments, or
//! has been changed since, those files still hold the earlier value.

use std::collections::{BTreeMap, BTreeSet};

use super::Checks;
use crate::config::{Build, builds_of};
use crate::evidence::{Failure, Reason};
use crate::support::sha256_hex;

/// The runner sets these variables, and many of them, such as `GITHUB_RUN_ID`, differ in every run.
const RUNNER_PREFIXES: [&str; 2] = ["GITHUB_", "RUNNER_"];

impl Checks {
    /// Returns the hash of what each of a build's `vars` holds in this job.
    pub(super) fn hash_vars(&self, build: &Build) -> BTreeMap<String, String> {
        let names = build.step().into_iter().flat_map(|step| &step.vars);
        names.map(|name| (name.clone(), sha256_hex(self.input.runner.var_to_hash(name).unwrap_or_default()))).collect()
    }

    /// Returns the failure for the first variable that this job has, and that a promoted build got with another value.
    pub(super) fn var_not_promoted(&self) -> Option<Failure> {
        // A restore is meant to bring the earlier values back.
        if !self.input.runs_steps {
            return None;
        }
        // The live builds of components that only share a deploy step are reused too, but they are not promoted.
        let components = self.input.components.iter();
        let own_builds = BTreeSet::from_iter(components.flat_map(|component| builds_of(&self.input.config, component)));
        let mut promoted = self.input.reused.iter().filter(|build| own_builds.contains(&build.step.name));
        promoted.find_map(|build| {
            let mut vars = build.output.iter().flat_map(|output| &output.vars);
            let (name, _) = vars.find(|(name, built_with)| self.has_other_value(name, built_with))?;
            Some(not_promoted(&build.step.name, name))
        })
    }

    fn has_other_value(&self, variable: &str, earlier_hash: &str) -> bool {
        let is_runners = RUNNER_PREFIXES.iter().any(|prefix| variable.starts_with(prefix));
        // GitHub gives an empty text for a variable that is not set.
        let value = self.input.runner.var_to_hash(variable).filter(|value| !value.is_empty());
        !is_runners && value.is_some_and(|value| sha256_hex(value) != earlier_hash)
    }
}

fn not_promoted(build: &str, variable: &str) -> Failure {
    Reason::PromotionMissing.because(format!(
        "The build `{build}` would be taken from an earlier release, which built it with another value of `{variable}` \
         than this job has. If each environment needs its own value, give the build `per_environment: true`. If the \
         value was changed, release to the earlier environment with `redeploy: true` first. If it does not affect the \
         files, and no gate needs it, set it to `''` in this job's `env`."
    ))
}
