//! Checking that the branch's history only ever appended.
//!
//! If it did, each commit's `entries` folder holds the first so many of today's entries, and no fewer than any parent's.
//! Git's id for each such folder can be worked out here, so a commit costs one small read and no diff, and unrelated
//! commits and merges need no special case.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use bstr::ByteSlice;

use super::{Fault, Problem};
use crate::evidence::{Result, short};
use crate::ledger::layout::{self, DIGESTS, ENTRIES, ENVIRONMENTS, HEAD, PULLS, TREES, TRIALS};
use crate::ledger::objects::{self, Object};
use crate::ledger::snapshot::Snapshot;

struct Commit<'a> {
    id: &'a str,
    /// Separated by spaces.
    parents: &'a str,
    tree: &'a str,
}

/// What one commit has of the ledger.
#[derive(Clone, Copy)]
struct Held {
    /// None if its entries are not the first so many of today's.
    length: Option<u64>,
    /// A fingerprint of the head, the states and the indexes.
    derived: u64,
}

/// `entries` are the git ids of today's entries.
pub(super) fn check(snapshot: &Snapshot, entries: &[String]) -> Result<Vec<Problem>> {
    let list = ["rev-list", "--topo-order", "--reverse", "--parents", "--format=%T", &snapshot.commit, "--"];
    let listed = snapshot.repo.git().args(list).text()?;
    let commits: Vec<Commit> = listed.split("commit ").skip(1).filter_map(Commit::parse).collect();
    let held = read_folders(snapshot, &commits, entries)?;

    let mut problems = Vec::from_iter(shallow(snapshot, &commits)?);
    let mut before_ledger = String::new();
    for commit in &commits {
        let Some(Held { length: Some(length), derived }) = held.get(commit.id).copied() else {
            problems.push(other_entries(snapshot, commit.id)?);
            return Ok(problems);
        };
        for (parent, had) in commit.parents.split(' ').filter_map(|parent| Some((parent, held.get(parent)?))) {
            let (name, had_length) = (short(commit.id), had.length.unwrap_or_default());
            if had_length > length {
                problems.push(Problem::at(length + 1, Fault::History, &format!("was removed by commit {name}")));
                return Ok(problems);
            }
            if had_length == length && length > 0 && had.derived != derived && !problems.iter().any(is_of_history) {
                let what = format!("commit {name} changes the ledger's head, state or indexes without adding an entry");
                problems.push(Problem::new(Fault::History, &what));
            }
            if had_length == 0 && length > 0 {
                before_ledger.extend([parent, "\n"]);
            }
        }
    }
    if !before_ledger.is_empty() {
        // A folder that a partial clone lacks looks like one that was never there, but makes this walk fail.
        let walk = snapshot.repo.git().args(["rev-list", "--quiet", "--stdin", "--", &snapshot.folder.join(ENTRIES)]);
        if let Err(failure) = walk.env("GIT_NO_LAZY_FETCH", "1").input(before_ledger).run() {
            let what = format!("this clone lacks folders of earlier commits; clone without a filter ({failure})");
            problems.push(Problem::new(Fault::Shallow, &what));
        }
    }
    Ok(problems)
}

fn is_of_history(problem: &Problem) -> bool {
    problem.fault == Fault::History
}

impl<'a> Commit<'a> {
    /// Reads `id parent…\ntree`.
    fn parse(record: &'a str) -> Option<Self> {
        let (ids, tree) = record.trim_end().split_once('\n')?;
        let (id, parents) = ids.split_once(' ').unwrap_or((ids, ""));
        Some(Self { id, parents, tree })
    }
}

fn read_folders<'a>(snapshot: &Snapshot, commits: &[Commit<'a>], entries: &[String]) -> Result<HashMap<&'a str, Held>> {
    let (lengths, hasher) = (folder_ids(entries), RandomState::new());
    let mut held = HashMap::with_capacity(commits.len());
    let names = commits.iter().map(|commit| format!("{}:{}", commit.tree, snapshot.folder.path()));
    objects::read(&snapshot.repo, names, |index, object| {
        let mut found = Held { length: Some(0), derived: 0 };
        let mut rest = if let Object::Tree(bytes) = object { bytes } else { &[] };
        // Each item of a git tree is `mode name\0` and a binary id.
        while let Some((about, after)) = rest.split_once_str("\0") {
            let Some((id, after)) = after.split_at_checked(snapshot.commit.len() / 2) else { break };
            match about.split_once_str(" ").and_then(|(_, name)| name.to_str().ok()) {
                Some(ENTRIES) => found.length = lengths.get(id).copied(),
                Some(HEAD | ENVIRONMENTS | DIGESTS | TREES | TRIALS | PULLS) => {
                    found.derived = hasher.hash_one((found.derived, about, id))
                }
                _ => {}
            }
            rest = after;
        }
        held.insert(commits[index].id, found);
    })?;
    Ok(held)
}

/// By the binary id that the `entries` folder has when it holds only the first so many: how many.
fn folder_ids(entries: &[String]) -> HashMap<Box<[u8]>, u64> {
    #[derive(Default)]
    struct OpenFolder {
        path: String,
        listing: Vec<u8>,
        /// Where the last item begins, which is the only one that can still change.
        last_item: usize,
    }
    let mut open: [OpenFolder; 4] = Default::default();
    let mut lengths = HashMap::with_capacity(entries.len());
    for (sequence, entry_id) in (1..).zip(entries) {
        let path = layout::entry(sequence);
        let (mut item, mut mode, mut id) = (path.as_str(), "100644 ", hex::decode(entry_id).unwrap_or_default());
        let mut item_is_new = true;
        for folder in &mut open {
            let (parent, name) = item.rsplit_once('/').unwrap_or_default();
            let folder_is_new = folder.path != parent;
            if folder_is_new {
                *folder = OpenFolder { path: parent.into(), ..OpenFolder::default() };
            } else if item_is_new {
                folder.last_item = folder.listing.len();
            }
            folder.listing.truncate(folder.last_item);
            folder.listing.extend([mode.as_bytes(), name.as_bytes(), b"\0", &id].concat());
            id = objects::id_of("tree", &folder.listing, entry_id).as_ref().to_vec();
            (item, mode, item_is_new) = (parent, "40000 ", folder_is_new);
        }
        lengths.insert(id.into(), sequence);
    }
    lengths
}

/// Names the first entry that `commit` has otherwise than today.
fn other_entries(snapshot: &Snapshot, commit: &str) -> Result<Problem> {
    let folder = snapshot.folder.join("");
    let diff = snapshot.repo.git().args(["diff-tree", "-r", "-z", "--name-status", "--no-renames"]);
    let changes = diff.args([commit, &snapshot.commit, "--", &snapshot.folder.join(ENTRIES)]).text()?;
    let fields: Vec<&str> = changes.split('\0').collect();
    let changes =
        fields.chunks_exact(2).map(|change| (change[0], change[1].strip_prefix(&folder).unwrap_or(change[1])));
    // Entries that came later are additions, so they are to blame only if nothing else is.
    let first = changes.min_by_key(|(status, _)| *status == "A");
    let commit = short(commit);
    Ok(match first.map(|(status, path)| (status, path, layout::sequence_at(path))) {
        Some(("A", _, Some(sequence))) => {
            Problem::at(sequence, Fault::History, &format!("is missing or out of place in commit {commit}"))
        }
        Some((_, _, Some(sequence))) => {
            Problem::at(sequence, Fault::History, &format!("is not what it was in commit {commit}"))
        }
        Some((_, path, None)) => {
            Problem::new(Fault::History, &format!("commit {commit} has a stray file, {folder}{path}"))
        }
        None => Problem::new(Fault::History, &format!("commit {commit} has a gap or a stray file among the entries")),
    })
}

/// A commit that is listed with no parents, though it names some, is where a shallow clone ends.
fn shallow(snapshot: &Snapshot, commits: &[Commit]) -> Result<Option<Problem>> {
    let roots = commits.iter().filter(|commit| commit.parents.is_empty()).map(|commit| commit.id);
    let mut is_cut = false;
    objects::read(&snapshot.repo, roots, |_, object| {
        let names_parent = |bytes: &[u8]| bytes.lines().nth(1).is_some_and(|line| line.starts_with(b"parent "));
        is_cut |= !matches!(object, Object::Other(bytes) if !names_parent(bytes));
    })?;
    let what = "this clone is shallow, so the ledger's history cannot be checked; run `git fetch --unshallow`";
    Ok(is_cut.then(|| Problem::new(Fault::Shallow, what)))
}
