//! Finds well-known credentials by their shapes. The audit reports them, and paths are shown with them masked.

mod look_alikes;
mod shapes;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, Input, MatchKind};
use regex::bytes::Regex;

pub use look_alikes::CREDENTIAL_CONTEXT_BYTES;
use look_alikes::is_look_alike;
use shapes::SHAPES;

/// The length at which a match is cut off, so that a reader knows how much context a search needs.
pub const MAX_CREDENTIAL_BYTES: usize = 8192;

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
        let earliest_start = from;
        loop {
            let prefix = FINDER.prefixes.find(Input::new(text).range(from..))?;
            let index = FINDER.shape_of_prefix[prefix.pattern().as_usize()];
            let shape = &SHAPES[index];
            let Some(at) = whole_match(text, prefix.range(), index).filter(|at| at.start >= earliest_start) else {
                from = prefix.start() + 1;
                continue;
            };
            // A look-alike is passed over whole, or a file of nothing but prefixes would be read again for each.
            from = at.end;
            let runs_on = shape.stands_alone && text.get(at.end).is_some_and(u8::is_ascii_alphanumeric);
            if !runs_on && !is_look_alike(shape.look_alikes, text, &at, prefix.end()) {
                return Some(Credential { kind: shape.name, at });
            }
        }
    })
}

/// Returns the place of the value around `prefix`, if it has the shape at `index`.
fn whole_match(text: &[u8], prefix: Range<usize>, index: usize) -> Option<Range<usize>> {
    let shape = &SHAPES[index];
    let start = prefix.start.checked_sub(shape.lead)?;
    if !text[start..prefix.start].iter().all(|byte| byte.is_ascii_alphanumeric() || b"_~.-".contains(byte)) {
        return None;
    }
    let before = &text[..start];
    let follows_escape = before.ends_with(b"\\n") || before.ends_with(b"\\t") || before.ends_with(b"%3D");
    if shape.stands_alone && before.last().is_some_and(u8::is_ascii_alphanumeric) && !follows_escape {
        return None;
    }
    #[expect(clippy::expect_used, reason = "the patterns are constants, and a test compiles each")]
    let pattern =
        FINDER.patterns[index].get_or_init(|| Regex::new(&format!("(?-u)^(?:{})", shape.rest)).expect("valid"));
    let rest = pattern.find(&text[prefix.end..text.len().min(start + MAX_CREDENTIAL_BYTES)])?;
    Some(start..prefix.end + rest.end())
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

    #[test]
    fn no_random_token_is_taken_for_a_placeholder() {
        use base64::Engine;
        use sha2::{Digest, Sha256};

        // GitLab's are the shortest tokens that may hold `-` and `_`, so they are the likeliest to read as a phrase.
        for seed in 0..20_000_u32 {
            let body = base64::engine::general_purpose::URL_SAFE.encode(&Sha256::digest(seed.to_be_bytes())[..15]);
            assert_eq!(find_credentials(format!("glpat-{body}").as_bytes(), 0).count(), 1, "{body}");
        }
    }
}
