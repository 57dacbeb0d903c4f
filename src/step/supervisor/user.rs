//! An image's `USER`. The supervisor itself is root in the container, so that it can hand that user the files.

use std::fs;
use std::io::{self, PipeWriter};
use std::os::unix::fs::{MetadataExt, fchown, lchown};
use std::path::Path;

use rustix::process::{Gid, Uid};
use rustix::thread;

use super::accounts;
use crate::step::archive::walk;

/// The ids and home of an image's user, as its /etc/passwd and /etc/group give them.
pub(super) struct ImageUser {
    uid: u32,
    gid: u32,
    groups: Vec<u32>,
    pub(super) home: String,
}

impl ImageUser {
    /// `name` is `user` or `user:group`, each a name or a number, as Docker reads it. Empty means root.
    pub(super) fn find(name: &str) -> io::Result<Self> {
        let (user, group) = name.split_once(':').map_or((name, None), |(user, group)| (user, Some(group)));
        let user = if user.is_empty() || user == "root" { "0" } else { user };
        let (users, groups) = (table(accounts::USERS), table("/etc/group"));
        let unknown = || {
            io::Error::other(format!(
                "the image's user `{name}` is not in its /etc/passwd or /etc/group; correct the image's `USER`"
            ))
        };
        let number = |text: &str| text.parse().ok().filter(|id| *id != u32::MAX).ok_or_else(unknown);
        let account = row(&users, user);
        let field = |index: usize| account.and_then(|row| row.get(index)).map(String::as_str);
        let lists_user =
            |row: &&Vec<String>| group.is_none() && row[3].split(',').any(|member| Some(member) == field(0));
        Ok(Self {
            uid: number(field(2).unwrap_or(user))?,
            gid: match group {
                Some(group) => number(row(&groups, group).map_or(group, |row| &row[2]))?,
                None => number(field(3).unwrap_or("0"))?,
            },
            groups: groups.iter().filter(lists_user).map(|row| number(&row[2])).collect::<io::Result<_>>()?,
            home: field(5).unwrap_or("/").into(),
        })
    }

    /// Makes this user the owner of a folder and all that is in it.
    pub(super) fn own(&self, folder: &Path) -> io::Result<()> {
        if self.uid == 0 && fs::metadata(folder)?.uid() == 0 {
            return Ok(());
        }
        walk(folder, &mut |path, _| lchown(path, Some(self.uid), Some(self.gid)))
    }

    /// Makes the step's home this user's in the container's own table.
    pub(super) fn adopt_step_home(&self) -> io::Result<()> {
        accounts::write_with_step_home(Path::new(accounts::USERS), self.uid, self.gid)
    }

    /// Switches the calling thread to this user. The user also gets the pipes, or it could not open /dev/stdout.
    pub(super) fn become_with(&self, pipes: [&PipeWriter; 2]) -> io::Result<()> {
        pipes.into_iter().try_for_each(|pipe| fchown(pipe, Some(self.uid), Some(self.gid)))?;
        thread::set_thread_groups(&self.groups.iter().copied().map(Gid::from_raw).collect::<Vec<_>>())?;
        thread::set_thread_gid(Gid::from_raw(self.gid))?;
        Ok(thread::set_thread_uid(Uid::from_raw(self.uid))?)
    }
}

/// Reads /etc/passwd or /etc/group into rows of at least four fields, of which the first is a name and the third its
/// id.
fn table(path: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(path).unwrap_or_default();
    text.lines()
        .map(|line| line.split(':').map(String::from).collect::<Vec<_>>())
        .filter(|row| row.len() >= 4)
        .collect()
}

fn row<'a>(table: &'a [Vec<String>], key: &str) -> Option<&'a Vec<String>> {
    table.iter().find(|row| row[0] == key || row[2] == key)
}
