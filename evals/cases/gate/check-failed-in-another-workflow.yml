situation: Two workflows give the required check, and a later pass in one does not hide the other's failure.
config: {gates: {ci: {check: build, timeout_seconds: 1}}}
steps:
  - check: {name: build, conclusion: failure, workflow: nightly}
  - check: {name: build, conclusion: success, workflow: ci}
  - plan
expect: {outcome: blocked, reason: gate_failed, family: gate, deploys: 0, ledger: []}
