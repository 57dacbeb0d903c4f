//! `ledger show`: one receipt, explained.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::by_commit::{self, Mention};
use super::locate::Found;
use super::summary::{Enveloped, Summary};
use super::trace::Role;
use super::{log, print};
use crate::cli::output::Output;
use crate::config::shortened;
use crate::evidence::{
    BuildResult, DecisionKind, Effect, EntryRef, GateResult, Grant, GrantedBy, Intent, Observation, PlanSummary,
    Reason, Receipt, Result, Review, RunAttempt, Shipment, ShippedPull, Started, StepRecord, Subject, Verification,
    final_url, short,
};
use crate::ledger::{Body, Entry, Kind, Snapshot, is_hash_prefix};
use crate::support::inert;

/// Show one release in full: what was planned, who approved it, and what happened
#[derive(clap::Args)]
#[command(after_help = "Examples:
  release-sentinel ledger show
  release-sentinel ledger show 3f9a1c0b77de
  release-sentinel ledger show $(git rev-parse HEAD) --environment production
  release-sentinel ledger show 42 --json
  release-sentinel ledger show 42 --attestation > receipt.dsse.json")]
pub(super) struct Args {
    /// A plan's digest or an entry's hash (12 digits are enough), an entry's number, a commit (7 digits are enough)
    /// or a tag [default: the latest receipt]
    which: Option<String>,
    /// For a commit or a tag: only its releases to this environment
    #[arg(long, value_name = "NAME", requires = "which")]
    environment: Option<String>,
    /// Print only the signed DSSE envelope, for cosign or another in-toto verifier
    #[arg(long)]
    attestation: bool,
}

#[derive(Deserialize)]
struct Untyped {
    kind: Kind,
    body: Map<String, Value>,
}

pub(super) fn run(args: Args, found: &Found, out: Output) -> Result<()> {
    let ledger = &found.ledger;
    let which = args.which.as_deref().map(str::to_ascii_lowercase);
    let sequence = match which.as_deref() {
        None => ledger.latest_receipt()?,
        Some(hash) if is_hash_prefix(hash) => ledger.find(hash)?,
        Some(number) => number.parse().ok(),
    };
    let read = |sequence: Option<u64>| sequence.map_or(Ok(None), |sequence| ledger.entry(sequence));
    let mut stored = read(sequence)?;
    let mut mentions = Vec::new();
    if let (None, Some(commit)) = (&stored, &which) {
        mentions = by_commit::mentions(found, commit, args.environment.as_deref())?;
        stored = read(by_commit::best(&mentions))?;
        if let (None, Some(tag)) = (&stored, &args.which) {
            stored = read(by_commit::best_of_tag(found, tag, args.environment.as_deref())?)?;
        }
    } else if args.environment.is_some() {
        return Err(Reason::UsageInvalid.because(
            "--environment goes only with a commit or a tag, and this names one entry; leave --environment out",
        ));
    }
    let Some((entry, bytes)) = stored else {
        return Err(Reason::UsageInvalid.because(match which {
            Some(which) => format!(
                "{which:?} is no digest, hash or number of an entry, and no commit or tag of a release; `ledger log` lists them"
            ),
            None => "the ledger has no receipt yet; `ledger status` shows the deploy that is running".into(),
        }));
    };
    let unreadable = |error: serde_json::Error| {
        let why = format!("cannot read entry {} ({error}); upgrade release-sentinel, or use --json", entry.sequence);
        Reason::LedgerInvalid.because(inert(&why))
    };
    if !args.attestation && !out.json {
        let stored: Entry = serde_json::from_slice(&bytes).map_err(unreadable)?;
        return out.text(describe(&entry, &stored, ledger, &mentions));
    }
    let Untyped { kind, body } = serde_json::from_slice(&bytes).map_err(unreadable)?;
    if args.attestation {
        let envelope = body.get("attestation").filter(|envelope| !envelope.is_null()).ok_or_else(|| {
            let why = "is not signed; only the receipt of a deploy is signed, and only if its environment has a \
                       `signing_key`";
            Reason::UsageInvalid.because(format!("entry {} {why}", entry.sequence))
        })?;
        return out.text(print::inert_json(&envelope.to_string()));
    }
    let approver = match serde_json::from_slice::<Enveloped<Summary>>(&bytes) {
        Ok(receipt) => receipt.body.approver(),
        // A `started` entry is no receipt, and always has a grant.
        Err(_) => body.get("grant").and_then(|grant| Grant::deserialize(grant).ok()).map(|grant| grant.approver()),
    };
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

fn describe(entry: &EntryRef, stored: &Entry, ledger: &Snapshot, mentions: &[Mention]) -> String {
    let mut page = Page::default();
    page.add("This commit", mentions.iter().map(mention));
    match &stored.body {
        Body::Started(started) => describe_start(&mut page, started),
        Body::Receipt(receipt) => describe_receipt(&mut page, receipt),
        Body::Watch(observation) => describe_watch(&mut page, observation),
        Body::Amendment(receipt) => {
            describe_receipt(&mut page, receipt);
            page.line("Amends", "the `interrupted` receipt that another job wrote for this deploy");
        }
    }
    page.line(
        "Entry",
        format!("{}, written {}, {}", entry.sequence, print::time(stored.time), ledger.entry_path(entry.sequence)),
    );
    page.line("Entry's hash", &entry.hash);
    page.0.join("\n")
}

fn mention(Mention { sequence, environment, outcome, relation }: &Mention) -> String {
    let role = match relation.role {
        Role::Own if relation.inferred => "has the same files as",
        Role::Own => "is the commit of",
        Role::Carries if relation.inferred => "is in the history of",
        Role::Carries => "is carried by",
        Role::RestoresAway => "is taken out by the restore in",
    };
    format!("{role} entry {sequence} ({environment}, {outcome})")
}

fn describe_start(page: &mut Page, started: &Started) {
    let what = if started.subject.is_teardown() { "a teardown" } else { "a deploy, which used up its approval" };
    page.line("Started", format!("{what}; its outcome is in a later entry, once it has ended"));
    describe_teardown(page, started.effect.as_ref());
    describe_subject(page, &started.subject, &started.digest);
    describe_shipment(page, started.shipment.as_ref());
    describe_grant(page, &started.grant, &started.subject);
    page.add("Components", started.components.keys().cloned());
    page.line("Lock", format!("job {}, until {} at most", started.holder.job, print::time(started.holder.deadline)));
}

fn describe_watch(page: &mut Page, observation: &Observation) {
    page.line("Watch", format!("{} at {}", observation.outcome, print::time(observation.ended_at)));
    describe_subject(page, &observation.subject, &observation.digest);
    page.add("Drifted", observation.drifted.keys().cloned());
    page.add("Recovered", observation.recovered.iter().cloned());
    let probes = observation.probes.iter().map(|found| {
        format!("{} of release {}: {}; {}", found.probe, short(&found.release), found.status, found.detail)
    });
    page.add("Probes", probes);
    page.line("Written by", &observation.written_by);
}

fn describe_receipt(page: &mut Page, receipt: &Receipt) {
    page.line("Outcome", format!("{} at {}", receipt.outcome, print::time(receipt.ended_at)));
    page.add("Reason", receipt.failure.iter().map(|why| format!("{} ({}): {}", why.reason, why.family, why.message)));
    page.add(
        "Diagnosis",
        receipt.diagnosis.iter().map(|guess| format!("by the model {}: {}", guess.model, guess.cause)),
    );
    describe_subject(page, &receipt.subject, &receipt.digest);
    describe_shipment(page, receipt.shipment.as_ref());
    if let Some(grant) = &receipt.grant {
        describe_grant(page, grant, &receipt.subject);
    }
    page.add(
        "Not accepted",
        receipt.unused_approvals.iter().map(|unused| format!("the approval of {}", review(unused))),
    );
    page.add("Rejected by", receipt.rejections.iter().map(review));
    let work = if receipt.subject.is_teardown() { "Teardown" } else { "Deploy" };
    match &receipt.plan {
        Some(plan) => describe_plan(page, plan),
        None if receipt.subject.is_teardown() => describe_teardown(page, receipt.effect.as_ref()),
        None => page.line("Plan", "not available to the job that wrote this"),
    }
    match (&receipt.started, &receipt.deployment) {
        (None, _) => page.line("Deploy", "nothing was deployed"),
        (Some(started), None) => {
            page.line(work, format!("started in entry {}; what ran is not known", started.sequence))
        }
        (Some(started), Some(deployment)) => {
            page.line(work, format!("started in entry {}", started.sequence));
            page.add("", deployment.steps.iter().map(step));
            page.add("URL", final_url(Some(deployment), receipt.rollback.as_ref()));
        }
    }
    page.add("Verification", receipt.verification.iter().flat_map(verification));
    if let Some(rollback) = &receipt.rollback {
        let result = match (rollback.succeeded, rollback.steps.is_empty()) {
            (true, _) => "succeeded",
            (false, true) => "not done",
            (false, false) => "failed",
        };
        page.line("Rollback", format!("{result}: {}", rollback.detail));
        page.add("", rollback.steps.iter().map(step).chain(rollback.verifications.iter().flat_map(verification)));
    }
    let before = receipt.before.iter().map(|(name, was)| {
        format!("{name}: commit {}, digest {}, approved by {}", short(&was.commit), short(&was.digest), was.approver)
    });
    page.add("Before", before);
    let stopped = receipt.audit.iter().filter(|call| call.decision != DecisionKind::Proceed);
    page.add(
        "Guard",
        stopped.map(|call| format!("{}: {} by {}: {}", call.tool, call.decision, call.handler, call.reason)),
    );
    page.add("Timeline", receipt.timeline.iter().map(|moment| format!("{} {}", print::time(moment.at), moment.what)));
    page.line("Written by", &receipt.written_by);
    page.line(
        "Signature",
        if receipt.attestation.is_some() { "present; `ledger verify --key` checks it" } else { "none" },
    );
}

fn describe_teardown(page: &mut Page, effect: Option<&Effect>) {
    if let Some(deploy) = effect.and_then(|effect| effect.tears_down.as_ref()) {
        page.line("Covered by", format!("the approval of the deploy in entry {}", deploy.sequence));
    }
}

fn describe_subject(page: &mut Page, subject: &Subject, digest: &str) {
    page.line("Environment", subject.target());
    let Subject { repository, event, branch, author, .. } = subject;
    let origin = match subject.pull_request {
        Some(number) if subject.is_teardown() => {
            format!("{repository} #{number} by {author}, with the files of {branch}")
        }
        Some(number) => format!("{repository} #{number} into {branch}, by {author}"),
        None => format!("{repository} {event} on {branch}, started by {author}"),
    };
    page.line("From", origin);
    page.add("Tag", subject.tag.clone());
    page.line("Commit", &subject.commit);
    page.line("Digest", if digest.is_empty() { "none: the job ended before it wrote a plan" } else { digest });
    page.line("Run", format!("{}, attempt {}", subject.run_id, subject.run_attempt));
}

fn describe_shipment(page: &mut Page, shipment: Option<&Shipment>) {
    let Some(shipment) = shipment else { return };
    let pull = |ShippedPull { number, title, author, .. }: &ShippedPull| {
        format!("#{number} \"{title}\" by {}", author.as_deref().unwrap_or("a deleted account"))
    };
    let mut carried = Vec::from_iter(shipment.pull_requests.iter().map(pull));
    carried.extend(
        (shipment.other_commits > 0).then(|| format!("commits with no pull request: {}", shipment.other_commits)),
    );
    carried.extend(
        (!shipment.is_complete)
            .then(|| "this list may not be complete, because it is a first or very large release".into()),
    );
    page.add("Carries", carried);
    page.add("Takes out", shipment.restored_away.iter().map(pull));
    page.add("Authors", Some(shipment.authors.join(", ")).filter(|authors| !authors.is_empty()));
}

fn describe_grant(page: &mut Page, grant: &Grant, subject: &Subject) {
    page.add("Approved by", grant.approvals.iter().map(review));
    if grant.by == GrantedBy::Rules {
        page.line("Approved by", "nobody: the verdict was ALLOW, so `by: rules` approved it automatically");
    }
    if grant.unprotected {
        page.line("Unprotected", "no GitHub environment kept the secrets from other branches");
    }
    // A teardown carries a copy of its deploy's grant. The lines below would describe the deploy's run, not the teardown's.
    if subject.is_teardown() {
        return;
    }
    let trusted_run = |run: &RunAttempt| format!("run {}, attempt {}, of the trusted workflow", run.id, run.attempt);
    page.add("Deployed by", grant.spent_in.iter().map(trusted_run));
    page.add("Workflow", grant.workflow_sha.iter().map(|commit| format!("from commit {commit}")));
    page.line("OIDC token", if grant.oidc_claims.is_some() { "verified; --json has its claims" } else { "none" });
}

fn describe_plan(page: &mut Page, plan: &PlanSummary) {
    match &plan.intent {
        Intent::Release => {}
        Intent::Promote { environment, digest, .. } => {
            page.line("Promotes", format!("release {} from {environment}", short(digest)))
        }
        Intent::Restore { digest, .. } => page.line("Restores", format!("release {}", short(digest))),
    }
    page.line("Files changed", plan.files_changed);
    page.add("Components", plan.components.iter().map(|component| format!("{}: {}", component.name, component.why)));
    page.line("Policy", format!("{}; findings: {}", plan.verdict, plan.finding_count));
    let findings = plan.findings.iter().map(|finding| {
        let place = finding.path.as_ref().map(|path| format!(" in {path}")).unwrap_or_default();
        format!("{} {}{place}: {}", finding.verdict, finding.rule, finding.message)
    });
    page.add("", findings);
    page.add("Gates", plan.gates.iter().map(gate));
    page.add("Builds", plan.builds.iter().map(build));
    if let Some(passing) = &plan.freeze_override {
        let freezes = passing.freezes.iter().map(|freeze| format!("of the freeze {freeze}"));
        page.add("Override", std::iter::once(passing.reason.clone()).chain(freezes));
    }
    page.add("Justification", plan.justification.clone());
}

fn review(review: &Review) -> String {
    let words = if review.comment.is_empty() { String::new() } else { format!(": \"{}\"", review.comment) };
    format!("{} (id {}){words}", review.user.login, review.user.id)
}

fn gate(gate: &GateResult) -> String {
    let origin = gate.reused_from.as_ref().map(|origin| format!("reused from receipt {}", origin.receipt.sequence));
    step(&gate.step) + &origin.unwrap_or_default()
}

fn build(build: &BuildResult) -> String {
    let by_workflow = build.step.external.then(|| "built by the workflow".to_owned());
    step(&build.step) + &build.origin_note().or(by_workflow).unwrap_or_default()
}

fn step(step: &StepRecord) -> String {
    let has_command = !step.argv.is_empty() && !step.external;
    let argv = if has_command { format!(" {:?}", shortened(&step.argv)) } else { String::new() };
    let detail = step.detail.as_deref().unwrap_or_default();
    format!("{}: {}, {:.1} s{argv} {detail}", step.name, step.status, step.duration_ms as f64 / 1000.0)
}

fn verification(verification: &Verification) -> Vec<String> {
    let count = format!("{} of {} dimensions checked", verification.checked, verification.dimensions.len());
    let groups = verification.grouped().into_iter();
    let found = groups.map(|(names, found)| format!("{names}: {}; {}", found.status, found.detail));
    std::iter::once(count).chain(found).collect()
}
