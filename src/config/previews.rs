//! What `per_pull_request` and `teardown` mean for the rest of an environment's configuration.

use std::collections::BTreeMap;

use super::references::{ValueNames, at, check_step};
use super::{Config, DeployAction, DeployStep, Environment, RollbackMode, Step, template};

/// The values that are the same for a preview's teardown as they were for each of its deploys.
const LASTING_VALUES: [&str; 2] = [template::PULL_REQUEST, template::ENVIRONMENT];

impl Config {
    /// Tells whether an environment has a target for each pull request.
    pub fn has_previews(&self, environment: &str) -> bool {
        self.environment(environment).is_some_and(|(_, environment)| environment.per_pull_request)
    }
}

impl Environment {
    /// Returns the commands that remove a preview.
    pub fn teardown_steps(&self) -> impl Iterator<Item = &Step> {
        self.teardown.iter().filter_map(DeployStep::step)
    }

    /// Returns this environment with its teardown in place of its deploy, so that the same code can run either.
    pub fn for_teardown(&self) -> Self {
        Self {
            url: self.lasting_url().cloned(),
            deploy: self.teardown.clone(),
            verify: BTreeMap::new(),
            changes: Vec::new(),
            rollback: RollbackMode::None,
            ..self.clone()
        }
    }

    /// Returns `url`, unless it depends on one deploy. A teardown would then work out an address that never existed.
    fn lasting_url(&self) -> Option<&String> {
        let is_lasting = |url: &&String| template::expand(url, |name| LASTING_VALUES.contains(&name).then_some(""));
        self.url.as_ref().filter(|url| is_lasting(url).is_ok())
    }
}

/// Refuses what cannot work with previews, in an environment that has them or that depends on one.
pub(super) fn check(config: &Config) -> Result<(), String> {
    let mut environments = config.environments.iter();
    environments.try_for_each(|(name, it)| at(format!("environments.{name}"), check_environment(config, it)))
}

fn check_environment(config: &Config, environment: &Environment) -> Result<(), String> {
    if let Some(first) = environment.requires.as_ref().filter(|first| config.has_previews(&first.environment)) {
        return Err(format!(
            "`requires` names `{}`, which has `per_pull_request`. A preview is built for one pull request and removed \
             when that closes, so nothing can be promoted from it; require an environment that everyone shares, or none",
            first.environment
        ));
    }
    if !environment.per_pull_request {
        return match environment.teardown.is_empty() {
            true => Ok(()),
            false => Err("`teardown` removes previews, so it needs `per_pull_request: true`".into()),
        };
    }
    let only_print = |steps: &[DeployStep]| !steps.is_empty() && steps.iter().all(DeployStep::only_prints);
    if only_print(&environment.teardown) && !only_print(&environment.deploy) {
        return Err("`teardown` only runs `echo`, so the ledger would say that a preview is gone while it is still \
                    served. Replace that step with one that removes the preview, or delete `teardown`"
            .into());
    }
    for (index, deploy) in environment.deploy.iter().enumerate() {
        if matches!(&deploy.action, DeployAction::Directory { path, .. } if !may_differ_by_preview(path, environment)) {
            return Err(format!(
                "deploy[{index}]: every preview would be copied to this one `directory`; put `$(SENTINEL_PR)` in its path"
            ));
        }
    }
    let mut values = ValueNames::from(LASTING_VALUES.map(String::from));
    values.extend(environment.lasting_url().map(|_| template::URL.to_owned()));
    values.extend(environment.values.keys().cloned());
    let mut steps = environment.teardown_steps().enumerate();
    steps.try_for_each(|(index, step)| at(format!("teardown[{index}]"), check_step(step, &values)))
}

/// Tells whether a text names a value that two pull requests need not share.
fn may_differ_by_preview(text: &str, environment: &Environment) -> bool {
    let without_names = |text: &str| template::expand(text, |name| (name == template::ENVIRONMENT).then_some(""));
    let shared_value = |name: &str| match name {
        template::ENVIRONMENT | template::TAG => Some(String::new()),
        template::URL => without_names(environment.url.as_deref()?).ok(),
        _ => None,
    };
    template::expand(text, shared_value).is_err()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIG: &str = "
version: 1
environments:
  preview:
    per_pull_request: true
    url: https://pr-$(SENTINEL_PR).example.com
    deploy: [{argv: [./up]}]
    teardown: [{argv: [./down, $(SENTINEL_URL)]}, {name: Drop the database, argv: [./drop]}]
  production:
    deploy: [{argv: [./ship]}]
";

    #[track_caller]
    fn refuses(from: &str, to: &str, because: &str) {
        assert!(CONFIG.contains(from));
        let error = Config::parse(CONFIG.replace(from, to).as_bytes()).unwrap_err().to_string();
        assert!(error.contains(because), "{error}");
    }

    #[test]
    fn a_teardown_runs_as_a_deploy_of_its_own_steps() {
        let config = Config::parse(CONFIG.as_bytes()).unwrap();
        assert_eq!([config.has_previews("Preview"), config.has_previews("production")], [true, false]);
        let teardown = config.environments["preview"].for_teardown();
        assert_eq!(Vec::from_iter(teardown.deploy.iter().map(|step| &step.name)), ["teardown 1", "Drop the database"]);
    }

    #[test]
    fn what_cannot_work_with_previews_is_refused() {
        refuses("    per_pull_request: true\n", "", "needs `per_pull_request: true`");
        refuses("  production:\n", "  production:\n    requires: Preview\n", "nothing can be promoted from it");
        refuses("{argv: [./up]}", "{directory: /srv/site, from: public}", "put `$(SENTINEL_PR)` in its path");
        refuses("{argv: [./up]}", "{directory: /srv/$(SENTINEL_ENVIRONMENT), from: public}", "every preview would");
        refuses("[./drop]", "[./drop], components: [all]", "removes the whole preview");
        refuses("[./drop]", "[./drop], undo: [./back]", "undo");
        refuses("[./down, $(SENTINEL_URL)]}, {name: Drop the database, argv: [./drop]", "[echo]", "only runs `echo`");
    }

    #[test]
    fn a_teardown_cannot_use_a_value_of_one_deploy() {
        refuses("[./drop]", "[./drop, $(SENTINEL_COMMIT)]", "teardown[1]: `$(SENTINEL_COMMIT)` has no value here");
        refuses("pr-$(SENTINEL_PR)", "$(SENTINEL_COMMIT)", "teardown[0]: `$(SENTINEL_URL)` has no value here");
    }
}
