//! The job's log, or someone's terminal.

use std::io::Write;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::mask::{Mask, Secrets};
use crate::evidence::without_credentials;
use crate::support::{is_unsafe, locked};

/// The one way out for text. It masks secrets, and keeps other people's text from being read as a workflow command.
/// Clones share their secrets.
#[derive(Clone)]
pub struct Console(Arc<ConsoleState>);

struct ConsoleState {
    secrets: Mutex<Secrets>,
    /// The step whose lines were printed last. In Actions, its group is open.
    speaker: Mutex<Option<String>>,
    /// The spinners on a terminal. In Actions there are none.
    terminal: Option<MultiProgress>,
}

impl Console {
    /// Prints to standard output, with groups and annotations.
    pub fn actions() -> Self {
        Self::new(None)
    }

    /// Prints to standard error, with a spinner for each running step if that is a terminal.
    pub fn terminal() -> Self {
        Self::new(Some(MultiProgress::new()))
    }

    fn new(terminal: Option<MultiProgress>) -> Self {
        Self(Arc::new(ConsoleState { secrets: Mutex::default(), speaker: Mutex::default(), terminal }))
    }

    /// Has `secret` and its usual encodings printed as `***` from now on.
    pub fn mask(&self, secret: &str) {
        locked(&self.0.secrets).add(secret);
    }

    /// Masks the passwords in a tool's settings. The rest stays readable, since it names hosts that a deploy hands on.
    pub fn mask_passwords_in(&self, settings: &str) {
        locked(&self.0.secrets).add_passwords_in(settings);
    }

    /// Returns `text` with every known secret replaced by `***`.
    pub fn masked(&self, text: &str) -> String {
        self.current_mask().text(text)
    }

    /// Returns `text` as a plan or receipt may keep it: masked, and without anything that is shaped like a credential.
    pub fn recordable(&self, text: &str) -> String {
        without_credentials(self.masked(text).into()).into_owned()
    }

    /// Tells whether `text[part]` is a secret, holds one, or is a piece of one. A secret of up to six bytes inside a
    /// longer part does not count, since ids and addresses hold such text by chance.
    pub fn reveals_secret(&self, text: &[u8], part: Range<usize>) -> bool {
        self.current_mask().reveals_secret(text, part)
    }

    /// Prints lines of ours. They may quote anyone's text.
    pub fn say(&self, text: &str) {
        let no_command = |line: &str| match line.trim_start().strip_prefix("::") {
            Some(rest) => format!(": :{rest}\n"),
            None => format!("{line}\n"),
        };
        self.print(None, &self.quoting(text).split('\n').map(no_command).collect::<String>());
    }

    /// Prints an annotation, whose `level` is `error`, `warning` or `notice`.
    pub fn annotate(&self, level: &str, properties: &[(&str, &str)], message: &str) {
        if self.0.terminal.is_some() {
            let place = properties.iter().filter(|(key, _)| matches!(*key, "file" | "line"));
            let place: String = place.map(|(_, value)| format!("{value}:")).collect();
            return self.say(format!("{place} {level}: {message}").trim_start());
        }
        let data = |text: &str| self.quoting(text).replace('%', "%25").replace('\n', "%0A");
        let property =
            |(key, value): &(&str, &str)| format!("{key}={}", data(value).replace(':', "%3A").replace(',', "%2C"));
        let properties = properties.iter().map(property).collect::<Vec<_>>().join(",");
        self.print(None, &format!("::{}::{}\n", format!("{level} {properties}").trim_end(), data(message)));
    }

    /// Returns `text` masked, with `\n` as the only line break, and without escape sequences or the runner's `##[`.
    pub(in crate::step) fn plain(&self, text: &str) -> String {
        let mask = self.current_mask();
        let text = mask.text(text).replace("\r\n", "\n");
        let lines: Vec<String> =
            text.split(['\n', '\r']).map(|line| anstream::adapter::strip_str(line).to_string()).collect();
        let mut text = lines.join("\n");
        text.retain(|letter| !letter.is_control() || matches!(letter, '\n' | '\t'));
        // Again, because taking out a colour code can join the halves of a secret.
        mask.text(&text).replace("##[", "# #[")
    }

    /// Returns a text of ours as [`Self::plain`] does, with the characters that could hide or reorder part of it as
    /// escapes. A step's own output keeps those, since some scripts and emoji need them.
    fn quoting(&self, text: &str) -> String {
        let is_hidden = |letter: char| is_unsafe(letter) && !letter.is_control();
        let shown = |letter: char| if is_hidden(letter) { letter.escape_unicode().to_string() } else { letter.into() };
        self.plain(text).chars().map(shown).collect()
    }

    pub(super) fn current_mask(&self) -> Mask {
        locked(&self.0.secrets).mask()
    }

    /// Prints plain lines of a step's. The name in front of each keeps the runner from reading it as a command.
    pub(super) fn relay(&self, step: &str, lines: &str) {
        self.print(Some(step), &lines.lines().flat_map(|line| [step, " | ", line, "\n"]).collect::<String>());
    }

    /// Tells whether `step` can print without breaking into another step's group.
    pub(super) fn has_room_for(&self, step: &str) -> bool {
        self.0.terminal.is_some() || locked(&self.0.speaker).as_deref().is_none_or(|speaker| speaker == step)
    }

    /// Shows that `step` is running, until the result is dropped.
    pub(super) fn progress(&self, step: &str) -> Option<ProgressBar> {
        let terminal = self.0.terminal.as_ref().filter(|terminal| !terminal.is_hidden())?;
        let style = ProgressStyle::with_template("{spinner:.cyan} {msg} {elapsed:.dim}").ok()?;
        let bar = terminal.add(ProgressBar::new_spinner().with_style(style).with_message(step.to_owned()));
        bar.enable_steady_tick(Duration::from_millis(100));
        Some(bar)
    }

    /// Writes text out, in the group of `step` if there is one. Errors are dropped, because a log that nobody reads any
    /// more must not stop a deploy.
    fn print(&self, step: Option<&str>, text: &str) {
        if let Some(terminal) = &self.0.terminal {
            let _ = terminal.suspend(|| std::io::stderr().write_all(text.as_bytes()));
            return;
        }
        let mut speaker = locked(&self.0.speaker);
        let mut out = std::io::stdout().lock();
        if speaker.as_deref() != step {
            let close = speaker.as_ref().map_or("", |_| "::endgroup::\n");
            let open = step.map(|step| format!("::group::{}\n", step.replace('%', "%25"))).unwrap_or_default();
            let _ = write!(out, "{close}{open}");
            *speaker = step.map(String::from);
        }
        let _ = out.write_all(text.as_bytes());
    }
}
