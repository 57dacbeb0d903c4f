//! Takes a value from a step's output.

use regex::bytes::{Regex, RegexBuilder};

const MAX_BYTES: usize = 4096;
const COLOUR: &str = r"\x1b\[[0-9;]*[A-Za-z]";

/// The first match in the first of `outputs` that has one. The error completes "The value …" and never quotes it.
pub(super) fn capture(pattern: &str, outputs: &[&[u8]], masked: impl Fn(&str) -> String) -> Result<String, String> {
    let compiled = RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
    let (regex, colour) = compiled.ok().zip(Regex::new(COLOUR).ok()).ok_or("has a regex that cannot be used")?;
    let find = |text: &[u8]| {
        let found = regex.captures(text)?;
        Some(found.get(found.len() - 1).map_or(&[][..], |group| group.as_bytes()).to_vec())
    };
    for output in outputs {
        let plain = colour.replace_all(output, &b""[..]);
        let Some(value) = find(&plain) else { continue };
        let value = String::from_utf8(value).map_err(|_| "is not UTF-8")?;
        if value.is_empty() || value.len() > MAX_BYTES || value.contains(char::is_control) {
            return Err(format!("must be one line of 1 to {MAX_BYTES} bytes, without control characters"));
        }
        // A part of a secret would pass the mask, so the masked output must yield the same value.
        let text = String::from_utf8_lossy(&plain);
        let hidden = masked(&text);
        if hidden != text && find(hidden.as_bytes()).as_deref() != Some(value.as_bytes()) {
            return Err("holds a secret, which would reach arguments and the receipt".into());
        }
        return Ok(value);
    }
    Err("is not in the step's output".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take(pattern: &str, outputs: &[&[u8]]) -> Result<String, String> {
        capture(pattern, outputs, |text| text.replace("hunter-two", "***"))
    }

    #[test]
    fn takes_the_group_or_the_whole_match_line_by_line_and_without_colour() {
        assert_eq!(take("^id=(.*)$", &[b"\xff hunter-two\r\nid=7\r\nid=8\n"]).unwrap(), "7");
        assert_eq!(take(r"https://\S+", &[b"at \x1b[4mhttps://a.example\x1b[0m"]).unwrap(), "https://a.example");
        assert_eq!(take("id=(.)", &[b"none", b"id=9"]).unwrap(), "9");
    }

    #[test]
    fn refuses_what_is_not_one_short_line() {
        let long = "x".repeat(MAX_BYTES + 1);
        for (pattern, output) in [("(?s)a.*", "a\nb"), ("a.*", "a\0b"), ("a(b)?", "a"), ("x+", &long)] {
            assert!(take(pattern, &[output.as_bytes()]).unwrap_err().contains("one line"), "{pattern}");
        }
    }

    #[test]
    fn refuses_a_secret_and_a_part_of_one() {
        for pattern in [r"key=(\S+)", r"key=(\w+)", "two"] {
            assert!(take(pattern, &[b"key=hunter-two"]).unwrap_err().contains("secret"), "{pattern}");
        }
    }
}
