//! Runs `plan` as an ordinary user of a machine that lacks something. The lack exists only in the test's own namespaces.

use std::fs;
use std::process::Command;

use crate::gates::planning;
use crate::support::Scratch;

/// What a machine lets an ordinary user do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Machine {
    Complete,
    /// Its temporary folder has no extended attributes, which an overlay needs.
    WithoutOverlay,
    WithoutNamespaces,
}

impl Machine {
    pub(crate) const ALL: [Self; 3] = [Self::Complete, Self::WithoutOverlay, Self::WithoutNamespaces];

    /// Returns the command for `plan`. The folder `run` beside the repository takes the place of `/run`, so the only
    /// engine socket that it or a gate can find is one that the test has made there.
    pub(crate) fn planning(self, scratch: &Scratch) -> Command {
        for folder in ["run", "temp"] {
            fs::create_dir_all(scratch.outside(folder)).unwrap();
        }
        let lack = match self {
            Self::Complete => "true",
            Self::WithoutOverlay => "mount -t ramfs none \"$TMPDIR\"",
            // The one that is left is used up by becoming the ordinary user.
            Self::WithoutNamespaces => "echo 1 >/proc/sys/user/max_user_namespaces",
        };
        let script =
            format!("mount --bind \"$0\" /run && {lack} && exec unshare --map-user=1001 --map-group=1001 \"$@\"");
        let plan = planning(scratch);
        let mut command = scratch.command("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script]).arg(scratch.outside("run"));
        command.arg(plan.get_program()).args(plan.get_args());
        command.env("TMPDIR", scratch.outside("temp")).env_remove("DOCKER_HOST").env_remove("XDG_RUNTIME_DIR");
        command
    }
}
