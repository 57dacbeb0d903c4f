//! Python projects. The built-in gates choose between uv, Poetry and pip each time they run.

use super::asks_git;
use crate::cli::init::projects::{Ecosystem, Manifest, Projects, words};
use crate::cli::init::step::DraftStep;
use crate::cli::init::tree::Folder;
use crate::cli::init::versions::{Toolchain, nearest_allowed};

const PYPROJECT: &str = "pyproject.toml";
const MANIFESTS: &[&str] = &[PYPROJECT, "setup.py", "setup.cfg", "requirements.txt", "Pipfile"];
const PYTHON: Toolchain = Toolchain { files: &[".python-version"], names: &["python"] };
const PIN_FILES: &[&str] = &["uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "requirements.txt"];
const DEFAULT_MINOR_VERSION: u32 = 13;
/// The gates need pip 25.1, which runs on nothing older.
const OLDEST_MINOR_VERSION: u32 = 9;
const DATABASE_DRIVERS: &[&str] = &["asyncpg", "mysqlclient", "psycopg", "pymongo", "pymysql"];
const COMPOSE_FILES: &[&str] = &["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
/// Packages that take a project's version from its tags.
const GIT_VERSIONERS: &[&str] = &[
    "dunamai",
    "flit-scm",
    "hatch-vcs",
    "pbr",
    "poetry-dynamic-versioning",
    "setuptools-git-versioning",
    "setuptools-scm",
    "uv-dynamic-versioning",
    "versioneer",
    "versioningit",
];

pub(super) fn recognise(folder: Folder) -> Option<Manifest> {
    // A program that needs only the standard library has no manifest.
    let is_at_the_top = |file: &&str| !file.trim_start_matches("tests/").contains('/');
    let has_bare_suite = || test_files(folder).filter(is_at_the_top).any(|file| folder.text(file).contains("TestCase"));
    let is_project = folder.has_any(MANIFESTS) || folder.is_root() && has_bare_suite();
    if !is_project {
        return None;
    }
    let pyproject = folder.data(PYPROJECT);
    let name = pyproject["project"]["name"].as_str().or(pyproject["tool"]["poetry"]["name"].as_str());
    Some(Manifest {
        name: name.map(normalise),
        names_used: names_used(folder).into_iter().collect(),
        ..Manifest::default()
    })
}

pub(super) fn steps(folder: Folder, projects: &Projects) -> Vec<DraftStep> {
    let image = format!("python:{}", version(folder));
    let tests = tests(folder, projects, &image).map(|gate| {
        let variables = gate.uses.zip(projects.own_scripts(folder)).map(|(runner, own)| own.variables_of(runner));
        let note = "If these tests need the database that Compose starts, add it under `services`.";
        let gate = gate.env(&variables.unwrap_or_default()).flag("git", takes_version_from_git(folder));
        gate.note_if(uses_database_of_compose(folder), note)
    });
    tests.into_iter().chain(ruff(folder, projects, &image)).collect()
}

/// Spells a package's name as indexes compare it.
fn normalise(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

/// Lists the words of the manifests and requirements files, as packages' names.
fn names_used(folder: Folder) -> Vec<String> {
    let is_requirements = |file: &&str| file.contains("requirements") && file.ends_with(".txt");
    let requirements = folder.own_files().chain(folder.files_starting("requirements/")).filter(is_requirements);
    let texts = Vec::from_iter(MANIFESTS.iter().copied().chain(requirements).map(|file| folder.text(file)));
    texts.iter().flat_map(|text| words(text)).map(normalise).collect()
}

fn version(folder: Folder) -> String {
    PYTHON.pinned(folder).unwrap_or_else(|| {
        let pyproject = folder.data(PYPROJECT);
        let by_poetry = &pyproject["tool"]["poetry"]["dependencies"]["python"];
        let range = pyproject["project"]["requires-python"].as_str().or(by_poetry.as_str()).unwrap_or_default();
        format!("3.{}", nearest_allowed(range, &[3], newest_for_pins(folder)))
    })
}

/// Returns the newest minor version of Python that the pinned packages are likely to have wheels for. Python 3.12 came
/// out in October 2023, one follows each year, and most packages have caught up by the next April.
fn newest_for_pins(folder: Folder) -> u32 {
    let has_pins = |file: &&str| file.ends_with(".lock") && folder.has(file) || folder.text(file).contains("==");
    let pinned_on = PIN_FILES.iter().copied().find(has_pins).and_then(|file| folder.last_changed(file));
    let minor = pinned_on.and_then(|day| u32::try_from(day.year() - 2012 - i16::from(day.month() < 4)).ok());
    minor.map_or(DEFAULT_MINOR_VERSION, |minor| minor.clamp(OLDEST_MINOR_VERSION, DEFAULT_MINOR_VERSION))
}

fn uses_database_of_compose(folder: Folder) -> bool {
    folder.and_parents().any(|outer| outer.has_any(COMPOSE_FILES))
        && names_used(folder).iter().any(|name| DATABASE_DRIVERS.iter().any(|driver| name.starts_with(driver)))
}

pub(super) fn takes_version_from_git(folder: Folder) -> bool {
    names_used(folder).iter().any(|name| GIT_VERSIONERS.contains(&name.trim_start_matches("tool-")))
        || folder.data(PYPROJECT)["tool"]["pdm"]["version"]["source"] == "scm"
        || asks_git(&folder.text("setup.py"))
}

fn test_files<'a>(folder: Folder<'a>) -> impl Iterator<Item = &'a str> {
    folder.all_files().filter(|file| {
        let name = file.rsplit('/').next().unwrap_or_default();
        name.ends_with("_test.py") || name.starts_with("test") && name.ends_with(".py")
    })
}

/// Chooses the runner that the project's tests are written for. A folder whose tests all belong to the projects inside
/// it gets none.
fn tests(folder: Folder, projects: &Projects, image: &str) -> Option<DraftStep> {
    let inner = Vec::from_iter(projects.inside(folder, Ecosystem::Python).map(|project| project.folder.join("")));
    let is_own = |file: &&str| !inner.iter().any(|prefix| folder.join(file).starts_with(prefix));
    let files = Vec::from_iter(test_files(folder).filter(is_own));
    let pytest = DraftStep::built_in("pytest", image);
    let is_configured = folder.has_any(&["pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"])
        || names_used(folder).iter().any(|name| name.trim_start_matches("tool-").starts_with("pytest"));
    if files.is_empty() {
        return inner.is_empty().then(|| pytest.off_if(!is_configured, "No tests were found."));
    }
    if is_configured || projects.scripts_mention(folder, &["pytest"]) {
        return Some(pytest);
    }
    let unittest = DraftStep::built_in("unittest", image);
    if folder.has("manage.py") {
        return Some(unittest.argv(&[".sentinel-venv/bin/python", "manage.py", "test"]));
    }
    // unittest would pass over test functions, and over files that are named `*_test.py`.
    let needs_pytest = |file: &&str| {
        let text = folder.text(file);
        file.ends_with("_test.py") || text.contains("import pytest") || text.contains("\ndef test_")
    };
    let has_cases = files.iter().any(|file| folder.text(file).contains("TestCase"));
    Some(if has_cases && !files.iter().any(needs_pytest) { unittest } else { pytest })
}

/// Lints with ruff if the project does. Its settings alone do not show that where the scripts only format with it.
fn ruff(folder: Folder, projects: &Projects, image: &str) -> Option<DraftStep> {
    let is_configured =
        folder.has_any(&["ruff.toml", ".ruff.toml"]) || folder.data(PYPROJECT)["tool"]["ruff"].is_object();
    let mut lines = projects.scripts(folder).flat_map(|scripts| scripts.lines());
    let is_run =
        lines.any(|line| line.contains("ruff check") || line.ends_with("id: ruff") || line.ends_with("ruff-check"));
    let only_formats = !is_run && projects.scripts_mention(folder, &["ruff format", "ruff-format"]);
    if only_formats || !(is_configured || is_run && folder.is_root()) {
        return None;
    }
    let gate = DraftStep::built_in("ruff", image);
    let mut paths = projects.own_scripts(folder)?.arguments_of("ruff check").unwrap_or_default();
    paths.retain(|path| folder.has(path) || folder.has_folder(path.trim_end_matches('/')));
    if paths.is_empty() {
        return Some(gate);
    }
    Some(gate.argv(&[vec![".sentinel-venv/bin/ruff", "check", "--no-fix"], paths].concat()))
}
