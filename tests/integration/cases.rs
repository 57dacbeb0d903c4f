//! The eval cases in evals/cases.

use std::path::Path;

use evals::cases::{Case, Results};
use release_sentinel::evidence::{Family, Reason};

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

#[test]
fn each_family_has_at_least_ten_cases() {
    let cases = cases();
    for family in ["policy", "gate", "approval", "deployment", "verification", "evidence", "platform", "agent"] {
        assert!(cases.iter().filter(|case| case.family == family).count() >= 10, "{family} has too few");
    }
}

#[test]
fn every_reason_that_needs_no_docker_has_a_case() {
    let cases = cases();
    let has_case = |reason: &Reason| cases.iter().any(|case| case.reason() == Some(&reason.to_string()));
    let is_ours = |reason: &&Reason| reason.family() != Family::Agent;
    let without: Vec<_> = Reason::ALL.iter().filter(is_ours).filter(|reason| !has_case(reason)).collect();
    assert_eq!(without, [&Reason::ImageUnavailable]);
}
