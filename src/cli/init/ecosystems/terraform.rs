//! Terraform and OpenTofu modules.

use crate::cli::init::projects::{Manifest, Projects};
use crate::cli::init::step::{DraftStep, Section};
use crate::cli::init::tree::Folder;
use crate::cli::init::versions::Toolchain;

/// One of the two programs that read these modules.
struct Program {
    name: &'static str,
    image: &'static str,
    toolchain: Toolchain,
}

const TERRAFORM: Program = Program {
    name: "terraform",
    image: "hashicorp/terraform",
    toolchain: Toolchain { files: &[".terraform-version"], names: &["terraform"] },
};
const OPENTOFU: Program = Program {
    name: "tofu",
    image: "ghcr.io/opentofu/opentofu",
    toolchain: Toolchain { files: &[".opentofu-version"], names: &["opentofu"] },
};

pub(super) fn recognise(folder: Folder) -> Option<Manifest> {
    sources(folder).next()?;
    let code: String = sources(folder).map(|file| folder.text(file) + "\n").collect();
    let folders_used = code.lines().filter_map(local_module).filter_map(|path| folder.resolve(path)).collect();
    Some(Manifest { folders_used, ..Manifest::default() })
}

/// Validates a module without its state, which would need credentials. `init` installs the providers' locked versions.
pub(super) fn steps(folder: Folder, projects: &Projects) -> Vec<DraftStep> {
    // A module is validated with each one that calls it, and may be incomplete alone.
    if projects.all.iter().any(|caller| caller.manifest.folders_used.iter().any(|path| path == folder.path)) {
        return Vec::new();
    }
    let Program { name, image, toolchain } = if uses_opentofu(folder, projects) { OPENTOFU } else { TERRAFORM };
    let image = format!("{image}:{}", toolchain.pinned(folder).as_deref().unwrap_or("latest"));
    let gate = |command: &str| DraftStep::new(Section::Gates, &format!("{name}-{command}")).image(&image);
    let validate = gate("validate")
        .setup(&[vec![name, "init", "-backend=false", "-input=false"]])
        .argv(&[name, "validate"])
        .list("cache", &[".terraform/providers"]);
    let mut steps = vec![validate];
    if projects.scripts_mention(folder, &["terraform fmt", "tofu fmt", "terraform_fmt", "tofu_fmt"]) {
        steps.push(gate("fmt").argv(&[name, "fmt", "-check"]));
    }
    steps
}

fn sources<'a>(folder: Folder<'a>) -> impl Iterator<Item = &'a str> {
    folder.own_files().filter(|file| file.ends_with(".tf") || file.ends_with(".tofu"))
}

/// Returns the path in a line such as `source = "../network"`.
fn local_module(line: &str) -> Option<&str> {
    let value = line.split_once("source")?.1.trim_start().strip_prefix('=')?;
    value.split('"').nth(1).filter(|path| path.starts_with("./") || path.starts_with("../"))
}

/// The lock file decides where there is one, since each program ignores the versions that the other has locked.
fn uses_opentofu(folder: Folder, projects: &Projects) -> bool {
    let lock = folder.text(".terraform.lock.hcl");
    if lock.contains("registry.opentofu.org") || lock.contains("registry.terraform.io") {
        return lock.contains("registry.opentofu.org");
    }
    sources(folder).any(|file| file.ends_with(".tofu"))
        || OPENTOFU.toolchain.pinned(folder).is_some()
        || projects.scripts_mention(folder, &["setup-opentofu", "tofu init", "tofu plan", "tofu validate"])
}
