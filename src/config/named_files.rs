//! The files of the repository that steps name in their commands.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::{Argv, BuildKind, Config, DeployAction, Step, path_from_root};

impl Config {
    /// Tells whether `ignore` covers a path. It does not cover a file that a build, deploy step or `changes` step names,
    /// since an edit of that changes what a release does.
    pub fn ignores(&self, path: &[u8]) -> bool {
        self.ignore.matches(path) && !self.release_files.contains(path)
    }
}

/// Lists the paths that builds, deploy steps and `changes` steps name.
pub(super) fn release_files(config: &Config) -> HashSet<Vec<u8>> {
    let is_of_environment = |key: &str| key.ends_with(".deploy") || key.ends_with(".changes");
    let shapes_release =
        |key: &String| key.starts_with("builds.") || (key.starts_with("environments.") && is_of_environment(key));
    let mut named = named_files(config);
    named.retain(|_, steps| steps.iter().any(shapes_release));
    named.into_keys().collect()
}

/// Maps each path to the keys of the steps that name it. Steps that hold secrets come first.
pub fn named_files(config: &Config) -> HashMap<Vec<u8>, IndexSet<String>> {
    let mut named = HashMap::<_, IndexSet<_>>::new();
    let mut note = |key: String, paths: Vec<String>| {
        for path in paths {
            named.entry(path.into_bytes()).or_default().insert(key.clone());
        }
    };
    for (name, environment) in &config.environments {
        for deploy in &environment.deploy {
            if let DeployAction::Run { step, undo, .. } = &deploy.action {
                note(format!("environments.{name}.deploy"), paths_in(step, undo.as_ref()));
            }
        }
        for changes in &environment.changes {
            note(format!("environments.{name}.changes"), paths_in(&changes.step, None));
        }
        for step in environment.teardown_steps() {
            note(format!("environments.{name}.teardown"), paths_in(step, None));
        }
        for (dimension, probes) in &environment.verify {
            let paths = probes.iter().filter_map(|probe| probe.step()).flat_map(|step| paths_in(step, None));
            note(format!("environments.{name}.verify.{dimension}"), paths.collect());
        }
    }
    for (name, build) in &config.builds {
        let paths = match &build.kind {
            BuildKind::Run { step, .. } => paths_in(step, None),
            BuildKind::Image { dockerfile, .. } => vec![dockerfile.clone()],
            BuildKind::Artifact { .. } => Vec::new(),
        };
        note(format!("builds.{name}"), paths);
    }
    for (name, gate) in &config.gates {
        note(format!("gates.{name}"), gate.step().map(|step| paths_in(step, None)).unwrap_or_default());
    }
    named
}

/// Lists every word that could be a path, also in `--option=path`, `@path`, `file://path` and the values of `env`.
fn paths_in(step: &Step, undo: Option<&Argv>) -> Vec<String> {
    let commands = step.setup.iter().chain([&step.argv]).chain(undo);
    let words = commands.flat_map(words_that_may_be_read);
    let parts = words.chain(step.env.values()).flat_map(|word| {
        let after_scheme = word.split_once("file://").map(|(_, path)| path);
        word.split(['=', '@', ',']).chain([word.as_str()]).chain(after_scheme)
    });
    parts.filter_map(|part| path_from_root(&step.workdir, part)).collect()
}

/// Returns a command's words, without those that cannot be a file which it reads.
fn words_that_may_be_read(argv: &Argv) -> impl Iterator<Item = &String> {
    // A program without a `/` is found on PATH, so it is no file of the repository.
    let program = argv.first().filter(|program| program.contains('/'));
    let is_excluded = |pair: &[String]| pair[0] == "--exclude" || pair[1].starts_with("--exclude=");
    let arguments = argv.windows(2).filter(move |pair| !is_excluded(pair)).map(|pair| &pair[1]);
    program.into_iter().chain(arguments)
}
