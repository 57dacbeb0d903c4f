situation: The plan's own environment is frozen on the default branch during the wait.
steps:
  - approved
  - commit: {config: {environments: {sandbox: {freeze: [{from: 2020-01-01, until: 2099-01-01}]}}}}
  - release
expect: {outcome: refused, reason: config_changed, family: approval, deploys: 0, ledger: [refused]}
