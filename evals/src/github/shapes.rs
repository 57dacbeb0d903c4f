//! The JSON that many replies share: users, repositories and commits.

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::State;
use super::access::{Credential, Holder, WORKFLOW_BOT};
use super::history::Person;

pub(super) const REPOSITORY_ID: u64 = 4200;
pub(super) const LONG_AGO: &str = "2020-01-01T00:00:00Z";

/// Any login names an account, whatever its letter case. One that ends in `[bot]` is a bot.
pub(super) fn user_id(login: &str) -> u64 {
    match login {
        WORKFLOW_BOT => 41_898_282,
        "dependabot[bot]" => 49_699_333,
        "web-flow" => 19_864_447,
        _ => u64::from_str_radix(&crate::sha256(login.to_lowercase())[..7], 16).unwrap_or_default(),
    }
}

pub(super) fn time(when: Timestamp) -> String {
    when.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

pub(super) fn now() -> String {
    time(Timestamp::now())
}

/// Gives an object the same value under each of some names.
pub(super) fn fill(mut object: Value, names: &str, value: impl Into<Value>) -> Value {
    let value = value.into();
    names.split_whitespace().for_each(|name| object[name] = value.clone());
    object
}

/// Gives an object a `NAME_url` for each name. They lead nowhere, but clients may demand them.
pub(super) fn links(mut object: Value, base: &str, names: &str) -> Value {
    names.split_whitespace().for_each(|name| object[format!("{name}_url")] = format!("{base}/{name}").into());
    object
}

impl State {
    pub(super) fn user_json(&self, login: &str) -> Value {
        let name = login.replace('[', "%5B").replace(']', "%5D");
        let (id, url) = (user_id(login), format!("{}/users/{name}", self.urls.api()));
        let user = json!({
            "login": login, "id": id, "node_id": format!("U_{id}"), "gravatar_id": "", "site_admin": false,
            "type": if login.ends_with("[bot]") { "Bot" } else { "User" },
            "url": url, "html_url": format!("{}/{name}", self.urls.server),
        });
        links(
            user,
            &url,
            "avatar events followers following gists organizations received_events repos starred subscriptions",
        )
    }

    pub(super) fn profile_json(&self, login: &str) -> Value {
        let user = fill(self.user_json(login), "bio blog company email hireable location name", Value::Null);
        fill(fill(user, "followers following public_gists public_repos", 0), "created_at updated_at", LONG_AGO)
    }

    /// The repository, or a user's fork of it.
    pub(super) fn repository_json(&self, fork_owner: Option<&str>) -> Value {
        let name = self.full_name.rsplit('/').next().unwrap_or_default();
        let owner = fork_owner.unwrap_or(self.owner());
        let id = REPOSITORY_ID + fork_owner.map_or(0, user_id);
        let url = format!("{}/repos/{owner}/{name}", self.urls.api());
        let html = format!("{}/{owner}/{name}", self.urls.server);
        let repository = json!({
            "id": id, "node_id": format!("R_{id}"), "name": name, "full_name": format!("{owner}/{name}"),
            "owner": self.user_json(owner), "private": self.private, "fork": fork_owner.is_some(), "url": url,
            "visibility": if self.private { "private" } else { "public" }, "default_branch": self.default_branch,
            "html_url": html, "clone_url": format!("{html}.git"),
        });
        let repository = fill(repository, "description homepage language license mirror_url", Value::Null);
        let repository = fill(repository, "pushed_at created_at updated_at", LONG_AGO);
        let flags = "has_issues has_projects has_wiki has_pages has_discussions has_downloads archived disabled";
        let counts = "forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count \
            network_count subscribers_count";
        let names = "archive assignees blobs branches collaborators comments commits compare contents contributors \
            deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues \
            keys labels languages merges milestones notifications pulls releases stargazers statuses subscribers \
            subscription tags teams trees git ssh svn";
        links(fill(fill(repository, flags, false), counts, 0), &url, names)
    }

    /// `permissions` describes a user's role, and says nothing about what an App's token may do.
    pub(super) fn repository_for(&self, caller: &Credential) -> Value {
        let role = fill(json!({}), "admin maintain push triage pull", caller.holder == Holder::User);
        fill(self.repository_json(None), "permissions", role)
    }

    /// A commit as the Git Data API shows it.
    pub(super) fn git_commit_json(&self, sha: &str) -> Result<Value> {
        let commit = self.commit_data(sha)?;
        let person = |person: &Person| json!({"name": person.name, "email": person.email, "date": time(person.date)});
        let link = |sha: &str| {
            let (url, html) = (self.api_url(format!("/git/commits/{sha}")), self.html_url(format!("/commit/{sha}")));
            json!({"sha": sha, "url": url, "html_url": html})
        };
        let mut json = fill(link(sha), "node_id", format!("C_{sha}"));
        json["author"] = person(&commit.author);
        json["committer"] = person(&commit.committer);
        json["message"] = commit.message.into();
        json["tree"] = json!({"sha": commit.tree, "url": self.api_url(format!("/git/trees/{}", commit.tree))});
        json["parents"] = commit.parents.iter().map(|sha| link(sha)).collect();
        json["verification"] =
            fill(json!({"verified": false, "reason": "unsigned"}), "signature payload verified_at", Value::Null);
        Ok(json)
    }

    /// A commit with the accounts behind its email addresses.
    pub(super) fn commit_json(&self, sha: &str) -> Result<Value> {
        let (commit, git) = (self.commit_data(sha)?, self.git_commit_json(sha)?);
        let account = |person: &Person| self.account_of(&person.email).map(|login| self.user_json(login));
        let url = self.api_url(format!("/commits/{sha}"));
        Ok(json!({
            "sha": sha, "node_id": git["node_id"], "url": url, "html_url": git["html_url"],
            "comments_url": format!("{url}/comments"), "parents": git["parents"],
            "author": account(&commit.author), "committer": account(&commit.committer),
            "commit": {
                "author": git["author"], "committer": git["committer"], "message": git["message"], "tree": git["tree"],
                "url": git["url"], "comment_count": 0, "verification": git["verification"],
            },
        }))
    }

    pub(super) fn commits_json(&self, shas: &[String]) -> Result<Value> {
        shas.iter().map(|sha| self.commit_json(sha)).collect()
    }

    /// A commit as events and runs show it.
    pub(super) fn simple_commit_json(&self, sha: &str) -> Result<Value> {
        let commit = self.commit_data(sha)?;
        let person = |person: &Person| json!({"name": person.name, "email": person.email});
        Ok(json!({
            "id": sha, "tree_id": commit.tree, "message": commit.message, "timestamp": time(commit.committer.date),
            "author": person(&commit.author), "committer": person(&commit.committer),
        }))
    }

    /// The App behind a bot's login.
    pub(super) fn app_json(&self, login: &str) -> Option<Value> {
        let slug = login.strip_suffix("[bot]")?;
        let id = if login == WORKFLOW_BOT { 15368 } else { super::APP_ID };
        let url = format!("{}/apps/{slug}", self.urls.server);
        Some(json!({
            "id": id, "node_id": format!("A_{id}"), "slug": slug, "name": slug, "description": null,
            "owner": self.user_json("github"), "external_url": url, "html_url": url, "permissions": {}, "events": [],
            "created_at": LONG_AGO, "updated_at": LONG_AGO,
        }))
    }
}
