//! Finds secrets, and their usual encodings, in text that arrives in pieces.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

const STARS: &[u8] = b"***";
/// A shorter line or encoding, such as `{`, gives nothing away and would be masked everywhere.
const SHORTEST_PART: usize = 4;
/// A word this long in a credentials file is taken to be one of its keys.
const SHORTEST_KEY: usize = 16;
/// Fields of a credentials file that say whose it is. Their values also turn up in addresses that a deploy must hand on.
static IDENTIFYING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"\b(?:(?:quota_)?project_id|client_email|universe_domain|cluster|namespace|region)"?\s*[:=][ \t]*"?[\w.@-]+"#,
    )
    .ok()
});
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The secrets that the job has read so far.
#[derive(Default)]
pub(super) struct Secrets {
    /// None holds a line break, so output can be masked a line at a time.
    patterns: BTreeSet<String>,
    mask: Option<Mask>,
}

impl Secrets {
    pub(super) fn add(&mut self, secret: &str) {
        let known = self.patterns.len();
        self.patterns.extend(spellings(secret));
        if self.patterns.len() > known {
            self.mask = None;
        }
    }

    pub(super) fn mask(&mut self) -> Mask {
        let build = || {
            if self.patterns.is_empty() {
                return Mask::Nothing;
            }
            AhoCorasick::new(&self.patterns).map_or(Mask::Everything, |finder| Mask::Some(Arc::new(finder)))
        };
        self.mask.get_or_insert_with(build).clone()
    }
}

fn spellings(secret: &str) -> Vec<String> {
    let whole = secret.trim();
    if whole.is_empty() {
        return Vec::new();
    }
    let lines: Vec<&str> = whole.split(['\n', '\r']).map(str::trim).collect();
    let mut parts: Vec<String> = [secret, whole].into_iter().flat_map(encodings).collect();
    if lines.len() > 1 || whole.starts_with('{') {
        let keys = IDENTIFYING.as_ref().map_or(whole.into(), |fields| fields.replace_all(whole, " "));
        let words = keys.split("\\n").flat_map(|text| text.split(|c: char| c.is_whitespace() || "\"',=".contains(c)));
        parts.extend(words.filter(|word| word.len() >= SHORTEST_KEY).map(String::from));
    }
    parts.extend(lines.iter().map(|line| line.to_string()));
    parts.retain(|part| part.len() >= SHORTEST_PART || part == whole);
    parts
}

fn encodings(text: &str) -> Vec<String> {
    let url = utf8_percent_encode(text, URL_ESCAPED).to_string();
    let json = serde_json::Value::from(text).to_string();
    let base64 = STANDARD.encode(text);
    let mut found = vec![
        url.replace("%20", "+"),
        url.replace("%2F", "/"),
        url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
        url,
        json[1..json.len() - 1].to_owned(),
    ];
    // As `openssl base64` and `base64` wrap it.
    for width in [64, 76] {
        let lines = base64.as_bytes().chunks(width).filter(|line| line.len() >= 2 * SHORTEST_PART);
        found.extend(lines.map(|line| String::from_utf8_lossy(line).into_owned()));
    }
    // Inside a longer text, such as `user:secret`: the characters that its neighbours cannot change.
    for shift in 0..3_usize {
        let shifted = [&[0, 0][..shift], text.as_bytes()].concat();
        let own = (shift * 8).div_ceil(6)..shifted.len() * 8 / 6;
        found.extend([STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|engine| engine.encode(&shifted)[own.clone()].to_owned()));
    }
    found.push(base64);
    found
}

/// A search for the secrets that were known at one moment.
#[derive(Clone)]
pub(super) enum Mask {
    Nothing,
    Some(Arc<AhoCorasick>),
    /// There are more secrets than can be searched for.
    Everything,
}

impl Mask {
    pub(super) fn text(&self, text: &str) -> String {
        let mut masked = Vec::with_capacity(text.len());
        self.copy(text.as_bytes(), 0, text.len(), &mut masked);
        String::from_utf8_lossy(&masked).into_owned()
    }

    fn longest(&self) -> usize {
        match self {
            Self::Some(finder) => finder.max_pattern_len(),
            Self::Nothing | Self::Everything => 0,
        }
    }

    /// Copies `text[hidden..end]`, masked. Returns how far past `end` the last secret reaches.
    fn copy(&self, text: &[u8], mut hidden: usize, end: usize, out: &mut Vec<u8>) -> usize {
        let mut spans: Vec<std::ops::Range<usize>> = Vec::new();
        match self {
            Self::Nothing => {}
            Self::Everything => spans.push(0..end),
            // Overlapping, so that masking one secret never leaves part of another.
            Self::Some(finder) => {
                for found in finder.find_overlapping_iter(text).filter(|found| found.start() < end) {
                    let mut span = found.range();
                    while let Some(earlier) = spans.pop_if(|earlier| earlier.end > span.start) {
                        span.start = span.start.min(earlier.start);
                    }
                    spans.push(span);
                }
            }
        }
        for span in spans {
            if span.start >= hidden {
                out.extend_from_slice(&text[hidden..span.start]);
                out.extend_from_slice(STARS);
            }
            hidden = hidden.max(span.end);
        }
        out.extend_from_slice(&text[hidden.min(end)..end]);
        hidden.saturating_sub(end)
    }
}

/// Masks one stream. It holds back only the end of an unfinished line.
#[derive(Default)]
pub(super) struct Masking {
    held: Vec<u8>,
    /// How much of `held` belongs to a secret whose stars are already out.
    hidden: usize,
}

impl Masking {
    const LONGEST_LINE: usize = 16 << 10;

    /// Returns whole lines, or a piece of an overlong one.
    pub(super) fn push(&mut self, mask: &Mask, bytes: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(bytes);
        let unfinished = memchr::memrchr2(b'\n', b'\r', bytes).map_or(self.held.len(), |at| bytes.len() - at - 1);
        let held_back = if unfinished > Self::LONGEST_LINE + mask.longest() { mask.longest() } else { unfinished };
        self.release(mask, self.held.len() - held_back)
    }

    pub(super) fn finish(&mut self, mask: &Mask) -> Vec<u8> {
        self.release(mask, self.held.len())
    }

    fn release(&mut self, mask: &Mask, end: usize) -> Vec<u8> {
        let mut out = Vec::with_capacity(end);
        if end > 0 {
            self.hidden = mask.copy(&self.held, self.hidden, end, &mut out);
            self.held.drain(..end);
        }
        out
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask_of(secrets: &[&str]) -> Mask {
        let mut known = Secrets::default();
        secrets.iter().for_each(|secret| known.add(secret));
        known.mask()
    }

    #[test]
    fn overlapping_secrets_leave_nothing() {
        assert_eq!(mask_of(&["abcdef", "defghi", "cd"]).text("<abcdefghi>"), "<***>");
    }

    #[test]
    fn base64_is_masked_at_every_alignment() {
        let mask = mask_of(&["correct-horse-battery"]);
        for user in ["a:", "ab:", "abc:"] {
            let masked = mask.text(&STANDARD.encode(format!("{user}correct-horse-battery!")));
            assert!(masked.contains("***") && masked.len() <= 14, "{masked}");
        }
    }

    #[test]
    fn the_result_does_not_depend_on_how_the_stream_is_cut() {
        let mask = mask_of(&["hunter2-hunter2", "ter2-tail"]);
        let text = format!("{}\nend hunter2-hunter2", "..hunter2-hunter2-tail.".repeat(3000));
        for size in [1, 7, 4096, 20_011] {
            let mut masking = Masking::default();
            let mut out: Vec<u8> = text.as_bytes().chunks(size).flat_map(|piece| masking.push(&mask, piece)).collect();
            out.extend(masking.finish(&mask));
            assert!(out == format!("{}\nend ***", "..***.".repeat(3000)).as_bytes(), "pieces of {size}");
        }
    }
}
