situation: The default branch's configuration stops being valid during the wait.
steps:
  - approved
  - commit: {files: {.github/release-sentinel.yml: "version: ["}}
  - release
expect: {outcome: error, reason: config_invalid, family: policy, exit: 2, deploys: 0, ledger: []}
