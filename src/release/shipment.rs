//! Works out whose work a release carries. The plan job does so for the reviewer, and the release job for the ledger.

use std::collections::BTreeSet;

use super::actions::JobContext;
use super::approval::GITHUB_COMMITTER;
use super::change::Span;
use crate::evidence::{CommitId, Result, Shipment, ShippedPull, User};
use crate::github::{History, MergedPull, MergedPulls};

/// A shipment goes into the ledger, so it lists only this many of the newest pull requests.
const MAX_PULL_REQUESTS: usize = 300;

/// The commits that a release compares.
pub(super) struct Compared<'a> {
    pub(super) span: Span,
    /// The live commit, or the tip of a pull request's base.
    pub(super) base: Option<&'a CommitId>,
    pub(super) head: &'a CommitId,
    pub(super) history: &'a History,
}

/// Returns what a release carries. The list decides nothing, so a failure to read it only marks it as incomplete.
pub(super) async fn read(context: &JobContext, compared: Compared<'_>) -> Shipment {
    let history = compared.history;
    let found = match compared.span {
        Span::PullRequest => Ok(of_pull_request(context)),
        Span::SinceLive | Span::WholeBranch | Span::ReplacedBranch => of_branch(context, history).await,
        Span::Restore => of_restore(context, compared.base, compared.head).await,
    };
    let mut shipment = found.inspect_err(|failure| context.warn(failure)).unwrap_or_default();
    // Of a branch with nothing to be compared with, only the head is read.
    shipment.is_complete &= compared.base.is_some();

    let mut authors = BTreeSet::from_iter(shipment.pull_requests.iter().filter_map(|pull| pull.author.clone()));
    authors.extend(history.people.iter().map(|user| user.login.clone()));
    authors.extend(history.logins.iter().cloned());
    authors.remove(GITHUB_COMMITTER);
    Shipment { authors: authors.into_iter().collect(), ..shipment }
}

fn of_pull_request(context: &JobContext) -> Shipment {
    let pull = context.job.trigger.pull_request.iter();
    let pull_requests = pull.map(|pull| shipped(context, pull.number, &pull.title, pull.user.as_ref())).collect();
    Shipment { pull_requests, is_complete: true, ..Shipment::default() }
}

async fn of_branch(context: &JobContext, history: &History) -> Result<Shipment> {
    let MergedPulls { pulls, direct_commits, is_complete, .. } =
        context.github.merged_pulls(history, &context.job.trigger.branch).await?;
    let describe = |pull: &MergedPull| ShippedPull {
        merge_commit: pull.merge_commit.clone(),
        ..shipped(context, pull.number, &pull.title, pull.author.as_ref())
    };
    let left_out = pulls.len().saturating_sub(MAX_PULL_REQUESTS);
    let pull_requests = pulls[left_out..].iter().map(describe).collect();
    let is_complete = is_complete && left_out == 0;
    Ok(Shipment { pull_requests, other_commits: direct_commits.len(), is_complete, ..Shipment::default() })
}

/// Looks both ways, since a restore can also go forward to a release that an earlier restore took out.
async fn of_restore(context: &JobContext, live: Option<&CommitId>, restored: &CommitId) -> Result<Shipment> {
    let Some(live) = live else { return Ok(Shipment::default()) };
    let (mut returning, leaving) =
        tokio::try_join!(between(context, live, restored), between(context, restored, live))?;
    // A pull request that was released and then squashed is on both sides, under different commits, and stays live.
    let mut restored_away = leaving.pull_requests.clone();
    restored_away.retain(|pull| !returning.has(pull.number));
    returning.pull_requests.retain(|pull| !leaving.has(pull.number));
    Ok(Shipment { restored_away, is_complete: returning.is_complete && leaving.is_complete, ..returning })
}

/// Returns what `head` has and `base` lacks.
async fn between(context: &JobContext, base: &CommitId, head: &CommitId) -> Result<Shipment> {
    let Some(history) = context.github.history(base, head).await? else { return Ok(Shipment::default()) };
    let mut shipment = of_branch(context, &history).await?;
    // If `base` is a pull request's head, it has all of that pull request but the commit that merged it.
    let merges_of_base = history.authored.iter().filter(|commit| commit.parents.iter().skip(1).any(|it| it == base));
    let merges_of_base = Vec::from_iter(merges_of_base.map(|commit| &commit.id));
    shipment.pull_requests.retain(|pull| pull.merge_commit.as_ref().is_none_or(|it| !merges_of_base.contains(&it)));
    Ok(shipment)
}

fn shipped(context: &JobContext, number: u64, title: &str, author: Option<&User>) -> ShippedPull {
    let title = context.console.recordable(title);
    ShippedPull { number, title, author: author.map(|user| user.login.clone()), merge_commit: None }
}
