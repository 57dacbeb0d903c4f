//! Finds secrets in text, however a program has spelt them, and replaces them with stars.
//!
//! The work is done from both ends. `patterns` lists the texts that give a secret away, such as its lines, the passwords
//! in it and its base64. `escapes` undoes the escaping in the output, since languages differ in which characters they
//! escape and how, and no list of spellings would be complete.

mod escapes;
mod passwords;
mod patterns;
mod stream;
mod table;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::AhoCorasick;

pub(super) use stream::MaskedStream;

use escapes::Unescaped;
use passwords::for_each_password;
pub use passwords::holds_password;
use patterns::{LONGEST_PATTERN, SHORTEST_PART, for_each_pattern};
use table::PatternTable;

const STARS: &[u8] = b"***";
/// The automaton takes hundreds of bytes for each byte of a secret, so a longer secret gets a [`PatternTable`].
const LONGEST_IN_AUTOMATON: usize = 4 << 10;
/// How many times over a secret may have been escaped, as JSON inside a URL is twice.
const ESCAPE_DEPTH: usize = 2;
/// The most output that one pattern can take up. Escaping twice turns a byte into fewer than 40.
const LONGEST_MATCH: usize = 40 * LONGEST_PATTERN;
/// A secret of up to this many bytes, such as a port or a user's name, turns up in ids and addresses by chance.
const LONGEST_COINCIDENCE: usize = 6;

/// The secrets that the job has read so far.
#[derive(Default)]
pub(super) struct Secrets {
    known: BTreeSet<String>,
    /// The patterns of the secrets that are not in `tables`.
    patterns: BTreeSet<Vec<u8>>,
    tables: Vec<Arc<PatternTable>>,
    /// The search for all of the above, once it has been built.
    mask: Option<Mask>,
}

impl Secrets {
    pub(super) fn add(&mut self, secret: &str) {
        if secret.trim().is_empty() || !self.known.insert(secret.to_owned()) {
            return;
        }
        if secret.trim().len() > LONGEST_IN_AUTOMATON {
            self.tables.push(Arc::new(PatternTable::of(secret)));
        } else {
            for_each_pattern(secret, &mut |pattern| {
                self.patterns.insert(pattern.to_vec());
            });
        }
        self.mask = None;
    }

    /// Adds the passwords inside `settings`, and none of the text around them.
    pub(super) fn add_passwords_in(&mut self, settings: &str) {
        let mut lines = String::new();
        for_each_password(settings, &mut |password| lines.extend([password, "\n"]));
        self.add(&lines);
    }

    pub(super) fn mask(&mut self) -> Mask {
        let build = || {
            if self.known.is_empty() {
                return Mask::Nothing;
            }
            match AhoCorasick::new(&self.patterns) {
                Ok(automaton) => {
                    let matters = bytes_that_matter(&self.patterns, &self.tables);
                    Mask::Some(Arc::new(Finder { automaton, tables: self.tables.clone(), matters }))
                }
                Err(_) => Mask::Everything,
            }
        };
        self.mask.get_or_insert_with(build).clone()
    }
}

/// A search for the secrets that were known at one moment.
#[derive(Clone)]
pub(super) enum Mask {
    Nothing,
    Some(Arc<Finder>),
    /// There are more secrets than can be searched for, so all text counts as secret.
    Everything,
}

impl Mask {
    /// Returns `text` with stars in place of each secret.
    pub(super) fn text(&self, text: &str) -> String {
        let mut masked = Vec::with_capacity(text.len());
        self.copy(text.as_bytes(), 0..text.len(), &mut masked);
        String::from_utf8_lossy(&masked).into_owned()
    }

    /// Tells whether `text[part]` is a secret, holds one, or is a piece of one. A very short secret inside it is taken
    /// for a coincidence.
    pub(super) fn reveals_secret(&self, text: &[u8], part: Range<usize>) -> bool {
        let start = part.start.saturating_sub(LONGEST_MATCH);
        let end = text.len().min(part.end + LONGEST_MATCH);
        let part = part.start - start..part.end - start;
        let mut reveals = false;
        self.search(&text[start..end], &mut |found| {
            let overlaps = found.start < part.end && part.start < found.end;
            let is_inside = part.start <= found.start && found.end <= part.end;
            let longest = if found == part { SHORTEST_PART - 1 } else { LONGEST_COINCIDENCE };
            let is_coincidence = is_inside && found.len() <= longest;
            reveals |= overlaps && !is_coincidence;
        });
        reveals
    }

    fn search(&self, text: &[u8], found: &mut dyn FnMut(Range<usize>)) {
        match self {
            Self::Nothing => {}
            Self::Some(finder) => finder.search(text, found),
            Self::Everything => found(0..text.len()),
        }
    }

    /// Appends `text[part]` to `out`, masked. A secret that starts before `part` gets no stars, since the call that
    /// copied its start wrote them. Returns where the next part starts, which is later than this one's end if a secret
    /// reaches past that.
    fn copy(&self, text: &[u8], part: Range<usize>, out: &mut Vec<u8>) -> usize {
        let mut spans: Vec<Range<usize>> = Vec::new();
        self.search(text, &mut |found| match spans.last_mut() {
            // Joining neighbours at once keeps the list short when a secret overlaps itself over and over.
            Some(last) if found.start < last.end && last.start < found.end => {
                *last = last.start.min(found.start)..last.end.max(found.end);
            }
            _ => spans.push(found),
        });
        spans.sort_unstable_by_key(|span| span.start);
        let mut done = part.start;
        for span in spans.into_iter().take_while(|span| span.start < part.end) {
            if span.start >= done {
                out.extend_from_slice(&text[done..span.start]);
                out.extend_from_slice(STARS);
            }
            done = done.max(span.end);
        }
        if done < part.end {
            out.extend_from_slice(&text[done..part.end]);
        }
        done.max(part.end)
    }
}

/// The patterns of every secret, ready to be searched for.
pub(super) struct Finder {
    automaton: AhoCorasick,
    tables: Vec<Arc<PatternTable>>,
    /// For each byte, whether unescaping it can bring a pattern to light.
    matters: [bool; 256],
}

impl Finder {
    /// Reports each place in `text` that holds a pattern, as it is or escaped. The places may overlap, so that masking
    /// one secret never leaves part of another.
    fn search(&self, text: &[u8], found: &mut dyn FnMut(Range<usize>)) {
        self.search_literally(text, found);
        for line in escapes::lines_with_escapes(text) {
            let start = line.start;
            self.search_escaped(&text[line], ESCAPE_DEPTH, &mut |span| found(start + span.start..start + span.end));
        }
    }

    fn search_escaped(&self, line: &[u8], depth: usize, found: &mut dyn FnMut(Range<usize>)) {
        for unescaped in Unescaped::in_each_style(line) {
            let mut found_in_source = |span| found(unescaped.source_of(span));
            // Any new match includes a byte that was escaped, so most lines need no second search.
            if unescaped.restored_bytes().any(|byte| self.matters[usize::from(byte)]) {
                self.search_literally(unescaped.text(), &mut found_in_source);
            }
            if depth > 1 {
                self.search_escaped(unescaped.text(), depth - 1, &mut found_in_source);
            }
        }
    }

    fn search_literally(&self, text: &[u8], found: &mut dyn FnMut(Range<usize>)) {
        for span in self.automaton.find_overlapping_iter(text).map(|found| found.range()) {
            // Stars for the secret `22` inside a commit id or an address would spoil those, and give the secret away.
            if span.len() >= SHORTEST_PART || is_whole_word(text, &span) {
                found(span);
            }
        }
        for table in &self.tables {
            table.search(text, found);
        }
    }
}

/// Marks the bytes that the patterns hold. A table holds nearly all, and any byte can end a very short secret's word.
fn bytes_that_matter(patterns: &BTreeSet<Vec<u8>>, tables: &[Arc<PatternTable>]) -> [bool; 256] {
    let all_matter = !tables.is_empty() || patterns.iter().any(|pattern| pattern.len() < SHORTEST_PART);
    let mut matters = [all_matter; 256];
    for byte in patterns.iter().flatten() {
        matters[usize::from(*byte)] = true;
    }
    matters
}

fn is_whole_word(text: &[u8], span: &Range<usize>) -> bool {
    let neighbours = [text[..span.start].last(), text.get(span.end)];
    !neighbours.into_iter().flatten().any(u8::is_ascii_alphanumeric)
}
