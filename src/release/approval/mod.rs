//! Whether a plan has a valid grant. Each way of failing has its own reason code.
//!
//! A [`GrantSource`] says who approved a plan, and each source has a file of its own here. The release job then applies
//! the [`clauses`], which hold whatever the source is.

mod authors;
pub(super) mod clauses;
pub(super) mod environment_review;
mod quoting;
mod source;

pub(super) use authors::Authors;
pub use source::{Answer, GrantSource};

#[cfg(test)]
pub(super) mod tests;
