situation: One gate fails while others pass.
config: {gates: {lint: {argv: ["false"]}, types: {argv: ["true"]}}}
steps: [plan, record]
expect: {outcome: blocked, reason: gate_failed, family: gate, deploys: 0, ledger: [blocked], comment: lint}
