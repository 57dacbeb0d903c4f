//! How a repository and its environments are set up.

use serde::Deserialize;

use super::api::GitHub;
use super::call::{encoded, encoded_path};
use crate::evidence::{Result, User};

const READ: &str = "actions: read";

/// The settings of a repository that matter to a release.
#[derive(Debug, Clone, Deserialize)]
pub struct Repository {
    pub private: bool,
    pub default_branch: String,
}

/// A person or team that an environment lists as a required reviewer.
#[derive(Debug, Clone)]
pub enum Reviewer {
    User(User),
    /// A team, or whoever else GitHub does not show. A workflow's token cannot list a team's members.
    Team,
}

/// An environment's rules.
#[derive(Debug, Clone, Deserialize)]
pub struct Protection {
    #[serde(default)]
    protection_rules: Vec<Rule>,
    /// GitHub sends this, though its description of the API does not list it.
    pub can_admins_bypass: Option<bool>,
    /// Which refs may deploy. `None` admits every ref.
    pub deployment_branch_policy: Option<BranchPolicy>,
}

#[derive(Debug, Clone, Deserialize)]
struct Rule {
    #[serde(rename = "type")]
    kind: String,
    reviewers: Option<Vec<ListedReviewer>>,
    #[serde(default)]
    prevent_self_review: bool,
}

#[derive(Debug, Clone, Deserialize)]
struct ListedReviewer {
    #[serde(rename = "type", default)]
    kind: String,
    #[serde(default)]
    reviewer: serde_json::Value,
}

/// The way in which an environment limits the refs that may deploy to it.
#[derive(Debug, Clone, Deserialize)]
pub struct BranchPolicy {
    /// Whether it admits the protected branches. If not, it lists patterns of names.
    pub protected_branches: bool,
}

impl Rule {
    /// GitHub may hide a team from this token, so a rule that shows nobody is taken to have one. That is safe, since
    /// only a listed approval grants.
    fn reviewers(&self) -> Vec<Reviewer> {
        let reviewer = |listed: &ListedReviewer| match User::deserialize(&listed.reviewer) {
            Ok(user) if listed.kind == "User" => Reviewer::User(user),
            _ => Reviewer::Team,
        };
        let shown: Vec<Reviewer> = self.reviewers.iter().flatten().map(reviewer).collect();
        if shown.is_empty() { vec![Reviewer::Team] } else { shown }
    }
}

impl Protection {
    /// Lists the required reviewers. The list is empty only if the environment has no such rule.
    pub fn reviewers(&self) -> Vec<Reviewer> {
        self.review_rules().flat_map(Rule::reviewers).collect()
    }

    pub fn prevents_self_review(&self) -> bool {
        self.review_rules().any(|rule| rule.prevent_self_review)
    }

    fn review_rules(&self) -> impl Iterator<Item = &Rule> {
        self.protection_rules.iter().filter(|rule| rule.kind == "required_reviewers")
    }
}

impl GitHub {
    /// Returns the repository's settings, or `None` when it does not exist or the token cannot see it.
    pub async fn describe(&self) -> Result<Option<Repository>> {
        self.get("", "metadata: read").await?.found()
    }

    /// Returns an environment's rules, or `None` when there is no such environment.
    pub async fn protection(&self, environment: &str) -> Result<Option<Protection>> {
        self.get(&format!("/environments/{}", encoded(environment)), READ).await?.found()
    }

    /// Lists an environment's required reviewers. The list is empty when the environment is missing or has no such rule.
    pub async fn required_reviewers(&self, environment: &str) -> Result<Vec<Reviewer>> {
        Ok(self.protection(environment).await?.map(|protection| protection.reviewers()).unwrap_or_default())
    }

    /// Lists the patterns of the branches that may deploy to an environment.
    pub async fn branch_patterns(&self, environment: &str) -> Result<Vec<String>> {
        Ok(self.branch_and_tag_patterns(environment).await?.0)
    }

    /// Lists the patterns of the branches, and those of the tags, that may deploy to an environment.
    pub async fn branch_and_tag_patterns(&self, environment: &str) -> Result<(Vec<String>, Vec<String>)> {
        #[derive(Deserialize)]
        struct Page {
            branch_policies: Vec<Pattern>,
        }
        #[derive(Deserialize)]
        struct Pattern {
            name: String,
            #[serde(rename = "type")]
            kind: Option<String>,
        }
        let path = format!("/environments/{}/deployment-branch-policies?", encoded(environment));
        let patterns = self.pages::<Page>(&path, READ).await?.into_iter().flat_map(|page| page.branch_policies);
        let (tags, branches): (Vec<_>, Vec<_>) = patterns.partition(|pattern| pattern.kind.as_deref() == Some("tag"));
        let names = |patterns: Vec<Pattern>| patterns.into_iter().map(|pattern| pattern.name).collect();
        Ok((names(branches), names(tags)))
    }

    /// Tells whether GitHub marks a branch as protected. What that protection asks for is shown only to administrators.
    pub async fn is_protected(&self, branch: &str) -> Result<bool> {
        #[derive(Deserialize)]
        struct Branch {
            protected: bool,
        }
        let path = format!("/branches/{}", encoded_path(branch));
        let found: Option<Branch> = self.get(&path, "contents: read").await?.found()?;
        Ok(found.is_some_and(|branch| branch.protected))
    }

    /// Lists the kinds of rule, such as `deletion`, that rulesets put on a branch. The branch need not exist.
    ///
    /// Returns `None` if the repository's plan has no rulesets, which GitHub says with a 403 and an offer to upgrade.
    pub async fn branch_rules(&self, branch: &str) -> Result<Option<Vec<String>>> {
        match self.pages::<Vec<Rule>>(&format!("/rules/branches/{}?", encoded_path(branch)), "metadata: read").await {
            Err(failure) if failure.message.contains("Upgrade to GitHub") => Ok(None),
            pages => Ok(Some(pages?.into_iter().flatten().map(|rule| rule.kind).collect())),
        }
    }
}
