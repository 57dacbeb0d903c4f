//! `ledger verify` names what was done to a ledger, and the first entry that it was done to.

use crate::evidence::Outcome;

use super::book::{BRANCH, Book, Release, entry_file};
use crate::support::sha256_hex;
use crate::testing::{Run, Scratch};

/// Does `damage` as the only commit of a new history, so that the files alone must give it away.
fn rewritten(book: &Book, damage: impl FnOnce(&Scratch)) -> [&'static str; 2] {
    let scratch = book.check_out(BRANCH);
    damage(scratch);
    scratch.git(&["add", "--all"]);
    let commit = scratch.git(&["commit-tree", "-m", "Rewrite", &scratch.git(&["write-tree"])]);
    scratch.git(&["update-ref", "refs/heads/rewritten", &commit]);
    ["--ref", "rewritten"]
}

fn hash_of(scratch: &Scratch, sequence: u64) -> String {
    sha256_hex(scratch.read(entry_file(sequence)))
}

#[tokio::test]
async fn an_edited_entry_is_named() {
    let book = Book::of_three_releases().await;
    book.run(&[&["verify"], &rewritten(&book, |_| {})[..]].concat()).exits(0);
    for sequence in [1, 3, 6] {
        let place = rewritten(&book, |_| book.replace(&entry_file(sequence), "Ship it", "Ship It"));
        book.fails_with(&place, "edited", Some(sequence));
    }
    let place = rewritten(&book, |scratch| book.replace(&entry_file(5), &hash_of(scratch, 4), &"1".repeat(64)));
    book.fails_with(&place, "edited", Some(5));
    let place = rewritten(&book, |_| (2..=6).for_each(|sequence| book.replace(&entry_file(sequence), "rita", "eve")));
    book.fails_with(&place, "edited", Some(2));
    book.run(&["log", "--ref", "rewritten"]).exits(1).says("eve").says("ledger verify");
    book.run(&["show", "2", "--ref", "rewritten"]).exits(1).never_says("eve");

    book.check_out(BRANCH).write(entry_file(5), "").commit("Empty an entry");
    book.run(&["verify"]).exits(1).says("First bad entry: 5, ledger/entries/00/00/00/00000005.json");
    book.run(&["verify"]).exits(1).says("Do not rely on this ledger");
}

#[tokio::test]
async fn removed_reordered_inserted_and_forked_entries_are_named() {
    let book = Book::of_three_releases().await;
    let shift = |scratch: &Scratch, from: u64, to: u64| _ = scratch.rename(entry_file(from), entry_file(to));
    for sequence in [1, 3, 6] {
        book.fails_with(
            &rewritten(&book, |scratch| _ = scratch.remove(entry_file(sequence))),
            "removed",
            Some(sequence),
        );
    }
    let place = rewritten(&book, |scratch| (4..=6).for_each(|sequence| shift(scratch, sequence, sequence - 1)));
    book.fails_with(&place, "removed", Some(3));
    let place =
        rewritten(&book, |scratch| [(3, 9), (4, 3), (9, 4)].into_iter().for_each(|(a, b)| shift(scratch, a, b)));
    book.fails_with(&place, "reordered", Some(3));

    let forged = book.check_out(BRANCH).read(entry_file(3)).replace("Ship it", "Forged");
    let insert = |scratch: &Scratch| {
        (3..=6).rev().for_each(|sequence| shift(scratch, sequence, sequence + 1));
        scratch.write(entry_file(3), &forged);
    };
    book.fails_with(&rewritten(&book, insert), "inserted", Some(3));
    let place = rewritten(&book, |scratch| book.replace(&entry_file(5), &hash_of(scratch, 4), &hash_of(scratch, 2)));
    book.fails_with(&place, "forked", Some(5));
    let place = rewritten(&book, |scratch| {
        let next = scratch.read(entry_file(6)).replace(&hash_of(scratch, 5), &hash_of(scratch, 6));
        scratch.write(entry_file(7), next.replacen("\"sequence\": 6", "\"sequence\": 7", 1));
    });
    book.fails_with(&place, "inserted", Some(7));
}

#[tokio::test]
async fn an_entry_that_is_chained_but_breaks_a_rule_is_named() {
    let book = Book::of_three_releases().await;
    let place = rewritten(&book, |scratch| {
        let replayed = scratch.read(entry_file(5)).replace(&hash_of(scratch, 4), &hash_of(scratch, 6));
        scratch.write(entry_file(7), replayed.replacen("\"sequence\": 5", "\"sequence\": 7", 1));
        book.replace("ledger/head.json", &hash_of(scratch, 6), &hash_of(scratch, 7));
        book.replace("ledger/head.json", "\"sequence\": 6", "\"sequence\": 7");
    });
    book.fails_with(&place, "rule", Some(7)).says("already used");
}

#[tokio::test]
async fn derived_files_that_disagree_and_stray_files_are_named() {
    let book = Book::of_three_releases().await;
    let release = Release::new(2, &[]).started;
    let (state, digest, trial) = (
        book.file("environments/"),
        book.file(&release.digest[..12]),
        book.file(&crate::ledger::trial_key("api", "api2", "builds")),
    );
    let edits = [
        (state.as_str(), "api3", "api2"),
        (&digest, "\"sequence\": 4", "\"sequence\": 2"),
        (&trial, "\"sequence\": 4", "\"sequence\": 2"),
        ("ledger/head.json", "rita", "eve"),
    ];
    for (path, from, to) in edits {
        let place = rewritten(&book, |_| book.replace(path, from, to));
        book.fails_with(&place, "derived", None).says(&format!("{path} disagrees"));
    }
    book.fails_with(&rewritten(&book, |scratch| _ = scratch.remove(&digest)), "derived", None).says("is missing");
    for stray in ["ledger/notes\x1b[2J", "ledger/environments/other.json", "ledger/entries/00/00/00/3.json"] {
        let place = rewritten(&book, |scratch| _ = scratch.write(stray, "{}"));
        book.run(&[&["verify"], &place[..]].concat()).exits(1).says("is a stray file").never_says("\x1b");
    }
    let place = rewritten(&book, |scratch| _ = scratch.write_executable(&state, scratch.read(&state)));
    book.fails_with(&place, "stray", None);
}

#[tokio::test]
async fn a_history_that_does_more_than_append_is_named() {
    let book = Book::of_three_releases().await;
    let scratch = book.check_out(BRANCH);
    let sound = scratch.git(&["rev-parse", "HEAD"]);
    let done_and_undone = |damage: &dyn Fn()| {
        scratch.git(&["reset", "--quiet", "--hard", &sound]);
        damage();
        scratch.commit("Damage");
        scratch.git(&["revert", "--no-edit", "HEAD"]);
    };
    done_and_undone(&|| book.replace(&entry_file(4), "rita", "eve"));
    book.fails_with(&[], "history", Some(4));
    done_and_undone(&|| _ = scratch.remove(entry_file(2)));
    book.fails_with(&[], "history", Some(2));
    done_and_undone(&|| _ = scratch.git(&["rm", "-rq", "ledger"]));
    book.fails_with(&[], "history", Some(1));
    done_and_undone(&|| book.replace(&book.file("environments/"), "api3", "api2"));
    book.fails_with(&[], "history", None).says("without adding an entry");
    done_and_undone(&|| _ = scratch.write("ledger/README.md", "Other words"));
    book.verifies();

    // Commits that take the last release away leave sound files.
    scratch.git(&["reset", "--quiet", "--hard", &sound]);
    scratch.git(&["revert", "--no-edit", "HEAD", "HEAD~1"]);
    book.fails_with(&[], "history", Some(5));
}

#[tokio::test]
async fn a_folder_of_an_ordinary_branch_verifies_through_merges() {
    let scratch = Scratch::new();
    scratch.write("code", "1").commit("Start");
    scratch.git(&["branch", "early"]);
    let book = Book::on(scratch, "main", "ops/the ledger");
    book.deploy(&Release::new(1, &["api"]), Outcome::Released).await;
    book.scratch.git(&["branch", "fork"]);
    book.deploy(&Release::new(2, &["api"]), Outcome::Released).await;
    let scratch = book.check_out("early");
    scratch.write("feature", "1").commit("Add a feature");
    scratch.git(&["merge", "--quiet", "--no-edit", "main~1"]);
    book.check_out("main").git(&["merge", "--quiet", "--no-edit", "early"]);
    book.deploy(&Release::new(3, &["api"]), Outcome::Released).await;
    book.check_out("main").write("code", "2").commit("Go on");
    book.run(&["verify"]).exits(0).says("6 entries");

    // Another entry 3, which a merge then drops.
    let book = Book::on(book.scratch, "fork", "ops/the ledger");
    book.start(&Release::new(9, &["api"])).await;
    book.scratch.git(&["merge", "--quiet", "--no-edit", "--strategy=ours", "fork"]);
    book.fails_with(&[], "history", Some(3));
}

#[tokio::test]
async fn an_expected_hash_catches_a_ledger_cut_short_or_rewritten_whole() {
    let book = Book::of_three_releases().await;
    let noted = book.deploy(&Release::new(4, &["api"]), Outcome::Failed).await.hash;
    book.deploy(&Release::new(5, &["api"]), Outcome::Released).await;
    book.run(&["verify", "--expect", &noted, "--expect", &noted[..12].to_uppercase()]).exits(0).says("entry 8 has");
    book.run(&["verify", "--expect", ""]).exits(2);
    book.scratch.git(&["update-ref", &format!("refs/remotes/origin/{BRANCH}"), BRANCH]);

    book.scratch.git(&["branch", "--force", BRANCH, &format!("{BRANCH}~4")]);
    book.run(&["verify", "--expect", &noted]).exits(0).says("origin/sentinel/ledger").says("10 entries");
    book.fails_with(&["--ref", BRANCH, "--expect", &noted], "expected", None);
    book.deploy(&Release::new(4, &["api"]), Outcome::Released).await;
    book.fails_with(&["--ref", BRANCH, "--expect", &noted], "expected", None);
    book.fails_with(&[], "forked", Some(8)).says("origin/sentinel/ledger");
}

#[tokio::test]
async fn a_clone_without_the_history_and_an_edited_checkout_do_not_pass() {
    let book = Book::of_three_releases().await;
    book.scratch.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", book.scratch.path().display());
    let verify_clone = |name: &str, option: &str| {
        let clone = book.scratch.outside(name);
        book.scratch.git(&["clone", "--quiet", "--branch", BRANCH, option, &url, clone.to_str().unwrap()]);
        Run::of(book.scratch.sentinel(&["ledger", "verify"]).current_dir(clone))
    };
    verify_clone("whole", "--single-branch").exits(0);
    verify_clone("shallow", "--depth=2").exits(1).says("git fetch --unshallow");
    verify_clone("treeless", "--filter=tree:0").exits(1).says("without a filter");

    book.check_out(BRANCH);
    book.replace(&entry_file(2), "rita", "eve");
    book.fails_with(&[], "uncommitted", None).says(&entry_file(2));
}

#[tokio::test]
async fn a_repository_with_sha256_ids_verifies() {
    let scratch = Scratch::new();
    std::fs::remove_dir_all(scratch.path().join(".git")).unwrap();
    scratch.git(&["init", "--quiet", "--object-format=sha256"]);
    let book = Book::on(scratch, BRANCH, ".");
    book.deploy(&Release::new(1, &["api"]), Outcome::Released).await;
    book.run(&["verify"]).exits(0).says("2 entries");
    book.run(&["log"]).exits(0).says("released");
}
