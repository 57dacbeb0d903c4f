//! Hands the files that `changes` steps left to the deploy steps.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{Session, SessionState};
use crate::config::Step;
use crate::evidence::{OrFail, Reason, Result};
use crate::step::archive::{self, Additions};
use crate::step::folders::WORK;
use crate::step::saved_plans::{self, PlanReader, is_saved_plan};
use crate::support::blocking;

const CANNOT: &str = "The files that a `changes` step left cannot be handed to the deploy steps";

impl Session {
    /// Adds the files that `step` left to the working folder. None of them replaces a file of the release.
    pub async fn add_files(&self, tar: TempPath, step: &Step) -> Result<()> {
        let mut state = self.state.lock().await;
        state.last_step = Some(step.clone());
        self.gather(&mut state).await?;
        let placement = self.placement(self.root.path(), false);
        let mut additions = std::mem::take(&mut state.additions);
        let adding = move || -> io::Result<(Additions, Vec<PathBuf>)> {
            placement.apply()?;
            // An earlier step's plan comes back for the moment, so that this step's can replace it.
            PlanReader::Everyone.place_plans(&placement.root)?;
            additions.unpack(&tar, &placement.root, Path::new(WORK))?;
            // The step's copy of `.git` must not reach a deploy step that has not asked for one.
            for path in &placement.paths {
                archive::remove_tree(&placement.root.join(WORK).join(OsStr::from_bytes(path)))?;
            }
            let added = additions.paths().filter(|path| is_saved_plan(&placement.root.join(path)));
            let plans = Vec::from_iter(added.filter_map(|path| Some(path.strip_prefix(WORK).ok()?.to_owned())));
            saved_plans::write_list(&placement.root, &plans)?;
            PlanReader::Nobody.place_plans(&placement.root)?;
            Ok((additions, plans))
        };
        let (additions, plans) = blocking(adding).await.or_fail(Reason::IoFailed, CANNOT)?;
        for plan in plans {
            self.runner.console().say(&format!(
                "{} is a saved plan, which can hold secrets, so only a command that names or applies it gets it. To \
                 give it to another, name the file in that step's `env`.",
                plan.display()
            ));
        }
        state.additions = additions;
        Ok(())
    }

    /// Copies the added files that lie in the working folder's `from` to `into`, for the workflow's own steps.
    pub async fn copy_added_files(&self, from: &str, into: PathBuf) -> Result<()> {
        let mut state = self.state.lock().await;
        if state.additions.is_empty() {
            return Ok(());
        }
        self.gather(&mut state).await?;
        let (additions, root, folder) =
            (state.additions.clone(), self.root.path().to_owned(), Path::new(WORK).join(from));
        let copying = move || {
            PlanReader::Everyone.place_plans(&root)?;
            additions.copy(&root, &folder, &into)?;
            PlanReader::Nobody.place_plans(&root)
        };
        blocking(copying).await.or_fail(Reason::IoFailed, CANNOT)
    }

    /// Brings the session's files to the host, if a step in a container has them.
    async fn gather(&self, state: &mut SessionState) -> Result<()> {
        let Some(step) = state.last_step.clone() else { return Ok(()) };
        let stuck =
            |_| Reason::DockerUnavailable.because(format!("{CANNOT}: their folder cannot be copied out of Docker."));
        self.bring_to_host(state, &step).await.map_err(stuck)
    }
}
