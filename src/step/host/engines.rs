//! Where a container engine may listen. Whoever reaches one can take the whole machine.

use std::env;
use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

const SYSTEM_SOCKETS: [&str; 3] =
    ["/var/run/docker.sock", "/run/containerd/containerd.sock", "/run/podman/podman.sock"];

/// The sockets of engines that belong to one user, each below the folder that a variable names.
const USER_SOCKETS: [(&str, &str); 4] = [
    ("XDG_RUNTIME_DIR", "docker.sock"),
    ("XDG_RUNTIME_DIR", "podman/podman.sock"),
    ("HOME", ".docker/desktop/docker.sock"),
    ("HOME", ".rd/docker.sock"),
];

/// Returns the paths at which an engine's socket may be.
pub(super) fn sockets() -> Vec<PathBuf> {
    let named = env::var("DOCKER_HOST").ok().and_then(|host| Some(PathBuf::from(host.strip_prefix("unix://")?)));
    let of_user = USER_SOCKETS.iter().filter_map(|(name, socket)| Some(Path::new(&env::var_os(name)?).join(socket)));
    SYSTEM_SOCKETS.iter().map(PathBuf::from).chain(of_user).chain(named).collect()
}

/// Tells whether this user may connect to an engine's socket. The file's permissions say so; nothing is contacted.
pub(super) fn has_open_socket() -> bool {
    let is_socket = |path: &Path| fs::metadata(path).is_ok_and(|found| found.file_type().is_socket());
    sockets().iter().any(|path| is_socket(path) && access(path, Access::WRITE_OK).is_ok())
}

/// Tells whether the job's engine takes orders over the network from anyone, as a Docker-in-Docker sidecar often does.
pub fn has_open_port() -> bool {
    let host = env::var("DOCKER_HOST").unwrap_or_default();
    let asks_for_certificate = env::var_os("DOCKER_TLS_VERIFY").is_some_and(|value| !value.is_empty());
    host.starts_with("http://") || (host.starts_with("tcp://") && !asks_for_certificate)
}
