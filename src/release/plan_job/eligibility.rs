//! Tells people beforehand whose approval would be refused, so that none is wasted.

use std::collections::BTreeSet;

use super::input::{ActionsInput, LedgerInput, PlanInput};
use super::selection::Selection;
use crate::config::{Approval, ApprovalBy};
use crate::evidence::{CommitId, Finding, Verdict};
use crate::github::Reviewer;
use crate::release::approval::{Authors, EarlierApprovals};
use crate::release::change::Span;

/// Which of an environment's required reviewers or approvers cannot approve a plan.
pub(super) struct Eligibility {
    /// Their logins. A team's members are not known, so with a team this names every author.
    pub(super) cannot_approve: Vec<String>,
    are_enough_left: bool,
    /// The authors who may approve a first release only because too few other reviewers are known.
    admitted_authors: Vec<String>,
    /// The commits whose author could not be found, and so cannot be barred.
    untraced_commits: Vec<CommitId>,
}

/// The people behind a change.
struct ChangeAuthors {
    all: Authors,
    /// Those who may not approve, since nobody else has approved their part.
    barred: Authors,
}

impl ChangeAuthors {
    fn all_barred(all: Authors) -> Self {
        Self { barred: all.clone(), all }
    }
}

impl Eligibility {
    pub(super) async fn read(
        input: &PlanInput,
        actions: &ActionsInput,
        ledger: &LedgerInput,
        selection: &Selection,
    ) -> Self {
        let context = &actions.context;
        let ChangeAuthors { all, mut barred } = if selection.target.approval.allow_self {
            ChangeAuthors::all_barred(Authors::nobody())
        } else {
            read_authors(input, actions, ledger, selection).await
        };
        let approval = &selection.target.approval;
        if actions.prevents_self_review && approval.by.is_environment() {
            barred = barred.with_starter(&context.job);
        }
        let mut eligibility = Self::among(approval, &actions.reviewers, &barred);
        if input.change.span == Span::WholeBranch {
            let authors = Self::among(approval, &actions.reviewers, &all).cannot_approve.into_iter();
            eligibility.admitted_authors = authors.filter(|login| !barred.include_login(login)).collect();
        }
        Self { untraced_commits: all.untraced_commits, ..eligibility }
    }

    fn among(approval: &Approval, reviewers: &[Reviewer], barred: &Authors) -> Self {
        if approval.by.is_environment() {
            return Self::among_reviewers(reviewers, barred);
        }
        let (cannot_approve, left): (Vec<_>, Vec<_>) =
            approval.approvers.iter().cloned().partition(|login| barred.include_login(login));
        Self {
            cannot_approve,
            are_enough_left: left.len() >= approval.quorum(),
            admitted_authors: Vec::new(),
            untraced_commits: Vec::new(),
        }
    }

    fn among_reviewers(reviewers: &[Reviewer], barred: &Authors) -> Self {
        let mut cannot_approve = BTreeSet::new();
        let mut is_anyone_left = false;
        for reviewer in reviewers {
            match reviewer {
                Reviewer::User(user) if barred.include(user) => cannot_approve.extend([user.login.clone()]),
                Reviewer::User(_) => is_anyone_left = true,
                Reviewer::Team => {
                    cannot_approve.extend(barred.people());
                    is_anyone_left = true;
                }
            }
        }
        Self {
            cannot_approve: cannot_approve.into_iter().collect(),
            are_enough_left: is_anyone_left,
            admitted_authors: Vec::new(),
            untraced_commits: Vec::new(),
        }
    }

    /// Returns the finding for a plan that nobody can approve, or that one of its authors can.
    pub(super) fn finding(&self, approval: &Approval) -> Option<Finding> {
        let (message, remedy) = match approval.by {
            ApprovalBy::Environment => (
                "Every required reviewer wrote this change or started the run, so any approval will be refused as \
                 self-approval.",
                "If one of them only started the run, have an author start it instead. Otherwise add another required \
                 reviewer to the GitHub environment, or set `approval: {allow_self: true}` on the default branch.",
            ),
            ApprovalBy::Comment => (
                "Too few approvers are left without those who wrote this change or started the run.",
                "If one of them only started the run, have an author start it instead. Otherwise add to \
                 `approval.approvers`, or set `approval: {allow_self: true}`, on the default branch.",
            ),
            // A finding would itself make the plan need a person. The report says so if it does need one.
            ApprovalBy::Rules => return None,
        };
        if !self.are_enough_left {
            return Some(Finding::new("no_eligible_reviewer", Verdict::Review, message, remedy));
        }
        if !self.admitted_authors.is_empty() {
            return Some(author_may_approve(&self.admitted_authors));
        }
        Some(unknown_author_may_approve(self.untraced_commits.first()?))
    }
}

fn author_may_approve(logins: &[String]) -> Finding {
    let names = Vec::from_iter(logins.iter().map(|login| format!("`{login}`"))).join(", ");
    Finding::new(
        "author_may_approve",
        Verdict::Review,
        format!(
            "This first release deploys the whole branch, and barring all of its authors could leave no reviewer. So \
             these authors may approve, since their work was approved by others or is older than the configuration: \
             {names}."
        ),
        "Have someone who wrote none of the branch approve. To enforce that, list such a reviewer by name, and \
         re-run all jobs.",
    )
}

fn unknown_author_may_approve(commit: &CommitId) -> Finding {
    Finding::new(
        "author_may_approve",
        Verdict::Review,
        format!(
            "Commit {} brings work whose author has no GitHub account, and GitHub does not show everyone who pushed it. \
             So that author cannot be kept from approving.",
            commit.short()
        ),
        "Do not approve if the work is yours. Add your commits' e-mail address to your GitHub account, and re-run all jobs.",
    )
}

/// Finds the authors, and which of them may not approve. The release job works that out again, so a failure here only
/// warns.
async fn read_authors(
    input: &PlanInput,
    actions: &ActionsInput,
    ledger: &LedgerInput,
    selection: &Selection,
) -> ChangeAuthors {
    let (context, change) = (&actions.context, &input.change);
    let read = match &selection.authors {
        Some(authors) => Ok(authors.clone()),
        None => Authors::read(context, change.span, &change.history).await,
    };
    let authors = match read {
        Ok(authors) => authors,
        Err(failure) => {
            context.warn(&failure);
            return ChangeAuthors::all_barred(Authors::of(&context.job, &change.history));
        }
    };
    // Earlier approvals cost requests, so they are looked for only if an author could be asked.
    if Eligibility::among(&selection.target.approval, &actions.reviewers, &authors).cannot_approve.is_empty() {
        return ChangeAuthors::all_barred(authors);
    }
    let earlier = EarlierApprovals {
        context,
        settings: &input.settings,
        environment: &input.subject.environment,
        archive: &ledger.archive,
        view: &ledger.view,
        repo: &change.repo,
        span: change.span,
        base: change.range.base.as_ref(),
        history: &change.history,
        overrides_freeze: selection.freeze_override.is_some(),
    };
    let remaining = earlier.remaining_authors().await.inspect_err(|failure| context.warn(failure));
    match remaining.ok().flatten() {
        Some(barred) => ChangeAuthors { all: authors, barred },
        None => ChangeAuthors::all_barred(authors),
    }
}
