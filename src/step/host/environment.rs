//! The few variables of the job that a host step inherits.

use std::env;
use std::path::Path;

use super::logins::kubeconfig_list;
use crate::step::folders::{HOME, TEMP};
use crate::step::output::Console;
use crate::step::supervisor::Sandbox;
use crate::step::variables::Variables;

/// Lists of folders to find programs and libraries in.
pub(super) const SEARCH_PATHS: &[&str] = &["PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH"];

/// The variables in which `setup-*` actions and version managers say where a toolchain is, each with the folder in the
/// home that is used when it is not set.
pub(super) const TOOLCHAINS: &[(&str, Option<&str>)] = &[
    ("RUSTUP_HOME", Some(".rustup")),
    ("PYENV_ROOT", Some(".pyenv")),
    ("RBENV_ROOT", Some(".rbenv")),
    ("ASDF_DATA_DIR", Some(".asdf")),
    ("VOLTA_HOME", Some(".volta")),
    ("NVM_DIR", None),
    ("GOROOT", None),
    ("JAVA_HOME", None),
    ("GRAALVM_HOME", None),
    ("DOTNET_ROOT", None),
    ("ANDROID_HOME", None),
    ("CONDA_PREFIX", None),
    ("VIRTUAL_ENV", None),
    ("pythonLocation", None),
    ("Python_ROOT_DIR", None),
    ("Python3_ROOT_DIR", None),
    ("UV_PYTHON_INSTALL_DIR", None),
];

const SETTINGS: &[&str] = &[
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "USER",
    "LOGNAME",
    "RUSTUP_TOOLCHAIN",
    "PYENV_VERSION",
    "GOTOOLCHAIN",
];

/// The variables that name certificate authorities.
pub(super) const CERTIFICATES: &[&str] = &[
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "CARGO_HTTP_CAINFO",
    "PIP_CERT",
    "AWS_CA_BUNDLE",
];

const PROXIES: &[&str] =
    &["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"];

/// Returns the variables that every command of a step gets, where `root` holds the step's folders.
pub(in crate::step) fn base_variables(root: &Path, sandbox: Option<&Sandbox>) -> Variables {
    let mut env = inherited(SEARCH_PATHS.iter().chain(SETTINGS));
    env.extend(toolchains());
    let home = root.join(HOME).display().to_string();
    let mut temp = root.join(TEMP).display().to_string();
    match sandbox {
        Some(sandbox) if sandbox.in_namespaces => temp = "/tmp".into(),
        Some(_) => {
            // Java reads neither HOME nor TMPDIR, and Landlock closes the folders that it would use.
            env.insert("JAVA_TOOL_OPTIONS".into(), format!("-Duser.home=\"{home}\" -Djava.io.tmpdir=\"{temp}\""));
        }
        None => env.extend(kubeconfig_list()),
    }
    env.extend([("HOME".into(), home), ("TMPDIR".into(), temp), ("CI".into(), "true".into())]);
    env
}

/// Describes this machine as a host step finds it: its system, GitHub's name for its image, and its toolchains.
pub(in crate::step) fn description() -> Variables {
    let mut facts = inherited(SEARCH_PATHS.iter().chain(SETTINGS).chain(&["ImageOS", "ImageVersion"]));
    facts.extend(toolchains());
    facts.extend(std::fs::read_to_string("/etc/os-release").map(|system| ("system".into(), system)));
    facts
}

/// Returns the variables that a command with the network gets too, and masks any password in a proxy's address.
///
/// A step in a sandbox runs code that nobody has approved, so it gets a proxy's address without the login.
pub(in crate::step) fn network_variables(console: &Console, sandbox: Option<&Sandbox>) -> Variables {
    let mut proxies = inherited(PROXIES.iter());
    for address in proxies.values_mut() {
        let Some((login, address_without_login)) = split_login(address) else { continue };
        if let Some((_, password)) = login.split_once(':') {
            console.mask(password);
        }
        if sandbox.is_some() {
            *address = address_without_login;
        }
    }
    inherited(CERTIFICATES.iter()).into_iter().chain(proxies).collect()
}

/// Returns the names of the proxy variables whose login a step in a sandbox does not get, unless it names them.
pub(in crate::step) fn proxies_with_login() -> Vec<String> {
    let proxies = inherited(PROXIES.iter()).into_iter();
    proxies.filter(|(_, address)| split_login(address).is_some()).map(|(name, _)| name).collect()
}

/// Splits `[SCHEME://]LOGIN@HOST` into the login and the rest. It is not parsed as a URL, since tools also accept a
/// proxy's address with no scheme, or with characters in its password that a URL must escape.
fn split_login(address: &str) -> Option<(&str, String)> {
    let (before, host) = address.rsplit_once('@')?;
    match before.split_once("://") {
        Some((scheme, login)) => Some((login, format!("{scheme}://{host}"))),
        None => Some((before, host.to_owned())),
    }
}

/// Returns each toolchain's variable and folder. A step has a home of its own, so it finds a toolchain in the job's
/// home only if a variable names it.
pub(super) fn toolchains() -> impl Iterator<Item = (String, String)> {
    TOOLCHAINS.iter().filter_map(|(name, usual)| {
        let in_home =
            || Some(env::home_dir()?.join((*usual)?)).filter(|path| path.is_dir())?.to_str().map(String::from);
        Some((name.to_string(), env::var(name).ok().or_else(in_home)?))
    })
}

fn inherited<'a>(names: impl Iterator<Item = &'a &'a str>) -> Variables {
    names.filter_map(|name| Some((name.to_string(), env::var(name).ok()?))).collect()
}
