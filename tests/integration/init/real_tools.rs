//! What `init --host` writes, planned unedited with the real tools, and then with a fault.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use axum::response::IntoResponse;
use serde_json::json;

use super::{holding, initialised};
use crate::support::{Run, Scratch};
use crate::verify::server::Server;

/// Commits the project with what `init` writes, and plans that. Then plans `fault`, which must be blocked.
fn passes_then_fails(repo: &Scratch, search_path: &str, fault: (&str, &str)) -> (Run, Run) {
    let plan = || {
        repo.commit("Change");
        Run::of(repo.sentinel(&["plan", "--base", "HEAD~"]).env("PATH", search_path))
    };
    repo.commit("Start");
    initialised(repo, &["--host"]);
    repo.commit("Add release-sentinel");
    repo.write("change.txt", "harmless");
    let passed = plan();
    passed.exits(0);
    repo.write(fault.0, fault.1);
    let failed = plan();
    failed.exits(1);
    (passed, failed)
}

fn search_path() -> String {
    std::env::var("PATH").unwrap()
}

/// Returns the folder above the `bin` that a program on `PATH` really is in.
fn installation(program: &str) -> PathBuf {
    let found = std::env::split_paths(&search_path()).find_map(|folder| folder.join(program).canonicalize().ok());
    found.unwrap().ancestors().nth(2).unwrap().to_owned()
}

/// Serves the installed pnpm as the only package of an npm registry. Returns the registry and pnpm's version.
fn registry_with_pnpm() -> (Server, String) {
    let folder = installation("pnpm");
    let manifest: serde_json::Value = serde_json::from_slice(&fs::read(folder.join("package.json")).unwrap()).unwrap();
    let version = manifest["version"].as_str().unwrap().to_owned();
    let mut tar = Command::new("tar");
    let tarball =
        tar.args(["--create", "--transform=s,^\\.,package,", "."]).current_dir(folder).output().unwrap().stdout;
    let served = version.clone();
    let registry = Server::answering(move |asked| {
        if asked.path.ends_with(".tgz") {
            return ([("cache-control", "max-age=300")], tarball.clone()).into_response();
        }
        let address = format!("http://{}/pnpm.tgz", asked.headers["host"].to_str().unwrap());
        let release = json!({"name": "pnpm", "version": served, "bin": manifest["bin"], "dist": {"tarball": address}});
        axum::Json(json!({"name": "pnpm", "dist-tags": {"latest": served}, "versions": {&served: release}}))
            .into_response()
    });
    (registry, version)
}

#[test]
#[ignore = "needs Node 26 and pnpm"]
fn a_pnpm_project_on_a_node_that_has_no_corepack() {
    let node = installation("node-26").join("bin");
    assert!(!node.join("corepack").exists() && !node.join("pnpm").exists());
    let (registry, version) = registry_with_pnpm();
    let manifest = json!({
        "packageManager": format!("pnpm@{version}"),
        "devEngines": {"packageManager": {"name": "pnpm"}},
        "scripts": {"test": "pnpm run unit", "unit": "node --version && node test.js"},
        "dependencies": {"double": "link:double"},
    });
    let lock_file = "lockfileVersion: '9.0'\nsettings: {autoInstallPeers: true, excludeLinksFromLockfile: false}\n\
                     importers: {.: {dependencies: {double: {specifier: 'link:double', version: 'link:double'}}}}\n";
    let repo = holding(&[
        ("package.json", &manifest.to_string()),
        ("pnpm-lock.yaml", lock_file),
        (".npmrc", &format!("registry={}\naudit=false\nupdate-notifier=false\n", registry.url)),
        ("double/index.js", "module.exports = (number) => number * 2;"),
        ("test.js", "require('assert').equal(require('double')(2), 4);"),
    ]);
    let search_path = format!("{}:/usr/bin:/bin", node.display());
    let (passed, failed) = passes_then_fails(&repo, &search_path, ("double/index.js", "module.exports = () => 5;"));
    passed.says("v26.").never_says("corepack");
    failed.says("5 == 4").says("Restored the cache");
}

#[test]
#[ignore = "needs Hugo"]
fn a_hugo_site() {
    let repo = holding(&[("hugo.toml", "title = 'Shop'"), ("layouts/home.html", "{{ site.Title }}")]);
    let (_, failed) = passes_then_fails(&repo, &search_path(), ("layouts/home.html", "{{ unheardOf }}"));
    failed.says("unheardOf");
}

#[test]
#[ignore = "needs Helm"]
fn a_helm_chart_with_a_dependency() {
    let app = "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: base, version: 1.0.0, repository: 'file://../base'}]}";
    let repo = holding(&[
        ("app/Chart.yaml", app),
        ("app/templates/map.yaml", "kind: {{ include \"kind\" . }}"),
        ("base/Chart.yaml", "{apiVersion: v2, name: base, version: 1.0.0, type: library}"),
        ("base/templates/_kind.tpl", "{{ define \"kind\" }}ConfigMap{{ end }}"),
    ]);
    let (passed, failed) = passes_then_fails(&repo, &search_path(), ("base/templates/_kind.tpl", ""));
    passed.says("kind: ConfigMap");
    failed.says("no template \"kind\"");
}

#[test]
#[ignore = "needs OpenTofu"]
fn an_opentofu_module_whose_state_is_elsewhere() {
    let live = "terraform {\n  backend \"http\" {}\n}\nmodule \"name\" {\n  source = \"../name\"\n}\n\
                output \"name\" {\n  value = module.name.text\n}\n";
    let repo = holding(&[("live/main.tofu", live), ("name/main.tofu", "output \"text\" {\n  value = 1\n}\n")]);
    let (passed, failed) = passes_then_fails(&repo, &search_path(), ("name/main.tofu", ""));
    passed.says("The configuration is valid");
    failed.says("Unsupported attribute");
}

#[test]
#[ignore = "needs Python and PyPI"]
fn a_package_whose_version_is_its_tag() {
    let pyproject = "[build-system]\nrequires = ['setuptools', 'setuptools-scm']\n\
                     [project]\nname = 'shop'\ndynamic = ['version']\n[tool.setuptools_scm]\n";
    let test = "from importlib.metadata import version\n\ndef test_version():\n    assert version('shop').startswith('2.4.')\n";
    let repo = holding(&[("pyproject.toml", pyproject), ("src/shop/__init__.py", ""), ("tests/test_version.py", test)]);
    repo.commit("Release");
    repo.git(&["tag", "v2.4.0"]);
    let (passed, failed) =
        passes_then_fails(&repo, &search_path(), ("tests/test_version.py", &test.replace("2.4", "9")));
    passed.says("1 passed").says(" lines> pytest").never_says("import subprocess");
    failed.says("2.4.1.dev");
}
