//! Recognises what has a credential's shape and is no secret: a placeholder, or a key that is public by design.

use std::ops::Range;

use bstr::ByteSlice;

use super::shapes::LookAlikes;

/// How far on each side of a value its surroundings are read.
pub const CREDENTIAL_CONTEXT_BYTES: usize = 512;

/// Each is long enough that no random value holds it by chance.
const PLACEHOLDER_PARTS: &[&str] =
    &["example", "placeholder", "redacted", "changeme", "yourtoken", "yourkey", "yourapi", "xxxxxxxx", "000000000000"];
const MAX_WORD_LETTERS: usize = 16;
/// A whole private key is longer than this, or else has no dots in it.
const MAX_SHORTENED_KEY_BYTES: usize = 200;

/// Says whether the match at `at`, whose part after the prefix starts at `body`, is no secret.
pub(super) fn is_look_alike(kind: LookAlikes, text: &[u8], at: &Range<usize>, body: usize) -> bool {
    let value = &text[body..at.end];
    let before = &text[at.start.saturating_sub(CREDENTIAL_CONTEXT_BYTES)..at.start];
    let after = &text[at.end..text.len().min(at.end + CREDENTIAL_CONTEXT_BYTES)];
    match kind {
        LookAlikes::Placeholders => is_placeholder(value),
        LookAlikes::ShortenedKeys => is_shortened_key(value),
        LookAlikes::SignedRequests => is_placeholder(value) || is_in_signed_request(before, after),
        LookAlikes::ClientKeys => is_placeholder(value) || is_client_key(before, after),
    }
}

/// Manuals write a few repeated characters, a word such as AWS's `EXAMPLE`, or a phrase.
fn is_placeholder(value: &[u8]) -> bool {
    let distinct = value.iter().fold(0_u128, |seen, byte| seen | 1 << (byte & 0x7f)).count_ones();
    distinct < 6 || holds_any(&value.to_ascii_lowercase(), PLACEHOLDER_PARTS) || is_phrase(value)
}

/// Says whether a value is three or more words, as in `your-token-here`. A random value mixes cases and digits.
fn is_phrase(value: &[u8]) -> bool {
    let is_word = |part: &[u8]| {
        let letters = part.trim_end_with(|letter| letter.is_ascii_digit());
        let Some((first, rest)) = letters.split_first() else { return true };
        let is_one_case = rest.iter().all(u8::is_ascii_lowercase) || letters.iter().all(u8::is_ascii_uppercase);
        first.is_ascii_alphabetic() && is_one_case && letters.len() <= MAX_WORD_LETTERS
    };
    let parts = || value.split(|byte| b"-_".contains(byte)).filter(|part| !part.is_empty());
    parts().count() >= 3 && parts().all(is_word)
}

fn is_shortened_key(value: &[u8]) -> bool {
    let is_cut = value.len() <= MAX_SHORTENED_KEY_BYTES && holds_any(value, &["...", "…"]);
    is_cut || value.to_ascii_lowercase().contains_str([b'x'; 40])
}

/// Version 4 of AWS's signatures puts the date after the key's id, and version 2 has the id as a query parameter.
fn is_in_signed_request(before: &[u8], after: &[u8]) -> bool {
    let date = ["/", "\\/", "%2F", "%2f", "%252F"].iter().find_map(|slash| after.strip_prefix(slash.as_bytes()));
    let is_dated = date.and_then(|date| date.get(..8)).is_some_and(|date| date.iter().all(u8::is_ascii_digit));
    let parameter = before.strip_suffix(b"AWSAccessKeyId=");
    is_dated || parameter.is_some_and(|url| ["?", "&", "&amp;", "\\u0026"].iter().any(|mark| url.ends_with_str(mark)))
}

/// Says whether a Google key is given to Firebase or to Maps in a browser or an app.
///
/// The same shape also opens paid APIs such as Gemini's. So the key's own label decides, never a mention nearby.
fn is_client_key(before: &[u8], after: &[u8]) -> bool {
    let before = before.to_ascii_lowercase();
    let after = after.to_ascii_lowercase();
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let up_to_label = before.trim_end_with(|letter| " \t\r\n\"'`\\:=>".contains(letter));
    let label = &up_to_label[up_to_label.trim_end_with(is_in_name).len()..];
    match label {
        // This is the field's name in google-services.json.
        b"current_key" => true,
        b"apikey" => {
            let earlier_fields = before.rsplit(|byte| b"{}".contains(byte)).next().unwrap_or_default();
            let later_fields = after.split(|byte| b"{}".contains(byte)).next().unwrap_or_default();
            // Dart passes the fields as a call's arguments.
            let later_fields = later_fields.split_str(");").next().unwrap_or_default();
            [earlier_fields, later_fields].iter().any(|fields| holds_any(fields, &["authdomain", "messagingsenderid"]))
        }
        b"key" => {
            let url = before.rsplit(|byte| b" \t\n\"'`".contains(byte)).next().unwrap_or_default();
            holds_any(url, &["maps.googleapis.com/maps/api/js?", "google.com/maps/embed/"])
        }
        // These are GoogleService-Info.plist and AndroidManifest.xml.
        b"string" => {
            let entry = before.strip_suffix(b"<string>").unwrap_or_default().trim_ascii_end();
            entry.ends_with(b"<key>api_key</key>") && after.contains_str("<key>gcm_sender_id</key>")
        }
        b"value" => before.rsplit_str("<").next().is_some_and(|tag| tag.contains_str("com.google.android.geo.api_key")),
        _ => label.contains_str("firebase") && holds_any(label, &["api_key", "apikey"]),
    }
}

fn holds_any(text: &[u8], parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains_str(part))
}
