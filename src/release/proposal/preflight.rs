//! Holds the deploy steps and probes of a change's own copy against the change's files.
//!
//! They first run after the merge, when a misspelt program would stop every release to their environment.

use serde_json::json;

use super::{Proposal, advice};
use crate::config::{BuildKind, Config};
use crate::evidence::Result;
use crate::release::change::Change;
use crate::stages::deploy::{Preflight, StepFault};
use crate::stages::scope;

impl Proposal {
    /// Returns the faults of each environment whose steps the change edits, or whose built files it moves. This blocks.
    pub(super) fn find_step_faults(&self, change: &Change) -> Result<Vec<StepFault>> {
        let Ok(own) = &self.own else { return Ok(Vec::new()) };
        let moves_outputs = self.edits(|config| json!(declared_outputs(config)));
        let environments = own.config.environments.iter();
        let altered = Vec::from_iter(environments.filter(|(name, _)| moves_outputs || self.alters_steps_of(name)));
        if altered.is_empty() {
            return Ok(Vec::new());
        }

        let scope = scope::inspect(&change.repo, &own.config, &change.range)?;
        let outputs = declared_outputs(&own.config);
        let mut faults = Vec::new();
        for (name, target) in altered {
            let preflight = Preflight {
                repo: change.repo.clone(),
                commit: change.head().clone(),
                scope: scope.clone(),
                builds: Vec::new(),
                target: target.clone(),
                goes_back: false,
                workflows: Vec::new(),
            };
            let found = preflight.faults_before_building(&outputs)?;
            faults.extend(found.into_iter().map(|fault| advice::faulty_step(fault, name)));
        }
        Ok(faults)
    }
}

fn declared_outputs(config: &Config) -> Vec<String> {
    let outputs = config.builds.values().flat_map(|build| match &build.kind {
        BuildKind::Run { outputs, .. } | BuildKind::Artifact { outputs, .. } => outputs.as_slice(),
        BuildKind::Image { .. } => &[],
    });
    outputs.cloned().collect()
}
