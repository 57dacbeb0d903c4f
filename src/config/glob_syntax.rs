//! Turns one written pattern into globs, in its narrow or its wide reading.
//!
//! Tools disagree about patterns such as `*.pem`, `infra/prod-*` and `**.tf`. The narrow reading is the one that the
//! manual's table gives. The wide one adds whatever .gitignore, CODEOWNERS, GitHub's path filters or minimatch match.

use std::sync::LazyLock;

use globset::{Glob, GlobBuilder};
use regex::{Captures, Regex};

use crate::support::is_unsafe;

/// How much a pattern matches where tools disagree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Narrow,
    Wide,
}

/// Returns the globs that together match what `pattern` stands for. The error says how to write it instead.
pub(super) fn compile(pattern: &str, reading: Reading) -> Result<Vec<Glob>, String> {
    let rooted = pattern.trim_start_matches("./").trim_start_matches('/');
    let name = rooted.trim_end_matches('/');
    if name.is_empty() || name.split('/').any(|part| matches!(part, "." | ".." | "")) {
        return Err("write a path from the repository's root, or \"**\" for everything".into());
    }
    if name.split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphanumeric) || rest.starts_with("**")) {
        return Err("separate folders with `/`".into());
    }
    let names_only_folders = rooted.ends_with('/');
    let is_anchored = rooted != pattern || name.contains('/');
    let ends_in_wildcard = name.rsplit('/').next().unwrap_or(name).contains(['*', '?', '[']);

    let name = match reading {
        Reading::Narrow => name.to_owned(),
        Reading::Wide if is_anchored => widen(name),
        Reading::Wide => format!("**/{}", widen(name)),
    };
    let mut globs = Vec::new();
    if !names_only_folders {
        globs.push(build(&name)?);
    }
    if names_only_folders || !ends_in_wildcard || (reading == Reading::Wide && !name.ends_with("/**")) {
        globs.push(build(&format!("{name}/**"))?);
    }
    Ok(globs)
}

/// Refuses syntax that other tools have and we lack, and slips of typing. As a glob, each would match nothing.
pub(super) fn refuse_foreign_syntax(written: &str) -> Result<(), String> {
    let pattern = written.strip_prefix('!').unwrap_or(written);
    let holds = |parts: &[&str]| parts.iter().any(|part| written.contains(part));
    let remedy = if holds(&["@(", "+(", "?(", "*(", "!(", "|"]) {
        "write alternatives as `{a,b}`, and an exclusion as an item of its own that starts with `!`"
    } else if pattern.starts_with('!') {
        "write one `!` to exclude, and none to include"
    } else if pattern.starts_with('^') || pattern.ends_with('$') {
        "this is a regular expression; write a glob, such as \"infra/**/*.tf\""
    } else if holds(&["[[:"]) {
        "write a class as a range, such as `[0-9]`"
    } else if pattern.split('{').skip(1).any(is_sequence) {
        "write a range as `[1-3]` or `{1,2,3}`"
    } else if holds(&["\\*", "\\."]) {
        "separate folders with `/`, and write a literal `*` as `[*]`"
    } else if pattern.trim() != pattern || holds(&[", ", "** ", "/ ", " @"]) {
        "write each glob as an item of its own, with no spaces around it or after a comma"
    } else if pattern.starts_with(['“', '”', '„', '‘', '’', '`']) {
        "put plain quotes around it"
    } else if pattern.contains(is_unsafe) {
        "it holds an invisible character; type it again"
    } else {
        return Ok(());
    };
    Err(remedy.into())
}

/// Says whether the text after a `{` is a shell's sequence, as in `{1..3}`.
fn is_sequence(after_brace: &str) -> bool {
    let inside = after_brace.split('}').next().unwrap_or_default();
    inside.contains("..") && !inside.contains(',')
}

fn build(glob: &str) -> Result<Glob, String> {
    let built = GlobBuilder::new(glob).literal_separator(true).empty_alternates(true).build();
    built.map_err(|error| error.kind().to_string())
}

/// Rewrites each wildcard that tools read differently as the alternatives of all their readings.
fn widen(name: &str) -> String {
    #[expect(clippy::expect_used, reason = "the pattern is a constant, and every test of `block` compiles it")]
    static WILDCARD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\.|(?<stars>\*{2,})|(?<class>\[[!^]?\]?[^\]]*\])(?<repeat>[+?])?|(?<optional>[a-zA-Z0-9])\?")
            .expect("valid")
    });
    let widened = WILDCARD.replace_all(name, |found: &Captures| {
        if let Some(stars) = found.name("stars") {
            let starts_name = stars.start() == 0 || name[..stars.start()].ends_with(['/', '{', ',']);
            let ends_name = stars.end() == name.len() || name[stars.end()..].starts_with(['/', '}', ',']);
            // In GitHub's filters `**` crosses folders even inside a name, as in `**.tf`.
            if starts_name && ends_name { "**".into() } else { "{*,*/**/*}".into() }
        } else if let Some(class) = found.name("class") {
            // Web frameworks have folders that are really named `[id]`.
            let literal = String::from_iter(class.as_str().chars().flat_map(|letter| ['\\', letter]));
            let either = format!("{{{},{literal}}}", class.as_str());
            match found.name("repeat").map(|repeat| repeat.as_str()) {
                Some("+") => format!("{either}*"),
                Some(_) => with_question_mark(&either),
                None => either,
            }
        } else if let Some(letter) = found.name("optional") {
            with_question_mark(letter.as_str())
        } else {
            found[0].to_owned()
        }
    });
    widened.into_owned()
}

/// A `?` is any one character in most tools. In GitHub's filters it makes what is before it optional, as in `*.jsx?`.
fn with_question_mark(before: &str) -> String {
    format!("{{{before}?,{before},}}")
}
