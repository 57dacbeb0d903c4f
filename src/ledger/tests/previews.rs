//! Previews in the ledger: a state for each pull request, which its teardown takes away again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use super::book::{BRANCH, Book, Release};
use crate::evidence::{Effect, EntryRef, Event, Outcome, Result, StepStatus};
use crate::ledger::{Body, Ledger, Store, Tip};
use crate::support::sha256_hex;

fn preview(number: u64) -> Release {
    Release::new(number, &["api", "web"]).to("preview").with(|started| started.subject.preview = true)
}

/// Returns the teardown of the preview that `release` began to deploy in the entry `deploy`.
fn teardown(release: &Release, deploy: &EntryRef) -> Release {
    release.clone().with(|started| {
        let removed = std::mem::take(&mut started.components).into_keys().collect();
        started.digest = sha256_hex(format!("teardown of {}", started.digest))[..].into();
        started.subject.event = Event::Teardown;
        started.effect = Some(Effect { removed, tears_down: Some(deploy.clone()), ..Effect::default() });
    })
}

/// Returns another deploy of the same pull request.
fn again(release: &Release) -> Release {
    release.clone().with(|started| started.digest = sha256_hex(format!("after {}", started.digest))[..].into())
}

impl Book {
    /// Deploys a preview, and returns its teardown.
    async fn deploy_preview(&self, release: &Release) -> Release {
        self.deploy(release, Outcome::Released).await;
        teardown(release, &self.view(release).await.started().unwrap())
    }

    async fn previews(&self) -> Vec<u64> {
        self.ledger.view("preview", None).await.unwrap().previews("Preview")
    }

    async fn refusal(&self, release: &Release, body: Body) -> String {
        self.try_append(release, body).await.unwrap_err().message
    }
}

#[tokio::test]
async fn each_preview_has_its_own_lock_and_state_until_it_is_torn_down() {
    let book = Book::new();
    book.start(&preview(10)).await;
    let removal = book.deploy_preview(&preview(2)).await;
    assert!(book.refusal(&again(&preview(10)), again(&preview(10)).start()).await.contains("still holds"));
    assert_eq!(book.previews().await, [2, 10]);
    book.run(&["status"]).exits(0).says("preview #2: live").says("preview #10: deploying");

    book.deploy(&removal, Outcome::TornDown).await;
    assert_eq!(book.previews().await, [10]);
    let status = book.run(&["status", "--json", "--environment", "preview"]).exits(0).json();
    assert_eq!(status["environments"].as_array().unwrap().len(), 1);
    assert_eq!(status["environments"][0]["pull_request"], 10);
    assert!(book.file("environments/").ends_with("-pr-10.json"));
    book.verifies();
    book.run(&["show"]).exits(0).says("torn_down").says("the approval of the deploy in entry 2");
    book.run(&["log", "--pr", "2"]).exits(0).says("preview #2").says("had its preview in preview torn down");
}

#[tokio::test]
async fn a_teardown_needs_a_preview_and_its_latest_deploy_and_cannot_pass_for_a_release() {
    let (book, release) = (Book::new(), preview(1));
    let stale = book.deploy_preview(&release).await;
    let of_nothing = stale.clone().with(|started| started.subject.pull_request = Some(2));
    assert!(book.refusal(&of_nothing, of_nothing.start()).await.contains("does not exist"));

    let second = again(&release);
    let started = book.start(&second).await;
    let ending =
        |release: &Release, outcome, started| Body::Receipt(release.receipt(outcome, started, &[StepStatus::Passed]));
    assert!(
        book.refusal(&second, ending(&second, Outcome::TornDown, Some(&started))).await.contains("ends no teardown")
    );
    let disguised = second.clone().with(|started| started.subject.event = Event::Teardown);
    assert!(
        book.refusal(&second, ending(&disguised, Outcome::TornDown, Some(&started))).await.contains("as a teardown")
    );
    book.append(&second, ending(&second, Outcome::Released, Some(&started))).await;
    assert!(book.refusal(&stale, stale.start()).await.contains("latest deploy"));

    let removal = teardown(&second, &started);
    assert!(book.refusal(&removal, ending(&removal, Outcome::TornDown, None)).await.contains("ends no teardown"));
    let removing = book.start(&removal).await;
    assert!(
        book.refusal(&removal, ending(&removal, Outcome::Released, Some(&removing))).await.contains("ends a teardown")
    );
    book.run(&["status"]).exits(0).says("preview #1: tearing_down");
    book.verifies();
}

#[tokio::test]
async fn a_late_amendment_neither_brings_a_preview_back_nor_removes_a_newer_one() {
    let (book, first) = (Book::new(), preview(1));
    let amendment = |release: &Release, outcome, started: &EntryRef| {
        Body::Amendment(release.receipt(outcome, Some(started), &[StepStatus::Passed]))
    };
    let deploy = book.abandon(&first).await;
    book.deploy(&teardown(&first, &deploy), Outcome::TornDown).await;
    book.append(&first, amendment(&first, Outcome::Released, &deploy)).await;
    assert_eq!(book.previews().await, [0; 0]);
    book.run(&["status", "--environment", "preview"]).exits(0).says("Nothing is deployed");

    let overtaken = book.deploy_preview(&again(&first)).await;
    let removing = book.abandon(&overtaken).await;
    let last = book.deploy_preview(&again(&again(&first))).await;
    book.append(&overtaken, amendment(&overtaken, Outcome::TornDown, &removing)).await;
    book.run(&["status"]).exits(0).says("preview #1: live");

    let removing = book.abandon(&last).await;
    book.append(&last, amendment(&last, Outcome::TornDown, &removing)).await;
    assert_eq!(book.previews().await, [0; 0]);
    book.verifies();
}

/// What a store was asked to do.
#[derive(Debug, Clone, Copy, Default)]
struct Cost {
    requests: usize,
    /// Files that were written or deleted.
    files: usize,
    /// Bytes that were read or written.
    bytes: usize,
}

/// A store in memory that counts its work.
#[derive(Default)]
struct Meter {
    files: Mutex<HashMap<String, String>>,
    cost: Mutex<Cost>,
}

impl Meter {
    fn count(&self, files: usize, bytes: usize) {
        let mut cost = self.cost.lock().unwrap();
        *cost = Cost { requests: cost.requests + 1, files: cost.files + files, bytes: cost.bytes + bytes };
    }
}

#[async_trait]
impl Store for Meter {
    fn branch(&self) -> &str {
        BRANCH
    }

    async fn tip(&self) -> Result<Option<Tip>> {
        self.count(0, 0);
        Ok((!self.files.lock().unwrap().is_empty()).then(|| Tip { commit: String::new(), tree: String::new() }))
    }

    async fn read(&self, _: &Tip, path: &str) -> Result<Option<Vec<u8>>> {
        let found = self.files.lock().unwrap().get(path).cloned();
        self.count(0, found.as_ref().map_or(0, String::len));
        Ok(found.map(String::into_bytes))
    }

    async fn commit(
        &self,
        _: Option<&Tip>,
        files: &[(&str, &str)],
        removed: &[String],
        _: &str,
    ) -> Result<Option<Tip>> {
        self.count(files.len() + removed.len(), files.iter().map(|(_, text)| text.len()).sum());
        let mut held = self.files.lock().unwrap();
        held.extend(files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned())));
        for path in removed {
            held.remove(path).expect("only a file that exists is deleted");
        }
        Ok(Some(Tip { commit: String::new(), tree: String::new() }))
    }
}

/// Appends a `started` entry and its receipt, and returns the first.
async fn record(ledger: &Ledger, release: &Release, outcome: Outcome) -> EntryRef {
    let mut view = ledger.view_of(&release.started.subject.target(), Some(&release.started.digest)).await.unwrap();
    let started = ledger.append_at(&mut view, release.start(), release.at).await.unwrap().unwrap();
    let receipt = Body::Receipt(release.receipt(outcome, Some(&started), &[StepStatus::Passed]));
    ledger.append_at(&mut view, receipt, release.at).await.unwrap().unwrap();
    started
}

#[tokio::test]
async fn after_a_thousand_previews_have_come_and_gone_an_append_costs_what_it_did_at_the_start() {
    // The head lists the ten latest receipts, so the costs are compared from when that list is full.
    const START: usize = 6;
    let meter = Arc::new(Meter::default());
    let ledger = Ledger::new(meter.clone(), "ledger");
    let mut costs = Vec::new();
    for number in 1..=START as u64 + 1_001 {
        let release = preview(number);
        let deploy = record(&ledger, &release, Outcome::Released).await;
        record(&ledger, &teardown(&release, &deploy), Outcome::TornDown).await;
        costs.push(std::mem::take(&mut *meter.cost.lock().unwrap()));
    }

    let (first, last) = (costs[START], costs[START + 1_000]);
    assert_eq!((last.requests, last.files), (first.requests, first.files));
    // Only the numbers of entries and pull requests have gained digits.
    assert!(last.bytes * 100 < first.bytes * 103, "{first:?} became {last:?}");
    let files = meter.files.lock().unwrap();
    let mut state =
        Vec::from_iter(files.keys().filter(|path| !path.contains("/entries/") && !path.contains("/digests/")));
    state.sort();
    assert_eq!(state, ["README.md", "ledger/README.md", "ledger/head.json"]);
}
