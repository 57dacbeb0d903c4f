//! Joins pushed images into one for several platforms. This goes straight to the registry, because Docker's classic
//! image store cannot hold or push such an image.

use std::fmt::Display;
use std::time::Duration;

use bollard::auth::DockerCredentials;
use http::HeaderValue;
use oci_client::manifest::{
    IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE,
};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use serde_json::{Value, json};

use super::saved::{Platform, digest_of};
use crate::evidence::{Failure, Reason, Result};
use crate::support::RegistryAddress;

const SIGN_IN_WAIT: Duration = Duration::from_secs(60);

/// A connection to one repository, with the right to push.
pub(super) struct IndexWriter {
    client: Client,
    repository: Reference,
    auth: RegistryAuth,
}

impl IndexWriter {
    pub(super) async fn sign_in(name: &str, login: Option<DockerCredentials>) -> Result<Self> {
        let repository: Reference = name.parse().map_err(failed(name))?;
        let address = RegistryAddress::of(&repository);
        let auth = match login {
            Some(DockerCredentials { username: Some(username), password: Some(password), .. }) => {
                RegistryAuth::Basic(username, password)
            }
            Some(_) => return Err(failed(name)("the runner's sign-in has no password; give one under `registries`")),
            None => RegistryAuth::Anonymous,
        };
        let client = Client::try_from(address.client_config()).map_err(failed(name))?;
        let signing_in = async {
            if address.has_plain_token_service().await.map_err(failed(name))? && auth != RegistryAuth::Anonymous {
                return Err(failed(name)("the registry asks for the password at an address that is not on HTTPS"));
            }
            client.auth(&repository, &auth, RegistryOperation::Push).await.map_err(failed(name))
        };
        tokio::time::timeout(SIGN_IN_WAIT, signing_in).await.map_err(failed(name))??;
        Ok(Self { client, repository, auth })
    }

    /// Lists the images with these digests under `tag`, and returns the digest of the list.
    pub(super) async fn write(&self, tag: &str, images: &[(String, &Platform)]) -> Result<String> {
        let (registry, path) = (self.repository.registry(), self.repository.repository());
        let name = &format!("{registry}/{path}");
        let mut manifests = Vec::new();
        for (digest, platform) in images {
            let image = self.repository.clone_with_digest(digest.clone());
            let types = [IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE];
            let (manifest, _) =
                self.client.pull_manifest_raw(&image, &self.auth, &types).await.map_err(failed(name))?;
            let fields: Value = serde_json::from_slice(&manifest).map_err(failed(name))?;
            let media_type = fields["mediaType"].as_str().unwrap_or(OCI_IMAGE_MEDIA_TYPE);
            manifests
                .push(json!({"mediaType": media_type, "digest": digest, "size": manifest.len(), "platform": platform}));
        }
        let is_in_docker_format = manifests.iter().all(|manifest| manifest["mediaType"] == IMAGE_MANIFEST_MEDIA_TYPE);
        let media_type = if is_in_docker_format { IMAGE_MANIFEST_LIST_MEDIA_TYPE } else { OCI_IMAGE_INDEX_MEDIA_TYPE };
        let index = json!({"schemaVersion": 2, "mediaType": media_type, "manifests": manifests}).to_string();
        let digest = digest_of(&index);
        let tagged = Reference::with_tag(registry.into(), path.into(), tag.into());
        let pushed = self.client.push_manifest_raw(&tagged, index, HeaderValue::from_static(media_type)).await;
        pushed.map_err(failed(name))?;
        Ok(digest)
    }
}

fn failed<Cause: Display>(repository: &str) -> impl FnOnce(Cause) -> Failure {
    move |cause| {
        Reason::ImageUnavailable.because(format!(
            "An image for several platforms cannot be pushed to {repository}: {cause}. This job must itself reach the \
             registry, over HTTPS unless it is on loopback."
        ))
    }
}
