//! Takes a value from a step's output.

use std::borrow::Cow;
use std::ops::Range;

use regex::bytes::{Captures, Regex, RegexBuilder};

use crate::step::{Console, holds_password};
use crate::support::is_unsafe;

const MAX_BYTES: usize = 4096;
/// A terminal's escape sequence: one for colour or the cursor, one that carries text such as a title, or any other.
const ESCAPE: &str = r"(?-u)\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])";
/// A terminal's hyperlink (OSC 8). The groups are its address and its label.
const HYPERLINK: &str = r"(?-u)\x1b\]8;[^;\x07\x1b\n]*;([^\x07\x1b\n]+)(?:\x07|\x1b\\)(.*?)\x1b\]8;;(?:\x07|\x1b\\)";
/// A value whose name holds one of these words is taken for a secret.
const SECRET_WORDS: [&str; 9] = ["AUTH", "COOKIE", "CREDENTIAL", "JWT", "KEY", "PASSW", "SECRET", "SESSION", "TOKEN"];

/// What stands for a hyperlink when output is turned into plain text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hyperlinks {
    /// The label, as a terminal shows it. A label that is itself an address may be shortened, so the real one is used.
    Labels,
    Addresses,
}

/// Returns the first match in the first of `outputs` that has one. The error completes "The value …" and never quotes it.
pub(super) fn capture(pattern: &str, outputs: &[&[u8]], console: &Console) -> Result<String, String> {
    let unusable = |_| "has a regex that cannot be used";
    let regex = RegexBuilder::new(pattern).multi_line(true).crlf(true).build().map_err(unusable)?;
    for output in outputs {
        for hyperlinks in [Hyperlinks::Labels, Hyperlinks::Addresses] {
            let text = plain_text(output, hyperlinks).map_err(unusable)?;
            let Some(found) = regex.captures(&text) else { continue };
            let place = found.get(found.len() - 1).map(|group| group.range()).unwrap_or_default();
            return checked_value(&text, place, console);
        }
    }
    Err("is not in the step's output".into())
}

/// Tells whether a captured value has a name such as `API_TOKEN`, or holds a password as a database's address can.
pub(super) fn looks_secret(name: &str, value: &str) -> bool {
    SECRET_WORDS.iter().any(|word| name.to_ascii_uppercase().contains(word)) || holds_password(value)
}

fn checked_value(text: &[u8], place: Range<usize>, console: &Console) -> Result<String, String> {
    let value = str::from_utf8(&text[place.clone()]).map_err(|_| "is not UTF-8")?;
    if value.is_empty() || value.len() > MAX_BYTES || value.contains(is_unsafe) {
        return Err(format!("must be one line of 1 to {MAX_BYTES} bytes, without control or invisible characters"));
    }
    // The value is judged where it stands, because a piece of a secret would not be recognised alone.
    if console.reveals_secret(text, place) {
        return Err("holds a secret, which would reach arguments and the receipt".into());
    }
    Ok(value.into())
}

/// Returns output without its escape sequences.
fn plain_text(output: &[u8], hyperlinks: Hyperlinks) -> Result<Cow<'_, [u8]>, regex::Error> {
    if !output.contains(&0x1b) {
        return Ok(output.into());
    }
    let escape = Regex::new(ESCAPE)?;
    let unlinked = Regex::new(HYPERLINK)?.replace_all(output, |link: &Captures<'_>| {
        let label = escape.replace_all(&link[2], &b""[..]);
        let is_address = label.starts_with(b"http://") || label.starts_with(b"https://");
        if hyperlinks == Hyperlinks::Addresses || is_address { link[1].to_vec() } else { label.into_owned() }
    });
    Ok(escape.replace_all(&unlinked, &b""[..]).into_owned().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const URL: &str = r"https://\S+";

    fn take(pattern: &str, outputs: &[&[u8]]) -> Result<String, String> {
        let console = Console::actions();
        for secret in ["hunter-two", "pass@word!", "22", "ubuntu"] {
            console.mask(secret);
        }
        capture(pattern, outputs, &console)
    }

    #[test]
    fn takes_the_group_or_the_whole_match_line_by_line_and_without_colour() {
        assert_eq!(take("^id=(.*)$", &[b"\xff hunter-two\r\nid=7\r\nid=8\n"]).unwrap(), "7");
        assert_eq!(take(URL, &[b"at \x1b[4mhttps://a.example\x1b[0m"]).unwrap(), "https://a.example");
        assert_eq!(take("id=(.)", &[b"none", b"id=9"]).unwrap(), "9");
    }

    #[test]
    fn takes_an_address_whatever_escape_sequences_surround_it() {
        for output in [
            "\x1b]8;;https://a.example/x\x1b\\https://a.example/x\x1b]8;;\x1b\\",
            "\x1b]8;id=1;https://a.example/x\x07\x1b[1mPreview\x1b[0m\x1b]8;;\x07 is ready",
            "\x1b]8;;https://a.example/x\x07\x1b[4mhttps://a.exa…\x1b[0m\x1b]8;;\x07",
            "\x1b]0;https://title.example\x07https://a.example/x\x1b[?25h",
            "\x1b[38:5:4mhttps://a.example/x\x1b(B\x1b[m",
        ] {
            assert_eq!(take(URL, &[output.as_bytes()]).unwrap(), "https://a.example/x", "{output:?}");
        }
        assert_eq!(take(r"id=(\S+)", &[b"id=\x1b]8;;https://a.example\x07d7\x1b]8;;\x07"]).unwrap(), "d7");
    }

    #[test]
    fn refuses_what_is_not_one_short_line() {
        let long = "x".repeat(MAX_BYTES + 1);
        for (pattern, output) in
            [("(?s)a.*", "a\nb"), ("a.*", "a\0b"), ("a.*", "a\u{202e}b"), ("a(b)?", "a"), ("x+", &long)]
        {
            assert!(take(pattern, &[output.as_bytes()]).unwrap_err().contains("one line"), "{pattern}");
        }
    }

    #[test]
    fn refuses_a_secret_and_a_part_of_one() {
        for (pattern, output) in [
            (r"key=(\S+)", "key=hunter-two"),
            (r"key=(\w+)", "key=hunter-two"),
            ("two", "key=hunter-two"),
            (r"key=(\w+)", "key=pass%40word!"),
            (r"key=(\w+)", "key=ubuntu"),
            (r"key=(\w{4})", "key=ubuntu"),
            (URL, "\x1b]8;;https://a.example/?key=hunter-two\x07Preview\x1b]8;;\x07"),
        ] {
            assert!(take(pattern, &[output.as_bytes()]).unwrap_err().contains("secret"), "{pattern} in {output:?}");
        }
    }

    #[test]
    fn takes_a_value_that_holds_a_very_short_secret_by_chance() {
        for id in ["a1229f", "build-22", "22", "ubuntu-web-1"] {
            assert_eq!(take(r"id=(\S+)", &[format!("id={id}").as_bytes()]).unwrap(), id);
        }
    }
}
