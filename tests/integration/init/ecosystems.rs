//! The steps that `init` drafts for each kind of project.

use serde_json::{Value, json};

use super::{holding, initialised};
use crate::support::{CONFIG_PATH, Run};

type Files<'a> = &'a [(&'a str, &'a str)];

const TESTED_PACKAGE: (&str, &str) = ("package.json", r#"{"scripts": {"test": "node --test"}}"#);
const TEST_CASE: &str = "import unittest\nclass Sums(unittest.TestCase):\n    def test_one(self): ...\n";
const CI: &str = ".github/workflows/ci.yml";

/// Returns the configuration that `init` writes for these files.
fn drafted(files: Files) -> Value {
    let repo = holding(files);
    initialised(&repo, &[]);
    serde_yaml::from_str(&repo.read(CONFIG_PATH)).unwrap()
}

fn names(section: &Value) -> Vec<&str> {
    section.as_object().into_iter().flat_map(|steps| steps.keys()).map(String::as_str).collect()
}

/// Joins an argv's words with spaces.
fn line(argv: &Value) -> String {
    Vec::from_iter(argv.as_array().unwrap().iter().map(|word| word.as_str().unwrap())).join(" ")
}

#[test]
fn a_project_gets_its_tests_and_only_the_linters_that_it_uses() {
    let cases: &[(Files, &[&str])] = &[
        (&[("Cargo.toml", ""), ("fuzz/Cargo.toml", "")], &["cargo-test"]),
        (&[("Cargo.toml", "[lints.clippy]"), ("rustfmt.toml", "")], &["cargo-test", "cargo-fmt", "cargo-clippy"]),
        (&[("Cargo.toml", "# [lints.clippy]"), (CI, "- run: cargo fmt\n# cargo clippy")], &["cargo-test", "cargo-fmt"]),
        (&[("go.mod", ""), ("main.go", "")], &["go-test"]),
        (&[("go.mod", ""), ("main.go", ""), ("Makefile", "vet:\n\tgo vet ./...")], &["go-test", "go-vet"]),
        (&[TESTED_PACKAGE, ("node_modules/a/package.json", "{}")], &["npm-test"]),
        (&[("package.json", r#"{"scripts": {"test": "echo no test specified", "lint": "eslint"}}"#)], &["lint"]),
        (&[("pyproject.toml", "[tool.ruff]"), ("tests/test_a.py", "def test_a(): ...")], &["pytest", "ruff"]),
        (&[("pyproject.toml", "[tool.ruff]"), (CI, "- run: ruff format --check")], &[]),
        (&[("requirements.txt", ""), ("tests.py", TEST_CASE), ("docs/requirements.txt", "pytest")], &["unittest"]),
        (&[("tests/test_a.py", TEST_CASE)], &["unittest"]),
        (&[("requirements.txt", "pytest==8"), ("tests/test_a.py", TEST_CASE)], &["pytest"]),
        (&[("setup.py", ""), ("test_a.py", TEST_CASE), ("test_b.py", "\ndef test_b(): ...")], &["pytest"]),
        (&[("Chart.yaml", "name: a"), ("charts/b/Chart.yaml", "name: b")], &["helm-template"]),
        (&[("Chart.yaml", "type: library"), (CI, "- run: helm lint .")], &["helm-lint"]),
        (&[("main.tf", "")], &["terraform-validate"]),
        (&[("main.tf", ""), (CI, "- run: tofu fmt -check\n- run: tofu plan")], &["tofu-validate", "tofu-fmt"]),
        (&[("main.tf", ""), (".terraform.lock.hcl", "provider \"registry.opentofu.org/a/b\" {}")], &["tofu-validate"]),
    ];
    for (files, gates) in cases {
        assert_eq!(names(&drafted(files)["gates"]), *gates, "{files:?}");
    }
}

#[test]
fn a_linter_gets_the_project_s_own_arguments() {
    let workflow = "- name: Run cargo clippy checks\n  run: cargo clippy --all-features \\\r\n -- -D warnings # strict";
    let rust = drafted(&[("Cargo.toml", ""), (CI, workflow)]);
    assert_eq!(line(&rust["gates"]["cargo-clippy"]["argv"]), "cargo clippy --all-features -- -D warnings");

    let python =
        drafted(&[("setup.py", ""), ("app/a.py", ""), ("scripts/lint.sh", "ruff check . --fix\nruff check app")]);
    assert_eq!(line(&python["gates"]["ruff"]["argv"]), ".sentinel-venv/bin/ruff check --no-fix app");
}

#[test]
fn the_image_has_the_version_that_the_project_asks_for() {
    let python = ("pyproject.toml", "[tool.pytest]");
    let requires = |range| format!("[project]\nrequires-python = '{range}'\n[tool.pytest]");
    let engines = |range| format!(r#"{{"scripts": {{"test": "x"}}, "engines": {{"node": "{range}"}}}}"#);
    let cases: &[(Files, &str)] = &[
        (&[TESTED_PACKAGE, (".nvmrc", "v22\r\n")], "node:22"),
        (&[TESTED_PACKAGE, (".nvmrc", "lts/*"), (".tool-versions", "ruby 3\nnodejs 20.1.0")], "node:20.1.0"),
        (&[("package.json", &engines(">= 26.1"))], "node:26"),
        (&[("package.json", &engines("^18.20 || 22.x"))], "node:22"),
        (&[("package.json", &engines(">=18"))], "node:24"),
        (&[TESTED_PACKAGE, ("bun.lock", ""), ("mise.toml", "[tools]\nbun = '1.3.11'")], "oven/bun:1.3.11"),
        (&[python], "python:3.13"),
        (&[python, ("Dockerfile", "ARG V=3.12\nFROM --platform=linux/amd64 python:${V}-slim AS app")], "python:3.12"),
        (&[("pyproject.toml", &requires(">=3.9, <3.12"))], "python:3.11"),
        (&[("pyproject.toml", &requires(">=3.14,<4.0"))], "python:3.14"),
        (&[("pyproject.toml", &requires("~=3.10.2"))], "python:3.10"),
        (&[("pyproject.toml", &requires("~=3.10"))], "python:3.13"),
        (&[("infra/main.tf", ""), (".terraform-version", "1.9.8\n")], "hashicorp/terraform:1.9.8"),
    ];
    for (files, image) in cases {
        let config = drafted(files);
        assert_eq!(config["gates"][names(&config["gates"])[0]]["image"], *image, "{files:?}");
    }
}

#[test]
fn each_package_manager_installs_from_its_lock_file() {
    let cases = [
        ("", "package-lock.json", "", "npm ci"),
        ("", "pnpm-lock.yaml", "lockfileVersion: '6.0'", "npx --yes pnpm@8 install --frozen-lockfile"),
        ("pnpm@10.33.0+sha512.ab", "pnpm-lock.yaml", "", "npx --yes pnpm@10.33.0 install --frozen-lockfile"),
        (
            "",
            "yarn.lock",
            "# yarn lockfile v1",
            "npx --yes yarn@1 install --frozen-lockfile --cache-folder node_modules/.cache/yarn",
        ),
        ("", "yarn.lock", "#\n__metadata:\n", "npx --yes @yarnpkg/cli-dist@4 install --immutable"),
        ("yarn@3.8.7", "yarn.lock", "", "npx --yes @yarnpkg/cli-dist@3.8.7 install --immutable"),
        ("", "bun.lock", "", "bun install --frozen-lockfile"),
    ];
    for (declared, lock_file, text, install) in cases {
        let manifest = json!({"packageManager": declared, "scripts": {"lint": "eslint"}}).to_string();
        let config = drafted(&[("package.json", &manifest), (lock_file, text), (".nvmrc", "26")]);
        assert_eq!(line(&config["gates"]["lint"]["setup"][0]), install);
        assert!(config["gates"]["lint"]["cache"].is_array() && !config.to_string().contains("corepack"));
    }
}

#[test]
fn a_workspace_s_script_stands_for_those_of_its_packages() {
    let config = drafted(&[
        ("package.json", r#"{"scripts": {"lint": "eslint .", "test": "pnpm -r test"}}"#),
        ("pnpm-workspace.yaml", "packages: [apps/*]"),
        ("apps/e2e/package.json", r#"{"scripts": {"test": "playwright test"}}"#),
        ("apps/web/package.json", r#"{"scripts": {"lint": "eslint", "test": "vitest", "build": "tsc && vite build"}}"#),
        ("apps/admin/package.json", r#"{"scripts": {"build": "vite build"}}"#),
        ("apps/admin/vite.config.ts", "export default {build: {outDir: '../web/admin'}}"),
        ("tool/package.json", r#"{"scripts": {"lint": "eslint"}}"#),
    ]);
    assert_eq!(names(&config["gates"]), ["lint", "admin-build", "web-test", "tool-lint"]);
    assert_eq!(line(&config["gates"]["web-test"]["argv"]), "npx --offline pnpm@10 --dir ./apps/web run test");
    assert_eq!(line(&config["gates"]["tool-lint"]["argv"]), "npm run lint");
    assert_eq!(config["builds"]["web-build"]["outputs"], json!(["./apps/web/dist"]));
    assert_eq!(config["builds"]["web-build"]["cache"], Value::Null);
}

#[test]
fn a_dockerfile_is_built_where_its_files_are() {
    let config = drafted(&[
        ("api/Dockerfile", "FROM scratch\nCOPY --chown=1 [\"main.py\", \"/\"]\nCOPY --from=other /bin/x /x"),
        ("api/main.py", ""),
        ("web/Dockerfile", "FROM scratch\ncopy ./shared/ \\\n  web/*.html /site/"),
        ("job/Dockerfile", "FROM scratch\nRUN --mount=source=shared,target=/a --mount=type=cache,source=b,target=/b x"),
        ("shared/style.css", ""),
        ("cli/Dockerfile", "FROM scratch\nCOPY built/cli /"),
    ]);
    let expected = json!({
        "api-image": {"components": ["api"], "dockerfile": "api/Dockerfile", "context": "api", "layer_cache": true},
        "web-image": {"dockerfile": "web/Dockerfile", "layer_cache": true},
        "job-image": {"dockerfile": "job/Dockerfile", "layer_cache": true},
    });
    assert_eq!(config["builds"], expected);
}

#[test]
fn a_hugo_site_is_built_with_its_own_version_and_modules() {
    let config = drafted(&[
        ("config.toml", "baseurl = '/'\npublishDir = 'site'"),
        ("content/_index.md", ""),
        ("go.mod", "module example.com/site"),
        ("netlify.toml", "[build]\ncommand = 'hugo --minify'\n[build.environment]\n  HUGO_VERSION = \"0.150.1\""),
    ]);
    let expected = json!({
        "image": "ghcr.io/gohugoio/hugo:v0.150.1", "setup": [["hugo", "mod", "graph"]],
        "argv": ["hugo", "--minify"], "outputs": ["site"],
    });
    assert_eq!((&config["builds"]["site"], &config["gates"]), (&expected, &Value::Null));
    assert_eq!(drafted(&[("config.toml", "base_url = '/'"), ("content/_index.md", "")])["builds"], Value::Null);
}

#[test]
fn a_module_or_chart_selects_those_that_use_it() {
    let chart = "dependencies: [{repository: file://../base}, {repository: 'https://charts.example.com'}]";
    let config = drafted(&[
        ("infra/live/main.tf", "module \"network\" {\n  source = \"../network\"\n}"),
        ("infra/network/main.tf", ""),
        ("charts/app/Chart.yaml", chart),
        ("charts/base/Chart.yaml", "type: library"),
    ]);
    assert_eq!(names(&config["gates"]), ["app-helm-template", "live-terraform-validate"]);
    assert_eq!(config["components"]["live"]["needs"], json!(["network"]));
    assert_eq!(config["components"]["app"]["needs"], json!(["base"]));
    let setup = &config["gates"]["app-helm-template"]["setup"];
    assert_eq!(line(&setup[0]), "helm repo add repository-1 https://charts.example.com");
    assert_eq!(line(&setup[1]), "helm dependency build");
}

#[test]
fn a_step_gets_the_repository_where_the_version_comes_from_git() {
    let tests = ("tests/test_a.py", "def test_a(): ...");
    let cases: &[(Files, &str)] = &[
        (&[("pyproject.toml", "[tool.setuptools_scm]"), tests], "/gates/pytest"),
        (&[("pyproject.toml", "[build-system]\nrequires = ['hatch-vcs>=0.4']"), tests], "/gates/pytest"),
        (&[("Cargo.toml", "[build-dependencies]\nvergen-gitcl = '1'")], "/gates/cargo-test"),
        (&[("package.json", r#"{"scripts": {"build": "V=$(git describe) vite build"}}"#)], "/builds/build"),
        (&[("hugo.yaml", "enableGitInfo: true"), ("content/a.md", "")], "/builds/site"),
        (&[("Dockerfile", "FROM scratch\nCOPY .git/ /src/.git")], "/builds/image"),
    ];
    for (files, step) in cases {
        assert_eq!(drafted(files).pointer(step).unwrap()["git"], true, "{files:?}");
    }
    assert_eq!(drafted(&[("pyproject.toml", ""), tests])["gates"]["pytest"]["git"], Value::Null);
}

#[test]
fn old_pins_get_a_python_that_they_have_wheels_for() {
    for (day, requirement, image) in [
        ("2023-12-03", "six==1.16.0", "python:3.11"),
        ("2024-04-01", "six==1.16.0", "python:3.12"),
        ("2016-01-01", "six==1.10.0", "python:3.9"),
        ("2016-01-01", "six", "python:3.13"),
    ] {
        let repo = holding(&[("requirements.txt", requirement), ("tests.py", TEST_CASE)]);
        repo.git(&["add", "."]);
        let time = format!("{day}T12:00:00Z");
        Run::of(repo.command("git").args(["commit", "--message=Pin"]).env("GIT_AUTHOR_DATE", time)).exits(0);
        initialised(&repo, &[]);
        assert!(repo.read(CONFIG_PATH).contains(image), "{}", repo.read(CONFIG_PATH));
    }
}

#[test]
fn tests_get_the_variables_of_their_script_and_a_note_on_their_database() {
    let repo = holding(&[
        ("requirements.txt", "pytest\npsycopg[binary]"),
        ("test_a.py", ""),
        ("compose.yml", ""),
        ("tox.ini", "[testenv]\ncommands=coverage run -m pytest"),
        ("scripts/test.sh", "pip install pytest\nAPP_ENV=test TOKEN=$SECRET coverage run --rcfile=a -m pytest"),
    ]);
    initialised(&repo, &[]);
    let config = repo.read(CONFIG_PATH);
    assert!(config.contains("    env: {APP_ENV: test}\n") && config.contains("add it under `services`"), "{config}");
}
