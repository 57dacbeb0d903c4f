//! Pulls an image again for `redeploy`, since its tag may now stand for a patched one.
//!
//! An image that was built on the engine must stay, because a stranger may have published another under the same name.
//! The classic image store tells which those are. The containerd store does not, so there the registry is asked.

use bollard::auth::DockerCredentials;

use super::images::{ImageReference, is_official_image};
use super::registry_errors::{asks_for_login, hides_repository, names_unknown_image};
use super::{Engine, refused};
use crate::evidence::{Reason, Result};

impl Engine {
    /// Pulls an image again if the engine has it from its registry. It fails if it cannot tell where the copy is from.
    pub(super) async fn renew(&self, name: &str) -> Result<()> {
        let reference = ImageReference::parse(name);
        let Some(copy) = self.inspect(name).await?.filter(|_| reference.digest.is_none()) else { return Ok(()) };
        let Some(pin) = reference.pin_of(&copy) else { return Ok(()) };
        let (credentials, hint) = self.logins().await.for_pull(reference.host()).await;

        // The containerd store gives every image its own id as a digest, so that digest proves no pull.
        let is_own_id = copy.id.as_ref().is_some_and(|id| pin.ends_with(id));
        if is_own_id && !self.is_published(pin, name, credentials.as_ref()).await? {
            if self.is_published(name, name, credentials.as_ref()).await? {
                return Err(Reason::ImageUnavailable.because(format!(
                    "`redeploy` must pull {name} again, but its registry does not know the engine's copy. That copy is \
                     either out of date or was built here. Run `docker image rm {name}` on the runner to use the \
                     registry's image, or give your own image another name."
                )));
            }
            self.console.say(&format!("{name} is in no registry, so `redeploy` keeps the engine's copy."));
            return Ok(());
        }
        self.pull(name, credentials, &format!("`redeploy` pulls it again; {hint}")).await.map(drop)
    }

    /// Asks the registry whether it has `wanted`, which is the image `name` or a digest of it.
    async fn is_published(&self, wanted: &str, name: &str, credentials: Option<&DockerCredentials>) -> Result<bool> {
        let mut answer = self.docker.inspect_registry_image(wanted, credentials.cloned()).await;
        // Anyone may read an official image. Asking again without the login shows whether that was what was refused.
        let is_refused = answer.as_ref().is_err_and(|error| asks_for_login(&error.to_string()));
        if is_refused && credentials.is_some() && is_official_image(name) {
            answer = self.docker.inspect_registry_image(wanted, None).await;
        }
        match answer {
            Ok(_) => Ok(true),
            Err(error) if proves_absence(name, &error.to_string()) => Ok(false),
            Err(error) => {
                let own_image = if is_official_image(name) { "its digest" } else { "its digest or a name with no `/`" };
                let problem = format!(
                    "`redeploy` must pull {name} again, and its registry does not say whether it has that image. Check \
                     the network and the login, and re-run all jobs. For an image that is built on the runner, use \
                     {own_image}"
                );
                Err(refused(Reason::ImageUnavailable, problem)(error))
            }
        }
    }
}

/// Tells whether a registry's error shows that it has no such image.
///
/// Docker Hub gives one answer for a private repository and for one that does not exist. So that answer counts only for
/// an official image, since none of those is private.
fn proves_absence(name: &str, error: &str) -> bool {
    if asks_for_login(error) { is_official_image(name) && hides_repository(error) } else { names_unknown_image(error) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_demand_for_a_login_proves_absence_only_where_no_image_is_private() {
        let denied =
            "errors:\ndenied: requested access to the resource is denied\nunauthorized: authentication required";
        for (name, error, is_absent) in [
            ("ci-tools:local", denied, true),
            ("team/ci-tools", denied, false),
            ("team/ci-tools", "unauthorized: incorrect username or password", false),
            ("team/ci-tools", "manifest unknown: manifest unknown", true),
            ("registry.example/ci-tools", "no basic auth credentials", false),
            ("python:3.12", "403 Forbidden", false),
            ("ci-tools:local", "toomanyrequests: You have reached your pull rate limit", false),
        ] {
            assert_eq!(proves_absence(name, error), is_absent, "{name}: {error}");
        }
    }
}
