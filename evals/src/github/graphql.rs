//! The GraphQL queries that the stand-in answers: the authors and pull requests of commits, edits of comments, and a
//! branch's tip with some of its files.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::State;
use super::access::{Credential, Level};
use super::http::{Answer, Reply, Request};
use super::shapes::user_id;

const MOST_NODES: usize = 100;
/// A blob's text is cut short after this many characters.
const MOST_TEXT: usize = 512_000;

#[derive(Deserialize)]
struct Query {
    query: String,
    variables: Variables,
}

#[derive(Deserialize)]
struct Variables {
    #[serde(default)]
    ids: Vec<String>,
    #[serde(flatten)]
    texts: BTreeMap<String, String>,
}

impl State {
    /// GraphQL reports a failure in the body of a 200.
    pub(super) fn graphql(&self, caller: &Credential, request: &Request) -> Answer {
        let Query { query, variables } = request.json()?;
        let refuse = |message: &str| Ok(Reply::ok(json!({"data": null, "errors": [{"message": message}]})));
        if query.contains("... on IssueComment { lastEditedAt }") {
            let nodes: Value = variables.ids.iter().map(|id| self.comment_edits_json(id)).collect();
            return Ok(Reply::ok(json!({"data": {"nodes": nodes}})));
        }
        let may_read = |scope| caller.permissions.allows(scope, Level::Read);
        if query.contains("ref(qualifiedName: $ref)") {
            if !may_read("contents") {
                return refuse("Resource not accessible by integration");
            }
            return Ok(Reply::ok(self.ref_with_files_json(&query, &variables.texts, request.stale)?));
        }
        let asks_for_pulls = query.contains("associatedPullRequests(");
        if !query.contains("nodes(ids:") || !(asks_for_pulls || query.contains("authors(")) {
            return refuse("The stand-in knows no such query.");
        }
        if variables.ids.len() > MOST_NODES {
            return refuse("You may not provide more than 100 node ids.");
        }
        if !may_read("contents") || (asks_for_pulls && !may_read("pull-requests")) {
            return refuse("Resource not accessible by integration");
        }
        let node = |id: &String| {
            let sha = id.strip_prefix("C_")?;
            if asks_for_pulls { Some(self.associated_pulls_json(sha, &query)) } else { self.authors_json(sha) }
        };
        let nodes: Value = variables.ids.iter().map(node).collect();
        Ok(Reply::ok(json!({"data": {"nodes": nodes}})))
    }

    /// Answers with a branch's commit, and with each file that the query asks for as `NAME: file(path: $NAME)`.
    fn ref_with_files_json(&self, query: &str, variables: &BTreeMap<String, String>, stale: bool) -> Result<Value> {
        let variable = |name: &str| variables.get(name).map_or("", String::as_str);
        if !format!("{}/{}", variable("owner"), variable("name")).eq_ignore_ascii_case(&self.full_name) {
            return Ok(
                json!({"data": {"repository": null}, "errors": [{"type": "NOT_FOUND", "path": ["repository"]}]}),
            );
        }
        let branch = variable("ref").strip_prefix("refs/heads/");
        let Some((branch, sha)) = branch.zip(self.read_reference(variable("ref"), stale)?) else {
            return Ok(json!({"data": {"repository": {"ref": null}}}));
        };
        let tree = self.repository.read(&format!("{sha}^{{tree}}"))?.map(|tree| tree.sha);
        let mut commit = json!({"oid": sha, "tree": {"oid": tree}});
        let mut errors = Vec::new();
        for (name, path) in variables.iter().filter(|(name, _)| query.contains(&format!("{name}: file(path: ${name})")))
        {
            commit[name] = self.tree_entry_json(&sha, path)?.into();
            if commit[name].is_null() {
                let message = format!("Could not resolve file for path '{path}'.");
                errors.push(
                    json!({"type": "NOT_FOUND", "path": ["repository", "ref", "target", name], "message": message}),
                );
            }
        }
        let mut answer =
            json!({"data": {"repository": {"ref": {"prefix": "refs/heads/", "name": branch, "target": commit}}}});
        if !errors.is_empty() {
            answer["errors"] = errors.into();
        }
        Ok(answer)
    }

    fn tree_entry_json(&self, commit: &str, path: &str) -> Result<Option<Value>> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let folder = self.repository.read(&format!("{commit}:{folder}"))?.filter(|folder| folder.kind == "tree");
        let Some(folder) = folder else { return Ok(None) };
        let Some(entry) = self.repository.tree(&folder.sha)?.remove(name.as_bytes()) else { return Ok(None) };
        let blob = self.repository.find("blob", &entry.sha)?;
        let text = blob.map(|blob| String::from_iter(String::from_utf8_lossy(&blob.data).chars().take(MOST_TEXT)));
        Ok(Some(json!({"mode": u32::from_str_radix(&entry.mode, 8)?, "oid": entry.sha, "object": {"text": text}})))
    }

    fn authors_json(&self, sha: &str) -> Option<Value> {
        let commit = self.commit_data(sha).ok()?;
        let trailers = commit.message.lines().filter(|line| line.to_lowercase().starts_with("co-authored-by:"));
        let co_authors = trailers.filter_map(|line| line.trim_end().strip_suffix('>')?.rsplit('<').next());
        let actor = |email| {
            let user = self.account_of(email).map(|login| json!({"databaseId": user_id(login), "login": login}));
            json!({"email": email, "user": user})
        };
        let actors: Vec<Value> = std::iter::once(commit.author.email.as_str()).chain(co_authors).map(actor).collect();
        Some(json!({"authors": {"totalCount": actors.len(), "nodes": actors[..actors.len().min(MOST_NODES)]}}))
    }
}
