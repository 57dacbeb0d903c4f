//! The server's other repositories, which serve as submodules, and who may read which repository.

use std::path::PathBuf;

use super::State;
use super::access::{Credential, Level, basic_password};
use super::http::{Reply, Request};

/// Another repository on the server. It answers git and Git LFS, and has no API.
pub enum Neighbour {
    Public(PathBuf),
    /// Only this token can read it. A job's token cannot, as on GitHub.
    Private {
        git_dir: PathBuf,
        token: String,
    },
    /// Every request is redirected to the repository at this address.
    Moved(String),
}

impl State {
    /// Returns the folder of the repository `owner/name` if the request may read it, with the credential that it
    /// showed to the stand-in's own repository.
    pub(super) fn open_repository(
        &self,
        name: &str,
        request: &Request,
    ) -> Result<(PathBuf, Option<Credential>), Reply> {
        let password = basic_password(request);
        let credential = password.as_ref().and_then(|token| self.credential(token));
        match self.neighbours.get(name) {
            Some(Neighbour::Public(git_dir)) => Ok((git_dir.clone(), None)),
            Some(Neighbour::Private { git_dir, token }) if password.as_ref() == Some(token) => {
                Ok((git_dir.clone(), None))
            }
            Some(Neighbour::Moved(address)) => {
                let rest = request.path[1 + name.len()..].trim_start_matches(".git");
                let query = if request.query.is_empty() { String::new() } else { format!("?{}", request.query) };
                Err(Reply::bytes(307, "text/plain", "").header("location", format!("{address}{rest}{query}")))
            }
            _ => match credential {
                None => Err(Reply::bytes(401, "text/plain", "Invalid username or token.\n")
                    .header("www-authenticate", "Basic realm=\"GitHub\"")),
                Some(credential)
                    if name == self.full_name && credential.permissions.allows("contents", Level::Read) =>
                {
                    Ok((self.git_dir().to_owned(), Some(credential)))
                }
                Some(_) => Err(Reply::bytes(404, "text/plain", "Repository not found.\n")),
            },
        }
    }
}
