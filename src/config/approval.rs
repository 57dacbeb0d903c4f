//! Who grants an environment's releases, and for how long a plan may wait.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{same_name, spellings};

pub const WORKFLOW_FOLDER: &str = ".github/workflows/";
const DEFAULT_WORKFLOW: &str = "release.yml";

/// How an environment's releases are approved.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalBy {
    /// The required reviewers of the GitHub environment.
    #[default]
    Environment,
    /// The `approvers`, each with a comment that names the plan's digest.
    Comment,
    /// Nobody, for a plan with no findings to review. Any other plan needs the comments of the `approvers`.
    Rules,
}

/// Who may approve, and for how long.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Approval {
    /// How a release is approved. The default is `environment`.
    #[serde(skip_serializing_if = "ApprovalBy::is_environment")]
    pub by: ApprovalBy,
    /// The GitHub logins of the people who may approve by comment.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub approvers: Vec<String>,
    /// How many of the `approvers` must approve. The default is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    /// Allows releases although the GitHub environment admits more than the default branch, or does not exist.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allow_unprotected: bool,
    /// The file names of the workflows whose plans a trusted workflow may release. The default is `release.yml`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub workflows: Vec<String>,
    /// Lets the change's authors, and whoever started the run, approve it.
    pub allow_self: bool,
    /// Demands that the reviewer's comment quotes the plan's digest.
    pub require_digest: bool,
    /// A plan older than this cannot be released.
    pub max_age_hours: u32,
}

impl Default for Approval {
    fn default() -> Self {
        Self {
            by: ApprovalBy::Environment,
            approvers: Vec::new(),
            count: None,
            allow_unprotected: false,
            workflows: Vec::new(),
            allow_self: false,
            require_digest: false,
            max_age_hours: 168,
        }
    }
}

impl ApprovalBy {
    pub fn is_environment(&self) -> bool {
        *self == Self::Environment
    }
}

impl Approval {
    /// Returns how many people must approve by comment.
    pub fn quorum(&self) -> usize {
        self.count.unwrap_or(1)
    }

    /// Tells whether a trusted workflow may release the plans of the workflow file at `path`.
    pub fn accepts_plans_of(&self, path: &str) -> bool {
        let Some(name) = path.strip_prefix(WORKFLOW_FOLDER) else { return false };
        if self.workflows.is_empty() {
            return spellings(DEFAULT_WORKFLOW).into_iter().any(|default| default == name);
        }
        self.workflows.iter().any(|listed| listed == name)
    }

    /// Returns these settings with each login and file name in its plain form, or says why they cannot work.
    pub(super) fn checked(mut self) -> Result<Self, String> {
        if self.max_age_hours == 0 {
            return Err("`approval.max_age_hours` must be at least 1".into());
        }
        if self.by.is_environment() {
            return self.check_no_comment_keys().map(|()| self);
        }
        self.approvers = self.approvers.iter().map(|written| login(written)).collect::<Result<_, _>>()?;
        self.workflows = self.workflows.iter().map(|written| workflow_name(written)).collect::<Result<_, _>>()?;
        if self.approvers.is_empty() {
            return Err("`approval.approvers` must list at least one login. With `by: rules` too, a plan that has \
                        findings needs a person"
                .into());
        }
        for (index, login) in self.approvers.iter().enumerate() {
            if self.approvers[..index].iter().any(|earlier| same_name(earlier, login)) {
                return Err(format!("`approval.approvers` lists `{login}` twice, and each person counts once"));
            }
        }
        if !(1..=self.approvers.len()).contains(&self.quorum()) {
            return Err(format!(
                "`approval.count` must be from 1 to {}, the number of `approvers`",
                self.approvers.len()
            ));
        }
        Ok(self)
    }

    fn check_no_comment_keys(&self) -> Result<(), String> {
        let keys = [
            ("approvers", !self.approvers.is_empty()),
            ("count", self.count.is_some()),
            ("allow_unprotected", self.allow_unprotected),
            ("workflows", !self.workflows.is_empty()),
        ];
        match keys.into_iter().find(|(_, is_set)| *is_set) {
            Some((key, _)) => Err(format!(
                "`approval.{key}` needs `by: comment` or `by: rules`. Without those, the GitHub environment's required \
                 reviewers approve"
            )),
            None => Ok(()),
        }
    }
}

/// Reads a person's login, which may be written with its `@`.
fn login(written: &str) -> Result<String, String> {
    let name = written.trim().trim_start_matches('@');
    if name.contains('/') {
        return Err(format!(
            "`approval.approvers` lists the team `{name}`, and a workflow's token cannot read a team's members. List \
             their logins"
        ));
    }
    if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter)) {
        return Err(format!("`approval.approvers` lists {written:?}, which is not a person's GitHub login"));
    }
    Ok(name.into())
}

/// Reads a workflow's file name, which may be written with its folder.
fn workflow_name(written: &str) -> Result<String, String> {
    let name = written.trim().trim_start_matches(WORKFLOW_FOLDER);
    if name.contains('/') || !(name.ends_with(".yml") || name.ends_with(".yaml")) {
        return Err(format!("`approval.workflows` lists {written:?}, which is not a file name such as `release.yml`"));
    }
    Ok(name.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checked(yaml: &str) -> Result<Approval, String> {
        crate::config::yaml::read::<Approval>(yaml.as_bytes()).unwrap().checked()
    }

    #[test]
    fn logins_and_workflows_may_be_written_as_people_know_them() {
        let approval = checked("{by: rules, approvers: ['@rita', sam_acme], workflows: [.github/workflows/ship.yaml]}");
        let approval = approval.unwrap();
        assert_eq!(approval.approvers, ["rita", "sam_acme"]);
        assert!(approval.accepts_plans_of(".github/workflows/ship.yaml"));
        assert!(!approval.accepts_plans_of(".github/workflows/release.yml"));
        assert!(Approval::default().accepts_plans_of(".github/workflows/release.yaml"));
        assert!(!Approval::default().accepts_plans_of("release.yml"));
    }

    #[test]
    fn settings_that_cannot_work_name_their_cause() {
        for (yaml, cause) in [
            ("{by: comment}", "at least one login"),
            ("{by: rules}", "at least one login"),
            ("{by: comment, approvers: [acme/ops]}", "team"),
            ("{by: comment, approvers: ['helper[bot]']}", "not a person's"),
            ("{by: comment, approvers: [rita, Rita]}", "twice"),
            ("{by: comment, approvers: [rita], count: 2}", "from 1 to 1"),
            ("{by: comment, approvers: [rita], count: 0}", "from 1 to 1"),
            ("{by: comment, approvers: [rita], workflows: [Release]}", "not a file name"),
            ("{approvers: [rita]}", "needs `by: comment`"),
            ("{allow_unprotected: true}", "needs `by: comment`"),
        ] {
            assert!(checked(yaml).is_err_and(|message| message.contains(cause)), "{yaml}");
        }
    }

    #[test]
    fn the_defaults_are_written_as_they_were_before_comments_could_grant() {
        let written = serde_json::to_string(&Approval::default()).unwrap();
        assert_eq!(written, r#"{"allow_self":false,"require_digest":false,"max_age_hours":168}"#);
    }
}
