//! Properties of unpacking.

#[path = "../../../src/step/archive/tree.rs"]
mod tree;
#[path = "../../../src/step/archive/unpack.rs"]
mod unpack;

use std::fs;
use std::path::{Path, PathBuf};

use tar::{EntryType, Header};
use unpack::{Overlay, unpack};

/// The paths of entries and of links' targets. There are few, so that entries often meet. `@` is the folder outside.
const PATHS: [&str; 16] = [
    "a",
    "b",
    "a/",
    "./a",
    "a/a",
    "a/b",
    "b/a",
    "a/kept",
    "a/b/kept",
    "a/a/a",
    ".",
    "..",
    "../outside",
    "../../outside/kept",
    "@",
    "@/kept",
];
/// The folders above the one that is unpacked into, so that a path which does escape stays in the fuzzer's own folder.
const DEPTH: &str = "1/2/3/4";
const KINDS: [EntryType; 10] = [
    EntryType::Regular,
    EntryType::Regular,
    EntryType::Directory,
    EntryType::Symlink,
    EntryType::Symlink,
    EntryType::Symlink,
    EntryType::Link,
    EntryType::GNULongName,
    EntryType::GNULongLink,
    EntryType::XHeader,
];

/// No series of archives changes anything outside the folder, and the folder can always be removed afterwards.
pub fn archives(data: &[u8]) {
    let arena = std::env::temp_dir().join(format!("fuzz-archives-{}", std::process::id()));
    let parent = arena.join(DEPTH);
    let outside = parent.join("outside");
    let root = parent.join("root");
    fs::create_dir_all(&outside).unwrap();
    fs::write(outside.join("kept"), "as it was").unwrap();
    let before = listing(&arena);
    for layer in data.split(|byte| *byte == 0xff).take(3) {
        let Some((choice, entries)) = layer.split_first() else { continue };
        let overlay = [Overlay::Layer, Overlay::Copy, Overlay::Cache("a".into())][usize::from(choice % 3)].clone();
        let mut tar = tar_of(entries, &outside);
        if *choice > 0xf0 {
            tar.truncate(tar.len() * usize::from(choice & 0xf) / 16);
        }
        let _ = unpack(&tar[..], &root, &overlay);
    }
    tree::remove_tree(&root).unwrap();
    assert_eq!(listing(&arena), before);
}

/// Makes an entry of every two bytes. The first gives its kind, mode and time, and the second its path and its target.
fn tar_of(data: &[u8], outside: &Path) -> Vec<u8> {
    let path = |index: u8| PATHS[usize::from(index)].replace('@', outside.to_str().unwrap());
    let mut tar = tar::Builder::new(Vec::new());
    for entry in data.chunks_exact(2) {
        let kind = KINDS[usize::from(entry[0]) % KINDS.len()];
        let name = path(entry[1] & 0xf);
        let target = path(entry[1] >> 4);
        let body = match kind {
            EntryType::Regular | EntryType::GNULongName | EntryType::GNULongLink => target.clone(),
            EntryType::XHeader => format!("{:03} path={target}\n", target.len() + 10),
            _ => String::new(),
        };
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_link_name_literal(target).unwrap();
        header.set_entry_type(kind);
        header.set_mode(u32::from(entry[0]) << 4);
        header.set_mtime(1 << (entry[0] >> 2));
        header.set_size(body.len() as u64);
        header.set_cksum();
        tar.append(&header, body.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap()
}

/// Returns each path below a folder, with its permissions and a file's content.
fn listing(folder: &Path) -> Vec<(PathBuf, fs::Permissions, Option<Vec<u8>>)> {
    let mut found = Vec::new();
    tree::walk(folder, &mut |path, metadata| {
        found.push((path.to_owned(), metadata.permissions(), fs::read(path).ok()));
        Ok(())
    })
    .unwrap();
    found
}
