//! Identity: the target says that it runs this release.

use super::judgement::Judgement;
use super::probe::Prober;
use crate::evidence::short;
use crate::stages::deploy::{Candidate, Limit};

const MIN_COMMIT_DIGITS: usize = 7;
const MIN_DIGEST_DIGITS: usize = 12;

/// Asks the probe until its answer names this release.
pub(super) async fn confirm(prober: &Prober<'_>, limit: &Limit) -> Judgement {
    prober.retry(limit, 1, |reading| recognise(reading, &prober.rollout.candidate)).await
}

/// Tells whether a reading names the release by its commit or digest.
///
/// The commit that a build was made from counts too, because promoted or restored files know no other.
pub(super) fn recognise(reading: &[u8], candidate: &Candidate) -> Judgement {
    let built = candidate.builds.iter().filter_map(|build| Some(&build.output.as_ref()?.commit));
    let commits = [&candidate.commit].into_iter().chain(built).map(|commit| ("commit", &**commit, MIN_COMMIT_DIGITS));
    let mut marks: Vec<_> = commits.chain([("digest", &*candidate.digest, MIN_DIGEST_DIGITS)]).collect();
    marks.dedup();
    match marks.into_iter().find(|(_, hash, least)| mentions(reading, hash, *least)) {
        Some((kind, hash, _)) => Ok(format!("reports the {kind} {}", short(hash))),
        None => Err(format!(
            "reports neither the commit {} nor the digest {}",
            short(&candidate.commit),
            short(&candidate.digest)
        )),
    }
}

/// Tells whether a whole word of the text is the hash, or at least `least` digits of its start.
fn mentions(text: &[u8], hash: &str, least: usize) -> bool {
    text.split(|byte| !byte.is_ascii_alphanumeric()).any(|word| {
        word.len() >= least && hash.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    })
}

#[cfg(test)]
mod tests {
    use super::mentions;

    const COMMIT: &str = "0a1b2c3d4e5f60718293a4b5c6d7e8f901234567";

    #[test]
    fn only_a_whole_word_that_starts_the_hash_counts() {
        for text in [COMMIT, r#"{"sha":"0a1b2c3"}"#, "v1.2+0A1B2C3D4E\n", "app_0a1b2c3.js"] {
            assert!(mentions(text.as_bytes(), COMMIT, 7), "{text}");
        }
        for text in ["", "0a1b2c", "f0a1b2c3", "0a1b2c3f", "0a1b2c3x", "1b2c3d4e5f", &format!("{COMMIT}0")] {
            assert!(!mentions(text.as_bytes(), COMMIT, 7), "{text}");
        }
    }
}
