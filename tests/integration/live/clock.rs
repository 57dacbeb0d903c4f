//! Moves a ledger in time, so that a test neither waits for the clock nor sets it.

use evals::story::{Commit, LEDGER_BRANCH, World};
use jiff::{SignedDuration, Timestamp};
use regex::{Captures, Regex};

/// Rewrites an unsigned ledger as runners would have written it if their clocks had been `minutes` ahead.
pub(super) fn shift_ledger(world: &World, minutes: i64) {
    let time = Regex::new(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+Z").unwrap();
    let shift = |found: &Captures<'_>| {
        (found[0].parse::<Timestamp>().unwrap() + SignedDuration::from_mins(minutes)).to_string()
    };
    // Entries come first and in order, because later entries and the other files quote their hashes.
    let (entries, others): (Vec<_>, Vec<_>) =
        world.ledger_files().into_iter().partition(|(path, _)| path.contains("/entries/"));
    let mut new_hashes: Vec<(String, String)> = Vec::new();
    let mut commit = Commit::new();
    for (path, bytes) in entries.into_iter().chain(others) {
        let mut text = time.replace_all(str::from_utf8(&bytes).unwrap(), shift).into_owned();
        for (old, new) in &new_hashes {
            text = text.replace(old, new);
        }
        new_hashes.push((evals::sha256(&bytes), evals::sha256(&text)));
        commit = commit.file(path, text);
    }
    let mut github = world.github();
    let tip = github.commit_onto(None, commit).unwrap();
    github.set_branch(LEDGER_BRANCH, &tip).unwrap();
}
