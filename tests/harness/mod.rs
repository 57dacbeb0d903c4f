//! Runs the tests of a program that has a `main` of its own, with the usual options of `cargo test`.

use std::process::ExitCode;

use clap::{ArgAction, CommandFactory, FromArgMatches};
use libtest_mimic::{Arguments, Trial};

/// Runs the trials that the arguments select, on `threads` threads unless they say otherwise.
pub(crate) fn run(mut trials: Vec<Trial>, threads: usize) -> ExitCode {
    // Cargo gives every test program the same filters, and libtest-mimic alone would refuse more than one.
    let matches = Arguments::command().mut_arg("filter", |filter| filter.action(ArgAction::Append)).get_matches();
    let mut arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    arguments.filter = None;
    if let Some(filters) = matches.get_many::<String>("filter") {
        let selects = |filter: &str, name: &str| if arguments.exact { name == filter } else { name.contains(filter) };
        trials.retain(|trial| filters.clone().any(|filter| selects(filter, trial.name())));
    }
    arguments.test_threads.get_or_insert(threads);
    libtest_mimic::run(&arguments, trials).exit_code()
}
