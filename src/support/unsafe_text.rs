//! The characters that must not reach a terminal, comment or model as they are, because other people choose them.

/// Tells whether a character could move the cursor, start a line, reverse the text around it, or hide in it.
pub fn is_unsafe(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Returns `text` as one line, with each unsafe character written as an escape.
pub fn inert(text: &str) -> String {
    escape_unsafe(text, &[])
}

/// Writes each unsafe character, and each of `also`, as an escape such as `\n` or `\u{202e}`.
pub fn escape_unsafe(text: &str, also: &[char]) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\n' | '\r' | '\t' => shown.extend(letter.escape_default()),
            _ if is_unsafe(letter) || also.contains(&letter) => shown.extend(letter.escape_unicode()),
            _ => shown.push(letter),
        }
    }
    shown
}
