//! Turns what `.gitmodules` or `.lfsconfig` says into a web address. Nothing else is ever fetched from.

use url::Url;

use crate::support::is_loopback;

const NOT_ON_THE_WEB: &str = "its address is not that of a server; write an HTTPS, SSH or relative one";

/// Returns the address to fetch from, without any user, password or query, or says why there is none.
///
/// A relative address starts at the repository `parent`. One for SSH or git's own protocol becomes the same host's
/// HTTPS address, as actions/checkout has it for GitHub. `github` is any address on the job's own server.
pub(super) fn resolve(written: &str, parent: Option<&Url>, github: Option<&Url>) -> Result<Url, &'static str> {
    let written = written.trim();
    let url = if written.starts_with("./") || written.starts_with("../") {
        let parent = parent.ok_or("its address is relative, and this clone has no `origin` on a server")?;
        Url::parse(&format!("{parent}/{written}")).ok()
    } else if written.contains("://") {
        Url::parse(written).ok().and_then(|url| match url.scheme() {
            "https" | "http" => Some(url),
            "ssh" | "git+ssh" | "ssh+git" | "git" => on_the_web(url.host_str()?, url.path(), github),
            _ => None,
        })
    } else {
        // Git reads `user@host:path` as SSH, `a/b:c` as a folder, and `name::address` as a program to run.
        let scp_style = written.split_once(':').filter(|(host, path)| !host.contains('/') && !path.starts_with(':'));
        scp_style.and_then(|(host, path)| on_the_web(host.rsplit('@').next()?, path, github))
    };
    let mut url = url.ok_or(NOT_ON_THE_WEB)?;
    if !is_safe_transport(&url, github) {
        url.set_scheme("https").map_err(|()| NOT_ON_THE_WEB)?;
    }
    let bare = format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'));
    Url::parse(&bare).map_err(|_| NOT_ON_THE_WEB)
}

/// Tells whether the address uses HTTPS, or plain HTTP to this machine or to a GitHub server that has nothing better.
pub(super) fn is_safe_transport(url: &Url, github: Option<&Url>) -> bool {
    let is_github = github.is_some_and(|github| github.origin() == url.origin());
    url.scheme() == "https" || url.scheme() == "http" && (is_github || is_loopback(url))
}

fn on_the_web(host: &str, path: &str, github: Option<&Url>) -> Option<Url> {
    // This is GitHub's host for SSH over port 443.
    let host = if host == "ssh.github.com" { "github.com" } else { host };
    let origin = match github.filter(|github| github.host_str().is_some_and(|own| own.eq_ignore_ascii_case(host))) {
        Some(github) => github.origin().ascii_serialization(),
        None if host.is_empty() || host.starts_with('-') => return None,
        None => format!("https://{host}"),
    };
    Url::parse(&format!("{origin}/{}", path.trim_start_matches('/'))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(written: &str) -> Option<String> {
        let own = Url::parse("https://hub.example:8443/acme/shop.git").unwrap();
        resolve(written, Some(&own), Some(&own)).ok().map(String::from)
    }

    #[test]
    fn each_spelling_of_a_server_becomes_its_web_address() {
        for (written, address) in [
            ("../theme.git", "https://hub.example:8443/acme/theme.git"),
            ("../../other/theme/", "https://hub.example:8443/other/theme"),
            ("./inner", "https://hub.example:8443/acme/shop.git/inner"),
            ("../../../../else.example/theme", "https://hub.example:8443/else.example/theme"),
            ("git@hub.example:acme/theme.git", "https://hub.example:8443/acme/theme.git"),
            ("org-7@HUB.example:/acme/theme", "https://hub.example:8443/acme/theme"),
            ("ssh://git@hub.example:22/acme/theme", "https://hub.example:8443/acme/theme"),
            ("git@else.example:theme", "https://else.example/theme"),
            ("git://else.example/theme", "https://else.example/theme"),
            ("http://else.example/theme", "https://else.example/theme"),
            ("https://hub.example:8443@else.example/theme?a#b", "https://else.example/theme"),
        ] {
            assert_eq!(resolved(written).as_deref(), Some(address), "{written}");
        }
    }

    #[test]
    fn files_and_programs_are_no_address() {
        for written in ["/srv/theme", "theme", "a/b:c", "file:///srv/theme", "ext::true", "-option:x", "s3://a/b", ""] {
            assert_eq!(resolved(written), None, "{written}");
        }
    }
}
