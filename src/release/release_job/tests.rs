//! Each thing that a forged plan could change, held against what the release job derives.

use std::collections::BTreeMap;

use tar::EntryType;

use super::derivation::{check_components, check_derived, check_outputs};
use crate::evidence::{Finding, Intent, Plan, Reason, StepStatus, Verdict};
use crate::release::Handover;
use crate::release::approval::tests::{changed, config, plan, reason};
use crate::release::assessment::Assessment;

const MISMATCH: Option<Reason> = Some(Reason::PlanMismatch);

fn contents(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|(name, content)| (name.to_string(), content.to_string())).collect()
}

fn derived(change_plan: impl FnOnce(&mut Plan), change_assessment: impl FnOnce(&mut Assessment)) -> Option<Reason> {
    let Plan { scope, tree, .. } = plan();
    let assessment =
        Assessment { scope, tree, sources: contents(&[("web", "w1"), ("api", "a1")]), findings: Vec::new() };
    let config = config();
    reason(check_derived(
        &changed(plan(), change_plan),
        &config,
        &config.environments["sandbox"],
        &changed(assessment, change_assessment),
    ))
}

fn forged(change: impl FnOnce(&mut Plan)) -> Option<Reason> {
    derived(change, |_| {})
}

fn restore() -> Intent {
    Intent::Restore { digest: "".into(), receipt: String::new() }
}

#[test]
fn scope_components_and_steps_must_be_the_derived_ones() {
    assert_eq!(forged(|_| {}), None);
    assert_eq!(forged(|plan| plan.scope.merge_base = None), MISMATCH);
    assert_eq!(forged(|plan| plan.tree.clear()), MISMATCH);
    assert_eq!(forged(|plan| plan.components[0].content = "w0".into()), MISMATCH);
    assert_eq!(
        derived(
            |plan| plan.scope.components.push("api".into()),
            |assessment| assessment.scope.components.push("api".into())
        ),
        MISMATCH
    );
    let emptied = |plan: &mut Plan| (plan.components, plan.scope.components) = Default::default();
    assert_eq!(derived(emptied, |assessment| assessment.scope.components.clear()), MISMATCH);
    assert_eq!(forged(|plan| plan.target.deploy.push(plan.target.deploy[0].clone())), MISMATCH);
    assert_eq!(forged(|plan| plan.target.approval.allow_self = true), MISMATCH);
    assert_eq!(forged(|plan| plan.images.clear()), MISMATCH);
}

#[test]
fn no_finding_can_be_hidden_or_played_down() {
    let with = |found: Verdict, is_listed: bool, verdict: Verdict| {
        let finding = Finding::new("rule", found, "", "");
        let listed = Vec::from_iter(is_listed.then(|| finding.clone()));
        derived(
            |plan| (plan.findings, plan.verdict) = (listed, verdict),
            |assessment| assessment.findings.push(finding),
        )
    };
    assert_eq!(with(Verdict::Review, true, Verdict::Review), None);
    assert_eq!(with(Verdict::Review, false, Verdict::Review), MISMATCH);
    assert_eq!(with(Verdict::Review, true, Verdict::Allow), MISMATCH);
    assert_eq!(with(Verdict::Block, true, Verdict::Review), MISMATCH);
    assert_eq!(with(Verdict::Block, true, Verdict::Block), MISMATCH);
}

#[test]
fn each_needed_gate_and_build_must_be_there_and_no_other_build() {
    assert_eq!(forged(|plan| plan.gates[0].step.status = StepStatus::Skipped), None);
    assert_eq!(forged(|plan| plan.gates[0].step.status = StepStatus::NotRun), MISMATCH);
    assert_eq!(forged(|plan| plan.gates[0].step.name = "other".into()), MISMATCH);
    assert_eq!(forged(|plan| (plan.intent, plan.gates) = (restore(), Vec::new())), None);
    assert_eq!(forged(|plan| plan.builds[0].output = None), MISMATCH);
    assert_eq!(
        forged(|plan| plan.builds.push(changed(plan.builds[0].clone(), |build| build.step.name = "image".into()))),
        MISMATCH
    );
    let of_other_commit = |plan: &mut Plan| plan.builds[0].output.as_mut().unwrap().commit = "".into();
    assert_eq!(forged(of_other_commit), MISMATCH);
    assert_eq!(forged(|plan| changed(plan, |plan| of_other_commit(plan)).intent = restore()), None);
}

fn unpacked(entries: &[(&str, EntryType)], change: impl FnOnce(&mut Plan)) -> Option<Reason> {
    let folder = tempfile::tempdir().unwrap();
    let mut archive = tar::Builder::new(Vec::new());
    for (path, kind) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_entry_type(*kind);
        header.set_size(0);
        header.set_cksum();
        archive.append(&header, std::io::empty()).unwrap();
    }
    std::fs::write(folder.path().join("build-site.tar"), archive.into_inner().unwrap()).unwrap();
    reason(check_outputs(&changed(plan(), change), &config(), &Handover::at(folder.path().into())))
}

#[test]
fn built_files_lie_inside_their_build_s_outputs() {
    let good = [("out/", EntryType::Directory), ("out/dist/index.html", EntryType::Regular)];
    assert_eq!(unpacked(&good, |_| {}), None);
    let strays = [("deploy", EntryType::Regular), ("out", EntryType::Symlink), ("web/", EntryType::Directory)];
    for stray in strays.into_iter().chain(["out/dist2", "out/dist/../../deploy"].map(|path| (path, EntryType::Regular)))
    {
        assert_eq!(unpacked(&[good[1], stray], |_| {}), MISMATCH, "{stray:?}");
    }
    let named = |name: &str, image_id: Option<&str>| {
        unpacked(&good, |plan| {
            plan.builds[0].step.name = name.into();
            plan.builds[0].output.as_mut().unwrap().image_id = image_id.map(String::from);
        })
    };
    assert_eq!(named("image", Some("sha256:0")), None);
    assert_eq!([named("image", None), named("site", Some("sha256:0")), named("unknown", None)], [MISMATCH; 3]);
}

#[test]
fn a_component_outside_the_plan_must_be_live_as_it_is() {
    let with = |outdated: &[&str]| {
        let outdated = Vec::from_iter(outdated.iter().map(|name| name.to_string()));
        reason(check_components(&plan(), outdated.iter()))
    };
    assert_eq!([with(&[]), with(&["web"])], [None; 2]);
    assert_eq!([with(&["api"]), with(&["api", "web"])], [Some(Reason::ComponentsGrew); 2]);
}
