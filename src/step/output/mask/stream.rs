//! Masks output that arrives in pieces, which may cut a secret anywhere.

use super::{LONGEST_MATCH, Mask};

/// A longer line is let out in parts, so that output without line breaks takes bounded memory.
const LONGEST_LINE: usize = 64 << 10;

/// Masks one stream. It holds back only the end of an unfinished line, since no pattern spans two lines.
#[derive(Default)]
pub(in crate::step::output) struct MaskedStream {
    held: Vec<u8>,
    /// How much of `held` is already out. After a cut in a long line that part is kept, since an escape or a secret may
    /// have begun in it.
    done: usize,
}

impl MaskedStream {
    /// Takes the next bytes, and returns whole lines, or a part of an overlong one.
    pub(in crate::step::output) fn push(&mut self, mask: &Mask, bytes: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(bytes);
        let unfinished = memchr::memrchr2(b'\n', b'\r', bytes).map_or(self.held.len(), |at| bytes.len() - at - 1);
        if unfinished > LONGEST_LINE {
            self.release(mask, self.held.len() - LONGEST_MATCH, LONGEST_MATCH)
        } else {
            self.release(mask, self.held.len() - unfinished, 0)
        }
    }

    /// Returns all that is still held back.
    pub(in crate::step::output) fn finish(&mut self, mask: &Mask) -> Vec<u8> {
        self.release(mask, self.held.len(), 0)
    }

    /// Masks what is held up to `end`, and forgets all of that but the last `keep` bytes.
    fn release(&mut self, mask: &Mask, end: usize, keep: usize) -> Vec<u8> {
        let mut out = Vec::with_capacity(end);
        if end > 0 {
            let done = mask.copy(&self.held, self.done..end, &mut out);
            self.held.drain(..end - keep);
            self.done = done - (end - keep);
        }
        out
    }
}
