situation: The approver is a co-author, under an address that only GitHub can trace to the account.
steps:
  - github: {emails: {r.ortiz@example.com: rita}}
  - open: {by: "copilot[bot]", co_author: r.ortiz@example.com}
  - approved
  - release
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
