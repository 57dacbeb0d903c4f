//! The list of a folder's files that the ledger keeps, so that a target can be checked when the files themselves are gone.
//!
//! `docs/ledger.md` describes the format, which is permanent. Each item has a line of its own and the lines are sorted,
//! so git stores a release's list as a small difference from another's.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use hex::FromHex;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

use super::download;
use crate::evidence::is_sha256;
use crate::stages::deploy::tree::{Tree, TreeItem};
use crate::support::blocking;

const FIRST_LINE: &str = "release-sentinel file list 1";
/// The bytes of a path that are percent-encoded, besides those beyond ASCII.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');
/// This much of a file tells text from what may be compressed.
const SAMPLE_BYTES: u64 = 256;

/// What one folder of a release held, as the ledger lists it.
pub struct FileList(pub(super) Arc<Tree>);

impl FileList {
    /// Reads a list. The error continues a sentence that begins with the list's name.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut lines = text.lines();
        if lines.next() != Some(FIRST_LINE) {
            return Err("is in a format that this version does not know; upgrade release-sentinel".into());
        }
        let mut entries = BTreeMap::new();
        let mut unpacked = BTreeMap::new();
        for (index, line) in lines.enumerate() {
            let item = ListedItem::parse(line).ok_or_else(|| format!("cannot be read at line {}", index + 2))?;
            unpacked.extend(item.unpacked.map(|hash| (item.path.clone(), hash)));
            entries.insert(item.path, item.item);
        }
        Ok(Self(Arc::new(Tree { root: PathBuf::new(), entries, listed_unpacked: Some(unpacked) })))
    }
}

/// One line of a list.
struct ListedItem {
    path: PathBuf,
    item: TreeItem,
    /// The hash and length of what a compressed file holds.
    unpacked: Option<(String, u64)>,
}

impl ListedItem {
    fn parse(line: &str) -> Option<Self> {
        let fields: Vec<&str> = line.split(' ').collect();
        let [path, rest @ ..] = &fields[..] else { return None };
        let path = decoded(path);
        // A ledger is anyone's text, and a path must not lead out of the folder or URL that is compared.
        if path.as_os_str().is_empty() || !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return None;
        }
        let hash = |sha256: &str, bytes: &str| -> Option<(String, u64)> {
            is_sha256(sha256).then_some((sha256.to_owned(), bytes.parse().ok()?))
        };
        let (item, unpacked) = match rest {
            ["folder"] => (TreeItem::Folder, None),
            ["link", target] => (TreeItem::Link(decoded(target)), None),
            [kind @ ("file" | "program"), sha256, bytes, more @ ..] => {
                let (sha256, bytes) = hash(sha256, bytes)?;
                let unpacked = match more {
                    [] => None,
                    [inner_sha256, inner_bytes] => Some(hash(inner_sha256, inner_bytes)?),
                    _ => return None,
                };
                let sha256 = FromHex::from_hex(sha256).ok()?;
                (TreeItem::File { sha256, bytes, is_executable: *kind == "program" }, unpacked)
            }
            _ => return None,
        };
        Some(Self { path, item, unpacked })
    }
}

/// Returns the list of a tree whose files are on this machine.
///
/// With `is_served`, it also has the hash of what each compressed file holds, since a server may send that instead.
pub(in crate::stages::deploy) async fn write(tree: &Arc<Tree>, is_served: bool) -> io::Result<String> {
    let mut unpacked = BTreeMap::new();
    if is_served {
        let sampled = tree.clone();
        for path in blocking(move || io::Result::Ok(binary_files(&sampled))).await? {
            unpacked.extend(download::unpacked_hash(&tree.root.join(&path)).await.map(|hash| (path, hash)));
        }
    }
    let mut text = format!("{FIRST_LINE}\n");
    for (path, item) in &tree.entries {
        let fields = match item {
            TreeItem::Folder => "folder".to_owned(),
            TreeItem::Link(target) => format!("link {}", encoded(target)),
            TreeItem::File { sha256, bytes, is_executable } => {
                let kind = if *is_executable { "program" } else { "file" };
                let inner = unpacked.get(path).map(|(sha256, bytes)| format!(" {sha256} {bytes}"));
                format!("{kind} {} {bytes}{}", hex::encode(sha256), inner.unwrap_or_default())
            }
            TreeItem::Other => continue,
        };
        text += &format!("{} {fields}\n", encoded(path));
    }
    text.shrink_to_fit();
    Ok(text)
}

/// Returns the files that do not begin like text. Only those are worth trying to decompress.
fn binary_files(tree: &Tree) -> Vec<PathBuf> {
    let is_text = |path: &Path| {
        let mut start = Vec::new();
        let read = File::open(tree.root.join(path)).and_then(|file| file.take(SAMPLE_BYTES).read_to_end(&mut start));
        // The sample may end in the middle of a character, and such an error has no length.
        read.is_ok() && str::from_utf8(&start).err().is_none_or(|error| error.error_len().is_none())
    };
    tree.files().filter(|file| !is_text(file.path)).map(|file| file.path.to_owned()).collect()
}

fn encoded(path: &Path) -> String {
    percent_encode(path.as_os_str().as_bytes(), ESCAPED).to_string()
}

fn decoded(text: &str) -> PathBuf {
    OsString::from_vec(percent_decode_str(text).collect()).into()
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::time::{Duration, Instant};

    use super::*;
    use crate::stages::deploy::Limit;
    use crate::support::sha256_hex;

    #[tokio::test]
    async fn a_list_gives_back_the_tree_whatever_its_names() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        fs::create_dir_all(root.join("a b/empty")).unwrap();
        for name in [&b"a b/100% \xc3\xa9\r\n.txt"[..], b"\xff", b"run"] {
            fs::write(root.join(OsString::from_vec(name.to_vec())), name).unwrap();
        }
        fs::set_permissions(root.join("run"), fs::Permissions::from_mode(0o755)).unwrap();
        fs::write(root.join("packed"), b"\x0b\x02\x80hello\x03").unwrap();
        symlink("../a b", root.join("link")).unwrap();
        let limit = Limit::new(Instant::now() + Duration::from_secs(600), Default::default());
        let tree = Arc::new(Tree::read(root, &limit).unwrap());

        let FileList(listed) = FileList::parse(&write(&tree, true).await.unwrap()).unwrap();
        assert_eq!(listed.entries, tree.entries);
        let unpacked = BTreeMap::from([(PathBuf::from("packed"), (sha256_hex("hello"), 5))]);
        assert_eq!(listed.listed_unpacked, Some(unpacked));
    }

    #[test]
    fn a_line_that_is_malformed_or_leads_outside_is_refused() {
        let hash = "a".repeat(64);
        let outside = ["../x", "%2E%2E/x", "/etc/x", "a/../../x", ""].map(|path| format!("{path} file {hash} 1"));
        let malformed = ["x file abc 1".to_owned(), format!("x file {hash} -1"), "x pipe".into(), "x".into()];
        for line in outside.iter().chain(&malformed) {
            let refusal = FileList::parse(&format!("{FIRST_LINE}\n{line}\n")).err();
            assert_eq!(refusal.as_deref(), Some("cannot be read at line 2"), "{line}");
        }
    }
}
