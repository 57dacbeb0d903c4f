//! What a reviewer should know about the environment: what this release takes away, and whether it can be undone.

use futures::future::try_join_all;

use super::on_github::OnGitHub;
use crate::config::Config;
use crate::evidence::{Displaced, Finding, Plan, Result, Rollback, Verdict, short};
use crate::github::Reviewer;
use crate::release::earlier::{self, Earlier};
use crate::release::grant::Authors;

pub(super) async fn look_ahead(
    github: &OnGitHub,
    config: &Config,
    plan: &mut Plan,
    authors: &Authors,
) -> Result<Vec<Finding>> {
    let site = &github.site;
    let replaced = Earlier::of(&plan.component_names(), &plan.replaces);
    let expired = earlier::expired(site, config, if plan.rollback == Rollback::Previous { &replaced } else { &[] });
    let displaced = try_join_all(replaced.iter().map(|earlier| displaced(github, plan, earlier)));
    // Read as late as possible: no review that exists by now can be for this plan.
    let reviews = site.github.reviews(plan.subject.run_id, &plan.subject.environment);
    let (expired, displaced, reviews) = tokio::try_join!(expired, displaced, reviews)?;
    plan.reviews_before = reviews;
    plan.displaces = displaced.into_iter().flatten().collect();

    let review = |rule, message: String, remedy: &str| Finding::new(rule, Verdict::Review, message, remedy);
    let mut findings = Vec::new();
    for release in expired {
        plan.rollback = Rollback::EarlierBuildExpired;
        findings.push(review(
            "earlier_build_expired",
            format!(
                "The built files of the live release {} have expired, so a failure cannot be rolled back.",
                short(&release.digest)
            ),
            "Approve only if you can repair the environment by hand. A longer artifact retention avoids this.",
        ));
    }
    findings.extend(plan.displaces.iter().map(|Displaced { pull_request, components }| {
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
        Reviewer::User(user) => plan.target.approval.allow_self || !authors.include(user),
        Reviewer::Team(_) => true,
    };
    if !github.reviewers.iter().any(could_grant) {
        findings.push(review(
            "no_eligible_reviewer",
            "Every required reviewer wrote this change or started the run, so any approval will be refused as self-approval.".into(),
            "Add another required reviewer to the GitHub environment, or set `approval: {allow_self: true}` on the default branch.",
        ));
    }
    Ok(findings)
}

/// Nothing is taken away from a pull request whose commit this change builds on, or whose content stays the same.
async fn displaced(github: &OnGitHub, plan: &Plan, earlier: &Earlier) -> Result<Option<Displaced>> {
    let stays = |name: &String| {
        let live = plan.replaces.get(name);
        plan.components
            .iter()
            .any(|planned| planned.name == *name && live.is_some_and(|live| live.content == planned.content))
    };
    let components: Vec<String> = earlier.components.iter().filter(|name| !stays(name)).cloned().collect();
    let is_included = github.history.commits.contains(&earlier.release.commit);
    match earlier.release.pull_request {
        Some(pull_request)
            if Some(pull_request) != plan.subject.pull_request && !is_included && !components.is_empty() =>
        {
            let is_open = github.site.github.pull_request(pull_request).await?.is_open();
            Ok(is_open.then_some(Displaced { pull_request, components }))
        }
        _ => Ok(None),
    }
}
