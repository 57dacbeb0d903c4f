//! Lists the texts that give a secret away.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use regex::Regex;

use super::escapes::stand_in;
use super::passwords::for_each_password;

/// A shorter line or encoding, such as `{`, gives nothing away and would be masked everywhere.
pub(super) const SHORTEST_PART: usize = 4;
/// A longer text is searched for in pieces, which bounds how much of a stream must be held back.
pub(super) const LONGEST_PATTERN: usize = 128;
/// A longer text of several lines is listed by its lines alone, which halves the memory that it takes.
const LONGEST_LISTED_WHOLE: usize = 64 << 10;
/// A word this long in a credentials file is taken to be one of its keys.
const SHORTEST_KEY: usize = 16;
/// The widths at which `openssl base64` and `base64` wrap their output.
const BASE64_WIDTHS: [usize; 2] = [64, 76];

/// Ways of writing a character that look like plain text, so that they cannot be undone in the output.
const RESPELLINGS: [(char, &str); 5] = [
    // An HTML form, in a URL.
    (' ', "+"),
    // `bash -x`, and most other quoting for a shell.
    ('\'', r"'\''"),
    // Python's `shlex.quote`, and BusyBox.
    ('\'', r#"'"'"'"#),
    // SQL, YAML and PowerShell.
    ('\'', "''"),
    // CSV.
    ('"', "\"\""),
];

/// Fields of a credentials file that say whose it is. Their values also turn up in addresses that a deploy must hand on.
static IDENTIFYING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let names = "(?:quota_)?project_id|client_email|universe_domain|cluster|namespace|region";
    Regex::new(&format!(r#"(?-u)\b(?:{names})"?\s*[:=][ \t]*"?[\w.@-]+"#)).ok()
});

/// Passes each pattern of `secret` to `take`. A pattern may come more than once, and none holds a line break.
pub(super) fn for_each_pattern(secret: &str, take: &mut dyn FnMut(&[u8])) {
    let whole = secret.trim();
    if whole.len() < SHORTEST_PART {
        take(&Vec::from_iter(whole.bytes().map(stand_in)));
    }
    let mut take_part = |part: &[u8]| in_pieces(part, take);
    as_text(whole, &mut take_part);
    as_base64(whole, &mut take_part);
    end_of_base64(secret, &mut take_part);
    if secret.starts_with(char::is_whitespace) {
        as_wrapped_base64(secret.trim_end(), &mut take_part);
    }
    if whole.contains(['\n', '\r']) || whole.starts_with('{') {
        for_each_long_word(whole, &mut take_part);
    }
    for_each_password(whole, &mut |password| {
        as_text(password, &mut take_part);
        as_base64(password, &mut take_part);
    });
}

/// Cuts a text into patterns. Each overlaps the next, so that the whole text is masked by one set of stars.
fn in_pieces(text: &[u8], take: &mut dyn FnMut(&[u8])) {
    if text.len() < SHORTEST_PART {
        return;
    }
    let last = text.len().saturating_sub(LONGEST_PATTERN);
    for start in (0..last).step_by(LONGEST_PATTERN - 1) {
        take(&text[start..start + LONGEST_PATTERN]);
    }
    take(&text[last..]);
}

/// Lists a text as a whole and line by line, each in every respelling.
fn as_text(text: &str, take: &mut dyn FnMut(&[u8])) {
    let mut take_respelt = |text: &str| {
        take(&Vec::from_iter(text.bytes().map(stand_in)));
        for (letter, spelling) in RESPELLINGS {
            if text.contains(letter) {
                take(&Vec::from_iter(text.replace(letter, spelling).bytes().map(stand_in)));
            }
        }
    };
    let lines = || text.split(['\n', '\r']).map(str::trim);
    lines().filter(|line| line.len() >= SHORTEST_PART).for_each(&mut take_respelt);
    // A long text is covered by its lines, unless most of those are too short to be listed.
    let covered: usize = lines().map(str::len).filter(|length| *length >= SHORTEST_PART).sum();
    let is_covered = text.len() > LONGEST_LISTED_WHOLE && covered > text.len() / 2;
    if text.contains(['\n', '\r']) && !is_covered {
        take_respelt(text);
    }
}

/// Lists the base64 of a text, alone and inside a longer one such as `user:secret`.
fn as_base64(text: &str, take: &mut dyn FnMut(&[u8])) {
    end_of_base64(text, take);
    as_wrapped_base64(text, take);
    for shift in 0..3 {
        let encoded = base64_inside(text, shift);
        take(encoded.as_bytes());
        if encoded.contains(['+', '/']) {
            take(encoded.replace('+', "-").replace('/', "_").as_bytes());
        }
    }
}

/// Lists the end of a text's own base64, whose last characters and padding the other patterns leave out.
fn end_of_base64(text: &str, take: &mut dyn FnMut(&[u8])) {
    let encoded = STANDARD.encode(text);
    take(&encoded.as_bytes()[encoded.len().saturating_sub(LONGEST_PATTERN)..]);
}

/// Lists the lines of a text's base64, as the usual commands wrap it.
fn as_wrapped_base64(text: &str, take: &mut dyn FnMut(&[u8])) {
    // The last line is listed without the characters that a trailing newline, as from `echo`, would change.
    let encoded = base64_inside(text, 0);
    for width in BASE64_WIDTHS {
        if encoded.len() > width {
            encoded.as_bytes().chunks(width).filter(|line| line.len() >= 2 * SHORTEST_PART).for_each(&mut *take);
        }
    }
}

/// Returns those characters of a text's base64 that its neighbours cannot change, when `shift` bytes come before it.
fn base64_inside(text: &str, shift: usize) -> String {
    let shifted = [&[0, 0][..shift], text.as_bytes()].concat();
    let own = (shift * 8).div_ceil(6)..shifted.len() * 8 / 6;
    STANDARD_NO_PAD.encode(&shifted).get(own).unwrap_or_default().to_owned()
}

/// Lists the words of a credentials file that are long enough to be keys, whatever their fields are called.
fn for_each_long_word(file: &str, take: &mut dyn FnMut(&[u8])) {
    let file = IDENTIFYING.as_ref().map_or(file.into(), |fields| fields.replace_all(file, " "));
    let ends_word = |letter: char| letter.is_whitespace() || "\"',=".contains(letter);
    for word in file.split("\\n").flat_map(|line| line.split(ends_word)) {
        if word.len() >= SHORTEST_KEY {
            take(word.as_bytes());
        }
    }
}
