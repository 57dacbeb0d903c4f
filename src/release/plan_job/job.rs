//! The plan job before it has looked at its change.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use super::draft::Draft;
use super::input::{ActionsInput, PlanInput};
use super::open;
use crate::evidence::{Ending, Evidence, Outcome, Result, cancelled};
use crate::release::actions::JobContext;
use crate::release::settings::Settings;
use crate::release::states::{DraftPlan, Facts, JobState, NewPlan};

/// A plan job that is ready to start.
pub struct PlanJob {
    input: Arc<PlanInput>,
    /// None on someone's own machine, where nothing is posted.
    actions: Option<Arc<ActionsInput>>,
}

impl PlanJob {
    /// Makes a plan job that posts nothing.
    pub fn local(input: PlanInput) -> Self {
        Self { input: Arc::new(input), actions: None }
    }

    /// Makes the plan job of a workflow run, under the rules of the default branch.
    pub async fn in_actions(context: JobContext) -> Result<Self> {
        context.handover.clear()?;
        let (input, actions) = open::in_actions(context, None).await?;
        Ok(Self { input: Arc::new(input), actions: Some(Arc::new(actions)) })
    }

    pub fn settings(&self) -> &Settings {
        &self.input.settings
    }

    async fn draft(&self) -> Result<Draft> {
        let drafting = Draft::new(self.input.clone(), self.actions.clone());
        self.input.runner.cancel().run_until_cancelled(drafting).await.ok_or_else(cancelled)?
    }
}

#[async_trait]
impl NewPlan for PlanJob {
    async fn inspect_scope(&mut self) -> Result<(Box<dyn DraftPlan>, Value)> {
        let draft = self.draft().await?;
        let report = draft.announce_scope();
        Ok((Box::new(draft), report))
    }
}

#[async_trait]
impl JobState for PlanJob {
    fn facts(&self) -> Facts {
        Facts::of(&self.input.subject, None)
    }

    async fn close(self: Box<Self>, ending: Ending, evidence: &Evidence) -> Ending {
        // A driver that never looked at the scope still leaves a plan, so that its decisions get a receipt.
        if ending.outcome != Outcome::Error
            && let Ok(draft) = self.draft().await
        {
            return Box::new(draft).close(ending, evidence).await;
        }
        self.input.runner.clean_up().await;
        ending.masked(|text| self.input.runner.console().masked(text))
    }
}
