//! What a reviewer should know about the environment: what this release takes away, and whether it can be undone.

use futures::future::try_join_all;

use super::input::{ActionsInput, PlanInput};
use super::selection::Selection;
use crate::evidence::{Displaced, Finding, Result, Review, Rollback, Verdict, short};
use crate::github::Reviewer;
use crate::release::approval::Authors;
use crate::release::live::{self, PreviousRelease};

/// What the environment's present state adds to a plan that asks for approval.
pub(super) struct Warnings {
    pub(super) findings: Vec<Finding>,
    /// What a failure would lead to, now that it is known which earlier builds can be had.
    pub(super) rollback: Rollback,
    pub(super) displaces: Vec<Displaced>,
    /// The run's reviews so far. They are read as late as possible, since none that exists by now can be for this plan.
    pub(super) reviews_before: Vec<Review>,
}

impl Warnings {
    pub(super) async fn read(input: &PlanInput, actions: &ActionsInput, selection: &Selection) -> Result<Self> {
        let context = &actions.context;
        let mut rollback = selection.rollback;
        let replaced = PreviousRelease::of(&selection.component_names(), &selection.replaces);
        let needed_for_rollback = if rollback == Rollback::Previous { &replaced[..] } else { &[] };
        let (expired, displaced, reviews_before) = tokio::try_join!(
            live::expired(context, &input.settings.config, needed_for_rollback),
            try_join_all(replaced.iter().map(|earlier| displaced(input, actions, selection, earlier))),
            context.github.reviews(input.subject.run_id, &input.subject.environment),
        )?;
        let displaces: Vec<Displaced> = displaced.into_iter().flatten().collect();
        let authors = Authors::of(&context.job, &input.change.history);

        let review = |rule, message: String, remedy: &str| Finding::new(rule, Verdict::Review, message, remedy);
        let mut findings = Vec::new();
        for release in expired {
            rollback = Rollback::EarlierBuildExpired;
            findings.push(review(
                "earlier_build_expired",
                format!(
                    "The built files of the live release {} have expired, so a failure cannot be rolled back.",
                    short(&release.digest)
                ),
                "Approve only if you can repair the environment by hand. A longer artifact retention avoids this.",
            ));
        }
        findings.extend(displaces.iter().map(|Displaced { pull_request, components }| {
            review(
                "displaces_pull_request",
                format!(
                    "This takes the work of the open pull request {pull_request} out of the environment ({}).",
                    components.join(", ")
                ),
                "Check that its author is done with the environment.",
            )
        }));
        let could_grant = |reviewer: &Reviewer| match reviewer {
            Reviewer::User(user) => selection.target.approval.allow_self || !authors.include(user),
            Reviewer::Team(_) => true,
        };
        if !actions.reviewers.iter().any(could_grant) {
            findings.push(review(
            "no_eligible_reviewer",
            "Every required reviewer wrote this change or started the run, so any approval will be refused as self-approval.".into(),
            "Add another required reviewer to the GitHub environment, or set `approval: {allow_self: true}` on the default branch.",
        ));
        }
        Ok(Self { findings, rollback, displaces, reviews_before })
    }
}

/// Nothing is taken away from a pull request whose commit this change builds on, or whose content stays the same.
async fn displaced(
    input: &PlanInput,
    actions: &ActionsInput,
    selection: &Selection,
    earlier: &PreviousRelease,
) -> Result<Option<Displaced>> {
    let stays = |name: &String| {
        let live = selection.replaces.get(name);
        selection
            .components
            .iter()
            .any(|planned| planned.name == *name && live.is_some_and(|live| live.content == planned.content))
    };
    let components: Vec<String> = earlier.components.iter().filter(|name| !stays(name)).cloned().collect();
    let is_included = input.change.history.commits.contains(&earlier.release.commit);
    match earlier.release.pull_request {
        Some(pull_request)
            if Some(pull_request) != input.subject.pull_request && !is_included && !components.is_empty() =>
        {
            let is_open = actions.context.github.pull_request(pull_request).await?.is_open();
            Ok(is_open.then_some(Displaced { pull_request, components }))
        }
        _ => Ok(None),
    }
}
