//! The folder that the deploy script writes to, and the cues that make that script fail or hang.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::Result;

use super::project::Part;
use super::{PRODUCTION, SANDBOX};

/// One file of an environment: one part of one folder.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot {
    pub folder: char,
    pub part: Part,
}

impl Slot {
    pub(super) fn all_of(folders: Vec<char>) -> impl Iterator<Item = Self> {
        folders.into_iter().flat_map(|folder| Part::ALL.map(|part| Self { folder, part }))
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}.{}", self.folder, self.part.name())
    }
}

/// What a step that succeeded left in a slot.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Deployed {
    pub source: String,
    /// Differs between any two builds, even of the same source.
    pub stamp: String,
    pub build: String,
    pub step: String,
}

/// An environment at one moment. A slot that is damaged, or was never written, is absent.
pub(super) type Snapshot = BTreeMap<Slot, Deployed>;

/// What a deploy step or the probe is told to do. One with no cue passes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cue {
    Pass,
    Fail,
    Hang,
}

impl Cue {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Hang => "hang",
        }
    }
}

/// The folders of both environments.
pub(super) struct Target {
    dir: PathBuf,
}

impl Target {
    pub(super) fn create(dir: PathBuf) -> Result<Self> {
        for environment in [SANDBOX, PRODUCTION] {
            fs::create_dir(dir.join(environment))?;
        }
        Ok(Self { dir })
    }

    /// Gives the next job's steps and probes their cues, in the order in which they run.
    pub(super) fn set_cues(&self, cues: &[Cue]) -> Result<()> {
        if self.is_hanging() {
            fs::remove_file(self.dir.join("hanging"))?;
        }
        let words: Vec<_> = cues.iter().map(|cue| cue.word()).collect();
        Ok(fs::write(self.dir.join("cues"), words.join(" ") + "\n")?)
    }

    /// Whether a step has reached `Cue::Hang`. It writes nothing after that.
    pub(super) fn is_hanging(&self) -> bool {
        self.dir.join("hanging").exists()
    }

    pub(super) fn snapshot(&self, environment: &str) -> Result<Snapshot> {
        let mut snapshot = Snapshot::new();
        for slot in Slot::all_of(vec!['a', 'b', 'c']) {
            let text = match fs::read_to_string(self.dir.join(environment).join(slot.to_string())) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                read => read?,
            };
            let words: Vec<_> = text.split_whitespace().map(str::to_owned).collect();
            if let Ok([source, stamp, build, step]) = <[String; 4]>::try_from(words) {
                snapshot.insert(slot, Deployed { source, stamp, build, step });
            }
        }
        Ok(snapshot)
    }
}
