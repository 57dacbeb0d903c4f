//! Comments on pull requests.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::State;
use super::access::Credential;
use super::http::{Answer, Reply, Request};
use super::shapes::now;

const MOST_CHARACTERS: usize = 65_536;

#[derive(Clone, Debug, Serialize)]
pub struct Comment {
    pub id: u64,
    pub pull: u64,
    pub author: String,
    pub body: String,
    /// The bodies that edits replaced, oldest first.
    pub earlier: Vec<String>,
    created_at: String,
}

impl State {
    pub fn add_comment(&mut self, pull: u64, author: &str, body: &str) -> u64 {
        let (id, author, body) = (self.next_id(), author.to_owned(), body.to_owned());
        self.comments.push(Comment { id, pull, author, body, earlier: Vec::new(), created_at: now() });
        id
    }

    pub(super) fn list_comments(&self, pull: u64, request: &Request) -> Answer {
        self.pull(pull).map_err(|_| Reply::not_found())?;
        let comments: Vec<_> = self.comments.iter().filter(|comment| comment.pull == pull).collect();
        request.page(&self.urls.server, &comments, |page| Ok(page.iter().map(|one| self.comment_json(one)).collect()))
    }

    pub(super) fn get_comment(&self, id: u64) -> Answer {
        let comment = self.comments.iter().find(|comment| comment.id == id).ok_or_else(Reply::not_found)?;
        Ok(Reply::ok(self.comment_json(comment)))
    }

    pub(super) fn create_comment(&mut self, caller: &Credential, pull: u64, request: &Request) -> Answer {
        self.pull(pull).map_err(|_| Reply::not_found())?;
        let id = self.add_comment(pull, &caller.login, &body_of(request)?);
        Ok(Reply { status: 201, ..self.get_comment(id)? })
    }

    pub(super) fn update_comment(&mut self, id: u64, request: &Request) -> Answer {
        let comment = self.comments.iter_mut().find(|comment| comment.id == id).ok_or_else(Reply::not_found)?;
        comment.earlier.push(std::mem::replace(&mut comment.body, body_of(request)?));
        self.get_comment(id)
    }

    fn comment_json(&self, comment: &Comment) -> Value {
        let Comment { id, pull, .. } = comment;
        json!({
            "id": id, "node_id": format!("IC_{id}"), "body": comment.body, "user": self.user_json(&comment.author),
            "url": self.api_url(format!("/issues/comments/{id}")), "issue_url": self.api_url(format!("/issues/{pull}")),
            "html_url": self.html_url(format!("/pull/{pull}#issuecomment-{id}")), "author_association": "NONE",
            "created_at": comment.created_at, "updated_at": comment.created_at,
            "performed_via_github_app": self.app_json(&comment.author),
        })
    }
}

fn body_of(request: &Request) -> Result<String, Reply> {
    #[derive(Deserialize)]
    struct Body {
        body: String,
    }
    match request.json::<Body>()?.body {
        body if body.trim().is_empty() => Err(Reply::invalid("Body cannot be blank")),
        body if body.chars().count() > MOST_CHARACTERS => {
            Err(Reply::invalid("Body is too long (maximum is 65536 characters)"))
        }
        body => Ok(body),
    }
}
