//! Finds the jobs that upload an artifact, and the commit that they build it from.

use super::workflow_file::{JobYaml, StepYaml};

/// The values of `ref` that name the run's own commit, without spaces. In a pull request that is GitHub's test merge.
const RUN_REFS: [&str; 3] = ["", "${{github.sha}}", "${{github.ref}}"];

impl JobYaml {
    /// The `ref` with which `actions/checkout` gets the commit that is released, on any event.
    pub const RELEASED_REF: &str = "${{ github.event.pull_request.head.sha || github.sha }}";

    /// Tells whether one of the job's steps may upload this artifact.
    pub fn may_upload(&self, artifact: &str) -> bool {
        self.steps.iter().any(|step| may_upload(step, artifact))
    }

    /// Tells whether each of its uploads of this artifact leaves out hidden files only because that is the default.
    pub fn drops_hidden_files_unasked(&self, artifact: &str) -> bool {
        // `archive: false` uploads the one file that it is given.
        let is_single_file = |step: &StepYaml| step.given("archive").is_some_and(|it| *it != true && *it != "true");
        let has_chosen = |step: &StepYaml| step.given("include-hidden-files").is_some() || is_single_file(step);
        !self.steps.iter().filter(|step| may_upload(step, artifact)).any(has_chosen)
    }

    /// Returns the `ref` of each step that checks this repository out. It is empty where the step gives none.
    pub fn checkout_refs(&self) -> Vec<&str> {
        let is_of_this_repository =
            |step: &&StepYaml| step.input("repository").is_none_or(|repository| repository.contains("github."));
        let checkouts = self.steps.iter().filter(|step| step.uses_action("actions/checkout"));
        checkouts.filter(is_of_this_repository).map(|step| step.input("ref").unwrap_or_default()).collect()
    }

    /// Tells whether the job checks out the run's own commit, and no other.
    pub fn checks_out_only_the_runs_commit(&self) -> bool {
        let refs = self.checkout_refs();
        !refs.is_empty() && refs.iter().all(|name| RUN_REFS.contains(&name.replace(' ', "").as_str()))
    }
}

/// Tells whether a step may upload this artifact. In a name with an expression or a value, only the text before that is known.
fn may_upload(step: &StepYaml, artifact: &str) -> bool {
    let name = step.input("name").unwrap_or("artifact");
    let has_name = match (name.split_once("${{"), artifact.split_once("$(")) {
        (Some((start, _)), Some((wanted, _))) => start.starts_with(wanted) || wanted.starts_with(start),
        (Some((start, _)), None) => artifact.starts_with(start),
        (None, Some((wanted, _))) => name.starts_with(wanted),
        (None, None) => name == artifact,
    };
    has_name && !name.starts_with("handover-") && step.uses_action("actions/upload-artifact")
}
