//! Which captured values a receipt may keep. A step can capture a token, and nothing is ever removed from the ledger.

use super::logins::login_of;
use super::{DeployAction, DeployStep, Environment, ProbeTarget, names_in};

impl Environment {
    /// Tells whether one of the deploy steps captures a value of this name.
    pub fn captures(&self, name: &str) -> bool {
        self.deploy.iter().any(|step| step.captured_names().any(|captured| captured == name))
    }

    /// Tells whether a receipt keeps a captured value. It does so only if a later job may need the value and cannot
    /// capture it again. A secret is kept only as a part of the release's address, which is there to be shown.
    pub fn keeps_captured(&self, name: &str, value: &str, is_secret: bool) -> bool {
        if self.is_in_address(name) {
            return self.shows_in_address(name, value);
        }
        // A watch runs the probes again, and a command among them gets every value as a variable.
        let watch_may_need = self.verify.values().flatten().any(|probe| probe.step().is_some());
        let skippable_steps = self.deploy.iter().filter(|step| step.once || step.undo().is_some());
        let rollback_may_need = skippable_steps.flat_map(DeployStep::captured_names).any(|captured| captured == name);
        !is_secret && (watch_may_need || rollback_may_need)
    }

    /// Tells whether a value is a part of the release's address that may be shown. A login may not, whether the value
    /// holds one or is put into one.
    pub fn shows_in_address(&self, name: &str, value: &str) -> bool {
        let logins = Vec::from_iter(self.places().into_iter().filter_map(login_of));
        self.is_in_address(name) && login_of(value).is_none() && !names_in(&logins).contains(name)
    }

    /// Tells whether the environment's `url`, a `directory` path or a probe's address uses the value of this name.
    fn is_in_address(&self, name: &str) -> bool {
        names_in(&self.places()).contains(name)
    }

    /// Lists the texts that say where a release is: the `url`, each folder that is deployed to, and each probe's URL up to
    /// its query or fragment.
    fn places(&self) -> Vec<&str> {
        let folders = self.deploy.iter().filter_map(|step| match &step.action {
            DeployAction::Directory { path, .. } => Some(path.as_str()),
            _ => None,
        });
        let probed = self.verify.values().flatten().filter_map(|probe| match &probe.target {
            ProbeTarget::Url(probe) => probe.url.split(['?', '#']).next(),
            ProbeTarget::Step(_) => None,
        });
        self.url.as_deref().into_iter().chain(folders).chain(probed).collect()
    }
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
