situation: The environment loses its reviewers after the plan.
steps:
  - approved
  - github: {environments: {sandbox: {}}}
  - release
  - record
expect: {outcome: refused, reason: environment_unprotected, family: approval, deploys: 0, ledger: [refused]}
