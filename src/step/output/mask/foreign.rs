//! Hides credentials that the job was never given, by where they stand. A diff of a target often quotes its settings.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::evidence::without_credentials;

/// The end of a name such as `DB_PASSWORD`. A bare `secret` or `key` usually names where a credential is kept.
const NAME: &str =
    r"(?:password|passwd|passphrase|[_-]secret|clientsecret|[_-]token|(?:secret|api)[_-]?(?:access[_-]?)?key)";
/// A value in quotes. One that starts with `$` or `{` only refers to the password.
const QUOTED: &str = r#"(?:"[^"$\{\n](?:[^"\\\n]|\\.)*"|'[^'$\{\n][^'\n]*')"#;
/// A value without quotes. It does not start like a reference, a note such as `(sensitive value)`, or a block.
const BARE: &str = r#"[^\s"'$(<\{\[|>=][^\s"';&,]*"#;
/// What a tool prints where a field has no password, or for a setting such as `require_password`.
const NO_PASSWORD: [&str; 4] = ["false", "none", "null", "true"];

/// The places of a credential, in the order in which they are searched. The group `secret` is what is hidden.
#[expect(clippy::expect_used, reason = "the patterns are constants, which the tests compile")]
static PLACES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let field = format!(r#"{NAME}["']?[ \t]*[:=][ \t]*"#);
    // Kubernetes gives a variable's value on the line after its name, and a diff may give two.
    let value_line = r"\n[ \t+-]*value:[ \t]*";
    let variable = format!(r#"name:[ \t]*\S*{NAME}["']?"#);
    let places = [
        // The password in a URL runs to the last `@`, since people leave that sign unescaped.
        r#"://[^\s:/@"']*:(?<secret>[^\s"'/$][^\s"'/]*)@"#.to_owned(),
        r"\bbearer[ \t]+(?<secret>[a-z0-9_.~+/=-]{16,})".to_owned(),
        r#"authorization["']?[ \t]*[:=][ \t]*["']?(?:basic|bearer|token)[ \t]+(?<secret>[a-z0-9_.~+/=-]{8,})"#
            .to_owned(),
        // Terraform prints a changed value as `OLD -> NEW`, and the new one must be found while the old is there.
        format!(r"{field}(?:{QUOTED}|null|\x22\x22)[ \t]*->[ \t]*(?<secret>{QUOTED})"),
        format!("{field}(?<secret>{QUOTED}|{BARE})"),
        format!("{variable}{value_line}(?<secret>{QUOTED}|{BARE})"),
        format!(r"{variable}{value_line}.*{value_line}(?<secret>{QUOTED}|{BARE})"),
    ];
    places.iter().map(|place| Regex::new(&format!("(?i){place}")).expect("a valid pattern")).collect()
});

/// Returns `text` with `***` in place of each well-known kind of credential, and of whatever stands in a password's place.
pub(in crate::step) fn without_foreign_secrets(text: &str) -> String {
    let mut text = without_credentials(text.into()).into_owned();
    for place in PLACES.iter() {
        text = place.replace_all(&text, hide_secret).into_owned();
    }
    text
}

fn hide_secret(found: &Captures<'_>) -> String {
    let whole = found.get_match();
    let is_password = |value: &str| !NO_PASSWORD.iter().any(|word| word.eq_ignore_ascii_case(value));
    let Some(secret) = found.name("secret").filter(|secret| is_password(secret.as_str())) else {
        return whole.as_str().to_owned();
    };
    let (before, after) = (secret.start() - whole.start(), secret.end() - whole.start());
    format!("{}***{}", &whole.as_str()[..before], &whole.as_str()[after..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_stands_in_a_password_s_place_is_hidden() {
        for (text, shown) in [
            ("+ url: postgres://app:p@ss@db:5432/shop", "+ url: postgres://app:***@db:5432/shop"),
            ("redis://:one@a redis://:two@b", "redis://:***@a redis://:***@b"),
            ("-H 'Authorization: Basic dXNlcjpwYXNz'", "-H 'Authorization: Basic ***'"),
            ("value: Bearer eyJhbGciOiJIUzI1NiJ9.e30.c2ln", "value: Bearer ***"),
            (r#"~ "DB_PASSWORD" = "old \" one" -> "new one""#, r#"~ "DB_PASSWORD" = *** -> ***"#),
            (r#"~ password = null -> "new""#, "~ password = null -> ***"),
            ("Server=db;Password=hunter2;Port=1", "Server=db;Password=***;Port=1"),
            ("API_TOKEN=one secret_key: two", "API_TOKEN=*** secret_key: ***"),
            (
                "- name: DB_PASSWORD\n-  value: old\n+  value: 'new'",
                "- name: DB_PASSWORD\n-  value: ***\n+  value: ***",
            ),
            ("  adminPassword: hunter2", "  adminPassword: ***"),
        ] {
            assert_eq!(without_foreign_secrets(text), shown);
        }
    }

    #[test]
    fn a_private_key_is_hidden_on_a_diff_s_added_and_removed_lines() {
        let body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7x9Zq3kLm2PfT";
        let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} PRIVATE KEY-----"));
        for sign in ["-", "+", "    - "] {
            let lines = [&begin, body, body, body, "Zq3k==", &end].map(|line| format!("{sign}{line}\n"));
            let shown = without_foreign_secrets(&lines.concat());
            assert!(!shown.contains("Zq3k") && shown.contains("END PRIVATE KEY"), "{shown}");
        }
    }

    #[test]
    fn what_only_mentions_a_password_stays() {
        for text in [
            "https://example.com:8443/@alice mailto:a@example.com ssh://git@example.com:22/shop",
            "postgres://app:$(PASSWORD)@db",
            "+ password = (sensitive value)",
            r#"password: "${DB_PASSWORD}""#,
            "manage_master_user_password = true",
            "password_length = 16",
            "password:\n  name: database",
            "existingSecret: database\nkey: state/shop",
            "the bearer of this token",
        ] {
            assert_eq!(without_foreign_secrets(text), text);
        }
    }
}
