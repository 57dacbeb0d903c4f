situation: The approver is a co-author, under the older form of GitHub's private address.
steps:
  - open: {by: "copilot[bot]", co_author: Rita@users.noreply.github.com}
  - approved
  - release
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
