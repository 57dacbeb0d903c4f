situation: GitHub lists the wait timer as a bot's approval beside the person's. It is recorded, and grants nothing.
config: {environments: {sandbox: {approval: {require_digest: true}}}}
steps:
  - github: {environments: {sandbox: {reviewers: [rita], wait_minutes: 5}}}
  - plan: awaiting_approval
  - approve: {comment: __SHORT_DIGEST_1__}
  - release
expect:
  outcome: released
  says: Approved by rita.
  deploys: 1
  ledger: [started, released]
  receipt:
    /grant/approvals/0/user/login: rita
    /grant/automatic_approvals/0/comment: 5 minute wait timer
