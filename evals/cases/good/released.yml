situation: A reviewer approves a good change.
steps:
  - plan: awaiting_approval
  - approve: {comment: Looks right.}
  - release
  - record
expect:
  outcome: released
  deploys: 1
  ledger: [started, released]
  live: {sandbox/index.html: change 1}
  receipt: {/grant/approvals/0/user/login: rita, /grant/approvals/0/comment: Looks right., /grant/oidc_claims/environment: sandbox}
  comments: 1
  conclusions: [success]
