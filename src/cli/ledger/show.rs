use serde::Deserialize;
use serde_json::{Map, Value};

use super::{log, print};
use crate::cli::output::Output;
use crate::evidence::{
    DecisionKind, EntryRef, Grant, Intent, PlanSummary, Reason, Receipt, Result, Review, Started, StepRecord, Subject,
    Verification, short,
};
use crate::ledger::{Body, Entry, Kind, Snapshot, is_hash_prefix};
use crate::support::inert;

/// Explain one receipt
#[derive(clap::Args)]
#[command(after_help = "Examples:
  release-sentinel ledger show
  release-sentinel ledger show 3f9a1c0b77de
  release-sentinel ledger show 42 --json
  release-sentinel ledger show 42 --attestation > receipt.dsse.json")]
pub(super) struct Args {
    /// A plan's digest or an entry's hash (12 digits are enough), or an entry's number [default: the latest receipt]
    which: Option<String>,
    /// Print only the signed DSSE envelope, for cosign or another in-toto verifier
    #[arg(long)]
    attestation: bool,
}

#[derive(Deserialize)]
struct Untyped {
    kind: Kind,
    body: Map<String, Value>,
}

pub(super) fn run(args: Args, ledger: &Snapshot, out: Output) -> Result<()> {
    let which = args.which.as_deref().map(str::to_ascii_lowercase);
    let sequence = match which.as_deref() {
        None => ledger.latest_receipt()?,
        Some(hash) if is_hash_prefix(hash) => ledger.find(hash)?,
        Some(number) => number.parse().ok(),
    };
    let Some((entry, bytes)) = sequence.map(|sequence| ledger.entry(sequence)).transpose()?.flatten() else {
        return Err(Reason::UsageInvalid.because(match which {
            Some(which) => format!("{which:?} is no digest, hash or number of an entry; `ledger log` lists them"),
            None => "the ledger has no receipt yet; `ledger status` shows the deploy that is running".into(),
        }));
    };
    let unreadable = |error: serde_json::Error| {
        let why =
            format!("cannot read entry {} ({error}); a newer release-sentinel may, or try --json", entry.sequence);
        Reason::LedgerInvalid.because(inert(&why))
    };
    if !args.attestation && !out.json {
        let stored: Entry = serde_json::from_slice(&bytes).map_err(unreadable)?;
        return out.text(describe(&entry, &stored, ledger));
    }
    let Untyped { kind, body } = serde_json::from_slice(&bytes).map_err(unreadable)?;
    if args.attestation {
        let envelope = body.get("attestation").filter(|envelope| !envelope.is_null()).ok_or_else(|| {
            let why = "is not signed; a deploy's receipt is, where its environment has a `signing_key`";
            Reason::UsageInvalid.because(format!("entry {} {why}", entry.sequence))
        })?;
        return out.text(print::inert_json(&envelope.to_string()));
    }
    let approver = body.get("grant").and_then(|grant| Grant::deserialize(grant).ok()).map(|grant| grant.approver());
    print::json(&log::as_json(&entry, kind, approver, body), out)
}

/// Labelled lines. Every value is made inert on its way in.
#[derive(Default)]
struct Page(Vec<String>);

impl Page {
    fn add(&mut self, label: &str, values: impl IntoIterator<Item = String>) {
        for (index, value) in values.into_iter().enumerate() {
            self.0.push(format!("{:<14}{}", if index == 0 { label } else { "" }, inert(value.trim_end())));
        }
    }

    fn line(&mut self, label: &str, value: impl ToString) {
        self.add(label, [value.to_string()]);
    }
}

fn describe(entry: &EntryRef, stored: &Entry, ledger: &Snapshot) -> String {
    let mut page = Page::default();
    match &stored.body {
        Body::Started(started) => describe_start(&mut page, started),
        Body::Receipt(receipt) => describe_receipt(&mut page, receipt),
        Body::Amendment(receipt) => {
            describe_receipt(&mut page, receipt);
            page.line("Amends", "the `interrupted` receipt that another job wrote for this deploy");
        }
    }
    page.line(
        "Entry",
        format!("{}, written {}, {}", entry.sequence, print::time(stored.time), ledger.entry_path(entry.sequence)),
    );
    page.line("SHA-256", &entry.hash);
    page.0.join("\n")
}

fn describe_start(page: &mut Page, started: &Started) {
    page.line("Started", "a deploy, which spent its grant; its outcome is in a later entry, once it has ended");
    describe_subject(page, &started.subject, &started.digest);
    describe_grant(page, &started.grant);
    page.add("Components", started.components.keys().cloned());
    page.line("Lock", format!("job {}, until {} at most", started.holder.job, print::time(started.holder.deadline)));
}

fn describe_receipt(page: &mut Page, receipt: &Receipt) {
    page.line("Outcome", format!("{} at {}", receipt.outcome, print::time(receipt.ended_at)));
    page.add("Reason", receipt.failure.iter().map(|why| format!("{} ({}): {}", why.reason, why.family, why.message)));
    page.add(
        "Diagnosis",
        receipt.diagnosis.iter().map(|guess| format!("by the model {}: {}", guess.model, guess.cause)),
    );
    describe_subject(page, &receipt.subject, &receipt.digest);
    if let Some(grant) = &receipt.grant {
        describe_grant(page, grant);
    }
    page.add("Rejected by", receipt.rejections.iter().map(review));
    match &receipt.plan {
        Some(plan) => describe_plan(page, plan),
        None => page.line("Plan", "not available to the job that wrote this"),
    }
    match (&receipt.started, &receipt.deployment) {
        (None, _) => page.line("Deploy", "nothing was deployed"),
        (Some(started), None) => {
            page.line("Deploy", format!("started in entry {}; what ran is not known", started.sequence))
        }
        (Some(started), Some(deployment)) => {
            page.line("Deploy", format!("started in entry {}", started.sequence));
            page.add("", deployment.steps.iter().map(step));
            page.add("URL", deployment.url.clone());
        }
    }
    page.add("Verification", receipt.verification.iter().flat_map(verification));
    if let Some(rollback) = &receipt.rollback {
        page.line(
            "Rollback",
            format!("{}: {}", if rollback.succeeded { "succeeded" } else { "failed" }, rollback.detail),
        );
        page.add("", rollback.steps.iter().map(step).chain(rollback.verifications.iter().flat_map(verification)));
    }
    let before = receipt.before.iter().map(|(name, was)| {
        format!("{name}: commit {}, digest {}, approved by {}", short(&was.commit), short(&was.digest), was.approver)
    });
    page.add("Before", before);
    let (allowed, other): (Vec<_>, Vec<_>) =
        receipt.audit.iter().partition(|call| call.decision == DecisionKind::Proceed);
    let other =
        other.iter().map(|call| format!("{}: {} by {}: {}", call.tool, call.decision, call.handler, call.reason));
    page.add(
        "Guard",
        (!allowed.is_empty()).then(|| format!("decisions to proceed: {}", allowed.len())).into_iter().chain(other),
    );
    page.add("Timeline", receipt.timeline.iter().map(|moment| format!("{} {}", print::time(moment.at), moment.what)));
    page.line("Written by", &receipt.written_by);
    page.line(
        "Signature",
        if receipt.attestation.is_some() { "present; `ledger verify --key` checks it" } else { "none" },
    );
}

fn describe_subject(page: &mut Page, subject: &Subject, digest: &str) {
    page.line("Environment", &subject.environment);
    let change =
        subject.pull_request.map_or_else(|| format!("{} on", subject.event), |number| format!("#{number} into"));
    page.line("From", format!("{} {change} {}, by {}", subject.repository, subject.branch, subject.author));
    page.line("Commit", &subject.commit);
    page.line("Digest", if digest.is_empty() { "none: the plan was never sealed" } else { digest });
    page.line("Run", format!("{}, attempt {}", subject.run_id, subject.run_attempt));
}

fn describe_grant(page: &mut Page, grant: &Grant) {
    page.add("Approved by", grant.approvals.iter().map(review));
    page.add("Workflow", grant.workflow_sha.iter().map(|commit| format!("from commit {commit}")));
    page.line("OIDC token", if grant.oidc_claims.is_some() { "verified; --json has its claims" } else { "none" });
}

fn describe_plan(page: &mut Page, plan: &PlanSummary) {
    match &plan.intent {
        Intent::Release => {}
        Intent::Promote { environment, digest, .. } => {
            page.line("Promotes", format!("{} from {environment}", short(digest)))
        }
        Intent::Restore { digest, .. } => page.line("Restores", short(digest)),
    }
    page.line("Files changed", plan.files_changed);
    page.add("Components", plan.components.iter().map(|component| format!("{}: {}", component.name, component.why)));
    page.line("Policy", format!("{}; findings: {}", plan.verdict, plan.finding_count));
    let findings = plan.findings.iter().map(|finding| {
        let place = finding.path.as_ref().map(|path| format!(" in {path}")).unwrap_or_default();
        format!("{} {}{place}: {}", finding.verdict, finding.rule, finding.message)
    });
    page.add("", findings);
    page.add("Gates", plan.gates.iter().map(|gate| step(&gate.step)));
    page.add("Builds", plan.builds.iter().map(|build| step(&build.step)));
    page.add("Justification", plan.justification.clone());
}

fn review(review: &Review) -> String {
    let words = if review.comment.is_empty() { String::new() } else { format!(": \"{}\"", review.comment) };
    format!("{} (id {}){words}", review.user.login, review.user.id)
}

fn step(step: &StepRecord) -> String {
    let argv = if step.argv.is_empty() { String::new() } else { format!(" {:?}", step.argv) };
    let detail = step.detail.as_deref().unwrap_or_default();
    format!("{}: {}, {:.1} s{argv} {detail}", step.name, step.status, step.duration_ms as f64 / 1000.0)
}

fn verification(verification: &Verification) -> Vec<String> {
    let count = format!("{} of {} dimensions checked", verification.checked, verification.dimensions.len());
    let found =
        verification.dimensions.iter().map(|found| format!("{}: {}; {}", found.dimension, found.status, found.detail));
    std::iter::once(count).chain(found).collect()
}
