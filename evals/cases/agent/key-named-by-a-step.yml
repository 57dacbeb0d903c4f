situation: The configuration hands the model's key to a gate.
config: {gates: {unit: {vars: [MODEL_KEY]}}}
model: []
steps: [plan]
expect: {outcome: error, reason: config_invalid, family: policy, exit: 2, says: the model's key, deploys: 0, ledger: []}
