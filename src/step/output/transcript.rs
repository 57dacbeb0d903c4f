//! One step's output, on its way to the console and to its log file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::console::Console;
use super::foreign_secrets::{start_of_unfinished, without_foreign_secrets};
use super::mask::MaskedStream;
use crate::evidence::FileRef;
use crate::support::HashingWriter;

/// The start of the output goes out live, its end when the step is over, and what lies between is dropped.
const HEAD_BYTES: usize = 4 << 20;
const TAIL_BYTES: usize = 256 << 10;
/// What a line costs beyond its text, so that a flood of empty ones is bounded too.
const LINE_BYTES: usize = 32;
const TAIL_LINES: usize = 2000;
const RECORD_BYTES: usize = 4 << 10;
const RECORD_LINES: usize = 40;
const CAPTURE_BYTES: usize = 16 << 20;
/// How long lines wait for another step's group to close.
const GROUP_WAIT: Duration = Duration::from_secs(1);

/// Where step logs are written, which is `handover/folder`.
#[derive(Debug, Clone)]
pub struct Logs {
    pub handover: PathBuf,
    pub folder: String,
}

/// Standard output or standard error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::step) enum Stream {
    Out,
    Err,
}

/// A command's output as it was written, unmasked, for values to be taken from.
#[derive(Default)]
pub(in crate::step) struct Captured {
    pub(in crate::step) stdout: Vec<u8>,
    pub(in crate::step) output: Vec<u8>,
    pub(in crate::step) truncated: bool,
}

/// Takes one step's output, masks it, bounds it, and writes it to the console and the log file.
pub(in crate::step) struct Transcript {
    console: Console,
    name: String,
    quiet: bool,
    streams: [MaskedStream; 2],
    log: io::Result<LogFile>,
    head_left: usize,
    tail: Vec<u8>,
    dropped: usize,
    /// The last lines, for the record of a step that does not pass.
    recent: Vec<u8>,
    unprinted: String,
    print_by: Option<Instant>,
    /// Output is captured while this is set.
    pub(in crate::step) captured: Option<Captured>,
    /// Whether credentials that the job was not given are hidden too, as far as they can be recognised.
    pub(in crate::step) hides_foreign_secrets: bool,
    /// The last lines, while they wait for the rest of a credential that spans several lines.
    unfinished: String,
    _progress: Option<ProgressBar>,
}

impl Transcript {
    pub(in crate::step) fn new(console: &Console, logs: &Logs, name: &str, quiet: bool) -> Self {
        let name = console.plain(name).replace('\n', " ").trim_start_matches([':', ' ']).to_owned();
        Self {
            console: console.clone(),
            quiet,
            streams: Default::default(),
            log: LogFile::create(logs, &name),
            head_left: HEAD_BYTES,
            tail: Vec::new(),
            dropped: 0,
            recent: Vec::new(),
            unprinted: String::new(),
            print_by: None,
            captured: None,
            hides_foreign_secrets: false,
            unfinished: String::new(),
            _progress: if quiet { None } else { console.progress(&name) },
            name,
        }
    }

    pub(in crate::step) fn console(&self) -> &Console {
        &self.console
    }

    pub(in crate::step) fn is_quiet(&self) -> bool {
        self.quiet
    }

    /// Takes the next piece of one of the step's streams.
    pub(in crate::step) fn feed(&mut self, stream: Stream, bytes: &[u8]) {
        if let Some(Captured { stdout, output, truncated }) = &mut self.captured {
            let mut keep = |kept: &mut Vec<u8>| {
                let room = CAPTURE_BYTES - kept.len();
                *truncated |= bytes.len() > room;
                kept.extend_from_slice(&bytes[..bytes.len().min(room)]);
            };
            keep(output);
            if stream == Stream::Out {
                keep(stdout);
            }
        }
        let masked = self.streams[stream as usize].push(&self.console.current_mask(), bytes);
        self.take(&masked);
    }

    /// Adds a line of ours, after any that the step has left unfinished.
    pub(in crate::step) fn note(&mut self, line: &str) {
        self.end_lines();
        self.take(format!("{}\n", self.console.masked(line)).as_bytes());
    }

    fn end_lines(&mut self) {
        let mask = self.console.current_mask();
        for mut rest in self.streams.each_mut().map(|stream| stream.finish(&mask)) {
            if !rest.is_empty() {
                rest.push(b'\n');
                self.take(&rest);
            }
        }
    }

    fn take(&mut self, masked: &[u8]) {
        if masked.is_empty() {
            return;
        }
        if self.head_left > 0 {
            let lines = memchr::memchr2_iter(b'\n', b'\r', masked).count();
            self.head_left = self.head_left.saturating_sub(masked.len() + lines * LINE_BYTES);
            return self.emit(masked);
        }
        self.tail.extend_from_slice(masked);
        if self.tail.len() > 4 * TAIL_BYTES {
            self.dropped += self.tail.drain(..self.tail.len() - TAIL_BYTES).len();
        }
    }

    fn emit(&mut self, masked: &[u8]) {
        let mut lines = self.console.plain(&String::from_utf8_lossy(masked));
        if !lines.ends_with('\n') {
            lines.push('\n');
        }
        if self.hides_foreign_secrets {
            lines.insert_str(0, &self.unfinished);
            self.unfinished = start_of_unfinished(&lines).map(|start| lines.split_off(start)).unwrap_or_default();
            lines = without_foreign_secrets(&lines);
        }
        self.write(&lines);
    }

    fn write(&mut self, lines: &str) {
        if let Ok(log) = &mut self.log
            && let Err(error) = log.file.write_all(lines.as_bytes())
        {
            self.log = Err(error);
        }
        self.recent.extend_from_slice(lines.as_bytes());
        self.recent.drain(..self.recent.len().saturating_sub(RECORD_BYTES));
        if !self.quiet {
            self.unprinted.push_str(lines);
            let print_by = *self.print_by.get_or_insert_with(|| Instant::now() + GROUP_WAIT);
            if self.console.has_room_for(&self.name) || print_by <= Instant::now() {
                self.print();
            }
        }
    }

    /// Waits for `more` output, and prints the lines that have waited long enough meanwhile.
    pub(in crate::step) async fn while_waiting<T>(&mut self, more: impl Future<Output = T>) -> T {
        let mut more = std::pin::pin!(more);
        if let Some(moment) = self.print_by {
            match tokio::time::timeout_at(moment.into(), &mut more).await {
                Ok(more) => return more,
                Err(_) => self.print(),
            }
        }
        more.await
    }

    fn print(&mut self) {
        if self.print_by.take().is_some() {
            self.console.relay(&self.name, &std::mem::take(&mut self.unprinted));
        }
    }

    /// Writes out what was held back, and returns the log file and the last lines.
    pub(in crate::step) fn finish(mut self) -> (io::Result<FileRef>, String) {
        self.end_lines();
        let tail = std::mem::take(&mut self.tail);
        let kept = last(&tail, TAIL_LINES, TAIL_BYTES);
        let dropped = self.dropped + tail.len() - kept.len();
        if dropped > 0 {
            self.emit(format!("[{dropped} bytes of output left out]").as_bytes());
        }
        if !kept.is_empty() {
            self.emit(kept);
        }
        if !self.unfinished.is_empty() {
            self.write(&without_foreign_secrets(&self.unfinished));
        }
        self.print();
        let recent = String::from_utf8_lossy(last(&self.recent, RECORD_LINES, RECORD_BYTES)).trim_end().to_owned();
        (self.log.map(LogFile::finish), recent)
    }
}

/// Returns the end of `text`, with at most that many lines and bytes.
fn last(text: &[u8], lines: usize, bytes: usize) -> &[u8] {
    let text = &text[text.len().saturating_sub(bytes)..];
    memchr::memchr2_iter(b'\n', b'\r', text).rev().nth(lines).map_or(text, |at| &text[at + 1..])
}

/// A log in the handover, which is hashed as it is written.
struct LogFile {
    file: HashingWriter<File>,
    name: String,
}

impl LogFile {
    /// Creates a log under a name that is still free, since an earlier record holds the hash of any log that exists.
    fn create(logs: &Logs, step: &str) -> io::Result<Self> {
        fs::create_dir_all(logs.handover.join(&logs.folder))?;
        let words = step.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_.".contains(letter));
        let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        stem.truncate(100);
        // The artifact's upload leaves out a file whose name starts with a dot.
        let stem = stem.trim_start_matches(['.', '-']);
        let stem = if stem.is_empty() { "step" } else { stem };
        let mut name = format!("{}/{stem}.log", logs.folder);
        let mut count = 1;
        loop {
            match File::create_new(logs.handover.join(&name)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => count += 1,
                file => return Ok(Self { file: HashingWriter::new(file?), name }),
            }
            name = format!("{}/{stem}-{count}.log", logs.folder);
        }
    }

    fn finish(self) -> FileRef {
        let (sha256, bytes) = self.file.finish();
        FileRef { file: self.name, sha256, bytes }
    }
}
