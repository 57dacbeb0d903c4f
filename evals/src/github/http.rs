//! Requests and replies in the form that the handlers use.

use axum::http::{HeaderMap, Method};
use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(super) struct Request {
    pub method: Method,
    /// Still percent-encoded.
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Refs read as they were before their last write.
    pub stale: bool,
}

impl Request {
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn param(&self, name: &str) -> Option<String> {
        url::form_urlencoded::parse(self.query.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into())
    }

    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T, Reply> {
        let value = serde_json::from_slice(&self.body).map_err(|_| Reply::error(400, "Problems parsing JSON"))?;
        serde_json::from_value(value).map_err(|error| Reply::invalid(&format!("Invalid request.\n\n{error}")))
    }

    /// One page of `items`, which `wrap` turns into the body, with GitHub's `Link` header.
    pub(super) fn page<T>(&self, server: &str, items: &[T], wrap: impl FnOnce(&[T]) -> Result<Value, Reply>) -> Answer {
        let number = |name| self.param(name).and_then(|text| text.parse::<usize>().ok()).filter(|n| *n > 0);
        let size = number("per_page").unwrap_or(30).min(100);
        let page = number("page").unwrap_or(1);
        let last = items.len().div_ceil(size).max(1);
        let reply = Reply::ok(wrap(items.chunks(size).nth(page - 1).unwrap_or_default())?);

        let kept = self.query.split('&').filter(|pair| !pair.is_empty() && !pair.starts_with("page="));
        let query: String = kept.map(|pair| format!("{pair}&")).collect();
        let (behind, ahead) = (page > 1, page < last);
        let links =
            [("prev", page - 1, behind), ("next", page + 1, ahead), ("last", last, ahead), ("first", 1, behind)]
                .into_iter()
                .filter(|(.., shown)| *shown)
                .map(|(rel, page, _)| format!("<{server}{}?{query}page={page}>; rel=\"{rel}\"", self.path))
                .collect::<Vec<_>>();
        Ok(if links.is_empty() { reply } else { reply.header("link", links.join(", ")) })
    }
}

/// A refusal is a reply too, so that handlers can use `?`.
pub(super) type Answer = Result<Reply, Reply>;

pub(super) struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
}

impl Reply {
    pub(super) fn bytes(status: u16, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }.header("content-type", content_type)
    }

    pub(super) fn json(status: u16, body: Value) -> Self {
        Self::bytes(status, "application/json; charset=utf-8", body.to_string())
    }

    pub(super) fn ok(body: Value) -> Self {
        Self::json(200, body)
    }

    pub(super) fn created(body: Value) -> Self {
        Self::json(201, body)
    }

    pub(super) fn error(status: u16, message: &str) -> Self {
        let documentation = "https://docs.github.com/rest";
        Self::json(
            status,
            json!({"message": message, "documentation_url": documentation, "status": status.to_string()}),
        )
    }

    pub(super) fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    pub(super) fn invalid(message: &str) -> Self {
        Self::error(422, message)
    }

    pub(super) fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }
}

impl From<anyhow::Error> for Reply {
    fn from(error: anyhow::Error) -> Self {
        Self::error(500, &format!("the stand-in failed: {error:#}"))
    }
}

/// The decoded segments of a path.
pub(super) fn segments(path: &str) -> Vec<String> {
    let decode = |segment| percent_encoding::percent_decode_str(segment).decode_utf8_lossy().into_owned();
    path.split('/').skip(1).map(decode).collect()
}

pub(super) fn id(segment: &str) -> Result<u64, Reply> {
    segment.parse().map_err(|_| Reply::not_found())
}
