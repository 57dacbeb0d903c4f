//! Adding an entry: one commit, kept only if the branch has not moved.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use jiff::Timestamp;

use super::entry::{Body, Entry, EntryFields, FORMAT, Kind, drop_step_output, to_stored};
use super::fold::{DerivedFiles, fold};
use super::view::{Ledger, View};
use super::{layout, readme};
use crate::evidence::{EntryRef, Reason, Result, short};
use crate::support::{Backoff, sha256_hex};

/// How often the same commit is sent while the ledger does not move, and how often it is looked for each time.
const SENDS: u32 = 4;
const LOOKS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(40);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// One commit's files, and the view that they lead to.
pub(super) struct PendingCommit {
    pub(super) entry: EntryRef,
    pub(super) files: Vec<(String, String)>,
    /// The paths of the files that it deletes.
    pub(super) removed: Vec<String>,
    pub(super) message: String,
    pub(super) after: View,
}

impl Ledger {
    /// Appends `body` and advances `view`, which must be of its environment and digest.
    ///
    /// None means that another entry came first: `view` is then fresh, and the caller decides again.
    pub async fn append(&self, view: &mut View, body: Body) -> Result<Option<EntryRef>> {
        self.append_at(view, body, Timestamp::now()).await
    }

    /// As [`Self::append`], with the time that the entry is to state.
    pub async fn append_at(&self, view: &mut View, body: Body, time: Timestamp) -> Result<Option<EntryRef>> {
        self.append_with_lists(view, body, time, &[]).await
    }

    /// As [`Self::append_at`], and stores in the same commit the file lists that a `started` entry names.
    pub async fn append_with_lists(
        &self,
        view: &mut View,
        body: Body,
        time: Timestamp,
        lists: &[String],
    ) -> Result<Option<EntryRef>> {
        let mut backoff = Backoff::doubling(FIRST_PAUSE, LONGEST_PAUSE);
        let list_paths =
            Vec::from_iter(lists.iter().map(|list| self.folder.join(&layout::file_list(&sha256_hex(list)))));
        for _ in 0..SENDS {
            // The entry's bytes are the same each time, so it is known again whichever sending took effect.
            let change = self.prepare(view, body.clone(), time).await?;
            let files = change.files.iter().map(|(path, text)| (path, text)).chain(list_paths.iter().zip(lists));
            let files = Vec::from_iter(files.map(|(path, text)| (path.as_str(), text.as_str())));
            if let Some(tip) = self.store.commit(view.tip.as_ref(), &files, &change.removed, &change.message).await? {
                *view = View { tip: Some(tip), ..change.after };
                return Ok(Some(change.entry));
            }
            for _ in 0..LOOKS {
                tokio::time::sleep(jittered(backoff.next_pause())).await;
                let Some(fresh) = self.moved_on(view).await? else { continue };
                *view = fresh;
                if view.head.length() >= change.entry.sequence {
                    return Ok(self.holds(view, &change.entry).await?.then_some(change.entry));
                }
                // Only other files of the branch changed, so the caller's decision stands.
                break;
            }
        }
        Err(Reason::LedgerUnwritable.because(format!(
            "the ledger's branch took no new entry in {SENDS} tries; check that no ruleset stops this job from pushing \
             to it, and run the job again"
        )))
    }

    /// None while the store still answers with the view's commit, or with an older ledger.
    async fn moved_on(&self, view: &View) -> Result<Option<View>> {
        let tip = self.store.tip().await?;
        if tip.is_none() || tip == view.tip {
            return Ok(None);
        }
        let fresh = self.view_at(tip, &view.environment_key, view.digest.as_deref()).await?;
        Ok((fresh.head.length() >= view.head.length()).then_some(fresh))
    }

    async fn holds(&self, view: &View, entry: &EntryRef) -> Result<bool> {
        if view.head.length() == entry.sequence {
            return Ok(view.head.last.as_ref() == Some(entry));
        }
        let path = layout::entry(entry.sequence);
        let hash = self.load(view.tip.as_ref(), &path, |bytes| Ok(sha256_hex(bytes))).await?;
        Ok(hash.ok_or_else(|| self.damaged(&path, "is missing"))? == entry.hash)
    }

    async fn prepare(&self, view: &View, mut body: Body, time: Timestamp) -> Result<PendingCommit> {
        if !view.exists() {
            self.check_folder_is_unused(view).await?;
        }
        if let Body::Receipt(receipt) | Body::Amendment(receipt) = &mut body {
            drop_step_output(receipt);
        }
        let refused = |why: String| Reason::LedgerInvalid.because(format!("the ledger refuses this entry: {why}"));
        let (sequence, previous) = (view.head.length() + 1, view.head.last.as_ref().map(|last| last.hash.clone()));
        let text = to_stored(&Entry { format: FORMAT, sequence, previous, time, body })?;
        let entry = EntryRef { sequence, hash: sha256_hex(&text) };
        // The rules read the stored bytes, exactly as a later verification will.
        let facts = EntryFields::parse(text.as_bytes()).map_err(refused)?;
        let key = layout::target_key(&facts.body.subject().target());
        if key != view.environment_key || *facts.body.digest != *view.digest.as_deref().unwrap_or_default() {
            return Err(refused("it was decided on a view of another environment or digest".into()));
        }

        let mut after = view.clone();
        let View { head, state, index, .. } = &mut after;
        let deploy =
            fold(DerivedFiles { head, environment_key: &key, state, index }, &facts, &entry).map_err(refused)?;
        let mut files = vec![(layout::entry(sequence), text)];
        if let Some(digest) = &view.digest {
            files.push((layout::digest_index(digest), to_stored(index)?));
        }
        let mut removed = Vec::new();
        if let Some(indexed) = deploy {
            if state.sequence > 0 {
                files.push((layout::state(&key), to_stored(state)?));
                head.environments.insert(key, state.overview());
            } else if head.environments.remove(&key).is_some() {
                // The preview was torn down. GitHub refuses to delete a file that is not there, hence the condition.
                removed.push(self.folder.join(&layout::state(&key)));
            }
            for (path, receipt) in indexed.pull.into_iter().chain(indexed.tag) {
                files.push((path, to_stored(&receipt)?));
            }
            for (path, trial) in indexed.trials {
                files.push((path, to_stored(&trial)?));
            }
        }
        if view.tip.is_none() {
            head.own_branch = Some(self.store.branch().into());
        }
        files.push((layout::HEAD.into(), to_stored(head)?));
        files.push((layout::README.into(), readme::render(head, &layout::Folder::new(""))));
        files.iter_mut().for_each(|(path, _)| *path = self.folder.join(path));
        if head.own_branch.as_deref() == Some(self.store.branch()) && !self.folder.path().is_empty() {
            files.push((layout::README.into(), readme::render(head, &self.folder)));
        }
        Ok(PendingCommit { message: message(&facts, &entry), entry, files, removed, after })
    }

    /// A first entry must overwrite neither a ledger that has lost its head nor somebody's own README.
    async fn check_folder_is_unused(&self, view: &View) -> Result<()> {
        let (tip, first) = (view.tip.as_ref(), layout::entry(1));
        match tokio::try_join!(self.load(tip, &first, |_| Ok(())), self.load(tip, layout::README, |_| Ok(())))? {
            (None, None) => Ok(()),
            (Some(()), _) => Err(self.damaged(layout::HEAD, "is missing, though the ledger has entries")),
            (None, Some(())) => Err(Reason::LedgerInvalid.because(format!(
                "{} is on the ledger's branch with no head.json beside it; set `ledger.path` to an unused folder",
                self.folder.join(layout::README)
            ))),
        }
    }
}

/// Holds no text of a user's, which could close an issue or mention somebody.
fn message(facts: &EntryFields, entry: &EntryRef) -> String {
    let what = match (facts.kind, facts.body.outcome) {
        (Kind::Receipt | Kind::Watch, Some(outcome)) => outcome.to_string(),
        (Kind::Amendment, Some(outcome)) => format!("amended to {outcome}"),
        _ => "started".into(),
    };
    let title = format!("Ledger entry {}: {what} {}", entry.sequence, short(&facts.body.digest));
    format!("{}\n\nEntry-SHA256: {}\n", title.trim_end(), entry.hash)
}

/// Between half and one and a half times as long, so that racing writers fall out of step.
fn jittered(pause: Duration) -> Duration {
    pause / 2 + pause * (RandomState::new().hash_one(()) % 1000) as u32 / 1000
}
