//! The names of the folders that a step owns. They are siblings, on the host and in a container alike.

/// The working folder, which holds the commit's files and the build outputs.
pub(super) const WORK: &str = "work";
/// The folder that `HOME` names.
pub(super) const HOME: &str = "home";
/// The folder that `TMPDIR` names on the host. A container has its own `/tmp`.
pub(super) const TEMP: &str = "tmp";
