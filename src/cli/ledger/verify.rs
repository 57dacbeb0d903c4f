use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstyle::AnsiColor;
use serde_json::json;

use super::locate::Found;
use super::print;
use crate::cli::local::repository_root;
use crate::cli::output::Output;
use crate::evidence::{OrFail, Reason, Result, short};
use crate::ledger::{Audit, Expectations, Fault, Problem, PublicKey, SignaturePolicy, is_hash_prefix};
use crate::repo::Git;
use crate::support::inert;

/// The text lists this many problems, or entries of a group; `--json` lists them all.
const MAX_LISTED: usize = 20;

/// Check that no entry of the ledger was edited, removed or inserted
#[derive(clap::Args)]
#[command(after_help = "Exits 0 only if the whole ledger is sound.

Examples:
  release-sentinel ledger verify
  release-sentinel ledger verify --expect HASH_FROM_A_PULL_REQUEST_COMMENT
  release-sentinel ledger verify --key release.pub --signed-in production
  release-sentinel ledger verify --ref origin/main --path releases --json")]
pub(super) struct Args {
    /// Require an entry with this SHA-256, to catch a ledger rewritten whole or cut short; may be repeated
    #[arg(long, value_name = "HASH", value_parser = hash)]
    expect: Vec<String>,
    /// Require every deploy's receipt to be signed by this public key (PEM); repeat it to accept any of several
    #[arg(long, value_name = "FILE")]
    key: Vec<PathBuf>,
    /// Require signatures only in the entry with this number and those after it
    #[arg(long, value_name = "ENTRY", requires = "key")]
    signed_from: Option<u64>,
    /// Require signatures only in this environment; may be repeated
    #[arg(long, value_name = "ENVIRONMENT", requires = "key")]
    signed_in: Vec<String>,
}

fn hash(text: &str) -> Result<String, &'static str> {
    Some(text.to_ascii_lowercase()).filter(|hash| is_hash_prefix(hash)).ok_or("give 12 to 64 hex digits")
}

pub(super) fn run(args: Args, found: &Found, out: Output) -> Result<ExitCode> {
    let keys: Vec<PublicKey> = args.key.iter().map(|file| read_key(file)).collect::<Result<_>>()?;
    // A misspelt name would otherwise excuse every receipt.
    for name in &args.signed_in {
        if !found.ledger.has_deployed_to(name)? {
            return Err(Reason::UsageInvalid
                .because(format!("--signed-in: the ledger has no deploy to {name:?}; check its spelling")));
        }
    }
    if let Some(first) = args.signed_from
        && let last_receipt = found.ledger.latest_receipt()?.unwrap_or_default()
        && first > last_receipt
    {
        return Err(Reason::UsageInvalid.because(format!(
            "--signed-from {first} would check no signature, because the last receipt is entry {last_receipt}; give the \
             number of the first signed one"
        )));
    }
    let policy =
        SignaturePolicy { keys: &keys, from_entry: args.signed_from.unwrap_or(1), environments: &args.signed_in };
    let mut audit = found.ledger.verify(&Expectations {
        hashes: &args.expect,
        signatures: (!keys.is_empty()).then_some(policy),
        copy: found.upstream.as_ref().map(|(name, copy)| (name.as_str(), copy)),
    })?;
    audit.problems.extend(uncommitted(found)?);

    let failure = audit.problems.first().map(|first| Reason::LedgerInvalid.because(&first.message));
    if out.json {
        let report = json!({
            "valid": failure.is_none(),
            "reason": failure.as_ref().map(|failure| failure.reason),
            "family": failure.as_ref().map(|failure| failure.family),
            "message": failure.as_ref().map(|failure| &failure.message),
            "ref": found.name,
            "commit": found.ledger.commit(),
            "path": found.ledger.folder(),
            "entries": audit.entries,
            "last": audit.last,
            "first_bad_entry": audit.problems.first().and_then(|first| first.entry),
            "problems": audit.problems,
            "expected": audit.expected,
            "signatures": audit.signatures,
        });
        print::json(&report, out)?;
    } else {
        out.text(describe(&audit, found).join("\n"))?;
    }
    Ok(failure.map_or(ExitCode::SUCCESS, |failure| Output { json: false }.failure(&failure)))
}

fn read_key(file: &Path) -> Result<PublicKey> {
    let context = format!("cannot use --key {}", file.display());
    let text = std::fs::read_to_string(file).or_fail(Reason::UsageInvalid, &context)?;
    PublicKey::from_pem(&text).or_fail(Reason::UsageInvalid, &context)
}

/// Whoever has the ledger checked out reads those files, and would take a pass to be about them.
fn uncommitted(found: &Found) -> Result<Option<Problem>> {
    let root = repository_root()?;
    let is_checked_out = found.repo.resolve("HEAD").is_ok_and(|head| *head == *found.ledger.commit());
    if found.was_named || !is_checked_out || !root.join(".git").exists() {
        return Ok(None);
    }
    let folder = format!("./{}", found.ledger.folder());
    let status = Git::at(&root).args(["status", "--porcelain", "-z", "--no-renames", "--", &folder]);
    let changed = status.env("GIT_OPTIONAL_LOCKS", "0").text()?;
    Ok(changed.split('\0').next().and_then(|first| first.get(3..)).map(|path| {
        let what = format!("{path} differs from the commit that was checked; restore it, or pass `--ref HEAD`");
        Problem::new(Fault::Uncommitted, &what)
    }))
}

fn describe(audit: &Audit, found: &Found) -> Vec<String> {
    let place = inert(&format!("The ledger on {} ({})", found.name, short(found.ledger.commit())));
    let mut lines = Vec::new();
    if let Some(first) = audit.problems.first() {
        let red = AnsiColor::Red.on_default().bold();
        lines.push(format!("{place} {red}does not verify{red:#}."));
        lines.extend(
            first.entry.map(|entry| inert(&format!("First bad entry: {entry}, {}", found.ledger.entry_path(entry)))),
        );
        lines.extend(listed(audit.problems.iter().map(|problem| &problem.message)).map(|line| format!("  {line}")));
        lines.push(
            "Do not rely on this ledger until each problem is explained. `git log --stat` on its branch shows every \
             change that was made to it."
                .into(),
        );
    } else {
        let green = AnsiColor::Green.on_default().bold();
        let noun = if audit.entries == 1 { "entry" } else { "entries" };
        lines.push(format!("{place} {green}verifies{green:#}: {} {noun}, only ever appended to.", audit.entries));
        lines.extend(audit.last.iter().map(|last| format!("Last entry: {}, SHA-256 {}", last.sequence, last.hash)));
    }
    lines.extend(audit.expected.iter().map(|entry| format!("Expected: entry {} has {}", entry.sequence, entry.hash)));
    if let Some(signatures) = &audit.signatures {
        lines.push(format!("Receipts with a good signature: {}", signatures.verified));
        for group in &signatures.unsigned {
            lines.push(format!(
                "  {}; entries {}",
                group.why,
                listed(group.entries.iter()).collect::<Vec<_>>().join(", ")
            ));
        }
    }
    lines
}

fn listed(items: impl ExactSizeIterator<Item = impl ToString>) -> impl Iterator<Item = String> {
    let more = (items.len() > MAX_LISTED).then(|| format!("and {} more, which --json lists", items.len() - MAX_LISTED));
    items.take(MAX_LISTED).map(|item| item.to_string()).chain(more)
}
