//! Makes the system's own tables agree with a step's surroundings, for programs that trust only those.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use bstr::ByteSlice;

use crate::step::folders::{HOME, ROOT};

pub(super) const USERS: &str = "/etc/passwd";
const HOSTS: &str = "/etc/hosts";

/// Writes a copy of [`USERS`] in which this user's home is the step's. Java and ssh look there and not at `HOME`, so
/// `~/.m2` would otherwise lie outside the folder that is cached.
pub(super) fn write_with_step_home(copy: &Path, uid: u32, gid: u32) -> io::Result<()> {
    let table = fs::read(USERS).unwrap_or_default();
    let (id, home) = (uid.to_string(), format!("{ROOT}/{HOME}"));
    let mut rows = Vec::new();
    let mut is_listed = false;
    for line in table.lines() {
        let mut fields: Vec<&[u8]> = line.split_str(":").collect();
        if let [_name, _password, row_id, _group, _comment, row_home, ..] = &mut fields[..]
            && *row_id == id.as_bytes()
        {
            *row_home = home.as_bytes();
            is_listed = true;
        }
        rows.extend(bstr::join(":", fields));
        rows.push(b'\n');
    }
    if !is_listed {
        writeln!(rows, "user{uid}:x:{uid}:{gid}::{home}:/bin/sh")?;
    }
    fs::write(copy, rows)
}

/// Makes a container's host name resolve to loopback, unless it has an address. Docker lists the name only while the
/// container is on a network, and Java's `getLocalHost()` throws without it.
pub(super) fn list_host_name() -> io::Result<()> {
    let system = rustix::system::uname();
    let name = system.nodename().to_string_lossy();
    if fs::read(HOSTS)?.fields().any(|word| word == name.as_bytes()) {
        return Ok(());
    }
    writeln!(File::options().append(true).open(HOSTS)?, "\n127.0.0.1\t{name}")
}
