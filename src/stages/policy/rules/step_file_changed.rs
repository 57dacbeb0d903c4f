//! A file that a gate, build, deploy step or probe names. The rules come from the default branch, but it does not.

use std::collections::HashMap;

use indexmap::IndexSet;

use crate::config::{Argv, BuildKind, Config, DeployAction, Step};
use crate::evidence::{FileChange, Result, Verdict};
use crate::stages::policy::{Case, Hit, Rule};
use crate::stages::scope::paths_of;

pub(super) const RULE: Rule = Rule {
    id: "step_file_changed",
    verdict: Verdict::Review,
    remedy: "Read it as code that the step will run. A deploy step or probe runs it with the environment's secrets.",
    check,
};

const MAX_LISTED: usize = 3;

fn check<'a>(case: &Case<'a>) -> Result<Vec<Hit<'a>>> {
    let named = named_files(case.change.config);
    let hit = |file: &'a FileChange| {
        paths_of(file).find_map(|path| {
            let steps = named.get(&path.0)?;
            let listed: Vec<&str> = steps.iter().take(MAX_LISTED).map(String::as_str).collect();
            let more = if steps.len() > MAX_LISTED { " and others" } else { "" };
            Some(Hit::on_path(file, path, format!("This file is named by {}{more}", listed.join(", "))))
        })
    };
    Ok(case.files().filter_map(hit).collect())
}

/// For each path, the keys of the steps that name it. Those that hold secrets come first.
fn named_files(config: &Config) -> HashMap<Vec<u8>, IndexSet<String>> {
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
        for (dimension, probes) in &environment.verify {
            let paths = probes.iter().filter_map(|probe| probe.step()).flat_map(|step| paths_in(step, None));
            note(format!("environments.{name}.verify.{dimension}"), paths.collect());
        }
    }
    for (name, build) in &config.builds {
        let paths = match &build.kind {
            BuildKind::Run { step, .. } => paths_in(step, None),
            BuildKind::Image { dockerfile, .. } => vec![dockerfile.clone()],
        };
        note(format!("builds.{name}"), paths);
    }
    for (name, gate) in &config.gates {
        note(format!("gates.{name}"), gate.step().map(|step| paths_in(step, None)).unwrap_or_default());
    }
    named
}

/// Every word that could be a path, also in `--option=path`, `@path`, `file://path` and the values of `env`.
fn paths_in(step: &Step, undo: Option<&Argv>) -> Vec<String> {
    // A program without a `/` is found on PATH.
    let commands = step.setup.iter().chain([&step.argv]).chain(undo);
    let words = commands.flat_map(|argv| argv.iter().skip(usize::from(!argv[0].contains('/'))));
    let parts = words.chain(step.env.values()).flat_map(|word| {
        let after_scheme = word.split_once("file://").map(|(_, path)| path);
        word.split(['=', '@', ',']).chain([word.as_str()]).chain(after_scheme)
    });
    parts.filter_map(|part| from_root(&step.workdir, part)).collect()
}

fn from_root(workdir: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in workdir.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            name => parts.push(name),
        }
    }
    (!path.is_empty() && !path.starts_with('/')).then(|| parts.join("/"))
}
