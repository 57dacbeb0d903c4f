//! The hidden mode in which this program is a step's parent: process 1 in a container or in namespaces of its own,
//! and otherwise a subreaper.

mod accounts;
mod channel;
mod client;
mod kernel;
mod launcher;
mod namespaces;
mod network;
mod private_root;
mod processes;
pub(super) mod protocol;
mod sandbox;
mod user;

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::process::ExitCode;

use rustix::process::{self, DumpableBehavior};

pub(super) use client::{Answer, SupervisorClient};
pub(super) use namespaces::NAMESPACES_ARGUMENT;
pub(super) use private_root::PrivateRoot;
pub(super) use sandbox::Sandbox;

use super::archive;
use super::exit::Exit;
use channel::Channel;
use launcher::Launcher;
use protocol::{Order, OrderReply};

/// The first argument that starts [`confine_main`] in place of the command line.
pub const MODE_ARGUMENT: &str = "__supervise";

/// The path of the running program, which holds even if its file has been replaced since.
pub(super) const OWN_PROGRAM: &str = "/proc/self/exe";

/// Runs this process as a supervisor, until its standard input closes.
pub fn confine_main() -> ExitCode {
    let wants_namespaces = std::env::args_os().nth(2).is_some_and(|second| second == NAMESPACES_ARGUMENT);
    let served = if wants_namespaces { namespaces::supervise_inside() } else { serve() };
    if served.is_ok() {
        return ExitCode::SUCCESS;
    }
    processes::end_all_and_exit()
}

fn serve() -> io::Result<()> {
    // A new session detaches steps from the terminal. This fails for process 1 of a container, which already has one.
    let _ = process::setsid();
    process::set_child_subreaper(Some(process::getpid()))?;
    // A step of the same user can now neither trace us nor open our end of the channel.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    // Landlock does not cover a file that was already open when our own parent started us.
    close_fds::set_fds_cloexec(3, &[]);
    process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    let channel = Channel::open()?;
    let mut launcher = Launcher::new()?;
    while let Some(order) = channel.next_order()? {
        let reply: OrderReply = obey(order, &channel, &mut launcher).map_err(Into::into);
        channel.send(protocol::MESSAGE, &serde_json::to_vec(&reply)?)?;
    }
    launcher.linger();
    Ok(())
}

fn obey(order: Order, channel: &Channel, launcher: &mut Launcher) -> io::Result<Option<Exit>> {
    match order {
        Order::Run(command) => return launcher.run(command, channel).map(Some),
        Order::Enter(root) => {
            root.enter()?;
            network::prepare()?;
        }
        Order::Unpack { archive: Some(path), into, overlay } => archive::unpack(File::open(path)?, &into, &overlay)?,
        Order::Unpack { archive: None, into, overlay } => {
            let mut data = channel.incoming();
            let unpacked = archive::unpack(&mut data, &into, &overlay);
            io::copy(&mut data, &mut io::sink())?;
            unpacked?;
        }
        Order::Empty(folders) => {
            for folder in folders {
                archive::remove_tree(&folder)?;
                fs::create_dir(folder)?;
            }
        }
        Order::PlaceRepositories(placement) => placement.apply()?,
        Order::PlaceSavedPlans { root, reader } => reader.place_plans(&root)?,
        Order::Own { folders, user } => {
            let user = user::ImageUser::find(&user)?;
            for folder in folders {
                fs::create_dir_all(&folder)?;
                user.own(&folder)?;
            }
        }
        Order::SetHome { user } => user::ImageUser::find(&user)?.adopt_step_home()?,
        Order::RenewTimes(folder) => archive::renew_times(&folder)?,
        Order::RequireRoom(folder) => crate::support::require_room(&folder)?,
        Order::Pack { root, selection } => {
            archive::refuse_oversized(&root, &selection)?;
            archive::pack(&root, &selection, BufWriter::with_capacity(protocol::CHUNK_BYTES, channel))?;
        }
    }
    Ok(None)
}
