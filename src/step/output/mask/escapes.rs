//! Undoes the escaping in a line of output, and remembers where each byte came from.
//!
//! Libraries that decode these styles refuse text that is only partly in their style, and report no positions.

use std::ops::Range;

use bstr::ByteSlice;

/// What stands for `\n` and `\r` in unescaped text and in patterns. UTF-8 has no such bytes, so a pattern for a secret
/// of several lines matches only where the line breaks were escaped, and never spans two lines of output.
const LINE_FEED: u8 = 0xff;
const CARRIAGE_RETURN: u8 = 0xfe;

/// Each style's first byte, and the function that reads one escape from the text after that byte.
const STYLES: [(u8, ReadEscape); 3] = [(b'%', percent), (b'\\', backslash), (b'&', entity)];

type ReadEscape = fn(&[u8]) -> Option<Escape>;

/// One escape that has been read.
struct Escape {
    /// How many bytes it takes after the style's first byte.
    length: usize,
    meaning: Meaning,
}

enum Meaning {
    Byte(u8),
    Letter(char),
}

/// Where one escape is in the unescaped text, and where it was in the source.
struct Replacement {
    text: Range<usize>,
    source: Range<usize>,
}

/// A line in which every escape of one style has been replaced by what it stands for.
pub(super) struct Unescaped {
    text: Vec<u8>,
    replacements: Vec<Replacement>,
}

impl Unescaped {
    /// Reads `line` once for each style of escape that it holds. The styles are not mixed, because a secret may hold
    /// `%41` and be written as JSON, which leaves that as it is.
    pub(super) fn in_each_style(line: &[u8]) -> impl Iterator<Item = Self> {
        STYLES.into_iter().filter_map(|(first, read)| Self::new(line, first, read))
    }

    fn new(line: &[u8], first: u8, read: ReadEscape) -> Option<Self> {
        let mut unescaped = Self { text: Vec::new(), replacements: Vec::new() };
        let mut copied = 0;
        for at in memchr::memchr_iter(first, line) {
            if at < copied {
                continue;
            }
            let Some(escape) = read(&line[at + 1..]) else { continue };
            if copied == 0 {
                unescaped.text.reserve(line.len());
            }
            unescaped.text.extend_from_slice(&line[copied..at]);
            copied = at + 1 + escape.length;
            unescaped.push(escape.meaning, at..copied);
        }
        if unescaped.replacements.is_empty() {
            return None;
        }
        unescaped.text.extend_from_slice(&line[copied..]);
        Some(unescaped)
    }

    fn push(&mut self, meaning: Meaning, source: Range<usize>) {
        let start = self.text.len();
        match meaning {
            Meaning::Byte(byte) => self.text.push(stand_in(byte)),
            Meaning::Letter(letter) => self.text.extend(letter.encode_utf8(&mut [0; 4]).bytes().map(stand_in)),
        }
        self.replacements.push(Replacement { text: start..self.text.len(), source });
    }

    pub(super) fn text(&self) -> &[u8] {
        &self.text
    }

    /// Returns the first byte of what each escape stood for.
    pub(super) fn restored_bytes(&self) -> impl Iterator<Item = u8> {
        self.replacements.iter().map(|replacement| self.text[replacement.text.start])
    }

    /// Returns the unescaped text with real line breaks, unless it is not UTF-8.
    pub(super) fn to_plain_text(&self) -> Option<String> {
        String::from_utf8(self.text.replace([LINE_FEED], "\n").replace([CARRIAGE_RETURN], "\r")).ok()
    }

    /// Returns the part of the line that a part of the unescaped text came from. That part must not be empty.
    pub(super) fn source_of(&self, part: Range<usize>) -> Range<usize> {
        self.source_of_byte(part.start).start..self.source_of_byte(part.end - 1).end
    }

    fn source_of_byte(&self, at: usize) -> Range<usize> {
        let not_after = self.replacements.partition_point(|replacement| replacement.text.start <= at);
        let source = match self.replacements[..not_after].last() {
            Some(replacement) if at < replacement.text.end => return replacement.source.clone(),
            Some(replacement) => replacement.source.end + (at - replacement.text.end),
            None => at,
        };
        source..source + 1
    }
}

/// Returns the byte that stands for `byte` in unescaped text, which differs only for a line break.
pub(super) fn stand_in(byte: u8) -> u8 {
    match byte {
        b'\n' => LINE_FEED,
        b'\r' => CARRIAGE_RETURN,
        other => other,
    }
}

/// Returns the place of each line in which an escape could start.
pub(super) fn lines_with_escapes(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let at = end + memchr::memchr3(STYLES[0].0, STYLES[1].0, STYLES[2].0, &text[end..])?;
        let start = memchr::memrchr2(b'\n', b'\r', &text[..at]).map_or(0, |line_break| line_break + 1);
        end = memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length);
        Some(start..end)
    })
}

/// Reads `%40`, as in a URL.
fn percent(after: &[u8]) -> Option<Escape> {
    byte(2, number(after.get(..2)?, 16)?)
}

/// Reads an escape as JSON, shells and most languages' string literals write one.
fn backslash(after: &[u8]) -> Option<Escape> {
    let (&first, rest) = after.split_first()?;
    match first {
        b'u' if rest.starts_with(b"{") => {
            let digits = before(b'}', &rest[1..])?;
            letter(digits.len() + 3, number(digits, 16)?)
        }
        b'u' => utf16(rest),
        b'U' => letter(9, number(rest.get(..8)?, 16)?),
        b'x' => byte(3, number(rest.get(..2)?, 16)?),
        b'0'..=b'3' => byte(3, number(after.get(..3)?, 8)?),
        b'a' => byte(1, 0x07),
        b'b' => byte(1, 0x08),
        b't' => byte(1, 0x09),
        b'n' => byte(1, 0x0a),
        b'v' => byte(1, 0x0b),
        b'f' => byte(1, 0x0c),
        b'r' => byte(1, 0x0d),
        b'e' | b'E' => byte(1, 0x1b),
        _ if first.is_ascii_punctuation() || first == b' ' => byte(1, first.into()),
        _ => None,
    }
}

/// Reads the four digits after `\u`, and a second such escape if the two are a surrogate pair.
fn utf16(digits: &[u8]) -> Option<Escape> {
    let unit = |digits: &[u8]| u16::try_from(number(digits.get(..4)?, 16)?).ok();
    let first = unit(digits)?;
    letter(5, first.into()).or_else(|| {
        let second = unit(digits[4..].strip_prefix(b"\\u")?)?;
        letter(11, char::decode_utf16([first, second]).next()?.ok()?.into())
    })
}

/// Reads `&amp;`, `&#39;` or `&#x27;`, as in XML and HTML.
fn entity(after: &[u8]) -> Option<Escape> {
    let name = before(b';', after)?;
    let code = match name {
        b"amp" => '&'.into(),
        b"lt" => '<'.into(),
        b"gt" => '>'.into(),
        b"quot" => '"'.into(),
        b"apos" => '\''.into(),
        [b'#', b'x' | b'X', digits @ ..] => number(digits, 16)?,
        [b'#', digits @ ..] => number(digits, 10)?,
        _ => return None,
    };
    letter(name.len() + 1, code)
}

/// Returns the text before `end`, if that is short enough to be the inside of an escape.
fn before(end: u8, text: &[u8]) -> Option<&[u8]> {
    const LONGEST: usize = "#x10ffff".len();
    text.iter().take(LONGEST + 1).position(|byte| *byte == end).map(|length| &text[..length])
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    if digits.is_empty() {
        return None;
    }
    digits
        .iter()
        .try_fold(0_u32, |number, digit| number.checked_mul(radix)?.checked_add(char::from(*digit).to_digit(radix)?))
}

fn byte(length: usize, value: u32) -> Option<Escape> {
    Some(Escape { length, meaning: Meaning::Byte(value.try_into().ok()?) })
}

fn letter(length: usize, code: u32) -> Option<Escape> {
    Some(Escape { length, meaning: Meaning::Letter(char::from_u32(code)?) })
}
