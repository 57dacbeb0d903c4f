//! How this program itself connects to an OCI registry: over HTTPS, or over plain HTTP on loopback alone.

use std::time::Duration;

use http::header::WWW_AUTHENTICATE;
use oci_client::Reference;
use oci_client::client::{ClientConfig, ClientProtocol};
use url::Url;

use super::is_loopback;

const USER_AGENT: &str = concat!("release-sentinel/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Where a registry answers.
pub struct RegistryAddress {
    /// The scheme, host and port.
    pub origin: String,
    is_on_loopback: bool,
}

impl RegistryAddress {
    pub fn of(repository: &Reference) -> Self {
        let host = repository.resolve_registry();
        let is_on_loopback = Url::parse(&format!("https://{host}")).is_ok_and(|url| is_loopback(&url));
        let scheme = if is_on_loopback { "http" } else { "https" };
        Self { origin: format!("{scheme}://{host}"), is_on_loopback }
    }

    pub fn client_config(&self) -> ClientConfig {
        let mut config = ClientConfig {
            use_monolithic_push: true,
            connect_timeout: Some(CONNECT_TIMEOUT),
            user_agent: USER_AGENT,
            ..ClientConfig::default()
        };
        if self.is_on_loopback {
            config.protocol = ClientProtocol::Http;
            // A proxy would see the password in plain HTTP. The client ignores the runner's proxies only if it is given
            // one of its own, so it gets one from which every host is exempt.
            config.https_proxy = Some(self.origin.clone());
            config.no_proxy = Some("*".to_owned());
        }
        config
    }

    /// Tells whether the registry's token service is not on HTTPS. The client would send a password there anyway.
    pub async fn has_plain_token_service(&self) -> reqwest::Result<bool> {
        let mut http = reqwest::Client::builder().user_agent(USER_AGENT).connect_timeout(CONNECT_TIMEOUT);
        if self.is_on_loopback {
            http = http.no_proxy().tls_certs_only([]);
        }
        let answer = http.build()?.get(format!("{}/v2/", self.origin)).send().await?;
        if answer.status().is_server_error() {
            answer.error_for_status_ref()?;
        }
        let header = answer.headers().get(WWW_AUTHENTICATE).and_then(|header| header.to_str().ok());
        let challenges = http_auth::ChallengeParser::new(header.unwrap_or_default()).flatten();
        let bearers = challenges.filter(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"));
        let mut realms =
            bearers.flat_map(|bearer| bearer.params).filter(|(name, _)| name.eq_ignore_ascii_case("realm"));
        let is_private = |url: Url| url.scheme() == "https" || self.is_on_loopback && is_loopback(&url);
        Ok(realms.any(|(_, realm)| !Url::parse(&realm.to_unescaped()).is_ok_and(is_private)))
    }
}
