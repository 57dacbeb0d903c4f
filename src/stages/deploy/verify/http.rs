//! Makes the HTTP requests of URL probes.

use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use reqwest::header::{CACHE_CONTROL, HeaderMap, HeaderName, HeaderValue, LOCATION, PRAGMA};
use reqwest::{Client, Response, redirect};
use sha2::{Digest, Sha256};
use url::{Host, Url};

use super::judgement::Miss;
use crate::config::{UrlProbe, template};
use crate::evidence::{Reason, Result};
use crate::stages::deploy::tree::HashedFile;
use crate::step::{Runner, Values};

const MAX_BODY_BYTES: u64 = 16 << 20;
const MAX_REDIRECTS: usize = 10;
/// These two timeouts end a connection that hangs, so that the probe has time left to try again.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// The bytes of a file's name that are percent-encoded in its URL.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// Returns the job's variables that the probe names. Reading a secret also masks it.
pub(in crate::stages::deploy) fn variables(runner: &Runner, probe: &UrlProbe) -> Result<Values> {
    let unset = |name| {
        let fix = "Add it to the `env` of the workflow's release step.";
        Reason::SecretMissing.because(format!("A probe names the variable `{name}`, which is not set. {fix}"))
    };
    let secrets = probe.secrets.iter().map(|name| Ok((name.clone(), runner.secret(name)?)));
    let vars = probe.vars.iter().map(|name| Ok((name.clone(), runner.var(name).ok_or_else(|| unset(name))?)));
    secrets.chain(vars).collect()
}

/// A probe's URL and headers with their values filled in, and what it expects of an answer.
pub(super) struct Endpoint {
    client: Client,
    url: Url,
    headers: HeaderMap,
    /// Whether the URL holds a secret, in which case no message may show any part of it.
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
            let unfit = || format!("has a value that the header {name} cannot hold");
            let mut value = HeaderValue::try_from(expand(value)?.trim()).map_err(|_| unfit())?;
            value.set_sensitive(true);
            headers.insert(HeaderName::try_from(name).map_err(|_| unfit())?, value);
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

    /// Returns the URL for reports, without its user and query.
    ///
    /// A URL with a secret has no label, because parsing may have respelt the secret so that masking misses it.
    pub(super) fn label(&self) -> Option<String> {
        (!self.holds_secret).then(|| format!("{}{}", self.url.origin().ascii_serialization(), self.url.path()))
    }

    /// Fetches the URL, and returns the named header or else the body.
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
    pub(super) async fn compare(&self, file: HashedFile<'_>) -> Result<(), Miss> {
        let mut url = self.url.clone();
        let name = percent_encode(file.path.as_os_str().as_bytes(), RESERVED);
        url.set_path(&format!("{}/{name}", self.url.path().trim_end_matches('/')));
        let mut hasher = Sha256::new();
        let is_whole = self.stream(self.get(url).await?, file.bytes, |chunk| hasher.update(chunk)).await?;
        if !is_whole || hex::encode(hasher.finalize()) != file.sha256 {
            return Err(Miss::Content("differs".into()));
        }
        Ok(())
    }

    /// Sends a request and follows its redirects here, so that the headers can never go to another origin.
    async fn get(&self, mut url: Url) -> Result<Response, Miss> {
        for _ in 0..=MAX_REDIRECTS {
            let request = self.client.get(url.clone()).headers(self.headers.clone());
            let response = request.send().await.map_err(|error| self.failed("could not be reached", error))?;
            let status = response.status();
            if self.status.map_or(status.is_success(), |expected| expected == status.as_u16()) {
                return Ok(response);
            }
            let location = if status.is_redirection() { response.headers().get(LOCATION) } else { None };
            match location.and_then(|location| url.join(&String::from_utf8_lossy(location.as_bytes())).ok()) {
                Some(next) if next.origin() == self.url.origin() => url = next,
                Some(_) => return Err(Miss::Error("redirects to another origin, which is not followed".into())),
                None => return Err(Miss::Error(format!("answered with status {}", status.as_u16()))),
            }
        }
        Err(Miss::Error(format!("redirects more than {MAX_REDIRECTS} times")))
    }

    /// Gives the decoded body to `take`, piece by piece. It stops and returns false if there are over `most` bytes.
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
        // The cause is left out where the URL holds a secret, because a certificate's error can name the host.
        Miss::Error(if self.holds_secret { what.into() } else { format!("{what}: {}", cause(error)) })
    }
}

/// Builds a client that trusts the platform's authorities, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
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
    // A proxy would reach its own loopback address, not this machine's.
    if is_loopback {
        builder = builder.no_proxy();
    }
    // Loading the certificates takes time, and plain HTTP without a proxy needs none.
    if is_loopback && url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    builder.build()
}

fn cause(error: reqwest::Error) -> String {
    anyhow::Error::from(error.without_url()).root_cause().to_string()
}
