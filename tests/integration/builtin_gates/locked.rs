//! The built-in gates install the versions that a project has locked, though newer ones exist.

use super::{NODE, plan, statuses};
use crate::support::{MINIMAL_CONFIG, Run, Scratch};

/// It also runs a program of the environment by name, as the tests of a command do.
const CHECKS_VERSIONS: &str = "import subprocess

import pytest
import six


def test_versions():
    assert (six.__version__, pytest.__version__) == ('1.15.0', '8.3.5')
    assert b'8.3.5' in subprocess.check_output(['pytest', '--version'], stderr=subprocess.STDOUT)
";

fn project_with(gates: &str) -> Scratch {
    Scratch::on_branch(&format!("{MINIMAL_CONFIG}gates: {gates}\n"), |_| {})
}

/// Writes a manifest, and locks the versions that it gives after `==`. Only the lock file then holds to them.
fn lock(project: &Scratch, program: &[&str], path: &str, manifest: &str) {
    for text in [manifest, &manifest.replace("==", ">=")] {
        let mut command = project.write(path, text).command(program[0]);
        // PDM would otherwise leave an environment in the project, and look for a newer PDM.
        command.envs([("PDM_USE_VENV", "false"), ("PDM_CHECK_UPDATE", "false")]);
        Run::of(command.args(&program[1..])).exits(0);
    }
}

#[test]
#[ignore = "needs uv and PyPI"]
fn a_member_of_a_uv_workspace_is_tested_and_linted_at_its_locked_versions() {
    let project = project_with(
        "{tests: {uses: pytest, workdir: api}, lint: {uses: ruff, workdir: api, argv: [.sentinel-venv/bin/ruff, -V]}}",
    );
    let manifest = "[project]\nname = 'Shop_API'\nversion = '1'\nrequires-python = '>=3.10'\n\
                    dependencies = ['six==1.15.0']\n\
                    [dependency-groups]\ntests = ['pytest==8.3.5']\nlint = ['ruff==0.9.10']\n";
    project.write("pyproject.toml", "[tool.uv.workspace]\nmembers = ['api']\n");
    lock(&project, &["uv", "lock"], "api/pyproject.toml", manifest);
    let planned = plan(project.write("api/tests/test_versions.py", CHECKS_VERSIONS));
    assert_eq!(statuses(planned.exits(0).says("ruff 0.9.10")), ["passed", "passed"]);

    let outdated = plan(project.write("api/pyproject.toml", manifest.replace("six==1.15.0", "six>=1.16")));
    assert_eq!(statuses(outdated.exits(1).says("uv lock"))[0], "failed");
}

#[test]
#[ignore = "needs Poetry and PyPI"]
fn a_poetry_application_is_tested_at_its_locked_versions() {
    let project = project_with("{tests: {uses: pytest}}");
    let manifest = "[tool.poetry]\nname = 'shop'\nversion = '1'\n\
                    [tool.poetry.dependencies]\npython = '^3.10'\nsix = '==1.15.0'\n\
                    [tool.poetry.group.test]\noptional = true\n\
                    [tool.poetry.group.test.dependencies]\npytest = '==8.3.5'\n";
    lock(&project, &["poetry", "lock"], "pyproject.toml", manifest);
    assert_eq!(statuses(plan(project.write("tests/test_versions.py", CHECKS_VERSIONS)).exits(0)), ["passed"]);
}

#[test]
#[ignore = "needs uv and PyPI"]
fn requirements_with_hashes_are_installed_beside_those_without() {
    let project = project_with("{tests: {uses: pytest}}");
    project.write("requirements.in", "six==1.15.0\n").write("requirements-dev.txt", "pytest==8.3.5\n");
    let compile = ["pip", "compile", "--generate-hashes", "requirements.in", "--output-file", "requirements.txt"];
    Run::of(project.command("uv").args(compile)).exits(0).says("--hash");
    assert_eq!(statuses(plan(project.write("tests/test_versions.py", CHECKS_VERSIONS)).exits(0)), ["passed"]);
}

#[test]
#[ignore = "needs Python and PyPI"]
fn ruff_has_the_version_that_a_script_or_hook_runs() {
    let places = [
        ("make", "Makefile", "RUFF_VERSION ?= 0.9.10\n"),
        ("hook", ".pre-commit-config.yaml", "- repo: ../ruff-pre-commit\n  rev: 0a1b2c # frozen: v0.9.9\n"),
    ];
    let gates = places
        .map(|(name, ..)| format!("{name}: {{uses: ruff, workdir: {name}, argv: [.sentinel-venv/bin/ruff, -V]}}"));
    let project = project_with(&format!("{{{}}}", gates.join(", ")));
    for (folder, file, text) in places {
        project.write(format!("{folder}/{file}"), text);
    }
    plan(&project).exits(0).says("make | ruff 0.9.10").says("hook | ruff 0.9.9");
}

#[test]
#[ignore = "needs uv and PyPI"]
fn the_lock_files_of_pdm_pipenv_and_pip_are_followed() {
    let pyproject = "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.11'\n\
                     dependencies = ['six==1.15.0', 'pytest==8.3.5']\n";
    let pipfile = "[packages]\nsix = '==1.15.0'\n[dev-packages]\npytest = '==8.3.5'\n";
    let cases: [(&[&str], _, _); 3] = [
        (&["uvx", "--exclude-newer=2026-03-01", "pdm", "lock", "--update-reuse"], "pyproject.toml", pyproject),
        (&["uv", "pip", "compile", "pyproject.toml", "--output-file", "pylock.toml"], "pyproject.toml", pyproject),
        (&["uvx", "pipenv", "lock"], "Pipfile", pipfile),
    ];
    for (program, path, manifest) in cases {
        let project = project_with("{tests: {uses: pytest}}");
        if path == "Pipfile" {
            // The pins stay, since Pipenv would lock the newest versions again. pip would not read them.
            let mut pipenv = project.write(path, manifest).command(program[0]);
            Run::of(pipenv.args(&program[1..]).env("WORKON_HOME", project.outside("environments"))).exits(0);
        } else {
            lock(&project, program, path, manifest);
        }
        let planned = plan(project.write("tests/test_versions.py", CHECKS_VERSIONS));
        assert_eq!(statuses(planned.exits(0)), ["passed"], "{program:?}");
    }
}

#[test]
#[ignore = "needs rustup"]
fn cargo_refuses_a_lock_file_that_is_out_of_date() {
    let project = project_with("{tests: {uses: cargo-test}, lint: {uses: cargo-clippy}}");
    project.write("Cargo.toml", "[package]\nname = 'shop'\nversion = '2.0.0'\n").write("src/lib.rs", "");
    let planned = plan(project.write("Cargo.lock", "version = 4\n[[package]]\nname = 'shop'\nversion = '1.0.0'\n"));
    assert_eq!(statuses(planned.exits(1).says("--locked was passed")), ["failed", "failed"]);
}

#[test]
#[ignore = "needs npm"]
fn npm_follows_its_own_lock_file_and_refuses_another_tool_s() {
    let project = NODE.open("");
    plan(project.write("pnpm-lock.yaml", "")).exits(1).says("This project has pnpm-lock.yaml");

    Run::of(project.command("npm").args(["install", "--package-lock-only", "--offline"])).exits(0);
    assert_eq!(statuses(plan(&project).exits(0)), ["passed"]);

    project.write("vendor/triple/package.json", r#"{"name": "triple", "version": "1.0.0"}"#);
    let unlocked = project.read("package.json").replace(r#""double":"#, r#""triple": "file:vendor/triple", "double":"#);
    plan(project.write("package.json", unlocked)).exits(1).says("npm ci");
}
