//! Reviews, and the grant that they add up to.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A GitHub account. People are compared by id, since a login can change hands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct User {
    pub login: String,
    pub id: u64,
    /// `User` or `Bot`.
    #[serde(rename = "type", default)]
    pub kind: String,
}

/// What a reviewer decided.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewState {
    Approved,
    Rejected,
    Pending,
    /// A word that GitHub's API does not document, such as `skipped` for an administrator's bypass.
    #[serde(untagged)]
    Other(String),
}

/// One environment review, as a run lists it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    #[schemars(with = "String")]
    pub state: ReviewState,
    pub user: User,
    pub comment: String,
}

/// The approvals that allow one deploy of one plan.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Grant {
    /// Never empty.
    pub approvals: Vec<Review>,
    /// What a wait timer or a custom protection rule said. These grant nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub automatic_approvals: Vec<Review>,
    /// The verified claims of the job's OIDC token, where it had one.
    pub oidc_claims: Option<BTreeMap<String, serde_json::Value>>,
    /// The commit that the workflow file was read from.
    pub workflow_sha: Option<String>,
}

impl Grant {
    /// The approvers' logins, joined by commas.
    pub fn approver(&self) -> String {
        logins_of(&self.approvals)
    }
}

/// Returns the reviewers' logins, each once, joined by commas.
pub fn logins_of(reviews: &[Review]) -> String {
    let mut logins: Vec<&str> = reviews.iter().map(|review| review.user.login.as_str()).collect();
    logins.sort_unstable();
    logins.dedup();
    logins.join(", ")
}
