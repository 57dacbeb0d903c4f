//! A gate or build of the drafted configuration.

use std::collections::BTreeMap;

use super::yaml::{list, scalar};

/// The section of the configuration that a step goes in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Gates,
    Builds,
}

/// A step as an ecosystem drafts it. Its full name and its components are added when it is written.
pub(super) struct DraftStep {
    pub(super) section: Section,
    pub(super) name: String,
    /// The built-in gate that it starts from.
    pub(super) uses: Option<&'static str>,
    /// The image, which `--host` leaves out.
    pub(super) image: Option<String>,
    /// The folder that it runs in, if that is not its project's.
    pub(super) workdir: Option<String>,
    /// The folder whose components it serves, if that is not its project's.
    pub(super) covers: Option<String>,
    /// Its other keys, as lines of YAML.
    pub(super) keys: Vec<String>,
    /// A sentence for the user, which is written above it.
    pub(super) note: Option<&'static str>,
    /// Whether it cannot pass as it is, and so is written as a comment.
    pub(super) is_off: bool,
}

impl DraftStep {
    pub(super) fn new(section: Section, name: &str) -> Self {
        let name = name.to_owned();
        Self {
            section,
            name,
            uses: None,
            image: None,
            workdir: None,
            covers: None,
            keys: Vec::new(),
            note: None,
            is_off: false,
        }
    }

    pub(super) fn built_in(uses: &'static str, image: &str) -> Self {
        Self { uses: Some(uses), ..Self::new(Section::Gates, uses) }.image(image)
    }

    pub(super) fn image(self, image: &str) -> Self {
        Self { image: Some(image.to_owned()), ..self }
    }

    /// Adds `setup`, unless there are no commands.
    pub(super) fn setup(self, commands: &[Vec<impl AsRef<str>>]) -> Self {
        if commands.is_empty() {
            return self;
        }
        let commands = Vec::from_iter(commands.iter().map(|words| command(words)));
        self.key("setup", &format!("[{}]", commands.join(", ")))
    }

    pub(super) fn argv(self, words: &[impl AsRef<str>]) -> Self {
        self.key("argv", &command(words))
    }

    pub(super) fn text(self, key: &str, text: &str) -> Self {
        self.key(key, &scalar(text))
    }

    pub(super) fn list(self, key: &str, items: &[&str]) -> Self {
        self.key(key, &list(items))
    }

    /// Adds `KEY: true` if `is_set`.
    pub(super) fn flag(self, key: &str, is_set: bool) -> Self {
        if is_set { self.key(key, "true") } else { self }
    }

    fn key(mut self, key: &str, yaml: &str) -> Self {
        self.keys.push(format!("{key}: {yaml}"));
        self
    }

    pub(super) fn env(self, variables: &BTreeMap<&str, &str>) -> Self {
        let entries = Vec::from_iter(variables.iter().map(|(name, value)| format!("{name}: {}", scalar(value))));
        if entries.is_empty() { self } else { self.key("env", &format!("{{{}}}", entries.join(", "))) }
    }

    pub(super) fn note_if(self, applies: bool, note: &'static str) -> Self {
        Self { note: self.note.or(applies.then_some(note)), ..self }
    }

    /// Turns the step into a comment if `is_off`, with the reason as its note.
    pub(super) fn off_if(self, is_off: bool, reason: &'static str) -> Self {
        Self { is_off: self.is_off || is_off, ..self }.note_if(is_off, reason)
    }
}

/// Spells an argv so that no `$(NAME)` in a word, such as a folder's name, is expanded.
fn command(words: &[impl AsRef<str>]) -> String {
    list(words.iter().map(|word| word.as_ref().replace("$(", "$$(")))
}
