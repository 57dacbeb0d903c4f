//! Showing a ledger's text, which anybody with a pull request or a push may have chosen.

/// Whether a character could move the cursor, start a line or turn the text round.
pub fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line, with every such character spelt out.
pub fn inert(text: &str) -> String {
    escaped(text, &[])
}

pub(super) fn escaped(text: &str, also: &[char]) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' => shown.extend(c.escape_default()),
            _ if is_unsafe(c) || also.contains(&c) => shown.extend(c.escape_unicode()),
            _ => shown.push(c),
        }
    }
    shown
}
