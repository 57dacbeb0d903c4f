situation: The environment is in a freeze.
config: {environments: {sandbox: {freeze: [{from: 2020-01-01, until: 2999-01-01, reason: Stocktaking}]}}}
steps: [plan, record]
expect: {outcome: blocked, reason: frozen, family: policy, says: Stocktaking, deploys: 0, ledger: [blocked]}
