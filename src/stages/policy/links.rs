//! Follows a tree's symbolic links as a filesystem would.

use std::collections::BTreeMap;

use bstr::ByteSlice;

/// More than Linux follows. Other programs follow any number, so a longer chain counts as leaving.
const MAX_HOPS: usize = 64;

/// Each link's path and target.
pub(super) struct Links<'a>(pub(super) BTreeMap<&'a [u8], &'a [u8]>);

enum Stop {
    Outside,
    Circle,
}

impl<'a> Links<'a> {
    /// A folder that does not exist counts as one that does, since a build may make it.
    pub(super) fn escapes(&self, link: &[u8]) -> bool {
        matches!(self.follow(&mut Vec::new(), link, &mut Vec::new(), &mut 0), Err(Stop::Outside))
    }

    /// Moves `here` along `path`. `open` holds the links that are being followed.
    fn follow(&self, here: &mut Vec<u8>, path: &[u8], open: &mut Vec<&'a [u8]>, hops: &mut usize) -> Result<(), Stop> {
        if path.starts_with(b"/") || *hops > MAX_HOPS {
            return Err(Stop::Outside);
        }
        for part in path.split_str("/").filter(|part| !matches!(*part, b"" | b".")) {
            if part == b".." {
                here.truncate(here.rfind_byte(b'/').ok_or(Stop::Outside)?);
                continue;
            }
            let folder = here.len();
            here.push(b'/');
            here.extend(part);
            let Some((link, target)) = self.0.get_key_value(&here[1..]) else { continue };
            if open.contains(link) {
                return Err(Stop::Circle);
            }
            here.truncate(folder);
            open.push(link);
            *hops += 1;
            self.follow(here, target, open, hops)?;
            open.pop();
        }
        Ok(())
    }
}
