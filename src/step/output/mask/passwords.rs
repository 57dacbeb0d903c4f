//! Finds the passwords inside a secret that has a structure, since a program that reads one prints its parts apart.
//!
//! The structure is recognised by pattern and not parsed, because a secret is often a fragment or a dialect of its
//! format. Only passwords are taken: hosts, users and ports also turn up in addresses that a deploy must hand on.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::{Regex, RegexBuilder};

use super::escapes::Unescaped;

/// The end of the name of a field that holds a password, as in `DB_PASSWORD`, `clientSecret` or `PASSWORD_PROD`.
const NAME: &str = r"(?:(?:password|passwd|passphrase)[0-9]*(?:[_.-][a-z0-9]+)?|pass|pwd|[_.-]pw|secret|token|key(?:[_-]?(?:base|data))?|auth|credentials?|sig|signature|salt)";
/// A value in double or single quotes. The group is the value.
const QUOTED: &str = r#"(?:"((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)')"#;
/// A shorter value gives nothing away, and would be masked everywhere.
const SHORTEST_PASSWORD: usize = 4;
/// Values that say how a field is used, and are no password.
const SWITCHES: [&str; 7] = ["true", "false", "null", "none", "basic", "bearer", "required"];
/// How many times over a structure may be escaped or encoded inside another, as JSON in a JSON string is once.
const NESTING: usize = 1;

/// The places where a password stands. Each group that matches is one reading of it.
static PLACES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let places = [
        // JSON, and quoted values in dotenv, YAML, TOML, XML attributes and connection strings.
        format!(r#"{NAME}["']?[ \t]*[:=]\s*{QUOTED}"#),
        // A line of dotenv, YAML or INI, read with and without what looks like a comment.
        format!(r#"^[^=:\n]*{NAME}[ \t]*[:=][ \t]*(([^\s"'].*?)(?:[ \t]+#.*)?)$"#),
        // A URL's query, a connection string, a command line, or a JSON number.
        format!(r#"{NAME}(?:[ \t]*=|"[ \t]*:)[ \t]*([^\s"';&,{{}}\[\]]+)"#),
        // A connection string with semicolons, whose values may hold spaces and other signs.
        format!(r#"(?:^|;)[a-z0-9_ ]*{NAME}[ \t]*=(?:\{{([^}}\n]*)\}}|([^;\n"']+))"#),
        // An XML element, as in Maven's settings.
        format!(r"{NAME}>([^<]+)</"),
        // A `.netrc` file.
        r"(?:^|[ \t])password[ \t]+([^\s=:]\S*)".into(),
        // The password in a URL. It runs to the last `@`, since people leave that sign unescaped.
        r#"://[^\s:/@"]*:([^\s"]+)@"#.into(),
        // The same where one line holds several URLs.
        r#"://[^\s:/@"]*:([^\s"@/]+)@"#.into(),
        // The password in the address that Go's MySQL driver takes.
        r#"[^\s:/@"=]+:([^\s"]+)@(?:tcp|unix)\("#.into(),
        // A token in the place of a URL's user.
        r#"://([^\s:/@"]{16,})(?::|:x-oauth-basic)?@"#.into(),
        // A token as an HTTP header gives it.
        r"(?:^|[ \t:])(?:bearer|basic)[ \t]+([a-z0-9_.~+/=-]{8,})".into(),
    ];
    let compile = |place: &String| RegexBuilder::new(place).case_insensitive(true).multi_line(true).crlf(true).build();
    places.iter().flat_map(compile).collect()
});

/// Tells whether a text has a password in it, as `postgres://user:password@host` does.
pub fn holds_password(text: &str) -> bool {
    let mut is_found = false;
    for_each_password(text, &mut |_| is_found = true);
    is_found
}

/// Passes each password inside `secret` to `take`, as it is written there and as a program would read it.
pub(super) fn for_each_password(secret: &str, take: &mut dyn FnMut(&str)) {
    // One password is often found several times, in a structure and in its unescaped copy.
    let mut passwords = BTreeSet::new();
    search(secret, NESTING, &mut |password| {
        passwords.insert(password.to_owned());
    });
    for password in passwords {
        take(&password);
    }
}

fn search(text: &str, nesting: usize, take: &mut dyn FnMut(&str)) {
    for password in written_passwords(text) {
        take_readings(password, take);
    }
    if nesting > 0 {
        for inner in unescaped(text).chain(from_base64(text)) {
            search(&inner, nesting - 1, take);
        }
    }
}

fn written_passwords(text: &str) -> BTreeSet<&str> {
    let mut passwords = BTreeSet::new();
    // A plain token, which most secrets are, need not wait for the expressions to compile.
    if !text.contains([':', '=', '>', ' ', '\t']) {
        return passwords;
    }
    for found in PLACES.iter().flat_map(|place| place.captures_iter(text)) {
        passwords.extend(found.iter().skip(1).flatten().map(|value| value.as_str().trim()));
    }
    let is_switch = |value: &str| SWITCHES.iter().any(|switch| switch.eq_ignore_ascii_case(value));
    passwords.retain(|value| value.len() >= SHORTEST_PASSWORD && !is_switch(value));
    passwords
}

fn take_readings(password: &str, take: &mut dyn FnMut(&str)) {
    take(password);
    for reading in unescaped(password) {
        take(reading.trim());
    }
    if password.contains("''") {
        take(&password.replace("''", "'"));
    }
    // Docker's `auth` and HTTP's `Basic` are the base64 of `user:password`, and Kubernetes writes the password alone so.
    if let Some(decoded) = from_base64(password) {
        let password = decoded.split_once(':').map_or(decoded.as_str(), |(_, password)| password).trim();
        if !password.contains(char::is_control) {
            take(password);
        }
    }
}

fn unescaped(text: &str) -> impl Iterator<Item = String> {
    Unescaped::in_each_style(text.as_bytes()).filter_map(|unescaped| unescaped.to_plain_text())
}

fn from_base64(text: &str) -> Option<String> {
    String::from_utf8(STANDARD.decode(text.replace(['\n', '\r'], "")).ok()?).ok()
}

#[cfg(test)]
#[test]
fn every_place_compiles() {
    assert_eq!(PLACES.len(), 11);
}
