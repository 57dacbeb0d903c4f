//! Integrity: the target's files hash to the approved ones.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Instant;

use bstr::ByteSlice;
use futures::{FutureExt, StreamExt, stream};

use super::http::Endpoint;
use super::judgement::{Judgement, Miss};
use super::probe::Prober;
use crate::config::DeployAction;
use crate::stages::deploy::tree::HashedFile;
use crate::stages::deploy::{Limit, Rollout, compare_current};

const FETCHES_AT_ONCE: usize = 16;
const MAX_NAMED: usize = 5;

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
        let faults = compare_current(Path::new(&path), approved, limit).await;
        let faults = faults.map_err(|error| format!("{path}/current cannot be read: {error}"))?;
        let judgement = verdict(approved.files().count(), &faults).map_err(|what| format!("{path}/current {what}"));
        found.push(format!("{path}/current {}", judgement?));
    }
    Ok(found)
}

/// Compares the files that a probe fetches or lists with the approved ones.
pub(super) async fn check(prober: &Prober<'_>, limit: &Limit) -> Judgement {
    let approved = prober.rollout.approved(prober.probe.from.as_deref().unwrap_or_default())?;
    let files: Vec<HashedFile> =
        approved.files().filter(|file| !prober.probe.exclude.matches(file.path.as_os_str().as_bytes())).collect();
    if files.is_empty() {
        return Err("has no file to compare, since `exclude` leaves none".into());
    }
    match prober.endpoint() {
        Some(endpoint) => fetch_all(prober, endpoint, &files, limit).await,
        None => prober.retry(limit, 1, |listing| verdict(files.len(), &compare_listing(&files, listing))).await,
    }
}

/// Fetches the files in rounds. Each round asks only for those that have not matched yet.
async fn fetch_all(prober: &Prober<'_>, endpoint: &Endpoint, files: &[HashedFile<'_>], limit: &Limit) -> Judgement {
    let limit = &limit.within(prober.probe.timeout_seconds);
    let mut pending: Vec<(HashedFile, Miss)> = files.iter().map(|file| (*file, Miss::Late)).collect();
    loop {
        let mut fetches = Vec::new();
        for (file, before) in pending {
            let fetch = async move {
                let fetched = if limit.is_over() { None } else { limit.bound(endpoint.compare(file)).await };
                fetched.unwrap_or(Err(before)).err().map(|miss| (file, miss))
            };
            fetches.push(fetch.boxed());
        }
        let fetched: Vec<_> = stream::iter(fetches).buffer_unordered(FETCHES_AT_ONCE).collect().await;
        pending = fetched.into_iter().flatten().collect();
        if pending.is_empty() || !limit.pause_until(Instant::now() + prober.interval()).await {
            let mut faults: Vec<_> = pending.iter().map(|(file, miss)| (file.path, miss.to_string())).collect();
            faults.sort();
            return verdict(files.len(), &faults).map_err(|what| prober.gave_up(&what));
        }
    }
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
        Some(hashes) if hashes.iter().all(|hash| hash.eq_ignore_ascii_case(file.sha256.as_bytes())) => None,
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
fn verdict(total: usize, faults: &[(impl AsRef<Path>, String)]) -> Judgement {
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
        let files = names.map(|name| HashedFile { path: Path::new(name), sha256: &good, bytes: 0 });
        let listing = format!(
            "noise\n{good}  ./a b\r\n{good} *binary\n\\{good}  line\\nbreak\\\\n\n\
             {bad}  twice\n{good}  twice\n{bad}  extra\n"
        );
        let faults = compare_listing(&files, listing.as_bytes());
        assert_eq!(faults, [(Path::new("twice"), "differs".into()), (Path::new("absent"), "is not listed".into())]);
    }
}
