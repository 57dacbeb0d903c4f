//! Signed identities: the OIDC issuer, and the GitHub App.

use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::access::{Credential, Holder, Level, bearer};
use super::http::{Answer, Reply, Request};
use super::shapes::{LONG_AGO, fill, links, time, user_id};
use super::{Permissions, State};

pub const APP_ID: u64 = 271_828;
const APP_SLUG: &str = "release-app";
const INSTALLATION_ID: u64 = 314_159;
const KEY_ID: &str = "stand-in";

/// Switches that spoil the OIDC tokens.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Oidc {
    /// Signs with a key that the issuer does not publish.
    pub bad_signature: bool,
    /// Added to `iat`, `nbf` and `exp`.
    pub clock_offset_seconds: i64,
    /// Claims to replace, `iss` and `aud` included; `null` removes one.
    pub claims: Map<String, Value>,
    #[serde(skip)]
    pub(super) issued: Vec<String>,
}

/// An RSA key in PKCS#1, made on first use.
struct Key(LazyLock<Option<Vec<u8>>>);

static ISSUER_KEY: Key = Key(LazyLock::new(Key::generate));
static APP_KEY: Key = Key(LazyLock::new(Key::generate));

impl Key {
    fn generate() -> Option<Vec<u8>> {
        // At this size, PKCS#8 is a fixed header followed by the PKCS#1 form.
        const PKCS8_HEADER: usize = 26;
        Some(KeyPair::generate(KeySize::Rsa2048).ok()?.as_der().ok()?.as_ref()[PKCS8_HEADER..].to_vec())
    }

    fn der(&self) -> Result<&[u8]> {
        self.0.as_deref().ok_or_else(|| anyhow!("no RSA key could be made"))
    }

    fn public(&self) -> Result<Jwk> {
        Ok(Jwk::from_encoding_key(&EncodingKey::from_rsa_der(self.der()?), Algorithm::RS256)?)
    }

    fn sign(&self, claims: &Value) -> Result<String> {
        let mut header = Header::new(Algorithm::RS256);
        header.kid = Some(KEY_ID.to_owned());
        Ok(jsonwebtoken::encode(&header, claims, &EncodingKey::from_rsa_der(self.der()?))?)
    }

    fn verify(&self, token: &str) -> Result<Value> {
        let key = DecodingKey::from_jwk(&self.public()?)?;
        Ok(jsonwebtoken::decode(token, &key, &Validation::new(Algorithm::RS256))?.claims)
    }
}

/// The App's private key, in the form in which GitHub hands it out.
pub fn app_private_key() -> Result<String> {
    Ok(pem::encode(&pem::Pem::new("RSA PRIVATE KEY", APP_KEY.der()?)).replace('\r', ""))
}

impl State {
    fn issuer(&self) -> String {
        format!("{}/_services/token", self.urls.server)
    }

    pub(super) fn oidc_discovery(&self) -> Reply {
        Reply::ok(json!({
            "issuer": self.issuer(), "jwks_uri": format!("{}/.well-known/jwks", self.issuer()),
            "id_token_signing_alg_values_supported": ["RS256"], "response_types_supported": ["id_token"],
        }))
    }

    pub(super) fn oidc_keys(&self) -> Answer {
        let key = fill(fill(json!(ISSUER_KEY.public()?), "kid", KEY_ID), "use", "sig");
        Ok(Reply::ok(json!({"keys": [key]})))
    }

    pub(super) fn id_token(&mut self, request: &Request) -> Answer {
        let token = bearer(request).unwrap_or_default();
        let job =
            self.jobs.iter().find(|job| job.status == "in_progress" && job.runtime_token.as_deref() == Some(token));
        let job = job.filter(|job| job.spec.permissions.allows("id-token", Level::Write));
        let job = job.ok_or_else(|| Reply::error(401, "Bad credentials"))?;
        let (run, variables) = (self.run(job.run)?, self.run_variables(job.run)?);
        let subject = match (&job.spec.environment, run.pull) {
            (Some(name), _) => format!("environment:{name}"),
            (None, Some(_)) => "pull_request".to_owned(),
            (None, None) => format!("ref:{}", run.git_ref),
        };
        let now = Timestamp::now().as_second() + self.oidc.clock_offset_seconds;
        let mut claims = json!({
            "iss": self.issuer(), "sub": format!("repo:{}:{subject}", self.full_name), "jti": crate::sha256(token),
            "aud": request.param("audience").unwrap_or_else(|| format!("{}/{}", self.urls.server, self.owner())),
            "iat": now, "nbf": now - 600, "exp": now + 300,
            "environment": job.spec.environment, "check_run_id": job.id.to_string(), "runner_environment": "self-hosted",
            "run_attempt": job.attempt.to_string(), "job_workflow_ref": variables["GITHUB_WORKFLOW_REF"],
            "job_workflow_sha": run.sha,
        });
        let copied = "repository repository_id repository_owner repository_owner_id actor actor_id ref ref_type sha \
            base_ref head_ref event_name run_id run_number workflow workflow_ref workflow_sha";
        for name in copied.split_whitespace() {
            claims[name] = variables[&format!("GITHUB_{}", name.to_uppercase())].as_str().into();
        }
        if let Some(claims) = claims.as_object_mut() {
            claims.extend(self.oidc.claims.clone());
            claims.retain(|_, value| !value.is_null());
        }
        let token = if self.oidc.bad_signature { &APP_KEY } else { &ISSUER_KEY }.sign(&claims)?;
        self.oidc.issued.push(token.clone());
        Ok(Reply::ok(json!({"value": token})))
    }

    /// What the installation may do, for a request that the App has signed.
    fn installed_app(&self, request: &Request) -> Result<Permissions, Reply> {
        let refuse = |message| Reply::error(401, message);
        let claims = APP_KEY.verify(bearer(request).unwrap_or_default());
        let claims = claims.map_err(|_| refuse("A JSON web token could not be decoded"))?;
        let now = Timestamp::now().as_second();
        if claims["iss"] != json!(APP_ID) && claims["iss"] != json!(APP_ID.to_string()) {
            return Err(Reply::error(404, "Integration not found"));
        }
        if claims["iat"].as_i64().is_none_or(|issued| issued > now) {
            return Err(refuse("'Issued at' claim ('iat') must be an Integer representing a time in the past"));
        }
        if claims["exp"].as_i64().is_none_or(|expires| expires > now + 600) {
            return Err(refuse("'Expiration time' claim ('exp') is too far in the future"));
        }
        self.app.clone().ok_or_else(Reply::not_found)
    }

    pub(super) fn installation(&self, request: &Request) -> Answer {
        let permissions = self.installed_app(request)?;
        let installation = json!({
            "id": INSTALLATION_ID, "app_id": APP_ID, "app_slug": APP_SLUG, "account": null, "events": [],
            "target_id": user_id(self.owner()), "target_type": "Organization", "repository_selection": "selected",
            "permissions": api_permissions(&permissions), "created_at": LONG_AGO, "updated_at": LONG_AGO,
        });
        let installation = fill(installation, "single_file_name suspended_by suspended_at", Value::Null);
        let url = format!("{}/app/installations/{INSTALLATION_ID}", self.urls.api());
        Ok(Reply::ok(links(installation, &url, "access_tokens html repositories")))
    }

    pub(super) fn installation_token(&mut self, installation: u64, request: &Request) -> Answer {
        #[derive(Default, Deserialize)]
        struct Body {
            permissions: Option<Permissions>,
        }
        let granted = self.installed_app(request)?;
        if installation != INSTALLATION_ID {
            return Err(Reply::not_found());
        }
        let body: Body = if request.body.is_empty() { Body::default() } else { request.json()? };
        let asked =
            body.permissions.map(|asked| asked.0.into_iter().map(|(name, level)| (name.replace('_', "-"), level)));
        let permissions = asked.map_or(granted.clone(), |asked| Permissions(asked.collect()));
        if !permissions.0.iter().all(|(scope, level)| granted.allows(scope, *level)) {
            return Err(Reply::invalid("The permissions requested are not granted to this installation."));
        }
        let shown = api_permissions(&permissions);
        let token =
            self.issue("ghs", Credential { holder: Holder::App, login: format!("{APP_SLUG}[bot]"), permissions });
        let expires_at = time(Timestamp::now() + SignedDuration::from_hours(1));
        Ok(Reply::created(json!({"token": token, "expires_at": expires_at, "permissions": shown})))
    }
}

fn api_permissions(permissions: &Permissions) -> Value {
    let held = permissions.0.iter().filter(|(scope, level)| *scope != "id-token" && **level != Level::None);
    held.map(|(scope, level)| (scope.replace('-', "_"), json!(level))).collect()
}
