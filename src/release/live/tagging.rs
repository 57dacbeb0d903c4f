//! What a tag adds to a release's goal.

use std::collections::BTreeSet;

use super::goal::Goal;
use crate::config::{Config, needed_builds, template};
use crate::support::sha256_hex;

impl Goal {
    /// Makes this the goal of releasing `tag`, so that a component which is live under any other name is outdated.
    ///
    /// A build that uses the tag is made from it too. So its output is promoted only under that same tag.
    pub(super) fn under_tag(mut self, config: &Config, tag: Option<&str>) -> Self {
        let Some(tag) = tag else { return self };
        for (_, inputs) in self.inputs.iter_mut().filter(|(build, _)| uses_tag(config, build)) {
            *inputs = sha256_hex(format!("{inputs}\0{tag}"));
        }
        self.tag = Some(tag.into());
        self
    }
}

/// Tells whether a build, or one whose output it takes, can see the tag: through `$(SENTINEL_TAG)`, or with `git: true`.
fn uses_tag(config: &Config, build: &String) -> bool {
    let mut waiting = vec![build];
    let mut seen = BTreeSet::new();
    while let Some(name) = waiting.pop() {
        let Some(build) = config.builds.get(name).filter(|_| seen.insert(name)) else { continue };
        if build.needs_git() || build.kind.uses_any(&[template::TAG]) {
            return true;
        }
        waiting.extend(needed_builds(build));
    }
    false
}
