//! Whether a freeze holds a release up, and the `override` input that an overridable one yields to.

use jiff::Timestamp;
use regex::Regex;

use crate::config::{Environment, Freeze};
use crate::evidence::{EnvironmentName, FreezeOverride, Intent, Reason, Result};
use crate::github::Trigger;
use crate::release::restore;
use crate::support::is_unsafe;

const MAX_REASON_CHARACTERS: usize = 500;

/// Refuses an `override` input that gives no reason, or one too long to read.
pub fn check_override_reason(reason: &str) -> Result<()> {
    let is_switch = ["true", "false"].iter().any(|word| reason.eq_ignore_ascii_case(word));
    if is_switch || !reason.chars().any(|letter| letter.is_alphanumeric() && !is_unsafe(letter)) {
        return Err(Reason::UsageInvalid.because(
            "The `override` input takes the reason for passing a freeze, in words. Leave it empty to pass none.",
        ));
    }
    if reason.chars().count() > MAX_REASON_CHARACTERS {
        let message = format!("The `override` input is longer than {MAX_REASON_CHARACTERS} characters. Shorten it.");
        return Err(Reason::UsageInvalid.because(message));
    }
    Ok(())
}

/// Returns the override of the freezes that are in force, unless there are none or one of them is not overridable.
pub fn override_of(target: &Environment, intent: &Intent, reason: &str, now: Timestamp) -> Option<FreezeOverride> {
    let freezes = in_force(target, intent, now);
    let can_pass = !freezes.is_empty() && freezes.iter().all(|freeze| freeze.is_overridable());
    can_pass.then(|| FreezeOverride {
        reason: reason.into(),
        freezes: freezes.into_iter().map(Freeze::to_string).collect(),
    })
}

/// Refuses a release during a freeze, unless that is overridable and the plan told its reviewer that it passes it.
pub fn check_freeze(
    name: &EnvironmentName,
    target: &Environment,
    intent: &Intent,
    passing: Option<&FreezeOverride>,
    now: Timestamp,
) -> Result<()> {
    let freezes = in_force(target, intent, now);
    let frozen =
        |freeze: &Freeze, advice| Err(Reason::Frozen.because(format!("`{name}` is frozen {freeze}. {advice}")));
    if let Some(freeze) = freezes.iter().find(|freeze| !freeze.is_overridable()) {
        return frozen(freeze, "This freeze cannot be overridden, so re-run all jobs once it is over.");
    }
    let is_passed = |freeze: &Freeze| passing.is_some_and(|passing| passing.freezes.contains(&freeze.to_string()));
    match freezes.into_iter().find(|freeze| !is_passed(freeze)) {
        Some(freeze) => frozen(
            freeze,
            "Re-run all jobs once it is over. To release before then, make a new plan with a reason in the `override` \
             input.",
        ),
        None => Ok(()),
    }
}

/// Refuses an override whose reason the run was not given. `input` is the release job's own `override` input.
pub fn check_override_was_asked_for(passing: &FreezeOverride, trigger: &Trigger, input: Option<&str>) -> Result<()> {
    if trigger.was_given(input, |typed| check_override_reason(typed).is_ok() && is_shown_as(typed, &passing.reason)) {
        return Ok(());
    }
    Err(Reason::PlanMismatch.because(
        "The plan overrides a freeze for a reason that this run was not given. Give the `release` step the same \
         `override` input as the `plan` step.",
    ))
}

/// Tells whether a plan could show a typed reason as `shown`. It joins the lines, and masks secrets that this job lacks.
fn is_shown_as(typed: &str, shown: &str) -> bool {
    let legible_parts = Vec::from_iter(shown.split("***").map(regex::escape));
    let one_line = Vec::from_iter(typed.split_whitespace()).join(" ");
    Regex::new(&format!("^{}$", legible_parts.join(".*"))).is_ok_and(|pattern| pattern.is_match(&one_line))
}

fn in_force<'a>(target: &'a Environment, intent: &Intent, now: Timestamp) -> Vec<&'a Freeze> {
    target.freeze.iter().filter(|freeze| restore::heeds_freezes(intent) && freeze.covers(now)).collect()
}
