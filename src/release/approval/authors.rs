//! Who took part in a change, and so may not approve it.

use std::collections::BTreeSet;

use crate::config::{same_name, spellings};
use crate::evidence::{CommitId, Result, User};
use crate::github::{AdoptedHistory, AuthoredCommit, History, WorkflowJob};
use crate::release::actions::JobContext;
use crate::release::change::Span;

/// GitHub's own account, which is the committer of whatever is merged or edited on its pages.
pub(in crate::release) const GITHUB_COMMITTER: &str = "web-flow";

/// Everyone whose approval of a change would be self-approval.
#[derive(Clone)]
pub struct Authors {
    accounts: Vec<User>,
    /// Those whose id may be unknown: whoever started the run, and co-authors who are named by login.
    logins: Vec<String>,
    is_complete: bool,
    /// The merged commits whose author has no account, and whose pusher is not known either.
    pub(in crate::release) untraced_commits: Vec<CommitId>,
}

/// Returns the commits whose authors matter to a release of a whole branch. Such a release has no live commit to be
/// compared with, so its own history is only `last_commit`.
pub(super) async fn whole_branch_history(context: &JobContext, last_commit: &History) -> Result<AdoptedHistory> {
    if last_commit.authored.iter().all(|commit| commit.parents.is_empty()) {
        return Ok(AdoptedHistory { history: last_commit.clone(), adopting_commits: Vec::new() });
    }
    context.github.adopted_history(&context.job.trigger.commit, &spellings(&context.inputs.config_path)).await
}

impl Authors {
    /// Gathers everyone. On a branch that includes who opened the merged pull requests, whose commits need not name them.
    pub(in crate::release) async fn read(context: &JobContext, span: Span, history: &History) -> Result<Self> {
        if !span.is_branch() {
            return Self::of_unmerged(context, history).await;
        }
        let (github, trigger) = (&context.github, &context.job.trigger);
        // A tag that is older than what is live brings no commit. Its own stands for the state that it goes back to.
        if trigger.tag.is_some() && history.commits.is_empty() && history.behind_by > 0 {
            return Self::of_branch(context, &github.commit(&trigger.commit).await?).await;
        }
        if matches!(span, Span::WholeBranch | Span::ReplacedBranch) {
            return Self::of_branch(context, &whole_branch_history(context, history).await?.history).await;
        }
        Self::of_branch(context, history).await
    }

    /// Gathers the people behind a change that is not merged. If a commit's address belongs to no account, anyone who
    /// pushed to the pull request may have written it.
    async fn of_unmerged(context: &JobContext, history: &History) -> Result<Self> {
        let named = Self::of(&context.job, history);
        match &context.job.trigger.pull_request {
            Some(pull) if history.authored.iter().any(|commit| commit.is_anonymous) => {
                Ok(match context.github.pushes(&pull.head.branch).await?.pushers() {
                    Some(pushers) => named.with(&pushers),
                    None => Self { is_complete: false, ..named },
                })
            }
            _ => Ok(named),
        }
    }

    /// Gathers the starter, the people whom a branch's commits name, and those behind the commits who are not named.
    pub(super) async fn of_branch(context: &JobContext, history: &History) -> Result<Self> {
        let unnamed = context.github.unnamed_authors(history, &context.job.trigger.branch).await?;
        let authors = Self::of(&context.job, history).with(unnamed.people());
        Ok(Self { untraced_commits: unnamed.untraced, ..authors })
    }

    /// Gathers those whom the event and the commits name: the pull request's author, the starter and the commits' people.
    pub fn of(job: &WorkflowJob, history: &History) -> Self {
        let (accounts, logins) = (history.people.clone(), history.logins.clone());
        let author = job.trigger.pull_request.iter().flat_map(|pull| &pull.user);
        Self { accounts, logins, is_complete: history.is_complete, untraced_commits: Vec::new() }
            .with(author)
            .with_starter(job)
    }

    /// Returns no authors, as for the demo's sample or where anyone may approve.
    pub fn nobody() -> Self {
        Self { accounts: Vec::new(), logins: Vec::new(), is_complete: true, untraced_commits: Vec::new() }
    }

    pub(super) fn of_commits<'a>(commits: impl IntoIterator<Item = &'a AuthoredCommit>) -> Self {
        let mut authors = Self::nobody();
        for commit in commits {
            authors.accounts.extend_from_slice(&commit.people);
            authors.logins.extend_from_slice(&commit.logins);
        }
        authors
    }

    pub(super) fn and(mut self, others: Self) -> Self {
        self.accounts.extend(others.accounts);
        self.logins.extend(others.logins);
        self.is_complete &= others.is_complete;
        self.untraced_commits.extend(others.untraced_commits);
        self
    }

    pub(super) fn with<'a>(mut self, users: impl IntoIterator<Item = &'a User>) -> Self {
        self.accounts.extend(users.into_iter().cloned());
        self
    }

    pub(super) fn with_login(mut self, login: &str) -> Self {
        self.logins.push(login.into());
        self
    }

    /// Adds whoever started the run.
    pub fn with_starter(self, job: &WorkflowJob) -> Self {
        let actor = job.actor_id.map(|id| User { login: job.actor.clone(), id, kind: String::new() });
        self.with(&job.trigger.sender).with(&actor).with_login(&job.actor)
    }

    pub fn include(&self, user: &User) -> bool {
        self.accounts.iter().any(|account| account.id == user.id)
            || self.logins.iter().any(|login| same_name(login, &user.login))
    }

    /// Tells the same of someone who is known only by their login.
    pub fn include_login(&self, login: &str) -> bool {
        self.accounts.iter().map(|account| &account.login).chain(&self.logins).any(|author| same_name(author, login))
    }

    /// Returns the logins of the people among them.
    pub fn people(&self) -> BTreeSet<String> {
        let logins = self.accounts.iter().map(|account| &account.login).chain(&self.logins);
        logins.filter(|login| !login.ends_with("[bot]") && *login != GITHUB_COMMITTER).cloned().collect()
    }

    /// Tells whether GitHub listed every commit, so that anyone who is not included is known not to be an author.
    pub fn are_all_known(&self) -> bool {
        self.is_complete
    }
}
