situation: The job that holds production's secrets presents sandbox's plan and approval.
config: {environments: {production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}}
steps:
  - approved
  - release: {environment: production}
expect: {outcome: refused, reason: oidc_mismatch, family: approval, deploys: 0, ledger: [refused]}
