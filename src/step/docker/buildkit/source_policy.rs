//! Has BuildKit refuse every image that a build may not read.
//!
//! BuildKit asks for a login by host and never says for which image, and it takes an image from the engine without
//! asking at all. Its source policy sees each image by name, however the Dockerfile came by that name.

use bollard_buildkit_proto::moby::buildkit::v1::sourcepolicy::{MatchType, Policy, PolicyAction, Rule, Selector};

pub(super) const SCHEME: &str = "docker-image://";

/// Returns the policy that allows only the images whose full names match one of these regular expressions.
pub(super) fn allowing_only(patterns: &[String]) -> Policy {
    let rule = |action: PolicyAction, identifier: String| Rule {
        action: action.into(),
        selector: Some(Selector { identifier, match_type: MatchType::Regex.into(), constraints: Vec::new() }),
        updates: None,
    };
    // The last rule that matches decides. The first also covers the scheme by which one layer can be read.
    let mut rules = vec![rule(PolicyAction::Deny, "^docker-image".into())];
    rules.extend(patterns.iter().map(|pattern| rule(PolicyAction::Allow, format!("^{SCHEME}{pattern}$"))));
    Policy { version: 1, rules }
}

/// Returns the image that BuildKit's error says the policy refused, if that is what it says.
pub(super) fn refused_image(error: &str) -> Option<&str> {
    let (before, _) = error.rsplit_once("\" denied by policy")?;
    before.rsplit_once("source \"")?.1.strip_prefix(SCHEME)
}
