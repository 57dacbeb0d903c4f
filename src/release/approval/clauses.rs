//! The conditions that every grant must meet, whatever its source. Each is a pure function of what the caller has read.

use jiff::{SignedDuration, Timestamp};

use super::authors::Authors;
use super::conditions::tally;
use super::source::RERUN;
use crate::evidence::{CommitId, ConfigStamp, Failure, Grant, GrantedBy, Plan, Reason, Result, Review, Subject, User};
use crate::github::PullRequest;
use crate::ledger::View;

/// The advice that ends a refusal which `allow_self` would lift.
const ALLOW_SELF: &str = "or set `approval: {allow_self: true}` on the default branch";

/// What may change while a plan waits, as it is now.
pub struct CurrentState {
    pub read_at: Timestamp,
    pub pull_request: Option<PullRequest>,
    /// Whether the base still descends from the tip that was planned against, or the branch still holds the run's commit.
    pub is_branch_intact: bool,
    /// The tip of that base or branch.
    pub branch_tip: CommitId,
    /// The default branch's configuration, stamped for this plan. None when it no longer has a usable one.
    pub config: Option<ConfigStamp>,
}

/// Refuses a plan from another attempt of the run.
pub fn check_attempt(plan: &Subject, attempt: u64) -> Result<()> {
    if plan.run_attempt == attempt {
        return Ok(());
    }
    Err(Reason::AttemptMismatch.because(format!(
        "The plan is from attempt {}, and this is attempt {attempt}. GitHub may pass a re-run job without asking \
         anyone, so an earlier review does not carry over: re-run all jobs.",
        plan.run_attempt
    )))
}

/// Refuses a plan whose change or rules have moved on, or that is too old.
pub fn check_current(plan: &Plan, now: &CurrentState) -> Result<()> {
    let branch = &plan.subject.branch;
    match &now.pull_request {
        Some(pull) => check_pull_request(&plan.subject, pull, now.is_branch_intact)?,
        None if now.is_branch_intact => {}
        None => {
            let message = format!("`{branch}` no longer holds this run's commit. Start a new run.");
            return Err(Reason::HeadMoved.because(message));
        }
    }
    if !now.config.as_ref().is_some_and(|config| plan.config.agrees_with(config)) {
        let message = format!(
            "`{}` on the default branch has changed in a way that concerns this plan. {RERUN}",
            plan.config.path
        );
        return Err(Reason::ConfigChanged.because(message));
    }
    check_age(plan, now.read_at)
}

/// Refuses a plan that is older than its environment allows.
pub fn check_age(plan: &Plan, now: Timestamp) -> Result<()> {
    let hours = plan.target.approval.max_age_hours;
    // The age counts in both directions, since a plan that is dated in the future would otherwise never expire.
    if now.duration_since(plan.created_at).abs() >= SignedDuration::from_hours(hours.into()) {
        let message = format!("The plan is older than {hours} hours (`max_age_hours`). {RERUN}");
        return Err(Reason::PlanExpired.because(message));
    }
    Ok(())
}

/// Refuses a plan whose pull request is closed, or has another head or base.
pub fn check_pull_request(planned: &Subject, now: &PullRequest, is_base_intact: bool) -> Result<()> {
    let branch = &planned.branch;
    if !now.is_open() {
        Err(Reason::PullRequestClosed.because("The pull request is no longer open. Reopen it to release it."))
    } else if now.head.sha != planned.commit {
        Err(Reason::HeadMoved.because(format!(
            "The plan is for commit {}, and the head is now commit {}. Approve the newest run instead.",
            planned.commit.short(),
            now.head.sha.short()
        )))
    } else if now.base.branch != *branch {
        Err(Reason::BaseChanged.because(format!(
            "The plan is against `{branch}`, and the base is now `{}`. Push again to plan against it.",
            now.base.branch
        )))
    } else if !is_base_intact {
        Err(Reason::BaseChanged.because(format!("The history of `{branch}` was rewritten after planning. {RERUN}")))
    } else {
        Ok(())
    }
}

/// Refuses a plan that has already started a deploy, or that a newer run has overtaken.
pub fn check_unspent(plan: &Subject, view: &View) -> Result<()> {
    if let Some(entry) = view.started() {
        let message = format!(
            "A deploy has already started on this plan (ledger entry {}), and an approval allows only one deploy. \
             If that one ended `released`, nothing more is needed. Otherwise re-run all jobs, to make a new plan \
             and get a new review.",
            entry.sequence
        );
        return Err(Reason::GrantSpent.because(message));
    }
    match view.state.newer_run(plan) {
        Some(run) => Err(Reason::Superseded.because(format!(
            "The newer run {run} has already deployed to `{}`, and an older one never overwrites it. Start a new run.",
            plan.environment
        ))),
        None => Ok(()),
    }
}

/// Refuses a plan of the trusted workflow that has a receipt. Comments can be given and deleted at any time, so only
/// the receipt makes a rejection or a refusal final.
pub fn check_undecided(plan: &Plan, view: &View) -> Result<()> {
    match view.receipt().filter(|_| plan.grant_route.needs_trusted_run()) {
        Some(entry) => Err(Reason::PlanEnded
            .because(format!("This plan has already ended (ledger entry {}). {RERUN}", entry.sequence))),
        None => Ok(()),
    }
}

/// Returns a grant with only the approvals that count, if those are enough.
///
/// An author's comment merely does not count. An author's review has already let the job in, so it is refused.
pub fn check_grant(plan: &Plan, mut grant: Grant, authors: &Authors) -> Result<Grant> {
    match grant.by {
        GrantedBy::Environment => check_approvers(plan, &grant.approvals, authors)?,
        GrantedBy::Comment => grant.approvals = check_quorum(plan, grant.approvals, authors)?,
        GrantedBy::Rules => {}
    }
    Ok(grant)
}

fn check_quorum(plan: &Plan, approvals: Vec<Review>, authors: &Authors) -> Result<Vec<Review>> {
    let approval = &plan.target.approval;
    let check = |review: &Review| check_approver(&review.user, approval.allow_self, authors);
    tally::quorum(approvals, approval.quorum(), |review| check(review).is_err()).map_err(|shortfall| {
        shortfall.barred.iter().find_map(|review| check(review).err()).unwrap_or_else(|| {
            Reason::ApprovalMissing.because(format!(
                "The plan lacks {} of the {} approvals that it needs. A comment no longer counts once it is edited or \
                 deleted, or its writer has lost write access. {RERUN}",
                shortfall.missing,
                approval.quorum()
            ))
        })
    })
}

/// Refuses approvals unless each is by a person who is known not to be an author of the change.
pub fn check_approvers(plan: &Plan, approvals: &[Review], authors: &Authors) -> Result<()> {
    if approvals.is_empty() {
        return Err(Reason::ApprovalMissing.because(format!("Nobody has approved this plan. {RERUN}")));
    }
    approvals.iter().try_for_each(|review| check_approver(&review.user, plan.target.approval.allow_self, authors))
}

/// Returns the failure for an approval by a bot, which never grants.
pub(super) fn not_a_person(user: &User) -> Failure {
    Reason::ApproverIsBot
        .because(format!("`{}` is not a person, and only a person can approve a release. {RERUN}", user.login))
}

fn check_approver(user: &User, allow_self: bool, authors: &Authors) -> Result<()> {
    let login = &user.login;
    if user.kind != "User" {
        return Err(not_a_person(user));
    }
    if allow_self {
        return Ok(());
    }
    if authors.include(user) {
        return Err(Reason::SelfApproval.because(format!(
            "`{login}` wrote a change that needs another person's approval, or started this run. Ask another \
             reviewer, {ALLOW_SELF}."
        )));
    }
    check_authors_known(authors)
}

/// Refuses a change whose authors are not all known, since then no approver can be shown not to be one.
pub fn check_authors_known(authors: &Authors) -> Result<()> {
    if authors.are_all_known() {
        return Ok(());
    }
    Err(Reason::AuthorsUnknown.because(format!(
        "GitHub does not list every commit, co-author and push of this change, or it has over 5,000 commits. So any \
         reviewer may be an author. In a pull request, squash the commits under an e-mail address that belongs to your \
         account, {ALLOW_SELF}."
    )))
}
