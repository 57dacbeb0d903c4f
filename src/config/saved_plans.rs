//! Decides which commands save a Terraform plan and which use one, for the check before an approval and for the deploy.

use super::{ChangesStep, Step, path_from_root};

const TOOLS: [&str; 3] = ["terraform", "terragrunt", "tofu"];

/// Returns the path from the repository's root of the file that a command writes with `plan -out`.
pub fn plan_saved_by(workdir: &str, argv: &[String]) -> Option<String> {
    let joined = argv.iter().find_map(|word| word.strip_prefix("-out="));
    let file = joined.or_else(|| Some(argv.windows(2).find(|pair| pair[0] == "-out")?[1].as_str()))?;
    path_for_terraform(workdir, argv, file).filter(|_| argv.iter().any(|word| word == "plan"))
}

/// Returns the path from the repository's root of a file that a command names, heeding Terraform's `-chdir`.
fn path_for_terraform(workdir: &str, argv: &[String], file: &str) -> Option<String> {
    let folder = argv.iter().find_map(|word| word.strip_prefix("-chdir=")).unwrap_or(".");
    path_from_root(&path_from_root(workdir, folder)?, file)
}

/// Tells whether a command uses the saved plan with this file name.
///
/// `variables` are the values of its step's `env`. `read_script` returns the text of the file that a word names.
pub fn uses_plan<'a>(
    name: &str,
    argv: &[String],
    variables: impl IntoIterator<Item = &'a String>,
    read_script: impl Fn(&str) -> Option<String>,
) -> bool {
    // In a path or an address, such as `s3://apply.example.com`, the word is no subcommand or task.
    let is_apply = |word: &String| !word.contains(['/', '.']) && has_word(word, "apply");
    let line_uses_it = |line: &str| {
        // A script may take the file's name from a variable.
        let applies_a_plan = has_word(line, "apply") && TOOLS.iter().any(|tool| has_word(line, tool));
        !runs_nothing(line.trim_start()) && (applies_a_plan || has_file_name(line, name))
    };
    argv.iter().any(|word| is_apply(word) || has_file_name(word, name))
        || variables.into_iter().any(|value| has_file_name(value, name))
        || argv.iter().filter_map(|word| read_script(word)).any(|script| script.lines().any(line_uses_it))
}

/// Tells whether a line of a script is a comment, or only prints something.
fn runs_nothing(line: &str) -> bool {
    let only_prints = (line.starts_with("echo ") || line.starts_with("printf ")) && !line.contains(['|', '&', ';']);
    line.starts_with('#') || only_prints
}

/// Tells whether a text has this name, and not only as a part of a longer one.
fn has_file_name(text: &str, name: &str) -> bool {
    let continues_name = |letter: char| letter.is_alphanumeric() || "_.-".contains(letter);
    text.match_indices(name).any(|(start, _)| {
        !text[..start].ends_with(continues_name) && !text[start + name.len()..].starts_with(continues_name)
    })
}

fn has_word(text: &str, word: &str) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric()).any(|found| found == word)
}

impl ChangesStep {
    /// Lists the plans that the step's commands save, by their paths from the repository's root.
    pub fn saved_plans(&self) -> Vec<String> {
        self.step.commands().filter_map(|argv| plan_saved_by(&self.step.workdir, argv)).collect()
    }

    /// Tells whether one of a deploy step's commands is an `apply` that names one of those plans.
    pub(super) fn is_applied_by(&self, deploy: &Step) -> bool {
        let saved = self.saved_plans();
        let mut applies = deploy.commands().filter(|argv| argv.iter().any(|word| word == "apply"));
        applies.any(|argv| {
            argv.iter()
                .filter_map(|word| path_for_terraform(&deploy.workdir, argv, word))
                .any(|path| saved.contains(&path))
        })
    }
}
