//! Finds a deploy step that would upload a saved Terraform plan with the folder around it. Such a plan can hold secrets.

use std::path::Path;

use globset::GlobBuilder;

use super::{Command, StepFault, file_name};
use crate::config::{path_from_root, tool_of};

/// The programs that copy by themselves. They take their sources first, and then a destination.
const COPYING_PROGRAMS: &[&str] = &["cp", "rsync", "scp"];
/// The programs that copy in the same way with one of [`COPYING_SUBCOMMANDS`].
const STORAGE_CLIENTS: &[&str] = &["aws", "azcopy", "gcloud", "gsutil", "rclone"];
const COPYING_SUBCOMMANDS: &[&str] = &["copy", "cp", "rsync", "sync"];
/// The programs that publish a folder as a site.
const SITE_PUBLISHERS: &[&str] = &["netlify", "surge", "wrangler"];
/// The usual options of those programs whose value is the next word, which is then no source.
const TAKE_VALUES: &[&str] =
    &["--acl", "--exclude", "--filter", "--include", "--profile", "--project", "--region", "--storage-class"];

/// Returns the fault of a command that uploads a folder in which one of the `earlier` commands has saved a plan.
pub(super) fn check(command: &Command, earlier: &[Command]) -> Option<StepFault> {
    let sources = sources_of(command)?;
    earlier.iter().enumerate().find_map(|(position, saving)| {
        let plan = saved_plan(saving)?;
        if excludes(command, &plan) || earlier[position..].iter().any(|later| removes(later, &plan)) {
            return None;
        }
        // A command that names the plan itself sends it on purpose.
        let is_around_plan = |word: &&&str| holds(command, word, &plan) && file_name(word) != file_name(&plan);
        let folder = sources.iter().find(is_around_plan)?;
        Some(StepFault::certain(format!(
            "{} uploads the folder `{folder}`, which will hold the saved plan `{plan}`. A plan can hold secrets. Upload \
             another folder, exclude that file, or remove it in an earlier step.",
            command.owner
        )))
    })
}

/// Returns the words that may name what a command uploads, or None if it is not known to upload.
fn sources_of<'a>(command: &Command<'a>) -> Option<Vec<&'a str>> {
    // A command that starts with `env` has asked not to be checked.
    let tool = tool_of(command.argv).map(file_name).filter(|_| command.program_name() != "env")?;
    let pairs = command.argv.windows(2).filter(|pair| !pair[1].starts_with('-') && !TAKE_VALUES.contains(&&*pair[0]));
    let mut operands = Vec::from_iter(pairs.map(|pair| pair[1].as_str()));
    if SITE_PUBLISHERS.contains(&tool) {
        // Only a word that looks like a path counts, since a subcommand or an environment may have a folder's name.
        operands.retain(|word| word.starts_with('.') || word.contains('/'));
        operands.extend(option_value(command, "--dir"));
        return Some(operands);
    }
    if STORAGE_CLIENTS.contains(&tool) {
        let subcommand = operands.iter().position(|word| COPYING_SUBCOMMANDS.contains(word))?;
        operands.drain(..=subcommand);
    } else if !COPYING_PROGRAMS.contains(&tool) {
        return None;
    }
    // The sources end at the first address on another machine, or else at the last word.
    let destination = operands.iter().position(|word| word.contains(':')).unwrap_or(operands.len().saturating_sub(1));
    operands.truncate(destination);
    Some(operands)
}

/// Returns the path from the repository's root of the file that a command writes with `plan -out`.
fn saved_plan(command: &Command) -> Option<String> {
    let file = option_value(command, "-out").filter(|_| command.argv.iter().any(|word| word == "plan"))?;
    let folder = path_from_root(command.workdir, option_value(command, "-chdir").unwrap_or("."))?;
    path_from_root(&folder, file)
}

/// Returns the value of an option that is written as `NAME=VALUE` or as `NAME VALUE`.
fn option_value<'a>(command: &Command<'a>, name: &str) -> Option<&'a str> {
    options_of(command).find(|(option, _)| *option == name).map(|(_, value)| value)
}

/// Lists each option with the text that may be its value.
fn options_of<'a>(command: &Command<'a>) -> impl Iterator<Item = (&'a str, &'a str)> {
    let argv = command.argv;
    let options = argv.iter().enumerate().filter(|(_, word)| word.starts_with('-'));
    options
        .filter_map(|(position, word)| word.split_once('=').or(argv.get(position + 1).map(|next| (&**word, &**next))))
}

/// Tells whether a command leaves a file out, by a pattern that matches the file or a folder above it. Other kinds of
/// filter are not read, and count as a match.
fn excludes(command: &Command, path: &str) -> bool {
    let names = Vec::from_iter(path.split('/'));
    let matches = |pattern: &str| {
        let Ok(glob) = GlobBuilder::new(pattern.trim_start_matches("./").trim_matches('/')).build() else {
            return false;
        };
        let matcher = glob.compile_matcher();
        (1..=names.len()).flat_map(|length| names.windows(length)).any(|part| matcher.is_match(part.join("/")))
    };
    options_of(command).any(|(option, pattern)| match option {
        "--exclude" => matches(pattern),
        // gsutil takes a regular expression here.
        "-x" => command.program_name() == "gsutil",
        other => other.starts_with("--exclude") || other.starts_with("--filter") || other == "--files-from",
    })
}

fn removes(command: &Command, path: &str) -> bool {
    command.program_name() == "rm" && command.argv.iter().skip(1).any(|word| holds(command, word, path))
}

/// Tells whether one of a command's words names a file, or a folder above it.
fn holds(command: &Command, word: &str, path: &str) -> bool {
    path_from_root(command.workdir, word).is_some_and(|named| Path::new(path).starts_with(named))
}
