//! The commands of npm, pnpm, Yarn and Bun.

use serde_json::Value;

use crate::cli::init::tree::Folder;
use crate::cli::init::versions::{Toolchain, leading_version, nearest_allowed};

pub(super) const MANIFEST: &str = "package.json";
/// npm checks what it takes from this folder against the lock file's hashes.
pub(super) const NPM_CACHE: &str = "~/.npm/_cacache";
/// Run as root, Yarn 1 would keep its downloads outside the home, where no cache can follow.
const YARN_CLASSIC_CACHE: &str = "node_modules/.cache/yarn";
/// A lock file may have megabytes, and names its format at the top.
const HEADER_BYTES: u64 = 1024;
const NODE: Toolchain = Toolchain { files: &[".nvmrc", ".node-version"], names: &["nodejs", "node"] };
const BUN: Toolchain = Toolchain { files: &[".bun-version"], names: &["bun"] };
const DEFAULT_NODE_VERSION: u32 = 24;

/// A package manager.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tool {
    Npm,
    Pnpm,
    YarnClassic,
    /// Yarn 2 and later, which is another program with other options.
    YarnBerry,
    Bun,
}

/// The package manager of a package or workspace.
pub(super) struct Manager<'a> {
    pub(super) tool: Tool,
    pub(super) is_locked: bool,
    /// The version that `package.json` names.
    version: Option<String>,
    folder: Folder<'a>,
}

impl Tool {
    fn lock_files(self) -> &'static [&'static str] {
        match self {
            Self::Npm => &["package-lock.json", "npm-shrinkwrap.json"],
            Self::Pnpm => &["pnpm-lock.yaml"],
            Self::YarnClassic | Self::YarnBerry => &["yarn.lock"],
            Self::Bun => &["bun.lock", "bun.lockb"],
        }
    }

    /// Tells the package manager by the files that it leaves.
    fn by_files(folder: Folder) -> Self {
        if folder.has("pnpm-workspace.yaml") {
            return Self::Pnpm;
        }
        if folder.has(".yarnrc.yml") || folder.start_of("yarn.lock", HEADER_BYTES).contains("\n__metadata:") {
            return Self::YarnBerry;
        }
        let others = [Self::Pnpm, Self::YarnClassic, Self::Bun];
        others.into_iter().find(|tool| folder.has_any(tool.lock_files())).unwrap_or(Self::Npm)
    }
}

impl<'a> Manager<'a> {
    pub(super) fn of(folder: Folder<'a>) -> Self {
        let manifest = folder.data(MANIFEST);
        let (name, version) = declared(&manifest).unwrap_or_default();
        let version = leading_version(version.trim_start_matches(['^', '~', '>', '=']));
        let tool = match (name, version.as_deref().and_then(|version| version.split('.').next())) {
            ("npm", _) => Tool::Npm,
            ("pnpm", _) => Tool::Pnpm,
            ("bun", _) => Tool::Bun,
            ("yarn", Some("1")) => Tool::YarnClassic,
            ("yarn", Some(_)) => Tool::YarnBerry,
            _ => Tool::by_files(folder),
        };
        Self { tool, is_locked: folder.has_any(tool.lock_files()), version, folder }
    }

    pub(super) fn image(&self) -> String {
        if self.tool == Tool::Bun {
            let version = self.version.clone().or_else(|| BUN.pinned(self.folder));
            return format!("oven/bun:{}", version.as_deref().unwrap_or("1"));
        }
        let version = NODE.pinned(self.folder).unwrap_or_else(|| {
            let manifest = self.folder.data(MANIFEST);
            let range = manifest["volta"]["node"].as_str().or(manifest["engines"]["node"].as_str());
            nearest_allowed(range.unwrap_or_default(), &[], DEFAULT_NODE_VERSION).to_string()
        });
        format!("node:{version}")
    }

    /// Returns the command that installs the dependencies. It fails if the lock file is out of date.
    pub(super) fn install(&self) -> Vec<String> {
        let arguments: &[&str] = match (self.tool, self.is_locked) {
            (Tool::Npm, true) => &["ci"],
            (Tool::YarnBerry, true) => &["install", "--immutable"],
            (Tool::YarnBerry, false) => &["install", "--no-immutable"],
            (Tool::YarnClassic, true) => &["install", "--frozen-lockfile", "--cache-folder", YARN_CLASSIC_CACHE],
            (Tool::YarnClassic, false) => &["install", "--cache-folder", YARN_CLASSIC_CACHE],
            (_, true) => &["install", "--frozen-lockfile"],
            (_, false) => &["install"],
        };
        self.command("--yes", arguments)
    }

    /// Returns the command that runs a script, of the workspace's package at the path `member` if there is one.
    pub(super) fn run(&self, script: &str, member: Option<&str>) -> Vec<String> {
        let arguments = match (self.tool, member) {
            (_, None) => vec!["run", script],
            (Tool::Npm, Some(member)) => vec!["--workspace", member, "run", script],
            (Tool::Pnpm, Some(member)) => vec!["--dir", member, "run", script],
            (Tool::YarnClassic | Tool::YarnBerry, Some(member)) => vec!["--cwd", member, "run", script],
            (Tool::Bun, Some(member)) => vec!["run", "--cwd", member, script],
        };
        self.command("--offline", &arguments)
    }

    /// Returns the folders that hold what was downloaded.
    pub(super) fn caches(&self) -> &'static [&'static str] {
        match self.tool {
            Tool::Npm => &[NPM_CACHE],
            Tool::Pnpm => &[NPM_CACHE, "~/.local/share/pnpm/store"],
            Tool::YarnClassic => &[NPM_CACHE, YARN_CLASSIC_CACHE],
            Tool::YarnBerry => &[NPM_CACHE, "~/.yarn/berry/cache"],
            Tool::Bun => &["~/.bun/install/cache"],
        }
    }

    /// pnpm and Yarn come through npx, since Node 25 and later have no Corepack. npx also puts them on `PATH`, where the
    /// package's scripts look for them, and needs no right to install anything system-wide.
    fn command(&self, npx_option: &str, arguments: &[&str]) -> Vec<String> {
        let through_npx = |package: &str, default_version: &str| {
            let version = self.version.as_deref().unwrap_or(default_version);
            let mut words = vec!["npx".into(), npx_option.into()];
            // npx refuses to run where `devEngines` names another package manager.
            if !self.folder.data(MANIFEST)["devEngines"].is_null() {
                words.push("--force".into());
            }
            words.push(format!("{package}@{version}"));
            words
        };
        let mut words = match self.tool {
            Tool::Npm => vec!["npm".into()],
            Tool::Bun => vec!["bun".into()],
            Tool::Pnpm => through_npx("pnpm", self.pnpm_of_lock_file()),
            Tool::YarnClassic => through_npx("yarn", "1"),
            Tool::YarnBerry => through_npx("@yarnpkg/cli-dist", "4"),
        };
        words.extend(arguments.iter().map(|&word| word.to_owned()));
        words
    }

    /// Returns a major version of pnpm that reads the lock file's format.
    fn pnpm_of_lock_file(&self) -> &'static str {
        let text = self.folder.start_of("pnpm-lock.yaml", HEADER_BYTES);
        let format = text.lines().find_map(|line| line.strip_prefix("lockfileVersion:")).unwrap_or_default();
        match format.trim_matches([' ', '\'', '"']).split('.').next() {
            Some("5") => "7",
            Some("6") => "8",
            _ => "10",
        }
    }
}

/// Returns the name and version of the package manager that a manifest names.
fn declared(manifest: &Value) -> Option<(&str, &str)> {
    let engine = &manifest["devEngines"]["packageManager"];
    let by_engine = || Some((engine["name"].as_str()?, engine["version"].as_str().unwrap_or_default()));
    manifest["packageManager"].as_str().and_then(|text| text.split_once('@')).or_else(by_engine)
}
