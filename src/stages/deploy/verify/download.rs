//! Compares the body of an answer with an approved file, whichever way a server compressed it.

use std::io;
use std::path::Path;
use std::pin::Pin;

use async_compression::tokio::bufread::{BrotliDecoder, GzipDecoder, ZlibDecoder};
use futures::TryStreamExt;
use reqwest::Response;
use reqwest::header::CONTENT_ENCODING;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio_util::io::StreamReader;

use crate::stages::deploy::tree::{HashedFile, Tree};

/// The value of `Accept-Encoding` that names each [`ContentEncoding`].
pub(super) const ACCEPTED_ENCODINGS: &str = "gzip, br, deflate";
const BUFFER_BYTES: usize = 1 << 16;

type Decoded<'a> = Pin<Box<dyn AsyncRead + Send + 'a>>;

#[derive(Clone, Copy)]
enum ContentEncoding {
    Gzip,
    Brotli,
    Deflate,
}

impl ContentEncoding {
    /// Returns nothing for an encoding that is not known here, so that such a body is compared as it came.
    fn of(response: &Response) -> Option<Self> {
        match response.headers().get(CONTENT_ENCODING)?.to_str().ok()?.to_ascii_lowercase().as_str() {
            "gzip" | "x-gzip" => Some(Self::Gzip),
            "br" => Some(Self::Brotli),
            "deflate" => Some(Self::Deflate),
            _ => None,
        }
    }

    fn decode<'a>(self, encoded: impl AsyncBufRead + Send + 'a) -> Decoded<'a> {
        match self {
            Self::Gzip => {
                let mut decoder = GzipDecoder::new(encoded);
                decoder.multiple_members(true);
                Box::pin(decoder)
            }
            Self::Brotli => Box::pin(BrotliDecoder::new(encoded)),
            Self::Deflate => Box::pin(ZlibDecoder::new(encoded)),
        }
    }
}

/// Tells whether an undecoded response holds `file` of the `approved` tree. It reads no more than could match.
///
/// A build may compress a file itself, as with `game.js.gz`, for the server to send with a `Content-Encoding`. The
/// approved file is then decoded as well, so that it still matches if a CDN has compressed it anew.
pub(super) async fn holds(response: Response, approved: &Tree, file: HashedFile<'_>) -> io::Result<bool> {
    let encoding = ContentEncoding::of(&response);
    let mut served = RunningHash::new(decoded_body(response));
    if served.finish_within(file.bytes).await? == Some(hex::encode(file.sha256)) {
        return Ok(true);
    }
    if encoding.is_none() {
        return Ok(false);
    }
    let unpacked = match &approved.listed_unpacked {
        Some(listed) => listed.get(file.path).cloned(),
        None => unpacked_hash(&approved.root.join(file.path)).await,
    };
    let Some((sha256, bytes)) = unpacked else { return Ok(false) };
    Ok(served.finish_within(bytes).await? == Some(sha256))
}

/// Returns the first bytes of a response's decoded body.
pub(super) async fn start_of(response: Response, most: u64) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    decoded_body(response).take(most).read_to_end(&mut start).await?;
    Ok(start)
}

fn decoded_body(response: Response) -> Decoded<'static> {
    let encoding = ContentEncoding::of(&response);
    let body = StreamReader::new(response.bytes_stream().map_err(|error| io::Error::other(error.without_url())));
    match encoding {
        Some(encoding) => encoding.decode(body),
        None => Box::pin(body),
    }
}

/// Returns the SHA-256 and length of what a file holds, if it is compressed with gzip or Brotli.
pub(super) async fn unpacked_hash(path: &Path) -> Option<(String, u64)> {
    for packing in [ContentEncoding::Gzip, ContentEncoding::Brotli] {
        // An error means that the file was not compressed in this way.
        if let Ok(Some(unpacked)) = hash_unpacked(path, packing).await {
            return Some(unpacked);
        }
    }
    None
}

/// Returns the SHA-256 and length of what a compressed file holds, or nothing if other bytes follow that.
async fn hash_unpacked(path: &Path, packing: ContentEncoding) -> io::Result<Option<(String, u64)>> {
    let mut packed = BufReader::with_capacity(BUFFER_BYTES, tokio::fs::File::open(path).await?);
    let mut unpacked = RunningHash::new(packing.decode(&mut packed));
    let sha256 = unpacked.finish_within(u64::MAX).await?;
    let bytes = unpacked.bytes;
    drop(unpacked);
    if !packed.fill_buf().await?.is_empty() {
        return Ok(None);
    }
    Ok(sha256.map(|sha256| (sha256, bytes)))
}

/// A stream, and the hash and length of what has been read from it so far.
struct RunningHash<'a> {
    stream: Decoded<'a>,
    hasher: Sha256,
    bytes: u64,
    has_ended: bool,
}

impl<'a> RunningHash<'a> {
    fn new(stream: Decoded<'a>) -> Self {
        Self { stream, hasher: Sha256::new(), bytes: 0, has_ended: false }
    }

    /// Reads on, and returns the SHA-256 of the whole stream, or nothing if that is longer than `most` bytes.
    async fn finish_within(&mut self, most: u64) -> io::Result<Option<String>> {
        let mut buffer = vec![0; BUFFER_BYTES];
        while !self.has_ended && self.bytes <= most {
            let length = self.stream.read(&mut buffer).await?;
            self.hasher.update(&buffer[..length]);
            self.bytes += length as u64;
            self.has_ended = length == 0;
        }
        Ok((self.bytes <= most).then(|| hex::encode(self.hasher.clone().finalize())))
    }
}
