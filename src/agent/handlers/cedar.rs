//! Cedar policies. The principal is the driver, the action is the tool, and the resource is the environment.

use async_trait::async_trait;
use cedar_policy::{
    Authorizer, Context, Decision, Entities, EntityId, EntityUid, PolicyId, PolicySet, Request, Schema, ValidationMode,
    Validator,
};
use serde_json::json;

use crate::agent::{Call, Driver, Handler, Ruling, Tool};
use crate::config::CEDAR_HANDLER;

const MAX_BYTES: usize = 64 << 10;
/// Cedar's parser recurses on brackets and conditionals, with no limit of its own.
const MAX_DEPTH: usize = 16;
const MAX_CONDITIONALS: usize = 32;

const CONTEXT: &str = "{ environment: String, verdict: String, components: Set<String>, files_changed: Long, \
    author: String, call_count: Long, tool_call_count: Long, hour_utc: Long, weekday_utc: String }";

/// The handler that allows what a validated set of Cedar policies permits.
pub(in crate::agent) struct Cedar {
    policies: PolicySet,
    schema: Schema,
}

impl Cedar {
    pub(super) fn parse(source: &str) -> Result<Self, String> {
        let depths = source.bytes().scan(0_usize, |depth, byte| {
            *depth = (*depth + usize::from(b"([{".contains(&byte))).saturating_sub(b")]}".contains(&byte).into());
            Some(*depth)
        });
        let conditionals = source.split(|letter: char| !letter.is_alphabetic()).filter(|word| *word == "then").count();
        if source.len() > MAX_BYTES || depths.max() > Some(MAX_DEPTH) || conditionals > MAX_CONDITIONALS {
            return Err(format!(
                "the limits are {MAX_BYTES} bytes, brackets {MAX_DEPTH} deep and {MAX_CONDITIONALS} uses of `then`; \
                 simplify it"
            ));
        }
        let policies: PolicySet = source.parse().map_err(|error| format!("this is not Cedar: {error}"))?;
        if policies.templates().next().is_some() {
            return Err("a template is never linked, so it would have no effect; write it as a policy".into());
        }
        let schema = schema()?;
        let validation = Validator::new(schema.clone()).validate(&policies, ValidationMode::Strict);
        if let Some(error) = validation.validation_errors().next() {
            let (drivers, tools) = (quoted(Driver::ALL.map(Driver::name)), quoted(Tool::ALL.map(Tool::name)));
            return Err(format!(
                "{error}. The drivers are {drivers}; the actions are {tools}; the context is {CONTEXT}"
            ));
        }
        Ok(Self { policies, schema })
    }

    fn label(&self, id: &PolicyId) -> String {
        format!("`{}`", self.policies.annotation(id, "id").unwrap_or(id.as_ref()))
    }
}

fn quoted<const N: usize>(names: [&str; N]) -> String {
    names.map(|name| format!("{name:?}")).join(", ")
}

fn schema() -> Result<Schema, String> {
    let source = format!(
        "entity Driver enum [{}]; entity Environment; \
         action {} appliesTo {{ principal: Driver, resource: Environment, context: {CONTEXT} }};",
        quoted(Driver::ALL.map(Driver::name)),
        quoted(Tool::ALL.map(Tool::name)),
    );
    Schema::from_cedarschema_str(&source).map(|(schema, _)| schema).map_err(|error| error.to_string())
}

fn entity(kind: &str, id: &str) -> anyhow::Result<EntityUid> {
    Ok(EntityUid::from_type_name_and_id(kind.parse()?, EntityId::new(id)))
}

#[async_trait]
impl Handler for Cedar {
    fn name(&self) -> &str {
        CEDAR_HANDLER
    }

    async fn judge(&self, call: &Call) -> anyhow::Result<Ruling> {
        let at = call.at.to_zoned_datetime(jiff::tz::TimeZone::UTC);
        let context = json!({
            "environment": call.facts.environment,
            "verdict": call.verdict.map_or("NONE".into(), |verdict| verdict.to_string()),
            "components": call.facts.components,
            "files_changed": call.facts.files_changed,
            "author": call.facts.author,
            "call_count": call.count,
            "tool_call_count": call.tool_count,
            "hour_utc": at.hour(),
            "weekday_utc": at.strftime("%A").to_string(),
        });
        let request = Request::new(
            entity("Driver", call.driver.name())?,
            entity("Action", call.tool.name())?,
            entity("Environment", &call.facts.environment)?,
            Context::from_json_value(context, None)?,
            Some(&self.schema),
        )?;
        let response = Authorizer::new().is_authorized(&request, &self.policies, &Entities::empty());
        // Cedar skips a policy that fails to evaluate, which for a `forbid` would let the call through.
        if let Some(error) = response.diagnostics().errors().next() {
            return Ok(Ruling::Deny(error.to_string()));
        }
        let mut matched = Vec::from_iter(response.diagnostics().reason().map(|id| self.label(id)));
        matched.sort();
        Ok(match response.decision() {
            Decision::Allow => Ruling::Proceed,
            Decision::Deny if matched.is_empty() => Ruling::Deny("no policy permits this call".into()),
            Decision::Deny => Ruling::Deny(format!("forbidden by the policy {}", matched.join(", "))),
        })
    }
}
