situation: The container action cannot run a step that has no image.
steps:
  - plan: {env: {SENTINEL_RUNTIME: container}}
expect: {outcome: error, reason: config_invalid, family: policy, exit: 2, says: image, deploys: 0, ledger: []}
