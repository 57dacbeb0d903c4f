use std::collections::VecDeque;
use std::io::{self, BufWriter, Write};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde_json::{Map, Value, json};

use super::print;
use crate::cli::output::{Output, written};
use crate::evidence::{EntryRef, Grant, OrFail, Outcome, Reason, Result, short};
use crate::ledger::{Kind, Snapshot, Stored};
use crate::support::inert;

/// List receipts, oldest first
#[derive(clap::Args)]
#[command(after_help = "With --json, each line is one receipt.

Examples:
  release-sentinel ledger log --limit 10
  release-sentinel ledger log --environment production --outcome released --approver octocat
  release-sentinel ledger log --since 2027-01-01 --until 2027-03-31 --csv > first-quarter.csv
  release-sentinel ledger log --pr 42 --json")]
pub(super) struct Args {
    /// Only this environment's
    #[arg(long, value_name = "NAME")]
    environment: Option<String>,
    /// Only this pull request's
    #[arg(long, value_name = "NUMBER", alias = "pull-request")]
    pr: Option<u64>,
    /// Only those that ended so, such as `released`; may be repeated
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
    /// Only the latest so many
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

#[derive(Deserialize)]
struct Enveloped<T> {
    body: T,
}

/// What the filters and the columns need of a receipt.
#[derive(Deserialize)]
struct Summary {
    outcome: Outcome,
    failure: Option<Cause>,
    digest: String,
    repository: String,
    pull_request: Option<u64>,
    run_id: u64,
    environment: String,
    commit: String,
    author: String,
    ended_at: Timestamp,
    grant: Option<Grant>,
}

#[derive(Deserialize)]
struct Cause {
    reason: String,
}

impl Args {
    fn wants(&self, receipt: &Summary) -> bool {
        let mut approvals = receipt.grant.iter().flat_map(|grant| &grant.approvals);
        self.environment.as_ref().is_none_or(|name| name.to_lowercase() == receipt.environment.to_lowercase())
            && self.pr.is_none_or(|number| receipt.pull_request == Some(number))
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
    /// The whole entry, kept only for JSON.
    bytes: Vec<u8>,
}

enum Printer<W: Write> {
    Table(Vec<[String; 9]>, W),
    Csv(Box<csv::Writer<W>>),
    Json(W),
}

const TABLE_HEADER: [&str; 9] =
    ["ENTRY", "ENDED", "ENVIRONMENT", "OUTCOME", "PR", "COMMIT", "DIGEST", "APPROVER", "REASON"];
const CSV_HEADER: &str = "entry,kind,ended_at,repository,environment,outcome,reason,pull_request,run_id,commit,digest,author,approver,hash\n";

pub(super) fn run(args: Args, ledger: &Snapshot, out: Output) -> Result<()> {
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
    let (mut latest, mut parsed, mut printed) = (VecDeque::new(), Ok(()), Ok(()));
    let walked = ledger.each_entry(|Stored { entry, kind, bytes }| {
        if kind == Kind::Started || printed.is_err() {
            return;
        }
        let receipt = match serde_json::from_slice::<Enveloped<Summary>>(bytes) {
            Ok(Enveloped { body }) if args.wants(&body) => body,
            Ok(_) => return,
            Err(error) => {
                let why = anyhow::anyhow!(inert(&error.to_string()));
                return parsed =
                    Err(why).or_fail(Reason::LedgerInvalid, format!("cannot read entry {}", entry.sequence));
            }
        };
        let row = Row { entry, kind, receipt, bytes: if out.json { bytes.to_vec() } else { Vec::new() } };
        match args.limit {
            None => printed = printer.print(row),
            Some(limit) => {
                latest.push_back(row);
                latest.drain(..latest.len().saturating_sub(limit));
            }
        }
    });
    // What could be read is printed even from a damaged ledger, which then fails the command.
    printed = printed.and_then(|()| latest.into_iter().try_for_each(|row| printer.print(row)));
    written(printed.and_then(|()| printer.finish())).and(walked).and(parsed)
}

impl<W: Write> Printer<W> {
    fn print(&mut self, Row { entry, kind, receipt, bytes }: Row) -> io::Result<()> {
        let approver = receipt.grant.as_ref().map(Grant::approver);
        let reason = receipt.failure.map(|cause| cause.reason).unwrap_or_default();
        let is_amendment = kind == Kind::Amendment;
        match self {
            Self::Table(rows, _) => rows.push([
                entry.sequence.to_string(),
                print::time(receipt.ended_at),
                receipt.environment,
                format!("{}{}", receipt.outcome, if is_amendment { " (amended)" } else { "" }),
                print::pull_request(receipt.pull_request),
                short(&receipt.commit).into(),
                short(&receipt.digest).into(),
                approver.unwrap_or_default(),
                reason,
            ]),
            Self::Csv(writer) => {
                let cells = [
                    entry.sequence.to_string(),
                    if is_amendment { "amendment" } else { "receipt" }.into(),
                    print::time(receipt.ended_at),
                    receipt.repository,
                    receipt.environment,
                    receipt.outcome.to_string(),
                    reason,
                    receipt.pull_request.map(|number| number.to_string()).unwrap_or_default(),
                    receipt.run_id.to_string(),
                    receipt.commit,
                    receipt.digest,
                    receipt.author,
                    approver.unwrap_or_default(),
                    entry.hash,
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
                writeln!(stdout, "{}", print::inert_json(&as_json(&entry, kind, approver, body).to_string()))?;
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
