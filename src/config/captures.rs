//! Which captured values a receipt may keep. A step can capture a token, and nothing is ever removed from the ledger.

use super::{DeployAction, DeployStep, Environment, ProbeTarget, names_in};

impl Environment {
    /// Tells whether one of the deploy steps captures a value of this name.
    pub fn captures(&self, name: &str) -> bool {
        self.deploy.iter().any(|step| step.captured_names().any(|captured| captured == name))
    }

    /// Tells whether a receipt keeps a captured value. It does so only if a later job may need the value and cannot
    /// capture it again. A secret is kept only as a part of the release's address, which is there to be shown.
    pub fn keeps_captured(&self, name: &str, is_secret: bool) -> bool {
        if self.is_in_address(name) {
            return true;
        }
        // A watch runs the probes again, and a command among them gets every value as a variable.
        let watch_may_need = self.verify.values().flatten().any(|probe| probe.step().is_some());
        let skippable_steps = self.deploy.iter().filter(|step| step.once || step.undo().is_some());
        let rollback_may_need = skippable_steps.flat_map(DeployStep::captured_names).any(|captured| captured == name);
        !is_secret && (watch_may_need || rollback_may_need)
    }

    /// Tells whether the environment's `url`, a `directory` path or a probe's address uses the value of this name.
    pub fn is_in_address(&self, name: &str) -> bool {
        names_in(&self.places()).contains(name)
    }

    /// Lists the texts that say where a release is: the `url`, each folder that is deployed to, and each probe's URL up to
    /// its query. A login in a URL is left out, since it is a secret and no part of where the release is.
    fn places(&self) -> Vec<&str> {
        let folders = self.deploy.iter().filter_map(|step| match &step.action {
            DeployAction::Directory { path, .. } => Some(path.as_str()),
            _ => None,
        });
        let probed = self.verify.values().flatten().filter_map(|probe| match &probe.target {
            ProbeTarget::Url(probe) => probe.url.split(['?', '#']).next(),
            ProbeTarget::Step(_) => None,
        });
        self.url.as_deref().into_iter().chain(probed).map(after_login).chain(folders).collect()
    }
}

/// Returns what follows `user:password@` in a URL that may still hold `$(NAME)`, or all of it if it has no login.
fn after_login(url: &str) -> &str {
    let Some((_, rest)) = url.split_once("://") else { return url };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    authority.rfind('@').map_or(url, |at| &rest[at + 1..])
}

impl DeployStep {
    /// Returns the names of the values that the step takes from its own output.
    pub fn captured_names(&self) -> impl Iterator<Item = &String> {
        let captures = match &self.action {
            DeployAction::Run { capture, .. } => Some(capture),
            _ => None,
        };
        captures.into_iter().flat_map(|captures| captures.keys())
    }
}
