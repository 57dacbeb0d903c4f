//! Tars of files, folders and symbolic links. Neither packing nor unpacking ever follows a link.

mod additions;
mod pack;
mod replace;
mod times;
mod tree;
mod unpack;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

pub(super) use additions::Additions;
pub(super) use pack::{MAX_ARCHIVE_GIB, Selection, pack, refuse_oversized};
pub(super) use replace::{new_tar, replace_tar};
pub(super) use times::renew_times;
pub(super) use tree::{remove_tree, walk};
pub(super) use unpack::{Overlay, unpack};

use crate::evidence::{OrFail, Reason, Result};
use unpack::{relative, unpack_where};

/// Tars laid over each other: the source, then build outputs. A folder in a later one replaces that folder whole.
#[derive(Debug, Clone, Default)]
pub struct Files {
    pub layers: Vec<PathBuf>,
}

impl Files {
    /// Unpacks every layer into `dir`. No entry can write outside it, whatever its path and whatever links came before
    /// it.
    pub fn unpack(&self, dir: &Path) -> Result<()> {
        self.unpack_where(dir, &|_| true)
    }

    /// As [`Self::unpack`], but may leave out whatever is not in one of `folders`.
    pub fn unpack_folders(&self, dir: &Path, folders: &[&str]) -> Result<()> {
        let Ok(folders) = folders.iter().map(|folder| relative(Path::new(folder))).collect::<io::Result<Vec<_>>>()
        else {
            return self.unpack(dir);
        };
        self.unpack_where(dir, &|name| {
            folders.iter().any(|folder| name.starts_with(folder) || folder.starts_with(name))
        })?;
        // A folder that is named through a link can be anywhere.
        let mut on_the_way = folders.iter().flat_map(|folder| folder.ancestors());
        if on_the_way.any(|name| dir.join(name).is_symlink()) { self.unpack(dir) } else { Ok(()) }
    }

    fn unpack_where(&self, dir: &Path, is_wanted: &dyn Fn(&Path) -> bool) -> Result<()> {
        fs::create_dir_all(dir).or_fail(Reason::IoFailed, format!("cannot make {}", dir.display()))?;
        self.layers.iter().try_for_each(|layer| {
            File::open(layer)
                .and_then(|tar| unpack_where(tar, dir, &Overlay::Layer, is_wanted))
                .or_fail(Reason::IoFailed, format!("cannot unpack {}", layer.display()))
        })
    }
}
