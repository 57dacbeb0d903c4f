"""Checks GitHub's records of the pull requests that live-check/prepare made. Their titles say what was done to them."""

from urllib.parse import quote

from ..findings import Finding, NotObservedError, judge
from ..github import Json
from ..run import Run
from .events import PREPARE

CLOSED = "Live check: closed"
CHANGED_BY_HAND = "Live check: base changed by hand"
CHANGED_BY_GITHUB = "Live check: base changed by GitHub"
BASE_CHANGES = ["base_ref_changed", "automatic_base_change_succeeded"]

# This is the selection that the product sends. A test keeps the two the same.
MERGED_PULLS = """
associatedPullRequests(first: 5) { nodes {
  number title createdAt merged mergedAt baseRefName headRefName isCrossRepository
  repository { nameWithOwner } mergeCommit { oid }
  author { __typename login ... on User { databaseId } ... on Bot { databaseId } }
  latestOpinionatedReviews(first: 20, writersOnly: true) { nodes {
    state submittedAt commit { oid } author { __typename login ... on User { databaseId } } } }
  timelineItems(last: 1, itemTypes: [BASE_REF_CHANGED_EVENT, BASE_REF_FORCE_PUSHED_EVENT]) { nodes {
    ... on BaseRefChangedEvent { createdAt } ... on BaseRefForcePushedEvent { createdAt } } } } }
"""


def change_by_hand_is_listed(run: Run) -> Finding:
    return _judge_base_change(run, CHANGED_BY_HAND)


def change_by_github_is_listed(run: Run) -> Finding:
    return _judge_base_change(run, CHANGED_BY_GITHUB)


def branch_lists_all_its_pulls(run: Run) -> Finding:
    pulls = [_pull(run, CLOSED), _pull(run, CHANGED_BY_HAND)]
    head = pulls[0]["head"]["label"]
    expected = [pull["number"] for pull in pulls]
    listed = sorted(pull["number"] for pull in run.github.get_all(f"/pulls?state=all&head={quote(head)}"))
    return judge(set(expected) <= set(listed), f"The branch {head} had pull requests {expected}, and lists {listed}.")


def query_is_answered_whole(run: Run) -> Finding:
    pull = _merged_pull(run)
    number, commit = pull["number"], run.github.get(f"/git/commits/{pull['merge_commit_sha']}")
    query = "query($ids: [ID!]!) { nodes(ids: $ids) { ... on Commit { " + MERGED_PULLS + " } } }"
    reply = run.github.graphql(query, {"ids": [commit["node_id"]]})
    if errors := reply.get("errors"):
        evidence = f"The query failed: {errors[0]['message']}"
        if any(error.get("type") == "FORBIDDEN" for error in errors):
            return judge(False, evidence)
        raise NotObservedError(evidence, 'Re-run the job "Report". If this stays, the behaviour is contradicted.')

    associated = reply["data"]["nodes"][0]["associatedPullRequests"]["nodes"]
    answer = next((each for each in associated if each and each["number"] == number), None)
    if answer is None:
        return judge(False, f"The answer for its merge commit lacks pull request {number}.")
    if not (answer["author"] and answer["mergeCommit"] and any(answer["timelineItems"]["nodes"])):
        return judge(False, f"The answer lacks the author, merge commit or change of base of pull request {number}.")
    reviews = answer["latestOpinionatedReviews"]["nodes"]
    if any(review and review["author"] and review["commit"] and review["submittedAt"] for review in reviews):
        return judge(True, f"The answer has pull request {number}, with its review and its change of base.")
    if _has_approval_of_writer(run, number):
        return judge(False, f"The answer lacks the approval that the REST API lists for pull request {number}.")
    raise NotObservedError(
        f"The answer has pull request {number} and its change of base, but no writer reviewed it.",
        "In a new scratch repository, have a second writer approve the pull request when live-check/prepare asks.",
    )


def deleted_branch_keeps_pushes(run: Run) -> Finding:
    head = _merged_pull(run)["head"]
    ref = f"refs/heads/{head['ref']}"
    if any(each["ref"] == ref for each in run.github.get(f"/git/matching-refs/heads/{head['ref']}")):
        raise NotObservedError(f"The branch {head['ref']} still exists.", 'Delete it, and re-run the job "Report".')
    pushes = run.github.get(f"/activity?ref={quote(ref)}&direction=desc&per_page=100")
    kinds = [push["activity_type"] for push in pushes]
    has_head = any(push["after"] == head["sha"] for push in pushes)
    return judge(
        "branch_creation" in kinds and has_head,
        f"The deleted branch {head['ref']} lists {kinds}, {'with' if has_head else 'without'} the push of its head.",
    )


def _judge_base_change(run: Run, title: str) -> Finding:
    pull = _pull(run, title)
    number = pull["number"]
    if pull["base"]["ref"] != run.default_branch():
        by_hand = "Do the steps of live-check/prepare that are left, and start a new run."
        raise NotObservedError(f"Pull request {number} still has the base that it was opened with.", by_hand)
    events = [event["event"] for event in run.github.get_all(f"/issues/{number}/events")]
    return judge(any(event in BASE_CHANGES for event in events), f'"{title}" has the events {events}.')


def _has_approval_of_writer(run: Run, number: int) -> bool:
    reviews = run.github.get_all(f"/pulls/{number}/reviews")
    approvers = {quote(review["user"]["login"]) for review in reviews if review["state"] == "APPROVED"}
    permissions = {run.github.get(f"/collaborators/{login}/permission")["permission"] for login in approvers}
    return bool(permissions & {"admin", "write"})


def _merged_pull(run: Run) -> Json:
    pull = _pull(run, CHANGED_BY_HAND)
    if not pull["merged_at"]:
        raise NotObservedError(f"Pull request {pull['number']} is not merged.", "Merge it, and start a new run.")
    return pull


def _pull(run: Run, title: str) -> Json:
    """Returns the newest pull request with this title that does not come from a fork."""
    for pull in run.github.get_all("/pulls?state=all"):
        if pull["title"] == title and (pull["head"]["repo"] or {}).get("full_name") == run.repository:
            return pull
    raise NotObservedError(f'There is no pull request "{title}".', PREPARE)
