//! Tells a reviewer how the rules have changed since an environment's live release.
//!
//! A change of only the configuration is merged without an approval, so the next release is where a reviewer sees it.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::Value;
use similar::TextDiff;

use super::archive::Archive;
use crate::config::read_yaml;
use crate::evidence::{Finding, LiveRules, Plan, Reason, Receipt, Result, Verdict, without_credentials};
use crate::ledger::View;
use crate::release::concerns;
use crate::release::restore::RestorePoint;
use crate::release::settings::Settings;
use crate::repo::Repo;
use crate::step::Console;
use crate::support::blocking;

const RULE: &str = "rules_changed";
const MAX_KEYS_NAMED: usize = 10;
const MAX_DIFFERENCE_LINES: usize = 400;
const MAX_LINE_CHARACTERS: usize = 300;
/// After this long the comparison settles for a difference that is correct, but not the shortest.
const COMPARISON_TIME: Duration = Duration::from_secs(1);

/// Compares today's rules with those of the live release. Returns None if nothing is live, and a finding if they differ.
pub async fn compare_rules(
    archive: &Archive,
    view: &View,
    today: &Settings,
    repo: &Repo,
    console: &Console,
) -> Result<Option<(LiveRules, Option<Finding>)>> {
    let Some(live) = view.state.latest_release() else { return Ok(None) };
    let receipt = archive.receipt(view, &live.digest).await?;
    let mut rules = LiveRules { release: live.digest.clone(), difference: None };
    if was_under(&receipt, &today.stamp.sha256) {
        return Ok(Some((rules, None)));
    }
    let (today, repo, console) = (today.clone(), repo.clone(), console.clone());
    blocking(move || {
        // Whole files are masked before they are compared, since a difference could cut a secret in two.
        let mask = |text: &str| console.masked(&without_credentials(text.into()));
        let earlier = rules_of(&receipt, &repo);
        rules.difference = earlier.as_ref().map(|earlier| difference(earlier, &today, mask));
        let what = match &earlier {
            Some(earlier) => mask(&summary(earlier, &today)),
            None => "That release's copy can no longer be read, so the difference cannot be shown.".into(),
        };
        let message =
            format!("The release rules have changed since the live release {}. {what}", rules.release.short());
        let remedy = "Check that the edit is intended. This is the first release here under the new rules.";
        let finding = Finding { path: Some(today.stamp.path), ..Finding::new(RULE, Verdict::Review, message, remedy) };
        Ok(Some((rules, Some(finding))))
    })
    .await
}

/// Refuses a plan that does not say that its rules differ from those of the release that was live when it was made.
///
/// Neither another release during the wait, nor an edit that does not concern the plan, voids it.
pub async fn check_rules_were_shown(
    plan: &Plan,
    today: &Settings,
    archive: &Archive,
    view: &View,
    repo: &Repo,
) -> Result<()> {
    let Some(live) = view.state.latest_release() else { return Ok(()) };
    if plan.findings.iter().any(|finding| finding.rule == RULE) {
        return Ok(());
    }
    let receipt = match plan.live_rules.as_ref().filter(|rules| rules.release != live.digest) {
        None => Some(archive.receipt(view, &live.digest).await?),
        Some(rules) => {
            match RestorePoint::find(archive.ledger(), view, &plan.subject.environment, &rules.release).await {
                Err(failure) if failure.reason == Reason::RestoreInvalid => None,
                found => Some(found?.receipt),
            }
        }
    };
    if let Some(receipt) = receipt {
        if was_under(&receipt, &today.stamp.sha256) {
            return Ok(());
        }
        // The plan's own stamp is only a claim, so what concerns the plan is compared in the two copies themselves.
        let repo = repo.clone();
        let earlier = blocking(move || Result::<_>::Ok(rules_of(&receipt, &repo))).await?;
        let stamp = |rules: &Settings| concerns::stamp_for(rules, &plan.subject.environment, &plan.component_names());
        if earlier
            .is_some_and(|it| it.stamp.sha256 == plan.config.sha256 && stamp(&it).concerning == stamp(today).concerning)
        {
            return Ok(());
        }
    }
    Err(Reason::PlanMismatch.because(
        "The plan's rules are not those of the live release, and its reviewer was not told of this. Re-run all jobs to \
         make a new plan and get a new review.",
    ))
}

fn was_under(receipt: &Receipt, rules_sha256: &str) -> bool {
    receipt.plan.as_ref().is_some_and(|plan| plan.config.sha256 == rules_sha256)
}

/// Finds the rules of an earlier release, and checks them by their hash. The commit that held them may be gone.
///
/// A receipt of format 1 does not name that commit, but the released commit or its base mostly has the same copy.
fn rules_of(receipt: &Receipt, repo: &Repo) -> Option<Settings> {
    let plan = receipt.plan.as_ref()?;
    let mut commits = plan.rules_commit.iter().chain([&receipt.subject.commit]).chain(&plan.merge_base);
    commits.find_map(|commit| {
        repo.fetch(&[commit]).ok()?;
        let found = Settings::at(repo, commit, &plan.config.path).ok()??;
        (found.stamp.sha256 == plan.config.sha256).then_some(found)
    })
}

/// Names the keys that differ, down to one gate or one key of an environment, and the policy files that do.
fn summary(earlier: &Settings, today: &Settings) -> String {
    let value = |settings: &Settings| read_yaml::<Value>(settings.text.as_bytes()).unwrap_or_default();
    let mut changed = Vec::new();
    add_changed_keys(&mut changed, &[], &value(earlier), &value(today));
    let edited_policies = today.policies.iter().filter(|(path, text)| earlier.policies.get(*path) != Some(text));
    changed.extend(edited_policies.map(|(path, _)| path.clone()));
    if changed.is_empty() {
        return "The difference is in comments, layout or order.".into();
    }
    let named = Vec::from_iter(changed.iter().take(MAX_KEYS_NAMED).map(|key| format!("`{key}`"))).join(", ");
    let more = if changed.len() > MAX_KEYS_NAMED { " and more" } else { "" };
    format!("The difference is in {named}{more}.")
}

fn add_changed_keys(changed: &mut Vec<String>, path: &[&str], earlier: &Value, today: &Value) {
    let depth = if path.first() == Some(&"environments") { 3 } else { 2 };
    match (earlier, today) {
        _ if earlier == today => {}
        (Value::Object(before), Value::Object(after)) if path.len() < depth => {
            for key in BTreeSet::from_iter(before.keys().chain(after.keys())) {
                add_changed_keys(changed, &[path, &[key.as_str()]].concat(), &earlier[key], &today[key]);
            }
        }
        _ => changed.push(path.join(".")),
    }
}

/// Returns a unified difference of the configuration and of each policy file. Line endings do not count.
fn difference(earlier: &Settings, today: &Settings, mask: impl Fn(&str) -> String) -> String {
    let mut files = vec![(&today.stamp.path, &*earlier.text, &*today.text)];
    for path in BTreeSet::from_iter(earlier.policies.keys().chain(today.policies.keys())) {
        let [before, after] = [earlier, today].map(|rules| rules.policies.get(path).map_or("", String::as_str));
        files.push((path, before, after));
    }
    let mut whole = String::new();
    for (path, before, after) in files {
        let [before, after] = [before, after].map(|text| mask(&text.replace("\r\n", "\n")));
        let compared = TextDiff::configure().timeout(COMPARISON_TIME).diff_lines(&before, &after);
        whole += &compared.unified_diff().missing_newline_hint(false).header(path, path).to_string();
    }
    shortened(&whole)
}

fn shortened(difference: &str) -> String {
    let mut lines = difference.lines();
    let mut kept = String::new();
    for line in lines.by_ref().take(MAX_DIFFERENCE_LINES) {
        kept.extend(line.chars().take(MAX_LINE_CHARACTERS));
        kept += if line.chars().count() > MAX_LINE_CHARACTERS { "…\n" } else { "\n" };
    }
    match lines.count() {
        0 => kept,
        left => format!("{kept}…and {left} more lines. The file's history has them.\n"),
    }
}
