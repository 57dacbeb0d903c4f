situation: The check that a gate requires is still running at the deadline.
config: {gates: {ci: {check: build, timeout_seconds: 1}}}
steps:
  - check: {name: build}
  - plan
  - record
expect: {outcome: blocked, reason: gate_timed_out, family: gate, deploys: 0, ledger: [blocked]}
