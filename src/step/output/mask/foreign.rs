//! Hides credentials that the job was never given, by where they stand. A diff of a target often quotes its settings.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::evidence::{MAX_CREDENTIAL_BYTES, without_credentials};

/// The end of a name such as `DB_PASSWORD`. A bare `secret` or `key` usually names where a credential is kept.
const NAME: &str =
    r"(?:password|passwd|passphrase|[_-]secret|clientsecret|[_-]token|(?:secret|api)[_-]?(?:access[_-]?)?key)";
/// A value in quotes. One that starts with `$` or `{` only refers to the password.
const QUOTED: &str = r#"(?:"[^"$\{\n](?:[^"\\\n]|\\.)*"|'[^'$\{\n][^'\n]*')"#;
/// The first character of a value without quotes. It starts no reference, block, or note such as `(sensitive value)`.
const BARE_START: &str = r#"[^\s"'$(<\{\[|>=]"#;
/// The words that follow such a name and are no password. They are the values of settings such as `require_password`, and
/// the start of Terraform's progress lines about a resource such as `random_password.db_password`.
const NO_PASSWORD: [&str; 14] = [
    "creation",
    "destruction",
    "drift",
    "false",
    "import",
    "modifications",
    "none",
    "null",
    "preparing",
    "provisioning",
    "read",
    "refreshing",
    "still",
    "true",
];

/// The places of a credential, in the order in which they are searched. The group `secret` is what is hidden.
#[expect(clippy::expect_used, reason = "the patterns are constants, which the tests compile")]
static PLACES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let name = format!(r#"{NAME}["']?[ \t]*"#);
    let rest_of_line = format!("(?<secret>{QUOTED}|{BARE_START}.*)");
    // Kubernetes gives a variable's value on the line after its name, and a diff may give two.
    let value_line = r"\n[ \t+-]*value:[ \t]*";
    let places = [
        // The password in a URL runs to the last `@`, since people leave that sign unescaped.
        r#"://[^\s:/@"']*:(?<secret>[^\s"'/$][^\s"'/]*)@"#.to_owned(),
        // Go's MySQL driver takes an address without a scheme.
        r#"[^\s:/@"'=]:(?<secret>[^\s"'$][^\s"']*)@(?:tcp|unix)\("#.to_owned(),
        r"\bbearer[ \t]+(?<secret>[a-z0-9_.~+/=-]{16,})".to_owned(),
        r#"authorization["']?[ \t]*[:=][ \t]*["']?(?:basic|bearer|token)[ \t]+(?<secret>[a-z0-9_.~+/=-]{8,})"#
            .to_owned(),
        // Terraform prints a changed value as `OLD -> NEW`, and the new one must be found while the old is there.
        format!(r#"{name}=[ \t]*(?:{QUOTED}|null|"")[ \t]*->[ \t]*(?<secret>{QUOTED})"#),
        // A field that has a line to itself, as in YAML or a dotenv file.
        format!(r#"(?m)^[ \t+~!-]*["']?[a-z0-9_.-]*{name}[:=][ \t]*{rest_of_line}"#),
        format!(r"{name}[:=][ \t]*(?<secret>{QUOTED})"),
        // Inside a line only `=` counts, since an error message may well read `DEPLOY_TOKEN: unbound variable`.
        format!(r#"(?:{name}|;[ ]?pwd)=[ \t]*(?<secret>{BARE_START}[^\s"';&]*)"#),
        format!(r"name:[ \t]*\S*{name}{value_line}{rest_of_line}"),
        format!(r"name:[ \t]*\S*{name}{value_line}.*{value_line}{rest_of_line}"),
    ];
    places.iter().map(|place| Regex::new(&format!("(?i){place}")).expect("a valid pattern")).collect()
});

/// Returns where the last lines of a text start, if they can be recognised only together with lines that are yet to come.
pub(in crate::step::output) fn start_of_unfinished(lines: &str) -> Option<usize> {
    let start_of_line = |position: usize| lines[..position].rfind('\n').map_or(0, |end| end + 1);
    let open_key = lines.rfind("-----BEGIN ").filter(|start| !lines[*start..].contains("-----END "));
    let open_variable = lines.rfind(" name:").filter(|start| {
        let mut later = lines[*start..].lines().skip(1);
        later.next().is_none_or(|line| line.contains(" value:")) && later.next().is_none()
    });
    open_key.or(open_variable).map(start_of_line).filter(|start| lines.len() - start < MAX_CREDENTIAL_BYTES)
}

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
    let is_password = |value: &str| {
        let first_word = value.split_whitespace().next().unwrap_or_default();
        !first_word.ends_with("ing...") && !NO_PASSWORD.iter().any(|word| word.eq_ignore_ascii_case(first_word))
    };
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
            ("run API_TOKEN=one x\n- secret_key: two & three", "run API_TOKEN=*** x\n- secret_key: ***"),
            ("Uid=app;Pwd=one; app:two@tcp(db:3306)/shop", "Uid=app;Pwd=***; app:***@tcp(db:3306)/shop"),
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
            "random_password.db_password: Refreshing state... [id=none]\ndata.vault.api_token: Reading...",
            "./deploy: line 3: DEPLOY_TOKEN: unbound variable",
            "the bearer of this token",
        ] {
            assert_eq!(without_foreign_secrets(text), text);
        }
    }
}
