//! What the results of gates and builds mean for the release.

use crate::config::Need;
use crate::evidence::{BuildResult, Failure, Finding, GateResult, Reason, StepRecord, StepStatus, Verdict};

/// A cancel comes first, since it explains the rest. Then the first gate that did not pass, then the first build.
pub(super) fn failure(gates: &[GateResult], builds: &[BuildResult]) -> Option<Failure> {
    let gates = gates.iter().map(|gate| ("gate", &gate.step));
    let steps = gates.chain(builds.iter().map(|build| ("build", &build.step)));
    let failures: Vec<Failure> = steps.filter_map(|(kind, step)| failure_of(kind, step)).collect();
    let mut first = failures.iter().find(|failure| failure.reason == Reason::Cancelled).or(failures.first())?.clone();
    if failures.len() > 1 {
        first.message.push_str(&format!(" {} more of the gates and builds did not pass.", failures.len() - 1));
    }
    Some(first)
}

pub(super) fn failed(gates: &[GateResult], builds: &[BuildResult]) -> Vec<Need> {
    let gates =
        gates.iter().filter_map(|gate| failure_of("gate", &gate.step).map(|_| Need::Gate(gate.step.name.clone())));
    let builds = builds
        .iter()
        .filter_map(|build| failure_of("build", &build.step).map(|_| Need::Build(build.step.name.clone())));
    gates.chain(builds).collect()
}

fn failure_of(kind: &str, step: &StepRecord) -> Option<Failure> {
    let (reason, what, fix) = match step.status {
        StepStatus::Passed | StepStatus::Skipped | StepStatus::NotRun => return None,
        StepStatus::Failed => (Reason::GateFailed, "failed", " Fix what it reports, and push again."),
        // A gate that waits for a check has no command of its own to make faster.
        StepStatus::TimedOut if kind == "gate" && step.argv.is_empty() => {
            (Reason::GateTimedOut, "timed out", " Check that its job runs, or raise the gate's `timeout_seconds`.")
        }
        StepStatus::TimedOut => (Reason::GateTimedOut, "timed out", " Make it faster, or raise its `timeout_seconds`."),
        StepStatus::CouldNotStart => (Reason::GateCouldNotStart, "could not start", ""),
        StepStatus::Interrupted => (Reason::Cancelled, "was interrupted", " Re-run all jobs."),
    };
    let reason = if kind == "build" && reason != Reason::Cancelled { Reason::BuildFailed } else { reason };
    Some(reason.because(format!("The {kind} `{}` {what}: {}.{fix}", step.name, detail(step))))
}

pub(super) fn findings(gates: &[GateResult], builds: &[BuildResult]) -> Vec<Finding> {
    let skipped = gates.iter().map(|gate| &gate.step).filter(|step| step.status == StepStatus::Skipped);
    let mut findings: Vec<Finding> = skipped
        .map(|step| {
            let message = format!("The gate `{}` was skipped, so it checked nothing: {}.", step.name, detail(step));
            Finding::new(
                "gate_skipped",
                Verdict::Review,
                message,
                "Make sure that this change is safe without that gate, or find out why it was skipped.",
            )
        })
        .collect();
    findings.extend(builds.iter().map(|build| &build.step).filter(|step| step.status == StepStatus::Skipped).map(
        |step| {
            let message =
                format!("The build `{}` was skipped, and so is whatever needs it: {}.", step.name, detail(step));
            Finding::new(
                "build_skipped",
                Verdict::Review,
                message,
                "It is made by another job of the workflow, so only a plan in GitHub Actions can check it.",
            )
        },
    ));
    let steps = gates.iter().map(|gate| &gate.step).chain(builds.iter().map(|build| &build.step));
    findings.extend(not_isolated(&steps.collect::<Vec<_>>()));
    findings
}

/// Returns a finding for each way in which steps could have taken the runner over.
pub fn not_isolated(steps: &[&StepRecord]) -> Vec<Finding> {
    const GAPS: [(&str, &str, &str); 2] = [
        (
            "files",
            "This runner has neither user namespaces nor Landlock to isolate steps with, so these steps could reach \
             its files",
            "Give them an `image`, or let the runner's user make user namespaces.",
        ),
        (
            "docker_socket",
            "These steps could reach the container engine, and through it control the whole runner",
            "Have the engine listen on a Unix socket and on no TCP port. A step on the host also needs a runner whose \
             user may make user namespaces, or else an `image`.",
        ),
    ];
    let finding = |(protection, what, fix): (&str, &str, &str)| {
        let lacks =
            |step: &StepRecord| step.isolation.iter().flat_map(|it| &it.not_enforced).any(|it| it == protection);
        let open: Vec<&str> = steps.iter().filter(|step| lacks(step)).map(|step| step.name.as_str()).collect();
        let message = format!("{what}: {}.", open.join(", "));
        (!open.is_empty()).then(|| Finding::new("gate_not_isolated", Verdict::Review, message, fix))
    };
    GAPS.into_iter().filter_map(finding).collect()
}

fn detail(step: &StepRecord) -> &str {
    step.detail.as_deref().unwrap_or("no reason is known").trim_end_matches('.')
}
