//! What a sandboxed step may read: the system and its toolchains. Landlock can only allow, so a folder that holds
//! something secret is allowed entry by entry.

use std::collections::BTreeSet;
use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use super::environment::{CERTIFICATES, SEARCH_PATHS, toolchains};
use super::is_program;
use crate::step::variables::Commands;

const SYSTEM: &[&str] = &[
    "/bin",
    "/etc",
    "/etc/resolv.conf",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/opt",
    "/proc",
    "/sbin",
    "/snap",
    "/sys",
    "/usr",
    "/var/cache/fontconfig",
    "/var/lib/dpkg",
];

/// These matter where the job runs as root.
const SYSTEM_SECRETS: &[&str] = &[
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/ssh",
    "/etc/ssl/private",
    "/etc/kubernetes",
];

/// The home is closed as a whole. These lie beside toolchains in it, which are open.
const HOME_SECRETS: &[&str] = &[
    ".cargo/config",
    ".cargo/config.toml",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".config",
    ".config/composer/auth.json",
    ".docker",
    ".gem/credentials",
    ".local/share/gem/credentials",
    ".local/share/keyrings",
    ".local/share/uv/credentials",
    ".local/state",
    ".pulumi/credentials.json",
    ".fly/config.yml",
];

/// In a self-hosted runner's own folder, two levels above `RUNNER_TEMP`.
const RUNNER_SECRETS: &[&str] = &[".credentials", ".credentials_rsaparams", ".runner", ".env", "_diag"];

/// Nothing in or below `private` is returned.
pub(super) fn paths(commands: &Commands, private: &[PathBuf]) -> Vec<PathBuf> {
    let private = real(private);
    let closed: Vec<PathBuf> = real(closed()).into_iter().chain(private.iter().cloned()).collect();
    let mut pending: Vec<PathBuf> = real(wanted(commands)).into_iter().collect();
    pending.retain(|path| path.parent().is_some() && !private.iter().any(|private| path.starts_with(private)));
    let mut open = BTreeSet::new();
    while let Some(path) = pending.pop() {
        if !closed.iter().any(|closed| closed.starts_with(&path)) {
            open.insert(path);
        } else if !closed.contains(&path) {
            // A rule for a link would open its target, wherever that is.
            let entries = fs::read_dir(&path).into_iter().flatten().flatten();
            pending.extend(
                entries
                    .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
                    .map(|entry| entry.path()),
            );
        }
    }
    let is_covered = |path: &Path| path.ancestors().skip(1).any(|above| open.contains(above));
    open.iter().filter(|path| path.to_str().is_some() && !is_covered(path)).cloned().collect()
}

fn wanted(commands: &Commands) -> Vec<PathBuf> {
    let mut wanted: Vec<PathBuf> = SYSTEM.iter().map(PathBuf::from).collect();
    wanted.extend(toolchains().map(|(_, folder)| folder.into()));
    let value = |name: &&str| commands.env.get(*name).cloned().or_else(|| env::var(name).ok());
    let lists: Vec<String> =
        SEARCH_PATHS.iter().chain(CERTIFICATES).chain(&["RUNNER_TOOL_CACHE"]).filter_map(value).collect();
    let listed: Vec<PathBuf> = lists.iter().flat_map(env::split_paths).collect();
    wanted.extend(listed.iter().filter_map(|folder| installation(folder)));
    wanted.extend(listed);
    // `real` leaves out a relative path, which the pull request could aim anywhere.
    let named = commands.setup.iter().chain([&commands.argv]).filter_map(|argv| argv.first()).map(PathBuf::from);
    let linked = linked_programs(&value(&"PATH").unwrap_or_default());
    for program in real(named.chain(linked)).into_iter().filter(|path| is_program(path)) {
        wanted.extend(program.parent().and_then(installation));
        wanted.push(program);
    }
    wanted
}

/// pipx, npm and Homebrew put only a link on the `PATH`. The system's own many links stay within the system.
fn linked_programs(path: &str) -> Vec<PathBuf> {
    let folders = real(env::split_paths(path)).into_iter();
    let folders = folders.filter(|folder| !["/usr/bin", "/usr/sbin"].map(Path::new).contains(&folder.as_path()));
    let entries = folders.flat_map(fs::read_dir).flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())).map(|entry| entry.path()).collect()
}

/// A toolchain keeps its libraries beside its `bin`.
fn installation(folder: &Path) -> Option<PathBuf> {
    let holds_programs = folder.ends_with("bin") || folder.ends_with("shims");
    folder.parent().filter(|_| holds_programs).map(PathBuf::from)
}

/// Closed as a whole, but for a toolchain that lies inside.
fn closed() -> Vec<PathBuf> {
    let mut closed: Vec<PathBuf> = SYSTEM_SECRETS.iter().chain(&["/tmp", "/var/tmp"]).map(PathBuf::from).collect();
    closed.extend(["RUNNER_TEMP", "GITHUB_WORKSPACE", "TMPDIR"].iter().filter_map(env::var_os).map(PathBuf::from));
    closed.extend(env::current_dir());
    if let Some(home) = env::home_dir() {
        closed.extend(HOME_SECRETS.iter().map(|secret| home.join(secret)));
        closed.push(home);
    }
    if let Some(cargo) = env::var_os("CARGO_HOME") {
        closed.extend(["credentials", "credentials.toml"].map(|secret| Path::new(&cargo).join(secret)));
    }
    if let Some(temp) = env::var_os("RUNNER_TEMP") {
        closed.extend(RUNNER_SECRETS.iter().map(|secret| Path::new(&temp).join("../..").join(secret)));
    }
    closed
}

/// Those that are absolute and exist, with links resolved.
fn real(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> BTreeSet<PathBuf> {
    paths
        .into_iter()
        .filter(|path| path.as_ref().is_absolute())
        .filter_map(|path| fs::canonicalize(path).ok())
        .collect()
}
