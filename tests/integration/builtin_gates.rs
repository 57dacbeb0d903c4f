//! Each definition in `gates/`, run for real on a project in `evals/projects/` and then on a broken copy of it.

mod locked;

use std::fs;

use serde_json::Value;

use crate::support::{MINIMAL_CONFIG, Run, Scratch, copy_folder, project_path};

struct Project {
    folder: &'static str,
    /// A file, and a text for it that each gate objects to.
    faults: &'static [(&'static str, &'static str)],
    /// A gate, and what it says about the faults.
    gates: &'static [(&'static str, &'static str)],
}

const RUST: Project = Project {
    folder: "rust",
    faults: &[("tests/bad.rs", "#[test] fn fails() { let list = vec![1]; assert!(list.len() == 0); }\n")],
    gates: &[("cargo-test", "fails ... FAILED"), ("cargo-clippy", "len_zero"), ("cargo-fmt", "Diff in")],
};
const PYTHON: Project = Project {
    folder: "python",
    faults: &[("tests/test_bad.py", "import os\n\n\ndef test_fails():\n    assert 1 + 1 == 3\n")],
    gates: &[("pytest", "1 failed, 1 passed"), ("ruff", "F401")],
};
const UNITTEST: Project = Project {
    folder: "unittest",
    faults: &[("sample.py", "def double(number):\n    return 5\n")],
    gates: &[("unittest", "5 != 4")],
};
const NODE: Project = Project {
    folder: "node",
    faults: &[("vendor/double/index.js", "export const double = (number) => number * 3;\n")],
    gates: &[("npm-test", "6 == 4")],
};
const GO: Project = Project {
    folder: "go",
    faults: &[("sample.go", "package sample\n\nfunc Double(number int) int { number = number; return 5 }\n")],
    gates: &[("go-test", "twice two is not four"), ("go-vet", "self-assignment")],
};
const SCRIPTS: Project = Project {
    folder: "scripts",
    faults: &[("greet", "#!/bin/sh\necho $1\n"), (".github/workflows/greet.yml", "on: push\njobs: {greet: {}}\n")],
    gates: &[("shellcheck", "SC2086"), ("actionlint", "\"runs-on\" section is missing")],
};

impl Project {
    /// `keys` are added to each gate.
    fn open(&self, keys: &str) -> Scratch {
        let gates = self.gates.iter().map(|(name, _)| format!("  {name}: {{uses: {name}, {keys}}}\n"));
        let config = format!("{MINIMAL_CONFIG}gates:\n{}", gates.collect::<String>());
        Scratch::on_branch(&config, |main| copy_folder(&format!("evals/projects/{}", self.folder), main.path()))
    }

    fn passes_then_fails(&self, keys: &str) {
        let project = self.open(keys);
        let passed = plan(project.write("change.txt", "harmless"));
        assert_eq!(statuses(passed.exits(0)), vec!["passed"; self.gates.len()]);

        for (path, text) in self.faults {
            project.write(path, text);
        }
        let failed = plan(&project);
        assert_eq!(failed.exits(1).json()["outcome"], "blocked");
        assert_eq!(statuses(&failed), vec!["failed"; self.gates.len()], "{}", failed.output());
        for (_, complaint) in self.gates {
            failed.says(complaint);
        }
    }
}

fn plan(project: &Scratch) -> Run {
    project.commit("Change");
    project.run(&["plan", "--base", "main", "--json"])
}

fn statuses(planned: &Run) -> Vec<Value> {
    planned.json()["gates"].as_array().unwrap().iter().map(|gate| gate["status"].clone()).collect()
}

#[test]
fn every_definition_has_a_project() {
    let tested = [RUST, PYTHON, UNITTEST, NODE, GO, SCRIPTS].into_iter().flat_map(|project| project.gates);
    let mut tested: Vec<_> = tested.map(|(name, _)| format!("{name}.yml")).collect();
    let files = fs::read_dir(project_path("gates")).unwrap();
    let mut defined: Vec<_> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    defined.retain(|name| name.ends_with(".yml"));
    tested.sort();
    defined.sort();
    assert_eq!(tested, defined);
}

#[test]
#[ignore = "needs rustup and crates.io"]
fn cargo_gates_on_the_host() {
    RUST.passes_then_fails("");
}

#[test]
#[ignore = "needs Python and PyPI"]
fn python_gates_on_the_host() {
    PYTHON.passes_then_fails("");
}

#[test]
#[ignore = "needs Docker and PyPI"]
fn python_gates_in_a_container() {
    PYTHON.passes_then_fails("image: sentinel-test/python");
}

#[test]
#[ignore = "needs Python and PyPI"]
fn pytest_is_skipped_where_there_are_no_tests() {
    let project = Scratch::on_branch(&format!("{MINIMAL_CONFIG}gates: {{tests: {{uses: pytest}}}}"), |_| {});
    let planned = plan(project.write("requirements-dev.txt", "pytest-mock\n"));
    assert_eq!(statuses(planned.exits(0).says("plugins: mock")), ["skipped"]);
}

#[test]
#[ignore = "needs Python and PyPI"]
fn unittest_gate_on_the_host() {
    UNITTEST.passes_then_fails("");
    let without_tests = plan(UNITTEST.open("").remove("tests/test_sample.py"));
    assert_eq!(statuses(&without_tests), ["skipped"]);
}

#[test]
#[ignore = "needs npm"]
fn npm_gate_on_the_host() {
    NODE.passes_then_fails("");
}

#[test]
#[ignore = "needs Go"]
fn go_gates_on_the_host() {
    GO.passes_then_fails("");
}

#[test]
#[ignore = "needs actionlint and shellcheck"]
fn script_linters_on_the_host() {
    SCRIPTS.passes_then_fails("");
}

#[test]
#[ignore = "needs Python and PyPI"]
fn pytest_takes_an_application_and_a_package_whose_version_comes_from_git() {
    let application = "[project]\nname = 'shop'\nversion = '1'\ndependencies = ['six']\n";
    let package = "[build-system]\nrequires = ['setuptools', 'setuptools-scm']\nbuild-backend = 'setuptools.build_meta'\n\
                   [project]\nname = 'shop'\ndynamic = ['version']\ndependencies = ['six']\n\
                   [tool.setuptools]\npackages = ['app']\n[tool.setuptools_scm]\n";
    for pyproject in [application, package] {
        let project = Scratch::on_branch(&format!("{MINIMAL_CONFIG}gates: {{tests: {{uses: pytest}}}}\n"), |main| {
            main.write("pyproject.toml", pyproject)
                .write("app/__init__.py", "import six\n")
                .write("migrations/__init__.py", "");
        });
        let planned =
            plan(project.write("tests/test_app.py", "import app\n\n\ndef test_app():\n    assert app.six.PY3\n"));
        assert_eq!(statuses(planned.exits(0)), ["passed"]);
    }
}
