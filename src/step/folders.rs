//! The names of the folders that a step owns. They are siblings, on the host and in a container alike.

/// The parent of the working folder and the home, in a container or in namespaces.
pub(super) const ROOT: &str = "/sentinel";
/// The working folder, which holds the commit's files and the build outputs.
pub(super) const WORK: &str = "work";
/// The folder that `HOME` names.
pub(super) const HOME: &str = "home";
/// The folder that `TMPDIR` names for a step on the host that has no `/tmp` of its own.
pub(super) const TEMP: &str = "tmp";
/// The folder for files that only some deploy steps find in the working folder.
pub(super) const STORE: &str = "withheld";
