//! The annotations that the runner makes of the errors in a job's log.

use anyhow::Result;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::State;
use super::http::{Answer, Reply, Request};

const ERRORS_PER_STEP: usize = 10;
const MESSAGE_CHARACTERS: usize = 4096;

impl State {
    /// Keeps the `::error` commands of a job's log as annotations of the job's check.
    pub fn annotate_job(&mut self, id: u64, log: &str) -> Result<()> {
        self.job_mut(id)?.annotations.extend(log.lines().filter_map(annotation_of).take(ERRORS_PER_STEP));
        Ok(())
    }

    pub(super) fn list_annotations(&self, check: u64, request: &Request) -> Answer {
        let of_job = self.jobs.iter().find(|job| job.id == check).map(|job| &job.annotations);
        let posted = self.checks.iter().find(|posted| posted.id == check).map(|posted| &posted.annotations);
        request.page(&self.urls.server, of_job.or(posted).ok_or_else(Reply::not_found)?, |page| Ok(page.into()))
    }
}

fn annotation_of(line: &str) -> Option<Value> {
    let (properties, message) = line.trim_start().strip_prefix("::error")?.split_once("::")?;
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let title = properties.trim().split(',').find_map(|property| property.strip_prefix("title=")).map(decode);
    let message: String = decode(message).chars().take(MESSAGE_CHARACTERS).collect();
    Some(json!({
        "path": ".github", "start_line": 1, "end_line": 1, "start_column": null, "end_column": null, "blob_href": "",
        "annotation_level": "failure", "title": title.unwrap_or_default(), "message": message, "raw_details": "",
    }))
}
