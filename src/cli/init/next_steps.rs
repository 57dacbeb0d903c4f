//! What is left for the user after `init`, with the `gh` commands that set up GitHub.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::setup::PLACEHOLDER;
use crate::config::{Approval, Environment};

const KEPT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// This comes before the steps, so that nobody runs a command that GitHub would refuse.
const ON_GITHUB_FREE: &str = "\
A private repository on GitHub Free has no environments and no rulesets. There, skip steps 1 and 2, and keep
the secrets as secrets of the repository. Also remove the `environment` of each job that deploys, with the `name`
and `url` under it. Keep every `environment` that is under `with`.";

/// Returns the commands that create the environment and protect the ledger's branch. The ruleset allows appends, since a
/// workflow's token can bypass no rule.
pub(super) fn commands(environment: &str, approval: &Approval, ledger_branch: &str) -> [String; 2] {
    let ruleset = json!({
        "name": "Release ledger", "target": "branch", "enforcement": "active",
        "conditions": {"ref_name": {"include": [format!("refs/heads/{ledger_branch}")], "exclude": []}},
        "rules": [{"type": "deletion"}, {"type": "non_fast_forward"}],
    });
    [
        environment_command(environment, approval),
        format!("echo '{ruleset}' | gh api --method POST 'repos/{{owner}}/{{repo}}/rulesets' --input -"),
    ]
}

fn environment_command(environment: &str, approval: &Approval) -> String {
    let path = format!("repos/{{owner}}/{{repo}}/environments/{}", utf8_percent_encode(environment, KEPT_IN_PATH));
    let create = format!("gh api --method PUT '{path}'");
    if approval.by.is_environment() {
        format!(
            "{create} -F prevent_self_review=true -F can_admins_bypass=false \
             -f 'reviewers[][type]=User' -F \"reviewers[][id]=$(gh api users/{PLACEHOLDER} --jq .id)\""
        )
    } else if approval.allow_unprotected {
        create
    } else {
        format!(
            "{create} -F 'deployment_branch_policy[protected_branches]=false' \
             -F 'deployment_branch_policy[custom_branch_policies]=true' && \
             gh api --method POST '{path}/deployment-branch-policies' -f type=branch \
             -f \"name=$(gh api 'repos/{{owner}}/{{repo}}' --jq .default_branch)\""
        )
    }
}

/// Lists what to do next, as numbered paragraphs.
pub(super) fn describe(environment: &Environment, [create_environment, protect_ledger]: &[String; 2]) -> String {
    let approval = &environment.approval;
    let (purpose, remark) = if approval.by.is_environment() {
        (
            format!("with the login of whoever approves in place of {PLACEHOLDER}"),
            "Required reviewers need a public repository or GitHub Enterprise. Without those, delete the new files and\n   \
             run `release-sentinel init --approval comment`. If you work alone, use prevent_self_review=false here\n   \
             and `allow_self: true` in the configuration.",
        )
    } else if approval.allow_unprotected {
        ("which admits every branch".to_owned(), "Anyone who can push a branch can read its secrets.")
    } else {
        (
            "and let only the default branch into it".to_owned(),
            "That keeps its secrets from a pull request that edits a workflow. Whoever can merge alone can change who\n   \
             approves, so require a review on the default branch.",
        )
    };
    let mut steps = vec![
        format!("Create the GitHub environment, {purpose}:\n\n   {create_environment}\n\n   {remark}"),
        format!("Protect the ledger's branch, which will hold the record of every release:\n\n   {protect_ledger}"),
    ];
    if approval.approvers.iter().any(|login| login == PLACEHOLDER) {
        steps.push(format!("In the configuration, replace {PLACEHOLDER} with the logins of those who may approve."));
    }
    if !environment.teardown.is_empty() {
        steps.push(
            "In a public repository, allow the event `pull_request_target` in the Actions policy. Otherwise previews\n   \
             are removed only once a day."
                .into(),
        );
    }
    steps.push(
        "Commit the files, try them with `release-sentinel plan --base HEAD~`, and merge them to the default branch."
            .into(),
    );
    steps.push(
        "Check the set-up with `GH_TOKEN=$(gh auth token) release-sentinel doctor`. The next pull request gets a \
         comment with its plan."
            .into(),
    );
    let (keys, jobs) = if environment.teardown.is_empty() {
        ("the configuration's placeholder under `deploy` with your command", "each `release` job")
    } else {
        (
            "the configuration's placeholders under `deploy` and `teardown` with your commands",
            "each `release` and `teardown` job",
        )
    };
    steps.push(format!(
        "To deploy for real, replace {keys}, and merge that.\n   The pull request after that one is the first to run \
         it.\n   \
         Store each secret that it names on GitHub, in the environment if you have one, and pass it under `env` in \
         {jobs}.\n   \
         To keep deploy steps that a workflow of yours has already, follow the guide \"Keep your own deploy steps\"."
    ));
    let numbered: String = steps.iter().enumerate().map(|(index, step)| format!("\n{}. {step}\n", index + 1)).collect();
    let may_be_on_free = !approval.by.is_environment() && approval.allow_unprotected;
    if may_be_on_free { format!("\n{ON_GITHUB_FREE}\n{numbered}") } else { numbered }
}
