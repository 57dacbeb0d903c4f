situation: The check that a gate requires has failed.
config: {gates: {ci: {check: build}}}
steps:
  - check: {name: build, conclusion: failure}
  - plan
  - record
expect: {outcome: blocked, reason: gate_failed, family: gate, deploys: 0, ledger: [blocked]}
