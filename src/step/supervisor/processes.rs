//! Everything that runs below the supervisor. Orphans become its children, so none can slip away.

use std::fs;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};

use crate::step::exit::Exit;
use crate::support::locked;

/// The time from SIGTERM to SIGKILL when the job is cancelled. It never reaches past the deadline.
const GRACE: Duration = Duration::from_secs(1);
/// How long to keep killing. Another user's process, or one that is stuck in the kernel, may never end.
const KILL_WAIT: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(2);

/// The deadline of the latest command. Its lock is held while a command starts, and for good once the supervisor begins
/// to exit, so that nothing starts after the last kill.
static DEADLINE: Mutex<Option<Instant>> = Mutex::new(None);
static RELEASED: AtomicBool = AtomicBool::new(false);

/// Records a command's deadline, and returns the lock to hold while that command starts.
pub(super) fn permit_start(deadline: Instant) -> MutexGuard<'static, Option<Instant>> {
    let mut permit = locked(&DEADLINE);
    *permit = Some(deadline);
    permit
}

/// Lets the processes that are running now outlive the supervisor.
pub(super) fn release() {
    RELEASED.store(true, Ordering::SeqCst);
}

pub(super) fn are_released() -> bool {
    RELEASED.load(Ordering::SeqCst)
}

/// Reaps orphans as they end, until `command` does.
pub(super) fn wait_for(command: u32) -> io::Result<Exit> {
    loop {
        match process::wait(WaitOptions::empty()) {
            Ok(Some((ended, status))) if ended.as_raw_pid().unsigned_abs() == command => {
                let signal = Exit::Signal(status.terminating_signal().unwrap_or_default());
                return Ok(status.exit_status().map_or(signal, Exit::Code));
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
    }
}

/// Sends SIGTERM if there is time left, kills what remains, and exits.
pub(super) fn end_all_and_exit() -> ! {
    let deadline = locked(&DEADLINE);
    let now = Instant::now();
    let until = deadline.unwrap_or(now).min(now + GRACE);
    if any_left() {
        if now < until {
            signal_children(Signal::TERM);
        }
        while any_left() && Instant::now() < until {
            sleep(PAUSE);
        }
        let _ = kill_all();
        // The pause lets the output that is still in the pipes be relayed.
        sleep(10 * PAUSE);
    }
    std::process::exit(0)
}

/// Kills every descendant, a generation at a time, since the children of a killed process become ours.
pub(super) fn kill_all() -> io::Result<()> {
    let until = Instant::now() + KILL_WAIT;
    while any_left() {
        if Instant::now() > until {
            return Err(io::Error::other("it left processes that cannot be ended"));
        }
        signal_children(Signal::KILL);
        sleep(PAUSE);
    }
    Ok(())
}

fn any_left() -> bool {
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// Signals each child's whole process group, which a process that keeps forking cannot outrun.
fn signal_children(signal: Signal) {
    let (us, our_group) = (process::getpid(), process::getpgrp());
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Some(child) = entry.file_name().to_str().and_then(pid) else { continue };
        let stat = fs::read(entry.path().join("stat")).unwrap_or_default();
        // The name, in brackets, can hold anything. After it come the state, the parent and the group.
        let stat = String::from_utf8_lossy(&stat);
        let mut fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(1).map(pid);
        if fields.next().flatten() == Some(us) {
            let _ = match fields.next().flatten() {
                Some(group) if group != our_group && !group.is_init() => process::kill_process_group(group, signal),
                _ => process::kill_process(child, signal),
            };
        }
    }
}

fn pid(text: &str) -> Option<Pid> {
    text.parse().ok().filter(|number| *number > 0).and_then(Pid::from_raw)
}
