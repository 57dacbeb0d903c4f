//! Keeps a saved Terraform plan out of a session's working folder, except while a command that uses it runs.
//!
//! Such a plan holds the state and the variables in plain text. Otherwise a step that uploads its folder would publish them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use zip::ZipArchive;

use super::folders::{STORE, WORK};
use super::repositories::move_if_present;
use super::variables::Variables;
use crate::config::{Step, plan_saved_by, uses_plan};

/// A saved plan is a zip file with an entry of this name.
const PLAN_ENTRY: &str = "tfplan";
const ZIP_SIGNATURE: [u8; 4] = *b"PK\x03\x04";
/// Only this much of a script is searched.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// Tells whether a path is a plan that Terraform or OpenTofu has saved.
pub(super) fn is_saved_plan(path: &Path) -> bool {
    let open = || {
        path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        let (mut file, mut signature) = (File::open(path).ok()?, [0; 4]);
        file.read_exact(&mut signature).ok().filter(|()| signature == ZIP_SIGNATURE)?;
        ZipArchive::new(file).ok()
    };
    open().is_some_and(|zip| zip.index_for_name(PLAN_ENTRY).is_some())
}

/// Notes which files of the working folder are saved plans. The list travels with the session's other files.
pub(super) fn write_list(root: &Path, plans: &[PathBuf]) -> io::Result<()> {
    fs::create_dir_all(waiting_folder(root))?;
    fs::write(list_file(root), serde_json::to_vec(plans)?)
}

fn read_list(root: &Path) -> io::Result<Vec<PathBuf>> {
    match fs::read(list_file(root)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        list => Ok(serde_json::from_slice(&list?)?),
    }
}

fn waiting_folder(root: &Path) -> PathBuf {
    root.join(STORE).join("saved-plans")
}

fn list_file(root: &Path) -> PathBuf {
    waiting_folder(root).join("list.json")
}

/// Who gets the saved plans of a session.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum PlanReader {
    Nobody,
    Everyone,
    /// A command gets those that it uses. `variables` are the values of its step's `env`.
    Command {
        workdir: String,
        argv: Vec<String>,
        variables: Vec<String>,
    },
}

impl PlanReader {
    pub(super) fn of_command(step: &Step, argv: &[String], env: &Variables) -> Self {
        let variables = step.env.keys().filter_map(|name| env.get(name).cloned()).collect();
        Self::Command { workdir: step.workdir.clone(), argv: argv.to_vec(), variables }
    }

    /// Moves this reader's plans into the working folder below `root`, and all others out of it. A plan that the
    /// reader is about to save is noted, so that later commands are kept from that one too.
    pub(super) fn place_plans(&self, root: &Path) -> io::Result<()> {
        let mut plans = read_list(root)?;
        if let Self::Command { workdir, argv, .. } = self
            && let Some(saved) = plan_saved_by(workdir, argv).map(PathBuf::from).filter(|saved| !plans.contains(saved))
        {
            plans.push(saved);
            write_list(root, &plans)?;
        }
        for (position, plan) in plans.iter().enumerate() {
            let (working, waiting) = (root.join(WORK).join(plan), waiting_folder(root).join(position.to_string()));
            if !self.uses(plan, root) {
                move_if_present(&working, &waiting)?;
            } else if working.parent().is_some_and(Path::is_dir) {
                move_if_present(&waiting, &working)?;
            }
        }
        Ok(())
    }

    fn uses(&self, plan: &Path, root: &Path) -> bool {
        let Self::Command { workdir, argv, variables } = self else { return matches!(self, Self::Everyone) };
        let name = plan.file_name().and_then(OsStr::to_str).unwrap_or_default();
        uses_plan(name, argv, variables, |word| read_script(&root.join(WORK).join(workdir).join(word)))
    }
}

/// Returns the start of a file, if it is text.
fn read_script(path: &Path) -> Option<String> {
    let mut start = Vec::new();
    File::open(path.is_file().then_some(path)?).ok()?.take(MAX_SCRIPT_BYTES).read_to_end(&mut start).ok()?;
    (!start.contains(&0)).then(|| String::from_utf8_lossy(&start).into_owned())
}
