//! Turns what was collected from a build into its archive: checked, listed by hash, and the same for the same files.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};

use tar::{EntryType, Header};

use super::output_links::{DeployedFiles, OutputLink};
use crate::config::is_within;
use crate::evidence::BuiltFile;
use crate::support::{HashingReader, sha256_hex};

/// The most files in one build, since the plan lists each.
const MAX_FILES: usize = 200_000;

/// Writes `archive` and lists its files. As in git, times and owners are dropped and only the executable bit is kept.
pub(super) fn repack(
    collected: &Path,
    outputs: &[String],
    deployed: &DeployedFiles,
    archive: &Path,
) -> io::Result<Vec<BuiltFile>> {
    let mut out = tar::Builder::new(BufWriter::new(File::create(archive)?));
    let mut files = Vec::new();
    let mut links = Vec::new();
    let mut empty: BTreeSet<&String> = outputs.iter().collect();
    for entry in tar::Archive::new(BufReader::new(File::open(collected)?)).entries()? {
        let mut entry = entry?;
        let name = entry.path()?.into_owned();
        let refuse = |why: &str| io::Error::other(format!("its output {name:?} {why}"));
        let path =
            name.to_str().ok_or_else(|| refuse("has a name that is not UTF-8; rename it"))?.trim_end_matches('/');
        let is_plain = name.components().all(|part| matches!(part, Component::Normal(_)));
        let output = outputs.iter().find(|output| is_plain && is_within(path, output));
        let output = output.ok_or_else(|| refuse("is not among its `outputs`"))?;
        let kind = entry.header().entry_type();
        let (mode, sha256) = match kind {
            EntryType::Directory => {
                out.append_data(&mut header(kind, 0o755, 0), path, io::empty())?;
                continue;
            }
            EntryType::Regular => {
                let mode = if entry.header().mode()? & 0o100 == 0 { 0o644 } else { 0o755 };
                let mut header = header(kind, mode, entry.size());
                let mut content = HashingReader::new(&mut entry);
                out.append_data(&mut header, path, &mut content)?;
                (format!("100{mode:o}"), content.finish()?.0)
            }
            EntryType::Symlink if path == output => {
                return Err(refuse("is a symbolic link; name the real file or folder"));
            }
            EntryType::Symlink => {
                let target = entry.link_name()?.unwrap_or_default();
                let link = OutputLink::inside_tree(&name, &target);
                links.push(
                    link.ok_or_else(|| refuse("is a symbolic link that leaves the tree; copy the file instead"))?,
                );
                out.append_link(&mut header(kind, 0o777, 0), path, &target)?;
                ("120000".into(), sha256_hex(target.as_os_str().as_bytes()))
            }
            _ => return Err(refuse("is not a file, a folder or a symbolic link; have the build remove it")),
        };
        if files.len() == MAX_FILES {
            return Err(io::Error::other(format!("it left more than {MAX_FILES} files; pack them into an archive")));
        }
        files.push(BuiltFile { path: path.into(), mode, sha256 });
        empty.remove(output);
    }
    if let Some(output) = empty.first() {
        return Err(io::Error::other(format!("it left no file at `{output}`; correct `outputs` or the command")));
    }
    deployed.check(&links)?;
    out.into_inner()?.flush()?;
    files.sort_unstable_by(|left, right| left.path.cmp(&right.path));
    Ok(files)
}

pub(super) fn header(kind: EntryType, mode: u32, size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size);
    header.set_uid(0);
    header.set_gid(0);
    header
}
