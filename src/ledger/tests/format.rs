//! Every released format stays readable.

use std::path::{Path, PathBuf};

use crate::evidence::Outcome;
use crate::ledger::Entry;
use serde_json::Value;

use super::book::{BRANCH, Book, Release, entry_file};
use crate::support::sha256_hex;
use crate::testing::Scratch;

/// Written by the first version's action. It must never be written again, or edited.
const FIXTURE: &str = "tests/fixtures/ledger-format-1";
const FIXTURE_ENTRIES: u64 = 12;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[test]
fn the_published_schema_is_the_entrys() {
    let (path, current) = (in_project("docs/ledger-entry.schema.json"), format!("{:#}\n", Entry::schema().as_value()));
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        std::fs::write(&path, &current).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == current, "run this test with UPDATE_SCHEMAS=1");
}

#[tokio::test]
async fn the_first_ledger_opens_verifies_and_can_be_appended_to() {
    let (scratch, fixture) = (Scratch::new(), in_project(FIXTURE));
    scratch.branch(BRANCH).git(&["--work-tree", fixture.to_str().unwrap(), "add", "ledger"]);
    scratch.git(&["commit", "--quiet", "--message", "Add the ledger"]);
    let book = Book::on(scratch, BRANCH, "ledger");
    let scratch = book.check_out(BRANCH);
    let key = fixture.join("signing-key.pub");
    let report = book.run(&["verify", "--json", "--key", key.to_str().unwrap()]).exits(0).json();
    assert_eq!([&report["entries"], &report["signatures"]["verified"]], [FIXTURE_ENTRIES, 4]);

    let schema = jsonschema::validator_for(Entry::schema().as_value()).unwrap();
    for sequence in 1..=FIXTURE_ENTRIES {
        let entry: Value = serde_json::from_str(&scratch.read(entry_file(sequence))).unwrap();
        schema.validate(&entry).unwrap();
        book.run(&["show", &sequence.to_string()]).exits(0).says(entry["body"]["commit"].as_str().unwrap());
    }
    book.run(&["log"]).exits(0).says("released (amended)").says("rolled_back").says("blocked").says("rejected");
    book.run(&["status"]).exits(0).says("sandbox: live");
    book.run(&["log", "--pr", "6"]).exits(0).says("#6 by alice").says("approved by rita (entry 10)");
    assert_eq!(book.run(&["show", "93f3b88", "--json"]).exits(0).json()["sequence"], 10);

    let view = book.ledger.view("sandbox", None).await.unwrap();
    let (component, live) = view.state.last_verified().pop_first().unwrap();
    let (_, receipt) = book.ledger.find_receipt(&view, &live.digest).await.unwrap().unwrap();
    assert_eq!(receipt.after()[&component], live);
    let appended = book.deploy(&Release::new(20, &[&component]), Outcome::Released).await;
    assert_eq!(appended.sequence, FIXTURE_ENTRIES + 2);
    book.check_out(BRANCH);
    book.run(&["verify", "--expect", report["last"]["hash"].as_str().unwrap()]).exits(0);
}

#[tokio::test]
async fn a_pull_request_s_last_release_is_indexed_and_verified() {
    let book = Book::new();
    let first = book.deploy(&Release::new(1, &["api"]), Outcome::Released).await;
    let second = book.deploy(&Release::new(2, &["api"]), Outcome::Released).await;
    let later_of_first = Release::new(3, &["api"]).with(|started| started.subject.pull_request = Some(1));
    book.deploy(&later_of_first, Outcome::Failed).await;
    let view = book.ledger.view("sandbox", None).await.unwrap();
    for (number, receipt) in [(1, Some(first)), (2, Some(second)), (3, None)] {
        assert_eq!(book.ledger.last_release_of(&view, number).await.unwrap(), receipt);
    }

    let scratch = book.check_out(BRANCH);
    book.verifies();
    scratch.write(book.file("/00/00/1.json"), r#"{"sequence": 6, "hash": ""}"#);
    scratch.git(&["commit", "--quiet", "--all", "--amend", "--no-edit"]);
    book.run(&["verify"]).exits(1).says("pulls/").says("disagrees with the entries");
}

#[tokio::test]
async fn a_newer_format_is_an_error() {
    let book = Book::of_three_releases().await;
    book.check_out(BRANCH).write("ledger/head.json", r#"{"format": 3, "tip": "elsewhere"}"#).commit("Move on");
    for command in ["verify", "log", "show", "status"] {
        book.run(&[command]).exits(1).says("is in format 3").says("upgrade release-sentinel");
    }
    assert!(book.ledger.view("sandbox", None).await.unwrap_err().message.contains("is in format 3"));
}

#[tokio::test]
async fn unknown_fields_and_reason_codes_are_tolerated() {
    let (book, release) = (Book::new(), Release::new(1, &["api"]));
    let written = book.deploy(&release, Outcome::Failed).await;
    let scratch = book.check_out(BRANCH);
    let failure = r#""failure": {"reason": "yet_to_come", "family": "gate", "message": ""}, "mood": 1"#;
    book.replace(&entry_file(2), "\"failure\": null", failure);
    let hash = sha256_hex(scratch.read(entry_file(2)));
    for part in ["head.json", "environments/", "digests/", "trials/"] {
        let path = book.file(part);
        scratch.write(&path, scratch.read(&path).replace(&written.hash, &hash).replacen('{', "{\"new\": [],", 1));
    }
    scratch.git(&["commit", "--quiet", "--all", "--amend", "--no-edit"]);
    book.verifies();
    book.run(&["log"]).exits(0).says("yet_to_come");
    assert_eq!(book.run(&["show", "--json"]).exits(0).json()["mood"], 1);
    book.deploy(&Release::new(2, &["api"]), Outcome::Released).await;
    book.check_out(BRANCH);
    book.verifies();
}
