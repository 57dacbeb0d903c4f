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
/// The values of settings such as `require_password`.
const SWITCHES: [&str; 4] = ["false", "none", "null", "true"];
/// The words with which a message goes on after such a name. They start errors such as `DEPLOY_TOKEN: not set`, and
/// Terraform's progress lines about a resource such as `random_password.db_password`.
const MESSAGE_STARTS: &str = "a creation destruction drift import invalid is missing modifications must no not parameter \
                              please preparing provisioning read refreshing required still the this unbound";
/// Every pattern here needs one of these texts. Most output has none, and so need not wait for the patterns to compile.
const HINTS: [&str; 8] = ["@", "authorization", "bearer", "key", "pass", "pwd", "secret", "token"];

/// The line on which Kubernetes names a variable that holds a credential.
#[expect(clippy::expect_used, reason = "the pattern is a constant, which the tests compile")]
static SECRET_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r#"(?i)name:[ \t]*\S*{NAME}["']?[ \t]*\n"#)).expect("a valid pattern"));

/// The places of a credential, in the order in which they are searched. The group `secret` is what is hidden.
#[expect(clippy::expect_used, reason = "the patterns are constants, which the tests compile")]
static PLACES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let name = format!(r#"{NAME}["']?[ \t]*"#);
    let line_start = r#"^[ \t+~!<>#-]*["']?[a-z0-9_.-]*"#;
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
        // A field that has a line to itself, as in YAML or a dotenv file. The line may start with a diff's sign.
        format!(r#"(?m){line_start}{name}:[ \t]*{rest_of_line}"#),
        format!(r"(?m){line_start}{name}=[ \t]*(?<secret>{BARE_START}[^\s;]*)"),
        format!(r"{name}[:=][ \t]*(?<secret>{QUOTED})"),
        // Inside a line, a value after a colon must be the last word. Any more would be an error message.
        format!(r"(?m){name}:[ \t]*(?<secret>{BARE_START}\S*)$"),
        format!(r#"(?:{name}|;[ ]?pwd)=[ \t]*(?<secret>{BARE_START}[^\s"';&]*)"#),
        format!(r"name:[ \t]*\S*{name}{value_line}{rest_of_line}"),
        format!(r"name:[ \t]*\S*{name}{value_line}.*{value_line}{rest_of_line}"),
    ];
    places.iter().map(|place| Regex::new(&format!("(?i){place}")).expect("a valid pattern")).collect()
});

/// Returns where the last lines of a text start, if they can be recognised only together with lines that are yet to come.
pub(super) fn start_of_unfinished(lines: &str) -> Option<usize> {
    if !has_hint(lines) {
        return None;
    }
    let start_of_line = |position: usize| lines[..position].rfind('\n').map_or(0, |end| end + 1);
    let key_start = lines.rfind("PRIVATE KEY").map(start_of_line);
    let open_key =
        key_start.filter(|start| lines[*start..].contains("-----BEGIN ") && !lines[*start..].contains("-----END "));
    let open_variable = SECRET_VARIABLE.find_iter(lines).last().filter(|name| {
        let mut later = lines[name.end()..].lines();
        later.next().is_none_or(|line| line.contains(" value:")) && later.next().is_none()
    });
    let open_variable = open_variable.map(|name| start_of_line(name.start()));
    open_key.or(open_variable).filter(|start| lines.len() - start < MAX_CREDENTIAL_BYTES)
}

/// Returns `text` with `***` in place of each well-known kind of credential, and of whatever stands in a password's place.
pub(in crate::step) fn without_foreign_secrets(text: &str) -> String {
    let mut text = without_credentials(text.into()).into_owned();
    if !has_hint(&text) {
        return text;
    }
    for place in PLACES.iter() {
        text = place.replace_all(&text, hide_secret).into_owned();
    }
    text
}

fn has_hint(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    HINTS.iter().any(|hint| text.contains(hint))
}

fn is_password(value: &str) -> bool {
    let mut words = value.split_whitespace();
    let first = words.next().unwrap_or_default().trim_end_matches([',', ';']).to_lowercase();
    let is_message = words.next().is_some() && MESSAGE_STARTS.split(' ').any(|word| word == first);
    !is_message && !first.ends_with("ing...") && !SWITCHES.contains(&first.as_str())
}

fn hide_secret(found: &Captures<'_>) -> String {
    let whole = found.get_match();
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
            ("< password: one\nweb-1 | DB_PASSWORD: two", "< password: ***\nweb-1 | DB_PASSWORD: ***"),
            ("Password=x&y;Server=prod\n+ API_TOKEN=abc ./up", "Password=***;Server=prod\n+ API_TOKEN=*** ./up"),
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
    fn only_the_start_of_a_credential_waits_for_more_lines() {
        for held in
            ["- name: DB_PASSWORD\n", "- name: API_TOKEN\n-  value: old\n", "-----BEGIN PRIVATE KEY-----\nMIIE\n"]
        {
            assert_eq!(start_of_unfinished(&format!("first\n{held}")), Some(6), "{held}");
        }
        for text in
            ["stack name: prod\n", "no -----BEGIN CERTIFICATE----- here\n", "- name: DB_PASSWORD\n  valueFrom:\n"]
        {
            assert_eq!(start_of_unfinished(text), None, "{text}");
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
            "DEPLOY_TOKEN: not set\ninvalid_token: The token expired\n\"require_password\": true,",
            "the bearer of this token",
        ] {
            assert_eq!(without_foreign_secrets(text), text);
        }
    }
}
