//! Keeps what a build makes from private files out of a public repository's artifacts.

use crate::config::Config;
use crate::evidence::{Reason, Result};
use crate::step::{PUBLIC_OUTPUT_ADVICE, Runner};

/// Refuses the first of these builds that can read private files, if the repository is public.
pub fn refuse_exposure<'a>(runner: &Runner, config: &Config, builds: impl IntoIterator<Item = &'a str>) -> Result<()> {
    if !runner.is_public() {
        return Ok(());
    }
    for name in builds {
        let Some(build) = config.builds.get(name).filter(|it| !it.public_output && !it.is_artifact()) else { continue };
        let key = if !build.setup_secrets().is_empty() {
            "setup_secrets"
        } else if !config.checkout.credentials.is_empty() {
            "checkout.credentials"
        } else {
            continue;
        };
        let message = format!("builds.{name} can read private files through `{key}`. {PUBLIC_OUTPUT_ADVICE}.");
        return Err(Reason::ConfigInvalid.because(message));
    }
    Ok(())
}
