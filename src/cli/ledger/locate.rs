//! Finding the ledger in a clone.

use std::io::Write;
use std::path::Path;

use crate::cli::local::{ConfigArg, find_config};
use crate::config::{self, Config, LedgerLocation};
use crate::evidence::{OrFail, Reason, Result};
use crate::ledger::Snapshot;
use crate::repo::Repo;
use crate::support::inert;

// The options that say where the ledger is. This is no doc comment, since clap would show one as the help text.
#[derive(clap::Args)]
#[command(next_help_heading = "Where the ledger is")]
#[command(mut_arg("config", |config| config.global(true)))]
pub(in crate::cli) struct LedgerArgs {
    /// The branch, tag or commit [default: origin's copy of the configured branch, or the local one if it is ahead]
    #[arg(long = "ref", value_name = "REF", global = true)]
    reference: Option<String>,
    /// The ledger's folder there [default: the configured one]
    #[arg(long, value_name = "FOLDER", global = true)]
    path: Option<String>,
    #[command(flatten)]
    config: ConfigArg,
}

/// The ledger that a command reads.
pub(in crate::cli) struct Found {
    pub(super) repo: Repo,
    pub(in crate::cli) ledger: Snapshot,
    /// The ref, as a person would write it.
    pub(in crate::cli) name: String,
    /// Whether `--ref` chose it.
    pub(super) was_named: bool,
    /// Origin's copy, with its name, where that is another commit than the local branch's.
    pub(super) upstream: Option<(String, Snapshot)>,
}

impl Found {
    /// Takes origin's copy in place of a local branch that has only fallen behind, since `git fetch` does not move one.
    fn brought_up_to_date(mut self) -> Result<Self> {
        let Some((origin_name, origin)) = self.upstream.take() else { return Ok(self) };
        if !has_commits_beyond(&self.repo, &self.ledger, &origin)? {
            return Ok(Self { ledger: origin, name: origin_name, ..self });
        }
        if has_commits_beyond(&self.repo, &origin, &self.ledger)? {
            let note = format!("{origin_name} has commits that {} lacks; `--ref {origin_name}` reads those", self.name);
            let _ = writeln!(std::io::stderr(), "note: {}", inert(&note));
        }
        Ok(Self { upstream: Some((origin_name, origin)), ..self })
    }
}

impl LedgerArgs {
    pub(in crate::cli) fn find(&self) -> Result<Found> {
        let repo = Repo::open(Path::new("."))?;
        let configured = match self.configured(&repo) {
            // A broken configuration must not stop an audit that does not need it.
            Err(_) if self.reference.is_some() && self.config.config.is_none() => None,
            other => other?,
        };
        let LedgerLocation { branch, path } = configured.clone().unwrap_or_default();
        let folder = self.path.as_ref().unwrap_or(&path);
        let may_search = self.path.is_none() && (configured.is_none() || self.reference.is_some());
        let open = |reference: &str, search: bool| -> Result<Option<Snapshot>> {
            let Some(commit) = commit_of(&repo, reference)? else { return Ok(None) };
            match Snapshot::open(&repo, &commit, folder)? {
                None if search => only_ledger_in(&repo, &commit, reference),
                found => Ok(found),
            }
        };

        let on_branch = [format!("refs/heads/{branch}"), format!("refs/remotes/origin/{branch}")];
        let candidates: Vec<(String, bool)> = match &self.reference {
            Some(named) => vec![(named.clone(), may_search), (format!("refs/remotes/origin/{named}"), may_search)],
            None => {
                // The ledger's own branch has no configuration, so it may be what is checked out, under any name.
                let head = |search| configured.is_none().then(|| ("HEAD".to_owned(), search));
                let branches = on_branch.into_iter().map(|reference| (reference, may_search));
                head(false).into_iter().chain(branches).chain(head(may_search)).collect()
            }
        };
        for (reference, search) in candidates {
            let Some(ledger) = open(&reference, search)? else { continue };
            let was_named = self.reference.is_some();
            let name = short_name(&repo, &reference)?;
            let upstream = if was_named || name == "HEAD" { None } else { upstream(&repo, &name, &ledger)? };
            return Found { repo, ledger, name, was_named, upstream }.brought_up_to_date();
        }
        Err(match &self.reference {
            Some(named) if commit_of(&repo, named)?.is_none() && commit_of(&repo, &format!("origin/{named}"))?.is_none() => {
                Reason::UsageInvalid.because(format!("--ref {named:?} names no commit here; check its spelling, or fetch it"))
            }
            Some(named) => Reason::LedgerInvalid
                .because(format!("there is no ledger in the folder {folder:?} of {named:?}; name its folder with --path")),
            None => Reason::LedgerInvalid.because(inert(&format!(
                "there is no ledger in the folder `{folder}` of {branch} or origin/{branch}. The first release creates it; \
                 if there has been one, run `git fetch origin {branch}:refs/remotes/origin/{branch}`, or say where it is \
                 with --ref and --path"
            ))),
        })
    }

    /// From the working tree, or else as committed: a bare repository, or the ledger's own checkout, has no such file.
    fn configured(&self, repo: &Repo) -> Result<Option<LedgerLocation>> {
        if let Some(local) = find_config(self.config.config.as_deref())? {
            return Ok(Some(local.config.ledger.clone()));
        }
        let Some(commit) = commit_of(repo, "HEAD")? else { return Ok(None) };
        for path in config::spellings(config::DEFAULT_PATH) {
            if let Some(bytes) = repo.read_file(&commit, &path)? {
                return Ok(Some(Config::parse(&bytes).or_fail(Reason::ConfigInvalid, format!("HEAD:{path}"))?.ledger));
            }
        }
        Ok(None)
    }
}

fn commit_of(repo: &Repo, reference: &str) -> Result<Option<String>> {
    match repo.resolve(reference) {
        Err(failure) if failure.reason == Reason::UsageInvalid => Ok(None),
        other => other.map(|commit| Some(commit.to_string())),
    }
}

fn only_ledger_in(repo: &Repo, commit: &str, reference: &str) -> Result<Option<Snapshot>> {
    match &Snapshot::folders_in(repo, commit)?[..] {
        [] => Ok(None),
        [only] => Snapshot::open(repo, commit, only),
        several => {
            Err(Reason::UsageInvalid.because(format!("{reference:?} has the ledgers {several:?}; choose with --path")))
        }
    }
}

fn short_name(repo: &Repo, reference: &str) -> Result<String> {
    let branch = match reference {
        "HEAD" => repo.git().args(["symbolic-ref", "--quiet", "HEAD"]).answer()?,
        _ => None,
    };
    let full = branch.as_deref().unwrap_or(reference);
    Ok(full.strip_prefix("refs/heads/").or(full.strip_prefix("refs/remotes/")).unwrap_or(full).into())
}

/// Returns origin's copy of a branch, unless it is the same commit.
fn upstream(repo: &Repo, branch: &str, local: &Snapshot) -> Result<Option<(String, Snapshot)>> {
    let name = format!("origin/{branch}");
    let commit = commit_of(repo, &format!("refs/remotes/{name}"))?.filter(|commit| commit != local.commit());
    let Some(commit) = commit else { return Ok(None) };
    Ok(Snapshot::open(repo, &commit, local.folder())?.map(|copy| (name, copy)))
}

fn has_commits_beyond(repo: &Repo, ledger: &Snapshot, other: &Snapshot) -> Result<bool> {
    Ok(!repo.git().args(["rev-list", "-1", ledger.commit(), "--not", other.commit(), "--"]).text()?.is_empty())
}
