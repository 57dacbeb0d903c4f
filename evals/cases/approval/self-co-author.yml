situation: The approver asked a coding agent for the change, and is only its co-author.
steps:
  - open: {by: "copilot[bot]", co_author: rita}
  - approved
  - release
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
