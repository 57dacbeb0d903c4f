//! Appending while others do, while answers are lost or stale, and to a long ledger.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use crate::evidence::{Outcome, Receipt, Result, StepStatus};
use crate::ledger::{Body, Ledger, Store, Tip};
use async_trait::async_trait;
use jiff::SignedDuration;

use super::book::{BRANCH, Book, Release, git_store};
use crate::testing::{Run, Scratch};

#[tokio::test(flavor = "multi_thread")]
async fn of_racing_starts_one_wins_and_every_loser_is_recorded() {
    let book = Book::new();
    let racer = async |number: u64| {
        let release = Release::new(number, &["api"]);
        let mut view = book.view(&release).await;
        loop {
            let is_free = view.state.lock.is_none();
            let body =
                if is_free { release.start() } else { Body::Receipt(release.receipt(Outcome::Refused, None, &[])) };
            if let Some(entry) = book.ledger.append(&mut view, body).await.unwrap() {
                return (entry.sequence, is_free);
            }
        }
    };
    let mut ended = futures::future::join_all((1..=10).map(racer)).await;
    ended.sort_unstable();
    assert_eq!(ended, Vec::from_iter((1..=10).map(|sequence| (sequence, sequence == 1))));
    book.verifies();
}

/// Loses the answer to every commit, and then answers so many times with the tip from before it.
struct Unreliable {
    store: Arc<dyn Store>,
    stale_answers: AtomicUsize,
    stale_tip: Mutex<Option<Tip>>,
}

#[async_trait]
impl Store for Unreliable {
    fn branch(&self) -> &str {
        self.store.branch()
    }

    async fn tip(&self) -> Result<Option<Tip>> {
        match self.stale_answers.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)) {
            Ok(_) => Ok(self.stale_tip.lock().unwrap().clone()),
            Err(_) => self.store.tip().await,
        }
    }

    async fn read(&self, tip: &Tip, path: &str) -> Result<Option<Vec<u8>>> {
        self.store.read(tip, path).await
    }

    async fn commit(
        &self,
        parent: Option<&Tip>,
        files: &[(&str, &str)],
        removed: &[String],
        message: &str,
    ) -> Result<Option<Tip>> {
        *self.stale_tip.lock().unwrap() = parent.cloned();
        self.store.commit(parent, files, removed, message).await.map(|_| None)
    }
}

#[tokio::test]
async fn an_entry_whose_answer_was_lost_is_found_and_not_repeated() {
    let (book, release) = (Book::new(), Release::new(1, &["api"]));
    let store = git_store(&book.scratch, BRANCH);
    let ledger = Ledger::new(Arc::new(Unreliable { store, stale_answers: 3.into(), stale_tip: None.into() }), "ledger");
    let (mut view, mut overtaken) = (book.view(&release).await, book.view(&release).await);
    let started = ledger.append_at(&mut view, release.start(), release.at).await.unwrap();
    assert_eq!((started.as_ref().map(|entry| entry.sequence), view.started()), (Some(1), started.clone()));

    // It is found behind a later entry too.
    let receipt = release.receipt(Outcome::Released, started.as_ref(), &[StepStatus::Passed]);
    assert_eq!(ledger.append(&mut view, Body::Receipt(receipt)).await.unwrap().unwrap().sequence, 2);
    assert_eq!(ledger.append_at(&mut overtaken, release.start(), release.at).await.unwrap(), started);
    book.run(&["verify"]).exits(0).says("2 entries");
}

#[tokio::test]
async fn an_unrelated_commit_does_not_lose_the_race() {
    let (book, release) = (Book::on(Scratch::new(), "main", "ledger"), Release::new(1, &["api"]));
    book.scratch.write("code", "1").commit("Start");
    let mut view = book.view(&release).await;
    book.scratch.write("code", "2").commit("Go on");
    assert_eq!(book.ledger.append(&mut view, release.start()).await.unwrap().unwrap().sequence, 1);
    assert_eq!(book.scratch.git(&["show", "main:code"]), "2");
}

/// Keeps the latest files in memory, and writes the commits as a script for `git fast-import`.
struct Recorder {
    files: Mutex<HashMap<String, String>>,
    script: File,
    reads: AtomicUsize,
    largest_derived_file: AtomicUsize,
}

#[async_trait]
impl Store for Recorder {
    fn branch(&self) -> &str {
        BRANCH
    }

    async fn tip(&self) -> Result<Option<Tip>> {
        Ok((!self.files.lock().unwrap().is_empty()).then(|| Tip { commit: String::new(), tree: String::new() }))
    }

    async fn read(&self, _: &Tip, path: &str) -> Result<Option<Vec<u8>>> {
        self.reads.fetch_add(1, SeqCst);
        Ok(self.files.lock().unwrap().get(path).map(|text| text.clone().into_bytes()))
    }

    async fn commit(
        &self,
        _: Option<&Tip>,
        files: &[(&str, &str)],
        removed: &[String],
        message: &str,
    ) -> Result<Option<Tip>> {
        let committer = "committer Test <test@example.com> 1800000000 +0000";
        let mut script = format!("commit refs/heads/{BRANCH}\n{committer}\ndata {}\n{message}\n", message.len());
        for (path, text) in files {
            script += &format!("M 100644 inline {path}\ndata {}\n{text}\n", text.len());
            if !path.contains("entries/") {
                self.largest_derived_file.fetch_max(text.len(), SeqCst);
                self.files.lock().unwrap().insert(path.to_string(), text.to_string());
            }
        }
        for path in removed {
            script += &format!("D {path}\n");
            self.files.lock().unwrap().remove(path).expect("only a file that exists is deleted");
        }
        (&self.script).write_all(script.as_bytes()).unwrap();
        self.tip().await
    }
}

/// To time a longer one: `LEDGER_ENTRIES=100000 LEDGER_KEEP=/new/folder` leaves it there as a bare repository.
#[tokio::test]
async fn a_long_ledger_takes_as_few_reads_as_a_short_one() {
    let entries: u64 = std::env::var("LEDGER_ENTRIES").map_or(220, |count| count.parse().unwrap());
    let scratch = Scratch::new();
    let script = File::create(scratch.outside("script")).unwrap();
    let recorder =
        Arc::new(Recorder { files: Mutex::default(), script, reads: 0.into(), largest_derived_file: 0.into() });
    let ledger = Ledger::new(recorder.clone(), "ledger");
    for number in 1..=entries / 2 {
        let release = Release::new(number, &["api", "web"]);
        let mut view = ledger.view("sandbox", Some(&release.started.digest)).await.unwrap();
        let started = ledger.append_at(&mut view, release.start(), release.at).await.unwrap();
        let receipt: Box<Receipt> = release.receipt(Outcome::Released, started.as_ref(), &[StepStatus::Passed; 16]);
        ledger.append_at(&mut view, Body::Receipt(receipt), release.at + SignedDuration::from_mins(1)).await.unwrap();
        assert_eq!(recorder.reads.swap(0, SeqCst), if number == 1 { 0 } else { 3 });
    }
    assert!(recorder.largest_derived_file.load(SeqCst) < 10_000);

    let script = File::open(scratch.outside("script")).unwrap();
    Run::of(scratch.command("git").args(["fast-import", "--quiet"]).stdin(script)).exits(0);
    if let Ok(folder) = std::env::var("LEDGER_KEEP") {
        scratch.git(&["clone", "--quiet", "--bare", ".", &folder]);
    }
    assert_eq!(scratch.run(&["ledger", "verify", "--json"]).exits(0).json()["entries"], entries);
    let fullest = scratch.git(&["ls-tree", &format!("{BRANCH}:ledger/entries/00/00/01")]);
    assert_eq!(fullest.lines().count(), 100);
}

#[tokio::test]
async fn runs_that_no_longer_fit_are_assumed_newer() {
    let script = tempfile::tempfile().unwrap();
    let recorder = Recorder { files: Mutex::default(), script, reads: 0.into(), largest_derived_file: 0.into() };
    let (ledger, at) = (Ledger::new(Arc::new(recorder), "ledger"), Release::new(1, &[]).at);
    for release in (11..=512).map(|number| Release::new(number, &[])) {
        let mut view = ledger.view("sandbox", Some(&release.started.digest)).await.unwrap();
        let started = ledger.append_at(&mut view, release.start(), at).await.unwrap();
        let receipt = release.receipt(Outcome::Interrupted, started.as_ref(), &[]);
        ledger.append_at(&mut view, Body::Receipt(receipt), at).await.unwrap();
    }
    let state = ledger.view("sandbox", None).await.unwrap().state;
    let newer = |run_id, pull_request| {
        state
            .newer_run(&Release::new(pull_request, &[]).with(|started| started.subject.run_id = run_id).started.subject)
    };
    assert_eq!([newer(10, 11), newer(10, 13), newer(600, 11)], [Some(12), Some(13), None]);
}
