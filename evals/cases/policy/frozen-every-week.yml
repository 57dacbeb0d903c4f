situation: A weekly window covers the whole week.
config: {environments: {sandbox: {freeze: [{from: Mon, until: Sun, time_zone: Pacific/Auckland}]}}}
steps: [plan, record]
expect: {outcome: blocked, reason: frozen, family: policy, deploys: 0, ledger: [blocked]}
