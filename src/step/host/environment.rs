//! The few variables of the job that a host step inherits.

use std::env;
use std::path::Path;

use super::TEMP;
use crate::step::Console;
use crate::step::place::HOME;
use crate::step::variables::Environment;

/// Lists of folders to find programs and libraries in.
pub(super) const SEARCH_PATHS: &[&str] = &["PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH"];

/// Where toolchains are, as `setup-*` actions and version managers export it, and where below the home they are if not.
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

pub(super) fn base(root: &Path, sandboxed: bool) -> Environment {
    let mut env = inherited(SEARCH_PATHS.iter().chain(SETTINGS));
    env.extend(toolchains());
    let (home, temp) = (root.join(HOME).display().to_string(), root.join(TEMP).display().to_string());
    if sandboxed {
        // Java reads neither HOME nor TMPDIR.
        env.insert("JAVA_TOOL_OPTIONS".into(), format!("-Duser.home=\"{home}\" -Djava.io.tmpdir=\"{temp}\""));
    }
    env.extend([("HOME".into(), home), ("TMPDIR".into(), temp), ("CI".into(), "true".into())]);
    env
}

pub(super) fn for_network(console: &Console) -> Environment {
    let env = inherited(CERTIFICATES.iter().chain(PROXIES));
    let urls: Vec<url::Url> = env.values().filter_map(|value| value.parse().ok()).collect();
    urls.iter().filter_map(url::Url::password).for_each(|password| console.mask(password));
    env
}

/// A step has a home of its own, so a toolchain in ours has to be named.
pub(super) fn toolchains() -> impl Iterator<Item = (String, String)> {
    TOOLCHAINS.iter().filter_map(|(name, usual)| {
        let in_home =
            || Some(env::home_dir()?.join((*usual)?)).filter(|path| path.is_dir())?.to_str().map(String::from);
        Some((name.to_string(), env::var(name).ok().or_else(in_home)?))
    })
}

fn inherited<'a>(names: impl Iterator<Item = &'a &'a str>) -> Environment {
    names.filter_map(|name| Some((name.to_string(), env::var(name).ok()?))).collect()
}
