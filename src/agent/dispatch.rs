//! The one way to a tool: the guard, the schema, the handlers, a person if one must be asked, and the state machine.

use jiff::Timestamp;
use serde_json::Value;

use super::chain::{DRIVER, GUARD, ORDER, Remark, SCHEMA, merge};
use super::{Asker, Call, Chain, Driver, Tool, guard, text};
use crate::evidence::DecisionKind::{Deny, Guide, Interrupt, Proceed};
use crate::evidence::{Decision, Diagnosis, Ending, Evidence, Failure, Reason};
use crate::release::Release;
use crate::step::{Console, ScratchFolder};

/// The most calls that one job accepts. That bounds the audit log, and leaves no decision out of it.
pub const MAX_CALLS: usize = 100;
const MAX_NAME: usize = 64;
const MAX_REASON: usize = 400;
const MAX_GUIDANCE: usize = 2000;

/// Takes a driver's calls to one release, and records every decision about them.
pub struct Dispatcher {
    release: Release,
    chain: Chain,
    driver: Driver,
    asker: Asker,
    console: Console,
    calls_received: usize,
    ran: Vec<Tool>,
    /// Set while a handler stands in the way of the tool that the release needs next.
    obstacle: Option<Failure>,
    _scratch: Option<ScratchFolder>,
}

/// What a driver is told about its call.
#[derive(Debug, Clone)]
pub struct Reply {
    /// The tool's result, or None if the tool did not run.
    pub report: Option<String>,
    /// A denial or guidance, each under its handler's name.
    pub notes: Vec<String>,
    /// The tool to call next, or None once the release is over and has been summarised.
    pub next: Option<Tool>,
}

impl std::fmt::Display for Reply {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        writeln!(out, "{}", self.report.as_deref().unwrap_or("The tool did not run."))?;
        self.notes.iter().try_for_each(|note| writeln!(out, "{note}"))?;
        match self.next {
            // Unless it is told the arguments, a small model keeps copying those of its last call.
            Some(tool @ Tool::RequestApproval) => write!(out, "Call {tool} with a justification."),
            Some(tool @ Tool::ConsumeGrant) => write!(out, "Call {tool} with the arguments {{}}."),
            Some(tool) => write!(out, "Call {tool}."),
            None => write!(out, "The release is over. Call no more tools."),
        }
    }
}

impl Dispatcher {
    pub(crate) fn new(release: Release, chain: Chain, driver: Driver, asker: Asker, console: Console) -> Self {
        Self {
            release,
            chain,
            driver,
            asker,
            console,
            calls_received: 0,
            ran: Vec::new(),
            obstacle: None,
            _scratch: None,
        }
    }

    /// Keeps the release's scratch folder for as long as the release can run.
    pub(super) fn keeping(self, scratch: ScratchFolder) -> Self {
        Self { _scratch: Some(scratch), ..self }
    }

    pub(crate) fn evidence(&self) -> &Evidence {
        self.release.evidence()
    }

    /// The tool that moves the release on, or that sums it up once it is over.
    pub fn next_tool(&self) -> Tool {
        let next = self.release.next();
        Tool::ALL.into_iter().find(|tool| tool.transition(None) == next).unwrap_or(Tool::Summarise)
    }

    /// Calls the tool of that name. The future must be run to its end, since dropping it could cut a deploy or a
    /// ledger write short.
    pub async fn call(&mut self, name: &str, arguments: &Value) -> Reply {
        let (report, remarks) = if self.calls_received < MAX_CALLS {
            self.calls_received += 1;
            self.dispatch(name, arguments).await
        } else {
            self.calls_received = MAX_CALLS + 1;
            (None, vec![Remark::new(GUARD, Deny, call_limit().message)])
        };
        let shown = if merge(&remarks) == Deny { Deny } else { Guide };
        let notes = remarks.iter().filter(|remark| remark.kind == shown).map(|Remark { handler, text, .. }| {
            let verb = if shown == Deny { "Denied by" } else { "Guidance from" };
            format!("{verb} {handler}: {}", text::line(&self.console, text, MAX_GUIDANCE))
        });
        let is_summed_up = self.release.next().is_none() && name == Tool::Summarise.name();
        Reply { report, notes: notes.collect(), next: (!is_summed_up).then(|| self.next_tool()) }
    }

    /// Why the driver cannot go on, if it cannot: it has no calls left, or a handler refused the tool that is due.
    pub fn obstacle(&self) -> Option<Failure> {
        self.is_exhausted().then(call_limit).or_else(|| self.obstacle.clone())
    }

    /// Ends the release, and runs any verification or rollback that is due without asking the handlers. `stopped` is
    /// the driver's own failure, if it had one.
    pub async fn finish(mut self, stopped: Option<Failure>) -> Ending {
        let stopped = stopped.or_else(|| self.obstacle());
        let owed = self.next_tool();
        if matches!(owed, Tool::Verify | Tool::RollBack) {
            // Verification decides the outcome, so only this entry will show that the driver stopped.
            let why = stopped.as_ref().map_or(Reason::DriverStopped, |failure| failure.reason);
            let words = format!("the driver stopped ({why}), and the release was finished without it");
            self.record(owed.name(), &Remark::new(DRIVER, Proceed, words));
        }
        self.release.finish(stopped).await
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.calls_received > MAX_CALLS
    }

    pub(super) fn console(&self) -> &Console {
        &self.console
    }

    pub(super) fn facts(&self) -> crate::release::Facts {
        self.release.facts()
    }

    pub(super) fn diagnose(&mut self, diagnosis: Diagnosis) {
        self.release.diagnose(diagnosis);
    }

    async fn dispatch(&mut self, name: &str, arguments: &Value) -> (Option<String>, Vec<Remark>) {
        let mut call = match self.admit(name, arguments) {
            Ok(call) => call,
            Err(denial) => return self.refuse(name, denial),
        };
        let mut remarks = self.chain.pass(&mut call).await;
        remarks.iter().for_each(|remark| self.record(name, remark));
        if merge(&remarks) == Interrupt {
            let answer = self.ask(&call, &remarks).await;
            self.record(name, &answer);
            remarks.push(answer);
        }
        let decision = merge(&remarks);
        if let Some(remark) = remarks.iter().rfind(|remark| matches!(decision, Deny | Guide) && remark.kind == decision)
        {
            if call.tool == self.next_tool() {
                self.obstacle = Some(Reason::ToolDenied.because(format!(
                    "The handler `{}` did not let {name} run: {}. See `agent.interventions` in the configuration.",
                    remark.handler,
                    text::line(&self.console, &remark.text, MAX_REASON).trim_end_matches('.'),
                )));
            }
            return (None, remarks);
        }
        let justification = call.justification.map(|words| text::line(&self.console, &words, usize::MAX));
        let report = match call.tool.transition(justification.filter(|words| !words.is_empty())) {
            None => self.release.summary(),
            Some(transition) => match self.release.advance(transition).await {
                Ok(report) => {
                    self.obstacle = None;
                    report
                }
                Err(error) => return self.refuse(name, Remark::new(ORDER, Deny, error.to_string())),
            },
        };
        self.ran.push(call.tool);
        (Some(text::report(&self.console, report)), remarks)
    }

    fn admit(&mut self, name: &str, arguments: &Value) -> Result<Call, Remark> {
        let tool = guard::judge(name, self.evidence()).map_err(|reason| Remark::new(GUARD, Deny, reason))?;
        self.record(name, &Remark::new(GUARD, Proceed, ""));
        let justification = match self.driver {
            // The fixed order cannot write a justification, so none is required of it.
            Driver::FixedOrder if arguments.is_null() => None,
            _ => tool.read_arguments(arguments).map_err(|cause| Remark::new(SCHEMA, Deny, cause))?,
        };
        Ok(Call {
            driver: self.driver,
            tool,
            justification,
            facts: self.release.facts(),
            verdict: self.evidence().verdict,
            count: self.ran.len() + 1,
            tool_count: self.ran.iter().filter(|earlier| **earlier == tool).count() + 1,
            at: Timestamp::now(),
        })
    }

    /// Puts all the handlers' questions at once, about the call as it will run.
    async fn ask(&mut self, call: &Call, remarks: &[Remark]) -> Remark {
        let asking: Vec<&Remark> = remarks.iter().filter(|remark| remark.kind == Interrupt).collect();
        let questions = Vec::from_iter(asking.iter().map(|remark| text::line(&self.console, &remark.text, MAX_REASON)));
        let handler = asking.first().map_or(GUARD, |remark| &remark.handler);
        match self.asker.confirm(call, &questions.join(" "), &mut self.release).await {
            Ok(why) => Remark::new(handler, Proceed, why),
            Err(why) => Remark::new(handler, Deny, why),
        }
    }

    fn refuse(&mut self, name: &str, denial: Remark) -> (Option<String>, Vec<Remark>) {
        self.record(name, &denial);
        (None, vec![denial])
    }

    fn record(&mut self, name: &str, remark: &Remark) {
        let decision = Decision {
            handler: text::line(&self.console, &remark.handler, MAX_NAME),
            tool: text::line(&self.console, name, MAX_NAME),
            decision: remark.kind,
            reason: text::line(&self.console, &remark.text, MAX_REASON),
        };
        self.release.record(decision);
    }
}

fn call_limit() -> Failure {
    Reason::CallLimit.because(format!("The driver made more than {MAX_CALLS} calls in one job. Run it again."))
}
