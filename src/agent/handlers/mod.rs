//! The handlers that the configuration can name.

mod cedar;
mod human;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Chain;
use super::model::ModelClient;
use crate::config::{self, Oversight};
use crate::evidence::{Reason, Result};

/// Builds the configured chain. Cedar comes first, so a call that it denies costs no tokens and nobody's time.
pub(super) fn configured(
    config: &config::Agent,
    policies: &BTreeMap<String, String>,
    model: Option<Arc<ModelClient>>,
) -> Result<Chain> {
    let mut chain = Chain::default();
    if let Some(cedar) = cedar(config, policies)? {
        chain = chain.with(cedar)?;
    }
    match (&config.oversight, model) {
        (None, _) => Ok(chain),
        (Some(Oversight::Smart(rubric)), Some(model)) => chain.with(human::Smart { model, rubric: rubric.clone() }),
        (Some(_), _) => chain.with(human::Ask),
    }
}

/// Parses and validates the configured policies, if there are any.
pub(super) fn cedar(config: &config::Agent, policies: &BTreeMap<String, String>) -> Result<Option<cedar::Cedar>> {
    let Some(path) = &config.cedar else { return Ok(None) };
    let source = policies.get(path).ok_or_else(|| "there is no such file; commit it, or correct the path".to_owned());
    let parsed = source.and_then(|source| cedar::Cedar::parse(source));
    parsed.map(Some).map_err(|cause| Reason::ConfigInvalid.because(format!("agent.interventions: {path}: {cause}")))
}
