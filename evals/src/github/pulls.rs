//! Pull requests, and comparisons of commits.

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::http::{Answer, Reply, Request};
use super::pull_reviews::PullReview;
use super::shapes::{fill, links, now, time};
use super::{Merge, State};

/// The most commits that GitHub lists for a pull request, or for a comparison that is not paged.
const LISTED_COMMITS: usize = 250;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NewPull {
    /// The default branch if absent.
    pub base: Option<String>,
    pub branch: Option<String>,
    pub author: Option<String>,
    pub title: Option<String>,
    pub draft: bool,
    pub fork: bool,
}

#[derive(Clone)]
pub struct Pull {
    pub number: u64,
    pub title: String,
    pub author: String,
    pub branch: String,
    pub head: String,
    pub base: String,
    /// The base's tip when the head last moved. It trails the branch, as on GitHub.
    pub base_sha: String,
    /// The test merge, or the real one once merged; `None` on a conflict.
    pub merge_sha: Option<String>,
    pub draft: bool,
    pub fork: bool,
    pub open: bool,
    pub merged: bool,
    pub(super) created_at: String,
    merged_by: Option<String>,
    /// The commits that its merge made.
    landed: Vec<String>,
    pub(super) reviews: Vec<PullReview>,
    pub(super) base_changed_at: Option<Timestamp>,
    pub(super) merged_at: Option<Timestamp>,
    /// How many runs the repository had when the base was last changed.
    runs_before_base_change: usize,
}

impl State {
    pub fn open_pull(&mut self, head: &str, new: NewPull) -> Result<u64> {
        let number = self.pulls.len() as u64 + 1;
        self.pulls.push(Pull {
            number,
            title: new.title.unwrap_or_else(|| format!("Change number {number}")),
            author: new.author.unwrap_or_else(|| crate::AUTHOR.to_owned()),
            branch: new.branch.unwrap_or_else(|| format!("change-{number}")),
            head: String::new(),
            base: new.base.unwrap_or_else(|| self.default_branch.clone()),
            base_sha: String::new(),
            merge_sha: None,
            draft: new.draft,
            fork: new.fork,
            open: true,
            merged: false,
            created_at: now(),
            merged_by: None,
            landed: Vec::new(),
            reviews: Vec::new(),
            base_changed_at: None,
            merged_at: None,
            runs_before_base_change: 0,
        });
        self.set_pull_head(number, head)?;
        Ok(number)
    }

    pub fn pull(&self, number: u64) -> Result<&Pull> {
        self.pulls.iter().find(|pull| pull.number == number).context("no such pull request")
    }

    pub fn pull_mut(&mut self, number: u64) -> Result<&mut Pull> {
        self.pulls.iter_mut().find(|pull| pull.number == number).context("no such pull request")
    }

    /// A push, forced or not. A fork's commits are reachable through `refs/pull` only.
    pub fn set_pull_head(&mut self, number: u64, head: &str) -> Result<()> {
        let mut pull = self.pull(number)?.clone();
        if self.approvals_follow_head {
            pull.reviews.iter_mut().for_each(|review| review.follow(head));
        }
        let base_sha = self.resolve(&pull.base)?;
        let merge_sha = self.merge_commits(&base_sha, head, Merge::Commit, &pull.author)?;
        if !pull.fork {
            self.set_branch(&pull.branch, head)?;
            self.log_push(&pull.branch, &pull.head, head)?;
        }
        self.move_reference(&format!("refs/pull/{number}/head"), head)?;
        if let Some(sha) = &merge_sha {
            self.move_reference(&format!("refs/pull/{number}/merge"), sha)?;
        }
        *self.pull_mut(number)? = Pull { head: head.to_owned(), base_sha, merge_sha, ..pull };
        Ok(())
    }

    pub fn retarget_pull(&mut self, number: u64, base: &str) -> Result<()> {
        let moment = self.next_moment();
        let runs = self.runs.len();
        let pull = self.pull_mut(number)?;
        pull.runs_before_base_change = runs;
        pull.base = base.to_owned();
        pull.base_changed_at = Some(moment);
        let head = pull.head.clone();
        self.set_pull_head(number, &head)
    }

    /// Has its author merge a pull request, and returns the base branch's new tip.
    pub fn merge_pull(&mut self, number: u64, how: Merge) -> Result<String> {
        let author = self.pull(number)?.author.clone();
        self.merge_pull_as(number, how, &author)
    }

    /// Whoever merges is the author of a merge commit and the committer of rebased ones. A squash does not name them.
    pub fn merge_pull_as(&mut self, number: u64, how: Merge, by: &str) -> Result<String> {
        let pull = self.pull(number)?.clone();
        let base = self.resolve(&pull.base)?;
        let landed = match how {
            Merge::Commit => Vec::from_iter(self.merge_commits(&base, &pull.head, how, by)?),
            Merge::Squash => Vec::from_iter(self.merge_commits(&base, &pull.head, how, &pull.author)?),
            Merge::Rebase => self.rebase_commits(&base, &pull.head, by)?,
        };
        self.land_pull(number, landed, by)
    }

    /// Moves the base branch to the last of these commits, and marks the pull request as merged by them.
    pub fn land_pull(&mut self, number: u64, landed: Vec<String>, by: &str) -> Result<String> {
        let pull = self.pull(number)?.clone();
        let sha = landed.last().context("the merge has conflicts")?.clone();
        self.set_branch(&pull.base, &sha)?;
        let merged_by = Some(by.to_owned());
        let merged_at = Some(self.next_moment());
        *self.pull_mut(number)? =
            Pull { open: false, merged: true, merged_at, merge_sha: Some(sha.clone()), merged_by, landed, ..pull };
        Ok(sha)
    }

    pub(super) fn get_pull(&self, number: u64) -> Answer {
        Ok(Reply::ok(self.pull_json(self.pull(number).map_err(|_| Reply::not_found())?)?))
    }

    pub(super) fn list_pulls(&self, request: &Request) -> Answer {
        let (state, base) = (request.param("state").unwrap_or_else(|| "open".to_owned()), request.param("base"));
        let wanted = |pull: &&Pull| {
            (state == "all" || pull.open == (state == "open")) && base.as_ref().is_none_or(|base| *base == pull.base)
        };
        let head = request.param("head");
        let is_from_head = |pull: &&Pull| {
            let owner = if pull.fork { pull.author.as_str() } else { self.owner() };
            head.as_ref().is_none_or(|head| *head == format!("{owner}:{}", pull.branch))
        };
        self.page_of_pulls(request, self.pulls.iter().rev().filter(wanted).filter(is_from_head).collect())
    }

    /// Lists a pull request's last change of base. Times have whole seconds and a story is quicker than that, so the
    /// change is dated by the pull request's next run, or else after every run so far.
    pub(super) fn list_pull_events(&self, number: u64, request: &Request) -> Answer {
        let pull = self.pull(number).map_err(|_| Reply::not_found())?;
        let next_run = self.runs.iter().skip(pull.runs_before_base_change).find(|run| run.pull == Some(number));
        let events = Vec::from_iter(pull.base_changed_at.map(|changed_at| {
            let soon_after = time(changed_at + SignedDuration::from_secs(1));
            let event = json!({
                "id": number, "node_id": format!("BRCE_{number}"), "event": "base_ref_changed",
                "url": self.api_url(format!("/issues/events/{number}")), "actor": self.user_json(&pull.author),
                "created_at": next_run.map_or(soon_after, |run| run.created_at.clone()),
            });
            fill(event, "commit_id commit_url performed_via_github_app", Value::Null)
        }));
        request.page(&self.urls.server, &events, |page| Ok(json!(page)))
    }

    pub(super) fn list_commit_pulls(&self, sha: &str, request: &Request) -> Answer {
        self.lookup(sha, false)?.ok_or_else(|| Reply::invalid(&format!("No commit found for SHA: {sha}")))?;
        self.page_of_pulls(request, self.pulls_with(sha))
    }

    /// The pull requests that GitHub associates with a commit.
    pub(super) fn pulls_with(&self, sha: &str) -> Vec<&Pull> {
        let has_it = |pull: &&Pull| {
            pull.landed.iter().any(|landed| landed == sha) || ((pull.open || pull.merged) && pull.head == sha)
        };
        self.pulls.iter().filter(has_it).collect()
    }

    fn page_of_pulls(&self, request: &Request, pulls: Vec<&Pull>) -> Answer {
        request
            .page(&self.urls.server, &pulls, |page| Ok(page.iter().map(|pull| self.listed_pull_json(pull)).collect()))
    }

    pub(super) fn list_pull_commits(&self, number: u64, request: &Request) -> Answer {
        let pull = self.pull(number).map_err(|_| Reply::not_found())?;
        let (mut commits, _) = self.divergence(&pull.base_sha, &pull.head)?;
        commits.truncate(LISTED_COMMITS);
        request.page(&self.urls.server, &commits, |page| Ok(self.commits_json(page)?))
    }

    pub(super) fn compare(&self, range: &str, request: &Request) -> Answer {
        let (base, head) = range.split_once("...").ok_or_else(Reply::not_found)?;
        let find = |name| self.lookup(name, request.stale)?.ok_or_else(Reply::not_found);
        let (base, head) = (find(base)?, find(head)?);
        let (ahead, behind) = self.divergence(&base, &head)?;
        let merge_base =
            if behind == 0 { Some(base.clone()) } else { self.repository.ask(&["merge-base", &base, &head])? };
        let merge_base =
            merge_base.ok_or_else(|| Reply::error(404, &format!("No common ancestor between {base} and {head}.")))?;
        let status = match (ahead.len(), behind) {
            (0, 0) => "identical",
            (0, _) => "behind",
            (_, 0) => "ahead",
            _ => "diverged",
        };
        let body = |commits: &[String]| {
            let html = self.html_url(format!("/compare/{base}...{head}"));
            let comparison = json!({
                "url": self.api_url(format!("/compare/{base}...{head}")), "html_url": html, "status": status,
                "base_commit": self.commit_json(&base)?, "merge_base_commit": self.commit_json(&merge_base)?,
                "ahead_by": ahead.len(), "behind_by": behind, "total_commits": ahead.len(),
                "commits": self.commits_json(commits)?,
            });
            Ok(links(comparison, &html, "permalink diff patch"))
        };
        if request.param("per_page").or(request.param("page")).is_some() {
            request.page(&self.urls.server, &ahead, body)
        } else {
            body(&ahead[ahead.len().saturating_sub(LISTED_COMMITS)..]).map(Reply::ok)
        }
    }

    /// Lists leave out `merged`, `commits` and the other counts.
    fn listed_pull_json(&self, pull: &Pull) -> Value {
        let number = pull.number;
        let url = self.api_url(format!("/pulls/{number}"));
        let side = |branch: &str, sha: &str, fork_owner: Option<&str>| {
            let owner = fork_owner.unwrap_or(self.owner());
            let (user, repo) = (self.user_json(owner), self.repository_json(fork_owner));
            json!({"label": format!("{owner}:{branch}"), "ref": branch, "sha": sha, "user": user, "repo": repo})
        };
        let relations = "comments commits statuses html issue review_comments review_comment self";
        let json = json!({
            "id": 7000 + number, "node_id": format!("PR_{number}"), "number": number, "title": pull.title, "url": url,
            "html_url": self.html_url(format!("/pull/{number}")), "state": if pull.open { "open" } else { "closed" },
            "draft": pull.draft, "locked": false, "labels": [], "user": self.user_json(&pull.author),
            "author_association": if pull.fork { "NONE" } else { "MEMBER" },
            "head": side(&pull.branch, &pull.head, pull.fork.then_some(&pull.author)),
            "base": side(&pull.base, &pull.base_sha, None), "merge_commit_sha": pull.merge_sha,
            "created_at": pull.created_at, "updated_at": pull.created_at,
            "closed_at": (!pull.open).then(now), "merged_at": pull.merged.then(|| pull.merged_at.map_or_else(now, time)),
            "_links": fill(json!({}), relations, json!({"href": url})),
        });
        let json = fill(json, "assignee body milestone auto_merge", Value::Null);
        links(json, &url, "comments commits diff issue patch review_comment review_comments statuses")
    }

    pub(super) fn pull_json(&self, pull: &Pull) -> Result<Value> {
        let mut json =
            fill(self.listed_pull_json(pull), "additions deletions changed_files comments review_comments", 0);
        json["commits"] = self.divergence(&pull.base_sha, &pull.head)?.0.len().into();
        json["merged"] = pull.merged.into();
        json["merged_by"] = pull.merged_by.as_ref().map(|login| self.user_json(login)).into();
        json["mergeable"] = Value::Null;
        json["mergeable_state"] = "unknown".into();
        json["maintainer_can_modify"] = false.into();
        Ok(json)
    }
}
