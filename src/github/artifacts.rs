//! Artifacts of earlier runs.

use std::path::Path;

use http::Method;
use http_body_util::BodyExt;
use serde::Deserialize;
use tokio::io::AsyncWriteExt;

use super::api::GitHub;
use super::call::{Lost, encoded};
use crate::evidence::{OrFail, Reason, Result};

const READ: &str = "actions: read";

/// One artifact of a run.
#[derive(Deserialize)]
pub struct Artifact {
    pub id: u64,
    name: String,
    expired: bool,
    pub expires_at: Option<jiff::Timestamp>,
}

impl GitHub {
    /// Returns the artifact, or `None` once it has expired, or it or its run was deleted.
    pub async fn find_artifact(&self, run_id: u64, name: &str) -> Result<Option<Artifact>> {
        #[derive(Deserialize)]
        struct Page {
            artifacts: Vec<Artifact>,
        }
        let path = format!("/actions/runs/{run_id}/artifacts?name={}&per_page=100", encoded(name));
        let page: Option<Page> = self.get(&path, READ).await?.found()?;
        let mut listed = page.into_iter().flat_map(|page| page.artifacts);
        Ok(listed.find(|artifact| artifact.name == name && !artifact.expired))
    }

    /// Streams the artifact's zip to a file. Returns false when the artifact is gone.
    pub async fn download_artifact(&self, id: u64, zip: &Path) -> Result<bool> {
        let call = self.call(Method::GET, &format!("/actions/artifacts/{id}/zip"), READ);
        let unwritable = "cannot store an earlier build";
        let attempt = || async {
            // The redirect to storage is followed without our token.
            let mut body = match self.open(&call).await? {
                Ok(response) if response.status().is_success() => response.into_body(),
                Ok(_) => return Ok(Ok(false)),
                Err(lost) => return Ok(Err(lost)),
            };
            let mut file = tokio::fs::File::create(zip).await.or_fail(Reason::IoFailed, unwritable)?;
            while let Some(frame) = body.frame().await {
                match frame.map(|frame| frame.into_data().unwrap_or_default()) {
                    Ok(data) => file.write_all(&data).await.or_fail(Reason::IoFailed, unwritable)?,
                    Err(error) => return Ok(Err(Lost::unanswered(&call, &error))),
                }
            }
            file.flush().await.or_fail(Reason::IoFailed, unwritable).map(|()| Ok(true))
        };
        self.transport.retry(attempt).await
    }
}
