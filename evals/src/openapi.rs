//! Holds recorded traffic against GitHub's OpenAPI description.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jsonschema::{Draft, Validator};
use regex::Regex;
use serde_json::{Value, json};

use crate::github::Exchange;

/// Parameters whose values may hold slashes.
const SPANNING: [&str; 5] = ["{ref}", "{path}", "{branch}", "{basehead}", "{tree_sha}"];

pub struct Description {
    document: Value,
    /// Path templates, the most specific first.
    templates: Vec<(Regex, String)>,
    validators: HashMap<String, Validator>,
    /// `METHOD template` of each operation that was checked.
    pub seen: BTreeSet<String>,
}

impl Description {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).with_context(|| format!("reading {}", path.display()))?;
        let mut document: Value = serde_json::from_slice(&bytes)?;
        allow_nulls(&mut document);
        let mut templates = Vec::new();
        for template in document["paths"].as_object().context("no paths")?.keys() {
            let part = |part: &str| match part {
                _ if SPANNING.contains(&part) => ".+".to_owned(),
                _ if part.starts_with('{') => "[^/]+".to_owned(),
                _ => regex::escape(part),
            };
            let pattern = template.split('/').map(part).collect::<Vec<_>>().join("/");
            templates.push((Regex::new(&format!("^{pattern}$"))?, template.clone()));
        }
        templates.sort_by_key(|(_, template)| {
            std::cmp::Reverse(template.split('/').count() - template.matches('{').count())
        });
        Ok(Self { document, templates, validators: HashMap::new(), seen: BTreeSet::new() })
    }

    /// Checks the operation, query, request body and successful reply of every REST exchange.
    pub fn violations(&mut self, exchanges: &[Exchange]) -> BTreeSet<String> {
        let mut violations = BTreeSet::new();
        for exchange in exchanges.iter().filter(|exchange| exchange.is_rest() && exchange.fault.is_none()) {
            if let Err(error) = self.check(exchange) {
                violations.insert(format!("{} {}: {error:#}", exchange.method, exchange.path));
            }
        }
        violations
    }

    fn check(&mut self, exchange: &Exchange) -> Result<()> {
        let path = exchange.path.trim_start_matches("/api/v3");
        let (_, template) =
            self.templates.iter().find(|(pattern, _)| pattern.is_match(path)).context("no such path")?;
        let operation = self.document["paths"][template][exchange.method.to_lowercase()].clone();
        ensure!(operation.is_object(), "no such method");
        self.seen.insert(format!("{} {template}", exchange.method));

        for (name, value) in url::form_urlencoded::parse(exchange.query.as_bytes()) {
            let mut parameters = operation["parameters"].as_array().into_iter().flatten().map(|one| self.follow(one));
            let Some(parameter) = parameters.find(|one| one["in"] == "query" && one["name"] == *name) else {
                bail!("no such query parameter: {name}");
            };
            let schema = parameter["schema"].clone();
            let value = if schema["type"] == "string" { json!(value) } else { serde_json::from_str(&value)? };
            self.validate(&schema, &value).with_context(|| format!("the query's {name}"))?;
        }
        let schema_of = |body: &Value| body["content"]["application/json"]["schema"].clone();
        if !exchange.request_body.is_empty() {
            let schema = schema_of(&operation["requestBody"]);
            self.validate(&schema, &serde_json::from_slice(&exchange.request_body)?).context("the request")?;
        }
        // The description leaves most refusals out.
        if exchange.status < 400 {
            let reply = self.follow(&operation["responses"][exchange.status.to_string()]);
            ensure!(reply.is_object(), "no such status: {}", exchange.status);
            if exchange.reply_is_json {
                self.validate(&schema_of(reply), &serde_json::from_slice(&exchange.reply_body)?)
                    .context("the reply")?;
            }
        }
        Ok(())
    }

    fn follow<'a>(&'a self, value: &'a Value) -> &'a Value {
        value["$ref"].as_str().and_then(|target| self.document.pointer(&target[1..])).unwrap_or(value)
    }

    fn validate(&mut self, schema: &Value, value: &Value) -> Result<()> {
        ensure!(schema.is_object(), "the description has no schema for it");
        let key = schema.to_string();
        if !self.validators.contains_key(&key) {
            let root = json!({"allOf": [schema], "components": {"schemas": self.document["components"]["schemas"]}});
            let validator = jsonschema::options().with_draft(Draft::Draft4).build(&root);
            self.validators.insert(key.clone(), validator.map_err(|error| anyhow!("a bad schema: {error}"))?);
        }
        let errors = self.validators[&key].iter_errors(value);
        let errors: Vec<_> =
            errors.map(|error| format!("{}: {:.300}", error.instance_path(), error.to_string())).collect();
        ensure!(errors.is_empty(), "{}", errors.join("; "));
        Ok(())
    }
}

/// Rewrites OpenAPI 3.0's `nullable` as JSON Schema.
fn allow_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(allow_nulls),
        Value::Object(fields) => {
            fields.values_mut().for_each(allow_nulls);
            if fields.get("nullable") == Some(&Value::Bool(true)) {
                *value = json!({"anyOf": [{"type": "null"}, value.take()]});
            }
        }
        _ => {}
    }
}
