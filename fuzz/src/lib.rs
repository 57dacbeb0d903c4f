//! Properties of the product's own parsers and matchers, for a fuzzer to try to break.
//!
//! The product's files are included by path, so that none of its heavy dependencies is compiled. The modules here have
//! the names that those files import from.
#![allow(dead_code)]

mod comments;
mod step;
#[path = "../../src/support/hashing.rs"]
mod support;
mod templates;

mod evidence {
    pub const SHORT_DIGITS: usize = 12;
}

pub use comments::{markers, reviews};
pub use step::{archives, masking};
pub use templates::templates;
