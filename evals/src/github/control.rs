//! The endpoints under `/_control`, through which another process plays the people and the Actions service.

use std::collections::BTreeMap;
use std::io::Read;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::http::{Answer, Reply, Request, id, segments};
use super::{Commit, Environment, Files, Merge, NewPull, Review, State, Trigger};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewCommit {
    branch: String,
    files: BTreeMap<String, Option<String>>,
    author: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewComment {
    by: String,
    body: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewRun {
    on: Trigger,
    actor: Option<String>,
    review_when_asked: Option<Review>,
}

pub(super) fn answer(state: &mut State, path: &str, request: &Request) -> Answer {
    let path = segments(path);
    let path: Vec<&str> = path.iter().map(String::as_str).collect();
    let done = |()| json!({});
    Ok(Reply::ok(match (request.method.as_str(), path.as_slice()) {
        ("POST", ["commits"]) => commit(state, request.json()?)?,
        ("POST", ["pulls"]) => {
            let new: NewPull = request.json()?;
            let head = state.resolve(new.branch.as_deref().unwrap_or_default())?;
            json!({"number": state.open_pull(&head, new)?, "head": head})
        }
        ("POST", ["pulls", number, "merge"]) => json!({"sha": state.merge_pull(id(number)?, Merge::Commit)?}),
        ("POST", ["pulls", number, "comments"]) => {
            let NewComment { by, body } = request.json()?;
            json!({"id": state.add_comment(id(number)?, &by, &body)})
        }
        ("PUT", ["environments", name]) => {
            state.set_environment(Environment { name: (*name).to_owned(), ..request.json()? });
            json!({})
        }
        ("POST", ["runs"]) => start_run(state, request.json()?)?,
        ("POST", ["runs", run, "reviews"]) => {
            state.run_mut(id(run)?)?.reviews.push(request.json()?);
            json!({})
        }
        ("POST", ["runs", run, "rerun"]) => {
            state.rerun(id(run)?, None, |_| false)?;
            json!({"env": state.run_variables(id(run)?)?})
        }
        ("POST", ["runs", run, "jobs"]) => {
            let job = state.queue_job(id(run)?, request.json()?)?;
            let (token, variables) = state.start_job(job)?;
            json!({"id": job, "token": token, "env": variables})
        }
        ("PUT", ["jobs", job, "log"]) => {
            state.annotate_job(id(job)?, &String::from_utf8_lossy(&request.body)).map(done)?
        }
        ("POST", ["jobs", job, conclusion]) => state.finish_job(id(job)?, conclusion).map(done)?,
        ("PUT", ["runs", run, "artifacts", name]) => {
            state.upload_artifact(id(run)?, name, untar(&request.body)?).map(done)?
        }
        ("POST", ["faults"]) => state.inject(request.json()?).map(done)?,
        ("DELETE", ["faults"]) => {
            state.clear_faults();
            json!({})
        }
        ("GET", ["comments"]) => json!(state.comments),
        ("GET", ["checks"]) => json!(state.checks),
        ("GET", ["requests"]) => {
            state.requests.iter().map(|one| format!("{} {} {}", one.method, one.path, one.status)).collect()
        }
        _ => return Err(Reply::not_found()),
    }))
}

fn commit(state: &mut State, new: NewCommit) -> Result<Value> {
    let parent = state.branch(&new.branch)?.or(state.branch(&state.default_branch)?);
    let commit = Commit::from(new.files).by(new.author.as_deref().unwrap_or(crate::AUTHOR));
    let sha = state.commit_onto(parent.as_deref(), commit)?;
    state.set_branch(&new.branch, &sha)?;
    Ok(json!({"sha": sha}))
}

fn start_run(state: &mut State, new: NewRun) -> Result<Value> {
    // The branch may have been pushed to since the pull request last looked.
    if let Trigger::PullRequest(number) = new.on
        && let Some(head) = state.branch(&state.pull(number)?.branch)?
    {
        state.set_pull_head(number, &head)?;
    }
    let id = state.start_run(&new.on, new.actor.as_deref())?;
    state.run_mut(id)?.promised_review = new.review_when_asked;
    Ok(json!({"id": id, "event": state.run(id)?.payload, "env": state.run_variables(id)?}))
}

fn untar(archive: &[u8]) -> Result<Files> {
    let mut files = Files::new();
    for entry in tar::Archive::new(archive).entries()? {
        let mut entry = entry?;
        if entry.header().entry_type().is_file() {
            let path = entry.path()?.to_string_lossy().trim_start_matches("./").to_owned();
            entry.read_to_end(files.entry(path).or_default())?;
        }
    }
    Ok(files)
}
