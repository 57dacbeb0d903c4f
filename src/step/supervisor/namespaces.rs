//! Starts a supervisor as the first process of new namespaces.
//!
//! A process cannot enter a process namespace itself; only its children do. So this process makes the namespaces,
//! starts the real supervisor in them, and waits. When that supervisor exits, the kernel kills all else in there.

use std::fs;
use std::io::{self, Write};
use std::process::Command;

use rustix::process::{self, DumpableBehavior};
use rustix::thread::{self, CapabilitySet, UnshareFlags};

use super::kernel::{unshare, while_trying_to};
use super::protocol::{self, OrderReply};
use super::{MODE_ARGUMENT, OWN_PROGRAM};

/// The argument after [`MODE_ARGUMENT`] that asks for new namespaces.
pub(in crate::step) const NAMESPACES_ARGUMENT: &str = "in-namespaces";

/// Runs a supervisor in new namespaces until it exits. If there can be none, the answer to the first order says why.
pub(super) fn supervise_inside() -> io::Result<()> {
    // A new session keeps the terminal's signals away from this process, as it does for the supervisor.
    let _ = process::setsid();
    match make_namespaces().and_then(|()| Command::new(OWN_PROGRAM).arg(MODE_ARGUMENT).spawn()) {
        Ok(mut supervisor) => supervisor.wait().map(drop),
        Err(error) => {
            protocol::read_frame(&mut io::stdin())?;
            let reply: OrderReply = Err(error.into());
            io::stdout().write_all(&protocol::frame(protocol::MESSAGE, &serde_json::to_vec(&reply)?))?;
            io::stdout().flush()
        }
    }
}

/// Root makes the other namespaces without one for users, in which it could not give a file to another user.
fn make_namespaces() -> io::Result<()> {
    if !thread::capabilities(None)?.effective.contains(CapabilitySet::SYS_ADMIN) {
        make_user_namespace().map_err(while_trying_to("make a user namespace"))?;
    }
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    unshare(UnshareFlags::NEWNS | UnshareFlags::NEWPID | UnshareFlags::NEWIPC | UnshareFlags::NEWUTS)
        .map_err(while_trying_to("make mount and process namespaces"))?;
    // This name resolves without a network, which Java's `getLocalHost()` and many test servers need.
    rustix::system::sethostname(b"localhost").map_err(while_trying_to("set the host name"))
}

/// Makes a user namespace in which this user keeps its ids, and the next program keeps the namespace's capabilities.
fn make_user_namespace() -> io::Result<()> {
    let (uid, gid) = (process::geteuid().as_raw(), process::getegid().as_raw());
    unshare(UnshareFlags::NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{uid} {uid} 1"))?;
    fs::write("/proc/self/gid_map", format!("{gid} {gid} 1"))?;

    let mut held = thread::capabilities(None)?;
    held.inheritable = held.permitted;
    thread::set_capabilities(None, held)?;
    for (_, capability) in held.permitted.iter_names() {
        thread::configure_capability_in_ambient_set(capability, true)?;
    }
    Ok(())
}
