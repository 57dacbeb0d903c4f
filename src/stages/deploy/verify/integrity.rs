//! Integrity: the target's files hash to the approved ones.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use hex::FromHex;

use super::current::{self, FolderComparison};
use super::http::Endpoint;
use super::judgement::{GaveUp, Judgement, Miss};
use super::pace::Pace;
use super::patience::{self, Patience};
use super::probe::Prober;
use crate::config::{DeployAction, Probe, ProbeTarget};
use crate::stages::deploy::tree::{HashedFile, Sha256, Tree};
use crate::stages::deploy::{Limit, Rollout};

const MAX_NAMED: usize = 5;
/// The time beyond its timeout for which a URL probe may go on fetching, as long as files keep matching.
const FETCHING_SECONDS: u64 = 900;

/// Returns the longest time that [`check`] can take.
pub(super) fn most_seconds(probe: &Probe) -> u64 {
    match probe.target {
        ProbeTarget::Url(_) => patience::most_seconds(probe) + FETCHING_SECONDS,
        ProbeTarget::Step(_) => patience::most_seconds(probe),
    }
}

/// Returns the target path and the `from` folder of each `directory` step.
pub(super) fn directories(rollout: &Rollout) -> impl Iterator<Item = (&String, &String)> {
    rollout.target.deploy.iter().filter_map(|deploy| match &deploy.action {
        DeployAction::Directory { path, from, .. } => Some((path, from)),
        _ => None,
    })
}

/// Compares what each `directory` step made live with the approved files. This needs no probe.
pub(super) async fn check_directories(rollout: &Rollout, limit: &Limit) -> Result<Vec<String>, String> {
    let mut found = Vec::new();
    for (path, from) in directories(rollout).collect::<Vec<_>>() {
        let path = rollout.expand(path)?;
        let approved = rollout.approved(from)?;
        let compared = current::compare(Path::new(&path), approved, None, limit).await;
        let compared = compared.map_err(|error| format!("{path}/current cannot be read: {error}"))?;
        found.push(directory_verdict(&path, approved, &compared)?);
    }
    Ok(found)
}

/// Says whether `PATH/current` is the approved folder, and names what has been added to it.
pub(super) fn directory_verdict(path: &str, approved: &Tree, compared: &FolderComparison) -> Result<String, String> {
    let words = verdict(approved.files().count(), &compared.faults).map_err(|what| format!("{path}/current {what}"))?;
    if compared.additions.is_empty() {
        return Ok(format!("{path}/current {words}"));
    }
    let names = compared.additions.iter().map(|name| format!("{name:?}"));
    Ok(format!("{path}/current {words}, and also {}", first_few(names)))
}

/// Compares the files that a probe fetches or lists with the approved ones.
pub(super) async fn check(prober: &Prober<'_>, approved: &Tree, limit: &Limit) -> Result<String, GaveUp> {
    let files: Vec<HashedFile> =
        approved.files().filter(|file| !prober.probe.exclude.matches(file.path.as_os_str().as_bytes())).collect();
    if files.is_empty() {
        let words = "has no file to compare, since `exclude` leaves none".into();
        return Err(GaveUp { words, misses: Vec::new(), has_matches: false });
    }
    match prober.endpoint() {
        Some(endpoint) => fetch_all(prober, endpoint, approved, &files, limit).await,
        None => prober.retry(limit, 1, |listing| verdict(files.len(), &compare_listing(&files, listing))).await,
    }
}

/// Fetches the files in rounds. Each round asks only for those that have not matched yet.
///
/// The probe's timeout starts anew with every file that matches, so that it need not grow with the site.
async fn fetch_all(
    prober: &Prober<'_>,
    endpoint: &Endpoint,
    approved: &Tree,
    files: &[HashedFile<'_>],
    limit: &Limit,
) -> Result<String, GaveUp> {
    let limit = &limit.within(most_seconds(prober.probe));
    let patience = &Patience::new(prober.probe, limit);
    let mut pace = Pace::new();
    let mut pending: Vec<(HashedFile, Miss)> = files.iter().map(|file| (*file, Miss::Late)).collect();
    loop {
        let mut waiting = std::mem::take(&mut pending).into_iter();
        let mut under_way = FuturesUnordered::new();
        loop {
            for (file, before) in waiting.by_ref().take(pace.at_once().saturating_sub(under_way.len())) {
                let fetch = async move {
                    if !patience.wait_for_turn().await {
                        return (file, before, None);
                    }
                    // A large file may take longer than the timeout. The client ends a download that has gone silent.
                    (file, before, limit.bound(endpoint.compare(approved, file)).await)
                };
                under_way.push(fetch.boxed());
            }
            match under_way.next().await {
                Some((_, _, Some(Ok(())))) => {
                    patience.renew();
                    pace.note(None, under_way.len());
                }
                Some((file, _, Some(Err(miss)))) => {
                    patience.heed(&miss);
                    pace.note(Some(&miss), under_way.len());
                    pending.push((file, miss));
                }
                Some((file, before, None)) => pending.push((file, before)),
                None => break,
            }
        }
        if pending.is_empty() || !patience.wait_to_retry().await {
            return conclude(prober, files.len(), pending);
        }
    }
}

/// Passes if no file is pending, and otherwise names those that are.
fn conclude(prober: &Prober<'_>, total: usize, mut pending: Vec<(HashedFile<'_>, Miss)>) -> Result<String, GaveUp> {
    // The files that did get an answer come first, because they show the cause.
    pending.sort_by_key(|(file, miss)| {
        (!matches!(miss, Miss::Content(_) | Miss::Missing(_)), matches!(miss, Miss::Late), file.path)
    });
    let faults: Vec<_> = pending.iter().map(|(file, miss)| (file.path, miss.to_string())).collect();
    verdict(total, &faults).map_err(|what| GaveUp {
        has_matches: pending.len() < total,
        misses: pending.into_iter().map(|(file, miss)| (Some(file.path.to_owned()), miss)).collect(),
        ..prober.gave_up(&what, Miss::Late)
    })
}

/// Returns the files that a listing by `sha256sum` lacks or gives another hash.
///
/// A name that is listed twice must match both times.
fn compare_listing<'a>(files: &[HashedFile<'a>], listing: &[u8]) -> Vec<(&'a Path, String)> {
    let mut listed = HashMap::<Vec<u8>, Vec<&[u8]>>::new();
    for line in listing.lines() {
        let unmarked = line.strip_prefix(b"\\");
        let Some((hash, [b' ', b' ' | b'*', name @ ..])) = unmarked.unwrap_or(line).split_at_checked(64) else {
            continue;
        };
        let name = name.strip_prefix(b"./").unwrap_or(name);
        listed.entry(if unmarked.is_some() { unescape(name) } else { name.to_vec() }).or_default().push(hash);
    }
    let fault = |file: &HashedFile<'a>| match listed.get(file.path.as_os_str().as_bytes()) {
        None => Some((file.path, "is not listed".into())),
        Some(hashes) if hashes.iter().all(|hash| Sha256::from_hex(hash).as_ref() == Ok(file.sha256)) => None,
        Some(_) => Some((file.path, "differs".into())),
    };
    files.iter().filter_map(fault).collect()
}

/// Undoes the escapes that `sha256sum` writes for a backslash or a line break in a name.
fn unescape(name: &[u8]) -> Vec<u8> {
    let parts: Vec<_> = name.split_str(r"\\").map(|part| part.replace(r"\n", "\n").replace(r"\r", "\r")).collect();
    parts.join(&b'\\')
}

/// Passes if no file has a fault, and otherwise names the first few.
pub(super) fn verdict(total: usize, faults: &[(impl AsRef<Path>, String)]) -> Judgement {
    if faults.is_empty() {
        return Ok(format!("has the approved files ({total} compared)"));
    }
    let named = faults.iter().map(|(name, what)| format!("{:?} {what}", name.as_ref()));
    Err(format!("does not have the approved files: {}", first_few(named)))
}

/// Lists the first few items, and counts the rest.
fn first_few(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = (items.len() > MAX_NAMED).then(|| format!("and {} more", items.len() - MAX_NAMED));
    items.take(MAX_NAMED).chain(more).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_is_read_as_sha256sum_writes_it() {
        let (good, bad) = ("a".repeat(64), "b".repeat(64));
        let names = ["a b", "binary", "line\nbreak\\n", "twice", "absent"];
        let files = names.map(|name| HashedFile { path: Path::new(name), sha256: &[0xaa; 32], bytes: 0 });
        let listing = format!(
            "noise\n{good}  ./a b\r\n{good} *binary\n\\{good}  line\\nbreak\\\\n\n\
             {bad}  twice\n{good}  twice\n{bad}  extra\n"
        );
        let faults = compare_listing(&files, listing.as_bytes());
        assert_eq!(faults, [(Path::new("twice"), "differs".into()), (Path::new("absent"), "is not listed".into())]);
    }
}
