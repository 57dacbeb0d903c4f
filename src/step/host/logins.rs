//! The files in which a workflow's login actions leave credentials. A deploy step has a home of its own, so on the host
//! it gets copies: it finds the login as a workflow step would, and what it changes does not stay on the runner.

use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use crate::step::archive::walk;
use crate::step::output::Console;
use crate::step::variables::credentials_file;

/// Each tool's variable for its settings, and the files or folders in the home that it reads when that is not set.
const LOGINS: [(&str, &[&str]); 4] = [
    ("KUBECONFIG", &[".kube/config"]),
    ("DOCKER_CONFIG", &[".docker/config.json", ".docker/contexts"]),
    ("HELM_REGISTRY_CONFIG", &[".config/helm/registry/config.json"]),
    (
        "AZURE_CONFIG_DIR",
        &[".azure/azureProfile.json", ".azure/msal_token_cache.json", ".azure/service_principal_entries.json"],
    ),
];

/// Copies the job's logins into a step's home, and masks their passwords. A file that an earlier step wrote is kept.
pub(in crate::step) fn lend_logins(home: &Path, console: &Console) -> io::Result<()> {
    for (name, content) in logins() {
        console.mask_passwords_in(&String::from_utf8_lossy(&content));
        let copy = home.join(name);
        let created = fs::create_dir_all(copy.parent().unwrap_or(home))
            .and_then(|()| File::options().write(true).create_new(true).mode(0o600).open(&copy));
        match created {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => created?.write_all(&content)?,
        }
    }
    Ok(())
}

/// Removes the copies that no step has changed, before the home goes to a container, which gets only what it names.
pub(in crate::step) fn take_back_logins(home: &Path) -> io::Result<()> {
    for (name, content) in logins() {
        let copy = home.join(name);
        if fs::read(&copy).is_ok_and(|found| found == content) {
            fs::remove_file(copy)?;
        }
    }
    Ok(())
}

/// Returns the path from the job's home, and the content, of each login file there.
///
/// A tool whose variable is set in the job is left out. The workflow then means another login, and the one in the home
/// could aim the deploy at the wrong cluster.
fn logins() -> Vec<(PathBuf, Vec<u8>)> {
    let Some(home) = env::var_os("HOME").map(PathBuf::from) else { return Vec::new() };
    let in_use = LOGINS.iter().filter(|(variable, _)| env::var_os(variable).is_none_or(|value| value.is_empty()));
    let mut files = Vec::new();
    for start in in_use.flat_map(|(_, paths)| paths.iter()) {
        // A login that is missing or unreadable is none, as it is for the tool itself.
        let _ = walk(&home.join(start), &mut |path, _| {
            if let (Ok(name), Some(content)) = (path.strip_prefix(&home), path.to_str().and_then(credentials_file)) {
                files.push((name.to_owned(), content));
            }
            Ok(())
        });
    }
    files
}
