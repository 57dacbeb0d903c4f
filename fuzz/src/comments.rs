//! Properties of what is read from reviews and from our own comments.

#[path = "../../src/report/marker.rs"]
mod marker;
#[path = "../../src/release/approval/quoting.rs"]
mod quoting;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use quoting::{QuotedDigest, quoted_digest};
use serde_json::Value;

const DIGEST: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
const COMMIT: &str = "ccccccccccccddddddddddddeeeeeeeeeeeeffff";
const OTHER: &str = "fedcba987654";

/// A review counts as quoting the plan only if it does, and no text around another digest hides that one.
pub fn reviews(data: &[u8]) {
    // These bytes stand for digests, which a fuzzer would take long to spell.
    let text = String::from_utf8_lossy(data).replace('\x01', &DIGEST[..12]).replace('\x02', DIGEST);
    let text = text.replace('\x03', &COMMIT[..12]).replace('\x04', OTHER);
    let read = |comment: &str| quoted_digest(comment, DIGEST, &[COMMIT]);
    let words: Vec<String> =
        text.split(|letter: char| !letter.is_ascii_alphanumeric()).map(str::to_ascii_lowercase).collect();
    let quotes_ours = words.iter().any(|word| word.len() >= 12 && DIGEST.starts_with(word));
    match read(&text) {
        QuotedDigest::Other(other) => {
            assert!(words.contains(&other) && !DIGEST.starts_with(&other) && !COMMIT.starts_with(&other));
        }
        quoted => {
            assert_eq!(quoted == QuotedDigest::Ours, quotes_ours);
            assert!(!words.iter().any(|word| word == OTHER));
        }
    }
    assert!(matches!(read(&format!("{text} {OTHER} {text}")), QuotedDigest::Other(_)));
}

/// Any data comes back from a marker, whatever follows it, and no later line of a comment is taken for one.
pub fn markers(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let line = marker::line(&text);
    assert!(line.find("-->") == Some(line.len() - 3) && !line.contains(['\n', '\r']));
    for line_break in ["\n", "\r\n"] {
        assert_eq!(marker::read::<String>(&format!("{line}{line_break}{text}")).as_deref(), Some(&*text));
    }
    assert_eq!(marker::read::<Value>(&format!("{text} \n{line}")), marker::read(&format!("{text} \n")));
    let forged = format!("<!-- release-sentinel {} -->", BASE64_STANDARD.encode(data));
    assert_eq!(marker::read::<Value>(&forged), serde_json::from_slice(data).ok());
}
