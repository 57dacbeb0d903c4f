//! Which reviews count, and whose.

use super::RERUN;
use crate::config::same_name;
use crate::evidence::{Failure, Plan, Reason, Result, Review, User, short};
use crate::github::{History, WorkflowJob};

/// Everyone whose approval of a change would be self-approval.
pub(in crate::release) struct Authors {
    ids: Vec<u64>,
    /// Also by name, since not every runner gives the actor's id.
    actor: String,
    is_complete: bool,
}

impl Authors {
    pub(in crate::release) fn of(job: &WorkflowJob, history: &History) -> Self {
        let author = job.trigger.pull_request.iter().flat_map(|pull| &pull.user);
        let people = author.chain(&job.trigger.sender).chain(&history.people);
        Self {
            ids: people.map(|user| user.id).chain(job.actor_id).collect(),
            actor: job.actor.clone(),
            is_complete: history.is_complete,
        }
    }

    pub(in crate::release) fn include(&self, user: &User) -> bool {
        self.ids.contains(&user.id) || same_name(&self.actor, &user.login)
    }
}

/// Reviews have no id or order, so equal entries are counted. A login may be renamed meanwhile; its id may not.
fn new_reviews<'a>(before: &[Review], now: &'a [Review]) -> Vec<&'a Review> {
    let mut unmatched: Vec<&Review> = before.iter().collect();
    let is_new = |review: &&Review| {
        let is_same =
            |old: &&Review| (&old.state, old.user.id, &old.comment) == (&review.state, review.user.id, &review.comment);
        unmatched.iter().position(is_same).map(|index| unmatched.swap_remove(index)).is_none()
    };
    now.iter().filter(is_new).collect()
}

pub(in crate::release) fn rejections(before: &[Review], now: &[Review]) -> Vec<Review> {
    new_reviews(before, now).into_iter().filter(|review| review.state == "rejected").cloned().collect()
}

pub(in crate::release) fn rejection(review: &Review) -> Failure {
    let message =
        format!("`{}` rejected this release. Push a change, or re-run all jobs to ask again.", review.user.login);
    Reason::ApprovalRejected.because(message)
}

/// The reviews that grant this plan.
pub(in crate::release) fn approvals(
    plan: &Plan,
    digest: &str,
    now: &[Review],
    authors: &Authors,
) -> Result<Vec<Review>> {
    if let Some(review) = rejections(&plan.reviews_before, now).first() {
        return Err(rejection(review));
    }
    let (approved, others): (Vec<&Review>, _) =
        new_reviews(&plan.reviews_before, now).into_iter().partition(|review| review.state == "approved");
    let environment = &plan.subject.environment;
    if approved.is_empty() {
        return Err(match others.iter().find(|review| review.state != "pending") {
            Some(Review { state, user, .. }) => Reason::ApprovalBypassed.because(format!(
                "The review by `{}` is `{state}`, not `approved`. Bypassing the environment's rules is no grant. {RERUN}",
                user.login
            )),
            None => Reason::ApprovalMissing.because(format!(
                "Nobody has approved `{environment}` in this run since the plan was made. Check that the release job \
                 has `environment: {environment}`. {RERUN}"
            )),
        });
    }
    for review in &approved {
        check_reviewer(&review.user, plan.target.approval.allow_self, authors)?;
        check_comment(plan, digest, &review.comment)?;
    }
    Ok(approved.into_iter().cloned().collect())
}

fn check_reviewer(user: &User, allow_self: bool, authors: &Authors) -> Result<()> {
    let login = &user.login;
    if user.kind != "User" {
        return Err(Reason::ApproverIsBot
            .because(format!("`{login}` is not a person, and only a person grants a release. {RERUN}")));
    }
    let fix = "or set `approval: {allow_self: true}` on the default branch";
    if allow_self {
        Ok(())
    } else if authors.include(user) {
        let message =
            format!("`{login}` wrote this change or started its run. Re-run all jobs and ask another reviewer, {fix}.");
        Err(Reason::SelfApproval.because(message))
    } else if authors.is_complete {
        Ok(())
    } else {
        let message = format!(
            "GitHub does not list every commit of this change, so `{login}` may be an author. Squash the commits, {fix}."
        );
        Err(Reason::AuthorsUnknown.because(message))
    }
}

/// A word of 12 or 64 hex digits quotes a digest, unless it is the start of one of the plan's commits.
fn check_comment(plan: &Plan, digest: &str, comment: &str) -> Result<()> {
    let comment = comment.to_lowercase();
    let words = comment.split(|letter: char| !letter.is_ascii_alphanumeric());
    let hashes: Vec<&str> =
        words.filter(|word| word.len() >= 12 && word.bytes().all(|digit| digit.is_ascii_hexdigit())).collect();
    let ours = [digest, &plan.subject.commit, &plan.base_commit, &plan.scope.merge_base];
    let is_other_digest =
        |hash: &&&str| matches!(hash.len(), 12 | 64) && !ours.iter().any(|known| known.starts_with(**hash));
    if let Some(other) = hashes.iter().find(is_other_digest) {
        let message =
            format!("The review quotes the digest {}, and this plan's is {}. {RERUN}", short(other), short(digest));
        return Err(Reason::ReviewDigestMismatch.because(message));
    }
    if plan.target.approval.require_digest && !hashes.iter().any(|hash| digest.starts_with(hash)) {
        let message = format!("The review's comment must quote the plan's digest (`require_digest`). {RERUN}");
        return Err(Reason::ReviewDigestMissing.because(message));
    }
    Ok(())
}
