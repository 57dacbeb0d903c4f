//! Properties of the step layer.

mod archive;
mod output;

pub use archive::archives;
pub use output::masking;
