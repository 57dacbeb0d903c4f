situation: The default branch gains a gate during the wait, which the plan has not passed.
steps:
  - approved
  - commit: {config: {gates: {audit: {argv: [./test.sh]}}}}
  - release
expect: {outcome: refused, reason: config_changed, family: approval, deploys: 0, ledger: [refused]}
