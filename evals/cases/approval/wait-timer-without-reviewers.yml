situation: The environment has a wait timer and no required reviewers, so nobody would be asked.
steps:
  - github: {environments: {sandbox: {wait_minutes: 5}}}
  - plan
expect: {outcome: refused, reason: environment_unprotected, family: approval, deploys: 0, ledger: []}
