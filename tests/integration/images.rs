//! Images built from Dockerfiles. Most of these tests need the two engines that `.ci/engines` starts.

mod context;
mod dockerfiles;
mod frontend;
mod going_back;
mod layer_cache;
mod logins;
mod own_copy;
mod pushing;
mod renewal;
pub(crate) mod unmerged;

use std::path::Path;
use std::process::Command;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use evals::story::PLAN_ENGINE;
use serde_json::json;
use tempfile::TempDir;

use crate::examples::{REGISTRY_PASSWORD, Server, free_ports, start_registry};
use crate::gates::{planning, project};
use crate::support::{Run, Scratch};

/// A Docker engine: one of the two that `.ci/engines` starts, by its image store, or the machine's own.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Engine {
    Classic,
    Containerd,
    Machine,
}

impl Engine {
    const BOTH: [Self; 2] = [Self::Classic, Self::Containerd];

    fn host(self) -> String {
        match self {
            Self::Classic => std::env::var(PLAN_ENGINE).expect("this test runs under .ci/engines"),
            Self::Containerd | Self::Machine => "unix:///var/run/docker.sock".into(),
        }
    }

    fn planning(self, scratch: &Scratch) -> Command {
        let mut command = planning(scratch);
        command.env("DOCKER_HOST", self.host());
        command
    }

    fn plan(self, scratch: &Scratch) -> Run {
        Run::of(&mut self.planning(scratch))
    }

    fn client(self) -> Command {
        let mut command = Command::new("docker");
        command.env("DOCKER_HOST", self.host());
        command
    }

    #[track_caller]
    fn docker(self, arguments: &[&str]) -> String {
        Run::of(self.client().args(arguments)).exits(0).stdout.trim().to_owned()
    }
}

/// A project with these sections in its configuration, and these files on its branch.
fn project_with(sections: &str, files: &[(&str, &str)]) -> Scratch {
    let scratch = project(sections, &[]);
    for (name, content) in files {
        scratch.write(name, content);
    }
    scratch.commit("Add an image");
    scratch
}

/// A registry on loopback that needs a password.
struct PrivateRegistry {
    host: String,
    _server: Server,
    /// Holds the registry's files, and a `config.json` that is signed in to it.
    folder: TempDir,
}

impl PrivateRegistry {
    fn start() -> Self {
        let (folder, [port]) = (TempDir::new().unwrap(), free_ports());
        let registry = Self { host: format!("127.0.0.1:{port}"), _server: start_registry(folder.path(), port), folder };
        registry.sign_in(registry.folder.path());
        registry
    }

    /// Writes the settings that `docker login` would leave in this folder.
    fn sign_in(&self, settings: &Path) {
        let auth = STANDARD.encode(format!("deployer:{REGISTRY_PASSWORD}"));
        std::fs::create_dir_all(settings).unwrap();
        std::fs::write(settings.join("config.json"), json!({"auths": {&self.host: {"auth": auth}}}).to_string())
            .unwrap();
    }

    /// Runs Docker's client, signed in to this registry.
    #[track_caller]
    fn docker(&self, engine: Engine, arguments: &[&str]) -> String {
        let run = Run::of(engine.client().env("DOCKER_CONFIG", self.folder.path()).args(arguments));
        run.exits(0).stdout.trim().to_owned()
    }

    /// Returns the configuration's section for this registry, whose password is the variable `PASSWORD`.
    fn section(&self) -> String {
        format!("registries: {{'{}': {{username: deployer, password_secret: PASSWORD}}}}\n", self.host)
    }
}
