//! Writes text into the YAML files that `init` drafts.

/// Spells text as YAML, with quotes unless it can only be read as that text.
pub(super) fn scalar(text: &str) -> String {
    let is_plain = text.trim_start_matches(['-', '.', '/', '~']).starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_/.~=@".contains(letter))
        && !["true", "false", "null", ".inf", "-.inf", ".nan"].contains(&text.to_lowercase().as_str());
    if is_plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}

/// Spells texts as a list on one line.
pub(super) fn list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let items = Vec::from_iter(items.into_iter().map(|item| scalar(item.as_ref())));
    format!("[{}]", items.join(", "))
}
