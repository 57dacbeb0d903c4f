//! The variables that a step names, and its commands with `$(NAME)` filled in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::exit::EarlyEnd;
use super::output::Console;
use crate::config::{Argv, Step, template};
use crate::evidence::{Reason, Result};

/// What each `$(NAME)` stands for. Steps get each as a variable too.
pub type Values = BTreeMap<String, String>;

/// The environment variables of a process, by name.
pub(super) type Variables = BTreeMap<String, String>;

/// A larger file is not taken for credentials.
const MAX_CREDENTIALS_BYTES: u64 = 1 << 20;
const MAX_CREDENTIALS_FILES: usize = 64;

/// Tells whether a variable holds one of the runner's tokens, or leads to its command files. No gate or build may name
/// such a variable.
pub fn belongs_to_runner(name: &str) -> bool {
    const FILES: [&str; 6] = ["TOKEN", "ENV", "OUTPUT", "PATH", "STATE", "STEP_SUMMARY"];
    name.starts_with("INPUT_")
        || name.starts_with("ACTIONS_")
        || name.strip_prefix("GITHUB_").is_some_and(|rest| FILES.contains(&rest))
}

/// Returns a variable of the job.
pub(super) fn read_variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// Returns a variable of the job, and masks it from now on. If it names a file, the file's content is masked too,
/// and so are the passwords in a settings folder.
pub(super) fn read_secret(console: &Console, name: &str) -> Result<String> {
    let value = read_variable(name).filter(|value| !value.trim().is_empty()).ok_or_else(|| {
        Reason::SecretMissing.because(format!(
            "The secret {name} is not set, or is empty. Store it in GitHub, as a secret of the environment if only \
             the deploy needs it, and otherwise of the repository. Pass it under the action step's \
                 `env` in the workflow."
        ))
    })?;
    console.mask(&value);
    if let Some(content) = credentials_file(&value) {
        console.mask(&String::from_utf8_lossy(&content));
    } else if file_size(&value).is_some_and(|bytes| bytes > MAX_CREDENTIALS_BYTES) {
        return Err(Reason::SecretMissing.because(format!(
            "The secret {name} names a file of more than 1 MiB, which is too large to mask. If the file holds no \
             credentials, name the variable under `vars` instead."
        )));
    }
    for (_, content) in credentials_folder(name, &value) {
        console.mask_passwords_in(&String::from_utf8_lossy(&content));
    }
    Ok(value)
}

/// Returns the content of the file whose absolute path is `value`. Cloud login actions leave credentials that way.
pub(super) fn credentials_file(value: &str) -> Option<Vec<u8>> {
    if file_size(value)? > MAX_CREDENTIALS_BYTES {
        return None;
    }
    fs::read(value).ok()
}

/// Returns the size of the file whose absolute path is `value`, if there is one.
fn file_size(value: &str) -> Option<u64> {
    let found = fs::metadata(value).ok()?;
    (Path::new(value).is_absolute() && found.is_file()).then_some(found.len())
}

/// Returns the files directly in a tool's settings folder, such as `DOCKER_CONFIG` or `AZURE_CONFIG_DIR` names. The
/// variable's name decides whether it is such a folder, since a value such as `/media` may not be meant as a path.
pub(super) fn credentials_folder(name: &str, value: &str) -> Vec<(OsString, Vec<u8>)> {
    if !name.ends_with("_CONFIG") && !name.ends_with("_CONFIG_DIR") {
        return Vec::new();
    }
    let Ok(entries) = fs::read_dir(value) else { return Vec::new() };
    let files =
        entries.flatten().filter_map(|entry| Some((entry.file_name(), credentials_file(entry.path().to_str()?)?)));
    files.take(MAX_CREDENTIALS_FILES).collect()
}

/// The job's values of a step's `vars`, `secrets` and `setup_secrets`. An unset var is left out.
pub(super) struct NamedVariables {
    pub(super) always: Variables,
    pub(super) setup_only: Variables,
}

impl NamedVariables {
    pub(super) fn read(console: &Console, step: &Step) -> Result<Self> {
        let secrets = |names: &[String]| -> Result<Variables> {
            names.iter().map(|name| Ok((name.clone(), read_secret(console, name)?))).collect()
        };
        let mut always = secrets(&step.secrets)?;
        always.extend(step.vars.iter().filter_map(|name| Some((name.clone(), read_variable(name)?))));
        Ok(Self { always, setup_only: secrets(&step.setup_secrets)? })
    }
}

/// A step's commands with each `$(NAME)` filled in, and the variables that they get.
#[derive(Default)]
pub(super) struct StepCommands {
    pub(super) setup: Vec<Vec<String>>,
    pub(super) setup_env: Variables,
    pub(super) argv: Vec<String>,
    pub(super) env: Variables,
}

impl StepCommands {
    pub(super) fn new(step: &Step, values: &Values, named: NamedVariables) -> Result<Self, EarlyEnd> {
        let mut env = values.clone();
        env.extend(named.always);
        let words = |argv: &Argv| argv.iter().map(|word| expand(word, &env)).collect::<Result<Vec<_>, _>>();
        let setup = step.setup.iter().map(words).collect::<Result<_, _>>()?;
        let argv = words(&step.argv)?;
        let own = expand_all(&step.env, &env)?;
        env.extend(own);
        let mut setup_env = env.clone();
        setup_env.extend(named.setup_only);
        Ok(Self { setup, setup_env, argv, env })
    }
}

/// Fills in each `$(NAME)` in the values of `texts`.
pub(super) fn expand_all(texts: &Variables, values: &Values) -> Result<Variables, EarlyEnd> {
    texts.iter().map(|(name, text)| Ok((name.clone(), expand(text, values)?))).collect()
}

fn expand(text: &str, values: &Values) -> Result<String, EarlyEnd> {
    template::expand(text, |name| values.get(name)).map_err(|name| {
        EarlyEnd::CouldNotStart(format!("`$({name})` has no value; set it in the job, or stop using it in this step"))
    })
}
