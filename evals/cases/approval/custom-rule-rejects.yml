situation: A person approves, and a custom rule's App rejects.
steps:
  - approved
  - review: {by: "gatekeeper[bot]", state: rejected}
  - record
expect: {outcome: rejected, reason: approval_rejected, family: approval, deploys: 0, ledger: [rejected]}
