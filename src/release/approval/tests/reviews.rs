use super::super::{Authors, clauses, environment_review};
use super::{DIGEST, HEAD, changed, plan, pull_request, reason, user};
use crate::evidence::{Event, Plan, Reason, Result, Review};
use crate::github::{History, Trigger, WorkflowJob};

/// The ids 1, 3, 4 and 5 are the author, the event's sender, a committer and the actor.
fn authors(is_complete: bool) -> Authors {
    let trigger = Trigger {
        event: Event::PullRequest,
        commit: HEAD.into(),
        branch: "main".into(),
        before: None,
        tag: None,
        default_branch: "main".into(),
        is_private: true,
        pull_request: Some(pull_request()),
        sender: Some(user("sender", 3)),
        inputs: Vec::new(),
    };
    let job = WorkflowJob {
        resumed: None,
        api_url: String::new(),
        server_url: String::new(),
        repository: "acme/shop".into(),
        run_id: 100,
        run_attempt: 2,
        key: "release".into(),
        actor: "actor".into(),
        actor_id: Some(5),
        workspace: Default::default(),
        workflow_path: None,
        workflow_sha: None,
        is_hosted: false,
        in_container: false,
        trigger,
    };
    Authors::of(&job, &History { people: vec![user("committer", 4)], is_complete, ..History::default() })
}

fn review(state: &str, comment: &str) -> Review {
    Review { state: serde_json::from_value(state.into()).unwrap(), user: user("rita", 2), comment: comment.into() }
}

/// Applies the environment's own rules, and then those that every source shares.
fn approvals(plan: &Plan, digest: &str, now: &[Review], authors: &Authors) -> Result<Vec<Review>> {
    let approvals = environment_review::approvals(plan, digest, now)?.personal;
    clauses::check_approvers(plan, &approvals, authors).map(|()| approvals)
}

fn judged(plan: &Plan, now: &[Review]) -> Option<Reason> {
    reason(approvals(plan, DIGEST, now, &authors(true)))
}

#[test]
fn only_a_new_approval_with_no_new_rejection_grants() {
    let [approved, rejected, pending, skipped] =
        ["approved", "rejected", "pending", "skipped"].map(|state| review(state, ""));
    let after = |before: &[&Review], now: &[&Review]| {
        let owned = |reviews: &[&Review]| Vec::from_iter(reviews.iter().copied().cloned());
        judged(&changed(plan(), |plan| plan.reviews_before = owned(before)), &owned(now))
    };
    assert_eq!(
        approvals(&plan(), DIGEST, &[pending.clone(), approved.clone()], &authors(true)),
        Ok(vec![approved.clone()])
    );
    assert_eq!(after(&[], &[]), Some(Reason::ApprovalMissing));
    assert_eq!(after(&[], &[&pending]), Some(Reason::ApprovalMissing));
    assert_eq!(after(&[], &[&skipped]), Some(Reason::ApprovalBypassed));
    assert_eq!(after(&[], &[&approved, &skipped]), Some(Reason::ApprovalBypassed));
    assert_eq!(after(&[], &[&approved, &rejected]), Some(Reason::ApprovalRejected));
    assert_eq!(after(&[&approved], &[&approved]), Some(Reason::ApprovalMissing));
    assert_eq!(after(&[&approved], &[&approved, &approved]), None);
    assert_eq!(after(&[&rejected], &[&approved, &rejected]), None);
    assert_eq!(after(&[&rejected], &[&approved]), None);
    let renamed = changed(approved.clone(), |review| review.user.login = "renamed".into());
    assert_eq!(after(&[&approved], &[&renamed]), Some(Reason::ApprovalMissing));
}

#[test]
fn every_approver_must_be_a_person_who_is_known_not_to_be_an_author() {
    let lenient = changed(plan(), |plan| plan.target.approval.allow_self = true);
    let with = |user| [review("approved", ""), Review { user, ..review("approved", "") }];
    for author in [user("renamed", 1), user("renamed", 3), user("renamed", 4), user("renamed", 5), user("ACTOR", 9)] {
        assert_eq!(judged(&plan(), &with(author.clone())), Some(Reason::SelfApproval));
        assert_eq!(judged(&lenient, &with(author)), None);
    }
    assert_eq!(judged(&plan(), &with(user("alice", 9))), None);
    let of_kind = |kind: &str| with(changed(user("app", 9), |user| user.kind = kind.into()));
    assert_eq!(judged(&lenient, &of_kind("Bot")), None);
    assert_eq!(judged(&lenient, &of_kind("Bot")[1..]), Some(Reason::ApproverIsBot));
    assert_eq!(judged(&lenient, &of_kind("Organization")), Some(Reason::ApproverIsBot));
    let unlisted = |plan| reason(approvals(plan, DIGEST, &[review("approved", "")], &authors(false)));
    assert_eq!([unlisted(&plan()), unlisted(&lenient)], [Some(Reason::AuthorsUnknown), None]);
}

#[test]
fn a_quoted_digest_must_be_this_one() {
    let strict = changed(plan(), |plan| plan.target.approval.require_digest = true);
    let (mismatch, missing) = (Some(Reason::ReviewDigestMismatch), Some(Reason::ReviewDigestMissing));
    let comments = [
        ("", [None, missing]),
        (&format!("ok: `{}`.", DIGEST[..12].to_uppercase()), [None, None]),
        (DIGEST, [None, None]),
        (&DIGEST[..11], [None, missing]),
        (&format!("commit {}, like {}", &HEAD[..12], "a".repeat(40)), [None, missing]),
        ("twelveletter", [None, missing]),
        ("0123456789ab", [mismatch, mismatch]),
        (&format!("{DIGEST} and {}", "e".repeat(64)), [mismatch, mismatch]),
    ];
    for (comment, expected) in comments {
        assert_eq!([&plan(), &strict].map(|plan| judged(plan, &[review("approved", comment)])), expected, "{comment}");
    }
}
