//! The `push` step, which publishes the image that a `dockerfile` build made before the approval.

use std::path::PathBuf;
use std::time::Instant;

use async_trait::async_trait;

use super::target::{DeployTarget, StepEnd};
use crate::config::template;
use crate::evidence::{Reason, Result};
use crate::stages::deploy::limit::Limit;
use crate::stages::deploy::rollout::Rollout;

/// A deploy step that pushes an image to a registry.
pub(super) struct PushStep<'a> {
    pub(super) name: &'a str,
    pub(super) repository: &'a str,
    /// The name of the build that made the image.
    pub(super) build: &'a str,
    pub(super) timeout_seconds: u64,
}

/// An image as a build saved it.
struct SavedImage {
    archive: PathBuf,
    id: String,
}

#[async_trait]
impl DeployTarget for PushStep<'_> {
    fn words(&self) -> Vec<String> {
        vec!["push".into(), self.build.into(), self.repository.into()]
    }

    fn most_seconds(&self) -> u64 {
        self.timeout_seconds
    }

    async fn prepare(&self, rollout: &Rollout) -> Result<()> {
        let image = self.saved_image(rollout)?;
        // The tag may hold a value that an earlier step has yet to capture. Only the registry's name matters here.
        let repository = rollout.expand(self.repository).unwrap_or_else(|_| self.repository.into());
        rollout.runner.check_push(&image.archive, &image.id, &repository).await
    }

    async fn run(&self, rollout: &mut Rollout, limit: &Limit) -> StepEnd {
        let record = rollout.unstarted_record(self.name, self.words());
        let began = Instant::now();
        let limit = limit.within(self.timeout_seconds);
        let result = self.push(rollout, &limit).await;
        StepEnd::of_built_in(record, began, result, rollout, &limit)
    }
}

impl PushStep<'_> {
    async fn push(&self, rollout: &mut Rollout, limit: &Limit) -> Result<String, String> {
        let repository = rollout.expand(self.repository)?;
        let image = self.saved_image(rollout).map_err(|failure| failure.message)?;
        let pushed = rollout.runner.push_image(&image.archive, &image.id, &repository, limit.deadline).await;
        let digest = pushed.map_err(|failure| failure.message)?;
        let reference = format!("{}@{digest}", without_tag(&repository));
        rollout.pushed.push(reference.clone());
        rollout.values.insert(template::IMAGE_DIGEST.into(), digest);
        rollout.values.insert(template::IMAGE.into(), reference.clone());
        rollout.values.insert(template::image_of(self.build), reference.clone());
        Ok(format!("pushed {reference}"))
    }

    fn saved_image(&self, rollout: &Rollout) -> Result<SavedImage> {
        let candidate = &rollout.candidate;
        let build = candidate.builds.iter().chain(&candidate.kept_builds).find(|build| build.step.name == self.build);
        let image = build.and_then(|build| {
            let output = build.output.as_ref()?;
            Some(SavedImage { archive: candidate.handover.join(&output.archive.file), id: output.image_id.clone()? })
        });
        image.ok_or_else(|| {
            Reason::ConfigInvalid.because(format!("This release has no image from the build `{}` to push.", self.build))
        })
    }
}

/// Removes a repository's tag. A colon that comes before a slash belongs to the registry's port.
fn without_tag(repository: &str) -> &str {
    match repository.rsplit_once(':') {
        Some((name, tag)) if !tag.contains('/') => name,
        _ => repository,
    }
}
