//! GitHub's own record of the pushes to a branch. Unlike a commit's dates and addresses, it cannot be made up.

use jiff::Timestamp;
use serde::Deserialize;

use super::api::GitHub;
use super::call::encoded;
use crate::evidence::{CommitId, Result, User};

/// The latest hundred pushes to one branch, newest first.
pub struct Pushes(Vec<Push>);

#[derive(Deserialize)]
struct Push {
    after: CommitId,
    timestamp: Timestamp,
    activity_type: String,
    actor: Option<User>,
}

/// A branch as it was at some moment.
pub struct PastTip {
    pub commit: CommitId,
    /// Everyone who had pushed to the branch by then.
    pub pushers: Vec<User>,
}

impl Pushes {
    /// Returns everyone who has pushed since the branch was last made, if its pushes are known back to then.
    pub fn pushers(&self) -> Option<Vec<User>> {
        let creation = self.0.iter().position(|push| push.activity_type == "branch_creation")?;
        Some(self.0[..=creation].iter().filter_map(|push| push.actor.clone()).collect())
    }

    /// Returns those who pushed to the branch that a pull request had until it was merged, and whether they are everyone
    /// who brought work to it. They are not if the record ends too soon, or if other pull requests were merged into it.
    pub(super) fn pushers_until(&self, merged_at: Timestamp) -> (Vec<User>, bool) {
        let earlier = Vec::from_iter(self.0.iter().filter(|push| push.timestamp <= merged_at));
        let creation = earlier.iter().position(|push| push.activity_type == "branch_creation");
        let of_branch = &earlier[..creation.map_or(earlier.len(), |position| position + 1)];
        let pushes =
            of_branch.iter().filter(|push| ["branch_creation", "push", "force_push"].contains(&&*push.activity_type));
        let has_merges = of_branch.iter().any(|push| push.activity_type.ends_with("_merge"));
        (pushes.filter_map(|push| push.actor.clone()).collect(), creation.is_some() && !has_merges)
    }

    /// Returns who first made this commit the branch's tip.
    pub(super) fn pusher_of(&self, commit: &CommitId) -> Option<&User> {
        self.0.iter().rfind(|push| push.after == *commit)?.actor.as_ref()
    }

    /// Returns the branch as it was before `moment`, if its pushes are known back to the one that made it.
    pub fn tip_before(&self, moment: Timestamp) -> Option<PastTip> {
        let earlier = Vec::from_iter(self.0.iter().filter(|push| push.timestamp < moment));
        let creation = earlier.iter().position(|push| push.activity_type == "branch_creation")?;
        let pushers = earlier[..=creation].iter().filter_map(|push| push.actor.clone()).collect();
        Some(PastTip { commit: earlier[0].after.clone(), pushers })
    }
}

impl GitHub {
    /// Lists a branch's pushes. A server that keeps no such record lists none.
    pub async fn pushes(&self, branch: &str) -> Result<Pushes> {
        let path = format!("/activity?ref={}&direction=desc&per_page=100", encoded(&format!("refs/heads/{branch}")));
        Ok(Pushes(self.get(&path, "contents: read").await?.found()?.unwrap_or_default()))
    }
}
