//! The characters that must not reach a terminal, comment or model as they are, because other people choose them.

/// Tells whether a character could move the cursor, start a line, reverse the text around it, or hide in it.
///
/// Those that hide are the ones that Unicode calls default ignorable, apart from the two selectors that emoji need.
pub fn is_unsafe(letter: char) -> bool {
    letter.is_control()
        || matches!(
            letter,
            // The soft hyphen, the grapheme joiner, and Khmer's unwritten vowels.
            '\u{ad}' | '\u{34f}' | '\u{17b4}' | '\u{17b5}'
            // Zero-width spaces and joiners, line separators, and marks of direction.
            | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}'
            // Hangul's blank fillers.
            | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}'
            // Variation selectors, and tags, which can spell out a whole sentence unseen.
            | '\u{180b}'..='\u{180f}' | '\u{fe00}'..='\u{fe0d}' | '\u{e0000}'..='\u{e0fff}'
            // Format controls for annotations, shorthand and music.
            | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}'
        )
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_is_unicodes_own() {
        let class = r"[\p{Default_Ignorable_Code_Point}\p{Cc}\p{Zl}\p{Zp}\u{fff9}-\u{fffb}--\u{fe0e}\u{fe0f}]";
        let all = String::from_iter('\0'..=char::MAX);
        let listed: String = regex::Regex::new(class).unwrap().find_iter(&all).map(|found| found.as_str()).collect();
        assert_eq!(String::from_iter(all.chars().filter(|letter| is_unsafe(*letter))), listed);
    }
}
