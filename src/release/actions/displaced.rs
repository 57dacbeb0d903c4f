//! Tells an open pull request that another release has replaced its deploy.

use super::context::JobContext;
use crate::evidence::{Digest, Displaced, Result, Subject};
use crate::report::{Thread, with_displacement_notice};

/// Adds a notice to each pull request's comment. A failure is only a warning, since the release itself has succeeded.
pub async fn notify(context: &JobContext, displaced: &[Displaced], by: &Subject, digest: &Digest) {
    for pull in displaced {
        if let Err(failure) = edit_comment(context, pull, by, digest).await {
            context.warn(&failure);
        }
    }
}

async fn edit_comment(context: &JobContext, displaced: &Displaced, by: &Subject, digest: &Digest) -> Result<()> {
    let github = &context.github;
    let comments = github.bot_comments(displaced.pull_request).await?;
    let ours =
        comments.iter().find(|comment| github.wrote(comment) && Thread::read(&comment.body, &by.environment).is_some());
    let Some(comment) = ours else { return Ok(()) };
    github.edit_comment(comment, &with_displacement_notice(&comment.body, displaced, by, digest)).await
}
