//! The notice that a pull request's deploy is no longer live.

use super::markdown::code;
use crate::evidence::{Digest, Displaced, Subject};

/// Returns a comment with the notice at its top, below the first line, which holds what the comment remembers.
pub fn with_displacement_notice(comment: &str, displaced: &Displaced, by: &Subject, digest: &Digest) -> String {
    let origin = match by.pull_request {
        Some(number) => format!("#{number}"),
        None => code(&by.branch),
    };
    let components = Vec::from_iter(displaced.components.iter().take(10).map(|name| code(name))).join(", ");
    let notice = format!(
        "> **This pull request is no longer live in {}.** Release {} from {origin} replaced {components}. Re-run all \
         jobs to deploy it again.",
        code(&by.environment),
        code(digest.short())
    );
    let (memory, report) = comment.split_once('\n').unwrap_or((comment, ""));
    format!("{memory}\n{notice}\n\n{report}")
}
