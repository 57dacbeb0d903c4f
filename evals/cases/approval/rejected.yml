situation: The reviewer rejects, so the release job never starts.
steps:
  - plan: awaiting_approval
  - reject
  - record
expect:
  outcome: rejected
  reason: approval_rejected
  family: approval
  deploys: 0
  ledger: [rejected]
  receipt: {/rejections/0/comment: Not today.}
