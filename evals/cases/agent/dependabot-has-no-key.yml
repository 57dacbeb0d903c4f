situation: Dependabot's run gets no secrets, so the fixed order checks its change.
model: [repeat: deploy_release]
steps:
  - open: {by: "dependabot[bot]"}
  - plan: {env: {MODEL_KEY: null}}
expect: {outcome: checked, deploys: 0, ledger: []}
