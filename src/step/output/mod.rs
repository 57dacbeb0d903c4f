//! Where a step's output goes: masked, bounded, and never readable as a workflow command.

mod console;
mod mask;
mod transcript;

pub use console::Console;
pub use mask::holds_password;
pub(super) use mask::without_foreign_secrets;
pub use transcript::Logs;
pub(super) use transcript::{Captured, Stream, Transcript};
