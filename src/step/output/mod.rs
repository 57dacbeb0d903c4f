//! Where a step's output goes: masked, bounded, and never readable as a workflow command.

mod console;
mod foreign_secrets;
mod mask;
mod transcript;

pub use console::Console;
pub(super) use foreign_secrets::without_foreign_secrets;
pub use mask::holds_password;
pub use transcript::Logs;
pub(super) use transcript::{Captured, Stream, Transcript};
