situation: A gate's set-up fails, though its command would pass.
config: {gates: {unit: {setup: [["false"]]}}}
steps: [plan, record]
expect: {outcome: blocked, reason: gate_failed, family: gate, deploys: 0, ledger: [blocked]}
