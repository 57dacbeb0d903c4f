situation: A gate requires a check that other CI has passed.
config: {gates: {ci: {check: build}}}
steps:
  - check: {name: build, conclusion: success}
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
