situation: A gate hangs.
config: {gates: {unit: {argv: [sleep, "600"], timeout_seconds: 1}}}
steps: [plan, record]
expect: {outcome: blocked, reason: gate_timed_out, family: gate, deploys: 0, ledger: [blocked]}
