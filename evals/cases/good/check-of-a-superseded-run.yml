situation: Earlier runs of the required check's workflow were cancelled or never ended, and the newest passed.
config: {gates: {ci: {check: build, timeout_seconds: 1}}}
steps:
  - check: {name: build, conclusion: cancelled, workflow: ci}
  - check: {name: build, workflow: ci}
  - check: {name: build, conclusion: success, workflow: ci}
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
