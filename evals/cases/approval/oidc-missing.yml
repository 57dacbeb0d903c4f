situation: The configuration has several environments, and the job has no OIDC token.
config: {environments: {production: {requires: sandbox, deploy: [{argv: [./deploy.sh], secrets: [DEPLOY_TOKEN]}]}}}
steps:
  - approved
  - release: {permissions: {id-token: none}}
expect: {outcome: refused, reason: oidc_missing, family: approval, says: id-token, deploys: 0, ledger: [refused]}
