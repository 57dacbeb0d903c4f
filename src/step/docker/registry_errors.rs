//! Reads a registry's answer out of an engine's error, which passes it on only as text.

/// The words in which engines pass on that a registry wants a login. Most registries say the same of a repository that
/// does not exist.
const WANTS_LOGIN: [&str; 6] = [
    "unauthorized",
    "denied",
    "forbidden",
    "authentication required",
    "authorization failed",
    "no basic auth credentials",
];
/// The words in which engines pass on that a registry does not know a digest or a repository.
const UNKNOWN_IMAGE: [&str; 3] = ["manifest unknown", "name unknown", "not found"];

/// Tells whether an engine's error passes on that a registry wants a login.
pub(super) fn asks_for_login(error: &str) -> bool {
    WANTS_LOGIN.iter().any(|words| error.to_lowercase().contains(words))
}

/// Tells whether an engine's error passes on that a registry has no such image.
pub(super) fn names_unknown_image(error: &str) -> bool {
    UNKNOWN_IMAGE.iter().any(|words| error.to_lowercase().contains(words))
}

/// Tells whether an engine's error passes on Docker Hub's answer for a repository that is private or does not exist.
pub(super) fn hides_repository(error: &str) -> bool {
    error.contains("requested access to the resource is denied")
}
