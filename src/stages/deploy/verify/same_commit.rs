//! Checks the identity of a release that shares a commit with the one that it replaces, as after `redeploy`.
//!
//! The old release names that commit too, so an answer that holds only the commit does not show which one is running.

use super::identity::Witness;
use super::judgement::Miss;
use super::marks::ReleaseMarks;
use super::patience::Patience;
use super::probe::Prober;
use crate::stages::deploy::{Candidate, Limit};

/// Why the identity of such a release is not checked, if no probe can tell the two apart.
pub(super) const CANNOT_TELL: &str = "the target reports the right commit, but so did the release before this one. To \
                                      tell them apart, have the target report `SENTINEL_DIGEST` too";

/// Tells whether a target could name this release by a commit that also names a release which it replaces.
pub(super) fn is_shared(candidate: &Candidate) -> bool {
    candidate.commits().into_iter().any(|commit| candidate.replaced.commits.contains(commit))
}

/// Asks the probes again, for a hash that only this release has. Returns None if no probe's answers hold such a hash of
/// either release.
pub(super) async fn tell_apart(
    candidate: &Candidate,
    probers: &[Prober<'_>],
    limit: &Limit,
) -> Result<Option<String>, String> {
    let mut own_commits = Vec::from_iter(candidate.commits().into_iter().cloned());
    own_commits.retain(|commit| !candidate.replaced.commits.contains(commit));
    let own_digest = std::slice::from_ref(&candidate.digest);
    let all_digests = Vec::from_iter(candidate.replaced.digests.iter().chain(own_digest).cloned());

    let mut found = Vec::new();
    for prober in probers {
        let of_either = Witness::new(prober, ReleaseMarks::new(&own_commits, &all_digests));
        let judgement = match names_any(&of_either, limit).await {
            Ok(false) => continue,
            Ok(true) => {
                let of_this_release = Witness::new(prober, ReleaseMarks::new(&own_commits, own_digest));
                of_this_release.confirm(limit).await.map_err(String::from)
            }
            Err(miss) => Err(miss.to_string()),
        };
        found.push(prober.labelled(judgement)?);
    }
    Ok((!found.is_empty()).then(|| found.join("; ")))
}

/// Tells whether the probe's answer holds one of the witness's hashes. An error says nothing about that, so the probe is
/// asked until it answers.
async fn names_any(witness: &Witness<'_>, limit: &Limit) -> Result<bool, Miss> {
    let patience = Patience::new(witness.prober.probe, limit);
    loop {
        let miss = match witness.ask(&patience.limit()).await {
            Ok(_) => return Ok(true),
            Err(Miss::Content(_)) => return Ok(false),
            Err(miss) => miss,
        };
        patience.heed(&miss);
        if !patience.wait_to_retry().await {
            return Err(miss);
        }
    }
}
