//! What GitHub's settings must be for an environment that comments or rules grant.

use futures::future::join_all;

use super::{Check, Question, Status};
use crate::config::{Approval, ApprovalBy};
use crate::evidence::Result;
use crate::github::GitHub;
use crate::release::Boundary;

pub(super) async fn check(github: &GitHub, name: &str, approval: &Approval, default_branch: &str) -> Vec<Check> {
    let boundary = Question::new("boundary", name);
    let approvers = Question::new("approvers", name);
    let (of_boundary, of_approvers) = tokio::join!(
        check_boundary(&boundary, github, name, approval, default_branch),
        check_approvers(&approvers, github, approval),
    );
    vec![
        of_boundary.unwrap_or_else(|failure| boundary.unanswered(&failure)),
        of_approvers.unwrap_or_else(|failure| approvers.unanswered(&failure)),
    ]
}

async fn check_boundary(
    question: &Question<'_>,
    github: &GitHub,
    name: &str,
    approval: &Approval,
    default_branch: &str,
) -> Result<Check> {
    let protection = github.protection(name).await?;
    let boundary = Boundary::read(github, default_branch, name, protection.as_ref()).await?;
    let Some(gap) = boundary.gap() else {
        return check_default_branch(question, github, default_branch).await;
    };
    let status = if approval.allow_unprotected { Status::Warning } else { Status::Problem };
    let mut fix = format!(
        "Under Settings, Environments, {name}, choose Selected branches and tags, and list only `{default_branch}`."
    );
    if approval.allow_unprotected && approval.by == ApprovalBy::Rules {
        // With `by: rules` and `allow_unprotected`, a pull request's own run deploys. Admitting only the default branch
        // would keep that run out, so the advice starts with what must change first.
        fix = format!(
            "Give the environment only secrets that every writer may have. To hold them back instead, remove \
             `allow_unprotected` and deploy from the trusted workflow alone. Then do this: {fix}"
        );
    } else if approval.allow_unprotected {
        fix += " A private repository on GitHub Free cannot do that, and `allow_unprotected` lets it release anyway.";
    }
    let message = format!("The GitHub environment {gap}, so anyone who can push a branch can read its secrets.");
    Ok(question.answer(status, message, fix))
}

/// Checks the branch that the environment admits, since a boundary is of no use if every writer can push to that.
async fn check_default_branch(question: &Question<'_>, github: &GitHub, branch: &str) -> Result<Check> {
    let (is_protected, rules) = tokio::try_join!(github.is_protected(branch), github.branch_rules(branch))?;
    let rules = rules.unwrap_or_default();
    // A branch that is protected without a ruleset has classic protection, whose settings cannot be read.
    let has_classic_protection = is_protected && rules.is_empty();
    if has_classic_protection || rules.iter().any(|rule| rule == "pull_request" || rule == "update") {
        return Ok(question.ok(format!("Only workflows on `{branch}` get its secrets.")));
    }
    Ok(question.answer(
        Status::Warning,
        format!("Only workflows on `{branch}` get its secrets, but no ruleset keeps a writer from pushing one there."),
        format!("Under Settings, Rules, add a ruleset for {branch} that requires a pull request with an approval."),
    ))
}

async fn check_approvers(question: &Question<'_>, github: &GitHub, approval: &Approval) -> Result<Check> {
    let answers = join_all(approval.approvers.iter().map(|login| github.can_write(login))).await;
    let mut shut_out = Vec::new();
    for (login, can_write) in approval.approvers.iter().zip(answers) {
        if !can_write? {
            shut_out.push(login.as_str());
        }
    }
    let (able, quorum) = (approval.approvers.len() - shut_out.len(), approval.quorum());
    if shut_out.is_empty() {
        let spare = if able == quorum && !approval.allow_self { " They cannot release their own changes." } else { "" };
        return Ok(question.ok(format!("{quorum} of {able} listed people must approve.{spare}")));
    }
    Ok(question.answer(
        if able < quorum { Status::Problem } else { Status::Warning },
        format!(
            "These people cannot write to the repository, so their comments do not count: {}.",
            shut_out.join(", ")
        ),
        "Give them write access, or correct `approval.approvers`.",
    ))
}
