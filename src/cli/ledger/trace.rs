//! Follows one pull request or commit through the ledger: which releases carried it, and which restores took it out.
//!
//! A receipt's own list of pull requests decides. Where it has none or an incomplete one, as in format 1 and in a first
//! release, the answer is inferred from other receipts and from the history in this clone, and is marked so.

use std::collections::{HashMap, HashSet};

use super::summary::Summary;
use crate::evidence::{CommitId, Outcome, Result, ShippedPull};
use crate::repo::Repo;

/// What a receipt has to do with the traced change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It is the pull request's own run, or a release of that very commit.
    Own,
    /// The change is among those that it brings.
    Carries,
    /// It is a restore to before the change.
    RestoresAway,
}

impl Role {
    /// Returns the word for it in CSV and JSON.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Own => "own",
            Self::Carries => "carries",
            Self::RestoresAway => "restores_away",
        }
    }
}

/// A receipt's role, and how that is known.
#[derive(Clone, Copy)]
pub(super) struct Relation {
    pub(super) role: Role,
    /// True if the receipt does not say so itself.
    pub(super) inferred: bool,
}

enum Target {
    PullRequest(u64),
    Commit(CommitId),
}

/// What an environment holds of the change, after the receipts so far.
#[derive(Clone, Copy, Default)]
struct Presence {
    has_arrived: bool,
    /// Whether the environment's latest release is the change's own.
    is_latest: bool,
    /// Whether the history of the latest release's commit is known to hold the change.
    is_in_history: bool,
}

/// The search for one change. It must be shown every receipt of every environment, oldest first.
pub(super) struct Trace<'a> {
    repo: &'a Repo,
    target: Target,
    /// The commits that are known to hold the change.
    holders: HashSet<CommitId>,
    own_releases: HashSet<String>,
    own_trees: HashSet<String>,
    /// The digests of the releases after which the change was in their environment.
    present_after: HashSet<String>,
    /// By the environment's name in lower case.
    presence: HashMap<String, Presence>,
    /// The pull request's title, as the newest receipt has it.
    pub(super) title: Option<String>,
    /// Its author's login, or else the name on the commit that merged it.
    pub(super) author: Option<String>,
}

impl<'a> Trace<'a> {
    pub(super) fn of_pull_request(repo: &'a Repo, number: u64) -> Result<Self> {
        let mut trace = Self::new(repo, Target::PullRequest(number));
        for merge in repo.merges_of(number)? {
            trace.add_holder(&merge.id)?;
            // The author of a merge commit is whoever merged it. That of a squashed one wrote the pull request.
            if merge.subject.ends_with(')') {
                trace.author = Some(format!("{} (according to git)", merge.author));
            }
        }
        Ok(trace)
    }

    pub(super) fn of_commit(repo: &'a Repo, commit: &CommitId) -> Result<Self> {
        let mut trace = Self::new(repo, Target::Commit(commit.clone()));
        trace.add_holder(commit)?;
        Ok(trace)
    }

    fn new(repo: &'a Repo, target: Target) -> Self {
        Self {
            repo,
            target,
            holders: HashSet::new(),
            own_releases: HashSet::new(),
            own_trees: HashSet::new(),
            present_after: HashSet::new(),
            presence: HashMap::new(),
            title: None,
            author: None,
        }
    }

    /// Tells whether any commit is known to hold the change. Without one, only a receipt that lists it can be found.
    pub(super) fn knows_a_commit(&self) -> bool {
        !self.holders.is_empty()
    }

    /// Takes in the next receipt, and says what it has to do with the change.
    pub(super) fn follow(&mut self, receipt: &Summary) -> Result<Option<Relation>> {
        // A preview shows one pull request, so it says nothing of any other, and its teardown nothing of a commit.
        let is_left_out = match self.target {
            Target::PullRequest(number) => receipt.target().pull_request.is_some_and(|own| own != number),
            Target::Commit(_) => receipt.is_teardown(),
        };
        if is_left_out {
            return Ok(None);
        }
        let environment = receipt.target().to_string().to_lowercase();
        let before = self.presence.get(&environment).copied().unwrap_or_default();
        let relation = match receipt.restores() {
            Some(restored) => self.relation_of_restore(receipt, restored, before),
            None => self.relation_of_release(receipt, before),
        };
        let role = relation.map(|relation| relation.role);
        if role == Some(Role::Own) {
            self.learn_from_own(receipt)?;
        }
        if let Some(pull) = self.listed(receipt.shipment.iter().flat_map(|shipment| &shipment.pull_requests)) {
            self.title = Some(pull.title.clone());
            self.author = pull.author.clone().or(self.author.take());
            pull.merge_commit.iter().try_for_each(|commit| self.add_holder(commit))?;
        }
        if receipt.outcome == Outcome::Released {
            let stays = before.has_arrived && !self.is_displaced_by(receipt);
            let has_arrived = role.map_or(stays, |role| role != Role::RestoresAway);
            let returns_to_own = receipt.restores().is_some_and(|restored| self.own_releases.contains(restored));
            let is_latest = role == Some(Role::Own) || returns_to_own;
            let is_in_history = self.holders.contains(&receipt.commit);
            self.presence.insert(environment, Presence { has_arrived, is_latest, is_in_history });
            if has_arrived {
                self.present_after.insert(receipt.digest.clone());
            }
        }
        Ok(relation)
    }

    fn relation_of_release(&self, receipt: &Summary, before: Presence) -> Option<Relation> {
        let is_own = match &self.target {
            Target::PullRequest(number) => receipt.pull_request == Some(*number),
            Target::Commit(commit) => receipt.commit == *commit,
        };
        if is_own {
            return Some(Relation { role: Role::Own, inferred: false });
        }
        if self.listed(receipt.shipment.iter().flat_map(|shipment| &shipment.pull_requests)).is_some() {
            return Some(Relation { role: Role::Carries, inferred: false });
        }
        // Another pull request's release also brings what was merged before it, though it lists only itself.
        let may_bring_it = match receipt.pull_request {
            Some(_) => receipt.outcome == Outcome::Released,
            None => !self.is_decided_by(receipt),
        };
        let holds_it = self.holders.contains(&receipt.commit)
            || receipt.promotes().is_some_and(|release| self.own_releases.contains(release))
            || receipt.plan.as_ref().is_some_and(|plan| self.own_trees.contains(&plan.tree));
        (!before.has_arrived && may_bring_it && holds_it).then_some(Relation { role: Role::Carries, inferred: true })
    }

    fn relation_of_restore(&self, receipt: &Summary, restored: &str, before: Presence) -> Option<Relation> {
        let was_present_then = self.present_after.contains(restored);
        let is_listed_as_leaving =
            self.listed(receipt.shipment.iter().flat_map(|shipment| &shipment.restored_away)).is_some();
        let is_listed_as_returning =
            self.listed(receipt.shipment.iter().flat_map(|shipment| &shipment.pull_requests)).is_some();
        // A pull request that was released from its own branch, merged or not, need not be in a restore's lists.
        let is_own_replaced = before.is_latest && !self.own_releases.contains(restored);
        let (role, inferred) = if is_own_replaced && !was_present_then {
            (Role::RestoresAway, false)
        } else if self.own_releases.contains(restored) {
            return (!before.has_arrived).then_some(Relation { role: Role::Carries, inferred: false });
        } else if is_listed_as_leaving {
            (Role::RestoresAway, false)
        } else if is_listed_as_returning {
            (Role::Carries, false)
        } else if !before.has_arrived && was_present_then {
            (Role::Carries, true)
        } else if before.has_arrived && !was_present_then && (before.is_in_history || !self.is_decided_by(receipt)) {
            (Role::RestoresAway, true)
        } else {
            return None;
        };
        Some(Relation { role, inferred })
    }

    /// Tells whether another pull request's release, which lacks the change, takes the place of the change's own.
    fn is_displaced_by(&self, receipt: &Summary) -> bool {
        receipt.pull_request.is_some()
            && !self.holders.contains(&receipt.commit)
            && receipt.replaces(|digest| self.own_releases.contains(digest))
    }

    /// Tells whether the receipt would list the change if it had to do with it. Receipts list no single commits.
    fn is_decided_by(&self, receipt: &Summary) -> bool {
        matches!(self.target, Target::PullRequest(_)) && receipt.shipment.as_ref().is_some_and(|it| it.is_complete)
    }

    /// Finds the traced pull request, or the one whose merge made the traced commit.
    fn listed<'b>(&self, mut pulls: impl Iterator<Item = &'b ShippedPull>) -> Option<&'b ShippedPull> {
        pulls.find(|pull| match &self.target {
            Target::PullRequest(number) => pull.number == *number,
            Target::Commit(commit) => pull.merge_commit.as_ref() == Some(commit),
        })
    }

    /// Notes how the change can be recognised after its merge: by its head, or by its files if it is squashed or rebased.
    fn learn_from_own(&mut self, receipt: &Summary) -> Result<()> {
        if receipt.pull_request.is_some() {
            self.author = Some(receipt.author.clone());
        }
        if receipt.outcome != Outcome::Released {
            return Ok(());
        }
        self.own_releases.insert(receipt.digest.clone());
        self.add_holder(&receipt.commit)?;
        let (Some(plan), Some(_)) = (&receipt.plan, receipt.pull_request) else { return Ok(()) };
        self.own_trees.insert(plan.tree.clone());
        let Some(base) = CommitId::parse(&plan.merge_base) else { return Ok(()) };
        for copy in self.repo.descendants(&base)?.iter().filter(|commit| commit.tree == plan.tree) {
            self.add_holder(&copy.id)?;
        }
        Ok(())
    }

    fn add_holder(&mut self, commit: &CommitId) -> Result<()> {
        if self.holders.insert(commit.clone()) {
            self.holders.extend(self.repo.descendants(commit)?.into_iter().map(|found| found.id));
        }
        Ok(())
    }
}
