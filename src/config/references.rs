//! Checks what crosses the configuration's sections: names, cycles and `$(NAME)`.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Display;
use std::hash::Hash;
use std::path::Path;

use super::{
    Build, BuildKind, Config, DeployAction, Dimension, Environment, GateKind, Need, ProbeTarget, Step, same_name,
    template, yaml,
};

pub(super) fn check(config: &Config) -> Result<(), String> {
    check_names("components", config.components.keys())?;
    check_names("gates", config.gates.keys())?;
    check_names("builds", config.builds.keys())?;
    for (name, component) in &config.components {
        if component.paths.is_empty() {
            return Err(format!("components.{name}: `paths` is empty; list the paths that it owns"));
        }
        at(format!("components.{name}.needs"), check_components(config, &component.needs))?;
    }
    refuse_cycle(config.components.iter().map(|(name, component)| (name.clone(), component.needs.clone())))?;
    let gates = config.gates.iter().map(|(name, gate)| (Need::Gate(name.clone()), gate.needs.clone()));
    refuse_cycle(
        gates.chain(config.builds.iter().map(|(name, build)| (Need::Build(name.clone()), build.needs.clone()))),
    )?;
    check_gates_and_builds(config)?;
    check_environments(config)?;
    check_branch(&config.ledger.branch)?;
    if config.release_from.matches(&config.ledger.branch) {
        return Err(format!(
            "`ledger.branch` is also in `release_from`; give the ledger a branch of its own, or end the list with \"!{}\"",
            config.ledger.branch
        ));
    }
    for (host, registry) in &config.registries {
        if !template::is_variable_name(&registry.password_secret) {
            return Err(format!(
                "registries.{host}: `password_secret` names a variable of the job; it is not the password. Store the \
                 password as a secret, and write only its name here"
            ));
        }
    }
    Ok(())
}

/// Words the error for a name that is not among `known`, with the closest one if any is close.
pub(super) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match yaml::closest(name, known.clone()) {
        Some(meant) => format!("unknown {what} `{name}`; did you mean `{meant}`?"),
        None => format!("unknown {what} `{name}`; the known ones are [{}]", known.collect::<Vec<_>>().join(", ")),
    }
}

pub(super) fn at(key: impl Display, checked: Result<(), String>) -> Result<(), String> {
    checked.map_err(|cause| format!("{key}: {cause}"))
}

/// Refuses a name that is not plain, because names become file names, host names and table cells.
fn check_names<'a>(section: &str, mut names: impl Iterator<Item = &'a String>) -> Result<(), String> {
    let is_plain = |name: &str| {
        name.len() <= 64
            && name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
    };
    match names.find(|name| !is_plain(name)) {
        Some(name) => {
            Err(format!("{section}: {name:?} cannot be a name; use up to 64 letters, digits, `-`, `_` and `.`"))
        }
        None => Ok(()),
    }
}

fn check_components(config: &Config, names: &[String]) -> Result<(), String> {
    match names.iter().find(|name| !config.components.contains_key(*name)) {
        Some(name) => Err(unknown("component", name, config.components.keys().map(String::as_str))),
        None => Ok(()),
    }
}

fn refuse_cycle<N: Clone + Eq + Hash + Display>(edges: impl Iterator<Item = (N, Vec<N>)>) -> Result<(), String> {
    fn visit<'a, N: Eq + Hash + Display>(
        node: &'a N,
        graph: &'a HashMap<N, Vec<N>>,
        trail: &mut Vec<&'a N>,
        cleared: &mut HashSet<&'a N>,
    ) -> Result<(), String> {
        if cleared.contains(node) {
            return Ok(());
        }
        if let Some(start) = trail.iter().position(|earlier| *earlier == node) {
            let names: Vec<String> = trail[start..].iter().chain([&node]).map(ToString::to_string).collect();
            return Err(format!("a cycle: {}; remove one of these links", names.join(" needs ")));
        }
        trail.push(node);
        graph.get(node).into_iter().flatten().try_for_each(|next| visit(next, graph, trail, cleared))?;
        trail.pop();
        cleared.insert(node);
        Ok(())
    }
    let edges: Vec<_> = edges.collect();
    let graph: HashMap<_, _> = edges.iter().cloned().collect();
    let mut cleared = HashSet::new();
    edges.iter().try_for_each(|(node, _)| visit(node, &graph, &mut Vec::new(), &mut cleared))
}

fn check_gates_and_builds(config: &Config) -> Result<(), String> {
    let mut values = ValueNames::from(
        [template::COMMIT, template::PULL_REQUEST, template::TAG, template::ENVIRONMENT, template::URL]
            .map(String::from),
    );
    values.extend(config.values.keys().cloned());
    for (name, gate) in &config.gates {
        at(format!("gates.{name}.components"), check_components(config, &gate.components))?;
        if let GateKind::Run(run) = &gate.kind {
            at(format!("gates.{name}"), check_step(&run.step, &values))?;
            check_names(&format!("gates.{name}.services"), run.services.keys())?;
        }
    }
    let mut claimed = Vec::new();
    for (name, build) in &config.builds {
        let key = format!("builds.{name}");
        at(&key, check_components(config, &build.components))?;
        match &build.kind {
            BuildKind::Image { args, .. } => at(&key, check_texts(args.values(), &values, &[]))?,
            BuildKind::Artifact { name: artifact, outputs, .. } => {
                at(&key, check_texts([artifact], &values, &[]))?;
                claimed.extend(outputs.iter().map(|output| (Path::new(output), name)));
            }
            BuildKind::Run { step, outputs, .. } => {
                at(&key, check_step(step, &values))?;
                claimed.extend(outputs.iter().map(|output| (Path::new(output), name)));
            }
        }
    }
    // In this order a folder comes right before what lies in it.
    claimed.sort();
    match claimed.array_windows().find(|[(outer, _), (inner, _)]| inner.starts_with(outer)) {
        Some([(_, other), (output, name)]) => Err(format!(
            "builds.{name}: the output `{}` overlaps one of `{other}`; give each its own folder",
            output.display()
        )),
        None => Ok(()),
    }
}

fn check_environments(config: &Config) -> Result<(), String> {
    if config.environments.is_empty() {
        return Err("`environments` needs at least one, such as `sandbox: {deploy: [{argv: [./deploy]}]}`".into());
    }
    let mut seen = HashSet::new();
    let mut promotions = Vec::new();
    for (name, environment) in &config.environments {
        if name.trim().is_empty() || name.len() > 255 || name.contains(char::is_control) {
            return Err(format!(
                "environments: {name:?} cannot be the name of a GitHub environment; use a plain name, such as \
                 `production`"
            ));
        }
        if !seen.insert(name.to_lowercase()) {
            return Err(format!(
                "environments: `{name}` is listed twice, since GitHub ignores letter case; remove or rename one"
            ));
        }
        at(format!("environments.{name}"), check_environment(config, environment))?;
        if let Some(promotion) = &environment.requires {
            let names = config.environments.keys().map(String::as_str);
            let Some(earlier) = names.clone().find(|known| same_name(known, &promotion.environment)) else {
                return at(
                    format!("environments.{name}.requires"),
                    Err(unknown("environment", &promotion.environment, names)),
                );
            };
            promotions.push((name.as_str(), vec![earlier]));
        }
    }
    refuse_cycle(promotions.into_iter())
}

fn check_environment(config: &Config, environment: &Environment) -> Result<(), String> {
    check_changes(config, environment)?;
    for (index, deploy) in environment.deploy.iter().enumerate() {
        let key = format!("deploy[{index}]");
        at(&key, check_components(config, &deploy.components))?;
        if let DeployAction::Push { from, .. } = &deploy.action
            && config.builds.get(from).is_none_or(|build| !build.is_image())
        {
            let images = config.builds.iter().filter(|(_, build)| build.is_image());
            return at(&key, Err(unknown("`dockerfile` build", from, images.map(|(name, _)| name.as_str()))));
        }
        if let DeployAction::Push { from, .. }
        | DeployAction::Directory { from, .. }
        | DeployAction::External { from } = &deploy.action
        {
            at(&key, check_source(config, from, &deploy.components))?;
        }
    }
    for (dimension, probes) in &environment.verify {
        for (index, probe) in probes.iter().enumerate() {
            let key = format!("verify.{dimension}[{index}]");
            at(&key, check_components(config, &probe.components))?;
            if let Some(from) = &probe.from {
                at(&key, check_source(config, from, &probe.components))?;
            }
        }
    }
    let values = environment.values_after_deploy()?;
    at("url", check_texts(&environment.url, &values, &[]))?;
    environment.check_values()
}

/// Checks the `changes` steps. They first run before the plan is sealed, and before anyone has reviewed their code.
fn check_changes(config: &Config, environment: &Environment) -> Result<(), String> {
    let mut values = environment.values_before_deploy();
    values.remove(template::DIGEST);
    values.remove(template::URL);
    environment.offer_url(&mut values);
    let is_signing_key =
        |name: &&String| config.environments.values().any(|any| any.signing_key.as_ref() == Some(name));
    for (index, changes) in environment.changes.iter().enumerate() {
        let key = format!("changes[{index}]");
        at(&key, check_components(config, &changes.components))?;
        at(&key, check_step(&changes.step, &values))?;
        let served = BTreeSet::from_iter(&changes.components);
        let mut applying = environment.deploy.iter().filter(|it| it.step().is_some_and(|it| changes.is_applied_by(it)));
        if let Some(deploy) = applying.find(|deploy| BTreeSet::from_iter(&deploy.components) != served) {
            return Err(format!(
                "{key}: the step `{}` applies the plan that this one saves, and neither may run without the other; \
                 give both the same `components`",
                deploy.name
            ));
        }
        if let Some(name) = changes.step.job_variables().find(is_signing_key) {
            return Err(format!("{key}: `{name}` is a `signing_key`, which a pull request must not read; remove it"));
        }
    }
    Ok(())
}

impl Environment {
    /// Checks that each `$(NAME)` of a step or probe has a value by the time that it runs.
    pub fn check_values(&self) -> Result<(), String> {
        let (before, after) = (self.values_before_deploy(), self.values_after_deploy()?);
        for (dimension, probes) in &self.verify {
            let values = if *dimension == Dimension::Containment { &before } else { &after };
            for (index, probe) in probes.iter().enumerate() {
                let checked =
                    match &probe.target {
                        ProbeTarget::Step(step) => check_step(step, values),
                        ProbeTarget::Url(probe) => {
                            let for_headers = [&probe.vars[..], &probe.secrets[..]].concat();
                            check_texts(probe.contains.iter().chain([&probe.url]), values, &probe.vars)
                                .and(check_texts(probe.headers.values(), values, &for_headers))
                        }
                    };
                at(format!("verify.{dimension}[{index}]"), checked)?;
            }
        }
        Ok(())
    }

    fn values_before_deploy(&self) -> ValueNames {
        let names = [template::COMMIT, template::DIGEST, template::PULL_REQUEST, template::TAG, template::ENVIRONMENT];
        let mut values = ValueNames::from(names.map(String::from));
        values.extend(self.values.keys().cloned());
        self.offer_url(&mut values);
        values
    }

    fn values_after_deploy(&self) -> Result<ValueNames, String> {
        let mut values = self.values_before_deploy();
        for (index, deploy) in self.deploy.iter().enumerate() {
            let key = format!("deploy[{index}]");
            match &deploy.action {
                DeployAction::Run { step, capture, undo } => {
                    at(&key, check_step(step, &values))?;
                    values.extend(capture.keys().cloned());
                    self.offer_url(&mut values);
                    at(&key, check_texts(undo.iter().flat_map(|undo| undo.iter()), &values, &step.vars))?;
                }
                DeployAction::Push { repository, from, .. } => {
                    at(&key, check_texts([repository], &values, &[]))?;
                    values.extend([template::IMAGE.into(), template::IMAGE_DIGEST.into(), template::image_of(from)]);
                    self.offer_url(&mut values);
                }
                DeployAction::Directory { path, .. } => at(&key, check_texts([path], &values, &[]))?,
                DeployAction::External { .. } => {}
            }
        }
        Ok(values)
    }

    /// Adds the URL to `values` once every `$(NAME)` in it has a value.
    fn offer_url(&self, values: &mut ValueNames) {
        if self.url.is_some() && check_texts(&self.url, values, &[]).is_ok() {
            values.insert(template::URL.into());
        }
    }
}

/// A build that is made from the output of one for each environment is itself one for each environment.
pub(super) fn spread_per_environment(config: &mut Config) {
    let needs_such_a_build = |config: &Config, build: &Build| {
        build.needs.iter().any(|need| matches!(need, Need::Build(name) if config.builds[name].per_environment))
    };
    while let Some(index) =
        config.builds.values().position(|build| !build.per_environment && needs_such_a_build(config, build))
    {
        config.builds[index].per_environment = true;
    }
}

/// A step or probe that uses a build's result, and names no components, takes part whenever that build does.
pub(super) fn follow_builds(config: &mut Config) {
    let mut environments = std::mem::take(&mut config.environments);
    let follow = |from: &str, components: &mut Vec<String>| {
        if components.is_empty()
            && let Some((_, build)) = config.build_of(from)
        {
            components.clone_from(&build.components);
        }
    };
    for environment in environments.values_mut() {
        for deploy in &mut environment.deploy {
            if let DeployAction::Push { from, .. }
            | DeployAction::Directory { from, .. }
            | DeployAction::External { from } = &deploy.action
            {
                follow(from, &mut deploy.components);
            }
        }
        for probe in environment.verify.values_mut().flatten() {
            if let Some(from) = &probe.from {
                follow(from, &mut probe.components);
            }
        }
    }
    config.environments = environments;
}

/// Refuses a step or probe that uses a build's result, and could run in a release that leaves the build out.
fn check_source(config: &Config, from: &str, components: &[String]) -> Result<(), String> {
    let Some((name, build)) = config.build_of(from).filter(|(_, build)| !build.components.is_empty()) else {
        return Ok(());
    };
    if components.iter().all(|component| build.components.contains(component)) {
        return Ok(());
    }
    Err(format!("the build `{name}` runs only for [{}], so list no other in `components`", build.components.join(", ")))
}

/// The names that `$(NAME)` may use at some point of a release.
pub(super) type ValueNames = BTreeSet<String>;

pub(super) fn check_step(step: &Step, values: &ValueNames) -> Result<(), String> {
    // An argument shows in the process list and the receipt, so only `env` may hold a secret.
    check_texts(step.commands().flat_map(|argv| argv.iter()), values, &step.vars)?;
    check_texts(step.env.values(), values, &[&step.vars[..], &step.secrets[..]].concat())
}

fn check_texts<'a>(
    texts: impl IntoIterator<Item = &'a String>,
    values: &ValueNames,
    more: &[String],
) -> Result<(), String> {
    let known = || values.iter().chain(more).map(String::as_str);
    for text in texts {
        if text.contains("${{") {
            return Err("`${{ }}` expressions do not work in this file; use `vars`, `secrets` or `$(NAME)`".into());
        }
        if let Err(name) = template::expand(text, |name| known().any(|value| value == name).then_some("")) {
            return Err(format!(
                "`$({name})` has no value here, only [{}] have; declare it under `values`, list a job's variable in `vars`, read a secret from \
                 its variable, or write `$$(` for a literal `$(`",
                known().collect::<Vec<_>>().join(", ")
            ));
        }
    }
    Ok(())
}

fn check_branch(branch: &str) -> Result<(), String> {
    let is_plain = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
            && !(part.contains("..") || part.ends_with('.') || part.ends_with(".lock"))
    };
    if !branch.split('/').all(is_plain) || branch.starts_with("refs/") {
        return Err(format!("`ledger.branch` is {branch:?}; write a plain branch name, such as sentinel/ledger"));
    }
    Ok(())
}
