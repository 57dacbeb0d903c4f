//! One build: a command whose outputs are packed, another job's artifact, or a Dockerfile whose image is saved.

use std::collections::BTreeMap;

use super::artifact::ArtifactBuild;
use super::output_links::DeployedFiles;
use super::vouched_cache::CacheKind;
use super::{Checks, outputs};
use crate::config::{Build, BuildKind, Need, names_in, template};
use crate::evidence::{BuildOutput, BuildResult, FileRef, OrFail, Reason, Result, StepRecord, StepStatus};
use crate::step::{Collect, Files, ImageBuild, ImageResult, Isolated, Values};
use crate::support::{blocking, hash_file};

impl Checks {
    /// Takes out the workflow's values that a build does not name. It keeps the shared ones, unless it is promoted.
    fn withhold_values(&self, build: &Build, values: &mut Values) {
        let is_promoted = self.input.promotes_builds && !build.per_environment;
        let named = names_in(build);
        values.retain(|name, _| {
            let declared = self.input.config.values.get(name);
            declared.is_none_or(|declared| named.contains(name) || declared.is_shared && !is_promoted)
        });
    }

    pub(super) async fn run_build(&self, id: &Need, build: &Build) -> Result<(StepRecord, Option<BuildOutput>)> {
        if let Some(record) = self.refuse_images(id).await? {
            return Ok((record, None));
        }
        let files =
            &if build.is_artifact() { Files { layers: Vec::new() } } else { self.files(id, &build.needs).await? };
        let _slot = self.slot().await?;
        let (runner, logs) = (&self.input.runner, &self.logs);
        let mut values = self.input.values.clone();
        if self.input.promotes_builds && !build.per_environment {
            values.retain(|name, _| !template::OF_ENVIRONMENT.contains(&name.as_str()));
            // Its output may be promoted under another tag, unless its definition shows that it depends on this one.
            if !build.kind.uses_any(&[template::TAG]) {
                values.remove(template::TAG);
            }
        }
        let withheld = Vec::from_iter(self.input.values.keys().filter(|name| !values.contains_key(*name)).cloned());
        if !withheld.is_empty() {
            runner.console().say(&format!(
                "{}: runs without {}, because its output goes on to other environments. If it needs them, give it \
                 `per_environment: true`.",
                id.name(),
                withheld.join(", ")
            ));
        }
        self.withhold_values(build, &mut values);
        let values = &values;
        let file = archive_name(id);
        let archive = self.input.handover.join(&file);
        let build_cache = self.open_cache(id, CacheKind::of_build(build)).await;
        let cache_source = &build_cache.source;
        let (record, made) = match &build.kind {
            BuildKind::Run { step, outputs, cache } => {
                let (services, collect) = (&BTreeMap::new(), Collect::Outputs(outputs));
                let job = Isolated {
                    id,
                    step,
                    values,
                    files,
                    logs,
                    cache,
                    cache_source,
                    services,
                    skip_exit_codes: &[],
                    collect,
                };
                let (outputs, archive) = (outputs.clone(), archive.clone());
                let deployed = DeployedFiles::new(&self.input.config, &files.layers);
                let (record, listed) =
                    runner.run_isolated(job, move |tar| outputs::repack(tar, &outputs, &deployed, &archive)).await?;
                (record, listed.map(|listed| (listed, None)))
            }
            BuildKind::Artifact { name, outputs, executable } => {
                let job = ArtifactBuild { id, name, outputs, executable, values, archive: &archive };
                let (record, listed) = self.take_artifact(job).await?;
                (record, listed.map(|listed| (listed, None)))
            }
            BuildKind::Image {
                dockerfile,
                context,
                args,
                target,
                platforms,
                setup_secrets,
                layer_cache,
                timeout_seconds,
                git: _,
            } => {
                let job = ImageBuild {
                    id,
                    dockerfile,
                    context,
                    args,
                    target: target.as_deref(),
                    platforms,
                    setup_secrets,
                    layer_cache: *layer_cache,
                    public_output: build.public_output,
                    cache_source,
                    access: self.input.image_access.as_deref(),
                    renews_layers: self.input.is_redeploy,
                    timeout_seconds: *timeout_seconds,
                    values,
                    files,
                    logs,
                    archive: &archive,
                };
                let ImageResult { mut record, id: image_id, refusal } = runner.build_image(job).await?;
                if let Some(refusal) = refusal {
                    self.excuse(id, &refusal, &mut record);
                }
                (record, image_id.map(|image_id| (Vec::new(), Some(image_id))))
            }
        };
        let made = if record.status == StepStatus::Passed { made } else { None };
        let Some((files, image_id)) = made else {
            let _ = std::fs::remove_file(&archive);
            return Ok((record, None));
        };
        let hashed = blocking(move || hash_file(&archive)).await;
        let (sha256, bytes) = hashed.or_fail(Reason::IoFailed, format!("cannot read {file}"))?;
        let workflows = self.workflows_behind(&record).await?;
        let archive = FileRef { file, sha256, bytes };
        let caches = build_cache.saved().await;
        let vars = self.hash_vars(build);
        let commit = self.input.commit.clone();
        Ok((record, Some(BuildOutput { archive, commit, files, image_id, caches, workflows, vars })))
    }
}

/// Returns the name of a build's archive in the handover.
pub(super) fn archive_name(id: &Need) -> String {
    format!("build-{}.tar", id.name())
}

/// Describes an earlier release's build as a part of this one.
pub(super) fn reused(earlier: &BuildResult) -> BuildResult {
    BuildResult { selected: true, why: "it is taken from an earlier release".into(), ..earlier.clone() }
}
