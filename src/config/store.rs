//! The `store` key, which says where released builds are kept.

use serde::Serialize;

/// Where the release job copies what it deploys.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub enum StoreSetting {
    /// The repository's own space in GitHub's registry on github.com, and nowhere on any other server.
    Default,
    Off,
    /// A repository of an OCI registry, as `host[:port]/path`.
    Repository(String),
}

impl StoreSetting {
    pub(super) fn read(written: Option<String>) -> Result<Self, String> {
        let Some(written) = written else { return Ok(Self::Default) };
        if written == "none" {
            return Ok(Self::Off);
        }
        let is_host = |host: &str| {
            (host.contains(['.', ':']) || host == "localhost")
                && host.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-:[]".contains(letter))
        };
        let is_segment = |segment: &str| {
            let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
            segment.starts_with(is_plain)
                && segment.ends_with(is_plain)
                && segment.chars().all(|it| is_plain(it) || "._-".contains(it))
        };
        match written.split_once('/') {
            Some((host, path)) if is_host(host) && path.split('/').all(is_segment) => Ok(Self::Repository(written)),
            // The message does not repeat the text, since a mistaken one can hold a password.
            _ => Err(
                "`store` must be `none`, or a registry's host and a path in lower case with no scheme or tag, such \
                      as registry.example.com/acme/releases"
                    .into(),
            ),
        }
    }
}
