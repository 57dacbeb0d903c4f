//! Reads the workflow files of a commit.

use crate::config::WORKFLOW_FOLDER;
use crate::evidence::{CommitId, Result};
use crate::github::WorkflowYaml;
use crate::repo::Repo;

/// Returns each workflow of a commit with its path. A file that cannot be parsed is left out. This blocks.
pub(super) fn workflows_at(repo: &Repo, commit: &CommitId) -> Result<Vec<(String, WorkflowYaml)>> {
    repo.fetch(&[commit])?;
    let mut paths = Vec::new();
    repo.walk(commit, |entry| {
        let path = String::from_utf8_lossy(entry.path);
        let is_yaml = path.ends_with(".yml") || path.ends_with(".yaml");
        if entry.is_file() && is_yaml && path.strip_prefix(WORKFLOW_FOLDER).is_some_and(|name| !name.contains('/')) {
            paths.push(path.into_owned());
        }
    })?;
    let mut workflows = Vec::new();
    for path in paths {
        let yaml = repo.read_file(commit, &path)?.and_then(|bytes| WorkflowYaml::parse(&bytes).ok());
        workflows.extend(yaml.map(|yaml| (path, yaml)));
    }
    Ok(workflows)
}
