//! Plays each eval case in evals/cases as a test that is named `FAMILY/NAME`.

mod harness;

use std::path::Path;
use std::process::ExitCode;

use evals::cases::{Case, thread_count};
use libtest_mimic::Trial;

fn main() -> anyhow::Result<ExitCode> {
    let cases = Case::read_all(&Path::new(env!("CARGO_MANIFEST_DIR")).join("evals/cases"))?;
    let trials = cases.into_iter().map(trial).collect();
    // A case fails by panicking, and its result repeats the panic's words.
    std::panic::set_hook(Box::new(|_| {}));
    Ok(harness::run(trials, thread_count()))
}

fn trial(case: Case) -> Trial {
    let binary = Path::new(env!("CARGO_BIN_EXE_release-sentinel"));
    let is_slow = case.is_slow();
    Trial::test(case.to_string(), move || Ok(case.run(binary)?)).with_ignored_flag(is_slow)
}
