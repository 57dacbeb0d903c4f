situation: The handover's folder would lie below a file.
steps:
  - target: {file: ""}
  - plan: {env: {GITHUB_WORKSPACE: __TARGET__/file}}
expect: {outcome: error, reason: io_failed, family: platform, exit: 3, deploys: 0, ledger: []}
