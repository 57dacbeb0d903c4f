//! Reads a file of any size through a window of fixed size.

use std::io::{self, Read};

use crate::evidence::{CREDENTIAL_CONTEXT_BYTES, MAX_CREDENTIAL_BYTES, find_credentials};

const WINDOW: usize = 1 << 20;
/// The context after a window's own bytes. It holds the longest credential, at four bytes a character.
const AHEAD: usize = 4 * MAX_CREDENTIAL_BYTES;
/// The context before a window's own bytes. It shows what a credential is given to.
const BEHIND: usize = 4 * CREDENTIAL_CONTEXT_BYTES;

/// A part of a file. A match that starts in `from..until` belongs to this window, and the other bytes are context.
pub(super) struct Window<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) from: usize,
    pub(super) until: usize,
    /// The line that `from` is on.
    line: u64,
}

/// Calls `visit` with each window of `file`, in order. The caller lends `buffer`, so that many files share one.
pub(super) fn each_window(file: &mut dyn Read, buffer: &mut Vec<u8>, mut visit: impl FnMut(&Window)) -> io::Result<()> {
    buffer.clear();
    let mut from = 0;
    let mut line = 1;
    loop {
        (&mut *file).take((WINDOW - buffer.len()) as u64).read_to_end(buffer)?;
        let is_last = buffer.len() < WINDOW;
        let until = if is_last { buffer.len() } else { WINDOW - AHEAD };
        visit(&Window { bytes: buffer, from, until, line });
        if is_last {
            return Ok(());
        }
        line += line_breaks(&buffer[from..until]);
        buffer.drain(..until - BEHIND);
        from = BEHIND;
    }
}

impl Window<'_> {
    /// Gives `found` the line, kind and value of each credential.
    pub(super) fn each_credential(&self, mut found: impl FnMut(u64, &'static str, &[u8])) {
        let mut plain = Vec::new();
        self.search(|line, kind, value| {
            plain.push((line, value.to_owned()));
            found(line, kind, value);
        });
        if memchr::memchr(0, self.bytes).is_none() {
            return;
        }
        // Without its zero bytes, ASCII in UTF-16 or UTF-32 of either byte order is plain ASCII.
        let mut narrow = Vec::with_capacity(self.bytes.len());
        let [from, until, _] = [0..self.from, self.from..self.until, self.until..self.bytes.len()].map(|part| {
            self.bytes[part].split(|byte| *byte == 0).for_each(|run| narrow.extend_from_slice(run));
            narrow.len()
        });
        plain.sort();
        Window { bytes: &narrow, from, until, line: self.line }.search(|line, kind, value| {
            // A credential in plain ASCII is found by both searches, and must be reported once.
            let before = plain.partition_point(|(at, known)| (*at, known.as_slice()) <= (line, value));
            if !plain[..before].last().is_some_and(|(at, known)| *at == line && value.starts_with(known)) {
                found(line, kind, value);
            }
        });
    }

    fn search(&self, mut found: impl FnMut(u64, &'static str, &[u8])) {
        let mut counted = self.from;
        let mut line = self.line;
        for credential in find_credentials(self.bytes, self.from).take_while(|it| it.at.start < self.until) {
            line += line_breaks(&self.bytes[counted..credential.at.start]);
            counted = credential.at.start;
            found(line, credential.kind, &self.bytes[credential.at]);
        }
    }
}

pub(super) fn line_breaks(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}
