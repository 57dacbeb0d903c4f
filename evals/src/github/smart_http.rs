//! Git's smart HTTP protocol, answered by `git http-backend`.

use std::io::Write;
use std::process::Stdio;

use anyhow::{Context, Result};

use super::access::Level;
use super::git;
use super::http::{Answer, Reply, Request};
use super::server::Shared;

const ENDPOINTS: [&str; 3] = ["/info/refs", "/git-upload-pack", "/git-receive-pack"];

pub(super) fn is_git(request: &Request) -> bool {
    split_path(request).is_some()
}

/// Splits a request's path into the repository's name and the endpoint.
fn split_path(request: &Request) -> Option<(&str, &'static str)> {
    let split = |endpoint| Some((request.path.strip_prefix('/')?.strip_suffix(endpoint)?, endpoint));
    ENDPOINTS.into_iter().filter_map(split).find(|(name, _)| name.matches('/').count() == 1)
}

pub(super) fn answer(shared: &Shared, request: &Request) -> Answer {
    let state = shared.lock();
    let (name, endpoint) = split_path(request).ok_or_else(Reply::not_found)?;
    let (git_dir, credential) = state.open_repository(name.trim_end_matches(".git"), request)?;
    let pushes = endpoint == "/git-receive-pack" || request.query.contains("git-receive-pack");
    if pushes && !credential.as_ref().is_some_and(|it| it.permissions.allows("contents", Level::Write)) {
        return Err(Reply::bytes(403, "text/plain", "Write access to repository not granted.\n"));
    }

    let mut backend = git(&git_dir);
    for rule in state.rules.iter().filter(|rule| credential.as_ref().is_some_and(|it| rule.shuts_out(it))) {
        backend.arg("-c").arg(format!("receive.hideRefs=refs/heads/{}", rule.branch));
    }
    backend.arg("http-backend").env("GIT_PROJECT_ROOT", &git_dir).env("GIT_HTTP_EXPORT_ALL", "1");
    drop(state);
    backend.env("PATH_INFO", endpoint).env("QUERY_STRING", &request.query);
    backend.envs(credential.map(|credential| ("REMOTE_USER", credential.login)));
    backend.env("REQUEST_METHOD", request.method.as_str()).env("CONTENT_LENGTH", request.body.len().to_string());
    for (header, variable) in [
        ("content-type", "CONTENT_TYPE"),
        ("content-encoding", "HTTP_CONTENT_ENCODING"),
        ("git-protocol", "GIT_PROTOCOL"),
    ] {
        backend.envs(request.header(header).map(|value| (variable, value)));
    }
    Ok(run_cgi(backend, &request.body)?)
}

fn run_cgi(mut program: std::process::Command, body: &[u8]) -> Result<Reply> {
    let mut child = program.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut input = child.stdin.take().context("git has no input")?;
    let output = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(body));
        child.wait_with_output()
    })?;
    let mut head = bytes::Bytes::from(output.stdout);
    let end = head.windows(4).position(|window| window == b"\r\n\r\n").context("git sent no headers")?;
    let mut reply = Reply { status: 200, headers: Vec::new(), body: head.split_off(end + 4) };
    for (name, value) in String::from_utf8_lossy(&head).lines().filter_map(|line| line.split_once(": ")) {
        match name {
            "Status" => reply.status = value.split(' ').next().unwrap_or_default().parse()?,
            _ => reply = reply.header(name, value),
        }
    }
    Ok(reply)
}
