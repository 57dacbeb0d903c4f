situation: The workflow does not pass the model's key.
model: []
steps:
  - plan: {env: {MODEL_KEY: null}}
expect: {outcome: error, reason: model_key_missing, family: agent, exit: 2, says: MODEL_KEY, deploys: 0, ledger: []}
