//! What started the run.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::evidence::{CommitId, Event, OrFail, Reason, Result, User};

/// Reads the fields that `T` has from the payload of the event `name`.
pub(super) fn read_payload<T: DeserializeOwned>(name: &str, payload: &[u8]) -> Result<T> {
    serde_json::from_slice(payload)
        .or_fail(Reason::EventInvalid, format!("the file at GITHUB_EVENT_PATH is not a whole `{name}` event"))
}

/// A pull request, with the fields that both an event and the REST API give.
#[derive(Debug, Clone, Deserialize)]
pub struct PullRequest {
    pub number: u64,
    #[serde(default)]
    pub title: String,
    pub state: String,
    #[serde(default)]
    pub draft: bool,
    pub user: Option<User>,
    pub head: Side,
    pub base: Side,
    /// Absent from a list of pull requests, and null in some events.
    pub merged: Option<bool>,
    pub merged_at: Option<jiff::Timestamp>,
    /// Once it is merged: the commit on its base that holds its work, whichever way it was merged.
    pub merge_commit_sha: Option<CommitId>,
}

/// The head or the base of a pull request.
#[derive(Debug, Clone, Deserialize)]
pub struct Side {
    #[serde(rename = "ref")]
    pub branch: String,
    pub sha: CommitId,
    /// The repository that holds the branch, or `None` once a fork has been deleted.
    repo: Option<RepositoryName>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
struct RepositoryName {
    full_name: String,
}

impl PullRequest {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn is_from_fork(&self) -> bool {
        self.head.repo.is_none() || self.head.repo != self.base.repo
    }
}

/// The event that started the run, and the commit and branch that it concerns.
#[derive(Debug, Clone)]
pub struct Trigger {
    pub event: Event,
    /// The commit to release. For a pull request this is its own head, never GitHub's test merge.
    pub commit: CommitId,
    /// The base branch, or the branch that the run is on. A run on a tag has the whole `refs/tags/…` here, until the
    /// release branch that has the tag is known.
    pub branch: String,
    /// The name of the tag that the run is on.
    pub tag: Option<String>,
    /// For a push: what the ref pointed to before. None if the push made it.
    pub before: Option<CommitId>,
    pub default_branch: String,
    /// Whether the event says that the repository is private.
    pub is_private: bool,
    pub pull_request: Option<PullRequest>,
    pub sender: Option<User>,
    /// The texts that were typed into the form of a run that was started by hand.
    pub inputs: Vec<String>,
}

#[derive(Deserialize)]
struct Payload {
    repository: Repository,
    sender: Option<User>,
    pull_request: Option<PullRequest>,
    merge_group: Option<MergeGroup>,
    inputs: Option<BTreeMap<String, Value>>,
    action: Option<String>,
    release: Option<Release>,
    #[serde(rename = "ref")]
    git_ref: Option<String>,
    before: Option<String>,
    #[serde(default)]
    deleted: bool,
}

#[derive(Deserialize)]
struct Repository {
    default_branch: String,
    #[serde(default)]
    private: bool,
}

#[derive(Deserialize)]
struct MergeGroup {
    head_sha: String,
    base_ref: String,
}

#[derive(Deserialize)]
struct Release {
    tag_name: String,
    draft: bool,
}

const TAGS: &str = "refs/tags/";

impl Payload {
    /// Returns the whole ref of a run that has no pull request.
    fn run_ref(&self, event: Event, variable: impl Fn(&str) -> Result<String>) -> Result<String> {
        if self.deleted {
            // GitHub gives such a run the default branch's ref and commit.
            return Err(match self.git_ref.as_ref().and_then(|name| name.strip_prefix(TAGS)) {
                Some(tag) => {
                    Reason::TagDeleted.because(format!("This push deleted the tag {tag:?}, so nothing is released."))
                }
                None => Reason::EventInvalid.because("A deleted branch has nothing to release."),
            });
        }
        match (event, &self.release, self.action.as_deref()) {
            // `GITHUB_REF` is known to be empty now and then for this event, so the tag is read from its payload.
            (Event::Release, Some(release), Some("published" | "released" | "prereleased" | "created"))
                if !release.draft =>
            {
                Ok(format!("{TAGS}{}", release.tag_name))
            }
            (Event::Release, ..) => Err(Reason::EventInvalid.because(
                "This `release` event does not publish a release. Give the workflow `release: {types: [published]}`.",
            )),
            _ => variable("GITHUB_REF"),
        }
    }
}

impl Trigger {
    /// Tells whether the run releases a branch or a tag, and so is compared with what is live rather than with a base.
    pub fn is_branch_run(&self) -> bool {
        matches!(self.event, Event::Push | Event::Release | Event::WorkflowDispatch)
    }

    /// Tells whether the run was given an input that a plan claims, which `is_claimed` recognises.
    ///
    /// The job's own input decides if it has one. Otherwise any of the event's will do, since workflows name them freely.
    pub fn was_given(&self, own_input: Option<&str>, is_claimed: impl Fn(&str) -> bool) -> bool {
        match own_input {
            Some(input) => is_claimed(input),
            None => self.inputs.iter().any(|input| is_claimed(input)),
        }
    }

    /// Describes a scheduled run. GitHub documents no payload for it, and always starts it on the default branch.
    pub(super) fn scheduled(variable: impl Fn(&str) -> Result<String>) -> Result<Self> {
        let commit = CommitId::parse(&variable("GITHUB_SHA")?);
        let commit = commit.ok_or_else(|| Reason::EventInvalid.because("GITHUB_SHA is not a full hash."))?;
        let reference = variable("GITHUB_REF")?;
        let branch = reference.strip_prefix("refs/heads/").unwrap_or(&reference).to_owned();
        Ok(Self {
            event: Event::Schedule,
            commit,
            default_branch: branch.clone(),
            is_private: false,
            branch,
            tag: None,
            before: None,
            pull_request: None,
            sender: None,
            inputs: Vec::new(),
        })
    }

    /// `variable` reads the runner's variables, which name the commit and branch of a run that has no pull request.
    pub(super) fn parse(name: &str, payload: &[u8], variable: impl Fn(&str) -> Result<String>) -> Result<Self> {
        let invalid = |message: String| Reason::EventInvalid.because(message);
        let event = match name {
            "pull_request" => Event::PullRequest,
            "merge_group" => Event::MergeGroup,
            "push" => Event::Push,
            "release" => Event::Release,
            "workflow_dispatch" => Event::WorkflowDispatch,
            "schedule" => return Self::scheduled(variable),
            // `pull_request_target` is refused on purpose: it would run a fork's code beside a token that can write.
            _ => {
                let known = "`pull_request`, `merge_group`, `push`, `release` or `workflow_dispatch`";
                return Err(invalid(format!("A `{name}` event cannot be released. Run this workflow on {known}.")));
            }
        };
        let payload: Payload = read_payload(name, payload)?;
        let branch_of = |name: &str| name.strip_prefix("refs/heads/").unwrap_or(name).to_owned();
        let mut tag = None;
        let (commit, branch) = match (event, &payload.pull_request, &payload.merge_group) {
            (Event::PullRequest, Some(pull), _) => (pull.head.sha.to_string(), pull.base.branch.clone()),
            (Event::MergeGroup, _, Some(group)) => (group.head_sha.clone(), branch_of(&group.base_ref)),
            (Event::PullRequest | Event::MergeGroup, ..) => {
                return Err(invalid(format!("The file at GITHUB_EVENT_PATH has no `{name}` object.")));
            }
            _ => {
                let run_ref = payload.run_ref(event, &variable)?;
                tag = run_ref.strip_prefix(TAGS).map(String::from);
                (variable("GITHUB_SHA")?, branch_of(&run_ref))
            }
        };
        let Some(commit) = CommitId::parse(&commit) else {
            return Err(invalid(format!("The event names the commit {commit:?}, which is not a full hash.")));
        };
        // A ref that did not exist is written as zeros.
        let before = payload.before.as_deref().filter(|id| event == Event::Push && id.contains(|digit| digit != '0'));
        let before = before.and_then(CommitId::parse);
        let Payload {
            repository: Repository { default_branch, private: is_private },
            sender,
            pull_request,
            inputs,
            ..
        } = payload;
        let pull_request = if event == Event::PullRequest { pull_request } else { None };
        let form = inputs.unwrap_or_default();
        let texts = form.values().filter_map(Value::as_str).map(str::trim).filter(|text| !text.is_empty());
        let inputs = texts.map(String::from).collect();
        Ok(Self { event, commit, branch, tag, before, default_branch, is_private, pull_request, sender, inputs })
    }
}
