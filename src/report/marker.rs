//! The hidden first line of our comments, which carries data from one job to the next.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde::de::DeserializeOwned;

const START: &str = "<!-- release-sentinel ";
const END: &str = " -->";

/// Returns the line that holds `data`. It is base64, so that no text in the data can end the HTML comment.
pub(super) fn line(data: &impl Serialize) -> String {
    format!("{START}{}{END}", BASE64_STANDARD.encode(serde_json::json!(data).to_string()))
}

/// Returns the data in a comment. Only the first line counts, since the rest quotes other people.
pub(super) fn read<T: DeserializeOwned>(comment: &str) -> Option<T> {
    let encoded = comment.lines().next()?.strip_prefix(START)?.strip_suffix(END)?;
    serde_json::from_slice(&BASE64_STANDARD.decode(encoded).ok()?).ok()
}
