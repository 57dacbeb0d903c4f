//! Finds the runner's Docker settings from inside the container action, which has a home of its own.

use std::io::Read;
use std::path::{Path, PathBuf};

use bollard::models::{ContainerCreateBody, HostConfig, Mount, MountType};
use bollard::query_parameters::{DownloadFromContainerOptions, InspectContainerOptions};
use futures::TryStreamExt;

use super::Engine;
use super::logins::SETTINGS_FILE;
use crate::step::variables::read_variable;

/// Where the runner mounts a folder from its own work folder, to be the home of a container action.
const ACTION_HOME: &str = "/github/home";
const MOUNTED_AT: &str = "/settings";

impl Engine {
    /// Returns the runner's `config.json`, if this is the container action and the runner has one.
    ///
    /// It is in the folder that `DOCKER_CONFIG` names, or else in the runner's home. Nothing tells a container where
    /// that is, but the runner's work folder lies below it.
    pub(super) async fn settings_outside_our_container(&self) -> Option<Vec<u8>> {
        read_variable("SENTINEL_RUNTIME").filter(|runtime| runtime == "container")?;
        // A container's host name is its id.
        let name = read_variable("HOSTNAME")?;
        let ours = self.docker.inspect_container(&name, None::<InspectContainerOptions>).await.ok()?;
        let home = ours.mounts?.into_iter().find(|mount| mount.destination.as_deref() == Some(ACTION_HOME))?.source?;
        let folders: Vec<PathBuf> = match read_variable("DOCKER_CONFIG").filter(|folder| !folder.is_empty()) {
            Some(folder) => vec![folder.into()],
            None => Path::new(&home).ancestors().skip(1).map(|above| above.join(".docker")).collect(),
        };
        let image = ours.image?;
        for folder in folders {
            if let Some(settings) = self.read_runner_file(&folder.join(SETTINGS_FILE), &image).await {
                return Some(settings);
            }
        }
        None
    }

    /// Reads one file of the runner's, through a container that mounts only that file and is never started.
    async fn read_runner_file(&self, path: &Path, image: &str) -> Option<Vec<u8>> {
        let mount = Mount {
            typ: Some(MountType::BIND),
            source: Some(path.to_str()?.into()),
            target: Some(MOUNTED_AT.into()),
            read_only: Some(true),
            ..Default::default()
        };
        let reader = ContainerCreateBody {
            image: Some(image.into()),
            entrypoint: Some(vec!["never-started".into()]),
            labels: self.labels(),
            host_config: Some(HostConfig {
                mounts: Some(vec![mount]),
                network_mode: Some("none".into()),
                ..Default::default()
            }),
            ..Default::default()
        };
        // The engine refuses to make the container if the file does not exist.
        let reader = self.create(reader).await.ok()?;
        let options = DownloadFromContainerOptions { path: MOUNTED_AT.into() };
        let tar =
            self.docker.download_from_container(&reader, Some(options)).map_ok(Vec::from).try_concat().await.ok()?;
        let mut content = Vec::new();
        tar::Archive::new(&tar[..]).entries().ok()?.next()?.ok()?.read_to_end(&mut content).ok()?;
        Some(content)
    }
}
