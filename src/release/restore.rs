//! What makes a restore different from any other release.
//!
//! A restore puts back what was live after an earlier release, usually during an incident. It needs a grant like any
//! release. Its files were tested and approved once, so the rules that would only delay it do not apply.

use crate::evidence::{EntryRef, Intent, Outcome, Reason, Receipt, Result, SHORT_DIGITS};
use crate::github::Trigger;
use crate::ledger::{Ledger, View};

/// Policy findings are shown to the reviewer of a restore, but none blocks it.
pub(super) const FINDINGS_MAY_BLOCK: bool = false;

/// Tells whether a plan runs gates and builds. A restore runs neither.
pub(super) fn runs_steps(intent: &Intent) -> bool {
    !matches!(intent, Intent::Restore { .. })
}

/// Tells whether a freeze holds a plan up. It does not hold up a restore.
pub(super) fn heeds_freezes(intent: &Intent) -> bool {
    !matches!(intent, Intent::Restore { .. })
}

/// Refuses the `restore` input in a run that is not on a branch.
pub(super) fn check_event(trigger: &Trigger) -> Result<()> {
    if trigger.is_branch_run() {
        return Ok(());
    }
    Err(Reason::UsageInvalid.because("`restore` works only in a run on a branch; start it with `workflow_dispatch`."))
}

/// Tells whether a run asked to restore the release `digest`. `input` is this job's own `restore` input.
///
/// A restore skips gates and freezes, so a plan must not be able to declare itself one.
pub(super) fn was_asked_for(trigger: &Trigger, input: Option<&str>, digest: &str) -> bool {
    let names_it = |given: &str| given.len() >= SHORT_DIGITS && digest.starts_with(&given.to_lowercase());
    trigger.is_branch_run() && trigger.was_given(input, names_it)
}

/// The release that a restore goes back to.
pub(super) struct RestorePoint {
    pub(super) entry: EntryRef,
    pub(super) receipt: Receipt,
}

impl RestorePoint {
    /// Finds the `released` receipt that `wanted` names, by its whole digest or by the short form.
    pub(super) async fn find(ledger: &Ledger, view: &View, environment: &str, wanted: &str) -> Result<Self> {
        let wanted = wanted.to_lowercase();
        let found = match wanted.len() {
            SHORT_DIGITS | 64 => ledger.find_receipt(view, &wanted).await?,
            _ => None,
        };
        let cause = match found {
            None => format!("`{wanted}`, which the ledger has no receipt for (a commit is not a digest)"),
            Some((_, receipt)) if !receipt.subject.environment.matches(environment) => {
                format!("a release to `{}`", receipt.subject.environment)
            }
            Some((_, receipt)) if receipt.outcome != Outcome::Released => {
                format!("a release that ended `{}`", receipt.outcome)
            }
            Some((entry, receipt)) => return Ok(Self { entry, receipt }),
        };
        Err(Reason::RestoreInvalid.because(format!(
            "`restore` names {cause}. Give the digest of a `released` receipt from `release-sentinel ledger log \
             --environment {environment}`."
        )))
    }

    pub(super) fn intent(&self) -> Intent {
        Intent::Restore { digest: self.receipt.digest.clone(), receipt: self.entry.hash.clone() }
    }
}
