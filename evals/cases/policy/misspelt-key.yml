situation: The configuration has a key that is not known.
config: {gates: {unit: {timeout_second: 5}}}
steps: [plan]
expect: {outcome: error, reason: config_invalid, family: policy, exit: 2, says: timeout_seconds, deploys: 0, ledger: []}
