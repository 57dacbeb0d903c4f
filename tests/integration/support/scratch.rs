//! A scratch git repository, and the real binary run in it. The crate's unit tests include this file too.
#![allow(dead_code)]

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const CONFIG_PATH: &str = ".github/release-sentinel.yml";

/// The least that a configuration needs. Append other sections to it.
pub(crate) const MINIMAL_CONFIG: &str = "version: 1\nenvironments: {sandbox: {deploy: [{argv: [\"true\"]}]}}\n";

const GIT_VARIABLES: [(&str, &str); 6] = [
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_AUTHOR_NAME", "Test"),
    ("GIT_AUTHOR_EMAIL", "test@example.com"),
    ("GIT_COMMITTER_NAME", "Test"),
    ("GIT_COMMITTER_EMAIL", "test@example.com"),
];

/// A path from the root of this project.
pub(crate) fn project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Lays a folder of this project over `target`.
pub(crate) fn copy_folder(folder: &str, target: &Path) {
    Run::of(Command::new("cp").arg("-Rp").arg(project_path(folder).join(".")).arg(target)).exits(0);
}

/// A repository on the branch `main`, with no commits. It is removed when dropped.
pub(crate) struct Scratch {
    folder: TempDir,
    root: PathBuf,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap().join("repository");
        fs::create_dir(&root).unwrap();
        let scratch = Self { folder, root };
        scratch.git(&["init", "--quiet", "--template=", "--initial-branch=main"]);
        scratch
    }

    /// Commits `config` and whatever `prepare` writes to `main`, and moves to the branch `change`.
    pub(crate) fn on_branch(config: &str, prepare: impl FnOnce(&Self)) -> Self {
        let scratch = Self::new();
        prepare(scratch.write(CONFIG_PATH, config));
        scratch.commit("Start");
        scratch.branch("change");
        scratch
    }

    pub(crate) fn path(&self) -> &Path {
        &self.root
    }

    /// A path beside the repository, which is removed with it.
    pub(crate) fn outside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.make_room(path), content).unwrap();
        self
    }

    pub(crate) fn write_executable(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        self.write(&path, content);
        fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub(crate) fn link(&self, path: impl AsRef<Path>, target: impl AsRef<Path>) -> &Self {
        symlink(target, self.make_room(path)).unwrap();
        self
    }

    pub(crate) fn remove(&self, path: impl AsRef<Path>) -> &Self {
        fs::remove_file(self.root.join(path)).unwrap();
        self
    }

    pub(crate) fn rename(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) -> &Self {
        fs::rename(self.root.join(from), self.make_room(to)).unwrap();
        self
    }

    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Commits everything in the working tree, and returns the commit.
    pub(crate) fn commit(&self, message: &str) -> String {
        self.git(&["add", "--all", "--force"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Commits a submodule at `path` that points to `commit`, and nothing else.
    pub(crate) fn commit_submodule(&self, path: &str, commit: &str) -> String {
        self.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{commit},{path}")]);
        self.git(&["commit", "--quiet", "--message", "Move a submodule"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Adds `count` empty commits to `branch` in one go, and returns the last.
    pub(crate) fn extend(&self, branch: &str, count: usize) -> String {
        let rest: String = (2..=count).map(|mark| Self::import_header(branch, mark)).collect();
        self.import(&format!("{}from refs/heads/{branch}^0\n{rest}", Self::import_header(branch, 1)));
        self.git(&["rev-parse", branch])
    }

    /// Runs a `git fast-import` script. The working tree stays as it is.
    pub(crate) fn import(&self, script: &str) -> &Self {
        fs::write(self.outside("import"), script).unwrap();
        let script = fs::File::open(self.outside("import")).unwrap();
        Run::of(self.command("git").args(["fast-import", "--quiet"]).stdin(script)).exits(0);
        self
    }

    /// The start of a commit in such a script.
    pub(crate) fn import_header(branch: &str, mark: usize) -> String {
        let time = 1_700_000_000 + mark;
        format!("commit refs/heads/{branch}\nmark :{mark}\ncommitter Test <test@example.com> {time} +0000\ndata 0\n")
    }

    /// Starts a branch here and moves to it.
    pub(crate) fn branch(&self, name: &str) -> &Self {
        self.git(&["switch", "--quiet", "--create", name]);
        self
    }

    pub(crate) fn switch(&self, name: &str) -> &Self {
        self.git(&["switch", "--quiet", name]);
        self
    }

    /// Runs git, which must succeed, and returns what it printed.
    pub(crate) fn git(&self, arguments: &[&str]) -> String {
        let ran =
            Run::of(self.command("git").args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"]).args(arguments));
        ran.exits(0).stdout.trim_end().to_owned()
    }

    /// A program to run in the repository, cut off from the machine's git settings and from any CI job's variables.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            let prefixes = ["GIT_", "GITHUB_", "RUNNER_", "ACTIONS_", "INPUT_", "SENTINEL_", "CLICOLOR"];
            if prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.current_dir(&self.root).envs(GIT_VARIABLES).stdin(Stdio::null());
        command
    }

    /// The real binary, for a test that adds variables or signals it. [`Run::of`] runs it.
    pub(crate) fn sentinel(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(super::binary());
        command.args(arguments);
        command
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.sentinel(arguments))
    }

    fn make_room(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if path.is_symlink() {
            fs::remove_file(&path).unwrap();
        }
        path
    }
}

/// A finished process. Each check prints both streams when it fails.
#[derive(Debug)]
pub(crate) struct Run {
    /// -1 if a signal ended it.
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub(crate) fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "{}", self.output());
        self
    }

    /// Either stream holds `text`.
    #[track_caller]
    pub(crate) fn says(&self, text: &str) -> &Self {
        assert!(self.output().contains(text), "{text:?} is not in:\n{}", self.output());
        self
    }

    #[track_caller]
    pub(crate) fn never_says(&self, text: &str) -> &Self {
        assert!(!self.output().contains(text), "{text:?} is in:\n{}", self.output());
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        let parsed = serde_json::from_str(&self.stdout);
        assert!(parsed.is_ok(), "standard output is not JSON:\n{}", self.output());
        parsed.unwrap()
    }

    pub(crate) fn output(&self) -> String {
        format!("{}\n{}", self.stdout, self.stderr)
    }
}
