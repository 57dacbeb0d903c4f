//! Finds the `user:password@` in an address. The address is read as text, since it may still hold `$(NAME)`.

use std::ops::Range;

/// Returns a URL without its login, for wherever it is shown. Other text, such as `mailto:team@example.com`, stays whole.
pub fn without_login(address: &str) -> String {
    let mut shown = address.to_owned();
    shown.replace_range(login_range(address).filter(|login| login.start > 0).unwrap_or_default(), "");
    shown
}

/// Returns the login of an address, whose scheme may be missing.
pub(super) fn login_of(address: &str) -> Option<&str> {
    Some(&address[login_range(address)?])
}

fn login_range(address: &str) -> Option<Range<usize>> {
    let start = address.find("://").map_or(0, |scheme_end| scheme_end + "://".len());
    let authority = address[start..].split(['/', '?', '#']).next()?;
    let (login, _) = authority.rsplit_once('@')?;
    // Without a scheme, `name@1.2.3` is more likely a package than a login.
    (start > 0 || login.contains(':')).then(|| start..start + login.len() + "@".len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_login_is_taken_out() {
        for (address, shown) in [
            ("https://ci:p@ss@example.com/a", "https://example.com/a"),
            ("https://$(TOKEN)@example.com", "https://example.com"),
            ("mailto:team@example.com", "mailto:team@example.com"),
            ("https://example.com/@team?mail=a@b", "https://example.com/@team?mail=a@b"),
        ] {
            assert_eq!(without_login(address), shown);
        }
    }

    #[test]
    fn without_a_scheme_only_a_password_shows_a_login() {
        assert_eq!(login_of("ci:secret@example.com"), Some("ci:secret@"));
        assert_eq!(login_of("left-pad@1.3.0"), None);
    }
}
