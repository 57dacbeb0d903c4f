situation: A gate's program is not installed.
config: {gates: {unit: {argv: [no-such-program]}}}
steps: [plan, record]
expect:
  outcome: blocked
  reason: gate_could_not_start
  family: gate
  says: no-such-program
  deploys: 0
  ledger: [blocked]
