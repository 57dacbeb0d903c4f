situation: The default branch's configuration changes during the wait.
steps:
  - approved
  - commit: {config: {policy: {block: ["app/**"]}}}
  - release
  - record
expect: {outcome: refused, reason: config_changed, family: approval, deploys: 0, ledger: [refused]}
