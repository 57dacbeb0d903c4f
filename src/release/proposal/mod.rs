//! A pull request's own copy of the configuration, which becomes the rules once it is merged.
//!
//! Nothing is deployed under that copy. It is checked, so that merging it cannot stop later releases.

mod advice;
mod alterations;
mod external_folder;
mod left_behind;
mod preflight;
mod privileges;

use std::sync::Arc;

pub(super) use advice::{Obstacle, repair_alone, unknown_environment};
pub(super) use privileges::Confinement;

use super::change::Change;
use super::settings::{MergedCopy, Settings};
use crate::config::{Agent, CheckoutSettings, Config, LedgerLocation, Policy, Remnant, spellings};
use crate::evidence::{ChangeKind, CommitId, Failure, Finding, Reason, Result, Scope};
use crate::stages::deploy::StepFault;
use crate::stages::scope::{self, SourceRules};

/// The copy of the configuration that a change proposes, with those that it is compared with.
pub struct Proposal {
    /// The change's own copy, or why it must not be merged.
    own: Result<Settings>,
    /// The copy that the change started from, if that was valid.
    start: Option<Arc<Config>>,
    /// The default branch's copy, if it is valid.
    merged: Option<Arc<Config>>,
    /// The commit that the default branch's copy was read from.
    merged_commit: Option<CommitId>,
    /// The configuration file in both spellings, the policy files that the merged copy names, and those that the change
    /// adds for its own copy. A file that was already there may be a component's source. If the change edits the `from`
    /// of an `external` step, the edited files that define those steps are among these too.
    files: Vec<String>,
    /// Whether the change edits a policy file that the merged copy names.
    edits_policy_file: bool,
    /// The environment that this run is for.
    environment: String,
    /// What is wrong with the deploy steps and probes that the change edits.
    step_faults: Vec<StepFault>,
    /// Says that the environment keeps work which the pull request has taken back, or that this is not known.
    withdrawn_work: Option<Finding>,
}

/// What a change's own copy is held against.
pub(super) struct ProposalInput<'a> {
    pub(super) change: &'a Change,
    pub(super) merged: &'a MergedCopy,
    pub(super) config_path: &'a str,
    pub(super) environment: &'a str,
    /// Whether the change is for the default branch. No other branch needs to have a configuration.
    pub(super) is_for_default_branch: bool,
}

impl Proposal {
    /// Reads a change's own copy. Returns None if the change leaves the configuration as it found it, even where the
    /// default branch has edited it since. This blocks.
    pub(super) fn read(input: &ProposalInput) -> Result<Option<Self>> {
        let ProposalInput { change, config_path, environment, .. } = *input;
        let mut files = spellings(config_path);
        let mut touched = Vec::new();
        for base in &change.range.merge_bases {
            touched.extend(change.repo.diff_paths(Some(base), change.head())?);
        }
        let touches = |files: &[String]| touched.iter().any(|file| is_among(&file.path.0, files));
        if !touches(&files) && !touched.iter().any(|file| file.path.0.ends_with(b".cedar")) {
            return Ok(None);
        }

        // An invalid copy is a result here. Any other failure is the job's.
        let copy_at = |commit: &CommitId| match Settings::at(&change.repo, commit, config_path) {
            Err(failure) if failure.reason != Reason::ConfigInvalid => Err(failure),
            found => Ok(found.transpose()),
        };
        let own = match copy_at(change.head())? {
            Some(own) => own.map_err(advice::invalid_copy),
            None if input.is_for_default_branch && touches(&files) => Err(advice::deleted_copy(config_path)),
            None => return Ok(None),
        };
        let merged = input.merged.settings().ok();
        let (merged_policies, own_policies) = (policy_files(merged), policy_files(own.as_ref().ok()));
        let edits_policy_file = touches(&merged_policies);
        files.extend(merged_policies);
        if !touches(&files) && !touches(&own_policies) {
            return Ok(None);
        }
        let is_added = |path: &String| {
            touched.iter().any(|file| file.status == ChangeKind::Added && file.path.0 == path.as_bytes())
        };
        files.extend(own_policies.into_iter().filter(is_added));
        let start = match change.range.merge_bases.first() {
            Some(base) => copy_at(base)?.and_then(Result::ok).map(|settings| settings.config),
            None => None,
        };
        let merged_commit = merged.and_then(|settings| settings.commit.clone());
        let merged = merged.map(|settings| settings.config.clone());
        let mut proposal = Self {
            own,
            start,
            merged,
            merged_commit,
            files,
            edits_policy_file,
            environment: environment.into(),
            step_faults: Vec::new(),
            withdrawn_work: None,
        };
        proposal.check(|own, proposal| proposal.check_environment(own));
        proposal.step_faults = proposal.find_step_faults(change)?;
        let workflows = proposal.check_workflows(change, &touched)?;
        proposal.step_faults.extend(workflows.faults);
        // Steps that were edited for a new `from` need that folder, which applies only after the merge. They cannot be
        // released before then, so they count as part of the configuration.
        proposal.files.extend(workflows.files);
        Ok(Some(proposal))
    }

    /// Returns the change's own copy, or why it must not be merged.
    pub(super) fn own(&self) -> Result<&Settings> {
        self.own.as_ref().map_err(Clone::clone)
    }

    /// Returns the default branch's copy and its commit, if that copy is valid.
    pub(super) fn merged_copy(&self) -> Option<(Arc<Config>, CommitId)> {
        self.merged.clone().zip(self.merged_commit.clone())
    }

    /// Returns why the own copy must not be merged, whatever its gates and builds would say.
    pub(super) fn fault(&self) -> Option<Failure> {
        self.own().err().or_else(|| self.step_faults.iter().find_map(StepFault::failure).cloned())
    }

    pub(super) fn findings(&self) -> Vec<Finding> {
        let about_steps = self.step_faults.iter().filter_map(StepFault::finding).cloned();
        about_steps.chain(self.withdrawn_work.clone()).chain(self.deploys_left_behind()).collect()
    }

    /// Notes that the pull request is only checked, although the environment holds work that it has taken back.
    pub(super) fn leave_work_live(&mut self) {
        self.withdrawn_work = Some(advice::work_left_live(&self.environment));
    }

    /// Notes that no ledger could say whether the environment holds work that the pull request has taken back.
    pub(super) fn leave_work_unknown(&mut self) {
        self.withdrawn_work = Some(advice::work_unknown(&self.environment));
    }

    /// Returns where the copy that the change started from keeps the ledger, and where its own copy does.
    pub(super) fn ledger_locations(&self) -> impl Iterator<Item = &LedgerLocation> {
        self.start.iter().chain(self.own.iter().map(|own| &own.config)).map(|config| &config.ledger)
    }

    /// Refuses a copy whose policy files `check` does not accept.
    pub(super) fn check_policies(&mut self, check: impl FnOnce(&Settings) -> Result<()>) {
        self.check(|own, _| check(own).map_err(advice::invalid_copy));
    }

    fn check(&mut self, check: impl FnOnce(&Settings, &Self) -> Result<()>) {
        if let Some(fault) = self.own.as_ref().ok().and_then(|own| check(own, self).err()) {
            self.own = Err(fault);
        }
    }

    /// Refuses a copy that would leave this run's workflow without its environment.
    fn check_environment(&self, own: &Settings) -> Result<()> {
        let has_it = |config: &Config| config.environment(&self.environment).is_some();
        // A change that began before the environment was added does not remove it.
        let predates_it = self.merged.as_deref().is_some_and(has_it) && !self.start.as_deref().is_none_or(has_it);
        if has_it(&own.config) || predates_it { Ok(()) } else { Err(advice::lost_environment(&self.environment)) }
    }

    /// Returns the rules for a change of only the configuration and ignored files, or None for any other change.
    ///
    /// They have no gate, build or agent, so nothing in the merged copy can hold up its own repair. The merged copy
    /// still says which files are ignored or blocked, and where credentials and receipts go. This blocks.
    pub(super) fn rules_if_alone(&self, change: &Change, merged: &MergedCopy) -> Result<Option<Settings>> {
        let mut settings = match merged {
            MergedCopy::Valid(settings) => settings.clone(),
            MergedCopy::Unusable { remnant, .. } => {
                let own = self.own()?;
                let config = without_privileges(&own.config, remnant);
                Settings { config: Arc::new(config), ..own.clone() }
            }
        };
        let scope = scope::inspect(&change.repo, &settings.config, &change.range)?;
        let has_other_files = scope.files.iter().flat_map(scope::paths_of).any(|path| !is_among(&path.0, &self.files));
        if has_other_files && self.changes_source(change, &scope, &settings)? {
            return Ok(None);
        }

        let config = Arc::make_mut(&mut settings.config);
        config.gates.clear();
        config.builds.clear();
        config.agent = Agent::default();
        if config.environment(&self.environment).is_none() {
            config.environments = self.own()?.config.environments.clone();
        }
        if !has_other_files {
            config.policy = Policy { max_files: None, max_lines: None, max_file_bytes: None, ..config.policy.clone() };
        }
        if let Ok(own) = &self.own {
            settings = Settings { config: settings.config, ..own.clone() };
        }
        Ok(Some(settings))
    }

    /// Tells whether a change alters any component's source, which an ignored file does if a link leads to it.
    fn changes_source(&self, change: &Change, scope: &Scope, settings: &Settings) -> Result<bool> {
        let rules = SourceRules { config: settings.config.clone(), not_source: self.files.clone() };
        let is_ignored_or_ours = |path: &[u8]| settings.config.ignore.matches(path) || is_among(path, &self.files);
        if !scope.files.iter().flat_map(scope::paths_of).all(|path| is_ignored_or_ours(&path.0)) {
            return Ok(true);
        }
        let Some(base) = &scope.merge_base else { return Ok(true) };
        Ok(rules.sources(&change.repo, base)? != rules.sources(&change.repo, change.head())?)
    }
}

/// Stands in for a merged copy that is unusable. It takes from the own copy nothing that names a secret or waives a check.
fn without_privileges(own: &Config, remnant: &Remnant) -> Config {
    Config {
        release_from: own.release_from.clone(),
        release_tags: own.release_tags.clone(),
        components: own.components.clone(),
        environments: own.environments.clone(),
        values: own.values.clone(),
        ignore: remnant.ignore.clone(),
        release_files: Default::default(),
        policy: Policy { block: remnant.block.clone(), ..Policy::default() },
        checkout: CheckoutSettings { contents: own.checkout.contents, credentials: Vec::new() },
        store: own.store.clone(),
        gates: Default::default(),
        builds: Default::default(),
        registries: Default::default(),
        ledger: LedgerLocation::default(),
        agent: Agent::default(),
    }
}

fn policy_files(settings: Option<&Settings>) -> Vec<String> {
    settings.iter().flat_map(|settings| settings.policies.keys().cloned()).collect()
}

fn is_among(path: &[u8], files: &[String]) -> bool {
    files.iter().any(|file| file.as_bytes() == path)
}
