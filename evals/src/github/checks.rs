//! Check runs.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::State;
use super::access::{Credential, Holder};
use super::http::{Answer, Reply, Request};
use super::shapes::now;

const OUTPUT_BYTES: usize = 65_535;
const ANNOTATIONS_PER_REQUEST: usize = 50;
const CONCLUSIONS: [&str; 7] =
    ["success", "failure", "neutral", "cancelled", "skipped", "timed_out", "action_required"];

#[derive(Clone, Debug, Default, Serialize)]
pub struct Check {
    pub id: u64,
    /// The login of the App that made it.
    pub author: String,
    pub name: String,
    pub head_sha: String,
    pub status: String,
    pub conclusion: Option<String>,
    pub external_id: Option<String>,
    pub title: Option<String>,
    pub summary: Option<String>,
    pub text: Option<String>,
    pub annotations: Vec<Value>,
    pub(super) suite: u64,
    /// The run whose job this check is. A check that was posted through the API has none.
    pub(super) job_of: Option<u64>,
    pub(super) started_at: String,
}

#[derive(Deserialize)]
struct Fields {
    name: Option<String>,
    head_sha: Option<String>,
    status: Option<String>,
    conclusion: Option<String>,
    external_id: Option<String>,
    output: Option<Output>,
}

#[derive(Deserialize)]
struct Output {
    title: String,
    summary: String,
    text: Option<String>,
    #[serde(default)]
    annotations: Vec<Value>,
}

#[derive(Deserialize)]
struct Annotation {
    path: String,
    start_line: u64,
    end_line: u64,
    annotation_level: String,
    message: String,
    #[serde(default)]
    title: String,
}

impl Annotation {
    fn is_valid(&self) -> bool {
        !self.path.is_empty()
            && (1..=self.end_line).contains(&self.start_line)
            && ["notice", "warning", "failure"].contains(&self.annotation_level.as_str())
            && self.message.len() <= OUTPUT_BYTES
            && self.title.chars().count() <= 255
    }
}

impl Check {
    fn with(mut self, fields: Fields) -> Result<Self, Reply> {
        let require = |holds: bool, message: &str| if holds { Ok(()) } else { Err(Reply::invalid(message)) };
        self.name = fields.name.unwrap_or(self.name);
        self.external_id = fields.external_id.or(self.external_id);
        self.status = fields.status.unwrap_or(self.status);
        if let Some(conclusion) = fields.conclusion {
            require(CONCLUSIONS.contains(&conclusion.as_str()), "conclusion is not one of those allowed")?;
            (self.status, self.conclusion) = ("completed".to_owned(), Some(conclusion));
        }
        require(!self.name.is_empty(), "\"name\" wasn't supplied.")?;
        require(["queued", "in_progress", "completed"].contains(&self.status.as_str()), "status is not allowed")?;
        require(self.status != "completed" || self.conclusion.is_some(), "\"conclusion\" wasn't supplied.")?;
        if let Some(Output { title, summary, text, annotations }) = fields.output {
            let longest = summary.len().max(text.as_ref().map_or(0, String::len));
            require(longest <= OUTPUT_BYTES, "Only 65535 characters are allowed.")?;
            require(annotations.len() <= ANNOTATIONS_PER_REQUEST, "No more than 50 annotations are allowed.")?;
            let valid = |value| Annotation::deserialize(value).is_ok_and(|annotation| annotation.is_valid());
            require(annotations.iter().all(valid), "An annotation is invalid.")?;
            (self.title, self.summary, self.text) = (Some(title), Some(summary), text);
            self.annotations.extend(annotations);
        }
        Ok(self)
    }
}

impl State {
    /// Posts a check as a CI service outside Actions does. It is still running if it has no conclusion.
    pub fn add_check(&mut self, sha: &str, name: &str, conclusion: Option<&str>) {
        self.post_check("other-ci[bot]", sha, name, conclusion);
    }

    pub(super) fn post_check(&mut self, author: &str, sha: &str, name: &str, conclusion: Option<&str>) {
        let check = Check {
            name: name.to_owned(),
            status: if conclusion.is_some() { "completed" } else { "in_progress" }.to_owned(),
            conclusion: conclusion.map(str::to_owned),
            ..self.blank_check(author, sha)
        };
        self.checks.push(check);
    }

    fn blank_check(&mut self, author: &str, sha: &str) -> Check {
        let suite = self.suite_for_posted_check(author, sha);
        let (author, head_sha, status) = (author.to_owned(), sha.to_owned(), "queued".to_owned());
        Check { id: self.next_id(), author, head_sha, status, suite, started_at: now(), ..Check::default() }
    }

    pub(super) fn create_check(&mut self, caller: &Credential, request: &Request) -> Answer {
        if caller.holder == Holder::User {
            return Err(Reply::error(403, "You must authenticate via a GitHub App."));
        }
        let fields: Fields = request.json()?;
        let sha = fields.head_sha.clone().unwrap_or_default();
        self.repository
            .find("commit", &sha)?
            .ok_or_else(|| Reply::invalid(&format!("No commit found for SHA: {sha}")))?;
        let check = self.blank_check(&caller.login, &sha).with(fields)?;
        self.give_promised_reviews(&sha);
        let reply = Reply::created(self.check_json(&check));
        self.checks.push(check);
        Ok(reply)
    }

    pub(super) fn update_check(&mut self, caller: &Credential, id: u64, request: &Request) -> Answer {
        let check = self.checks.iter_mut().find(|check| check.id == id).ok_or_else(Reply::not_found)?;
        if check.author != caller.login {
            return Err(Reply::error(
                403,
                "Invalid app_id - check run can only be modified by the GitHub App that created it.",
            ));
        }
        *check = check.clone().with(request.json()?)?;
        self.get_check(id)
    }

    pub(super) fn get_check(&self, id: u64) -> Answer {
        Ok(Reply::ok(self.check_json(self.checks.iter().find(|check| check.id == id).ok_or_else(Reply::not_found)?)))
    }

    pub(super) fn list_checks(&self, name: &str, request: &Request) -> Answer {
        let sha =
            self.lookup(name, false)?.ok_or_else(|| Reply::invalid(&format!("No commit found for SHA: {name}")))?;
        let (name, status) = (request.param("check_name"), request.param("status"));
        let all = request.param("filter").as_deref() == Some("all");
        let on_commit = self.checks_and_jobs(&sha);
        let mut checks: Vec<&Check> = Vec::new();
        for check in on_commit.iter().rev() {
            let superseded = !all && checks.iter().any(|newer| newer.name == check.name && newer.suite == check.suite);
            if !superseded && name.as_ref().is_none_or(|name| *name == check.name) {
                checks.push(check);
            }
        }
        checks.retain(|check| status.as_ref().is_none_or(|status| *status == check.status));
        request.page(&self.urls.server, &checks, |page| {
            let page: Value = page.iter().map(|check| self.check_json(check)).collect();
            Ok(json!({"total_count": checks.len(), "check_runs": page}))
        })
    }

    fn check_json(&self, check: &Check) -> Value {
        let id = check.id;
        let url = self.api_url(format!("/check-runs/{id}"));
        let html = match check.job_of {
            Some(run) => self.html_url(format!("/actions/runs/{run}/job/{id}")),
            None => self.html_url(format!("/runs/{id}")),
        };
        json!({
            "id": id, "node_id": format!("CR_{id}"), "name": check.name, "head_sha": check.head_sha, "url": url,
            "html_url": html, "details_url": html, "status": check.status, "conclusion": check.conclusion,
            "external_id": check.external_id.as_deref().unwrap_or_default(), "started_at": check.started_at,
            "completed_at": check.conclusion.as_ref().map(|_| &check.started_at), "check_suite": {"id": check.suite},
            "app": self.app_json(&check.author), "pull_requests": [],
            "output": {
                "title": check.title, "summary": check.summary, "text": check.text,
                "annotations_count": check.annotations.len(), "annotations_url": format!("{url}/annotations"),
            },
        })
    }
}
