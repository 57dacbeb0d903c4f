situation: A workflow posts the required check with its token, so GitHub files it under the commit's oldest run.
config: {gates: {ci: {check: build, timeout_seconds: 1}}}
steps:
  - open
  - run
  - check: {name: build, conclusion: success, workflow: ci, posted: true}
  - approved
  - release
expect: {outcome: released, deploys: 1, ledger: [started, released]}
