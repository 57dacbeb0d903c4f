//! What a deploy is made from.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::evidence::{BuildResult, CommitId, Digest};
use crate::step::Values;

/// One release's commit and built files, which are ready to be deployed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub commit: CommitId,
    pub digest: Digest,
    pub pull_request: Option<u64>,
    pub tag: Option<String>,
    pub components: Vec<String>,
    /// The folder that holds the builds' archives, which have been checked by hash.
    pub handover: PathBuf,
    pub builds: Vec<BuildResult>,
    /// The builds of other components that its shared steps deploy too. Their commits say nothing of this release.
    pub kept_builds: Vec<BuildResult>,
    /// Values that its steps made when it was first released.
    pub values: Values,
    /// Whether it is being put back, by a rollback or a restore, so that its `once` steps do not run.
    pub goes_back: bool,
    /// This is empty for an earlier release that a rollback puts back.
    pub replaced: ReplacedReleases,
}

/// The hashes that a target reports while it still runs the releases that a deploy replaces.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ReplacedReleases {
    /// Their own commits, and those that their files were built from.
    pub commits: BTreeSet<CommitId>,
    pub digests: BTreeSet<Digest>,
}

impl Candidate {
    /// Returns the commits that a target may report for it: its own, and those that its files were built from.
    pub(super) fn commits(&self) -> BTreeSet<&CommitId> {
        let built = self.builds.iter().filter_map(|build| Some(&build.output.as_ref()?.commit));
        built.chain([&self.commit]).collect()
    }

    /// Names the release in a sentence.
    pub(super) fn description(&self) -> String {
        format!("release {} (commit {}; {})", self.digest.short(), self.commit.short(), self.components.join(", "))
    }
}
