//! What a report says of a pull request that has nothing new to release.

use super::markdown::code;
use crate::evidence::AlreadyReleased;

/// Returns the paragraph that names the earlier release, links to its receipt, and says whether it is live.
pub(super) fn lead(release: &AlreadyReleased) -> String {
    let state =
        if release.is_live { "It is live." } else { "**It is no longer live.** Re-run all jobs to deploy it again." };
    let gates =
        if release.has_tested_head { " The gates passed on this commit then, and did not run again." } else { "" };
    format!(
        "Nothing new would be deployed, so no approval is needed. This change went out in release {} of commit {}, \
         approved by {} ([receipt {}]({})).{gates} {state}",
        code(release.digest.short()),
        code(release.commit.short()),
        code(&release.approver),
        release.receipt.sequence,
        release.receipt_url
    )
}
