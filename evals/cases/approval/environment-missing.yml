situation: GitHub would create the missing environment unprotected, so the plan refuses.
steps:
  - github: {environments: {sandbox: null}}
  - plan
  - record
expect: {outcome: refused, reason: environment_unprotected, family: approval, deploys: 0, ledger: [refused]}
