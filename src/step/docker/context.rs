//! Packs an image build's context. It applies `.dockerignore`, since the engine leaves that to its clients.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::step::archive::walk;

/// The Dockerfile travels under this name, since it may lie outside the context or be ignored.
pub(super) const DOCKERFILE: &str = ".sentinel.Dockerfile";
const IGNORE_FILE: &str = ".dockerignore";

/// Packs `context` and `dockerfile`, both relative to `tree`.
pub(in crate::step) fn pack_context(tree: &Path, context: &str, dockerfile: &str, out: &Path) -> io::Result<()> {
    let missing = |key, path| io::Error::other(format!("its `{key}`, {path}, is not in this commit"));
    let folder = inside(tree, context)?.filter(|path| path.is_dir()).ok_or_else(|| missing("context", context))?;
    let recipe = fs::read(inside(tree, dockerfile)?.ok_or_else(|| missing("dockerfile", dockerfile))?)?;
    let rules =
        inside(tree, &format!("{dockerfile}{IGNORE_FILE}"))?.or(inside(tree, &format!("{context}/{IGNORE_FILE}"))?);
    let ignored = Ignored::parse(&rules.map(fs::read_to_string).transpose()?.unwrap_or_default())?;

    let mut tar = tar::Builder::new(BufWriter::new(File::create(out)?));
    tar.follow_symlinks(false);
    tar.sparse(false);
    tar.mode(tar::HeaderMode::Deterministic);
    walk(&folder, &mut |path, _| match path.strip_prefix(&folder) {
        Ok(name) if name.parent().is_some() && name != IGNORE_FILE && !ignored.covers(name) => {
            tar.append_path_with_name(path, name)
        }
        _ => Ok(()),
    })?;
    // The engine takes these two out of the context if the second lists them.
    for (name, content) in [(DOCKERFILE, recipe), (IGNORE_FILE, format!("{DOCKERFILE}\n{IGNORE_FILE}\n").into_bytes())]
    {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_mode(0o644);
        header.set_size(content.len() as u64);
        tar.append_data(&mut header, name, &content[..])?;
    }
    tar.into_inner()?.flush()
}

/// Resolves a path in `tree`, and refuses one that leaves it, since a pull request could aim a link at any file of
/// ours.
fn inside(tree: &Path, relative: &str) -> io::Result<Option<PathBuf>> {
    match tree.join(relative).canonicalize() {
        Ok(path) if path.starts_with(tree) => Ok(Some(path)),
        Ok(_) => Err(io::Error::other(format!("{relative} is a link that leaves the repository"))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// The rules of a `.dockerignore` file.
struct Ignored {
    patterns: GlobSet,
    /// For each pattern, whether it starts with `!`.
    exceptions: Vec<bool>,
}

impl Ignored {
    fn parse(text: &str) -> io::Result<Self> {
        let unreadable = |error| io::Error::other(format!("its {IGNORE_FILE} cannot be read: {error}"));
        let (mut patterns, mut exceptions) = (GlobSetBuilder::new(), Vec::new());
        let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#'));
        for line in lines.map(str::trim).filter(|line| !line.is_empty()) {
            let pattern = line.strip_prefix('!').unwrap_or(line).trim();
            let parts: Vec<&str> = pattern.split('/').filter(|part| !part.is_empty() && *part != ".").collect();
            // Docker has no `{a,b}`, and reads `**.log` as any depth.
            let mut pattern = parts.join("/").replace('{', "[{]").replace('}', "[}]");
            if pattern.starts_with("**") && !pattern.starts_with("**/") {
                pattern.replace_range(..2, "**/*");
            }
            patterns.add(GlobBuilder::new(&pattern).literal_separator(true).build().map_err(unreadable)?);
            exceptions.push(line.starts_with('!'));
        }
        Ok(Self { patterns: patterns.build().map_err(unreadable)?, exceptions })
    }

    /// The last pattern that matches the path, or a folder above it, decides.
    fn covers(&self, name: &Path) -> bool {
        let paths = name.ancestors().filter(|path| path.parent().is_some());
        paths.flat_map(|path| self.patterns.matches(path)).max().is_some_and(|last| !self.exceptions[last])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_read_as_docker_reads_them() {
        let ignored =
            Ignored::parse("# notes\n/target/\n*.md\n!README.md\n**/*.log\n**.tmp\ndocs\n!docs/keep\n").unwrap();
        for name in ["target/debug/app", "NOTES.md", "a/b/c.log", "c.log", "a/b.tmp", "docs/other"] {
            assert!(ignored.covers(Path::new(name)), "{name}");
        }
        for name in ["README.md", "src/target/x", "src/NOTES.md", "docs/keep/page", "# notes"] {
            assert!(!ignored.covers(Path::new(name)), "{name}");
        }
    }
}
