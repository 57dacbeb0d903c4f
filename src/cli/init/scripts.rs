//! The commands that a project already runs, in its workflows, makefiles, hooks and shell scripts.

use super::tree::Folder;

const FILES: &[&str] = &[
    ".gitlab-ci.yml",
    ".pre-commit-config.yaml",
    "GNUmakefile",
    "Justfile",
    "Makefile",
    "Taskfile.yaml",
    "Taskfile.yml",
    "justfile",
    "netlify.toml",
    "noxfile.py",
    "tox.ini",
];
const FOLDERS: &[&str] = &[".github/workflows/", "ci/", "script/", "scripts/"];

/// The lines of one folder's scripts, without comments.
pub(super) struct Scripts {
    lines: Vec<String>,
}

impl Scripts {
    pub(super) fn of(folder: Folder) -> Self {
        let in_folders = FOLDERS.iter().flat_map(|prefix| folder.files_starting(prefix));
        let is_script = |name: &&str| [".sh", ".yml", ".yaml"].iter().any(|ending| name.ends_with(ending));
        let mut lines = Vec::new();
        for name in FILES.iter().copied().chain(in_folders.filter(is_script)) {
            let text = join_continued_lines(&folder.text(name));
            let code = text.lines().map(|line| line.split(" #").next().unwrap_or_default().trim());
            lines.extend(code.filter(|line| !line.starts_with('#')).map(str::to_owned));
        }
        Self { lines }
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(String::as_str)
    }

    pub(super) fn mention(&self, text: &str) -> bool {
        self.lines().any(|line| line.contains(text))
    }

    /// Returns the arguments of the first command that starts with `program`, such as `cargo clippy`, and that needs no
    /// shell to be understood.
    pub(super) fn arguments_of(&self, program: &str) -> Option<Vec<&str>> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " -_=./:,".contains(letter);
        let commands = self.lines().filter(|line| !line.trim_start_matches(['-', ' ']).starts_with("name:"));
        let mut endings = commands.filter_map(|line| Some(line.split_once(program)?.1));
        let arguments =
            endings.find(|rest| (rest.is_empty() || rest.starts_with(' ')) && rest.chars().all(is_plain))?;
        Some(arguments.split_whitespace().collect())
    }
}

/// Joins each line that ends in a backslash to the next, as shells, make and Docker do.
pub(super) fn join_continued_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace("\\\n", " ")
}
