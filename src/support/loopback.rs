//! Whether an address stays on this machine, where plain HTTP is safe and a proxy is of no use.

use url::{Host, Url};

/// Tells whether the URL's host is `localhost` or a loopback address.
pub fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    })
}
