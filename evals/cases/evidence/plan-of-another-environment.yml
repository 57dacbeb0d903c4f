situation: The production job presents sandbox's plan.
config: {environments: {production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}}
steps:
  - approved
  - review: {environment: production}
  - release: {environment: production, inputs: {environment: production}}
expect: {outcome: refused, reason: plan_foreign, family: evidence, deploys: 0, ledger: [refused]}
