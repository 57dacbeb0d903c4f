//! Keeps from a step of a change's own copy the secrets, variables and unisolated host that the merged copy does not
//! already give a pull request's code. Whether it may have an image shows only when that is pulled.
//!
//! The definitions are taken apart in full here, so that a new key cannot be added without a decision about it.

use super::Proposal;
use crate::config::{Build, BuildKind, Config, Gate, GateKind, GateRun, Need, Step};

/// What a step asks for beyond what is allowed, in words that follow "it needs".
type Excess = Option<String>;

/// How well this machine keeps itself from a step.
#[derive(Clone, Copy)]
pub(in crate::release) struct Confinement {
    /// Whether a step on the host is kept from the machine's files and processes.
    pub(in crate::release) isolates_host_steps: bool,
    /// Whether the container engine takes orders from anyone on the network, and so would hand over the machine.
    pub(in crate::release) has_open_engine_port: bool,
}

impl Proposal {
    /// Says what a step of the own copy needs that the merged copy does not give a pull request, if anything.
    pub(in crate::release) fn excess(&self, own: &Config, id: &Need, machine: Confinement) -> Excess {
        let allowed = Privileges { merged: self.merged.as_deref(), machine };
        match id {
            Need::Gate(name) => allowed.gate(own.gates.get(name)?),
            Need::Build(name) => allowed.build(own.builds.get(name)?),
        }
    }
}

/// What the merged copy's gates and builds are given. Without a valid merged copy, that is nothing.
struct Privileges<'a> {
    merged: Option<&'a Config>,
    machine: Confinement,
}

impl Privileges<'_> {
    fn gate(&self, gate: &Gate) -> Excess {
        let GateKind::Run(run) = &gate.kind else { return None };
        // A tried step is given no cache at all.
        let GateRun { step, services: _, skip_exit_codes: _, junit: _, cache: _, always_runs: _ } = &**run;
        self.step(step)
    }

    fn build(&self, build: &Build) -> Excess {
        match &build.kind {
            BuildKind::Run { step, outputs: _, cache: _ } => self.step(step),
            // The change's own workflow made the artifact, and taking it runs nothing.
            BuildKind::Artifact { name: _, outputs: _, executable: _ } => None,
            BuildKind::Image {
                setup_secrets,
                dockerfile: _,
                context: _,
                args: _,
                target: _,
                platforms: _,
                layer_cache: _,
                git: _,
                timeout_seconds: _,
            } => {
                // The Dockerfile is the pull request's, so whatever one image build is given, any other may be.
                let is_given = |name: &String| self.any_image_build(|secrets| secrets.contains(name));
                match setup_secrets.iter().find(|name| !is_given(name)) {
                    Some(name) => Some(format!("the secret {name}")),
                    None => self.network(),
                }
            }
        }
    }

    fn step(&self, step: &Step) -> Excess {
        let Step {
            image,
            setup,
            workdir,
            env,
            setup_secrets,
            vars,
            network,
            // No gate or build can have `secrets`.
            secrets: _,
            argv: _,
            git: _,
            timeout_seconds: _,
            memory_mb: _,
            max_processes: _,
        } = step;

        // A secret goes only to the very `setup` that the merged copy gives it to.
        let has_same_setup = |merged: &Step| {
            (&merged.image, &merged.setup, &merged.workdir, &merged.env) == (image, setup, workdir, env)
        };
        let is_given =
            |name: &String| self.any_step(|merged| has_same_setup(merged) && merged.setup_secrets.contains(name));
        if let Some(name) = setup_secrets.iter().find(|name| !is_given(name)) {
            return Some(format!("the secret {name} in a new `setup`"));
        }
        if let Some(name) = vars.iter().find(|name| !self.any_step(|merged| merged.vars.contains(name))) {
            return Some(format!("the job's variable {name}"));
        }
        if image.is_none() && !self.machine.isolates_host_steps && !self.any_step(|merged| merged.image.is_none()) {
            return Some("to run on the host, which this runner cannot isolate".into());
        }
        if *network || !setup.is_empty() { self.network() } else { None }
    }

    /// Withholds the network where it leads to the engine, unless a pull request's code has it already.
    fn network(&self) -> Excess {
        let is_withheld =
            self.machine.has_open_engine_port && !self.any_step(Step::ever_has_network) && !self.builds_images();
        is_withheld.then(|| "the network, through which anyone can control this runner's Docker engine".into())
    }

    fn any_step(&self, test: impl Fn(&Step) -> bool) -> bool {
        self.merged.is_some_and(|merged| {
            let gates = merged.gates.values().filter_map(Gate::step);
            gates.chain(merged.builds.values().filter_map(Build::step)).any(test)
        })
    }

    fn builds_images(&self) -> bool {
        self.any_image_build(|_| true)
    }

    /// Tells whether the merged copy has an image build whose `setup_secrets` pass the test.
    fn any_image_build(&self, test: impl Fn(&[String]) -> bool) -> bool {
        let passes =
            |build: &Build| matches!(&build.kind, BuildKind::Image { setup_secrets, .. } if test(setup_secrets));
        self.merged.is_some_and(|merged| merged.builds.values().any(passes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOST: &str = "gates: {old: {argv: [test]}}";
    const CONTAINER: &str = "gates: {old: {image: a, argv: [test]}}";
    const INSTALLS: &str =
        "gates: {old: {image: a, setup: [[install]], setup_secrets: [NPM], vars: [REGION], argv: [test]}}";

    const ISOLATING: Confinement = Confinement { isolates_host_steps: true, has_open_engine_port: false };
    const BARE: Confinement = Confinement { isolates_host_steps: false, ..ISOLATING };

    fn config(sections: &str) -> Config {
        let text = format!("version: 1\nenvironments: {{sandbox: {{deploy: [{{argv: [up]}}]}}}}\n{sections}");
        Config::parse(text.as_bytes()).unwrap()
    }

    /// Returns what a gate with these keys asks for beyond the merged sections.
    fn excess(merged: Option<&str>, keys: &str, machine: Confinement) -> Excess {
        let (merged, own) = (merged.map(config), config(&format!("gates: {{new: {{argv: [other], {keys}}}}}")));
        Privileges { merged: merged.as_ref(), machine }.gate(&own.gates["new"])
    }

    #[test]
    fn a_step_may_have_what_the_merged_copy_already_gives() {
        for (merged, keys) in [
            (HOST, "cache: [target]"),
            (HOST, "image: b"),
            (HOST, "network: true"),
            (HOST, "setup: [[install]]"),
            (CONTAINER, "image: a, setup: [[install]], network: true"),
            (INSTALLS, "image: b, setup: [[other]], vars: [REGION]"),
            (INSTALLS, "image: a, setup: [[install]], setup_secrets: [NPM]"),
        ] {
            assert_eq!(excess(Some(merged), keys, BARE), None, "{keys}");
        }
        assert_eq!(excess(None, "setup: [[install]]", ISOLATING), None);
    }

    #[test]
    fn an_image_builds_secrets_need_a_merged_one_that_gets_them() {
        let own = config("builds: {new: {dockerfile: Other, setup_secrets: [NPM]}}");
        let excess =
            |merged: &str| Privileges { merged: Some(&config(merged)), machine: ISOLATING }.build(&own.builds["new"]);
        assert_eq!(excess("builds: {old: {dockerfile: Dockerfile, setup_secrets: [NPM]}}"), None);
        assert_eq!(excess("builds: {old: {dockerfile: Dockerfile}}").as_deref(), Some("the secret NPM"));
        assert_eq!(excess(INSTALLS).as_deref(), Some("the secret NPM"));
    }

    #[test]
    fn a_step_may_have_no_more() {
        for (merged, keys, named) in [
            (Some(INSTALLS), "image: a, vars: [NPM]", "variable NPM"),
            (Some(INSTALLS), "image: a, setup: [[env]], setup_secrets: [NPM]", "secret NPM"),
            (Some(INSTALLS), "image: b, setup: [[install]], setup_secrets: [NPM]", "secret NPM"),
            (Some(CONTAINER), "workdir: .", "on the host"),
            (None, "workdir: .", "on the host"),
        ] {
            let excess = excess(merged, keys, BARE).unwrap_or_default();
            assert!(excess.contains(named), "{keys}: {excess}");
        }
    }

    #[test]
    fn the_network_is_withheld_where_it_leads_to_the_engine() {
        let open = Confinement { has_open_engine_port: true, ..ISOLATING };
        assert!(excess(Some(HOST), "setup: [[install]]", open).unwrap().contains("Docker engine"));
        assert_eq!(excess(Some(HOST), "workdir: .", open), None);
        assert_eq!(excess(Some(INSTALLS), "network: true", open), None);

        let (merged, own) = (config(HOST), config("builds: {first: {dockerfile: Dockerfile}}"));
        let excess = |machine| Privileges { merged: Some(&merged), machine }.build(&own.builds["first"]);
        assert!(excess(open).unwrap().contains("Docker engine"));
        assert_eq!(excess(ISOLATING), None);
    }
}
