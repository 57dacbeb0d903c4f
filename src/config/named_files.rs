//! The files of the repository that steps name in their commands.

use std::collections::{BTreeSet, HashMap};
use std::slice;

use indexmap::IndexSet;

use super::{Argv, Build, BuildKind, Config, DeployAction, Step, applies, builds_of, path_from_root, template};

/// The programs that run commands from a file which their arguments do not name, each with that file's usual names.
const TASK_FILES: [(&str, &[&str]); 7] = [
    ("bun", &["package.json"]),
    ("just", &["justfile", "Justfile", ".justfile"]),
    ("make", &["GNUmakefile", "makefile", "Makefile"]),
    ("npm", &["package.json"]),
    ("pnpm", &["package.json"]),
    ("task", &["Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"]),
    ("yarn", &["package.json"]),
];

/// By path: the positions in `components` of those that an ignored file is source of.
pub type ReleaseFiles = HashMap<Vec<u8>, BTreeSet<usize>>;

/// Finds the ignored files that a component's builds, deploy steps and `changes` steps name. An edit of one changes what
/// a release of that component does, so it is source all the same.
pub(super) fn ignored_release_files(config: &Config) -> ReleaseFiles {
    let mut files = ReleaseFiles::new();
    let mut note = |paths: Vec<String>, serves: &dyn Fn(&String) -> bool| {
        for path in paths.into_iter().map(String::into_bytes).filter(|path| config.ignore.matches(path)) {
            let served = config.components.keys().enumerate().filter(|(_, component)| serves(component));
            files.entry(path).or_default().extend(served.map(|(position, _)| position));
        }
    };
    for (name, build) in &config.builds {
        note(paths_of_build(build), &|component| builds_of(config, component).contains(name));
    }
    for (name, environment) in &config.environments {
        for deploy in &environment.deploy {
            let paths = deploy.step().map(|step| paths_in(step, None));
            note(in_environment(name, paths.unwrap_or_default()), &|component| deploy.serves(component));
        }
        for changes in &environment.changes {
            note(in_environment(name, paths_in(&changes.step, None)), &|component| {
                applies(&changes.components, slice::from_ref(component))
            });
        }
    }
    files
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
        let mut note = |key: String, paths: Vec<String>| note(key, in_environment(name, paths));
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
        note(format!("builds.{name}"), paths_of_build(build));
    }
    for (name, gate) in &config.gates {
        note(format!("gates.{name}"), gate.step().map(|step| paths_in(step, None)).unwrap_or_default());
    }
    named
}

/// Maps each file from which a program such as `make` takes its commands to the keys of the steps that run that program
/// with an environment's secrets.
pub fn task_files(config: &Config) -> HashMap<Vec<u8>, IndexSet<String>> {
    let mut files = HashMap::<_, IndexSet<_>>::new();
    for (name, environment) in &config.environments {
        for step in environment.steps().chain(environment.teardown_steps()) {
            let programs = step.commands().filter_map(|argv| argv.first());
            let read = programs.flat_map(|program| TASK_FILES.iter().filter(move |(known, _)| known == program));
            for path in read.flat_map(|(_, names)| *names).filter_map(|file| path_from_root(&step.workdir, file)) {
                files.entry(path.into_bytes()).or_default().insert(format!("environments.{name}"));
            }
        }
    }
    files
}

/// Fills an environment's name into paths such as `scripts/$(SENTINEL_ENVIRONMENT).sh`.
fn in_environment(name: &str, paths: Vec<String>) -> Vec<String> {
    let filled = |path: String| {
        template::expand(&path, |value| (value == template::ENVIRONMENT).then_some(name)).unwrap_or(path)
    };
    paths.into_iter().map(filled).collect()
}

fn paths_of_build(build: &Build) -> Vec<String> {
    match &build.kind {
        BuildKind::Run { step, .. } => paths_in(step, None),
        BuildKind::Image { dockerfile, .. } => vec![dockerfile.clone()],
        BuildKind::Artifact { .. } => Vec::new(),
    }
}

/// Lists every word that could be a path, also in `--option=path`, `@path`, `file://path` and the values of `env`.
fn paths_in(step: &Step, undo: Option<&Argv>) -> Vec<String> {
    let commands = step.commands().chain(undo);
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
