//! A long ledger, made by repeating one real release with another digest each time.
//!
//! Each entry has a commit of its own. Only the last commit brings the head, the state and the indexes up to date,
//! which the format allows and which makes this many times quicker.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::jobs::Hosted;
use super::measure::{Import, ask_git};
use super::project::Shape;
use super::{Bench, local};
use crate::sha256;
use crate::story::LEDGER_BRANCH;

/// What the ledger's releases are of.
pub(super) const PROJECT: Shape = Shape { files: 30, changed: 3, components: 3, touched: 3 };
const RECENT_RECEIPTS: usize = 10;

/// A clone with a ledger of this even number of entries, which `ledger verify` accepts.
pub(super) fn generate(bench: &Bench, entries: u64) -> Result<PathBuf> {
    bench.generated(&format!("ledger-{entries}"), |dir| {
        let world = Hosted::new(bench, PROJECT, None)?.in_use()?.world;
        ask_git(dir, &["init", "--quiet", "--template=", "--initial-branch=main"])?;
        // The next release fetches the live commit, for its rollback.
        ask_git(dir, &["fetch", "--quiet", &world.git_dir().to_string_lossy(), "main:released"])?;
        let files = world.ledger_files().into_iter().map(|(path, bytes)| Ok((path, String::from_utf8(bytes)?)));
        write(dir, &files.collect::<Result<_>>()?, entries / 2)?;
        local::our_verify(bench, dir, entries)().map(drop)
    })
}

fn entry_path(sequence: u64) -> String {
    let (top, middle, leaf) = (sequence / 1_000_000, sequence / 10_000 % 100, sequence / 100 % 100);
    format!("ledger/entries/{top:02}/{middle:02}/{leaf:02}/{sequence:08}.json")
}

fn write(dir: &Path, real: &BTreeMap<String, String>, releases: u64) -> Result<()> {
    ensure!(releases > 1, "the ledger is too short");
    let file = |start: &str| -> Result<(&String, Value)> {
        let (path, text) = real.iter().find(|(path, _)| path.starts_with(start)).context("a file is missing")?;
        Ok((path, serde_json::from_str(text)?))
    };
    let (started, receipt) = (file(&entry_path(1))?.1, file(&entry_path(2))?.1);
    let digests = file("ledger/digests/")?.1;
    let digest = started["body"]["digest"].as_str().unwrap_or_default().to_owned();
    let hashes = [1, 2].map(|sequence| sha256(&real[&entry_path(sequence)]));

    Import::run(dir, |import| {
        import.commit(LEDGER_BRANCH, None)?;
        real.iter().try_for_each(|(path, text)| import.file(path, text))?;
        let (mut repeat, mut previous, mut derived) = (Repeat::default(), hashes[1].clone(), Vec::new());
        for nth in 1..releases {
            let new_digest = sha256(format!("digest {nth}"));
            repeat = Repeat { offset: 2 * nth, texts: vec![(&digest, new_digest.clone())] };
            for (place, entry) in [&started, &receipt].into_iter().enumerate() {
                let mut entry = repeat.of(entry);
                entry["previous"] = json!(previous);
                let text = stored(&entry);
                previous = sha256(&text);
                repeat.texts.push((&hashes[place], previous.clone()));
                import.commit(LEDGER_BRANCH, None)?;
                import.file(&entry_path(repeat.offset + 1 + place as u64), &text)?;
            }
            let sharded = |folder: &str, name: &str| format!("{folder}/{}/{}/{name}.json", &name[..2], &name[2..4]);
            derived.push((sharded("ledger/digests", &new_digest[..12]), stored(&repeat.of(&digests))));
        }

        let ((head_path, head), (state_path, state)) = (file("ledger/head.json")?, file("ledger/environments/")?);
        let recent =
            (0..releases).rev().map(|nth| Repeat { offset: 2 * nth, ..Repeat::default() }.of(&head["recent"][0]));
        let (mut last_head, mut state) = (repeat.of(&head), repeat.of(&state));
        last_head["recent"] = recent.take(RECENT_RECEIPTS).collect();
        for component in state["components"].as_object_mut().into_iter().flat_map(|all| all.values_mut()) {
            let last_deploy = &mut component["last_deploy"];
            last_deploy["known_before"] = json!(true);
            last_deploy["part"] = json!({"released": last_deploy["part"]["first"]});
        }
        let (pull_path, pull) = file("ledger/pulls/")?;
        derived.extend([(head_path.clone(), stored(&last_head)), (state_path.clone(), stored(&state))]);
        derived.push((pull_path.clone(), stored(&repeat.of(&pull))));
        derived.iter().try_for_each(|(path, text)| import.file(path, text))
    })
}

fn stored(value: &Value) -> String {
    format!("{value:#}\n")
}

/// How a later release's files differ from the first's.
#[derive(Default)]
struct Repeat<'a> {
    offset: u64,
    texts: Vec<(&'a str, String)>,
}

impl Repeat<'_> {
    fn of(&self, first: &Value) -> Value {
        self.field("", first)
    }

    fn field(&self, name: &str, value: &Value) -> Value {
        match value {
            Value::Object(fields) => fields.iter().map(|(name, value)| (name, self.field(name, value))).collect(),
            Value::Array(items) => items.iter().map(|item| self.field(name, item)).collect(),
            Value::String(text) => {
                json!(self.texts.iter().find(|(first, _)| first == text).map_or(text, |(_, later)| later))
            }
            Value::Number(number) if matches!(name, "sequence" | "started" | "receipt" | "entries") => {
                json!(number.as_u64().map(|sequence| sequence + self.offset))
            }
            other => other.clone(),
        }
    }
}
