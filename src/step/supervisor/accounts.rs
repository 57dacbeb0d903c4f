//! Makes the system's own tables agree with a step's surroundings, for programs that trust only those.

use std::fs;
use std::io::{self, Write};
use std::net::{IpAddr, UdpSocket};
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

/// Makes a container's host name resolve to an address that it has, as Java's `getLocalHost()` and many test servers
/// need. Docker lists no address for a container without a network, and can keep one that it has taken away.
pub(super) fn list_host_name() -> io::Result<()> {
    let system = rustix::system::uname();
    let name = system.nodename().to_string_lossy();
    let table = fs::read(HOSTS)?;
    let names_us = |line: &[u8]| line.fields().any(|word| word == name.as_bytes());
    let on_loopback = format!("127.0.0.1\t{name}");
    let mut lines: Vec<&[u8]> = table.lines().filter(|line| !names_us(line) || has_own_address(line)).collect();
    if !lines.iter().any(|line| names_us(line)) {
        lines.push(on_loopback.as_bytes());
    }
    fs::write(HOSTS, [bstr::join("\n", lines), b"\n".to_vec()].concat())
}

/// Tells whether a line of [`HOSTS`] starts with an address of this container, which is one that a socket can bind.
fn has_own_address(line: &[u8]) -> bool {
    let address = line.fields().next().and_then(|word| word.to_str().ok()?.parse::<IpAddr>().ok());
    address.is_some_and(|address| UdpSocket::bind((address, 0)).is_ok())
}
