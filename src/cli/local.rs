//! How local commands find the repository and its configuration.

use std::path::PathBuf;

pub(super) use crate::release::working_tree::{find_config, load_config, repository_root};

/// The `--config` option.
#[derive(Clone, clap::Args)]
pub(super) struct ConfigArg {
    /// The configuration file [default: .github/release-sentinel.yml in this repository]
    #[arg(long, value_name = "FILE")]
    pub(super) config: Option<PathBuf>,
}
