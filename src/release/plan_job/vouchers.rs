//! Reads from the ledger which caches a released plan's gates and builds saved.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::{Mutex, OnceCell};

use super::input::{ActionsInput, PlanInput};
use crate::config::Need;
use crate::evidence::{Outcome, Receipt, Result};
use crate::ledger::{Ledger, View};
use crate::stages::checks::{CacheRules, Voucher, Vouchers};
use crate::step::CacheHashes;

/// The ledger's receipts. Nothing is read unless a step finds a cache that names a plan.
struct LedgerVouchers {
    input: Arc<PlanInput>,
    ledger: Ledger,
    default_branch: String,
    view: OnceCell<View>,
    /// By digest. The steps of one plan usually all ask about the same earlier plan.
    receipts: Mutex<BTreeMap<String, Option<Receipt>>>,
}

/// Returns the rules for the caches of gates and builds. On someone's own machine there are none.
pub(super) fn cache_rules(input: &Arc<PlanInput>, actions: Option<&ActionsInput>) -> Option<CacheRules> {
    let vouchers = LedgerVouchers {
        input: input.clone(),
        ledger: actions?.context.ledger(&input.settings.config),
        default_branch: actions?.context.job.trigger.default_branch.clone(),
        view: OnceCell::new_with(input.ledger.as_ref().map(|ledger| ledger.view.clone())),
        receipts: Mutex::default(),
    };
    Some(CacheRules {
        vouchers: Arc::new(vouchers),
        environment: input.subject.environment.to_string(),
        check_only: input.check_only,
    })
}

impl LedgerVouchers {
    async fn receipt(&self, view: &View, plan: &str) -> Result<Option<Receipt>> {
        // The plan reads a live release's receipt anyway, and the archive reads it only once.
        let live = view.state.all_verified().map(|(_, live)| &live.release.digest).find(|digest| ***digest == *plan);
        match (live, &self.input.ledger) {
            (Some(digest), Some(ledger)) => ledger.archive.receipt(view, digest).await.map(Some),
            _ => Ok(self.ledger.find_receipt(view, plan).await?.map(|(_, receipt)| receipt)),
        }
    }

    /// Tells whether a release vouches for a step's cache in other environments too.
    ///
    /// It never does for a build, since another environment's reviewers may be trusted with less. A gate's pass is already
    /// reused anywhere once a person has approved it, and whoever can merge to the default branch could remove the gate.
    fn vouches_everywhere(&self, receipt: &Receipt, step: &Need) -> bool {
        matches!(step, Need::Gate(_)) && (receipt.was_reviewed() || receipt.subject.is_of_branch(&self.default_branch))
    }

    /// Tells whether a release is trusted to have saved an honest cache.
    fn can_vouch(&self, receipt: &Receipt, step: &Need) -> bool {
        // What passes or is built here may be promoted, to an environment whose reviewer sees only the later commit.
        let needs_review = self.input.settings.config.promotes(&receipt.subject.environment);
        receipt.outcome == Outcome::Released
            && (receipt.was_reviewed() || self.vouches_everywhere(receipt, step) || !needs_review)
    }
}

/// Returns the hashes of the caches that a step of a release saved, unless a restore has taken that release out.
fn saved_caches<'a>(receipt: &'a Receipt, step: &Need, view: &View) -> Option<&'a CacheHashes> {
    let plan = receipt.plan.as_ref()?;
    let mut restores = view.state.restored_away.iter();
    match step {
        Need::Gate(name) => {
            let gate = plan.gates.iter().find(|gate| gate.step.name == *name)?;
            (!restores.any(|restore| restore.commit == receipt.subject.commit)).then_some(&gate.caches)
        }
        Need::Build(name) => {
            // A promoted or restored build was made, and its cache saved, by another plan.
            let built = plan.builds.iter().find(|built| built.step.name == *name && built.reused_from.is_none())?;
            let output = built.output.as_ref()?;
            let mut restored_away = restores.flat_map(|restore| &restore.outputs);
            (!restored_away.any(|identity| identity == output.identity())).then_some(&output.caches)
        }
    }
}

#[async_trait]
impl Vouchers for LedgerVouchers {
    async fn voucher(&self, plan: &str, step: &Need) -> Result<Option<Voucher>> {
        let target = self.input.subject.target();
        let view = self.view.get_or_try_init(|| self.ledger.view_of(&target, None)).await?;
        let mut receipts = self.receipts.lock().await;
        if !receipts.contains_key(plan) {
            let receipt = self.receipt(view, plan).await?;
            receipts.insert(plan.into(), receipt);
        }
        let Some(receipt) = receipts[plan].as_ref().filter(|it| self.can_vouch(it, step)) else { return Ok(None) };
        let hashes = saved_caches(receipt, step, view).filter(|hashes| !hashes.is_empty()).cloned();
        let environment = (!self.vouches_everywhere(receipt, step)).then(|| receipt.subject.environment.to_string());
        Ok(hashes.map(|hashes| Voucher { environment, hashes }))
    }
}
