//! Pull request comments.

use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::api::GitHub;
use crate::evidence::{Result, User};

const WRITE: &str = "pull-requests: write";

/// A comment in the conversation of a pull request.
#[derive(Debug, Clone, Deserialize)]
pub struct Comment {
    pub id: u64,
    #[serde(default)]
    pub body: String,
    user: Option<User>,
}

impl GitHub {
    /// Returns every comment that a bot wrote, oldest first.
    pub async fn bot_comments(&self, pull_request: u64) -> Result<Vec<Comment>> {
        let pages: Vec<Vec<Comment>> = self.pages(&format!("/issues/{pull_request}/comments?"), WRITE).await?;
        Ok(pages
            .into_iter()
            .flatten()
            .filter(|comment| comment.user.as_ref().is_some_and(|user| user.kind == "Bot"))
            .collect())
    }

    /// Tells whether we wrote a comment. Only its author counts, because anyone can post the same text.
    pub fn wrote(&self, comment: &Comment) -> bool {
        comment.user.as_ref().is_some_and(|user| self.tokens.is_our_login(&user.login))
    }

    pub async fn create_comment(&self, pull_request: u64, body: &str) -> Result<()> {
        let call =
            self.call(Method::POST, &format!("/issues/{pull_request}/comments"), WRITE).body(json!({"body": body}));
        let is_this_one = |comment: &Comment| self.wrote(comment) && comment.body.lines().next() == body.lines().next();
        self.create(&call, || async { Ok(self.bot_comments(pull_request).await?.into_iter().find(is_this_one)) })
            .await
            .map(drop)
    }

    pub async fn edit_comment(&self, comment: &Comment, body: &str) -> Result<()> {
        let call =
            self.call(Method::PATCH, &format!("/issues/comments/{}", comment.id), WRITE).body(json!({"body": body}));
        self.send(&call).await?.json::<IgnoredAny>().map(drop)
    }
}
