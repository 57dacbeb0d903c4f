//! The benchmark command at tiny sizes. It checks every answer that it times; no time is judged here.

use std::path::Path;

use clap::Parser;

use crate::support::{BINARY, Scratch};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    options: evals::bench::Options,
}

fn bench(binary: &str, arguments: &[&str]) -> anyhow::Result<String> {
    let Arguments { options } = Arguments::try_parse_from([&["bench", "--tiny"], arguments].concat())?;
    let mut table = Vec::new();
    evals::bench::run(options, Path::new(binary), &mut table)?;
    Ok(String::from_utf8(table)?)
}

#[test]
fn every_row_is_measured_or_says_what_it_lacks() {
    let table = bench(BINARY, &[]).unwrap();
    for expected in ["`git diff -U0`: ", "round trips", "`ledger verify`, 40 entries", "the `record` job"] {
        assert!(table.contains(expected), "{expected} is not in {table}");
    }
    for peer in ["--paths-filter", "--in-toto", "--image", "--real"] {
        assert!(table.contains(&format!("not measured: needs `{peer}`")), "{table}");
    }
}

#[test]
fn a_quick_wrong_answer_is_an_error() {
    let scratch = Scratch::new();
    scratch.write_executable("wrong", "#!/bin/sh\necho '{\"files\": [], \"components\": []}'\n");
    let error = bench(&scratch.path().join("wrong").to_string_lossy(), &["scope"]).unwrap_err();
    assert!(format!("{error:#}").contains("the changed files are wrong"), "{error:#}");
}
