situation: The person who started the run approves.
steps:
  - run: {actor: sam}
  - plan: awaiting_approval
  - approve: {by: sam}
  - release
expect: {outcome: refused, reason: self_approval, family: approval, deploys: 0, ledger: [refused]}
