//! Runs containers through the Docker API alone. Files travel through that API too, because this program may itself be
//! in a container, whose paths the engine cannot mount.

mod access;
mod build;
mod buildkit;
mod cache_records;
mod container;
mod context;
mod dockerignore;
mod images;
mod layer_cache;
mod logins;
mod platform_index;
mod push;
mod registry_errors;
mod renewal;
mod runner_settings;
mod saved;
mod services;
mod tar_index;
mod toolkit;

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bollard::Docker;
use bollard::errors::Error;
use bollard::models::SystemInfo;
use bollard::query_parameters::{
    ListContainersOptions, ListNetworksOptions, ListVolumesOptions, RemoveContainerOptions, RemoveImageOptions,
    RemoveVolumeOptions,
};
use futures::future::join_all;
use tokio::sync::OnceCell;
use tokio_util::io::ReaderStream;

pub use access::{ImageAccess, ImageRefusal};
pub(super) use build::BuildRequest;
pub(super) use container::{CREDENTIALS, Container};
pub(super) use context::BuildContext;
pub(super) use images::Image;
pub(super) use logins::settings_folder;
pub(super) use services::Services;

use super::engines;
use super::output::Console;
use crate::config::Registry;
use crate::evidence::{Failure, Reason, Result};
use crate::support::locked;

/// The label on everything that we create. Its value is the job's own id.
const LABEL: &str = "release-sentinel.job";
const CONNECT_WAIT: Duration = Duration::from_secs(30);
/// How long the engine may take to start an answer. For a large upload that includes the whole upload.
const REQUEST_WAIT: Duration = Duration::from_secs(30 * 60);

/// The connection to Docker, with the images and other things that this job has there.
pub(super) struct Engine {
    docker: Docker,
    /// The engine's address, written as in `DOCKER_HOST`.
    host: String,
    info: SystemInfo,
    console: Console,
    registries: BTreeMap<String, Registry>,
    logins: OnceCell<logins::Logins>,
    /// Whether an image is pulled again although the engine has it.
    renews_images: bool,
    /// A random id for this job.
    job: String,
    /// How many names have been given out.
    names: AtomicU64,
    /// The images in use, by their names in the configuration.
    images: Mutex<BTreeMap<String, Arc<OnceCell<Image>>>>,
    toolkit: OnceCell<toolkit::Toolkit>,
    /// Files of ours that are in the toolkit's volume, and their paths there.
    shared: tokio::sync::Mutex<HashMap<PathBuf, PathBuf>>,
    /// The image tags to remove at the end.
    tags: Mutex<Vec<String>>,
}

impl Engine {
    pub(super) async fn connect(
        registries: &BTreeMap<String, Registry>,
        renews_images: bool,
        console: &Console,
    ) -> Result<Self> {
        let connect = async {
            let host = engines::address()?;
            let docker = Docker::connect_with_host(&host)?.with_timeout(CONNECT_WAIT).negotiate_version().await?;
            Ok((host, docker.info().await?, docker.with_timeout(REQUEST_WAIT)))
        };
        let (host, info, docker) = connect.await.map_err(|error: Error| unavailable(&error))?;
        // Process ids repeat from one container to the next; the standard library's random keys do not.
        let random = RandomState::new().hash_one(std::process::id());
        Ok(Self {
            docker,
            host,
            info,
            console: console.clone(),
            logins: OnceCell::new(),
            registries: registries.clone(),
            renews_images,
            job: format!("{random:016x}"),
            names: AtomicU64::new(0),
            images: Mutex::default(),
            toolkit: OnceCell::new(),
            shared: tokio::sync::Mutex::default(),
            tags: Mutex::default(),
        })
    }

    /// Returns an unused name for a container, network, volume or image.
    pub(super) fn new_name(&self) -> String {
        format!("sentinel-{}-{}", self.job, self.names.fetch_add(1, Ordering::Relaxed))
    }

    fn labels(&self) -> Option<HashMap<String, String>> {
        Some([(LABEL.into(), self.job.clone())].into())
    }

    /// Removes all that this job made. It goes by the label, so it also finds what a request that was cut off has made.
    pub(super) async fn clean_up(&self) {
        let docker = &self.docker;
        let filters = Some(HashMap::from([("label".into(), vec![format!("{LABEL}={}", self.job)])]));
        loop {
            let options = ListContainersOptions { all: true, filters: filters.clone(), ..Default::default() };
            let left = docker.list_containers(Some(options)).await.unwrap_or_default();
            if left.is_empty() {
                break;
            }
            let options = RemoveContainerOptions { force: true, v: true, link: false };
            let ids = left.iter().filter_map(|container| container.id.as_ref());
            let removed =
                join_all(ids.map(|id| docker.remove_container(id, Some(options.clone()))).collect::<Vec<_>>()).await;
            // The engine refuses while it is removing one by itself.
            if removed.iter().any(Result::is_err) {
                tokio::time::sleep(Duration::from_millis(30)).await;
            }
        }
        let networks = docker.list_networks(Some(ListNetworksOptions { filters: filters.clone() })).await;
        for name in networks.unwrap_or_default().into_iter().filter_map(|network| network.name) {
            let _ = docker.remove_network(&name).await;
        }
        let volumes = docker.list_volumes(Some(ListVolumesOptions { filters })).await;
        for volume in volumes.ok().and_then(|listed| listed.volumes).unwrap_or_default() {
            let _ = docker.remove_volume(&volume.name, None::<RemoveVolumeOptions>).await;
        }
        let tags = std::mem::take(&mut *locked(&self.tags));
        for tag in tags {
            let _ = docker.remove_image(&tag, None::<RemoveImageOptions>, None).await;
        }
    }
}

/// Turns a refusal by the engine into a failure with `reason`, and any other error into `docker_unavailable`.
fn refused(reason: Reason, what: impl std::fmt::Display) -> impl FnOnce(Error) -> Failure {
    move |error| match error {
        Error::DockerResponseServerError { message, .. } | Error::DockerStreamError { error: message } => {
            reason.because(format!("{what}: {}", message.trim()))
        }
        error => unavailable(&error),
    }
}

fn unavailable(error: &impl std::fmt::Display) -> Failure {
    Reason::DockerUnavailable.because(format!(
        "Docker cannot be reached ({error}), and a step with an `image` or a `dockerfile` needs it. Start the engine, \
         give this user access to its socket, or point DOCKER_HOST at it."
    ))
}

/// Opens a file as the body of a request.
async fn file_stream(path: &Path) -> io::Result<ReaderStream<tokio::fs::File>> {
    Ok(ReaderStream::with_capacity(tokio::fs::File::open(path).await?, 1 << 20))
}
