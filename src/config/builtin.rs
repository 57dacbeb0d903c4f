//! The gate definitions in `gates/`, which `uses` names.

macro_rules! definitions {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../gates/", $name, ".yml")))),*] };
}

pub(super) const GATES: &[(&str, &str)] = definitions![
    "actionlint",
    "cargo-clippy",
    "cargo-fmt",
    "cargo-test",
    "go-test",
    "go-vet",
    "npm-test",
    "pytest",
    "ruff",
    "shellcheck"
];
