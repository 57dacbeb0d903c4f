//! Finds well-known credentials by their shapes. The audit reports them, and paths are shown with them masked.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, Input, MatchKind};
use bstr::ByteSlice;
use regex::bytes::Regex;

/// The length at which a match is cut off, so that a reader knows how much context a search needs.
pub const MAX_CREDENTIAL_BYTES: usize = 8192;

/// How one kind of credential is written.
struct CredentialShape {
    name: &'static str,
    prefixes: &'static [&'static str],
    /// The regular expression for what follows the prefix.
    rest: &'static str,
    /// The prefix is common enough that a letter or digit on either side makes it part of something else.
    stands_alone: bool,
}

const fn anywhere(name: &'static str, prefixes: &'static [&'static str], rest: &'static str) -> CredentialShape {
    CredentialShape { name, prefixes, rest, stands_alone: false }
}

const fn alone(name: &'static str, prefixes: &'static [&'static str], rest: &'static str) -> CredentialShape {
    CredentialShape { name, prefixes, rest, stands_alone: true }
}

/// The header, then line breaks as any language quotes them, or armour headers, and then real key material.
const PRIVATE_KEY: &str = concat!(
    r"[A-Z0-9 ]{0,30}PRIVATE KEY( BLOCK)?-----",
    r#"([\s"'`+,.;#>*/\\]|\\[nr]|&#x?[0-9AaDd]+;|(Proc-Type|DEK-Info|Version|Comment|Charset): [^\n\\]*)*"#,
    r"[A-Za-z0-9+/]{40}[^-]*"
);

const SHAPES: &[CredentialShape] = &[
    anywhere("a private key", &["-----BEGIN "], PRIVATE_KEY),
    anywhere("an age secret key", &["AGE-SECRET-KEY-1"], "[0-9A-Z]{58}"),
    anywhere("a GitHub token", &["ghp_", "gho_", "ghu_", "ghr_"], "[A-Za-z0-9]{36,}"),
    anywhere("a GitHub App token", &["ghs_"], r"[A-Za-z0-9]{36,}|[0-9]+_eyJ[\w.-]{36,}"),
    anywhere("a GitHub token", &["github_pat_"], r"[A-Za-z0-9]{22}_\w{59,}"),
    anywhere("a GitLab token", &["glpat-", "gldt-", "glrt-"], r"[\w-]{20,}"),
    alone("an AWS access key", &["AKIA", "ASIA"], "[A-Z0-9]{16}"),
    alone("a Google API key", &["AIza"], r"[\w-]{35}"),
    anywhere("a Google OAuth secret", &["GOCSPX-"], r"[\w-]{28}"),
    anywhere("an Azure storage key", &["AccountKey="], "[A-Za-z0-9+/]{86}=="),
    anywhere("a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"], "[0-9]+-[A-Za-z0-9-]{20,}"),
    anywhere("a Slack webhook", &["hooks.slack.com/services/"], "T[A-Z0-9]{8,}/B[A-Z0-9]{8,}/[A-Za-z0-9]{24}"),
    alone("a Stripe live key", &["sk_live_", "rk_live_"], "[A-Za-z0-9]{24,}"),
    anywhere("an Anthropic API key", &["sk-ant-"], r"[a-z]+[0-9]{2}-[\w-]{40,}"),
    alone("an OpenAI API key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], r"[\w-]{40,}"),
    alone("an npm token", &["npm_"], "[A-Za-z0-9]{36}"),
    anywhere("a PyPI token", &["pypi-AgE"], r"[\w-]{50,}"),
    alone("a RubyGems key", &["rubygems_"], "[a-f0-9]{48}"),
    anywhere("a Docker Hub token", &["dckr_pat_"], r"[\w-]{27,}"),
    alone("a Hugging Face token", &["hf_"], "[A-Za-z]{34}"),
    alone("a SendGrid key", &["SG."], r"[\w-]{22}\.[\w-]{43}"),
    alone("a DigitalOcean token", &["dop_v1_"], "[a-f0-9]{64}"),
    alone("a Shopify token", &["shpat_"], "[a-fA-F0-9]{32}"),
];

/// Each shape's pattern is compiled when its prefix is first seen, so a run that meets none pays for none.
struct Finder {
    prefixes: AhoCorasick,
    shape_of_prefix: Vec<usize>,
    patterns: Vec<OnceLock<Regex>>,
}

#[expect(clippy::expect_used, reason = "the prefixes are constants, which every test of a path builds")]
static FINDER: LazyLock<Finder> = LazyLock::new(|| {
    let prefixes = SHAPES.iter().flat_map(|shape| shape.prefixes);
    Finder {
        prefixes: AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(prefixes).expect("a few literals"),
        shape_of_prefix: SHAPES.iter().enumerate().flat_map(|(index, it)| vec![index; it.prefixes.len()]).collect(),
        patterns: vec![OnceLock::new(); SHAPES.len()],
    }
});

/// A credential that was found in some text.
pub struct Credential {
    /// Its kind as a finding names it, such as "a GitHub token".
    pub kind: &'static str,
    pub at: Range<usize>,
}

/// Finds the credentials that start at or after `from`, in order.
pub fn find_credentials(text: &[u8], mut from: usize) -> impl Iterator<Item = Credential> {
    std::iter::from_fn(move || {
        loop {
            let prefix = FINDER.prefixes.find(Input::new(text).range(from..))?;
            let index = FINDER.shape_of_prefix[prefix.pattern().as_usize()];
            let Some(end) = end_of_match(text, prefix.range(), index) else {
                from = prefix.start() + 1;
                continue;
            };
            // A look-alike is passed over whole, or a file of nothing but prefixes would be read again for each.
            from = end;
            let runs_on = SHAPES[index].stands_alone && text.get(end).is_some_and(u8::is_ascii_alphanumeric);
            if !runs_on && !is_placeholder(&text[prefix.end()..end]) {
                return Some(Credential { kind: SHAPES[index].name, at: prefix.start()..end });
            }
        }
    })
}

fn end_of_match(text: &[u8], prefix: Range<usize>, index: usize) -> Option<usize> {
    let shape = &SHAPES[index];
    let before = &text[..prefix.start];
    let follows_escape = before.ends_with(b"\\n") || before.ends_with(b"\\t") || before.ends_with(b"%3D");
    if shape.stands_alone && before.last().is_some_and(u8::is_ascii_alphanumeric) && !follows_escape {
        return None;
    }
    #[expect(clippy::expect_used, reason = "the patterns are constants, and a test compiles each")]
    let pattern =
        FINDER.patterns[index].get_or_init(|| Regex::new(&format!("(?-u)^(?:{})", shape.rest)).expect("valid"));
    let rest = pattern.find(&text[prefix.end..text.len().min(prefix.start + MAX_CREDENTIAL_BYTES)])?;
    Some(prefix.end + rest.end())
}

/// Manuals write a few repeated characters, and AWS ends its samples with a word.
fn is_placeholder(value: &[u8]) -> bool {
    let distinct = value.iter().fold(0_u128, |seen, byte| seen | 1 << (byte & 0x7f)).count_ones();
    distinct < 6 || value.ends_with(b"EXAMPLE") || value.ends_with_str([b'X'; 20]) || value.ends_with_str([b'x'; 20])
}

/// Returns `text` with `***` in place of each credential.
pub fn without_credentials(text: Cow<str>) -> Cow<str> {
    let (mut kept, mut end) = (Vec::new(), 0);
    for found in find_credentials(text.as_bytes(), 0) {
        kept.extend([&text.as_bytes()[end..found.at.start], b"***"].concat());
        end = found.at.end;
    }
    if end == 0 {
        return text;
    }
    kept.extend(&text.as_bytes()[end..]);
    String::from_utf8_lossy(&kept).into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_prefix_is_no_credential() {
        for prefix in SHAPES.iter().flat_map(|shape| shape.prefixes) {
            assert_eq!(find_credentials(format!("{prefix} and so on").as_bytes(), 0).count(), 0, "{prefix}");
        }
    }
}
