//! Reads `.dockerignore` exactly as Docker does. The engine leaves that to its clients, and no glob library has the
//! same rules: `**` has four meanings, and what is inside `[…]` or follows `\` is part of a regular expression.

use regex::Regex;

/// The rules of one file, in order.
pub(super) struct IgnoreRules(Vec<Rule>);

struct Rule {
    /// Whether the line starts with `!`, and so brings paths back.
    is_exception: bool,
    pattern: Pattern,
}

enum Pattern {
    Exact(String),
    /// Plain text and then `**`.
    Prefix(String),
    /// `**` and then plain text.
    Suffix(String),
    Expression(Regex),
}

/// What the rules make of one path.
#[derive(Default)]
pub(super) struct Ruling {
    pub(super) is_ignored: bool,
    /// For each rule, whether it was found to match. It then holds for everything below the path.
    matched: Vec<bool>,
}

impl IgnoreRules {
    /// The error names the line that is no pattern.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let mut rules = Vec::new();
        for (number, line) in (1..).zip(text.strip_prefix('\u{feff}').unwrap_or(text).lines()) {
            if line.starts_with('#') || line.trim().is_empty() {
                continue;
            }
            let exception = line.trim().strip_prefix('!');
            let written = exception.unwrap_or(line).trim();
            let pattern = if written.is_empty() { None } else { Pattern::parse(&clean(written)) };
            let pattern = pattern.ok_or_else(|| format!("line {number}, {line:?}, is not a pattern"))?;
            rules.push(Rule { is_exception: exception.is_some(), pattern });
        }
        Ok(Self(rules))
    }

    /// Rules on a path, given the ruling on its folder. The last rule that matches either decides.
    pub(super) fn rule_on(&self, path: &str, folder: &Ruling) -> Ruling {
        let mut ruling = Ruling::default();
        for (place, rule) in self.0.iter().enumerate() {
            // Docker does not try a rule that could not change the answer, so that rule is not inherited either.
            let could_change = rule.is_exception == ruling.is_ignored;
            let matches = folder.matched.get(place) == Some(&true) || could_change && rule.pattern.matches(path);
            if matches {
                ruling.is_ignored = !rule.is_exception;
            }
            ruling.matched.push(matches);
        }
        ruling
    }
}

/// Resolves `.` and `..` in a pattern, and removes slashes that are doubled or at either end.
fn clean(pattern: &str) -> String {
    let mut parts = Vec::new();
    for part in pattern.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if pattern.starts_with('/') => {}
            part => parts.push(part),
        }
    }
    parts.join("/")
}

impl Pattern {
    fn parse(text: &str) -> Option<Self> {
        let is_plain = |text: &&str| !text.contains(['*', '?', '[', ']', '\\']);
        if is_plain(&text) {
            Some(Self::Exact(text.into()))
        } else if let Some(suffix) = text.strip_prefix("**").filter(is_plain) {
            Some(Self::Suffix(suffix.into()))
        } else if let Some(prefix) = text.strip_suffix("**").filter(is_plain) {
            Some(Self::Prefix(prefix.into()))
        } else {
            Regex::new(&expression(text)?).ok().map(Self::Expression)
        }
    }

    fn matches(&self, path: &str) -> bool {
        match self {
            Self::Exact(text) => path == text,
            Self::Prefix(prefix) => path.starts_with(prefix),
            Self::Suffix(suffix) => path.ends_with(suffix) || suffix.strip_prefix('/') == Some(path),
            Self::Expression(expression) => expression.is_match(path),
        }
    }
}

/// Translates a pattern into a regular expression. Returns None if it ends in the middle of an escape.
fn expression(pattern: &str) -> Option<String> {
    let mut expression = String::from("^");
    let mut letters = pattern.chars().peekable();
    let mut is_in_class = false;
    while let Some(letter) = letters.next() {
        match letter {
            '*' if letters.next_if_eq(&'*').is_some() => {
                letters.next_if_eq(&'/');
                expression += if letters.peek().is_some() { "(.*/)?" } else { ".*" };
            }
            '*' => expression += "[^/]*",
            '?' => expression += "[^/]",
            '\\' => match letters.next()? {
                class if class.is_ascii_alphanumeric() => expression.extend(['\\', class]),
                literal => expression += &regex::escape(&literal.to_string()),
            },
            '[' | ']' if is_in_class == (letter == ']') => {
                is_in_class = !is_in_class;
                expression.push(letter);
            }
            '^' | '-' => expression.push(letter),
            literal => expression += &regex::escape(&literal.to_string()),
        }
    }
    Some(expression + "$")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ignores(rules: &str, path: &str) -> bool {
        let rules = IgnoreRules::parse(rules).unwrap();
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        ends.fold(Ruling::default(), |folder, end| rules.rule_on(&path[..end], &folder)).is_ignored
    }

    #[test]
    fn patterns_read_as_docker_reads_them() {
        for (rules, ignored, kept) in [
            ("\u{feff}/target/\r\n", "target/debug/app", "src/target/x"),
            ("*.md\n! README.md", "NOTES.md", "README.md"),
            ("# notes\n # spaced", "# spaced", "# notes"),
            ("**/*.log", "c.log", "a/c.logs"),
            ("**.tmp", "a/b.tmp", "a/tmp"),
            ("**.t?p", "a/.tmp", "a/b.tmp"),
            ("dist**", "dist-old/a", "a/dist"),
            ("a/**/z", "a/z", "a/bz"),
            ("docs\n!docs/keep", "docs/other", "docs/keep/page"),
            ("a/../b", "b", "a/b"),
            ("[!a]", "a", "b"),
            ("[^a-c]", "d", "b"),
            ("{a,b}*", "{a,b}", "a"),
            (r"\[id\].js", "[id].js", "i.js"),
        ] {
            assert!(ignores(rules, ignored) && !ignores(rules, kept), "{rules:?}");
        }
    }

    #[test]
    fn a_line_that_docker_refuses_is_named() {
        for line in ["!", "[a", r"a\"] {
            let error = IgnoreRules::parse(&format!("fine\n{line}")).err().unwrap();
            assert!(error.starts_with("line 2"), "{error}");
        }
    }
}
