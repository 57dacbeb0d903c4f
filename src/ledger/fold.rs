//! The ledger's rules: what one entry does to the derived files. Appending and verifying both come through here.
//!
//! Stored ledgers are checked against this function, so what it derives is part of format 1.

use jiff::SignedDuration;

use super::entry::{EntryFields, Kind};
use super::layout;
use super::state::{
    Amendable, Attempt, ComponentState, DigestIndex, DigestRecord, EnvironmentState, Head, Lock, Recent, Run,
    TreeRecord, Verified, run_key,
};
use crate::evidence::is_git_id;
use crate::evidence::is_sha256;
use crate::evidence::{Deployed, EntryRef, Outcome};

const RECENT_RECEIPTS: usize = 10;
/// A run lives for 35 days at most, and can be run again for 30. The rest is for clocks that disagree.
const RUN_MEMORY: SignedDuration = SignedDuration::from_hours(24 * 66);
const MAX_RUNS: usize = 500;

/// The files that an entry may change. After an error they are not to be used.
pub(super) struct Derived<'a> {
    /// Its `environments` are left to the caller: each is the overview of a state.
    pub(super) head: &'a mut Head,
    pub(super) environment_key: &'a str,
    pub(super) state: &'a mut EnvironmentState,
    pub(super) index: &'a mut DigestIndex,
}

/// For an entry that is part of a deploy, returns the path of its tree's index and the record that it offers for it.
pub(super) fn fold(
    derived: Derived,
    entry: &EntryFields,
    this: &EntryRef,
) -> Result<Option<(String, TreeRecord)>, String> {
    let Derived { head, environment_key, state, index } = derived;
    let body = &entry.body;
    let last_hash = head.last.as_ref().map(|last| &last.hash);
    require(entry.sequence == head.length() + 1 && entry.previous.as_ref() == last_hash, "it is not the next entry")?;
    let deploys = entry.kind != Kind::Receipt || body.started.is_some();
    // A plan job that crashed leaves no digest.
    require(is_sha256(&body.digest) || (body.digest.is_empty() && !deploys), "its digest is not 64 hex digits")?;

    let position = index.releases.iter().position(|record| record.digest == body.digest).unwrap_or_else(|| {
        index.releases.reserve_exact(1);
        index.releases.push(DigestRecord {
            digest: body.digest.clone(),
            entries: Vec::new(),
            started: None,
            receipt: None,
            amendable: None,
        });
        index.releases.len() - 1
    });
    let record = &mut index.releases[position];
    record.entries.push(this.sequence);

    let tree = match (entry.kind, &body.started) {
        (Kind::Started, _) => Some(start(state, record, entry, this)?),
        (_, Some(started)) => Some(end(environment_key, state, record, entry, started, this)?),
        (Kind::Amendment, None) => return Err("it amends no deploy".into()),
        (Kind::Receipt, None) => {
            let claims_deploy = matches!(body.outcome, Some(Outcome::Released | Outcome::RolledBack | Outcome::Failed));
            require(!claims_deploy, "its outcome is that of a deploy, but it names no `started` entry")?;
            if record.started.is_none() {
                record.receipt = Some(this.clone());
            }
            None
        }
    };
    if entry.kind != Kind::Started {
        head.recent.truncate(RECENT_RECEIPTS - 1);
        head.recent.insert(0, recent(entry)?);
    }
    head.last = Some(this.clone());

    let (Some(tree), Some(started)) = (tree, record.started.clone()) else { return Ok(None) };
    state.sequence = this.sequence;
    Ok(Some((layout::tree_index(environment_key, &tree), TreeRecord { started, receipt: record.receipt.clone() })))
}

/// Spends the grant and takes the lock. Returns the git tree.
fn start(
    state: &mut EnvironmentState,
    record: &mut DigestRecord,
    entry: &EntryFields,
    this: &EntryRef,
) -> Result<String, String> {
    let body = &entry.body;
    let (Some(tree), Some(components), Some(holder), Some(approver)) =
        (&body.tree, &body.components, &body.holder, body.approver())
    else {
        return Err("it lacks its tree, components, holder or grant".into());
    };
    require(is_git_id(tree), "its tree is not a git object id")?;
    if let Some(earlier) = &record.started {
        return Err(format!("entry {} has already spent this digest's grant", earlier.sequence));
    }
    if let Some(lock) = &state.lock {
        return Err(format!("entry {} still holds the environment's lock", lock.started.sequence));
    }

    (record.started, record.receipt) = (Some(this.clone()), None);
    state.environment = body.environment.to_string();
    state.lock = Some(Lock {
        started: this.clone(),
        since: entry.time,
        digest: body.digest.clone(),
        tree: tree.clone(),
        subject: body.subject(),
        holder: holder.clone(),
        approver,
    });
    for (name, content) in components {
        let before = state.components.remove(name);
        let known_before = before.as_ref().is_some_and(|before| before.known);
        let last_deploy = Attempt { started: this.sequence, content: content.clone(), known_before };
        let verified = before.and_then(|before| before.verified);
        state.components.insert(name.clone(), ComponentState { known: false, verified, last_deploy });
    }
    remember_run(state, entry);
    Ok(tree.clone())
}

fn remember_run(state: &mut EnvironmentState, entry: &EntryFields) {
    state.runs.retain(|_, run| entry.time.duration_since(run.at) <= RUN_MEMORY);
    let this = Run { run_id: entry.body.run_id, at: entry.time };
    let newest = state.runs.entry(run_key(entry.body.pull_request)).or_insert(this.clone());
    if newest.run_id <= this.run_id {
        *newest = this;
    }
    if state.runs.len() > MAX_RUNS {
        let oldest = state.runs.iter().min_by_key(|(_, run)| run.run_id).map(|(key, _)| key.clone());
        let dropped = oldest.and_then(|key| state.runs.remove(&key));
        state.forgotten_run = state.forgotten_run.max(dropped.map(|run| run.run_id));
    }
}

/// Ends a deploy, by its receipt or an amendment. Returns the git tree.
fn end(
    environment_key: &str,
    state: &mut EnvironmentState,
    record: &mut DigestRecord,
    entry: &EntryFields,
    started: &EntryRef,
    this: &EntryRef,
) -> Result<String, String> {
    let body = &entry.body;
    let (Some(outcome), Some(ended_at)) = (body.outcome, body.ended_at) else {
        return Err("it lacks its outcome or the time at which it ended".into());
    };
    require(record.started.as_ref() == Some(started), "the `started` entry that it names is not its digest's")?;
    let deploy = if entry.kind == Kind::Amendment {
        let open = record.amendable.take().filter(|deploy| deploy.environment_key == environment_key);
        open.ok_or("the receipt that it amends is not an `interrupted` one from another job")?
    } else {
        let lock = state.lock.take_if(|lock| lock.started == *started);
        let lock = lock.ok_or("the deploy that it ends does not hold the environment's lock")?;
        let deploy =
            Amendable { environment_key: environment_key.into(), commit: lock.subject.commit, tree: lock.tree };
        record.amendable = body.only_frees_lock().then(|| deploy.clone());
        deploy
    };
    let released = outcome == Outcome::Released;
    require(!released || body.commit == deploy.commit, "it releases another commit than the one that was started")?;

    record.receipt = Some(this.clone());
    let as_before = outcome == Outcome::RolledBack || body.left_target_alone();
    let approver = body.approver().unwrap_or_default();
    for component in state.components.values_mut().filter(|state| state.last_deploy.started == started.sequence) {
        component.known = released || (as_before && component.last_deploy.known_before);
        if released {
            let release = Deployed {
                content: component.last_deploy.content.clone(),
                commit: body.commit.clone(),
                digest: body.digest.clone(),
                run_id: body.run_id,
                pull_request: body.pull_request,
                approver: approver.clone(),
                at: ended_at,
            };
            component.verified = Some(Verified { receipt: this.clone(), release });
        }
    }
    Ok(deploy.tree)
}

fn recent(entry: &EntryFields) -> Result<Recent, String> {
    Ok(Recent {
        sequence: entry.sequence,
        kind: entry.kind,
        time: entry.time,
        environment: entry.body.environment.to_string(),
        outcome: entry.body.outcome.ok_or("it lacks its outcome")?,
        commit: entry.body.commit.clone(),
        pull_request: entry.body.pull_request,
        approver: entry.body.approver(),
    })
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
