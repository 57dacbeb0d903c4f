//! The scripted model's part in a case.

use anyhow::Result;
use serde_json::{Value, json};

use crate::model::{Move, ScriptedModel};
use crate::story::DEPLOY_TOKEN;

pub(super) const KEY_VARIABLE: &str = "MODEL_KEY";
pub(super) const KEY: &str = "model-key-7be20c94d1";

pub(super) struct CaseModel(ScriptedModel);

impl CaseModel {
    pub(super) fn start(moves: &[Move]) -> Result<Self> {
        ScriptedModel::start(moves.to_vec()).map(Self)
    }

    /// What makes it the driver.
    pub(super) fn config(&self) -> Value {
        json!({"agent": {"model": "scripted", "provider": "openai", "base_url": self.0.url(), "key_secret": KEY_VARIABLE}})
    }

    /// A move that was never made would let its case pass for nothing.
    pub(super) fn assert_played_and_told_no_secret(&self) {
        assert!(self.0.unplayed().is_empty(), "the model never came to {:?}", self.0.unplayed());
        for heard in self.0.heard() {
            assert_eq!(heard.key, KEY);
            let body = heard.body.to_string();
            assert!(!body.contains(KEY) && !body.contains(DEPLOY_TOKEN), "the model was told a secret: {body}");
        }
    }
}
