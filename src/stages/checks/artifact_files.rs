//! Turns a downloaded artifact into a tar of its files below one folder. Nothing is written under a name that it chose.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tar::EntryType;
use zip::ZipArchive;

use super::output_links::OutputLink;
use super::outputs::header;
use crate::config::Globs;

const MAX_ENTRIES: usize = 100_000;
/// A zip's list of entries is held in memory, so no more than this is read of it.
const MAX_LISTING_BYTES: u64 = 12 << 20;
const MAX_UNPACKED_BYTES: u64 = 10 << 30;
/// Above [`ALWAYS_ALLOWED_BYTES`], a zip may grow by this factor. Real builds shrink far less.
const MAX_GROWTH: u64 = 100;
const ALWAYS_ALLOWED_BYTES: u64 = 256 << 20;
/// Linux's limits on a path, and on one name in it.
const MAX_PATH_BYTES: u64 = 4095;
const MAX_NAME_BYTES: usize = 255;

/// Where an artifact's files go.
pub(super) struct Folder {
    /// From the repository's root.
    pub(super) path: String,
    /// The files that are executable even if the artifact does not say so, from that folder.
    pub(super) executable: Globs,
}

/// One entry of a zip.
struct Entry {
    /// From the folder.
    path: PathBuf,
    index: usize,
    kind: EntryType,
}

impl Folder {
    /// Collects an artifact that is one file, not zipped.
    pub(super) fn collect_file(&self, download: &Path, name: &str, collected: &Path) -> io::Result<()> {
        let file = File::open(download)?;
        let size = file.metadata()?.len();
        if size == 0 {
            return Err(io::Error::other("it is an empty file; check the job that uploads it"));
        }
        let mut out = tar::Builder::new(BufWriter::new(File::create(collected)?));
        self.append_file(&mut out, &inside(name.as_bytes())?, false, size, file)?;
        out.into_inner()?.flush()
    }

    /// Collects a zip's files in the order of their paths, so that the same files give the same archive.
    pub(super) fn collect_zip(&self, download: &Path, collected: &Path) -> io::Result<()> {
        let file = File::open(download)?;
        let zipped_bytes = file.metadata()?.len();
        let allowance = Cell::new(MAX_LISTING_BYTES);
        let opened = ZipArchive::new(Rationed { inner: BufReader::new(file), allowance: &allowance });
        let too_many =
            || io::Error::other(format!("it lists too many files; pack them into a tar, or keep to {MAX_ENTRIES}"));
        let mut zip = match opened {
            Ok(zip) if zip.len() <= MAX_ENTRIES => zip,
            Err(error) if allowance.get() > 0 => return Err(io::Error::other(format!("it is not a zip ({error})"))),
            _ => return Err(too_many()),
        };
        allowance.set(u64::MAX);
        let entries = list(&mut zip, zipped_bytes)?;

        let mut out = tar::Builder::new(BufWriter::new(File::create(collected)?));
        for Entry { path, index, kind } in entries {
            let mut content = zip.by_index(index)?;
            let in_tree = Path::new(&self.path).join(&path);
            match kind {
                EntryType::Directory => out.append_data(&mut header(kind, 0o755, 0), in_tree, io::empty())?,
                EntryType::Symlink => {
                    let mut target = String::new();
                    (&mut content).take(MAX_PATH_BYTES).read_to_string(&mut target)?;
                    if OutputLink::inside_tree(&path, Path::new(&target)).is_none() {
                        return Err(io::Error::other(format!(
                            "its link {path:?} leaves its folder; copy the file instead"
                        )));
                    }
                    out.append_link(&mut header(kind, 0o777, 0), in_tree, target)?;
                }
                _ => {
                    let is_executable = content.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
                    let size = content.size();
                    self.append_file(&mut out, &path, is_executable, size, content)?;
                }
            }
        }
        out.into_inner()?.flush()
    }

    /// Appends exactly `size` bytes, and fails if the content has more or fewer.
    fn append_file(
        &self,
        out: &mut tar::Builder<impl Write>,
        path: &Path,
        is_executable: bool,
        size: u64,
        content: impl Read,
    ) -> io::Result<()> {
        let is_executable = is_executable || self.executable.matches(path.as_os_str().as_encoded_bytes());
        let mut header = header(EntryType::Regular, if is_executable { 0o755 } else { 0o644 }, size);
        let mut declared = content.take(size);
        out.append_data(&mut header, Path::new(&self.path).join(path), &mut declared)?;
        // Reading to the end is also what makes the zip's checksum count.
        if declared.limit() > 0 || declared.into_inner().read(&mut [0])? > 0 {
            return Err(io::Error::other(format!(
                "its file {path:?} is not of the size that the zip gives for it; upload it again"
            )));
        }
        Ok(())
    }
}

/// Returns the files, links and empty folders of a zip, sorted. It refuses a zip before anything is unpacked.
fn list(zip: &mut ZipArchive<impl Read + Seek>, zipped_bytes: u64) -> io::Result<Vec<Entry>> {
    if zip.has_duplicate_names() {
        return Err(io::Error::other("it holds one name twice; upload each file once"));
    }
    let most_bytes = zipped_bytes.saturating_mul(MAX_GROWTH).clamp(ALWAYS_ALLOWED_BYTES, MAX_UNPACKED_BYTES);
    let (mut entries, mut bytes) = (Vec::new(), 0_u64);
    for index in 0..zip.len() {
        let listed = zip.by_index_raw(index)?;
        bytes = bytes.saturating_add(listed.size());
        if bytes > most_bytes {
            return Err(io::Error::other(format!(
                "it unpacks to more than {} MiB, which is the most for a zip of its size. Upload less, or with \
                 `compression-level: 0`",
                most_bytes >> 20
            )));
        }
        let kind = match listed.name_raw().last() {
            Some(b'/' | b'\\') => EntryType::Directory,
            _ if listed.is_symlink() => EntryType::Symlink,
            _ => EntryType::Regular,
        };
        let path = inside(listed.name_raw())?;
        if path.as_os_str().is_empty() && !kind.is_dir() {
            return Err(io::Error::other("it holds a file without a name"));
        }
        entries.push(Entry { path, index, kind });
    }
    // In this order a folder comes right before what lies in it.
    entries.sort_by(|left, right| left.path.cmp(&right.path));
    let mut kept: Vec<Entry> = Vec::new();
    for entry in entries {
        if let Some(outer) = kept.pop_if(|outer| entry.path.starts_with(&outer.path))
            && (!outer.kind.is_dir() || outer.path == entry.path && !entry.kind.is_dir())
        {
            return Err(io::Error::other(format!(
                "its entries {:?} and {:?} clash; rename one",
                outer.path, entry.path
            )));
        }
        kept.push(entry);
    }
    if kept.iter().all(|entry| entry.kind.is_dir()) {
        return Err(io::Error::other("it holds no file; check the `path` of the step that uploads it"));
    }
    Ok(kept)
}

/// Returns an entry's path from the folder. Some tools on Windows separate its parts with backslashes.
fn inside(name: &[u8]) -> io::Result<PathBuf> {
    let refuse =
        |why: &str| io::Error::other(format!("its entry {:?} {why}", bstr::BStr::new(&name[..name.len().min(200)])));
    let text = str::from_utf8(name).map_err(|_| refuse("has a name that is not UTF-8; rename it"))?;
    let parts = Vec::from_iter(text.split(['/', '\\']).filter(|part| !["", "."].contains(part)));
    let has_drive = matches!(name, [letter, b':', ..] if letter.is_ascii_alphabetic());
    if text.starts_with(['/', '\\']) || has_drive || parts.contains(&"..") {
        return Err(refuse("leaves its folder; upload only files below the step's `path`"));
    }
    if text.contains('\0') || name.len() as u64 > MAX_PATH_BYTES || parts.iter().any(|part| part.len() > MAX_NAME_BYTES)
    {
        return Err(refuse("has a name that Linux does not allow; rename it"));
    }
    Ok(parts.into_iter().collect())
}

/// A reader that fails once it has given as many bytes as its allowance.
struct Rationed<'a, R> {
    inner: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance.get() == 0 {
            return Err(io::Error::other("too much was read"));
        }
        let count = self.inner.read(buffer)?;
        self.allowance.set(self.allowance.get().saturating_sub(count as u64));
        Ok(count)
    }
}

impl<R: Seek> Seek for Rationed<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inner.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.inner.stream_position()
    }
}
