//! Lists how each kind of credential is written.

/// How one kind of credential is written.
pub(super) struct CredentialShape {
    pub(super) name: &'static str,
    /// How many of its characters come before the prefix.
    pub(super) lead: usize,
    pub(super) prefixes: &'static [&'static str],
    /// The regular expression for what follows the prefix.
    pub(super) rest: &'static str,
    /// The prefix is common enough that a letter or digit on either side makes it part of something else.
    pub(super) stands_alone: bool,
    pub(super) look_alikes: LookAlikes,
}

/// What else has a credential's shape, and is no secret.
#[derive(Clone, Copy)]
pub(super) enum LookAlikes {
    Placeholders,
    /// A manual's sample of a private key, which is cut short.
    ShortenedKeys,
    /// Placeholders, and the id that a signed link or request shows to its reader.
    SignedRequests,
    /// Placeholders, and the keys that Google tells developers to ship in a page or an app.
    ClientKeys,
}

const fn anywhere(name: &'static str, prefixes: &'static [&'static str], rest: &'static str) -> CredentialShape {
    CredentialShape { name, prefixes, rest, lead: 0, stands_alone: false, look_alikes: LookAlikes::Placeholders }
}

const fn alone(name: &'static str, prefixes: &'static [&'static str], rest: &'static str) -> CredentialShape {
    CredentialShape { stands_alone: true, ..anywhere(name, prefixes, rest) }
}

/// A private key is its header, then line breaks as any language quotes them, or armour headers, and then real key material.
/// In a diff, each of its lines may start with `-`.
const PRIVATE_KEY: &str = concat!(
    r"[A-Z0-9 ]{0,30}PRIVATE KEY( BLOCK)?-----",
    r#"(\n[ \t]*-|[\s"'`+,.;#>*/\\]|\\[nr]|&#x?[0-9AaDd]+;|(Proc-Type|DEK-Info|Version|Comment|Charset): [^\n\\]*)*"#,
    r"[A-Za-z0-9+/]{40}(\n[ \t]*-[ \t]*[A-Za-z0-9+/=]|[^-])*"
);

/// Where one prefix starts with another, the longer must come first.
pub(super) const SHAPES: &[CredentialShape] = &[
    CredentialShape {
        look_alikes: LookAlikes::ShortenedKeys,
        ..anywhere("a private key", &["-----BEGIN "], PRIVATE_KEY)
    },
    anywhere("an age secret key", &["AGE-SECRET-KEY-1"], "[0-9A-Z]{58}"),
    anywhere("a GitHub token", &["ghp_", "gho_", "ghu_", "ghr_"], "[A-Za-z0-9]{36,}"),
    anywhere("a GitHub App token", &["ghs_"], r"[A-Za-z0-9]{36,}|[0-9]+_eyJ[\w.-]{36,}"),
    anywhere("a GitHub token", &["github_pat_"], r"[A-Za-z0-9]{22}_\w{59,}"),
    anywhere("a GitLab token", &["glpat-", "gldt-", "glrt-", "gloas-", "glptt-", "glagent-"], r"[\w-]{20,}"),
    CredentialShape {
        look_alikes: LookAlikes::SignedRequests,
        ..alone("an AWS access key", &["AKIA", "ASIA"], "[A-Z0-9]{16}")
    },
    anywhere("an Amazon Bedrock API key", &["ABSKQmVkcm9ja0FQSUtleS"], "[A-Za-z0-9+/]{80,}={0,2}"),
    anywhere(
        "an Amazon Bedrock API key",
        &["bedrock-api-key-"],
        "YmVkcm9jay5hbWF6b25hd3MuY29t[A-Za-z0-9+/]{80,}={0,2}",
    ),
    CredentialShape { look_alikes: LookAlikes::ClientKeys, ..alone("a Google API key", &["AIza"], r"[\w-]{35}") },
    anywhere("a Google OAuth secret", &["GOCSPX-"], r"[\w-]{28}"),
    anywhere("an Azure storage key", &["AccountKey="], "[A-Za-z0-9+/]{86}=="),
    CredentialShape { lead: 3, ..alone("a Microsoft Entra client secret", &["7Q~", "8Q~"], r"[\w~.-]{31,34}") },
    anywhere(
        "a Slack token",
        &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xoxe-", "xoxr-", "xapp-"],
        "[0-9]+-[A-Za-z0-9-]{20,}",
    ),
    anywhere("a Slack webhook", &["hooks.slack.com/services/"], "T[A-Z0-9]{8,}/B[A-Z0-9]{8,}/[A-Za-z0-9]{24}"),
    alone("a Stripe live key", &["sk_live_", "rk_live_"], "[A-Za-z0-9]{24,}"),
    anywhere("an Anthropic API key", &["sk-ant-"], r"[a-z]+[0-9]{2}-[\w-]{40,}"),
    alone("an OpenAI API key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], r"[\w-]{40,}"),
    alone("an OpenAI API key", &["sk-"], r"[\w-]{20,80}T3BlbkFJ[\w-]{20,}"),
    alone("an npm token", &["npm_"], "[A-Za-z0-9]{36}"),
    anywhere("a PyPI token", &["pypi-AgE"], r"[\w-]{50,}"),
    alone("a RubyGems key", &["rubygems_"], "[a-f0-9]{48}"),
    anywhere("a Docker Hub token", &["dckr_pat_"], r"[\w-]{27,}"),
    alone("a Hugging Face token", &["hf_"], "[A-Za-z]{34}"),
    alone("a SendGrid key", &["SG."], r"[\w-]{22}\.[\w-]{43}"),
    alone("a DigitalOcean token", &["dop_v1_"], "[a-f0-9]{64}"),
    alone("a Shopify token", &["shpat_", "shpca_", "shppa_", "shpss_"], "[a-fA-F0-9]{32}"),
    alone("a Vault token", &["hvs."], r"[\w-]{90,}"),
    alone("a Pulumi token", &["pul-"], "[a-f0-9]{40}"),
    alone("a Heroku API key", &["HRKU-AA"], r"[\w-]{58}"),
    alone("a 1Password service token", &["ops_eyJ"], "[A-Za-z0-9+/]{250,}={0,2}"),
];
