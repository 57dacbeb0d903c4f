//! Commits and branches: making them, reading them and merging them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Deserialize;

use super::objects::{Entry, is_sha};
use super::shapes::user_id;
use super::{Files, State};

const EMAIL_DOMAIN: &str = "@users.noreply.github.com";

/// A commit to be made. A list of `(path, text)` pairs converts into one.
#[derive(Clone, Default)]
pub struct Commit {
    files: BTreeMap<Vec<u8>, Option<(&'static str, Vec<u8>)>>,
    pub(crate) author: Option<String>,
    committer: Option<String>,
    message: Option<String>,
}

impl Commit {
    pub fn new() -> Self {
        Self::default()
    }

    /// Everything in a folder but its `.git`, with modes and symlinks.
    pub fn of_folder(root: &Path) -> Result<Self> {
        let (mut commit, mut folders) = (Self::new(), vec![root.to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(&folder).with_context(|| format!("reading {}", folder.display()))? {
                let entry = entry?;
                let (path, metadata) = (entry.path(), entry.metadata()?);
                let name = path.strip_prefix(root)?.as_os_str().as_bytes();
                if entry.file_name() == ".git" {
                    continue;
                } else if metadata.is_dir() {
                    folders.push(path);
                } else if metadata.is_symlink() {
                    commit = commit.symlink(name, fs::read_link(&path)?.into_os_string().into_vec());
                } else {
                    let mode = if metadata.permissions().mode() & 0o100 == 0 { "100644" } else { "100755" };
                    commit = commit.entry(name, mode, fs::read(&path)?);
                }
            }
        }
        Ok(commit)
    }

    /// A file, executable if it starts with `#!`.
    pub fn file(self, path: impl AsRef<[u8]>, content: impl AsRef<[u8]>) -> Self {
        let mode = if content.as_ref().starts_with(b"#!") { "100755" } else { "100644" };
        self.entry(path, mode, content)
    }

    pub fn symlink(self, path: impl AsRef<[u8]>, target: impl AsRef<[u8]>) -> Self {
        self.entry(path, "120000", target)
    }

    /// An entry with any git mode. A submodule's (`160000`) content is its commit's id.
    pub fn entry(mut self, path: impl AsRef<[u8]>, mode: &'static str, content: impl AsRef<[u8]>) -> Self {
        self.files.insert(path.as_ref().to_vec(), Some((mode, content.as_ref().to_vec())));
        self
    }

    pub fn remove(mut self, path: impl AsRef<[u8]>) -> Self {
        self.files.insert(path.as_ref().to_vec(), None);
        self
    }

    /// The author: a login, or an email address that belongs to no account.
    pub fn by(mut self, author: &str) -> Self {
        self.author = Some(author.to_owned());
        self
    }

    pub fn committed_by(mut self, committer: &str) -> Self {
        self.committer = Some(committer.to_owned());
        self
    }

    /// Names a co-author, as `by` names the author, in a trailer of the message.
    pub fn co_authored_by(self, co_author: &str) -> Self {
        let Person { name, email, .. } = Person::named(co_author);
        self.message(&format!("Work together\n\nCo-authored-by: {name} <{email}>"))
    }

    pub fn message(mut self, message: &str) -> Self {
        self.message = Some(message.to_owned());
        self
    }

    /// Rewrites every file that is text.
    pub(crate) fn map_text(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        for (_, content) in self.files.values_mut().flatten() {
            if let Ok(text) = std::str::from_utf8(content) {
                *content = rewrite(text).into_bytes();
            }
        }
        self
    }
}

impl<P: AsRef<[u8]>, C: AsRef<[u8]>, const N: usize> From<[(P, C); N]> for Commit {
    fn from(files: [(P, C); N]) -> Self {
        files.into_iter().fold(Self::new(), |commit, (path, content)| commit.file(path, content))
    }
}

/// Paths with their text; `None` removes the file.
impl From<BTreeMap<String, Option<String>>> for Commit {
    fn from(files: BTreeMap<String, Option<String>>) -> Self {
        files.into_iter().fold(Self::new(), |commit, (path, text)| match text {
            Some(text) => commit.file(path, text),
            None => commit.remove(path),
        })
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Merge {
    #[default]
    Commit,
    Squash,
    Rebase,
}

#[derive(Clone, Deserialize)]
pub(super) struct Person {
    pub name: String,
    pub email: String,
    #[serde(default = "Timestamp::now")]
    pub date: Timestamp,
}

impl Person {
    pub(super) fn named(who: &str) -> Self {
        let email = if who.contains('@') { who.to_owned() } else { format!("{}+{who}{EMAIL_DOMAIN}", user_id(who)) };
        Self { name: who.to_owned(), email, date: Timestamp::now() }
    }

    fn parse(line: &str) -> Option<Self> {
        let (name, rest) = line.split_once(" <")?;
        let (email, when) = rest.split_once("> ")?;
        let date = Timestamp::from_second(when.split(' ').next()?.parse().ok()?).ok()?;
        Some(Self { name: name.to_owned(), email: email.to_owned(), date })
    }
}

pub(super) struct CommitData {
    pub tree: String,
    pub parents: Vec<String>,
    pub author: Person,
    pub committer: Person,
    pub message: String,
}

impl State {
    /// Returns the login of the account that owns an email address.
    pub(super) fn account_of<'a>(&'a self, email: &'a str) -> Option<&'a str> {
        match email.strip_suffix(EMAIL_DOMAIN) {
            Some(name) => name.rsplit('+').next(),
            None => self.emails.get(&email.to_lowercase()).map(String::as_str),
        }
    }

    /// Commits onto a branch, which is created without history if it is new.
    pub fn commit(&mut self, branch: &str, commit: Commit) -> Result<String> {
        let parent = self.branch(branch)?;
        let sha = self.commit_onto(parent.as_deref(), commit)?;
        self.set_branch(branch, &sha)?;
        self.log_push(branch, parent.as_deref().unwrap_or_default(), &sha)?;
        Ok(sha)
    }

    /// Makes a commit that no ref points to yet.
    pub fn commit_onto(&mut self, parent: Option<&str>, commit: Commit) -> Result<String> {
        let base = parent.map(|sha| self.commit_data(sha)).transpose()?.map(|parent| parent.tree);
        let mut edits = Vec::new();
        for (path, file) in &commit.files {
            let entry = match file {
                Some((mode @ "160000", sha)) => Some((mode, String::from_utf8(sha.clone())?)),
                Some((mode, content)) => Some((mode, self.repository.write("blob", content)?)),
                None => None,
            };
            edits.push((path.as_slice(), entry.map(|(mode, sha)| Entry { mode: (*mode).to_owned(), sha })));
        }
        let author = commit.author.as_deref().unwrap_or(crate::AUTHOR);
        let number = self.next_id();
        self.write_commit(&CommitData {
            tree: self.repository.edit_tree(base.as_deref(), edits)?,
            parents: parent.map(str::to_owned).into_iter().collect(),
            author: Person::named(author),
            committer: Person::named(commit.committer.as_deref().unwrap_or(author)),
            message: commit.message.unwrap_or_else(|| format!("Change {number}")),
        })
    }

    /// The change that puts every path that a commit touched back as its first parent has it.
    pub fn reversal(&self, sha: &str) -> Result<Commit> {
        let commit = self.commit_data(sha)?;
        let parent = self.commit_data(commit.parents.first().context("a first commit cannot be reverted")?)?;
        let (before, after) = (self.repository.walk(&parent.tree)?, self.repository.walk(&commit.tree)?);
        let mut reversal = Commit::new().message(&format!("Revert\n\nThis reverts commit {sha}.\n"));
        for (path, entry) in &after {
            if entry.kind() != "tree" && !before.contains_key(path) {
                reversal = reversal.remove(path);
            }
        }
        for (path, entry) in &before {
            let kept = after.get(path).is_some_and(|now| now.sha == entry.sha && now.mode == entry.mode);
            if kept || entry.kind() == "tree" {
                continue;
            }
            let mode = ["100644", "100755", "120000"].into_iter().find(|mode| *mode == entry.mode);
            let mode = mode.context("only files and links can be reverted")?;
            let blob = self.repository.find("blob", &entry.sha)?.context("a file has no content")?;
            reversal = reversal.entry(path, mode, blob.data);
        }
        Ok(reversal)
    }

    /// The commit that merging `head` into `base` makes, or `None` on a conflict.
    pub fn merge_commits(&mut self, base: &str, head: &str, how: Merge, by: &str) -> Result<Option<String>> {
        let tip = self.commit_data(head)?;
        let tree = if tip.parents.iter().any(|parent| parent == base) {
            Some(tip.tree)
        } else {
            self.repository.ask(&["merge-tree", "--write-tree", "--allow-unrelated-histories", base, head])?
        };
        let Some(tree) = tree else { return Ok(None) };
        let parents = match how {
            Merge::Commit => vec![base.to_owned(), head.to_owned()],
            Merge::Squash | Merge::Rebase => vec![base.to_owned()],
        };
        let message = format!("Merge {head} into {base} ({})", self.next_id());
        let (author, committer) = (Person::named(by), Person::named("web-flow"));
        self.write_commit(&CommitData { tree, parents, author, committer, message }).map(Some)
    }

    /// Makes the commits of a rebase merge, oldest first. Each keeps its author, and `by` becomes its committer.
    pub(super) fn rebase_commits(&mut self, base: &str, head: &str, by: &str) -> Result<Vec<String>> {
        let mut rebased: Vec<String> = Vec::new();
        for sha in self.divergence(base, head)?.0 {
            let original = self.commit_data(&sha)?;
            if original.parents.len() > 1 {
                continue;
            }
            let tree = self.repository.ask(&["merge-tree", "--write-tree", base, &sha])?;
            let commit = CommitData {
                tree: tree.context("the rebase has conflicts")?,
                parents: vec![rebased.last().map_or(base, String::as_str).to_owned()],
                committer: Person::named(by),
                message: format!("{}\n\nRebased ({})", original.message, self.next_id()),
                author: original.author,
            };
            rebased.push(self.write_commit(&commit)?);
        }
        Ok(rebased)
    }

    pub fn branch(&self, name: &str) -> Result<Option<String>> {
        self.repository.reference(&format!("refs/heads/{name}"))
    }

    /// Moves or creates a branch, by force.
    pub fn set_branch(&mut self, name: &str, sha: &str) -> Result<()> {
        self.move_reference(&format!("refs/heads/{name}"), sha)
    }

    /// The commit that a branch, a full ref or an id names.
    pub fn resolve(&self, name: &str) -> Result<String> {
        self.lookup(name, false)?.with_context(|| format!("no commit is named {name}"))
    }

    pub fn parents(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.commit_data(&self.resolve(name)?)?.parents)
    }

    /// Every file of a commit.
    pub fn files(&self, name: &str) -> Result<Files> {
        let mut files = Files::new();
        for (path, entry) in self.repository.walk(&self.commit_data(&self.resolve(name)?)?.tree)? {
            if let Some(blob) = self.repository.find("blob", &entry.sha)? {
                files.insert(String::from_utf8_lossy(&path).into_owned(), blob.data);
            }
        }
        Ok(files)
    }

    pub(super) fn move_reference(&mut self, name: &str, sha: &str) -> Result<()> {
        self.earlier_refs.insert(name.to_owned(), self.repository.reference(name)?);
        self.repository.set_reference(name, sha)
    }

    pub(super) fn read_reference(&self, name: &str, stale: bool) -> Result<Option<String>> {
        match self.earlier_refs.get(name) {
            Some(earlier) if stale => Ok(earlier.clone()),
            _ => self.repository.reference(name),
        }
    }

    pub(super) fn lookup(&self, name: &str, stale: bool) -> Result<Option<String>> {
        if is_sha(name) {
            return Ok(self.repository.find("commit", name)?.map(|commit| commit.sha));
        }
        for prefix in ["refs/heads/", "refs/tags/", "refs/", ""] {
            if let Some(sha) = self.read_reference(&format!("{prefix}{name}"), stale)? {
                return Ok(Some(sha));
            }
        }
        Ok(None)
    }

    pub(super) fn commit_data(&self, sha: &str) -> Result<CommitData> {
        let object = self.repository.find("commit", sha)?.with_context(|| format!("no commit {sha}"))?;
        let text = String::from_utf8_lossy(&object.data);
        let (headers, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        let values = |name: &'static str| headers.lines().filter_map(move |line| line.strip_prefix(name));
        Ok(CommitData {
            tree: values("tree ").next().context("a commit has no tree")?.to_owned(),
            parents: values("parent ").map(str::to_owned).collect(),
            author: values("author ").find_map(Person::parse).context("a commit has no author")?,
            committer: values("committer ").find_map(Person::parse).context("a commit has no committer")?,
            message: message.trim_end().to_owned(),
        })
    }

    pub(super) fn write_commit(&self, commit: &CommitData) -> Result<String> {
        let sign = |person: &Person| format!("{} <{}> {} +0000", person.name, person.email, person.date.as_second());
        let parents: String = commit.parents.iter().map(|sha| format!("parent {sha}\n")).collect();
        let (author, committer) = (sign(&commit.author), sign(&commit.committer));
        let text =
            format!("tree {}\n{parents}author {author}\ncommitter {committer}\n\n{}", commit.tree, commit.message);
        self.repository.write("commit", text.as_bytes())
    }

    /// The commits that only `head` has, oldest first, and the number that only `base` has.
    pub(super) fn divergence(&self, base: &str, head: &str) -> Result<(Vec<String>, usize)> {
        if self.commit_data(head)?.parents == [base] {
            return Ok((vec![head.to_owned()], 0));
        }
        let range = format!("{base}...{head}");
        let list = self.repository.ask(&["rev-list", "--left-right", "--reverse", "--date-order", &range])?;
        let list = list.unwrap_or_default();
        let ahead: Vec<_> = list.lines().filter_map(|line| line.strip_prefix('>')).map(str::to_owned).collect();
        let behind = list.lines().count() - ahead.len();
        Ok((ahead, behind))
    }
}
