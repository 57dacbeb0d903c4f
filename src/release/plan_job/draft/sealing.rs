//! Makes the plan from a draft's results, and writes it to the handover.

use jiff::Timestamp;

use super::{Draft, policy_failure};
use crate::evidence::{
    CommitId, Digest, Ending, Evidence, FreezeOverride, GrantRoute, Outcome, PLAN_FORMAT, Plan, RepoPath, Result, Scope,
};
use crate::release::actions::publish;
use crate::release::approval::routing;
use crate::release::concerns;
use crate::release::plan_job::selection::Prospect;
use crate::release::plan_job::trial::Trial;
use crate::report::{Report, plan_text};

impl Draft {
    /// Writes the plan to the handover, and shows it.
    pub(super) async fn seal(
        &mut self,
        ending: &Ending,
        justification: Option<String>,
        evidence: &Evidence,
    ) -> Result<Digest> {
        let mut plan = self.plan(ending, justification, evidence);
        plan.grant_route = self.route_of(&plan);
        self.route = plan.grant_route;
        let digest = self.input.handover.seal(&plan)?;
        self.digest = Some(digest.clone());
        if let Some(actions) = &self.actions {
            let context = &actions.context;
            context.console.say(&plan_text(&plan, &digest));
            let ending = Ending::of_plan(&plan, &digest);
            let run_url = context.job.run_url(plan.subject.run_id);
            publish::plan(context, &Report::of_plan(&plan, &digest, &ending, run_url)).await?;
        }
        Ok(digest)
    }

    /// Builds the plan from the results of the stages. This is the only place where one is made.
    fn plan(&self, ending: &Ending, justification: Option<String>, evidence: &Evidence) -> Plan {
        let (input, selection) = (&self.input, &self.selection);
        let mut gates = self.checks.gates();
        let mut builds = self.checks.builds();
        if let Some(why) = selection.prospect.why_nothing_runs() {
            for gate in &mut gates {
                gate.selected = false;
                gate.why = why.into();
            }
            for build in &mut builds {
                build.selected = false;
                build.why = why.into();
            }
        }
        gates.extend(self.trial.iter().flat_map(Trial::gates));
        builds.extend(self.trial.iter().flat_map(Trial::builds));
        let findings = self.findings(evidence);
        let warnings = self.warnings.as_ref();
        Plan {
            format: PLAN_FORMAT,
            created_at: Timestamp::now(),
            subject: input.subject.clone(),
            outcome: ending.outcome,
            failure: ending.failure.clone(),
            check_only: input.check_only,
            already_released: selection.prospect.already_released().filter(|_| ending.outcome.is_good()).cloned(),
            left_live: selection.quiet_push.iter().flat_map(|push| push.left_live.clone()).collect(),
            intent: selection.intent.clone(),
            tree: self.assessment.tree.clone(),
            base_commit: input.change.range.base.clone(),
            merged_pull_request: self.pull_request_to_tell(),
            config: concerns::stamp_for(&input.settings, &input.subject.environment, &selection.component_names()),
            rules_commit: input.settings.commit.clone(),
            live_rules: warnings.and_then(|warnings| warnings.live_rules.clone()),
            ledger_commit: input.ledger.as_ref().and_then(|ledger| CommitId::parse(ledger.view.commit()?)),
            values: selection.goal.values.clone(),
            scope: self.shown_scope(),
            components: selection.components.clone(),
            verdict: self.verdict(&findings),
            findings,
            gates,
            builds,
            built_files: warnings.and_then(|warnings| warnings.built_files.clone()),
            changes: self.changes.clone(),
            images: input.runner.pins(),
            tags_sha256: self.tags_sha256.clone(),
            target: selection.target.clone(),
            workflows: self.workflows.clone(),
            rollback: warnings.map_or(selection.rollback_promise(), |warnings| warnings.rollback),
            replaces: selection.replaces.clone(),
            earlier_places: input.ledger.as_ref().map(|ledger| ledger.archive.places(&ledger.view)).unwrap_or_default(),
            displaces: warnings.map(|warnings| warnings.displaces.clone()).unwrap_or_default(),
            shipment: warnings.map(|warnings| warnings.shipment.clone()),
            freeze_override: self.shown_override(),
            grant_route: GrantRoute::Review,
            cannot_approve: warnings.map(|warnings| warnings.cannot_approve.clone()).unwrap_or_default(),
            reviews_before: warnings.map(|warnings| warnings.reviews_before.clone()).unwrap_or_default(),
            justification: justification.map(|words| input.runner.console().masked(&words)),
            diagnosis: evidence.diagnosis.clone(),
            audit: evidence.audit.clone(),
        }
    }

    /// Works out how a plan gets its grant. One that asks for none keeps the default.
    fn route_of(&self, plan: &Plan) -> GrantRoute {
        let Some(actions) = self.actions.as_ref().filter(|_| plan.outcome == Outcome::AwaitingApproval) else {
            return GrantRoute::Review;
        };
        let (config, trigger) = (&self.input.settings.config, &actions.context.job.trigger);
        let route = |boundary| routing::route(plan, config, &plan.target.approval, boundary, trigger);
        actions.boundary.as_ref().map_or(GrantRoute::Review, route)
    }

    /// Returns the merged pull request that is told of a branch's release. One that releases nothing tells nobody.
    fn pull_request_to_tell(&self) -> Option<u64> {
        let is_idle = matches!(self.selection.prospect, Prospect::NothingChanged | Prospect::NothingToDeploy);
        if is_idle || self.input.check_only.is_some() { None } else { self.actions.as_ref()?.merged_pull_request }
    }

    /// Returns the override as the plan holds it: on one line, and without any secret that is known by now.
    fn shown_override(&self) -> Option<FreezeOverride> {
        let passing = self.selection.freeze_override.clone()?;
        let masked = self.input.runner.console().recordable(&passing.reason);
        Some(FreezeOverride { reason: Vec::from_iter(masked.split_whitespace()).join(" "), ..passing })
    }

    /// Returns the scope as the plan holds it. A plan that policy blocks has its paths masked, since a credential can
    /// be part of a file's name. Any other keeps them exact, because the release job compares them.
    fn shown_scope(&self) -> Scope {
        let mut scope = self.assessment.scope.clone();
        if policy_failure(&self.assessment.findings).is_some() {
            for file in &mut scope.files {
                for path in std::iter::once(&mut file.path).chain(&mut file.old_path) {
                    *path = RepoPath(self.input.runner.console().masked(&path.text()).into_bytes());
                }
            }
        }
        scope
    }
}
