//! One repository on a stand-in of its own, with a target to deploy to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};

use tempfile::TempDir;

use super::target::Target;
use super::{CONFIG_PATH, Commit, Environment, Fault, NewPull, Pr, Run, SAMPLE_CONFIG, WORKFLOW_PATH};
use crate::github::{Check, Exchange, GitHub, Options, State, Trigger, git};

const WORKFLOW: &str = "name: Release\non: pull_request\njobs:\n  plan:\n    runs-on: ubuntu-latest\n    steps:\n      \
    - {uses: OWNER/release-sentinel@v1, with: {step: plan}}\n";

/// Clones share everything, and can go to other threads.
#[derive(Clone)]
pub struct World(pub(super) Arc<Parts>);

pub(super) struct Parts {
    pub binary: PathBuf,
    pub github: GitHub,
    pub target: Target,
    pub seen: Mutex<Seen>,
    pub dir: TempDir,
}

/// What jobs were given in secret, and what they showed.
#[derive(Default)]
pub(super) struct Seen {
    pub secrets: BTreeSet<String>,
    pub texts: Vec<(String, String)>,
}

pub struct Builder {
    binary: PathBuf,
    files: Commit,
    options: Options,
}

impl Builder {
    /// Adds or replaces a file on the default branch.
    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        Self { files: self.files.file(path, content), ..self }
    }

    pub fn config(self, text: &str) -> Self {
        self.file(CONFIG_PATH, text)
    }

    pub fn without(self, path: &str) -> Self {
        Self { files: self.files.remove(path), ..self }
    }

    /// Puts these files in place of the sample project, its configuration and its workflow.
    pub fn only(self, files: impl Into<Commit>) -> Self {
        Self { files: files.into(), ..self }
    }

    /// Serves the API under `/api/v3`.
    pub fn enterprise(mut self) -> Self {
        self.options.enterprise = true;
        self
    }

    pub fn repository(mut self, full_name: &str, default_branch: &str) -> Self {
        (self.options.repository, self.options.default_branch) = (full_name.to_owned(), default_branch.to_owned());
        self
    }

    pub fn build(self) -> World {
        let dir = tempfile::Builder::new().prefix("world-").tempdir().expect("a temporary folder");
        let branch = self.options.default_branch.clone();
        let world = World(Arc::new(Parts {
            binary: std::path::absolute(self.binary).expect("the binary's path"),
            github: GitHub::start(self.options).expect("the stand-in starts"),
            target: Target::start(dir.path().join("target")).expect("the target starts"),
            seen: Mutex::default(),
            dir,
        }));
        world.commit(&branch, self.files);
        world.protect(crate::ENVIRONMENT, &[crate::REVIEWER]);
        world
    }
}

impl World {
    /// The sample project on `main`, and a `sandbox` environment that `rita` reviews.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        Self::builder(binary).build()
    }

    pub fn builder(binary: impl Into<PathBuf>) -> Builder {
        let files = Commit::from([
            (CONFIG_PATH, SAMPLE_CONFIG),
            (WORKFLOW_PATH, WORKFLOW),
            ("app/index.html", include_str!("../../sample/app/index.html")),
            ("build.sh", include_str!("../../sample/build.sh")),
            ("deploy.sh", include_str!("../../sample/deploy.sh")),
            ("test.sh", include_str!("../../sample/test.sh")),
        ]);
        Builder { binary: binary.into(), files, options: Options::default() }
    }

    /// Everything that the stand-in holds. It answers no request while the guard lives.
    pub fn github(&self) -> MutexGuard<'_, State> {
        self.0.github.state()
    }

    /// Fills in `__TARGET__` (the target's folder), `__SITE__` (the URL that serves it) and `__GIT_DIR__`.
    /// Every committed text goes through this.
    pub fn expand(&self, text: &str) -> String {
        let git_dir = self.git_dir();
        text.replace("__TARGET__", &self.target_dir().to_string_lossy())
            .replace("__SITE__", self.site_url())
            .replace("__GIT_DIR__", &git_dir.to_string_lossy())
    }

    /// Commits straight onto a branch. A new branch starts from the default branch.
    pub fn commit(&self, branch: &str, commit: impl Into<Commit>) -> String {
        let before = self.branch(branch).unwrap_or_default();
        let parent = self.branch(branch).or_else(|| self.branch(&self.default_branch()));
        let sha = self.commit_onto(parent.as_deref(), commit.into());
        self.github().set_branch(branch, &sha).expect("the branch moves");
        self.github().log_push(branch, &before, &sha).expect("the push is logged");
        sha
    }

    /// Reverts a commit or a merge, straight onto a branch.
    pub fn revert(&self, branch: &str, sha: &str) -> String {
        self.commit(branch, self.reversal(sha))
    }

    pub(super) fn reversal(&self, sha: &str) -> Commit {
        self.github().reversal(sha).expect("the commit can be reverted")
    }

    pub(super) fn commit_onto(&self, parent: Option<&str>, commit: Commit) -> String {
        let commit = commit.map_text(|text| self.expand(text));
        self.github().commit_onto(parent, commit).expect("the commit is made")
    }

    pub fn branch(&self, name: &str) -> Option<String> {
        self.github().branch(name).expect("the branch is read")
    }

    pub fn default_branch(&self) -> String {
        self.github().default_branch.clone()
    }

    /// Opens a pull request of one commit onto the default branch, by the commit's author.
    pub fn open_pr(&self, commit: impl Into<Commit>) -> Pr {
        self.open_pr_with(NewPull::default(), commit)
    }

    pub fn open_pr_with(&self, mut new: NewPull, commit: impl Into<Commit>) -> Pr {
        let mut commit = commit.into();
        new.author = new.author.or_else(|| commit.author.clone().filter(|author| !author.contains('@')));
        commit.author = commit.author.or_else(|| new.author.clone());
        let base = self.branch(&new.base.clone().unwrap_or_else(|| self.default_branch()));
        self.open_pr_at(&self.commit_onto(Some(&base.expect("the base branch exists")), commit), new)
    }

    /// Opens a pull request whose head is an existing commit.
    pub fn open_pr_at(&self, head: &str, new: NewPull) -> Pr {
        let number = self.github().open_pull(head, new).expect("the pull request opens");
        Pr { world: self.clone(), number }
    }

    /// The run for the latest push to a branch.
    pub fn push_run(&self, branch: &str) -> Run {
        self.start(&Trigger::Push(branch.to_owned()), None)
    }

    pub fn dispatch_run(&self, branch: &str) -> Run {
        self.start(&Trigger::WorkflowDispatch(branch.to_owned()), None)
    }

    /// A run on the default branch that plans the return to the release with this digest.
    pub fn restore_run(&self, environment: &str, digest: &str) -> Run {
        self.dispatch_run(&self.default_branch()).to(environment).with_input("restore", digest)
    }

    pub fn start(&self, trigger: &Trigger, actor: Option<&str>) -> Run {
        let id = self.github().start_run(trigger, actor).expect("the run starts");
        Run::new(self.clone(), id)
    }

    /// Opens a pull request and takes it to `released`.
    #[track_caller]
    pub fn ship(&self, commit: impl Into<Commit>) -> (Pr, Run) {
        let pr = self.open_pr(commit);
        let run = pr.run();
        run.approved().release().assert_outcome("released");
        (pr, run)
    }

    /// Creates or replaces an environment. With no reviewers it is unprotected.
    pub fn protect(&self, environment: &str, reviewers: &[&str]) {
        self.github().set_environment(Environment::new(environment, reviewers));
    }

    /// Every artifact that exists now reaches the end of its retention.
    pub fn expire_artifacts(&self) {
        for artifact in &mut self.github().artifacts {
            artifact.expired = true;
        }
    }

    pub fn inject(&self, fault: Fault) {
        self.github().inject(fault).expect("the fault's patterns are valid");
    }

    pub fn clear_faults(&self) {
        self.github().clear_faults();
    }

    pub fn requests(&self) -> Vec<Exchange> {
        self.github().requests.clone()
    }

    /// The checks on a commit, oldest first.
    pub fn checks(&self, sha: &str) -> Vec<Check> {
        self.github().checks.iter().filter(|check| check.head_sha == sha).cloned().collect()
    }

    /// The bare repository.
    pub fn git_dir(&self) -> PathBuf {
        self.github().git_dir().to_owned()
    }

    /// A fresh clone, with the default branch checked out.
    pub fn clone_repository(&self) -> PathBuf {
        let dir = self.new_folder("clone-");
        let status =
            git(&dir).args(["clone", "--quiet", "--shared", "--template="]).arg(self.git_dir()).arg(".").status();
        assert!(status.expect("git starts").success(), "git clone failed");
        dir
    }

    /// The binary, to be run in `dir` with a cleared environment.
    pub fn command(&self, dir: &Path) -> Command {
        let mut command = Command::new(&self.0.binary);
        command.current_dir(dir).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }

    /// A new folder that goes when the world does.
    pub fn new_folder(&self, prefix: &str) -> PathBuf {
        tempfile::Builder::new().prefix(prefix).tempdir_in(self.0.dir.path()).expect("a temporary folder").keep()
    }

    /// Names a value that `assert_no_leaks` must not find. Tokens and jobs' secrets are known already.
    pub fn keep_secret(&self, value: &str) {
        self.seen().secrets.insert(value.to_owned());
    }

    pub(super) fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.seen.lock().expect("no thread has panicked")
    }

    /// No secret is in a log, summary, output or handover, nor in anything sent to GitHub, which takes in the
    /// ledger, comments and checks.
    #[track_caller]
    pub fn assert_no_leaks(&self) {
        let tokens = self.github().issued_tokens();
        let requests = self.requests();
        let sent = requests.iter().map(|request| {
            let place = format!("{} {}", request.method, request.path);
            (place, format!("{} {}", request.query, String::from_utf8_lossy(&request.request_body)))
        });
        let ledger =
            self.ledger_files().into_iter().map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into()));
        let (secrets, shown) = {
            let seen = self.seen();
            (seen.secrets.clone(), seen.texts.clone())
        };
        // One line of a private key is a leak too; its armour and a short last line are not.
        let lines = secrets.iter().chain(&tokens).flat_map(|secret| secret.lines());
        let needles: Vec<_> = lines.filter(|line| line.len() >= 8 && !line.starts_with("-----")).collect();
        for (place, text) in sent.chain(ledger).chain(shown) {
            assert!(!needles.iter().any(|needle| text.contains(needle)), "a secret is in {place}:\n{text}");
        }
    }
}
