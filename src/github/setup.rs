//! How a repository and its environments are set up.

use serde::Deserialize;

use super::api::{GitHub, encoded, encoded_path};
use crate::evidence::{Result, User};

const READ: &str = "actions: read";

#[derive(Debug, Clone, Deserialize)]
pub struct Repository {
    pub private: bool,
    pub default_branch: String,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "type", content = "reviewer")]
pub enum Reviewer {
    User(User),
    /// A workflow's token cannot list a team's members.
    Team(serde::de::IgnoredAny),
}

/// An environment's rules.
#[derive(Debug, Clone, Deserialize)]
pub struct Protection {
    #[serde(default)]
    protection_rules: Vec<Rule>,
    /// GitHub sends this, though its description of the API does not list it.
    pub can_admins_bypass: Option<bool>,
    /// None lets every ref deploy.
    pub deployment_branch_policy: Option<BranchPolicy>,
}

#[derive(Debug, Clone, Deserialize)]
struct Rule {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    reviewers: Vec<Reviewer>,
    #[serde(default)]
    prevent_self_review: bool,
}

#[derive(Debug, Clone, Deserialize)]
pub struct BranchPolicy {
    /// Otherwise the environment lists patterns.
    pub protected_branches: bool,
}

impl Protection {
    pub fn reviewers(&self) -> Vec<Reviewer> {
        self.review_rules().flat_map(|rule| rule.reviewers.clone()).collect()
    }

    pub fn prevents_self_review(&self) -> bool {
        self.review_rules().any(|rule| rule.prevent_self_review)
    }

    fn review_rules(&self) -> impl Iterator<Item = &Rule> {
        self.protection_rules.iter().filter(|rule| rule.kind == "required_reviewers")
    }
}

impl GitHub {
    /// None when it does not exist, or the token cannot see it.
    pub async fn describe(&self) -> Result<Option<Repository>> {
        self.get("", "metadata: read").await?.found()
    }

    pub async fn protection(&self, environment: &str) -> Result<Option<Protection>> {
        self.get(&format!("/environments/{}", encoded(environment)), READ).await?.found()
    }

    /// Empty when the environment is missing or has no such rule.
    pub async fn required_reviewers(&self, environment: &str) -> Result<Vec<Reviewer>> {
        Ok(self.protection(environment).await?.map(|protection| protection.reviewers()).unwrap_or_default())
    }

    /// The patterns of the branches that may deploy to an environment.
    pub async fn branch_patterns(&self, environment: &str) -> Result<Vec<String>> {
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
        Ok(patterns.filter(|pattern| pattern.kind.as_deref() != Some("tag")).map(|pattern| pattern.name).collect())
    }

    /// The kinds of rule, such as `deletion`, that rulesets put on a branch. The branch need not exist.
    pub async fn branch_rules(&self, branch: &str) -> Result<Vec<String>> {
        let pages =
            self.pages::<Vec<Rule>>(&format!("/rules/branches/{}?", encoded_path(branch)), "metadata: read").await?;
        Ok(pages.into_iter().flatten().map(|rule| rule.kind).collect())
    }
}
