//! Finds a change to a file that a gate, build, deploy step or probe names.
//!
//! The configuration comes from the default branch, but such a file comes from the change itself.

use std::collections::HashMap;

use indexmap::IndexSet;

use crate::config::{Argv, BuildKind, Config, DeployAction, Step, path_from_root};
use crate::evidence::{FileChange, Result, Verdict};
use crate::stages::policy::rule::{Hit, PolicyRule, RuleInput};
use crate::stages::scope::paths_of;

pub(super) const RULE: PolicyRule = PolicyRule {
    id: "step_file_changed",
    verdict: Verdict::Review,
    remedy: "Read the change before approving. A deploy step or probe runs with the environment's secrets.",
    check,
};

const MAX_LISTED: usize = 3;

fn check<'a>(input: &RuleInput<'a>) -> Result<Vec<Hit<'a>>> {
    let named = named_files(input.change.config);
    let hit = |file: &'a FileChange| {
        paths_of(file).find_map(|path| {
            let steps = named.get(&path.0)?;
            let listed: Vec<&str> = steps.iter().take(MAX_LISTED).map(String::as_str).collect();
            let more = if steps.len() > MAX_LISTED { " and others" } else { "" };
            Some(Hit::on_path(
                file,
                path,
                format!("This file changed, and a step uses it ({}{more})", listed.join(", ")),
            ))
        })
    };
    Ok(input.files().filter_map(hit).collect())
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
    // A program without a `/` is found on PATH, so it is no file of the repository.
    let words = commands.flat_map(|argv| if argv[0].contains('/') { &argv[..] } else { &argv[1..] });
    let parts = words.chain(step.env.values()).flat_map(|word| {
        let after_scheme = word.split_once("file://").map(|(_, path)| path);
        word.split(['=', '@', ',']).chain([word.as_str()]).chain(after_scheme)
    });
    parts.filter_map(|part| path_from_root(&step.workdir, part)).collect()
}
