//! Where a container engine may listen. Whoever reaches one can take the whole machine.

use std::env;
use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use crate::config::Step;

const DEFAULT_ADDRESS: &str = "unix:///var/run/docker.sock";
const SYSTEM_SOCKETS: [&str; 3] =
    ["/var/run/docker.sock", "/run/containerd/containerd.sock", "/run/podman/podman.sock"];

/// The sockets of engines that belong to one user, each below the folder that a variable names.
const USER_SOCKETS: [(&str, &str); 4] = [
    ("XDG_RUNTIME_DIR", "docker.sock"),
    ("XDG_RUNTIME_DIR", "podman/podman.sock"),
    ("HOME", ".docker/desktop/docker.sock"),
    ("HOME", ".rd/docker.sock"),
];

/// Returns the address of the job's engine, from `DOCKER_HOST` or else from Docker's current context.
pub(super) fn address() -> Result<String, bollard::errors::Error> {
    bollard::context::resolve_host(DEFAULT_ADDRESS)
}

/// Returns the paths at which an engine's socket may be.
pub(super) fn sockets() -> Vec<PathBuf> {
    let named = address().ok().and_then(|address| Some(PathBuf::from(address.strip_prefix("unix://")?)));
    let of_user = USER_SOCKETS.iter().filter_map(|(name, socket)| Some(Path::new(&env::var_os(name)?).join(socket)));
    SYSTEM_SOCKETS.iter().map(PathBuf::from).chain(of_user).chain(named).collect()
}

/// Tells whether this user may connect to an engine's socket. The file's permissions say so; nothing is contacted.
pub(super) fn has_open_socket() -> bool {
    let is_socket = |path: &Path| fs::metadata(path).is_ok_and(|found| found.file_type().is_socket());
    sockets().iter().any(|path| is_socket(path) && access(path, Access::WRITE_OK).is_ok())
}

/// Tells whether the job's engine listens on a TCP port, as a Docker-in-Docker sidecar often does. Any step with the
/// network may then reach it. Variables for TLS change nothing here, since they do not show what the engine accepts.
pub fn has_open_port() -> bool {
    address().is_ok_and(|address| address.starts_with("tcp://") || address.starts_with("http://"))
}

/// Tells whether a step could reach such an engine, given that its network is taken away when it should have none.
pub(super) fn has_port_open_to(step: &Step) -> bool {
    step.ever_has_network() && has_open_port()
}
