//! Whether the workflow's own steps deploy the release that they are handed.
//!
//! Steps that deploy the job's checkout, or the run's commit, pass just as well. The ledger would then call a release
//! live that never reached the target, and a rollback would deploy the failed release again.

use crate::github::workflow_file::StepYaml;

/// The folder that the `files` output names. A step may name it directly.
pub(super) const FILES_FOLDER: &str = "release-files";
/// The outputs that differ between a deploy and its rollback.
const OUTPUTS_OF_ONE_RELEASE: [&str; 3] = ["commit", "deploy-id", "values"];
/// The outputs that say what to deploy.
const OUTPUTS_TO_DEPLOY: [&str; 3] = ["files", "commit", "values"];
/// Names for the run's commit, which is a test merge in a pull request, and another release's in a restore.
const RUN_COMMIT: [&str; 3] = ["github.sha", "$GITHUB_SHA", "${GITHUB_SHA"];
/// Further names for what the run releases, each with the output that takes its place in a rollback.
/// A name comes before any that is the start of it, so that a message quotes the one that was written.
const RUN_RELEASE: [(&str, &str); 12] = [
    ("pull_request.head.sha", "commit"),
    ("github.event.after", "commit"),
    ("head_commit.id", "commit"),
    ("release.tag_name", "values"),
    ("github.event.ref", "values"),
    ("github.ref_name", "values"),
    ("github.ref", "values"),
    ("$GITHUB_REF_NAME", "values"),
    ("${GITHUB_REF_NAME", "values"),
    ("$GITHUB_REF", "values"),
    ("${GITHUB_REF", "values"),
    ("env.GITHUB_REF", "values"),
];

/// Returns what is wrong with the steps that follow `begin`. `begin` is that step's id.
pub(super) fn deploy_faults(steps: &[StepYaml], begin: &str) -> Vec<String> {
    let mut faults = Vec::new();
    if ignore_release(steps, &[begin]) {
        faults.push(format!(
            "No step between `begin` and `finish` is given the approved release, so they could deploy something else. \
             Point them at `${{{{ steps.{begin}.outputs.files }}}}`, or pass them the output `commit` or `values`."
        ));
    }
    for step in steps {
        if let Some(name) = RUN_COMMIT.into_iter().find(|name| step.mentions(name)) {
            faults.push(format!(
                "`{}` reads `{}`, which need not be the release's commit. Use `steps.{begin}.outputs.commit`.",
                step.label(),
                name.trim_start_matches(['$', '{'])
            ));
        }
    }
    faults
}

/// Returns what is wrong with the steps that follow the first `finish`. `begin` and `finish` are those steps' ids.
pub(super) fn rollback_faults(steps: &[StepYaml], begin: &str, finish: &str) -> Vec<String> {
    let mut faults = Vec::new();
    if ignore_release(steps, &[begin, finish]) {
        faults.push(format!(
            "No repeated step is given the earlier release, so they could deploy the failed one again. Point them at \
             `${{{{ steps.{finish}.outputs.files }}}}`, or pass them the output `commit` or `values`."
        ));
    }
    let of_begin = OUTPUTS_OF_ONE_RELEASE.map(|output| (format!("steps.{begin}.outputs.{output}"), output));
    let of_run = RUN_COMMIT.into_iter().map(|name| (name, "commit")).chain(RUN_RELEASE);
    let of_failed = Vec::from_iter(of_begin.into_iter().chain(of_run.map(|(name, output)| (name.to_owned(), output))));
    for step in steps {
        if let Some((name, output)) = of_failed.iter().find(|(name, _)| step.mentions(name)) {
            faults.push(format!(
                "`{}` reads `{}`, which describes the release that failed. Use `steps.{finish}.outputs.{output}`.",
                step.label(),
                name.trim_start_matches(['$', '{'])
            ));
        }
    }
    faults
}

/// Returns a fault if a command is given the approved files in a variable, never reads that variable, and has a path to
/// the build's `folder` instead. That is a common slip when an existing deploy step is moved here.
pub(super) fn stale_path(step: &StepYaml, folder: &str) -> Option<String> {
    let command = step.command().filter(|_| step.working_folder().is_none())?;
    let (variable, _) = step.variables().into_iter().find(|(_, value)| value.to_string().contains(".outputs.files"))?;
    let lines =
        command.lines().map(str::trim_start).filter(|line| !line.starts_with('#') && !line.starts_with("echo "));
    let mut words = lines.flat_map(|line| line.split(|letter: char| letter.is_whitespace() || "\"'=".contains(letter)));
    // Only a word with a slash counts, since the folder's name can also be an ordinary word, as in `--access public`.
    let is_folder = |word: &str| word.contains('/') && word.trim_start_matches("./").trim_end_matches('/') == folder;
    let names_folder = folder != "." && words.any(is_folder);
    let reads_release = [variable, ".outputs.files", FILES_FOLDER].iter().any(|name| command.contains(name));
    (names_folder && !reads_release).then(|| {
        format!(
            "`{}` names `{folder}`, and the approved files are not there. Write `${variable}` in place of `{folder}`.",
            step.label()
        )
    })
}

/// Tells whether there are steps, and none names the release's folder or reads what to deploy from a step in `ours`.
fn ignore_release(steps: &[StepYaml], ours: &[&str]) -> bool {
    let outputs = ours.iter().flat_map(|id| OUTPUTS_TO_DEPLOY.map(|output| format!("steps.{id}.outputs.{output}")));
    let names = Vec::from_iter(outputs.chain([FILES_FOLDER.to_owned()]));
    !steps.is_empty() && !steps.iter().any(|step| names.iter().any(|name| step.mentions(name)))
}
