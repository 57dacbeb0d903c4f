//! One volume that every container of the job mounts read-only. It holds the supervisor and the source.
//!
//! The supervisor is this very program with the loader and libraries that it is running on, so it needs nothing from
//! an image: no shell, and no particular C library.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bollard::models::{ContainerCreateBody, HostConfig, Mount};
use bollard::query_parameters::UploadToContainerOptions;
use bytes::Bytes;
use futures::{StreamExt, stream};

use super::{Engine, Image, file_stream, refused};
use crate::evidence::Reason;
use crate::step::exit::EarlyEnd;
use crate::step::supervisor::MODE_ARGUMENT;

const FOLDER: &str = "/.sentinel";
const SUPERVISOR: &str = "supervisor";
const TAR_BLOCK: usize = 512;

/// The shared volume, and how a container mounts it and starts the supervisor from it.
pub(super) struct Toolkit {
    /// A container that is never started. It exists because the API copies files into a volume only through a
    /// container.
    holder: String,
    pub(super) mount: Mount,
    pub(super) entrypoint: Vec<String>,
    pub(super) env: Vec<String>,
}

impl Engine {
    pub(super) async fn toolkit(&self, image: &Image) -> Result<&Toolkit, EarlyEnd> {
        self.toolkit.get_or_try_init(|| self.make_toolkit(image)).await
    }

    /// Sends a file to the engine, once. Returns its path in every container.
    pub(in crate::step) async fn share(&self, file: &Path, image: &Image) -> Result<PathBuf, EarlyEnd> {
        let toolkit = self.toolkit(image).await?;
        let mut shared = self.shared.lock().await;
        let name = format!("shared-{}.tar", shared.len());
        if !shared.contains_key(file) {
            self.upload(&toolkit.holder, vec![(name.clone(), file.to_owned())]).await?;
        }
        Ok(shared.entry(file.to_owned()).or_insert_with(|| Path::new(FOLDER).join(name)).clone())
    }

    async fn make_toolkit(&self, image: &Image) -> Result<Toolkit, EarlyEnd> {
        let mount = self.volume(Some(&self.new_name()), FOLDER);
        let holder = ContainerCreateBody {
            image: Some(image.id.clone()),
            entrypoint: Some(vec![SUPERVISOR.into()]),
            labels: self.labels(),
            host_config: Some(HostConfig {
                mounts: Some(vec![mount.clone()]),
                network_mode: Some("none".into()),
                ..Default::default()
            }),
            ..Default::default()
        };
        let holder = self.create(holder).await?;
        let mut files = loaded_libraries()?;
        let paths = files.iter().map(|(name, _)| format!("{FOLDER}/{name}"));
        let (loader, libraries): (Vec<_>, Vec<_>) = paths.partition(|path| path.starts_with(&format!("{FOLDER}/ld-")));
        files.push((SUPERVISOR.into(), "/proc/self/exe".into()));
        self.upload(&holder, files).await?;
        Ok(Toolkit {
            holder,
            mount: Mount { read_only: Some(true), ..mount },
            entrypoint: loader.into_iter().chain([format!("{FOLDER}/{SUPERVISOR}"), MODE_ARGUMENT.into()]).collect(),
            // Preloading finds a library by its file, whatever name the program asks for it by.
            env: vec![format!("LD_PRELOAD={}", libraries.join(":")), format!("LD_LIBRARY_PATH={FOLDER}")],
        })
    }

    /// Streams the files as one tar, without making it first.
    async fn upload(&self, holder: &str, files: Vec<(String, PathBuf)>) -> Result<(), EarlyEnd> {
        let bytes = |bytes: Vec<u8>| stream::iter([Ok(Bytes::from(bytes))]).boxed();
        let mut parts = Vec::new();
        for (name, path) in files {
            let size = fs::metadata(&path)?.len();
            let mut header = tar::Header::new_gnu();
            header.set_path(name)?;
            header.set_entry_type(tar::EntryType::Regular);
            header.set_mode(0o755);
            header.set_size(size);
            header.set_cksum();
            let padding = vec![0; (size.next_multiple_of(TAR_BLOCK as u64) - size) as usize];
            parts.extend([bytes(header.as_bytes().to_vec()), file_stream(&path).await?.boxed(), bytes(padding)]);
        }
        parts.push(bytes(vec![0; 2 * TAR_BLOCK]));
        let options = UploadToContainerOptions { path: FOLDER.into(), ..Default::default() };
        let tar = bollard::body_try_stream(stream::iter(parts).flatten());
        let sent = self.docker.upload_to_container(holder, Some(options), tar).await;
        Ok(sent.map_err(refused(Reason::DockerUnavailable, "Docker did not take the step's files"))?)
    }
}

/// Returns the name and path of each shared library in this process, the loader included. A static build has none.
fn loaded_libraries() -> io::Result<Vec<(String, PathBuf)>> {
    let program = fs::read_link("/proc/self/exe")?;
    let maps = fs::read_to_string("/proc/self/maps")?;
    let code = maps.lines().filter(|line| line.split(' ').nth(1).is_some_and(|access| access.contains('x')));
    let paths = code.filter_map(|line| Some(&line[line.find('/')?..])).filter(|path| Path::new(path) != program);
    let paths: BTreeSet<&Path> = paths.map(|path| Path::new(path.trim_end_matches(" (deleted)"))).collect();
    Ok(paths.into_iter().filter_map(|path| Some((path.file_name()?.to_str()?.to_owned(), path.to_owned()))).collect())
}
