situation: The default branch gains a gate between a draft's plan and its verdict.
steps:
  - open: {pull: {draft: true}}
  - plan: checked
  - commit: {config: {gates: {audit: {argv: [./test.sh]}}}}
  - record
expect: {outcome: refused, reason: config_changed, family: approval, says: Re-run all jobs, deploys: 0, ledger: []}
