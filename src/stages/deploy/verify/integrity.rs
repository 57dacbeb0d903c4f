//! Integrity: the target's files hash to the approved ones.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Instant;

use bstr::ByteSlice;
use futures::{FutureExt, StreamExt, stream};

use super::Finding;
use super::http::Endpoint;
use super::probe::{Miss, Prober};
use crate::config::DeployAction;
use crate::stages::deploy::{Limit, Rollout, compare_current};

const FETCHES_AT_ONCE: usize = 16;
const MAX_NAMED: usize = 5;

/// A path, its SHA-256 and its size.
type File<'a> = (&'a Path, &'a str, u64);

/// The `directory` and `from` of each such step.
pub(super) fn directories(rollout: &Rollout) -> impl Iterator<Item = (&String, &String)> {
    rollout.target.deploy.iter().filter_map(|deploy| match &deploy.action {
        DeployAction::Directory { path, from, .. } => Some((path, from)),
        _ => None,
    })
}

pub(super) async fn check_directories(rollout: &Rollout, limit: &Limit) -> Result<Vec<String>, String> {
    let mut found = Vec::new();
    for (path, from) in directories(rollout).collect::<Vec<_>>() {
        let (path, approved) = (rollout.expand(path)?, rollout.approved(from)?);
        let faults = compare_current(Path::new(&path), approved, limit).await;
        let faults = faults.map_err(|error| format!("{path}/current cannot be read: {error}"))?;
        let finding = verdict(approved.files().count(), &faults).map_err(|what| format!("{path}/current {what}"));
        found.push(format!("{path}/current {}", finding?));
    }
    Ok(found)
}

pub(super) async fn check(prober: &Prober<'_>, limit: &Limit) -> Finding {
    let approved = prober.rollout.approved(prober.probe.from.as_deref().unwrap_or_default())?;
    let files: Vec<File> =
        approved.files().filter(|(name, ..)| !prober.probe.exclude.matches(name.as_os_str().as_bytes())).collect();
    if files.is_empty() {
        return Err("has no file to compare, since `exclude` leaves none".into());
    }
    match prober.endpoint() {
        Some(endpoint) => fetch_all(prober, endpoint, &files, limit).await,
        None => prober.retry(limit, 1, |listing| verdict(files.len(), &compare_listing(&files, listing))).await,
    }
}

/// Each round asks only for the files that have not matched yet.
async fn fetch_all(prober: &Prober<'_>, endpoint: &Endpoint, files: &[File<'_>], limit: &Limit) -> Finding {
    let limit = &limit.within(prober.probe.timeout_seconds);
    let mut pending: Vec<(File, Miss)> = files.iter().map(|file| (*file, Miss::Late)).collect();
    loop {
        let mut fetches = Vec::new();
        for ((name, sha256, bytes), before) in pending {
            let fetch = async move {
                let fetched =
                    if limit.is_over() { None } else { limit.bound(endpoint.compare(name, sha256, bytes)).await };
                fetched.unwrap_or(Err(before)).err().map(|miss| ((name, sha256, bytes), miss))
            };
            fetches.push(fetch.boxed());
        }
        let fetched: Vec<_> = stream::iter(fetches).buffer_unordered(FETCHES_AT_ONCE).collect().await;
        pending = fetched.into_iter().flatten().collect();
        if pending.is_empty() || !limit.pause_until(Instant::now() + prober.interval()).await {
            let mut faults: Vec<_> = pending.iter().map(|((name, ..), miss)| (*name, miss.to_string())).collect();
            faults.sort();
            return verdict(files.len(), &faults).map_err(|what| prober.gave_up(&what));
        }
    }
}

/// Reads what `sha256sum` writes. A name that is listed twice must match both times.
fn compare_listing<'a>(files: &[File<'a>], listing: &[u8]) -> Vec<(&'a Path, String)> {
    let mut listed = HashMap::<Vec<u8>, Vec<&[u8]>>::new();
    for line in listing.lines() {
        let unmarked = line.strip_prefix(b"\\");
        let Some((hash, [b' ', b' ' | b'*', name @ ..])) = unmarked.unwrap_or(line).split_at_checked(64) else {
            continue;
        };
        let name = name.strip_prefix(b"./").unwrap_or(name);
        listed.entry(if unmarked.is_some() { unescape(name) } else { name.to_vec() }).or_default().push(hash);
    }
    let fault = |(name, sha256, _): &File<'a>| match listed.get(name.as_os_str().as_bytes()) {
        None => Some((*name, "is not listed".into())),
        Some(hashes) if hashes.iter().all(|hash| hash.eq_ignore_ascii_case(sha256.as_bytes())) => None,
        Some(_) => Some((*name, "differs".into())),
    };
    files.iter().filter_map(fault).collect()
}

fn unescape(name: &[u8]) -> Vec<u8> {
    let parts: Vec<_> = name.split_str(r"\\").map(|part| part.replace(r"\n", "\n").replace(r"\r", "\r")).collect();
    parts.join(&b'\\')
}

fn verdict(total: usize, faults: &[(impl AsRef<Path>, String)]) -> Finding {
    if faults.is_empty() {
        return Ok(format!("has the approved files ({total} compared)"));
    }
    let named = faults.iter().take(MAX_NAMED).map(|(name, what)| format!("{:?} {what}", name.as_ref()));
    let more = (faults.len() > MAX_NAMED).then(|| format!("and {} more", faults.len() - MAX_NAMED));
    Err(format!("does not have the approved files: {}", named.chain(more).collect::<Vec<_>>().join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_is_read_as_sha256sum_writes_it() {
        let (good, bad) = ("a".repeat(64), "b".repeat(64));
        let names = ["a b", "binary", "line\nbreak\\n", "twice", "absent"];
        let files = names.map(|name| (Path::new(name), good.as_str(), 0));
        let listing = format!(
            "noise\n{good}  ./a b\r\n{good} *binary\n\\{good}  line\\nbreak\\\\n\n\
             {bad}  twice\n{good}  twice\n{bad}  extra\n"
        );
        let faults = compare_listing(&files, listing.as_bytes());
        assert_eq!(faults, [(Path::new("twice"), "differs".into()), (Path::new("absent"), "is not listed".into())]);
    }
}
