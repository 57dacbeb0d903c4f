//! The answer under the table of `ledger log --pr`: who wrote the pull request, when it arrived where, and who allowed it.

use super::print;
use super::summary::Summary;
use super::trace::{Relation, Role, Trace};
use crate::evidence::Outcome;
use crate::support::inert;

/// The deploys of one pull request that verified, and the restores that took it out, as sentences.
pub(super) struct Journey {
    number: u64,
    events: Vec<String>,
    has_inferred: bool,
}

impl Journey {
    pub(super) fn new(number: u64) -> Self {
        Self { number, events: Vec::new(), has_inferred: false }
    }

    pub(super) fn note(&mut self, sequence: u64, receipt: &Summary, relation: Relation) {
        self.has_inferred |= relation.inferred;
        if receipt.outcome == Outcome::TornDown {
            let (environment, time) = (&receipt.environment, print::time(receipt.ended_at));
            self.events.push(format!("  had its preview in {environment} torn down at {time} (entry {sequence})"));
        }
        if receipt.outcome != Outcome::Released {
            return;
        }
        let what = match relation.role {
            Role::Own | Role::Carries => "reached",
            Role::RestoresAway => "was restored away from",
        };
        let (environment, time) = (&receipt.environment, print::time(receipt.ended_at));
        let approver = receipt.approver().unwrap_or_else(|| "nobody".into());
        let source = if relation.inferred { ", inferred" } else { "" };
        self.events
            .push(format!("  {what} {environment} at {time}, approved by {approver} (entry {sequence}{source})"));
    }

    pub(super) fn text(self, trace: &Trace<'_>) -> String {
        let title = trace.title.as_ref().map(|title| format!(" \"{title}\"")).unwrap_or_default();
        let author = trace.author.as_ref().map(|author| format!(" by {author}")).unwrap_or_default();
        let mut lines = vec![format!("#{}{title}{author}", self.number)];
        if self.events.is_empty() {
            lines.push(
                "  is named by no verified release that matches these options; `git fetch` brings newer ones".into(),
            );
            if !trace.knows_a_commit() {
                lines.push(
                    "This clone has no commit that names this pull request, so a release may have included it without \
                     listing it. If it was merged, give its merge commit to `release-sentinel ledger show COMMIT`."
                        .into(),
                );
            }
        }
        lines.extend(self.events);
        if self.has_inferred {
            lines.push(
                "Inferred: the receipt does not list it, and other receipts or this clone's history show it.".into(),
            );
        }
        Vec::from_iter(lines.iter().map(|line| inert(line))).join("\n")
    }
}
