//! A command as a list of arguments, and the rule that none hands a shell a string.

use std::fmt;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

const SHELLS: &[&str] =
    &["sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "rbash", "csh", "tcsh", "fish", "su", "runuser"];
const POWERSHELLS: &[&str] = &["pwsh", "powershell"];

/// A program and its arguments. It is never empty.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Argv(#[schemars(with = "Vec<super::yaml::Scalar>", length(min = 1))] Vec<String>);

impl std::ops::Deref for Argv {
    type Target = [String];
    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl TryFrom<Vec<String>> for Argv {
    type Error = String;

    fn try_from(words: Vec<String>) -> Result<Self, String> {
        let Some(program) = words.first().filter(|program| !program.is_empty()) else {
            return Err("an argv needs a program, such as [./deploy]".into());
        };
        if words.iter().any(|word| word.contains('\0')) {
            return Err("an argument cannot hold a NUL character".into());
        }
        if program.split_once(' ').is_some_and(|(first, _)| !first.contains('/')) {
            return Err(format!("{program:?} is a command line; put a comma between its arguments"));
        }
        match shell_given_a_string(&words) {
            Some(shell) => Err(format!(
                "this argv hands `{shell}` a command string; put the commands in a checked-in script and run that"
            )),
            None => Ok(Self(words)),
        }
    }
}

/// Returns the shell that is handed a command string, if any. Every word is tried as the program, so that no wrapper
/// (`env`, `sudo`, `timeout`, `xargs`) needs to be known.
fn shell_given_a_string(words: &[String]) -> Option<&str> {
    words.iter().enumerate().find_map(|(index, word)| {
        let name = word.rsplit('/').next().unwrap_or(word);
        let rest = &words[index + 1..];
        let takes_string = match name {
            "env" => options(rest).any(|option| has_flag(option, 'S') || option.starts_with("--split-string")),
            "sudo" => options(rest).any(|option| {
                let starts_shell = option.len() <= 4 && (has_flag(option, 's') || has_flag(option, 'i'));
                starts_shell || matches!(option, "--shell" | "--login")
            }),
            "su" | "runuser" => rest.iter().any(|option| is_command_flag(option)),
            _ if SHELLS.contains(&name) => options(rest).any(is_command_flag),
            _ if POWERSHELLS.contains(&name) => rest.iter().take_while(|word| !word.ends_with(".ps1")).any(|word| {
                let option = word.strip_prefix('-').unwrap_or_default().trim_start_matches('-').to_lowercase();
                !option.is_empty()
                    && ["commandwithargs", "cwa", "encodedcommand", "ec"].iter().any(|name| name.starts_with(&option))
            }),
            _ => false,
        };
        takes_string.then_some(name)
    })
}

/// Lists the options before the first operand. What follows a script's name belongs to the script.
fn options(words: &[String]) -> impl Iterator<Item = &str> {
    let mut is_value = false;
    words.iter().map(String::as_str).take_while(move |word| {
        let is_option = word.starts_with(['-', '+']) && *word != "--";
        let belongs = is_option || is_value;
        is_value = is_option
            && (matches!(*word, "--rcfile" | "--init-file" | "-u" | "--user" | "--unset" | "--chdir")
                || !word.starts_with("--") && word.ends_with(['o', 'O']));
        belongs
    })
}

fn is_command_flag(option: &str) -> bool {
    has_flag(&option.replacen('+', "-", 1), 'c') || option.starts_with("--command")
}

fn has_flag(option: &str, flag: char) -> bool {
    option.starts_with('-') && !option.starts_with("--") && option.contains(flag)
}

impl<'de> Deserialize<'de> for Argv {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Words;
        impl<'de> Visitor<'de> for Words {
            type Value = Argv;
            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("an argv list, such as [npm, test]")
            }
            fn visit_str<E: de::Error>(self, _: &str) -> Result<Argv, E> {
                Err(E::custom(
                    "a command is a list of arguments, never a string: write `argv: [npm, test]` or `setup: [[npm, ci]]`",
                ))
            }
            fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Argv, A::Error> {
                let mut words = Vec::new();
                while let Some(word) = items.next_element()? {
                    words.push(word);
                }
                Argv::try_from(words).map_err(de::Error::custom)
            }
        }
        input.deserialize_any(Words)
    }
}

/// Returns a command's words for people to read. An argument of many lines, such as a built-in gate's program, shows only
/// their number.
pub fn shortened(argv: &[String]) -> Vec<String> {
    const MAX_LINES: usize = 10;
    let word = |word: &String| match word.lines().count() {
        lines if lines > MAX_LINES => format!("<{lines} lines>"),
        _ => word.clone(),
    };
    argv.iter().map(word).collect()
}
