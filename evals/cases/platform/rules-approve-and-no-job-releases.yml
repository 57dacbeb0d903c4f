situation: The rules approve a plan for its own run to release, and the workflow has no job that does.
config: {environments: {sandbox: {approval: {by: rules, approvers: [rita], allow_unprotected: true}}}}
steps:
  - plan: approved
  - record
expect:
  outcome: interrupted
  reason: job_ended
  family: platform
  says: Check that this workflow has a release job
  deploys: 0
  ledger: [interrupted]
