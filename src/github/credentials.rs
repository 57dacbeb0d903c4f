//! The token that requests carry: the job's own, or one that a GitHub App's key earns.

use std::sync::OnceLock;

use futures::FutureExt;
use futures::future::BoxFuture;
use http::Method;
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::Mutex;

use super::api::{Call, GitHub};
use crate::evidence::{OrFail, Reason, Result};
use crate::step::Console;

pub enum Credentials {
    Token(SecretString),
    App { id: String, private_key: SecretString },
}

pub(super) struct TokenSource {
    credentials: Credentials,
    issued: Mutex<Option<(SecretString, Timestamp)>>,
    app_slug: OnceLock<String>,
}

impl TokenSource {
    pub(super) fn new(credentials: Credentials, console: &Console) -> Self {
        let (Credentials::Token(secret) | Credentials::App { private_key: secret, .. }) = &credentials;
        console.mask(secret.expose_secret());
        Self { credentials, issued: Mutex::default(), app_slug: OnceLock::new() }
    }

    /// Notes which App GitHub takes us for.
    pub(super) fn acts_as(&self, slug: &str) {
        self.app_slug.get_or_init(|| slug.into());
    }

    /// The workflow token's bot, or our App's: the jobs of one release may use either.
    pub(super) fn is_our_login(&self, login: &str) -> bool {
        let slug = login.strip_suffix("[bot]");
        slug.is_some_and(|slug| slug == "github-actions" || self.app_slug.get().is_some_and(|ours| ours == slug))
    }
}

impl GitHub {
    /// Boxed, because earning a token takes requests, and a request asks for its token.
    pub fn token(&self) -> BoxFuture<'_, Result<SecretString>> {
        async move {
            let (id, private_key) = match &self.tokens.credentials {
                Credentials::Token(token) => return Ok(token.clone()),
                Credentials::App { id, private_key } => (id, private_key),
            };
            // An installation token lasts an hour, and a deploy can outlast it.
            let mut issued = self.tokens.issued.lock().await;
            let soon = Timestamp::now() + SignedDuration::from_mins(5);
            match issued.as_ref().filter(|(_, expires_at)| *expires_at > soon) {
                Some((token, _)) => Ok(token.clone()),
                None => Ok(issued.insert(self.installation_token(id, private_key).await?).0.clone()),
            }
        }
        .boxed()
    }

    async fn installation_token(&self, id: &str, private_key: &SecretString) -> Result<(SecretString, Timestamp)> {
        #[derive(Deserialize)]
        struct Installation {
            id: u64,
            app_slug: String,
        }
        #[derive(Deserialize)]
        struct Issued {
            token: String,
            expires_at: Timestamp,
        }
        let now = Timestamp::now().as_second();
        let claims = json!({"iss": id, "iat": now - 60, "exp": now + 540});
        let jwt = EncodingKey::from_rsa_pem(private_key.expose_secret().as_bytes())
            .and_then(|key| jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key))
            .or_fail(Reason::UsageInvalid, "`app-private-key` must be the App's whole RSA key, in PEM form")?;
        self.console.mask(&jwt);
        let jwt = SecretString::from(jwt);

        let find = self.call(Method::GET, "/installation", "metadata: read").bearer(jwt.clone());
        let installation: Installation = self.send(&find).await?.found()?.ok_or_else(|| {
            Reason::PermissionMissing
                .because(format!("App {id} is not installed on {}. Install it.", self.repository()))
        })?;
        self.tokens.acts_as(&installation.app_slug);
        let name = self.repository().rsplit('/').next();
        let path = format!("/app/installations/{}/access_tokens", installation.id);
        let issue = Call::new(Method::POST, path, "metadata: read").bearer(jwt).body(json!({"repositories": [name]}));
        let issued: Issued = self.send(&issue).await?.json()?;
        self.console.mask(&issued.token);
        Ok((issued.token.into(), issued.expires_at))
    }
}
