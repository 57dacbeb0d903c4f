//! The ledger's rules: what one entry does to the derived files. Appending and verifying both come through here.
//!
//! Stored ledgers are checked against this function, so what it derives from an entry is part of that entry's format.

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;

use super::component::{ComponentState, DeployEnd, Part, Trial};
use super::entry::{EntryFields, FIRST_FORMAT, Kind};
use super::state::{
    Amendable, DigestIndex, DigestRecord, EnvironmentState, Head, Lock, Recent, Run, TreeRecord, run_key,
};
use super::{drift, layout, preview};
use crate::evidence::{Capture, Deployed, EntryRef, Outcome, is_git_id, is_sha256};

const RECENT_RECEIPTS: usize = 10;
/// A run lives for 35 days at most, and can be run again for 30. The rest is for clocks that disagree.
const RUN_MEMORY: SignedDuration = SignedDuration::from_hours(24 * 66);
const MAX_RUNS: usize = 500;

/// The files that an entry may change. After an error they are not to be used.
pub(super) struct DerivedFiles<'a> {
    /// Its `environments` are left to the caller: each is the overview of a state.
    pub(super) head: &'a mut Head,
    pub(super) environment_key: &'a str,
    pub(super) state: &'a mut EnvironmentState,
    pub(super) index: &'a mut DigestIndex,
}

/// What an entry that is part of a deploy adds to the indexes, by their paths.
#[derive(Default)]
pub(super) struct Indexed {
    /// For an entry of format 1: the record that it offers for its git tree.
    pub(super) tree: Option<(String, TreeRecord)>,
    pub(super) trials: Vec<(String, Trial)>,
    /// For a pull request's `released` receipt, except in format 1: the entry itself.
    pub(super) pull: Option<(String, EntryRef)>,
    /// For a tag's `released` receipt: the entry itself.
    pub(super) tag: Option<(String, EntryRef)>,
}

/// Applies one entry. Returns None if it changes no environment's state.
pub(super) fn fold(derived: DerivedFiles, entry: &EntryFields, this: &EntryRef) -> Result<Option<Indexed>, String> {
    let DerivedFiles { head, environment_key, state, index } = derived;
    let body = &entry.body;
    let last_hash = head.last.as_ref().map(|last| &last.hash);
    require(entry.sequence == head.length() + 1 && entry.previous.as_ref() == last_hash, "it is not the next entry")?;
    require(entry.format >= head.format, "its format is older than that of an earlier entry")?;
    head.format = entry.format;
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
    preview::check_outcome(state, entry)?;
    let replaced = record.receipt.clone();

    let mut trials = Vec::new();
    let tree = match (entry.kind, &body.started) {
        (Kind::Watch, _) => {
            drift::observe(state, entry, this)?;
            head.last = Some(this.clone());
            return Ok(Some(Indexed::default()));
        }
        (Kind::Started, _) => Some(start(state, record, entry, this)?),
        (_, Some(started)) => Some(end(environment_key, state, record, entry, started, this, &mut trials)?),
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
    if preview::is_gone(state, entry, replaced.as_ref()) {
        *state = EnvironmentState::default();
        return Ok(Some(Indexed::default()));
    }
    state.sequence = this.sequence;
    if state.preview.is_some() {
        head.with_previews.insert(layout::environment_key(&body.environment));
        // Nothing is promoted from a preview and no other pull request replaces it, so its state answers alone.
        return Ok(Some(Indexed::default()));
    }
    let tree_record = TreeRecord { started, receipt: record.receipt.clone() };
    let is_release =
        entry.format != FIRST_FORMAT && entry.kind != Kind::Started && body.outcome == Some(Outcome::Released);
    let released_pull = body.pull_request.filter(|_| is_release);
    Ok(Some(Indexed {
        pull: released_pull.map(|number| (layout::pull_index(environment_key, number), this.clone())),
        tag: body.tag.as_ref().filter(|_| is_release).map(|tag| (layout::tag_index(tag), this.clone())),
        tree: (entry.format == FIRST_FORMAT).then(|| (layout::tree_index(environment_key, &tree), tree_record)),
        trials: trials.into_iter().map(|(key, trial)| (layout::trial_index(environment_key, &key), trial)).collect(),
    }))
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
        return Err(format!("entry {} has already used this plan's approval", earlier.sequence));
    }
    if let Some(lock) = &state.lock {
        return Err(format!("entry {} still holds the environment's lock", lock.started.sequence));
    }

    preview::start(state, entry, this)?;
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
    start_components(state, components, entry, this);
    if !body.subject().is_teardown() {
        remember_run(state, entry);
    }
    Ok(tree.clone())
}

/// Makes unknown every component that the deploy can touch: its own, those that share a step with them, and removed ones.
fn start_components(
    state: &mut EnvironmentState,
    own: &BTreeMap<String, String>,
    entry: &EntryFields,
    this: &EntryRef,
) {
    let effect = entry.body.effect.as_ref();
    let others = effect.iter().flat_map(|effect| effect.versions.keys().chain(&effect.removed));
    let touched: BTreeSet<&String> =
        own.keys().chain(others.filter(|name| state.components.contains_key(*name))).collect();
    for name in touched {
        let before = state.components.remove(name);
        let version = effect.and_then(|effect| effect.versions.get(name)).cloned();
        let part = match (own.contains_key(name), version) {
            (true, Some(version)) if before.is_none() => Some(Part::First(version)),
            (true, version) => version.map(Part::Released),
            (false, version) => Some(version.map_or(Part::Removed, Part::Shared)),
        };
        let content = own.get(name).cloned().unwrap_or_default();
        let component =
            ComponentState::starting(before, this.sequence, content, part, entry.body.pull_request, entry.time);
        state.components.insert(name.clone(), component);
    }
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
    trials: &mut Vec<(String, Trial)>,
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
    let end = if released {
        let release = Deployed {
            content: String::new(),
            commit: body.commit.clone(),
            digest: body.digest.clone(),
            run_id: body.run_id,
            pull_request: body.pull_request,
            tag: body.tag.clone(),
            approver: body.approver().unwrap_or_default(),
            at: ended_at,
            started: None,
            version: None,
        };
        let is_restore = body.effect.as_ref().is_some_and(|effect| effect.is_restore);
        DeployEnd::Released { receipt: this.clone(), release: Box::new(release), is_restore }
    } else if outcome == Outcome::RolledBack {
        DeployEnd::RolledBack
    } else if body.left_target_alone() {
        DeployEnd::Untouched
    } else {
        DeployEnd::Unknown
    };
    // An amendment can come after later deploys, and then settles only what none of them has touched.
    let is_latest = state.components.values().all(|component| component.last_deploy.started <= started.sequence);
    for (name, component) in std::mem::take(&mut state.components) {
        let is_ours = component.last_deploy.started == started.sequence;
        let settled = if is_ours { component.settled(&name, &end, entry.time, trials) } else { Some(component) };
        state.components.extend(settled.map(|component| (name, component)));
    }
    if is_latest {
        note_captures(state, body.lasting_captures(), this);
    }
    if let Some(effect) = &body.effect
        && released
        && is_latest
    {
        state.restored_away = effect.restored_away.clone();
    }
    Ok(deploy.tree)
}

/// Gives the components of other releases what a shared step or a rollback has captured for them, such as a new address.
fn note_captures(state: &mut EnvironmentState, captures: &[Capture], this: &EntryRef) {
    for (name, component) in &mut state.components {
        let Some(verified) = component.verified.as_mut().filter(|verified| verified.receipt != *this) else { continue };
        for capture in captures.iter().filter(|capture| capture.components.contains(name)) {
            verified.recaptured.extend(capture.values.clone());
        }
    }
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
