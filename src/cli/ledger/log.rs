//! `ledger log`: the receipts, as a table, CSV or JSON.

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, BufWriter, Write};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde_json::{Map, Value, json};

use super::journey::Journey;
use super::locate::Found;
use super::print;
use super::summary::{Enveloped, Listed, Summary, each_receipt};
use super::trace::{Relation, Trace};
use crate::cli::output::{Output, written};
use crate::config::same_name;
use crate::evidence::{EntryRef, Outcome, Reason, Result, short};
use crate::ledger::Kind;
use crate::support::inert;

/// List how each release ended, and each drift that `watch` found, oldest first
#[derive(clap::Args)]
#[command(after_help = "With --json, each line is one receipt.

Examples:
  release-sentinel ledger log --limit 10
  release-sentinel ledger log --environment production --outcome released --approver octocat
  release-sentinel ledger log --since 2027-01-01 --until 2027-03-31 --csv > first-quarter.csv
  release-sentinel ledger log --pr 42 --environment production")]
pub(super) struct Args {
    /// Only the entries of this environment
    #[arg(long, value_name = "NAME")]
    environment: Option<String>,
    /// Only this pull request's entries, the later releases that included it, and the restores that took it out
    #[arg(long, value_name = "NUMBER", alias = "pull-request")]
    pr: Option<u64>,
    /// Only the entries of this tag
    #[arg(long, value_name = "NAME")]
    tag: Option<String>,
    /// Only those with this outcome, such as `released`; may be repeated
    #[arg(long, value_parser = outcome)]
    outcome: Vec<Outcome>,
    /// Only those that this person approved
    #[arg(long, value_name = "LOGIN")]
    approver: Option<String>,
    /// Only those that ended on or after this day (UTC) or RFC 3339 time
    #[arg(long, value_name = "DATE", value_parser = |text: &str| moment(text, "00:00:00"))]
    since: Option<Timestamp>,
    /// Only those that ended on or before this day (UTC) or RFC 3339 time
    #[arg(long, value_name = "DATE", value_parser = |text: &str| moment(text, "23:59:59.999999999"))]
    until: Option<Timestamp>,
    /// Show at most this many, counted from the latest
    #[arg(long, short = 'n', value_name = "COUNT")]
    limit: Option<usize>,
    /// Print CSV
    #[arg(long)]
    csv: bool,
}

fn outcome(text: &str) -> Result<Outcome, serde::de::value::Error> {
    Outcome::deserialize(text.into_deserializer())
}

fn moment(text: &str, time_of_day: &str) -> Result<Timestamp, &'static str> {
    let parsed = text.parse().or_else(|_| format!("{text}T{time_of_day}Z").parse());
    parsed.or(Err("give a day, as 2027-01-31, or a time, as 2027-01-31T09:00:00Z"))
}

impl Args {
    fn wants(&self, receipt: &Summary) -> bool {
        let mut approvals = receipt.approvals().iter();
        self.environment.as_ref().is_none_or(|name| same_name(name, &receipt.environment))
            && (self.tag.is_none() || self.tag == receipt.tag)
            && (self.outcome.is_empty() || self.outcome.contains(&receipt.outcome))
            && self.approver.as_ref().is_none_or(|login| approvals.any(|by| by.user.login.eq_ignore_ascii_case(login)))
            && self.since.is_none_or(|since| receipt.ended_at >= since)
            && self.until.is_none_or(|until| receipt.ended_at <= until)
    }
}

struct Row {
    entry: EntryRef,
    kind: Kind,
    receipt: Summary,
    /// Set under `--pr`.
    relation: Option<Relation>,
    /// The whole entry, kept only for JSON.
    bytes: Vec<u8>,
}

enum Printer<W: Write> {
    Table(Vec<[String; 10]>, W),
    Csv(Box<csv::Writer<W>>),
    Json(W),
}

const TABLE_HEADER: [&str; 10] =
    ["ENTRY", "ENDED", "ENVIRONMENT", "OUTCOME", "PR", "COMMIT", "DIGEST", "AUTHORS", "APPROVER", "NOTE"];
const CSV_HEADER: &str = "entry,kind,ended_at,repository,environment,outcome,reason,pull_request,run_id,commit,digest,\
                          author,approver,hash,pull_requests,authors,restores,role,inferred,tag\n";
/// A cell of the table lists this many pull requests or people, and counts the rest.
const MAX_IN_CELL: usize = 3;

pub(super) fn run(args: Args, found: &Found, out: Output) -> Result<()> {
    if args.since.zip(args.until).is_some_and(|(since, until)| since > until) {
        return Err(Reason::UsageInvalid.because("--since is later than --until, so no entry could match; swap them"));
    }
    let mut environments = BTreeSet::new();
    let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let mut printer = match (out.json, args.csv) {
        (true, true) => return Err(Reason::UsageInvalid.because("give either --json or --csv")),
        (true, false) => Printer::Json(stdout),
        (false, true) => {
            written(stdout.write_all(CSV_HEADER.as_bytes()))?;
            Printer::Csv(Box::new(csv::Writer::from_writer(stdout)))
        }
        (false, false) => Printer::Table(vec![TABLE_HEADER.map(Into::into)], stdout),
    };
    let mut trace = args.pr.map(|number| Trace::of_pull_request(&found.repo, number)).transpose()?;
    let mut journey = args.pr.filter(|_| !out.json && !args.csv).map(Journey::new);
    let (mut latest, mut printed) = (VecDeque::new(), Ok(()));
    let walked = each_receipt(&found.ledger, |Listed { entry, kind, receipt, bytes }| {
        if !environments.contains(&receipt.environment) {
            environments.insert(receipt.environment.clone());
        }
        let following = trace.as_mut().filter(|_| kind != Kind::Watch);
        let relation = following.map(|trace| trace.follow(&receipt)).transpose()?.flatten();
        if printed.is_err() || (trace.is_some() && relation.is_none()) || !args.wants(&receipt) {
            return Ok(());
        }
        if let (Some(journey), Some(relation)) = (&mut journey, relation) {
            journey.note(entry.sequence, &receipt, relation);
        }
        let row = Row { entry, kind, receipt, relation, bytes: if out.json { bytes.to_vec() } else { Vec::new() } };
        match args.limit {
            None => printed = printer.print(row),
            Some(limit) => {
                latest.push_back(row);
                latest.drain(..latest.len().saturating_sub(limit));
            }
        }
        Ok(())
    });
    // What could be read is printed even from a damaged ledger, which then fails the command.
    printed = printed.and_then(|()| latest.into_iter().try_for_each(|row| printer.print(row)));
    written(printed.and_then(|()| printer.finish()))?;
    if let (Some(journey), Some(trace)) = (journey, &trace) {
        out.text(format!("\n{}", journey.text(trace)))?;
    }
    if let Some(name) = args.environment.filter(|name| !environments.iter().any(|known| same_name(known, name))) {
        let known = Vec::from_iter(environments).join(", ");
        let note = format!("the ledger has no receipt of {name:?}, only of [{known}]; check its spelling");
        let _ = writeln!(io::stderr(), "note: {}", inert(&note));
    }
    walked
}

impl<W: Write> Printer<W> {
    fn print(&mut self, Row { entry, kind, receipt, relation, bytes }: Row) -> io::Result<()> {
        let approver = receipt.approver();
        let is_amendment = kind == Kind::Amendment;
        match self {
            Self::Table(rows, _) => rows.push([
                entry.sequence.to_string(),
                print::time(receipt.ended_at),
                receipt.target().to_string(),
                format!("{}{}", receipt.outcome, if is_amendment { " (amended)" } else { "" }),
                cell(receipt.pull_requests().iter().map(|number| format!("#{number}"))),
                short(&receipt.commit).into(),
                short(&receipt.digest).into(),
                cell(receipt.authors().into_iter().map(String::from)),
                approver.unwrap_or_default(),
                note(&receipt, relation),
            ]),
            Self::Csv(writer) => {
                let cells = [
                    entry.sequence.to_string(),
                    json!(kind).as_str().unwrap_or_default().into(),
                    print::time(receipt.ended_at),
                    receipt.repository.clone(),
                    receipt.environment.clone(),
                    receipt.outcome.to_string(),
                    receipt.failure.as_ref().map(|cause| cause.reason.clone()).unwrap_or_default(),
                    receipt.pull_request.map(|number| number.to_string()).unwrap_or_default(),
                    receipt.run_id.to_string(),
                    receipt.commit.to_string(),
                    receipt.digest.clone(),
                    receipt.author.clone(),
                    approver.unwrap_or_default(),
                    entry.hash,
                    Vec::from_iter(receipt.pull_requests().iter().map(u64::to_string)).join(" "),
                    receipt.authors().join(" "),
                    receipt.restores().unwrap_or_default().into(),
                    relation.map(|relation| relation.role.name().into()).unwrap_or_default(),
                    relation.map(|relation| relation.inferred.to_string()).unwrap_or_default(),
                    receipt.tag.clone().unwrap_or_default(),
                ];
                writer.write_record(cells.iter().map(|cell| as_text(cell))).map_err(|error| {
                    match error.into_kind() {
                        csv::ErrorKind::Io(error) => error,
                        other => io::Error::other(format!("{other:?}")),
                    }
                })?;
            }
            Self::Json(stdout) => {
                let Enveloped::<Map<String, Value>> { body } = serde_json::from_slice(&bytes)?;
                let mut line = as_json(&entry, kind, approver, body);
                if let Some(Relation { role, inferred }) = relation {
                    line["role"] = role.name().into();
                    line["inferred"] = inferred.into();
                }
                writeln!(stdout, "{}", print::inert_json(&line.to_string()))?;
            }
        }
        Ok(())
    }

    fn finish(self) -> io::Result<()> {
        match self {
            Self::Table(rows, mut stdout) => writeln!(stdout, "{}", print::table(&rows)).and_then(|()| stdout.flush()),
            Self::Csv(mut writer) => writer.flush(),
            Self::Json(mut stdout) => stdout.flush(),
        }
    }
}

fn cell(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(MAX_IN_CELL);
    let shown = Vec::from_iter(items.take(MAX_IN_CELL)).join(", ");
    if more == 0 { shown } else { format!("{shown} +{more}") }
}

/// Says why a release failed, which tag it is of, what a restore goes back to and takes out, what drifted, and whether
/// the row is inferred.
fn note(receipt: &Summary, relation: Option<Relation>) -> String {
    let mut parts = Vec::from_iter(receipt.failure.iter().map(|cause| cause.reason.clone()));
    parts.extend(receipt.tag.iter().map(|tag| format!("tag {tag}")));
    parts.extend((receipt.is_teardown() && receipt.outcome != Outcome::TornDown).then(|| "teardown".into()));
    parts.extend(receipt.restores().map(|digest| format!("restore to release {}", short(digest))));
    if let Some(shipment) = receipt.shipment.as_ref().filter(|shipment| !shipment.restored_away.is_empty()) {
        parts
            .push(format!("takes out {}", cell(shipment.restored_away.iter().map(|pull| format!("#{}", pull.number)))));
    }
    if !receipt.drifted.is_empty() {
        parts.push(format!("{} drifted", cell(receipt.drifted.keys().cloned())));
    }
    if !receipt.recovered.is_empty() {
        parts.push(format!("{} recovered", cell(receipt.recovered.iter().cloned())));
    }
    parts.extend(relation.filter(|relation| relation.inferred).map(|_| "inferred".into()));
    parts.join("; ")
}

/// An entry's body with its place in the ledger, and without the envelope that repeats it.
pub(super) fn as_json(entry: &EntryRef, kind: Kind, approver: Option<String>, mut body: Map<String, Value>) -> Value {
    let signed = body.shift_remove("attestation").is_some_and(|envelope| !envelope.is_null());
    let ours = [
        ("sequence", json!(entry.sequence)),
        ("hash", json!(entry.hash)),
        ("kind", json!(kind)),
        ("approver", json!(approver)),
        ("signed", json!(signed)),
    ];
    body.extend(ours.map(|(name, value)| (name.to_owned(), value)));
    body.into()
}

/// A spreadsheet runs a cell that begins like a formula, quoted or not.
fn as_text(cell: &str) -> String {
    let cell = inert(cell);
    if cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
        format!("'{cell}")
    } else {
        cell
    }
}
