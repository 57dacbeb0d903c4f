//! The gate definitions in `gates/`, which `uses` names.

use super::references::unknown;

macro_rules! files {
    ($ending:literal: $($name:literal),*) => { &[$(($name, include_str!(concat!("../../gates/", $name, $ending)))),*] };
}

const GATES: &[(&str, &str)] = files![".yml":
    "actionlint",
    "cargo-clippy",
    "cargo-fmt",
    "cargo-test",
    "go-test",
    "go-vet",
    "npm-test",
    "pytest",
    "ruff",
    "shellcheck",
    "unittest"
];

/// The programs that a definition passes to an interpreter, by writing `<NAME>` as an argument.
const PROGRAMS: &[(&str, &str)] = files!["": "install_npm.js", "install_python.py", "run_unittest.py"];

/// Returns a definition's YAML, with the text of its programs filled in.
pub(super) fn gate(name: &str) -> Result<String, String> {
    let Some((_, text)) = GATES.iter().find(|(known, _)| *known == name) else {
        return Err(unknown("built-in gate", name, GATES.iter().map(|(known, _)| *known)));
    };
    Ok(PROGRAMS.iter().fold((*text).to_owned(), |text, (file, program)| {
        text.replace(&format!("<{file}>"), &serde_json::Value::from(*program).to_string())
    }))
}
