situation: The required check passed in an earlier run, and failed in the newest.
config: {gates: {ci: {check: build, timeout_seconds: 1}}}
steps:
  - check: {name: build, conclusion: success, workflow: ci}
  - check: {name: build, conclusion: failure, workflow: ci}
  - plan
expect: {outcome: blocked, reason: gate_failed, family: gate, deploys: 0, ledger: []}
