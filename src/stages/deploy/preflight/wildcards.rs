//! Finds an argument that was written for a shell to expand. No shell runs, so the program gets the `*` itself.

use globset::GlobBuilder;

use super::files::ReleaseFiles;
use super::{Command, StepFault};
use crate::config::path_from_root;
use crate::evidence::{Finding, Verdict};

/// The programs that take every path as it is written.
const NEVER_EXPAND: &[&str] = &["cat", "chmod", "chown", "cp", "install", "ln", "ls", "mv", "rm", "rsync", "scp"];
/// The programs that expand patterns themselves, or hand them to a shell on another machine.
const EXPAND_THEMSELVES: &[&str] = &["find", "gcloud", "gh", "git", "grep", "gsutil", "kubectl", "ssh", "twine", "uv"];
/// An option whose name holds one of these words takes a pattern as its value.
const PATTERN_OPTIONS: &[&str] = &["exclude", "include", "filter", "ignore", "pattern", "glob", "match", "name"];

const REMEDY: &str = "Name the folder, as in `dist/.`, or put the command in a checked-in script.";

/// Returns the fault of a command with a wildcard that its program will take for a file's name.
pub(super) fn check(files: &ReleaseFiles, command: &Command) -> Option<StepFault> {
    // One of these may also follow a launcher, as in `python -m twine`.
    if command.argv.iter().take(3).any(|word| EXPAND_THEMSELVES.contains(&super::file_name(word))) {
        return None;
    }
    let never_expands = NEVER_EXPAND.contains(&command.program_name())
        || command.program_name() == "aws" && command.argv.get(1).is_some_and(|service| service == "s3");
    let pairs = command.argv.windows(2).filter(|pair| is_wildcard_path(&pair[1]) && !takes_pattern(&pair[0]));
    let word = pairs.map(|pair| &pair[1]).find(|word| never_expands || matches_a_file(files, command, word))?;
    let message = format!("{} passes `{word}` to `{}`, and no shell will expand it.", command.owner, command.argv[0]);
    Some(if never_expands {
        StepFault::certain(format!("{message} {REMEDY}"))
    } else {
        let remedy = format!("{REMEDY} A program that expands patterns itself needs neither.");
        StepFault::Likely(Finding::new("wildcard_in_argv", Verdict::Review, message, remedy))
    })
}

/// Tells a local path with a `*` from an option, a remote path, a filter rule and a media type.
fn is_wildcard_path(word: &str) -> bool {
    word.contains('*') && !word.starts_with('-') && !word.contains([':', ' ', '=']) && word != "*/*"
}

fn takes_pattern(word: &str) -> bool {
    word.starts_with('-') && !word.contains('=') && PATTERN_OPTIONS.iter().any(|name| word.contains(name))
}

/// Tells whether a shell would have found a file of the release for `word`.
fn matches_a_file(files: &ReleaseFiles, command: &Command, word: &str) -> bool {
    let Some(pattern) = path_from_root(command.workdir, word) else { return false };
    let Ok(glob) = GlobBuilder::new(&pattern).literal_separator(true).build() else { return false };
    let matcher = glob.compile_matcher();
    files.paths().any(|path| matcher.is_match(path))
}
