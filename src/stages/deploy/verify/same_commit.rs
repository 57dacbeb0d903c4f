//! Checks the identity of a release that has the same commit as the one that it replaces, as after `redeploy`.
//!
//! The old release names that commit too, so an answer that holds only the commit does not show which one is running.

use super::identity::Witness;
use super::marks::ReleaseMarks;
use super::probe::Prober;
use crate::stages::deploy::{Candidate, Limit};

/// Why the identity of such a release is not checked, if no probe can tell the two apart.
pub(super) const CANNOT_TELL: &str = "the target reports the right commit, but so did the release before this one. To \
                                      tell them apart, have the target report `SENTINEL_DIGEST` too";

/// Tells whether a target could name this release by a commit that also names a release which it replaces.
pub(super) fn is_shared(candidate: &Candidate) -> bool {
    candidate.replaces.iter().any(|replaced| candidate.commits().contains(&replaced.commit))
}

/// Asks the probes again, for a hash that only this release has. Returns None if no probe's answers hold such a hash of
/// either release.
pub(super) async fn tell_apart(
    candidate: &Candidate,
    probers: &[Prober<'_>],
    limit: &Limit,
) -> Result<Option<String>, String> {
    let mut own_commits = Vec::from_iter(candidate.commits().into_iter().cloned());
    own_commits.retain(|commit| candidate.replaces.iter().all(|replaced| replaced.commit != *commit));
    let own_digest = std::slice::from_ref(&candidate.digest);
    let replaced_digests = candidate.replaces.iter().map(|replaced| replaced.digest.clone());
    let all_digests = Vec::from_iter(replaced_digests.chain([candidate.digest.clone()]));

    let mut found = Vec::new();
    for prober in probers {
        let of_either = Witness::new(prober, ReleaseMarks::new(&own_commits, &all_digests));
        if of_either.ask(&limit.within(prober.probe.timeout_seconds)).await.is_err() {
            continue;
        }
        let of_this_release = Witness::new(prober, ReleaseMarks::new(&own_commits, own_digest));
        found.push(prober.labelled(of_this_release.confirm(limit).await.map_err(String::from))?);
    }
    Ok((!found.is_empty()).then(|| found.join("; ")))
}
