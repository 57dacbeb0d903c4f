//! Where the sample deploys to: a folder, and a web server that shows it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use axum::http::{StatusCode, Uri};

use super::{World, wait_until};
use crate::github::Listener;

pub(super) struct Target {
    dir: PathBuf,
    server: Listener,
}

impl Target {
    pub(super) fn start(dir: PathBuf) -> Result<Self> {
        fs::create_dir(&dir)?;
        let (mut server, root) = (Listener::bind(0)?, dir.clone());
        server.serve(axum::Router::new().fallback(move |uri: Uri| async move {
            let path = root.join(uri.path().trim_start_matches('/'));
            let path = if path.is_dir() { path.join("index.html") } else { path };
            fs::read(path).ok().filter(|_| !uri.path().contains("..")).ok_or(StatusCode::NOT_FOUND)
        }))?;
        Ok(Self { dir, server })
    }
}

/// One run of the sample's `deploy.sh`. A rollback to the previous release is one too.
#[derive(Clone, Debug)]
pub struct Deploy {
    pub environment: String,
    pub commit: String,
    pub digest: String,
    /// The ledger branch's tip when the script began, or `none`.
    pub ledger_tip: String,
    /// It began before the one before it had ended.
    pub overlapped: bool,
}

impl World {
    pub fn target_dir(&self) -> &Path {
        &self.0.target.dir
    }

    pub fn site_url(&self) -> &str {
        &self.0.target.server.url
    }

    /// A file of the target, such as `sandbox/index.html`, without its final newline.
    pub fn live(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.target_dir().join(path)).ok().map(|text| text.trim_end().to_owned())
    }

    pub fn deploys(&self) -> Vec<Deploy> {
        let (mut deploys, mut running) = (Vec::new(), None);
        let log = self.live("deploys.log").unwrap_or_default();
        for line in log.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["begin", pid, environment, commit, digest, ledger_tip] => deploys.push(Deploy {
                    environment: environment.to_owned(),
                    commit: commit.to_owned(),
                    digest: digest.to_owned(),
                    ledger_tip: ledger_tip.to_owned(),
                    overlapped: running.replace(pid).is_some(),
                }),
                ["end", pid] if running == Some(pid) => running = None,
                _ => {}
            }
        }
        deploys
    }

    /// While held, the sample's deploys begin and then wait.
    pub fn hold_deploys(&self, held: bool) {
        let file = self.target_dir().join("hold");
        if held { fs::write(file, "") } else { fs::remove_file(file) }.expect("the hold changes");
    }

    pub fn wait_for_deploys(&self, count: usize) {
        wait_until(&format!("{count} deploys have begun"), || self.deploys().len() >= count);
    }
}
