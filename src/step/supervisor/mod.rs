//! The hidden mode in which this program is a step's parent: a subreaper on the host, process 1 in a container.

mod channel;
pub(super) mod client;
mod command;
mod processes;
pub(super) mod protocol;
mod user;

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::process::ExitCode;

use rustix::process::{self, DumpableBehavior};

use super::archive;
use channel::Channel;
use protocol::{Exit, Order, Reply};

/// The first argument that starts [`confine_main`] in place of the command line.
pub const MODE_ARGUMENT: &str = "__supervise";

pub fn confine_main() -> ExitCode {
    if serve().is_ok() {
        return ExitCode::SUCCESS;
    }
    processes::end_all_and_exit()
}

fn serve() -> io::Result<()> {
    // Leaves the terminal behind. Process 1 of a container already leads a session.
    let _ = process::setsid();
    process::set_child_subreaper(Some(process::getpid()))?;
    // A step of the same user can now neither trace us nor open our end of the channel.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    // Landlock does not cover a file that was already open when our own parent started us.
    close_fds::set_fds_cloexec(3, &[]);
    process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    let channel = Channel::open()?;
    let mut commands = command::Commands::new()?;
    while let Some(order) = channel.next_order()? {
        let reply: Reply = obey(order, &channel, &mut commands).map_err(|error| error.to_string());
        channel.send(protocol::MESSAGE, &serde_json::to_vec(&reply)?)?;
    }
    commands.linger();
    Ok(())
}

fn obey(order: Order, channel: &Channel, commands: &mut command::Commands) -> io::Result<Option<Exit>> {
    match order {
        Order::Run(command) => return commands.run(command, channel).map(Some),
        Order::Unpack { archive: Some(path), into, overlay } => archive::unpack(File::open(path)?, &into, &overlay)?,
        Order::Unpack { archive: None, into, overlay } => {
            let mut data = channel.incoming();
            let unpacked = archive::unpack(&mut data, &into, &overlay);
            io::copy(&mut data, &mut io::sink())?;
            unpacked?;
        }
        Order::Empty(folders) => {
            folders.iter().try_for_each(|folder| archive::remove(folder).and_then(|()| fs::create_dir(folder)))?;
        }
        Order::Own { folders, user } => {
            let user = user::User::find(&user)?;
            folders.iter().try_for_each(|folder| fs::create_dir_all(folder).and_then(|()| user.own(folder)))?;
        }
        Order::Pack { root, selection } => {
            archive::pack(&root, &selection, BufWriter::with_capacity(protocol::CHUNK_BYTES, channel))?;
        }
    }
    Ok(None)
}
