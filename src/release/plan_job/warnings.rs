//! What a reviewer should know about the environment: what this release brings and takes away, and whether it can be undone.

use futures::FutureExt;

use super::eligibility::Eligibility;
use super::input::{ActionsInput, LedgerInput, PlanInput};
use super::selection::Selection;
use crate::evidence::{
    BuildResult, BuiltFilesComparison, Digest, Displaced, FileChange, Finding, LiveRules, Result, Review, Rollback,
    Shipment, Verdict,
};
use crate::release::live::{self, Displacement};
use crate::release::shipment::{self, Compared};
use crate::repo::{folder_of_attributes, mode};
use crate::stages::checkout::Checkout;

/// What the environment's present state adds to a plan that asks for approval.
pub(super) struct Warnings {
    pub(super) findings: Vec<Finding>,
    /// What a failure would lead to, now that it is known which earlier builds can be had.
    pub(super) rollback: Rollback,
    /// How the rules compare with those of the live release, if there is one.
    pub(super) live_rules: Option<LiveRules>,
    pub(super) built_files: Option<BuiltFilesComparison>,
    pub(super) displaces: Vec<Displaced>,
    pub(super) shipment: Shipment,
    pub(super) cannot_approve: Vec<String>,
    /// The run's reviews so far. They are read as late as possible, since none that exists by now can be for this plan.
    pub(super) reviews_before: Vec<Review>,
}

impl Warnings {
    pub(super) async fn read(
        input: &PlanInput,
        actions: &ActionsInput,
        ledger: &LedgerInput,
        selection: &Selection,
        builds: &[BuildResult],
    ) -> Result<Self> {
        let (github, state) = (&actions.context.github, &ledger.view.state);
        let planned = selection.component_names();
        let rules = input.settings.source_rules(&input.subject.branch);
        let sources = selection.goal.sources(&planned);
        let displacement = Displacement {
            github,
            subject: &input.subject,
            change: &input.change,
            rules: &rules,
            branch_tip: &actions.branch_tip,
            sources: &sources,
        };
        // The plan has no digest yet, and none of the findings depends on it.
        let unsealed = Digest::of_plan(&[]);
        let mut effect = selection.goal.effect(state, &planned, builds, &unsealed)?;
        let change = &input.change;
        let is_main_line = input.subject.is_of_branch(&actions.context.job.trigger.default_branch);
        let compared = Compared {
            span: change.span,
            base: change.range.base.as_ref(),
            head: change.head(),
            history: &change.history,
        };
        let reviews = async {
            if !selection.target.approval.by.is_environment() {
                return Ok(Vec::new());
            }
            github.reviews(input.subject.run_id, &input.subject.environment).await
        };
        let eligibility = Eligibility::read(input, actions, ledger, selection).await;
        let (shipment, expired, losses, returning, reviews_before) = tokio::try_join!(
            shipment::read(&actions.context, compared).map(Result::Ok),
            expired_releases(ledger, selection),
            displacement.read(state),
            live::returning_changes(state, change, is_main_line, &rules, &planned, &unsealed, &mut effect),
            reviews,
        )?;

        let console = input.runner.console();
        let comparing =
            live::compare_rules(&ledger.archive, &ledger.view, &input.settings, &input.change.repo, console);
        let (live_rules, rules_changed) = comparing.await?.unzip();
        let built_files =
            live::compare_built_files(&ledger.archive, &ledger.view, &selection.goal, &planned, builds).await;

        let mut findings = returning;
        findings.extend(rules_changed.flatten());
        match &selection.goal.restore {
            // Taking merged work out is what a restore is for.
            Some(restore) => findings.extend(restore.own_steps_because.as_deref().map(restores_own_steps)),
            None => findings.extend(losses.merged_work.into_iter().map(|(_, finding)| finding)),
        }
        let rollback = if expired.is_empty() { selection.rollback_promise() } else { Rollback::EarlierBuildExpired };
        findings.extend(expired.iter().map(|release| earlier_build_expired(release, input.subject.preview)));
        if let (Rollback::EarlierStepsCannotRun, Some(outlook)) = (rollback, &selection.rollback) {
            findings.extend(outlook.hindrance.as_deref().map(earlier_steps_cannot_run));
        }
        findings.extend(losses.displaced.iter().map(displaces_pull_request));
        findings.extend(eligibility.finding(&selection.target.approval));
        Ok(Self {
            findings,
            rollback,
            live_rules,
            built_files,
            displaces: losses.displaced,
            shipment,
            cannot_approve: eligibility.cannot_approve,
            reviews_before,
        })
    }

    /// Withdraws the promise of a rollback if an earlier release's submodules or LFS files can no longer be had.
    pub(super) async fn check_earlier_checkouts(
        &mut self,
        input: &PlanInput,
        selection: &Selection,
        checkout: &Checkout,
    ) -> Result<()> {
        if let (Rollback::Previous, Some(outlook)) = (self.rollback, &selection.rollback)
            && let Some(failure) = outlook.checkout_failure(&input.change.repo, checkout).await?
        {
            self.rollback = Rollback::EarlierCheckoutFailed;
            self.findings.push(earlier_checkout_failed(&input.runner.console().masked(&failure.message)));
        }
        Ok(())
    }
}

/// Tells whether a change may have taken away a submodule or LFS file that the commit before it had.
pub(super) fn may_remove_fetched_content(file: &FileChange) -> bool {
    let is_attributes = folder_of_attributes(&file.path.0).is_some() && file.old_mode != mode::ABSENT;
    file.old_mode == mode::SUBMODULE || file.path.0 == b".gitmodules" || is_attributes
}

fn earlier_checkout_failed(cause: &str) -> Finding {
    Finding::new(
        "earlier_checkout_failed",
        Verdict::Review,
        format!("The live release can no longer be checked out, so a failure cannot be rolled back. {cause}"),
        "Approve only if you can repair the environment by hand.",
    )
}

/// Returns the earlier releases whose built files a promised rollback would need, and that are gone.
async fn expired_releases(ledger: &LedgerInput, selection: &Selection) -> Result<Vec<Digest>> {
    match &selection.rollback {
        Some(outlook) if outlook.promise == Rollback::Previous => outlook.expired(&ledger.archive, &ledger.view).await,
        _ => Ok(Vec::new()),
    }
}

fn earlier_build_expired(release: &Digest, is_preview: bool) -> Finding {
    let prevention = if is_preview {
        ""
    } else {
        " To keep the files of later releases, set up a `store` that the plan job can read."
    };
    Finding::new(
        "earlier_build_expired",
        Verdict::Review,
        format!(
            "The built files of the live release {} have expired, so a failure cannot be rolled back.",
            release.short()
        ),
        format!("Approve only if you can repair the environment by hand.{prevention}"),
    )
}

fn earlier_steps_cannot_run(cause: &str) -> Finding {
    Finding::new(
        "earlier_steps_cannot_run",
        Verdict::Review,
        format!(
            "A failure of this release might not be rolled back. A rollback runs the deploy steps of the release that \
             is live now, and {}.",
            cause.trim_end_matches('.')
        ),
        "This is usual in the first release with new deploy steps. Approve if you could repair the environment by \
         hand, or with another release.",
    )
}

fn restores_own_steps(cause: &str) -> Finding {
    Finding::new(
        "restores_own_steps",
        Verdict::Review,
        format!("This restore runs that release's own deploy steps and not today's, because {cause}."),
        "Check that those steps still suit the target.",
    )
}

fn displaces_pull_request(Displaced { pull_request, components }: &Displaced) -> Finding {
    let components = components.join(", ");
    Finding::new(
        "displaces_pull_request",
        Verdict::Review,
        format!("This takes the work of the open pull request {pull_request} out of the environment ({components})."),
        "Check that its author is done with the environment.",
    )
}
