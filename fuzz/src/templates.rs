//! Properties of `$(NAME)`.

#[path = "../../src/config/template.rs"]
mod template;

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The manual's rule, written another way: an escaped opening, or a reference.
static SYNTAX: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\$\(|\$\(([A-Za-z_][A-Za-z0-9_]*)\)").unwrap());

/// Expansion agrees with [`SYNTAX`], never expands a value again, and gives back any text that has been escaped.
pub fn templates(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let value_of = |name: &str| format!("$({name}_AGAIN)$");
    let expected =
        SYNTAX.replace_all(&text, |found: &Captures| found.get(1).map_or("$(".into(), |name| value_of(name.as_str())));
    assert_eq!(template::expand(&text, |name| Some(value_of(name))).unwrap(), expected);

    let first_name = SYNTAX.captures_iter(&text).find_map(|found| found.get(1));
    assert_eq!(template::expand(&text, |_| None::<&str>).err().as_deref(), first_name.map(|name| name.as_str()));
    assert_eq!(template::expand(&text.replace("$(", "$$("), |_| None::<&str>).unwrap(), text);
}
