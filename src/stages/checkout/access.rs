//! Decides which credential goes to which address, and sends the requests that git does not.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, LOCATION};
use reqwest::{Client, Method, Response, redirect};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::address::is_safe_transport;
use crate::config::{AddressPrefix, CheckoutSettings};
use crate::evidence::{OrFail, Reason, Result};
use crate::repo::{Repo, basic_authorization};
use crate::step::Runner;

pub(super) const MAX_REDIRECTS: usize = 5;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

/// The credentials that a checkout may use, and its HTTP client.
pub(super) struct Access {
    runner: Runner,
    settings: CheckoutSettings,
    /// The address of the job's own repository. A local command has none.
    github: Option<Url>,
    job_authorization: Option<SecretString>,
    /// The client is made on first use, because loading certificates takes time.
    client: OnceLock<Client>,
}

/// A request that may be redirected.
pub(super) struct Request {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) body: String,
    /// Whether it may carry the credential that its address has.
    pub(super) signs_in: bool,
}

impl Access {
    pub(super) fn new(repo: &Repo, runner: Runner, settings: CheckoutSettings) -> Self {
        let github = repo.server().and_then(|server| Url::parse(&server.url).ok());
        let job_authorization = repo.server().and_then(|server| server.authorization.clone());
        Self { runner, settings, github, job_authorization, client: OnceLock::new() }
    }

    pub(super) fn github(&self) -> Option<&Url> {
        self.github.as_ref()
    }

    /// Returns the `Authorization` header for an address: a configured credential, or on GitHub the job's token.
    pub(super) fn authorization(&self, url: &Url) -> Result<Option<SecretString>> {
        let is_own_repository = self.github().is_some_and(|own| AddressPrefix::of(own).covers(url));
        if let Some(credential) = self.settings.credential_for(url).filter(|_| !is_own_repository) {
            let password = self.runner.secret(&credential.password_secret)?;
            return Ok(Some(basic_authorization(&credential.username, password.trim())));
        }
        let is_on_github = self.github().is_some_and(|own| own.origin() == url.origin());
        Ok(self.job_authorization.clone().filter(|_| is_on_github))
    }

    /// Sends a request and follows its redirects. No credential goes along once they leave the first server.
    pub(super) async fn send(&self, mut request: Request) -> Result<Response> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send_once(&request).await?;
            let Some(next) = redirect_of(&response) else { return Ok(response) };
            if next.origin() != request.url.origin() {
                request.signs_in = false;
                request.headers.remove(AUTHORIZATION);
            }
            request.url = next;
        }
        Err(Reason::CheckoutFailed.because("the server redirects too often"))
    }

    /// Sends a request, whose answer may be a redirect. No message holds its path or query, which can be a signature.
    pub(super) async fn send_once(&self, request: &Request) -> Result<Response> {
        let Request { method, url, headers, body, signs_in } = request;
        if !is_safe_transport(url, self.github()) {
            return Err(Reason::CheckoutFailed.because("the server names an address that is not HTTPS"));
        }
        let mut headers = headers.clone();
        if *signs_in
            && !headers.contains_key(AUTHORIZATION)
            && let Some(authorization) = self.authorization(url)?
        {
            let value = HeaderValue::from_str(authorization.expose_secret());
            headers.insert(AUTHORIZATION, value.or_fail(Reason::CheckoutFailed, "a credential cannot be sent")?);
        }
        let sent = self.client()?.request(method.clone(), url.clone()).headers(headers).body(body.clone()).send().await;
        let server = url.origin().ascii_serialization();
        sent.map_err(reqwest::Error::without_url).or_fail(Reason::CheckoutFailed, format!("{server} did not answer"))
    }

    fn client(&self) -> Result<&Client> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let client = Client::builder()
            .user_agent(concat!("release-sentinel/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(STALL_TIMEOUT)
            .redirect(redirect::Policy::none())
            .build()
            .or_fail(Reason::CheckoutFailed, "cannot set up HTTPS; check the CA certificates and proxy variables")?;
        Ok(self.client.get_or_init(|| client))
    }
}

/// Returns the address that an answer redirects to, if it does.
pub(super) fn redirect_of(response: &Response) -> Option<Url> {
    let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection())?;
    response.url().join(location.to_str().ok()?).ok()
}
