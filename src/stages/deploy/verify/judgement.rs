//! What a check concludes, and why a single reading of a probe can be of no use.

use std::fmt;

/// The words for what a check found: `Ok` if it passed, and `Err` if it failed.
///
/// They never quote the target's answer, because they go into the receipt, which holds no output.
pub(super) type Judgement = Result<String, String>;

/// The reason why one reading does not count. Its words continue a sentence that starts with the probe's label.
pub(super) enum Miss {
    /// The target could not be reached, or answered with an error.
    Error(String),
    /// The target answered without an error, but not with what was expected.
    Content(String),
    /// The time ran out, or the job was cancelled, before an answer came.
    Late,
}

impl fmt::Display for Miss {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Error(what) | Self::Content(what) => out.write_str(what),
            Self::Late => out.write_str("gave no answer in time"),
        }
    }
}
