//! A real bare repository. One long-lived `git cat-file` reads it and objects are written loose, so that a REST
//! request rarely starts a process.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use flate2::{Compression, write::ZlibEncoder};

pub(super) const TREE_MODE: &str = "40000";

const CONFIG: &str = "[core]\nbare = true\n[gc]\nauto = 0\n[pack]\nthreads = 1\n\
    [uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n[receive]\nhideRefs = refs/pull\nautogc = false\n";

/// `git` in `dir`, untouched by this machine's configuration.
pub fn git(dir: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(dir).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", "/dev/null");
    command
}

pub(super) struct Object {
    pub sha: String,
    pub kind: String,
    pub data: Vec<u8>,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub mode: String,
    pub sha: String,
}

impl Entry {
    pub(super) fn kind(&self) -> &'static str {
        match self.mode.as_str() {
            TREE_MODE => "tree",
            "160000" => "commit",
            _ => "blob",
        }
    }
}

pub(super) type Tree = BTreeMap<Vec<u8>, Entry>;

/// A path and what it becomes; `None` removes it.
pub(super) type TreeEdit<'a> = (&'a [u8], Option<Entry>);

pub(super) struct Repository {
    pub dir: PathBuf,
    reader: RefCell<(Child, BufReader<ChildStdout>)>,
}

impl Repository {
    pub(super) fn create(dir: PathBuf, default_branch: &str) -> Result<Self> {
        fs::create_dir_all(dir.join("objects/pack"))?;
        fs::create_dir_all(dir.join("refs/heads"))?;
        fs::write(dir.join("HEAD"), format!("ref: refs/heads/{default_branch}\n"))?;
        fs::write(dir.join("config"), CONFIG)?;
        let mut child = git(&dir).args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().context("git has no output")?);
        Ok(Self { dir, reader: RefCell::new((child, output)) })
    }

    /// What git prints, or `None` when it exits with 1, its way of saying no.
    pub(super) fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = git(&self.dir).args(args).output()?;
        if output.status.code() == Some(1) {
            return Ok(None);
        }
        ensure!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end().to_owned()))
    }

    pub(super) fn read(&self, name: &str) -> Result<Option<Object>> {
        if name.contains('\n') {
            return Ok(None);
        }
        let (child, output) = &mut *self.reader.borrow_mut();
        child.stdin.as_mut().context("git has no input")?.write_all(format!("{name}\n").as_bytes())?;
        let mut line = String::new();
        ensure!(output.read_line(&mut line)? > 0, "git cat-file has ended");
        let [sha, kind, size] = line.split_whitespace().collect::<Vec<_>>()[..] else { return Ok(None) };
        let Ok(size) = size.parse::<usize>() else { return Ok(None) };
        let mut data = vec![0; size + 1];
        output.read_exact(&mut data)?;
        data.pop();
        Ok(Some(Object { sha: sha.to_owned(), kind: kind.to_owned(), data }))
    }

    /// The object with this full id, if it is of this kind.
    pub(super) fn find(&self, kind: &str, sha: &str) -> Result<Option<Object>> {
        Ok(if is_sha(sha) { self.read(sha)?.filter(|object| object.kind == kind) } else { None })
    }

    pub(super) fn write(&self, kind: &str, data: &[u8]) -> Result<String> {
        let object = [format!("{kind} {}\0", data.len()).as_bytes(), data].concat();
        let sha = hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &object));
        let name = format!("objects/{}/{}", &sha[..2], &sha[2..]);
        if !self.dir.join(&name).exists() {
            let mut packed = ZlibEncoder::new(Vec::new(), Compression::none());
            packed.write_all(&object)?;
            self.put(&name, &packed.finish()?)?;
        }
        Ok(sha)
    }

    pub(super) fn reference(&self, name: &str) -> Result<Option<String>> {
        Ok(if is_ref_name(name) { self.read(name)?.map(|object| object.sha) } else { None })
    }

    pub(super) fn set_reference(&self, name: &str, sha: &str) -> Result<()> {
        ensure!(is_ref_name(name), "{name} is no ref name");
        self.put(name, format!("{sha}\n").as_bytes())
    }

    fn put(&self, name: &str, data: &[u8]) -> Result<()> {
        let (draft, path) = (self.dir.join("draft"), self.dir.join(name));
        fs::create_dir_all(path.parent().context("no parent folder")?)?;
        fs::write(&draft, data)?;
        Ok(fs::rename(draft, path)?)
    }

    pub(super) fn tree(&self, sha: &str) -> Result<Tree> {
        let object = self.find("tree", sha)?.with_context(|| format!("no tree {sha}"))?;
        let (mut rest, mut tree) = (object.data.as_slice(), Tree::new());
        while let Some(end) = rest.iter().position(|byte| *byte == 0) {
            let space = rest.iter().position(|byte| *byte == b' ').context("a tree entry has no mode")?;
            let mode = String::from_utf8_lossy(&rest[..space]).into_owned();
            tree.insert(rest[space + 1..end].to_vec(), Entry { mode, sha: hex::encode(&rest[end + 1..end + 21]) });
            rest = &rest[end + 21..];
        }
        Ok(tree)
    }

    /// Every entry at any depth below a tree, folders included.
    pub(super) fn walk(&self, sha: &str) -> Result<Tree> {
        let mut all = Tree::new();
        for (name, entry) in self.tree(sha)? {
            if entry.mode == TREE_MODE {
                let below = self.walk(&entry.sha)?.into_iter();
                all.extend(below.map(|(path, entry)| ([&name[..], b"/", &path].concat(), entry)));
            }
            all.insert(name, entry);
        }
        Ok(all)
    }

    pub(super) fn edit_tree(&self, base: Option<&str>, edits: Vec<TreeEdit<'_>>) -> Result<String> {
        let mut tree = base.map(|sha| self.tree(sha)).transpose()?.unwrap_or_default();
        let mut folders = BTreeMap::<&[u8], Vec<TreeEdit<'_>>>::new();
        for (path, entry) in edits {
            match (path.iter().position(|byte| *byte == b'/'), entry) {
                (Some(slash), entry) => folders.entry(&path[..slash]).or_default().push((&path[slash + 1..], entry)),
                (None, Some(entry)) => drop(tree.insert(path.to_vec(), entry)),
                (None, None) => drop(tree.remove(path)),
            }
        }
        for (name, edits) in folders {
            let old = tree.remove(name).filter(|entry| entry.mode == TREE_MODE);
            let sha = self.edit_tree(old.as_ref().map(|entry| entry.sha.as_str()), edits)?;
            if sha != EMPTY_TREE {
                tree.insert(name.to_vec(), Entry { mode: TREE_MODE.to_owned(), sha });
            }
        }
        // Git sorts a folder as if its name ended in a slash.
        let mut entries: Vec<_> = tree.into_iter().collect();
        entries.sort_by_cached_key(|(name, entry)| {
            [&name[..], if entry.mode == TREE_MODE { &b"/"[..] } else { b"" }].concat()
        });
        let mut data = Vec::new();
        for (name, entry) in entries {
            data.extend([entry.mode.as_bytes(), b" ", &name, b"\0", &hex::decode(entry.sha)?].concat());
        }
        self.write("tree", &data)
    }
}

impl Drop for Repository {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.reader.get_mut().0.wait();
    }
}

const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

pub(super) fn is_sha(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn is_ref_name(name: &str) -> bool {
    name.starts_with("refs/")
        && !name.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
        && !name.contains("..")
        && !name.contains("@{")
        && name.split('/').all(|part| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock"))
}
