//! The eval cases in evals/cases.

use std::path::Path;

use evals::cases::{Case, Results};

use crate::support::BINARY;

fn cases() -> Vec<Case> {
    Case::read_all(&Path::new(env!("CARGO_MANIFEST_DIR")).join("evals/cases")).unwrap()
}

fn play(slow: bool) {
    let results = Results::of(cases().into_iter().filter(|case| case.is_slow() == slow).collect(), Path::new(BINARY));
    assert!(results.all_passed(), "{results}");
}

#[test]
fn every_case_ends_as_it_expects() {
    play(false);
}

#[test]
#[ignore = "slow"]
fn every_slow_case_ends_as_it_expects() {
    play(true);
}
