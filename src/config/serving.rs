//! Which builds serve a component, and which components the workflow's own steps and jobs serve.

use std::collections::BTreeSet;
use std::slice;

use super::approval::WORKFLOW_FOLDER;
use super::{Build, BuildKind, Config, Need, applies};

/// Where repositories usually keep the actions that their workflows call.
pub const LOCAL_ACTIONS_FOLDER: &str = ".github/actions/";

/// Returns the builds that serve a component, and the builds that those need.
pub fn builds_of(config: &Config, component: &String) -> BTreeSet<String> {
    let own = config.builds.iter().filter(|(_, build)| applies(&build.components, slice::from_ref(component)));
    let mut waiting: Vec<&String> = own.map(|(name, _)| name).collect();
    let mut serving = BTreeSet::new();
    while let Some(name) = waiting.pop() {
        if serving.insert(name.clone()) {
            waiting.extend(needed_builds(&config.builds[name]));
        }
    }
    serving
}

pub fn needed_builds(build: &Build) -> impl Iterator<Item = &String> {
    build.needs.iter().filter_map(|need| match need {
        Need::Build(name) => Some(name),
        Need::Gate(_) => None,
    })
}

/// Tells whether a path is a workflow, or part of a local action.
pub fn is_workflow_file(path: &[u8]) -> bool {
    [WORKFLOW_FOLDER, LOCAL_ACTIONS_FOLDER].iter().any(|folder| path.starts_with(folder.as_bytes()))
}

impl Config {
    /// Tells whether a path is a workflow, or part of a local action, that may define an `external` step or an `artifact` build.
    ///
    /// No recipe holds those definitions, so the file is source of what they serve, whatever `ignore` and `paths` say.
    /// Every workflow counts, since a commit's source must not depend on the run that looks at it.
    pub fn is_serving_workflow(&self, path: &[u8]) -> bool {
        is_workflow_file(path)
            && (self.builds.values().any(is_artifact)
                || self.environments.values().any(|environment| environment.external_step().is_some()))
    }

    /// Returns the positions in `components` of those that an `external` step or an `artifact` build serves.
    pub fn served_by_workflows(&self) -> BTreeSet<usize> {
        let steps = Vec::from_iter(self.environments.values().filter_map(|environment| environment.external_step()));
        let has_artifacts = self.builds.values().any(is_artifact);
        let is_served = |name: &String| {
            steps.iter().any(|step| applies(&step.components, slice::from_ref(name)))
                || has_artifacts && builds_of(self, name).iter().any(|build| is_artifact(&self.builds[build]))
        };
        self.components.keys().enumerate().filter(|(_, name)| is_served(name)).map(|(index, _)| index).collect()
    }
}

fn is_artifact(build: &Build) -> bool {
    matches!(build.kind, BuildKind::Artifact { .. })
}
