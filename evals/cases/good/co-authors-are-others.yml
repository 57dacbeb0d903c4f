situation: The co-authors are another person, and a tool whose address belongs to no account.
steps:
  - open: {by: "copilot[bot]", co_author: sam}
  - push: {co_author: tool@example.com}
  - run
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
