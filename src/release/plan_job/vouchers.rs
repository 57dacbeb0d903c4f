//! Reads from the ledger which caches a released plan's builds saved.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::{Mutex, OnceCell};

use super::input::{ActionsInput, PlanInput};
use crate::evidence::{Outcome, Receipt, Result};
use crate::ledger::{Ledger, View};
use crate::stages::checks::{CacheRules, Voucher, Vouchers};

/// The ledger's receipts. Nothing is read unless a build finds a cache that names a plan.
struct LedgerVouchers {
    input: Arc<PlanInput>,
    ledger: Ledger,
    view: OnceCell<View>,
    /// By digest. The builds of one plan usually all ask about the same earlier plan.
    receipts: Mutex<BTreeMap<String, Option<Receipt>>>,
}

/// Returns the rules for the builds' caches. On someone's own machine there are none.
pub(super) fn cache_rules(input: &Arc<PlanInput>, actions: Option<&ActionsInput>) -> Option<CacheRules> {
    let vouchers = LedgerVouchers {
        input: input.clone(),
        ledger: actions?.context.ledger(&input.settings.config),
        view: OnceCell::new_with(input.ledger.as_ref().map(|ledger| ledger.view.clone())),
        receipts: Mutex::default(),
    };
    Some(CacheRules {
        vouchers: Arc::new(vouchers),
        environment: input.subject.environment.to_string(),
        may_release: input.check_only.is_none(),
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

    /// Tells whether a release is trusted to have saved an honest cache.
    fn can_vouch(&self, receipt: &Receipt) -> bool {
        // What is built here may be promoted, and so reach an environment whose reviewer sees only the later commit.
        let needs_review = self.input.settings.config.promotes(&receipt.subject.environment);
        receipt.outcome == Outcome::Released && (receipt.was_reviewed() || !needs_review)
    }
}

#[async_trait]
impl Vouchers for LedgerVouchers {
    async fn voucher(&self, plan: &str, build: &str) -> Result<Option<Voucher>> {
        let target = self.input.subject.target();
        let view = self.view.get_or_try_init(|| self.ledger.view_of(&target, None)).await?;
        let mut receipts = self.receipts.lock().await;
        if !receipts.contains_key(plan) {
            let receipt = self.receipt(view, plan).await?;
            receipts.insert(plan.into(), receipt);
        }
        let Some(receipt) = receipts[plan].as_ref().filter(|receipt| self.can_vouch(receipt)) else { return Ok(None) };

        // A promoted or restored build was made, and its cache saved, by another plan.
        let mut builds = receipt.plan.iter().flat_map(|plan| &plan.builds).filter(|built| built.reused_from.is_none());
        let Some(output) = builds.find(|built| built.step.name == build).and_then(|built| built.output.as_ref()) else {
            return Ok(None);
        };
        let mut restored_away = view.state.restored_away.iter().flat_map(|restore| &restore.outputs);
        if output.caches.is_empty() || restored_away.any(|identity| identity == output.identity()) {
            return Ok(None);
        }
        Ok(Some(Voucher { environment: receipt.subject.environment.to_string(), hashes: output.caches.clone() }))
    }
}
