//! The ten tools, the guard and handlers in front of them, and the drivers that call them.

mod asking;
mod chain;
mod dispatch;
pub(crate) mod drivers;
mod guard;
mod handlers;
mod local;
mod model;
#[cfg(test)]
mod tests;
mod text;
mod tools;

use std::collections::BTreeMap;
use std::process::ExitCode;

use tokio_util::sync::CancellationToken;

pub(crate) use asking::Asker;
pub use async_trait::async_trait;
pub use chain::{Call, Chain, Driver, Handler, Ruling};
pub use dispatch::{Dispatcher, Reply};
pub use drivers::fixed_order;
pub(crate) use local::LocalPlan;
pub use local::{LocalOptions, LocalRelease, chain};
pub use tools::Tool;

use crate::config;
pub use crate::evidence::{Digest, Ending, Failure, Family, Outcome, Reason, Result, Verdict};
pub use crate::release::Facts;
use crate::release::Release;
use crate::step::Console;
use model::ModelClient;

/// Where a release runs, which settles who can answer a handler's question.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Actions,
    Terminal,
    Unattended,
}

/// What driving a release needs besides the release and its configuration.
#[derive(Clone)]
pub(crate) struct Setting {
    pub place: Place,
    /// What a person asked the model to do.
    pub request: Option<String>,
    /// Cedar source by configured path.
    pub policies: BTreeMap<String, String>,
    pub console: Console,
    pub cancel: CancellationToken,
}

/// Supervises a step if this process was started to do so, and then returns the code to exit with.
///
/// A release runs each step under a second copy of the running program, so `main` must call this first.
pub fn supervise_step_if_asked() -> Option<ExitCode> {
    let is_asked = std::env::args_os().nth(1).is_some_and(|first| first == crate::step::MODE_ARGUMENT);
    is_asked.then(crate::step::confine_main)
}

/// Finds the set-up errors that the configuration's text alone does not show.
pub(crate) fn check(config: &config::Agent, policies: &BTreeMap<String, String>) -> Result<()> {
    handlers::cedar(config, policies).map(drop)
}

/// Drives a release as far as this job can take it. However the driver stops, the release is finished.
pub(crate) async fn drive(release: Release, config: &config::Agent, setting: Setting) -> Ending {
    let model = ModelClient::configured(config, &setting);
    let chain = match handlers::configured(config, &setting.policies, model.clone()) {
        Ok(chain) => chain,
        Err(failure) => return release.finish(Some(failure)).await,
    };
    // Outside Actions the model drives only on request, though a handler may still consult it.
    let model_may_drive = setting.place == Place::Actions || setting.request.is_some();
    let model = if model_may_drive { model } else { None };
    let driver = if model.is_some() { Driver::Model } else { Driver::FixedOrder };
    let mut dispatcher = Dispatcher::new(release, chain, driver, Asker::at(&setting), setting.console.clone());
    let driven = match model {
        Some(model) => drivers::converse(&mut dispatcher, &model, setting.request.as_deref()).await,
        None => drivers::fixed_order(&mut dispatcher).await,
    };
    let ending = dispatcher.finish(driven.clone().err()).await;
    if let Some(stopped) = driven.err().filter(|stopped| ending.failure.as_ref() != Some(stopped)) {
        setting.console.say(&format!("The driver stopped ({}): {stopped}", stopped.reason));
    }
    ending
}

/// Returns the configured handlers, for a caller that adds its own or brings its own driver.
fn configured_chain(config: &config::Agent, setting: &Setting) -> Result<Chain> {
    handlers::configured(config, &setting.policies, ModelClient::configured(config, setting))
}
