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

/// Where one tool keeps its login.
struct Login {
    /// The variable that names its settings, which are a file or a folder.
    variable: &'static str,
    /// Where in the home those are when the variable is not set.
    usual: &'static str,
    /// The entries that make up the login, if the settings are a folder.
    entries: Option<&'static [&'static str]>,
}

const KUBECONFIG: &str = "KUBECONFIG";
const LOGINS: [Login; 4] = [
    Login { variable: KUBECONFIG, usual: ".kube/config", entries: None },
    Login { variable: "DOCKER_CONFIG", usual: ".docker", entries: Some(&["config.json", "contexts"]) },
    Login { variable: "HELM_REGISTRY_CONFIG", usual: ".config/helm/registry/config.json", entries: None },
    Login {
        variable: "AZURE_CONFIG_DIR",
        usual: ".azure",
        entries: Some(&["azureProfile.json", "msal_token_cache.json", "service_principal_entries.json"]),
    },
];

/// Copies the job's logins into a step's home, and masks their passwords. A file that an earlier step wrote is kept.
pub(in crate::step) fn lend_logins(home: &Path, console: &Console) -> io::Result<()> {
    if let Some((_, list)) = kubeconfig_list() {
        for content in list.split(':').filter_map(credentials_file) {
            console.mask_passwords_in(&String::from_utf8_lossy(&content));
        }
    }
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

/// Returns the job's `KUBECONFIG` if it lists several files. No one copy can stand for those, so a step inherits it.
pub(super) fn kubeconfig_list() -> Option<(String, String)> {
    let list = env::var(KUBECONFIG).ok().filter(|value| value.contains(':') && value.starts_with(['/', ':']))?;
    Some((KUBECONFIG.into(), list))
}

/// Returns each of the job's login files: the path in a home at which its tool looks for it, and its content.
fn logins() -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    for login in &LOGINS {
        let Some(settings) = login.settings() else { continue };
        let starts = match login.entries {
            Some(entries) => entries.iter().map(|entry| settings.join(entry)).collect(),
            None => vec![settings.clone()],
        };
        for start in starts {
            // A login that is missing or unreadable is none, as it is for the tool itself.
            let _ = walk(&start, &mut |path, _| {
                let content = path.to_str().and_then(credentials_file);
                if let (Ok(inside), Some(content)) = (path.strip_prefix(&settings), content) {
                    files.push((Path::new(login.usual).components().chain(inside.components()).collect(), content));
                }
                Ok(())
            });
        }
    }
    files
}

impl Login {
    /// Returns the settings that the tool would read in a workflow step. With the variable set, those in the home are
    /// never taken, since they could aim the deploy at the wrong cluster.
    fn settings(&self) -> Option<PathBuf> {
        match env::var_os(self.variable).filter(|value| !value.is_empty()) {
            Some(named) => std::path::absolute(named).ok(),
            None => Some(Path::new(&env::var_os("HOME")?).join(self.usual)),
        }
    }
}
