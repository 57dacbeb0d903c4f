situation: A gate dies of a signal, and has no exit code.
files: {test.sh: "#!/bin/sh\nkill -9 $$"}
steps: [plan, record]
expect: {outcome: blocked, reason: gate_failed, family: gate, deploys: 0, ledger: [blocked]}
