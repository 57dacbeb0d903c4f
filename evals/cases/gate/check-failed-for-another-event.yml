situation: One workflow gives the required check on two events, and it failed on one of them.
config: {gates: {ci: {check: build, timeout_seconds: 1}}}
steps:
  - check: {name: build, conclusion: failure, workflow: ci, event: push}
  - check: {name: build, conclusion: success, workflow: ci}
  - plan
expect: {outcome: blocked, reason: gate_failed, family: gate, deploys: 0, ledger: []}
