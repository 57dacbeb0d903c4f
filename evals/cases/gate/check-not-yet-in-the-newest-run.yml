situation: The newest run has not come to the required job yet, so the earlier run's pass does not count.
config: {gates: {ci: {check: build, timeout_seconds: 1}}}
steps:
  - check: {name: build, conclusion: success, workflow: ci}
  - check: {name: lint, workflow: ci}
  - plan
expect: {outcome: blocked, reason: gate_timed_out, family: gate, deploys: 0, ledger: []}
