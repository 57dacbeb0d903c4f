//! Lets a job of the trusted workflow stand in the run that made a plan.
//!
//! That run executed a pull request's code and workflow, so its artifact is a claim. [`enter`] holds the claim against
//! GitHub's API and rebuilds the run's trigger from there. Every check of a plan's own run then applies unchanged.

mod claim;
pub(in crate::release) mod verdict;

use std::sync::Arc;

use super::context::JobContext;
use super::fetch_handover;
use crate::evidence::{Deployed, Digest, Ending, Failure, Intent, Outcome, Plan, Reason, Result, cancelled, short};
use crate::github::{PullRequest, RunOrigin, Trigger, WorkflowJob};
use crate::release::handover::Handover;
use claim::{Claim, Uploader};

/// Any run can upload an artifact of any name. No more than this many are searched for the plan.
const MAX_UPLOADERS: usize = 5;

/// How much of the handover a job needs.
#[derive(Clone, Copy)]
pub enum Needs {
    Plan,
    PlanAndFiles,
    /// What an earlier step of this job has left. To fetch it again would hide a step that changed it.
    WhatIsThere,
}

/// A plan, and a job's context as it would be in the run that made the plan.
pub(in crate::release) struct Resumed {
    pub context: JobContext,
    pub plan: Plan,
    pub digest: Digest,
}

/// Returns the context in which a job works on the plan with this digest. Outside a trusted run that is its own.
pub async fn enter(mut context: JobContext, digest: &Digest, needs: Needs) -> Result<JobContext> {
    if context.job.resumed.is_none() {
        return Ok(context);
    }
    // The workflow may have downloaded a failed release job's files, which lack the plan, into the usual folder.
    if matches!(needs, Needs::Plan) {
        context.handover = Handover::at(context.scratch.join("handover"));
    }
    let entering = async {
        let mut first_refusal = None;
        for run_id in uploaders(&context, digest.short()).await? {
            match enter_run(&context, run_id, digest, needs).await {
                Ok(resumed) => return Ok(resumed.context),
                Err(failure) if failure.reason.outcome() == Outcome::Refused => first_refusal.get_or_insert(failure),
                Err(failure) => return Err(failure),
            };
        }
        Err(first_refusal.unwrap_or_else(|| no_such_plan(digest.short())))
    };
    context.cancel.run_until_cancelled(entering).await.ok_or_else(cancelled)?
}

/// Finds the plan whose digest starts with these digits, of which there are at least as many as in its short form.
pub(in crate::release) async fn find(context: &JobContext, digits: &str) -> Result<Resumed> {
    let short_digest = short(digits);
    let mut first_refusal = None;
    for run_id in uploaders(context, short_digest).await? {
        let entering = async {
            let digest = fetch_handover::plan_in(context, run_id, &Deployed::artifact_name_of(short_digest)).await?;
            let digest = digest.filter(|digest| digest.starts_with(digits)).ok_or_else(|| no_such_plan(digits))?;
            enter_run(context, run_id, &digest, Needs::Plan).await
        };
        match entering.await {
            Err(failure) if failure.reason.outcome() == Outcome::Refused => first_refusal.get_or_insert(failure),
            entered => return entered,
        };
    }
    Err(first_refusal.unwrap_or_else(|| no_such_plan(digits)))
}

/// Fetches the plan that a run has uploaded, and refuses it unless that very run can have made it.
pub(in crate::release) async fn enter_run(
    context: &JobContext,
    run_id: u64,
    digest: &Digest,
    needs: Needs,
) -> Result<Resumed> {
    let plan = match needs {
        Needs::Plan => fetch_handover::plan(context, run_id, digest).await?,
        Needs::WhatIsThere => context.handover.plan(digest)?,
        Needs::PlanAndFiles => fetch_handover::plan_and_files(context, run_id, digest).await?,
    };
    if plan.outcome != Outcome::AwaitingApproval || !plan.grant_route.needs_trusted_run() {
        return Err(Reason::PlanNotReleasable.because(
            "This plan does not wait for a comment or for the trusted workflow. The comment or check that shows the \
             plan says what it needs.",
        ));
    }
    let pull_request = async {
        match plan.subject.pull_request {
            Some(number) => context.github.pull_request(number).await.map(Some),
            None => Ok(None),
        }
    };
    let (run, pull_request) = tokio::try_join!(context.github.run_origin(run_id), pull_request)?;
    let tag = check_claim(&run, &plan, pull_request.as_ref())?;
    let job = WorkflowJob {
        run_id: run.id,
        run_attempt: plan.subject.run_attempt,
        actor: run.actor.login.clone(),
        actor_id: Some(run.actor.id),
        workflow_path: Some(run.workflow_path().into()),
        trigger: trigger(context, &run, &plan, pull_request, tag).await?,
        ..WorkflowJob::clone(&context.job)
    };
    Ok(Resumed { context: JobContext { job: Arc::new(job), ..context.clone() }, plan, digest: digest.clone() })
}

/// Tells whether a trusted run's release job found that another run had spent the grant, as when two approvals arrive
/// at once. In a later attempt the other may have been this very run.
pub fn was_second(context: &JobContext, ending: &Ending) -> bool {
    let is_first_attempt = context.job.resumed.as_ref().is_some_and(|trusted| trusted.run.attempt == 1);
    is_first_attempt && ending.failure.as_ref().is_some_and(|failure| failure.reason == Reason::GrantSpent)
}

/// Returns the ending of a trusted job that has nothing to do.
pub fn idle(context: &JobContext, why: &str) -> Ending {
    context.console.say(why);
    Ending::new(Outcome::NothingToRelease, None)
}

async fn uploaders(context: &JobContext, short_digest: &str) -> Result<Vec<u64>> {
    let mut runs = context.github.runs_with_artifact(&Deployed::artifact_name_of(short_digest)).await?;
    runs.truncate(MAX_UPLOADERS);
    Ok(runs)
}

/// Refuses a plan that differs from the run which uploaded it. Returns the tag that the run is on, if it is on one.
fn check_claim(run: &RunOrigin, plan: &Plan, pull_request: Option<&PullRequest>) -> Result<Option<String>> {
    let subject = &plan.subject;
    let uploader = Uploader {
        id: run.id,
        latest_attempt: run.run_attempt,
        event: &run.event,
        is_from_fork: run.is_from_fork() || pull_request.is_some_and(PullRequest::is_from_fork),
        head_name: run.head_branch.as_deref().unwrap_or_default(),
        head_commit: &run.head_sha,
    };
    let claimed = Claim {
        run_id: subject.run_id,
        attempt: subject.run_attempt,
        event: &subject.event.to_string(),
        pull_request_head: pull_request.map(|pull| pull.head.branch.as_str()),
        branch: &subject.branch,
        tag: subject.tag.as_deref(),
        commit: &subject.commit,
        is_restore: matches!(plan.intent, Intent::Restore { .. }),
    };
    match claim::difference(uploader, claimed) {
        None => Ok(claim::run_tag(uploader, claimed).map(String::from)),
        Some(what) => Err(Reason::PlanForeign.because(format!(
            "The plan names another {what} than GitHub has for run {}, which uploaded it. Start a new run.",
            run.id
        ))),
    }
}

/// Rebuilds the event that started a run. GitHub does not keep a pull request's base of that time, so the plan's stands
/// here, and the clauses refuse it unless it is the present one.
async fn trigger(
    context: &JobContext,
    run: &RunOrigin,
    plan: &Plan,
    pull: Option<PullRequest>,
    tag: Option<String>,
) -> Result<Trigger> {
    let pull_request = match pull {
        Some(pull) => Some(as_when_planned(context, pull, run).await?),
        None => None,
    };
    // GitHub does not keep a run's inputs either. The run's own verdict job has compared them with these claims.
    let mut inputs = Vec::from_iter(plan.freeze_override.iter().map(|passing| passing.reason.clone()));
    if let Intent::Restore { digest, .. } = &plan.intent {
        inputs.push(digest.to_string());
    }
    Ok(Trigger {
        event: plan.subject.event,
        commit: run.head_sha.clone(),
        branch: tag.as_ref().map_or_else(|| plan.subject.branch.clone(), |tag| format!("refs/tags/{tag}")),
        tag,
        before: None,
        pull_request,
        sender: Some(run.actor.clone()),
        inputs,
        default_branch: context.job.trigger.default_branch.clone(),
        is_private: context.job.trigger.is_private,
    })
}

/// Takes out of a pull request what has changed since its run began. The clauses read its present state for themselves.
async fn as_when_planned(context: &JobContext, mut pull: PullRequest, run: &RunOrigin) -> Result<PullRequest> {
    // The base has moved on since, but it held at least what the run's commit shares with it.
    if let Some(shared) = context.github.merge_base(&pull.base.sha, &run.head_sha).await? {
        pull.base.sha = shared;
    }
    pull.head.sha = run.head_sha.clone();
    pull.state = "open".into();
    Ok(pull)
}

fn no_such_plan(digits: &str) -> Failure {
    Reason::HandoverMissing.because(format!(
        "No run of this repository holds a plan with the digest `{digits}`. Copy the command from the newest plan. If \
         that plan's job is still running, comment again once it has ended; if its artifact has expired, re-run all jobs."
    ))
}
