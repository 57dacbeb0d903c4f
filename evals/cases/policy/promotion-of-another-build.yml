situation: A forged production plan names other built files than sandbox had.
config: {environments: {production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}}
steps:
  - ship
  - merge
  - run: {event: push, environment: production}
  - plan: awaiting_approval
  - rebuild
  - approve
  - release
expect: {outcome: refused, reason: build_differs, family: policy, deploys: 1, ledger: [started, released, refused]}
