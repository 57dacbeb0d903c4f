//! Lists the commands of the workflow's own deploy steps, so that a plan can look for the scripts that they run.
//!
//! A `run` script is only split into lines and words, and is never parsed as shell code.

use std::sync::LazyLock;

use regex::Regex;

use super::release_use::FILES_FOLDER;
use crate::config;
use crate::github::workflow_file::StepYaml;

/// An expression that gives the path of the release's folder.
static FILES_OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
    #[expect(clippy::expect_used, reason = "the pattern is a constant, and the test below compiles it")]
    Regex::new(r"\$\{\{\s*steps\.[\w-]+\.outputs\.files\s*\}\}").expect("a valid pattern")
});

/// One line of a `run` script, or a whole step that uses an action.
pub struct WorkflowCommand {
    /// The name that messages give the command's step.
    pub step: String,
    /// The command's words. If it runs a file in the release's folder, that file's path starts with `./`. Any other
    /// command starts with `env`, which the plan's check of programs passes over.
    pub argv: Vec<String>,
}

/// Lists the commands of these steps in order. `steps` is the YAML that a plan holds.
pub fn commands_in(steps: &str) -> Vec<WorkflowCommand> {
    let steps: Vec<StepYaml> = config::read_yaml(steps.as_bytes()).unwrap_or_default();
    steps.iter().flat_map(commands_of).collect()
}

fn commands_of(step: &StepYaml) -> Vec<WorkflowCommand> {
    let command = |argv: Vec<String>| WorkflowCommand { step: step.label().into(), argv };
    let Some(script) = step.command() else { return vec![command(vec!["env".into()])] };
    let mut folder_names = names_of_release_folder(step);
    let script = FILES_OUTPUT.replace_all(script, FILES_FOLDER).replace("\\\n", " ");
    let changes_no_file = |line: &str| line.is_empty() || line.starts_with('#') || line.starts_with("set ");
    let mut commands = Vec::new();
    for line in script.lines().map(str::trim).filter(|line| !changes_no_file(line)) {
        commands.push(command(argv_of(line, &folder_names)));
        // The folder's names are relative paths, so they lead elsewhere once the script has changed its directory.
        if line.split_whitespace().any(|word| matches!(word, "cd" | "pushd")) {
            folder_names.clear();
        }
    }
    commands
}

/// Lists the ways in which a step's script can write the path of the release's folder.
fn names_of_release_folder(step: &StepYaml) -> Vec<String> {
    let is_release_folder = |path: &str| FILES_OUTPUT.replace(path.trim(), FILES_FOLDER) == FILES_FOLDER;
    match step.working_folder() {
        Some(folder) if is_release_folder(folder) => vec![".".into()],
        Some(_) => Vec::new(),
        None => {
            let variables = step.variables().into_iter();
            let variables = variables.filter(|(_, value)| value.as_str().is_some_and(is_release_folder));
            let spellings = variables.flat_map(|(name, _)| [format!("${name}"), format!("${{{name}}}")]);
            spellings.chain([FILES_FOLDER.into(), format!("./{FILES_FOLDER}")]).collect()
        }
    }
}

/// Splits a line into words. Unless its first or second word is a plain path in the release's folder, `env` is put in
/// front, which marks a command whose program is not to be looked for.
fn argv_of(line: &str, folder_names: &[String]) -> Vec<String> {
    let in_release = |word: &str| {
        let unquoted = word.replace(['"', '\''], "");
        let path = folder_names.iter().find_map(|name| unquoted.strip_prefix(name)?.strip_prefix('/'))?;
        let is_plain = path.chars().all(|letter| letter.is_alphanumeric() || "._-/".contains(letter));
        // A word with one quote is only the start of a path that has a space in it.
        let is_whole = word.matches(['"', '\'']).count().is_multiple_of(2);
        (is_plain && is_whole).then(|| format!("./{path}"))
    };
    let mut words = Vec::from_iter(line.split_whitespace().map(String::from));
    // Only a program that is found on `PATH`, such as `bash`, may come before the path.
    let position = usize::from(!words[0].contains('/'));
    match words.get(position).and_then(|word| in_release(word)) {
        Some(path) => words[position] = path,
        None => words.insert(0, "env".into()),
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_path_in_the_releases_folder_is_taken_for_a_script() {
        for (line, expected) in [
            ("$FILES/deploy.sh $FILES/dist", "./deploy.sh $FILES/dist"),
            (r#"bash "${FILES}/bin/deploy""#, "bash ./bin/deploy"),
            ("${{ steps.begin.outputs.files }}/deploy", "./deploy"),
            ("./deploy.sh $FILES/dist", "env ./deploy.sh $FILES/dist"),
            ("bash deploy.sh", "env bash deploy.sh"),
            ("$FILES/$SCRIPT", "env $FILES/$SCRIPT"),
            ("$OTHER/deploy", "env $OTHER/deploy"),
            (r#""$FILES/my script""#, r#"env "$FILES/my script""#),
        ] {
            let step =
                serde_json::json!([{"run": line, "env": {"FILES": "${{ steps.begin.outputs.files }}", "OTHER": "x"}}]);
            assert_eq!(commands_in(&step.to_string())[0].argv.join(" "), expected);
        }
    }

    #[test]
    fn a_step_that_works_in_the_releases_folder_names_its_scripts_from_there_until_it_leaves() {
        let steps =
            "- {working-directory: '${{ steps.begin.outputs.files }}', run: \"./deploy dist\\ncd api\\n./start\"}";
        let commands = Vec::from_iter(commands_in(steps).iter().map(|command| command.argv.join(" ")));
        assert_eq!(commands, ["./deploy dist", "env cd api", "env ./start"]);
    }
}
