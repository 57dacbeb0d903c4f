//! Finds a command whose program or script is not among the release's files.
//!
//! An earlier command may make it, as `npm ci` makes `node_modules/.bin/wrangler`, so those commands are weighed too.

use bstr::ByteSlice;

use super::files::{Item, ReleaseFiles};
use super::{Command, Preflight, StepFault, file_name};
use crate::config::path_from_root;
use crate::evidence::{ChangeKind, FileChange, Finding, Result, Verdict};

/// The programs whose first argument, unless it is an option, is a script.
const INTERPRETERS: &[&str] = &["sh", "bash", "dash", "zsh", "python", "python3", "ruby", "perl", "php"];

/// The file of the release that a command runs.
struct Program<'a> {
    /// The word that names it.
    word: &'a str,
    /// Its path from the repository's root.
    path: String,
    /// False for a script that is handed to an interpreter.
    must_be_executable: bool,
}

/// What an earlier command shows about a file that a later one needs. The strongest sign comes last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    /// It is a script that never names the file.
    NeverNamesIt,
    /// It cannot be read, and its arguments do not name the file.
    Unreadable,
    NamesIt,
}

/// Returns the fault of a command whose program cannot be run after the `earlier` commands.
pub(super) fn check(
    release: &Preflight,
    files: &ReleaseFiles,
    command: &Command,
    earlier: &[Command],
) -> Result<Option<StepFault>> {
    let Some(Program { word, path, must_be_executable }) = program_of(command) else { return Ok(None) };
    let (fault, remedy) = match files.item(&path) {
        Item::Absent if is_removed(release, &path) => (
            "which this change removes",
            "Steps come from the default branch's configuration, so a rename takes two pull requests: one that adds \
             the new file and names it in the configuration, and then one that removes the old file.",
        ),
        // A folder that is not there yet is what an installer leaves.
        Item::Absent if !earlier.is_empty() && files.parent_of(&path) == Item::Absent => return Ok(None),
        Item::Absent => ("which is in neither the commit nor a build's `outputs`", "Commit it, or correct its name."),
        Item::File { is_executable: false } if must_be_executable => {
            ("which is not executable", "Run `git update-index --chmod=+x` on it, and commit that.")
        }
        Item::File { .. } | Item::Folder | Item::Unknown => return Ok(None),
    };
    let mut strongest = Sign::NeverNamesIt;
    for before in earlier {
        strongest = strongest.max(sign_of(release, before, file_name(&path)));
    }
    let message = format!("{} runs `{word}`, {fault}.", command.owner);
    Ok(match strongest {
        Sign::NamesIt => None,
        Sign::Unreadable if !is_removed(release, &path) => {
            let remedy = format!("{remedy} If an earlier command provides it, start the argv with `env`.");
            Some(StepFault::Likely(Finding::new("step_program_missing", Verdict::Review, message, remedy)))
        }
        Sign::Unreadable | Sign::NeverNamesIt => Some(StepFault::certain(format!("{message} {remedy}"))),
    })
}

/// Returns the file that a command runs, unless it comes from `PATH`, from outside the release or from a value.
fn program_of<'a>(command: &Command<'a>) -> Option<Program<'a>> {
    let argv: &'a [String] = command.argv;
    let (word, must_be_executable) = match argv {
        [program, ..] if program.contains('/') && !program.starts_with('/') => (program, true),
        [_, script, ..] if INTERPRETERS.contains(&command.program_name()) && !script.starts_with(['-', '+']) => {
            (script, false)
        }
        _ => return None,
    };
    let path = path_from_root(command.workdir, word).filter(|_| !word.contains("$("))?;
    Some(Program { word, path, must_be_executable })
}

fn is_removed(release: &Preflight, path: &str) -> bool {
    let removes = |file: &FileChange| match file.status {
        ChangeKind::Deleted => file.path.0 == path.as_bytes(),
        ChangeKind::Renamed => file.old_path.as_ref().is_some_and(|old| old.0 == path.as_bytes()),
        _ => false,
    };
    !release.goes_back && release.scope.files.iter().any(removes)
}

fn sign_of(release: &Preflight, command: &Command, name: &str) -> Sign {
    let program = program_of(command);
    // The word that starts a script says nothing about what that script makes.
    let mut arguments = command.argv.iter().filter(|word| program.as_ref().is_none_or(|own| own.word != *word));
    if arguments.any(|word| word.contains(name)) {
        return Sign::NamesIt;
    }
    match program.and_then(|program| release.repo.read_file(&release.commit, &program.path).ok().flatten()) {
        Some(script) if script.contains_str(name) => Sign::NamesIt,
        Some(script) if !script.contains(&0) && !script.contains_str("chmod") => Sign::NeverNamesIt,
        _ => Sign::Unreadable,
    }
}
