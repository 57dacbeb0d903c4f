//! Tells a full disk from other errors, because it is the machine's fault and never a step's or an attacker's.

use std::io::{self, ErrorKind};
use std::path::Path;

/// A program that fills a disk often removes a small file as it fails, so a little room still counts as none.
const MIN_FREE_BYTES: u64 = 1 << 20;

pub fn is_disk_full(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
}

/// Fails if the filesystem that holds `path` has no room for more bytes or more files.
pub fn require_room(path: &Path) -> io::Result<()> {
    let disk = rustix::fs::statvfs(path)?;
    // A filesystem without a fixed number of blocks or inodes reports a total of zero.
    let lacks_bytes = disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < MIN_FREE_BYTES;
    let lacks_inodes = disk.f_files > 0 && disk.f_favail == 0;
    if lacks_bytes || lacks_inodes {
        return Err(io::Error::new(ErrorKind::StorageFull, "the step failed, and the disk is full"));
    }
    Ok(())
}
