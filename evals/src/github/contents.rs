//! Reading branches, commits and files by name.

use serde_json::{Value, json};

use super::State;
use super::git_data::{RAW, wants_raw, wrapped_base64};
use super::http::{Answer, Reply, Request};
use super::shapes::fill;

const INLINE_BYTES: usize = 1024 * 1024;
const LISTED_ENTRIES: usize = 1000;

impl State {
    pub(super) fn get_branch(&self, name: &str, request: &Request) -> Answer {
        let sha = self.read_reference(&format!("refs/heads/{name}"), request.stale)?;
        let sha = sha.ok_or_else(|| Reply::error(404, "Branch not found"))?;
        let url = self.api_url(format!("/branches/{name}"));
        Ok(Reply::ok(json!({
            "name": name, "commit": self.commit_json(&sha)?, "protection": {"enabled": false},
            "protected": self.rules.iter().any(|rule| rule.branch == name), "protection_url": format!("{url}/protection"),
            "_links": {"self": url, "html": self.html_url(format!("/tree/{name}"))},
        })))
    }

    pub(super) fn get_commit(&self, name: &str, request: &Request) -> Answer {
        let missing = || Reply::invalid(&format!("No commit found for SHA: {name}"));
        Ok(Reply::ok(self.commit_json(&self.lookup(name, request.stale)?.ok_or_else(missing)?)?))
    }

    /// Lists a commit and its ancestors, newest first. With `path`, it lists only those that changed that file.
    pub(super) fn list_commits(&self, request: &Request) -> Answer {
        let name = request.param("sha").unwrap_or_else(|| self.default_branch.clone());
        let tip = self.lookup(&name, request.stale)?.ok_or_else(Reply::not_found)?;
        let path = request.param("path");
        let arguments = Vec::from_iter(["rev-list", &tip, "--"].into_iter().chain(path.as_deref()));
        let listed = self.repository.ask(&arguments)?.unwrap_or_default();
        let commits: Vec<String> = listed.lines().map(str::to_owned).collect();
        request.page(&self.urls.server, &commits, |page| Ok(self.commits_json(page)?))
    }

    pub(super) fn get_contents(&self, path: &str, request: &Request) -> Answer {
        let name = request.param("ref").unwrap_or_else(|| self.default_branch.clone());
        let missing = || Reply::error(404, &format!("No commit found for the ref {name}"));
        let commit = self.lookup(&name, request.stale)?.ok_or_else(missing)?;
        let path = path.trim_matches('/');
        if path.split('/').any(|part| part == "." || part == "..") {
            return Err(Reply::not_found());
        }
        let object = self.repository.read(&format!("{commit}:{path}"))?.ok_or_else(Reply::not_found)?;
        if object.kind == "tree" {
            let mut listing = Vec::new();
            for (name, entry) in self.repository.tree(&object.sha)?.into_iter().take(LISTED_ENTRIES) {
                let path = format!("{path}/{}", String::from_utf8_lossy(&name));
                let size = self.repository.find("blob", &entry.sha)?.map_or(0, |blob| blob.data.len());
                let kind = if entry.kind() == "tree" { "dir" } else { "file" };
                listing.push(self.content_json(path.trim_start_matches('/'), kind, &entry.sha, size));
            }
            return Ok(Reply::ok(listing.into()));
        }
        if wants_raw(request) {
            return Ok(Reply::bytes(200, RAW, object.data));
        }
        let inline = object.data.len() <= INLINE_BYTES;
        let mut file = self.content_json(path, "file", &object.sha, object.data.len());
        file["encoding"] = if inline { "base64" } else { "none" }.into();
        file["content"] = if inline { wrapped_base64(&object.data) } else { String::new() }.into();
        Ok(Reply::ok(file))
    }

    fn content_json(&self, path: &str, kind: &str, sha: &str, size: usize) -> Value {
        let url = self.api_url(format!("/contents/{path}"));
        let content = json!({
            "type": kind, "name": path.rsplit('/').next(), "path": path, "sha": sha, "size": size,
            "_links": fill(json!({}), "self git html", url.as_str()),
        });
        fill(content, "url git_url html_url download_url", url)
    }
}
