//! The variables that a step names, and its commands with `$(NAME)` filled in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::execution::Stop;
use super::{Runner, Values};
use crate::config::{Argv, Step, template};
use crate::evidence::Result;

pub(super) type Environment = BTreeMap<String, String>;

/// A larger file is not taken for credentials.
const MAX_CREDENTIALS_BYTES: u64 = 1 << 20;
const MAX_CREDENTIALS_FILES: usize = 64;

/// Whether a variable holds one of the runner's tokens, or leads to its command files. No gate or build may name it.
pub fn belongs_to_runner(name: &str) -> bool {
    const FILES: [&str; 6] = ["TOKEN", "ENV", "OUTPUT", "PATH", "STATE", "STEP_SUMMARY"];
    name.starts_with("INPUT_")
        || name.starts_with("ACTIONS_")
        || name.strip_prefix("GITHUB_").is_some_and(|rest| FILES.contains(&rest))
}

/// The content of the file whose absolute path is `value`, as cloud login actions leave one.
pub(super) fn credentials_file(value: &str) -> Option<Vec<u8>> {
    let path = Some(Path::new(value)).filter(|path| path.is_absolute())?;
    fs::metadata(path).ok().filter(|found| found.is_file() && found.len() <= MAX_CREDENTIALS_BYTES)?;
    fs::read(path).ok()
}

/// The files directly in a tool's settings folder, such as `DOCKER_CONFIG` or `AZURE_CONFIG_DIR` names. It goes by the
/// variable's name, since a value such as `/media` may be no path at all.
pub(super) fn credentials_folder(name: &str, value: &str) -> impl Iterator<Item = (OsString, Vec<u8>)> {
    let is_folder = name.ends_with("_CONFIG") || name.ends_with("_CONFIG_DIR");
    let entries = is_folder.then(|| fs::read_dir(value)).into_iter().flatten().flatten().flatten();
    let files = entries.filter_map(|entry| Some((entry.file_name(), credentials_file(entry.path().to_str()?)?)));
    files.take(MAX_CREDENTIALS_FILES)
}

/// The job's values of a step's `vars`, `secrets` and `setup_secrets`. An unset var is left out.
pub(super) struct Named {
    pub(super) always: Environment,
    pub(super) setup_only: Environment,
}

impl Named {
    pub(super) fn read(runner: &Runner, step: &Step) -> Result<Self> {
        let secrets = |names: &[String]| -> Result<Environment> {
            names.iter().map(|name| Ok((name.clone(), runner.secret(name)?))).collect()
        };
        let mut always = secrets(&step.secrets)?;
        always.extend(step.vars.iter().filter_map(|name| Some((name.clone(), runner.var(name)?))));
        Ok(Self { always, setup_only: secrets(&step.setup_secrets)? })
    }
}

pub(super) struct Commands {
    pub(super) setup: Vec<Vec<String>>,
    pub(super) setup_env: Environment,
    pub(super) argv: Vec<String>,
    pub(super) env: Environment,
}

impl Commands {
    pub(super) fn new(step: &Step, values: &Values, named: Named) -> Result<Self, Stop> {
        let mut env = values.clone();
        env.extend(named.always);
        let words = |argv: &Argv| argv.iter().map(|word| expand(word, &env)).collect::<Result<Vec<_>, _>>();
        let (setup, argv) = (step.setup.iter().map(words).collect::<Result<_, _>>()?, words(&step.argv)?);
        let own = expand_all(&step.env, &env)?;
        env.extend(own);
        let mut setup_env = env.clone();
        setup_env.extend(named.setup_only);
        Ok(Self { setup, setup_env, argv, env })
    }
}

pub(super) fn expand_all(texts: &Environment, values: &Values) -> Result<Environment, Stop> {
    texts.iter().map(|(name, text)| Ok((name.clone(), expand(text, values)?))).collect()
}

fn expand(text: &str, values: &Values) -> Result<String, Stop> {
    template::expand(text, |name| values.get(name)).map_err(|name| {
        Stop::CouldNotStart(format!("`$({name})` has no value; set it in the job, or stop using it in this step"))
    })
}
