//! What the ledger stores: the intent to deploy, and the receipt that ends a release.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    BuildResult, ChangesHash, ChangesResult, CommitId, ConfigStamp, Decision, DeployRecord, Deployed, Diagnosis,
    Digest, Effect, EntryRef, Failure, FileAllowance, Finding, FreezeOverride, GateResult, Grant, Intent, Moment,
    Outcome, Plan, PlannedComponent, Review, RollbackRecord, RunAttempt, Shipment, StoredTarget, Subject, Verdict,
    Verification, Version, WorkflowSteps,
};

/// A receipt lists this many changed files, findings and files of each build. The digest covers the rest.
const MAX_LISTED: usize = 200;
/// A receipt lists this many built files in all.
const LISTED_BUILT_FILES: FileAllowance = FileAllowance::new(1_000, 128 << 10);

/// The job that holds an environment's lock.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Holder {
    /// The job's key in the workflow.
    pub job: String,
    /// Known when the job had an OIDC token.
    pub job_id: Option<u64>,
    /// The run of the trusted workflow that the job is in. None if it is in the plan's own run and attempt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunAttempt>,
    /// No step of the release runs past this.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub deadline: Timestamp,
}

/// Spends a grant and takes the environment's lock, before the first deploy step runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Started {
    pub digest: Digest,
    #[serde(flatten)]
    pub subject: Subject,
    pub tree: String,
    /// By component: the content hash that is about to be deployed.
    pub components: BTreeMap<String, String>,
    pub holder: Holder,
    pub grant: Grant,
    /// What the release will have done once it has verified. Format 1 lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// Whose work is about to be deployed. Format 1 lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shipment: Option<Shipment>,
}

/// Where a release's plan and built files were copied to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StoredCopy {
    /// The registry's host, and the repository's path.
    pub repository: String,
    pub tag: String,
    /// The digest of the manifest.
    pub manifest: String,
}

/// What a receipt repeats of its plan, so that it answers alone. It holds no step output.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlanSummary {
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub created_at: Timestamp,
    pub intent: Intent,
    pub tree: String,
    /// Empty when the release was compared with nothing.
    #[serde(with = "super::ids::optional_commit")]
    #[schemars(with = "String")]
    pub merge_base: Option<CommitId>,
    pub config: ConfigStamp,
    /// The commit of the default branch that the configuration was read from. Format 1 lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules_commit: Option<CommitId>,
    /// The artifact of the release's run that holds the whole plan and the built files.
    pub artifact: String,
    pub files_changed: usize,
    pub files: Vec<String>,
    pub components: Vec<PlannedComponent>,
    pub verdict: Verdict,
    pub finding_count: usize,
    pub findings: Vec<Finding>,
    pub gates: Vec<GateResult>,
    pub builds: Vec<BuildResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<ChangesHash>,
    pub images: BTreeMap<String, String>,
    /// The workflow's own deploy steps, which release-sentinel did not run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workflows: Vec<WorkflowSteps>,
    pub justification: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub freeze_override: Option<FreezeOverride>,
}

impl PlanSummary {
    /// Tells whether no limit can have cut the list of a build's files short.
    pub fn lists_every_file_of(&self, name: &str) -> bool {
        let mut allowance = LISTED_BUILT_FILES;
        for build in &self.builds {
            let listed = build.output.as_ref().map_or(&[][..], |output| &output.files);
            allowance.take(listed);
            if build.step.name == name {
                return listed.len() < MAX_LISTED && allowance.has_room_for_any_file();
            }
        }
        false
    }

    pub fn of(plan: &Plan, digest: &Digest) -> Self {
        let (mut gates, mut builds) = (plan.gates.clone(), plan.builds.clone());
        for gate in &mut gates {
            gate.step.tail = None;
            if let Some(tests) = &mut gate.tests {
                tests.failures.clear();
            }
        }
        let mut allowance = LISTED_BUILT_FILES;
        for build in &mut builds {
            build.step.tail = None;
            if let Some(output) = &mut build.output {
                output.files.truncate(MAX_LISTED);
                output.files = allowance.take(&output.files).to_vec();
            }
        }
        Self {
            created_at: plan.created_at,
            intent: plan.intent.clone(),
            tree: plan.tree.clone(),
            merge_base: plan.scope.merge_base.clone(),
            config: plan.config.clone(),
            rules_commit: plan.rules_commit.clone(),
            artifact: Deployed::artifact_name(digest),
            files_changed: plan.scope.files.len(),
            files: plan.scope.files.iter().take(MAX_LISTED).map(|file| file.path.to_string()).collect(),
            components: plan.components.clone(),
            verdict: plan.verdict,
            finding_count: plan.findings.len(),
            findings: plan.findings.iter().take(MAX_LISTED).cloned().collect(),
            gates,
            builds,
            changes: plan.changes.iter().filter_map(ChangesResult::hash).collect(),
            images: plan.images.clone(),
            workflows: plan.workflows.clone(),
            justification: plan.justification.clone(),
            freeze_override: plan.freeze_override.clone(),
        }
    }
}

/// How a release ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub outcome: Outcome,
    pub failure: Option<Failure>,
    pub digest: Digest,
    #[serde(flatten)]
    pub subject: Subject,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub ended_at: Timestamp,
    /// `release-sentinel`, its version, and the job's step.
    pub written_by: String,
    /// None when the plan could not be had, or did not hash to the digest.
    pub plan: Option<PlanSummary>,
    /// The entry that spent the grant. None means that nothing was deployed.
    pub started: Option<EntryRef>,
    pub grant: Option<Grant>,
    /// The approvals of a release that was then refused. They allowed no deploy.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unused_approvals: Vec<Review>,
    pub rejections: Vec<Review>,
    /// Whose work the release carries, as the release job worked it out. None if no such job got that far, and in format 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shipment: Option<Shipment>,
    /// By component: the last verified release before this one, for every component of the environment.
    pub before: BTreeMap<String, Deployed>,
    /// What the release did to the environment if it ended `released`, as its `started` entry says. Format 1 lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// The environment's steps and probes under the release's configuration, for a later rollback. Format 1 lacks them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<StoredTarget>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub store: Option<StoredCopy>,
    /// Why the built files could not be copied to the store, until when the artifact lasts, and what to do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub store_failure: Option<String>,
    pub deployment: Option<DeployRecord>,
    pub verification: Option<Verification>,
    pub rollback: Option<RollbackRecord>,
    pub audit: Vec<Decision>,
    pub timeline: Vec<Moment>,
    pub diagnosis: Option<Diagnosis>,
    /// A DSSE envelope around an in-toto statement whose predicate is this receipt without this field.
    pub attestation: Option<serde_json::Value>,
}

impl Receipt {
    /// Tells whether a person approved the release, and not only the rules.
    pub fn was_reviewed(&self) -> bool {
        self.grant.as_ref().is_some_and(|grant| !grant.approvals.is_empty())
    }

    /// A receipt that says only how a release ended.
    pub fn new(subject: Subject, digest: &Digest, outcome: Outcome, failure: Option<Failure>, step: &str) -> Self {
        Self {
            outcome,
            failure,
            digest: digest.clone(),
            subject,
            ended_at: Timestamp::now(),
            written_by: format!("release-sentinel {} {step}", env!("CARGO_PKG_VERSION")),
            plan: None,
            started: None,
            grant: None,
            unused_approvals: Vec::new(),
            rejections: Vec::new(),
            shipment: None,
            before: BTreeMap::new(),
            effect: None,
            target: None,
            store: None,
            store_failure: None,
            deployment: None,
            verification: None,
            rollback: None,
            audit: Vec::new(),
            timeline: Vec::new(),
            diagnosis: None,
            attestation: None,
        }
    }

    pub fn approver(&self) -> Option<String> {
        self.grant.as_ref().map(Grant::approver)
    }

    /// Returns, by component, what was live once this release had ended `released`.
    pub fn after(&self) -> BTreeMap<String, Deployed> {
        let mut live = self.before.clone();
        for component in self.plan.iter().flat_map(|plan| &plan.components) {
            // A component that no step serves has its gates run, and is not deployed.
            if self.effect.as_ref().is_none_or(|effect| effect.versions.contains_key(&component.name)) {
                live.insert(component.name.clone(), self.deployed(&component.content));
            }
        }
        if let Some(effect) = &self.effect {
            live.retain(|name, _| !effect.removed.contains(name));
            for (name, version) in &effect.versions {
                live.entry(name.clone()).and_modify(|component| component.version = Some(version.clone()));
            }
        }
        live
    }

    /// Returns the builds whose outputs the release deployed. One that only a gate needed is not among them.
    pub fn deployed_builds(&self) -> impl Iterator<Item = &BuildResult> {
        let was_deployed = |name: &String| {
            let is_ours =
                |version: &Version| version.builds.get(name).is_some_and(|build| build.release == self.digest);
            self.effect.as_ref().is_none_or(|effect| effect.versions.values().any(is_ours))
        };
        let builds = self.plan.iter().flat_map(|plan| &plan.builds);
        builds.filter(move |build| build.output.is_some() && was_deployed(&build.step.name))
    }

    /// Returns the workflow's values that the release's builds, deploy steps and probes got.
    pub fn given_values(&self) -> BTreeMap<String, String> {
        let versions = self.effect.iter().flat_map(|effect| effect.versions.values());
        let of_recipes = versions.flat_map(|version| version.recipe.values.clone());
        of_recipes.chain(self.target.iter().flat_map(StoredTarget::given_values)).collect()
    }

    /// Returns the values that the release's steps made and that the receipt keeps.
    pub fn values(&self) -> BTreeMap<String, String> {
        self.deployment.as_ref().map(|deployment| deployment.values.clone()).unwrap_or_default()
    }

    /// Returns the name by which to fetch the very image that the release ran. One that was never pushed keeps its name.
    pub fn pinned_image<'a>(&'a self, image: &'a str) -> &'a str {
        let pin = self.plan.as_ref().and_then(|plan| plan.images.get(image));
        pin.filter(|pin| pin.contains('@')).map_or(image, String::as_str)
    }

    /// Describes this release as the state of a component with the given source.
    fn deployed(&self, content: &str) -> Deployed {
        Deployed {
            content: content.into(),
            commit: self.subject.commit.clone(),
            digest: self.digest.clone(),
            run_id: self.subject.run_id,
            pull_request: self.subject.pull_request,
            tag: self.subject.tag.clone(),
            approver: self.approver().unwrap_or_default(),
            at: self.ended_at,
            started: self.effect.as_ref().and(self.started.as_ref()).map(|started| started.sequence),
            version: None,
        }
    }
}
