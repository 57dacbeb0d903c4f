//! The ten tools: their names, their words for a model, and their arguments.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::release::Transition;

const MAX_JUSTIFICATION: usize = 2000;

/// One of the ten operations through which a driver moves a release.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    InspectScope,
    RunGates,
    Build,
    EvaluatePolicy,
    RequestApproval,
    ConsumeGrant,
    Deploy,
    Verify,
    RollBack,
    Summarise,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NoArguments {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ApprovalArguments {
    /// Why the evidence supports this release, in a few plain sentences for the reviewer. At most 2000 characters.
    // Not a `maxLength`: llama.cpp cannot build a grammar from one this large, and then constrains no call at all.
    justification: String,
}

impl Tool {
    pub const ALL: [Self; 10] = [
        Self::InspectScope,
        Self::RunGates,
        Self::Build,
        Self::EvaluatePolicy,
        Self::RequestApproval,
        Self::ConsumeGrant,
        Self::Deploy,
        Self::Verify,
        Self::RollBack,
        Self::Summarise,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::InspectScope => "inspect_release_scope",
            Self::RunGates => "run_release_gates",
            Self::Build => "build_release_candidate",
            Self::EvaluatePolicy => "evaluate_release_policy",
            Self::RequestApproval => "request_human_approval",
            Self::ConsumeGrant => "consume_human_grant",
            Self::Deploy => "deploy_release",
            Self::Verify => "verify_release",
            Self::RollBack => "rollback_release",
            Self::Summarise => "summarise_release",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::InspectScope => "List the changed files and the components that they select. Call this first.",
            Self::RunGates => "Run the tests and checks that those components need.",
            Self::Build => "Build the files that would be deployed.",
            Self::EvaluatePolicy => "Judge the change and the gates' results: ALLOW, REVIEW or BLOCK.",
            Self::RequestApproval => "Seal the plan and ask a person to review it. This approves nothing.",
            Self::ConsumeGrant => "Check that a person approved this plan, and spend that approval.",
            Self::Deploy => "Deploy the approved plan, once.",
            Self::Verify => "Check the target after the deploy.",
            Self::RollBack => "Put the earlier release back after a failed deploy or verification.",
            Self::Summarise => "Report the release's state and outcome. This changes nothing.",
        }
    }

    /// The JSON Schema of its arguments.
    pub fn schema(self) -> Map<String, Value> {
        let generator = SchemaSettings::default().with(|settings| settings.meta_schema = None).into_generator();
        let mut schema = match self {
            Self::RequestApproval => generator.into_root_schema_for::<ApprovalArguments>(),
            _ => generator.into_root_schema_for::<NoArguments>(),
        };
        schema.remove("title");
        // OpenAI refuses an object schema that has no `properties`.
        schema.ensure_object().entry("properties").or_insert(json!({}));
        std::mem::take(schema.ensure_object())
    }

    /// Whether it moves the release on.
    pub fn writes(self) -> bool {
        self.transition(None).is_some()
    }

    /// Checks `arguments` against the schema, and returns the justification if there is one.
    pub(super) fn read_arguments(self, arguments: &Value) -> Result<Option<String>, String> {
        let none = json!({});
        let arguments = match arguments {
            Value::Null => &none,
            Value::Object(_) => arguments,
            _ => return Err("the arguments must be a JSON object".into()),
        };
        if self != Self::RequestApproval {
            return NoArguments::deserialize(arguments).map(|_| None).map_err(|error| error.to_string());
        }
        match ApprovalArguments::deserialize(arguments).map_err(|error| error.to_string())?.justification {
            text if text.chars().count() > MAX_JUSTIFICATION => {
                Err(format!("`justification` has at most {MAX_JUSTIFICATION} characters"))
            }
            text => Ok(Some(text)),
        }
    }

    pub(super) fn transition(self, justification: Option<String>) -> Option<Transition> {
        Some(match self {
            Self::InspectScope => Transition::InspectScope,
            Self::RunGates => Transition::RunGates,
            Self::Build => Transition::Build,
            Self::EvaluatePolicy => Transition::EvaluatePolicy,
            Self::RequestApproval => Transition::RequestApproval(justification),
            Self::ConsumeGrant => Transition::ConsumeGrant,
            Self::Deploy => Transition::Deploy,
            Self::Verify => Transition::Verify,
            Self::RollBack => Transition::RollBack,
            Self::Summarise => return None,
        })
    }
}

impl std::fmt::Display for Tool {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.name())
    }
}
