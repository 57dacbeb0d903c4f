//! The filesystem of a gate or build on the host. It starts empty, so whatever is not put there does not exist for the
//! step: the runner's home, its files and every socket of the machine.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};
use rustix::io::Errno;
use rustix::mount::{self, MountFlags, MountPropagationFlags, UnmountFlags};
use rustix::process;
use serde::{Deserialize, Serialize};

use super::accounts;
use super::kernel::while_trying_to;
use crate::step::folders::{HOME, ROOT, WORK};

/// The mounts that a step can write to. Every other one is read-only.
pub(super) const WRITABLE: [&str; 6] = [ROOT, "/tmp", "/var/tmp", "/dev/shm", "/dev/pts", "/proc"];

pub(super) const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
/// A process's own terminal. For a step that can only be one that it made, since it starts without any.
pub(super) const TERMINAL: &str = "/dev/tty";
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/dev/ptmx", "pts/ptmx"),
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];

/// The folder in which the new root is put together, from the step's folder.
const STAGE: &str = "root";
/// The folder that holds what the step writes below [`ROOT`], from the step's folder.
const WRITTEN: &str = "written";
const NO_PRIVILEGES: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

/// What a step's filesystem is made of.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::step) struct PrivateRoot {
    /// An empty folder of the machine, which takes all that the step writes.
    pub(in crate::step) folder: PathBuf,
    /// A folder whose content appears in [`ROOT`], under an overlay that keeps the step's changes out of it.
    pub(in crate::step) shared: Option<PathBuf>,
    /// The machine's files and folders that appear, read-only, in their own places. None lies in another.
    pub(in crate::step) readable: Vec<PathBuf>,
    /// The symbolic links that lead to those, with their targets.
    pub(in crate::step) links: BTreeMap<PathBuf, PathBuf>,
}

impl PrivateRoot {
    /// Returns the place in a step's folder that appears as [`ROOT`]. Files that are there beforehand are the step's own.
    pub(in crate::step) fn written_in(folder: &Path) -> PathBuf {
        folder.join(WRITTEN)
    }

    /// Builds the filesystem, and makes it the only one of this mount namespace.
    pub(super) fn enter(&self) -> io::Result<()> {
        // In the machine's own namespace, what follows would take every process's root away.
        if !process::getpid().is_init() {
            return Err(io::Error::other("the supervisor has no namespaces of its own"));
        }
        mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
            .map_err(while_trying_to("make the mounts private"))?;
        process::chdir(&self.folder)?;
        mount_new("tmpfs", "/", NO_PRIVILEGES, c"mode=755")?;
        self.mount_own_folders()?;
        mount_devices()?;
        mount_processes()?;
        self.mount_readable()?;
        mount_accounts()?;
        // Links come last, since until the root changes they lead into the machine's filesystem.
        self.make_links()?;

        process::chdir(STAGE)?;
        process::pivot_root(".", ".").map_err(while_trying_to("change the root"))?;
        mount::unmount(".", UnmountFlags::DETACH).map_err(while_trying_to("detach the machine's root"))?;
        process::chdir("/")?;
        make_the_rest_read_only()
    }

    /// The working folder and the home are one mount, so that a package manager can link from its store to the project.
    fn mount_own_folders(&self) -> io::Result<()> {
        for folder in [WORK, HOME] {
            fs::create_dir_all(Path::new(WRITTEN).join(folder))?;
        }
        match &self.shared {
            Some(shared) => mount_overlay(shared)?,
            None => bind(WRITTEN, ROOT)?,
        }
        for (folder, place) in [("tmp", "/tmp"), ("var-tmp", "/var/tmp")] {
            fs::create_dir(folder)?;
            fs::set_permissions(folder, Permissions::from_mode(0o1777))?;
            bind(folder, place)?;
        }
        Ok(())
    }

    fn mount_readable(&self) -> io::Result<()> {
        let is_plain = |path: &&PathBuf| fs::metadata(path).is_ok_and(|found| found.is_dir() || found.is_file());
        let mut wanted = self.readable.iter().filter(|path| !path.starts_with("/proc")).filter(is_plain);
        wanted.try_for_each(|path| bind(path, path))
    }

    fn make_links(&self) -> io::Result<()> {
        let of_devices = DEVICE_LINKS.iter().map(|(link, target)| (Path::new(link), Path::new(target)));
        let of_machine = self.links.iter().map(|(link, target)| (link.as_path(), target.as_path()));
        for (link, target) in of_devices.chain(of_machine) {
            let link = staged(link);
            fs::create_dir_all(link.parent().unwrap_or(&link))?;
            match symlink(target, &link) {
                // One of our own mounts has taken its place.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                made => made?,
            }
        }
        Ok(())
    }
}

fn mount_overlay(shared: &Path) -> io::Result<()> {
    fs::create_dir("overlay")?;
    // The link spares us from escaping a path in the options. `volatile` keeps the unmount from syncing the whole disk.
    symlink(shared, "shared")?;
    mount_new("overlay", ROOT, NO_PRIVILEGES, c"lowerdir=shared,upperdir=written,workdir=overlay,userxattr,volatile")
}

fn mount_devices() -> io::Result<()> {
    DEVICES.iter().chain([&TERMINAL]).try_for_each(|device| bind(device, device))?;
    mount_new("tmpfs", "/dev/shm", NO_PRIVILEGES, c"mode=1777")?;
    mount_new("devpts", "/dev/pts", MountFlags::NOSUID | MountFlags::NOEXEC, c"newinstance,ptmxmode=0666,mode=620")
}

/// Mounts a `/proc` that lists only this namespace's processes. Root could change the kernel's settings through the
/// rest of it, so each such entry gets a mount of its own, which becomes read-only.
fn mount_processes() -> io::Result<()> {
    mount_new("proc", "/proc", NO_PRIVILEGES | MountFlags::NOEXEC, c"")?;
    for entry in fs::read_dir(staged("/proc"))? {
        let entry = entry?;
        let found = entry.metadata()?;
        let is_process = entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit);
        if !is_process && (found.is_dir() || (found.is_file() && !found.permissions().readonly())) {
            bind(entry.path(), Path::new("/proc").join(entry.file_name()))?;
        }
    }
    Ok(())
}

/// Covers `/etc/passwd` with a copy that gives this user the step's home.
fn mount_accounts() -> io::Result<()> {
    if !fs::symlink_metadata(staged(accounts::USERS)).is_ok_and(|found| found.is_file()) {
        return Ok(());
    }
    accounts::write_with_step_home(Path::new("passwd"), process::geteuid().as_raw(), process::getegid().as_raw())?;
    bind("passwd", accounts::USERS)
}

/// Goes through the list of mounts, since a folder brings the mounts below it along, and each has flags of its own.
fn make_the_rest_read_only() -> io::Result<()> {
    let list = fs::read("/proc/self/mountinfo")?;
    // Of several mounts in one place, the last is the one that shows.
    let mounts: BTreeMap<&[u8], &[u8]> = list
        .lines()
        .map(|line| line.split_str(" ").skip(4))
        .filter_map(|mut fields| Some((fields.next()?, fields.next()?)))
        .collect();
    for (place, options) in mounts {
        let place = place.replace(r"\040", " ").replace(r"\011", "\t").replace(r"\012", "\n").replace(r"\134", r"\");
        let place = place.into_path_buf().map_err(io::Error::other)?;
        let has = |option: &str| options.split_str(",").any(|set| set == option.as_bytes());
        if has("ro") || WRITABLE.iter().any(|writable| place == Path::new(writable)) {
            continue;
        }
        // The kernel refuses to let an ordinary user drop one of these two flags.
        let mut flags = MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID;
        flags.set(MountFlags::NODEV, has("nodev"));
        flags.set(MountFlags::NOEXEC, has("noexec"));
        match mount::mount_remount(&place, flags, "") {
            // A mount that is covered, or that lies in a closed folder, is out of the step's reach as it is out of ours.
            Ok(()) | Err(Errno::NOENT | Errno::INVAL | Errno::ACCESS) => {}
            Err(error) => return Err(while_trying_to(format!("make {} read-only", place.display()))(error)),
        }
    }
    Ok(())
}

/// Mounts a new filesystem at a place in the new root.
fn mount_new(kind: &str, place: &str, flags: MountFlags, options: &CStr) -> io::Result<()> {
    fs::create_dir_all(staged(place))?;
    mount::mount(kind, staged(place), kind, flags, options).map_err(while_trying_to(format!("mount {kind} at {place}")))
}

/// Makes a file or folder appear at a place in the new root.
fn bind(source: impl AsRef<Path>, place: impl AsRef<Path>) -> io::Result<()> {
    let (source, target) = (source.as_ref(), staged(&place));
    if source.is_dir() {
        fs::create_dir_all(&target)?;
    } else if !target.exists() {
        fs::create_dir_all(target.parent().unwrap_or(&target))?;
        File::create_new(&target)?;
    }
    mount::mount_bind_recursive(source, target).map_err(while_trying_to(format!("mount {}", place.as_ref().display())))
}

/// Returns where a place in the new root is while that is being put together.
fn staged(place: impl AsRef<Path>) -> PathBuf {
    let place = place.as_ref();
    Path::new(STAGE).join(place.strip_prefix("/").unwrap_or(place))
}
