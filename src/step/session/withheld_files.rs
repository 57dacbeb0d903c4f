//! Gives the `.git` folders and the saved Terraform plans only to the steps that need them.

use std::io;
use std::path::Path;

use super::Session;
use crate::config::Step;
use crate::step::exit::EarlyEnd;
use crate::step::repositories::Placement;
use crate::step::saved_plans::PlanReader;
use crate::step::supervisor::protocol::Order;
use crate::step::workplace::Workplace;

impl Session {
    /// Puts the `.git` folders in the working folder if the step asks for them, and otherwise takes them out.
    ///
    /// The saved plans go in too, so that the image's user comes to own them. Each command then keeps only its own.
    pub(super) async fn place_withheld_files(&self, place: &mut Workplace, step: &Step) -> Result<(), EarlyEnd> {
        if !self.repository_paths.is_empty() {
            let order = Order::PlaceRepositories(self.placement(&place.root, step.git));
            let moved = place.supervisor.ask(&order).await?;
            moved.map_err(|why| EarlyEnd::CouldNotStart(format!("`.git` cannot be moved: {why}")))?;
        }
        place.place_saved_plans(PlanReader::Everyone).await
    }

    /// Takes the `.git` folders and the saved plans out of the working folder on the host.
    pub(super) fn take_back_withheld_files(&self) -> io::Result<()> {
        self.placement(self.root.path(), false).apply()?;
        PlanReader::Nobody.place_plans(self.root.path())
    }

    pub(super) fn placement(&self, root: &Path, in_working_folder: bool) -> Placement {
        Placement { root: root.to_owned(), paths: self.repository_paths.clone(), in_working_folder }
    }
}
