situation: The build succeeds without leaving its outputs.
config: {builds: {site: {argv: ["true"]}}}
steps: [plan, record]
expect: {outcome: blocked, reason: build_failed, family: gate, says: dist, deploys: 0, ledger: [blocked]}
