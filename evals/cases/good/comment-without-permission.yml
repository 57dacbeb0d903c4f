situation: No job may comment, and the release still goes through.
steps:
  - plan: {permissions: {pull-requests: read}, gives: awaiting_approval}
  - approve
  - release: {permissions: {pull-requests: read}}
expect: {outcome: released, says: "pull-requests: write", deploys: 1, ledger: [started, released], comments: 0}
