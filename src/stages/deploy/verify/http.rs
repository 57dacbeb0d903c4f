//! Fetching for URL probes.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use reqwest::header::{CACHE_CONTROL, HeaderMap, HeaderName, HeaderValue, LOCATION, PRAGMA};
use reqwest::{Client, Response, redirect};
use sha2::{Digest, Sha256};
use url::{Host, Url};

use super::probe::Miss;
use crate::config::{UrlProbe, template};
use crate::evidence::{Reason, Result};
use crate::step::{Runner, Values};

const MAX_BODY_BYTES: u64 = 16 << 20;
const MAX_REDIRECTS: usize = 10;
/// A connection that hangs must not use up the time for trying again.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(30);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// The job's variables that the probe names. Reading a secret also masks it.
pub(in crate::stages::deploy) fn variables(runner: &Runner, probe: &UrlProbe) -> Result<Values> {
    let unset = |name| {
        let fix = "Add it to the `env` of the workflow's release step.";
        Reason::SecretMissing.because(format!("A probe names the variable `{name}`, which is not set. {fix}"))
    };
    let secrets = probe.secrets.iter().map(|name| Ok((name.clone(), runner.secret(name)?)));
    let vars = probe.vars.iter().map(|name| Ok((name.clone(), runner.var(name).ok_or_else(|| unset(name))?)));
    secrets.chain(vars).collect()
}

pub(super) struct Endpoint {
    client: Client,
    url: Url,
    headers: HeaderMap,
    holds_secret: bool,
    status: Option<u16>,
    contains: Option<String>,
    header: Option<String>,
}

impl Endpoint {
    /// Without `reuse`, each request connects anew, and so can reach another instance behind a load balancer.
    pub(super) fn new(runner: &Runner, probe: &UrlProbe, values: &Values, reuse: bool) -> Result<Self, String> {
        let own = variables(runner, probe).map_err(|failure| format!("cannot be used: {failure}"))?;
        let expand = |text: &str| {
            template::expand(text, |name| values.get(name).or(own.get(name)))
                .map_err(|name| format!("has no value for `$({name})`"))
        };
        let written = expand(&probe.url)?;
        let url = Url::parse(&written).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("has a URL that is not an http:// or https:// address")?;
        let no_cache = HeaderValue::from_static("no-cache");
        let mut headers = HeaderMap::from_iter([(CACHE_CONTROL, no_cache.clone()), (PRAGMA, no_cache)]);
        for (name, value) in &probe.headers {
            let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(expand(value)?.trim()).ok());
            let (name, mut value) = parsed.ok_or_else(|| format!("has a value that the header {name} cannot hold"))?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(Self {
            client: client(&url, reuse).map_err(|error| format!("cannot set up HTTP: {}", cause(error)))?,
            url,
            headers,
            holds_secret: runner.console().masked(&written) != written,
            status: probe.status,
            contains: probe.contains.as_deref().map(expand).transpose()?,
            header: probe.header.clone(),
        })
    }

    /// Leaves out the user and the query. A URL with a secret has no label, since parsing may have respelt the secret.
    pub(super) fn label(&self) -> Option<String> {
        (!self.holds_secret).then(|| format!("{}{}", self.url.origin().ascii_serialization(), self.url.path()))
    }

    /// The named header, or else the body.
    pub(super) async fn read(&self) -> Result<Vec<u8>, Miss> {
        let response = self.get(self.url.clone()).await?;
        let header = self.header.as_ref().map(|name| {
            let values: Vec<&[u8]> = response.headers().get_all(name).iter().map(HeaderValue::as_bytes).collect();
            (!values.is_empty()).then(|| values.join(&b", "[..])).ok_or(Miss::Content(format!("has no header {name}")))
        });
        let mut body = Vec::new();
        if !self.stream(response, MAX_BODY_BYTES, |chunk| body.extend_from_slice(chunk)).await? {
            return Err(Miss::Error("has a body of more than the 16 MiB that are read".into()));
        }
        if self.contains.as_ref().is_some_and(|text| memchr::memmem::find(&body, text.as_bytes()).is_none()) {
            return Err(Miss::Content("answered without the text that `contains` asks for".into()));
        }
        header.unwrap_or(Ok(body))
    }

    /// Fetches a file below this URL, and reads no more of it than the approved one has.
    pub(super) async fn compare(&self, name: &Path, sha256: &str, bytes: u64) -> Result<(), Miss> {
        let mut url = self.url.clone();
        let name = percent_encode(name.as_os_str().as_bytes(), RESERVED);
        url.set_path(&format!("{}/{name}", self.url.path().trim_end_matches('/')));
        let mut hasher = Sha256::new();
        let is_whole = self.stream(self.get(url).await?, bytes, |chunk| hasher.update(chunk)).await?;
        match is_whole && hex::encode(hasher.finalize()) == sha256 {
            true => Ok(()),
            false => Err(Miss::Content("differs".into())),
        }
    }

    /// Follows redirects itself, so that the headers can never go to another origin.
    async fn get(&self, mut url: Url) -> Result<Response, Miss> {
        for _ in 0..=MAX_REDIRECTS {
            let request = self.client.get(url.clone()).headers(self.headers.clone());
            let response = request.send().await.map_err(|error| self.failed("could not be reached", error))?;
            let status = response.status();
            if self.status.map_or(status.is_success(), |expected| expected == status.as_u16()) {
                return Ok(response);
            }
            let location = response.headers().get(LOCATION).filter(|_| status.is_redirection());
            match location.and_then(|location| url.join(&String::from_utf8_lossy(location.as_bytes())).ok()) {
                Some(next) if next.origin() == self.url.origin() => url = next,
                Some(_) => return Err(Miss::Error("redirects to another origin, which is not followed".into())),
                None => return Err(Miss::Error(format!("answered with status {}", status.as_u16()))),
            }
        }
        Err(Miss::Error(format!("redirects more than {MAX_REDIRECTS} times")))
    }

    /// Hands over the decoded body. False when it is longer than `most`.
    async fn stream(&self, mut response: Response, most: u64, mut take: impl FnMut(&[u8])) -> Result<bool, Miss> {
        let mut length = 0;
        while let Some(chunk) = response.chunk().await.map_err(|error| self.failed("broke off its answer", error))? {
            length += chunk.len() as u64;
            if length > most {
                return Ok(false);
            }
            take(&chunk);
        }
        Ok(true)
    }

    fn failed(&self, what: &str, error: reqwest::Error) -> Miss {
        // A certificate's error can name the host.
        Miss::Error(if self.holds_secret { what.into() } else { format!("{what}: {}", cause(error)) })
    }
}

/// The platform's certificate authorities are those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name, where they are set.
fn client(url: &Url, reuse: bool) -> reqwest::Result<Client> {
    let mut builder = Client::builder()
        .user_agent(concat!("release-sentinel/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(READ_TIMEOUT)
        .pool_max_idle_per_host(if reuse { usize::MAX } else { 0 });
    let is_loopback = url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    });
    // A proxy would reach its own loopback, and plain HTTP without one needs no certificates loaded.
    if is_loopback {
        builder = builder.no_proxy();
    }
    if is_loopback && url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    builder.build()
}

fn cause(error: reqwest::Error) -> String {
    anyhow::Error::from(error.without_url()).root_cause().to_string()
}
