//! A network namespace with nothing in it but loopback, for a host step's `argv`.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::sync::OnceLock;

use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with};
use rustix::thread::{LinkNameSpaceType, UnshareFlags, move_into_link_name_space};

use super::kernel::{unshare, while_trying_to};

static NAMESPACE: OnceLock<File> = OnceLock::new();

/// Makes the namespace. That happens before any command runs, so that a machine which refuses is found out at once.
pub(super) fn prepare() -> io::Result<()> {
    // A network namespace belongs to a thread. The supervisor's other threads keep the machine's network, for `setup`.
    let maker = std::thread::Builder::new().spawn(|| {
        unshare(UnshareFlags::NEWNET)?;
        bring_loopback_up()?;
        File::open("/proc/thread-self/ns/net")
    })?;
    let made = maker.join().unwrap_or_else(|_| Err(io::Error::other("its thread panicked")));
    let namespace = made.map_err(while_trying_to("make a network namespace"))?;
    NAMESPACE.get_or_init(|| namespace);
    Ok(())
}

/// Takes the machine's network from the calling thread, and from whatever it starts.
pub(super) fn go_offline() -> io::Result<()> {
    let namespace = NAMESPACE.get().ok_or_else(|| io::Error::other("no network namespace was prepared"))?;
    Ok(move_into_link_name_space(namespace.as_fd(), Some(LinkNameSpaceType::Network))?)
}

/// Sends the one request of `ip link set lo up`, as rtnetlink(7) lays it out.
fn bring_loopback_up() -> io::Result<()> {
    const LENGTH: u32 = 32;
    const RTM_NEWLINK: u16 = 16;
    const REQUEST_AND_ACKNOWLEDGE: u16 = 1 | 4;
    const LOOPBACK_INDEX: u32 = 1;
    const IFF_UP: u32 = 1;

    let (sequence_and_sender, family_and_type) = ([0; 8], [0; 4]);
    let (new_flags, flags_to_change) = (IFF_UP, IFF_UP);
    let request = [
        &LENGTH.to_ne_bytes()[..],
        &RTM_NEWLINK.to_ne_bytes(),
        &REQUEST_AND_ACKNOWLEDGE.to_ne_bytes(),
        &sequence_and_sender,
        &family_and_type,
        &LOOPBACK_INDEX.to_ne_bytes(),
        &new_flags.to_ne_bytes(),
        &flags_to_change.to_ne_bytes(),
    ];
    let mut kernel = File::from(socket_with(AddressFamily::NETLINK, SocketType::RAW, SocketFlags::CLOEXEC, None)?);
    kernel.write_all(&request.concat())?;

    // The answer is a header of 16 bytes, and then an error number that is zero or negative.
    let mut answer = [0; 20];
    kernel.read_exact(&mut answer)?;
    let [_header @ .., first, second, third, fourth] = answer;
    match i32::from_ne_bytes([first, second, third, fourth]) {
        0 => Ok(()),
        negative => Err(io::Error::from_raw_os_error(-negative)),
    }
}
